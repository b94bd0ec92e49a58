"""``OrdinalLearner``, in a part for each of its jobs."""
