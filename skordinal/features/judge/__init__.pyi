from ._judge import Judge as Judge
