"""The kernel extreme learning machine behind ``KELMORClassifier``."""
