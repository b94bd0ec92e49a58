import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from skordinal.experiments import plot_learning_curves


def results(strategies, datasets=("d",)):
    names = ["dataset", "strategy", "split", "n_labels"]
    frame = pd.MultiIndex.from_product([datasets, strategies, range(4), [3, 4]], names=names)
    return frame.to_frame(index=False).assign(mae=np.random.default_rng(0).random(len(frame)))


def test_the_curve_is_the_mean_and_the_band_its_t_interval():
    frame, ax = results(["a"]), Figure().subplots()
    assert plot_learning_curves(frame, ax=ax) is ax
    values = frame.loc[frame["n_labels"] == 3, "mae"]
    assert ax.lines[0].get_ydata()[0] == pytest.approx(values.mean())
    corners = ax.collections[0].get_paths()[0].vertices
    band = np.unique(corners[corners[:, 0] == 3, 1])
    np.testing.assert_allclose(band, stats.ttest_1samp(values, 0).confidence_interval())


def test_twelve_curves_differ_in_colour_and_without_it():
    ax = plot_learning_curves(results(list("abcdefghijkl")), ax=Figure().subplots())
    assert len({line.get_color() for line in ax.lines}) == 12
    assert len({(line.get_linestyle(), line.get_marker()) for line in ax.lines}) == 12


def test_names_are_not_read_as_mathematics_or_hidden():
    names = [r"$\nonsense{$", "_mine"]
    ax = plot_learning_curves(results(names, [r"$\bad{$"]), ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == names


def test_the_choices_are_listed():
    frame = results(["a"], ["d", "e"])
    with pytest.raises(ValueError, match=r"among \['d', 'e'\]"):
        plot_learning_curves(frame)
    with pytest.raises(ValueError, match=r"among \['mae'"):
        plot_learning_curves(frame, "d", metric="f1")
