"""Any regressor as an ordinal model, behind ``ThresholdClassifier``."""
