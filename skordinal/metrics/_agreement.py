"""How well predicted grades agree with the true ones. Higher is better."""

from numpy.typing import ArrayLike

from ._ordinal import counted_metric


def quadratic_weighted_kappa(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Cohen's kappa with squared steps as weights: 1 is perfect, and 0 no better than chance.

    Where all grades are one and the same, kappa is undefined and this gives 0.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades.
    order : array-like, optional
        As in :func:`mean_absolute_rank_error`.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skordinal.metrics import quadratic_weighted_kappa
    >>> round(quadratic_weighted_kappa([1, 2, 3, 3], [1, 2, 2, 3]), 3)
    0.8
    """
    return counted_metric("kappa", y_true, y_pred, order, sample_weight)


def kendall_tau(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    order: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Kendall's tau-b, from -1 to 1: whether pairs of rows are put in their true order.

    Where either side has only one grade, tau is undefined and this gives 0.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_rows,)
        True and predicted grades.
    order : array-like, optional
        As in :func:`mean_absolute_rank_error`.
    sample_weight : array-like of shape (n_rows,), optional

    Examples
    --------
    >>> from skordinal.metrics import kendall_tau
    >>> round(kendall_tau([1, 2, 3, 3], [1, 2, 2, 3]), 3)
    0.8
    """
    return counted_metric("kendall_tau", y_true, y_pred, order, sample_weight)
