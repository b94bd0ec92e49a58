"""One way to name a strategy: our classes and names, scikit-activeml's, and modAL's functions."""
