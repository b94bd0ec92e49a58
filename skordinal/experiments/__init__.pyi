from ._compare import compare as compare
from ._comparison import Comparison as Comparison
from ._comparison import load_comparison as load_comparison
from ._plots import plot_learning_curves as plot_learning_curves
