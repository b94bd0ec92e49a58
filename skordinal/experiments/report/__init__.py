"""A comparison as a page, with plots and LaTeX tables."""
