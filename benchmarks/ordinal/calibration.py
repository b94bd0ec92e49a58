"""What calibration does for KELMOR and for a regressor, on 6,000 diamonds."""

from lightgbm import LGBMRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common.study import print_table
from benchmarks.ordinal.large_tables import load, split
from benchmarks.ordinal.many_labels import scores
from skordinal import KELMORClassifier, ThresholdClassifier
from skordinal.features import Featuriser

REGRESSOR = LGBMRegressor(verbose=-1, n_jobs=1)
MODELS = {
    "`KELMORClassifier()`": KELMORClassifier(),
    "`KELMORClassifier(calibrate=True)`": KELMORClassifier(calibrate=True),
    "`ThresholdClassifier(LGBMRegressor())`": ThresholdClassifier(REGRESSOR, random_state=0),
}

if __name__ == "__main__":
    (cells, ranks), (train, test) = load("diamonds"), split("diamonds", 0)
    train, features = train[:6000], make_pipeline(Featuriser(), StandardScaler())
    X, X_test = features.fit_transform(cells.iloc[train]), features.transform(cells.iloc[test])
    rows = [
        [title, *scores(ranks[test], model.fit(X, ranks[train]).predict_proba(X_test))]
        for title, model in MODELS.items()
    ]
    rounded = REGRESSOR.fit(X, ranks[train]).predict(X_test).round().clip(0, ranks.max())
    rows.append(["`LGBMRegressor()`, rounded", scores(ranks[test], rounded)[0], "", ""])
    print_table(["Model", "Error", "Log loss", "Calibration error"], rows)
