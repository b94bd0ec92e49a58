"""Metrics and scorers for ordered grades and ranked labels."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
#: For users. The other names in __init__.pyi are for the neighbouring packages.
__all__ = [
    "area_under_learning_curve",
    "average_precision",
    "balanced_absolute_rank_error",
    "coverage",
    "evaluate_stream",
    "kendall_tau",
    "make_ordinal_scorer",
    "make_ranking_scorer",
    "mean_absolute_rank_error",
    "mean_zero_one_error",
    "mutual_information",
    "one_error",
    "quadratic_weighted_kappa",
    "ranked_probability_score",
    "ranking_loss",
    "ranking_metrics",
]
