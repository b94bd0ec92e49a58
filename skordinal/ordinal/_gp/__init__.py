"""The Gaussian-process ordinal model behind ``GPORClassifier``; docs/gpor.md gives the method."""
