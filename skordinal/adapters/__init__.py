"""The strategies and estimators in the terms of modAL and scikit-activeml."""
