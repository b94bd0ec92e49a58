"""What a learner can say of its own result; docs/estimates.md gives the methods."""
