"""The Gaussian-process ordinal model behind ``GPORClassifier``; docs/methods.md describes it."""
