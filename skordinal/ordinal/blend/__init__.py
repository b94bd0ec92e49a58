"""The default model, ``BlendedClassifier``; docs/methods.md describes it."""
