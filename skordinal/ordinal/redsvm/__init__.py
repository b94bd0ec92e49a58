"""The reduction support vector machine behind ``REDSVMClassifier``."""
