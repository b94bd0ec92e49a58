from ._plots import plot_learning_curves as plot_learning_curves
