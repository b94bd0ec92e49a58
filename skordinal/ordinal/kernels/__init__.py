"""Kernels, and the vectorised building blocks that the models share."""
