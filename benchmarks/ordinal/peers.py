"""The untuned models that the default is measured against. Each returns probabilities or ranks."""

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.preprocessing import StandardScaler
from statsmodels.miscmodels.ordinal_model import OrderedModel


def lightgbm_classifier(X, y, X_test, n_grades):
    model = LGBMClassifier(verbose=-1, n_jobs=1).fit(X, y)
    return model.predict_proba(X_test) @ np.eye(n_grades)[model.classes_]


def lightgbm_regressor(X, y, X_test, n_grades):
    values = LGBMRegressor(verbose=-1, n_jobs=1).fit(X, y).predict(X_test)
    return np.rint(values).clip(0, n_grades - 1)


class _Ordered(OrderedModel):
    def score(self, params):
        """The slopes' gradient in closed form. By differences it takes minutes on large tables."""
        low, high = self._bounds(params)
        by_latent = (self.pdf(low) - self.pdf(high)) / (self.prob(low, high) + 1e-20)
        steps = 1e-6 * np.eye(len(params))[self.k_vars :]
        by_cuts = [(self.loglike(params + s) - self.loglike(params - s)) / 2e-6 for s in steps]
        return np.r_[by_latent @ self.exog, by_cuts]


def ordered_logit(X, y, X_test, n_grades):
    varies, (seen, y) = np.ptp(X, axis=0) > 0, np.unique(y, return_inverse=True)
    scaler = StandardScaler().fit(X[:, varies])
    model = _Ordered(y, scaler.transform(X[:, varies]), distr="logit", hasconst=False)
    fit = model.fit(method="lbfgs", disp=False, skip_hessian=True)
    return model.predict(fit.params, scaler.transform(X_test[:, varies])) @ np.eye(n_grades)[seen]


PEERS = {
    "LightGBM classifier": lightgbm_classifier,
    "LightGBM regressor": lightgbm_regressor,
    "OrderedModel": ordered_logit,
}
