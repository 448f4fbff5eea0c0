"""penreg's fits as scikit-learn estimators, for pipelines, searches and ensembles."""

import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from penreg.design.arrays import column_name
from penreg.design.table import as_frame, refuse_dask
from penreg.errors import PenregError, check_choice
from penreg.model.constructors import net_model
from penreg.results import Fit
from penreg.results.arguments import numbers
from penreg.selection.rules import CV_RULES

__all__ = ["PenalizedClassifier", "PenalizedRegressor"]

_OPTIONS = ("standardize", "unpenalized", "penalty_factor", "bounds", "contrasts", "convention")
_METHODS: dict[tuple, str] = {(0.0,): "ridge", (1.0,): "lasso"}
_NO_DASK = "scikit-learn would collect it. Use a formula, as in penreg.lasso('y ~ .', data)."
_FORMULA = re.compile(r"\s*(?:`(?P<quoted>[^`]+)`|(?P<name>[\w.]*))\s*~(?P<terms>.*)", re.DOTALL)


@dataclass(eq=False, repr=False)
class _Penalized(BaseEstimator):
    """The parameters and the work that both estimators share."""

    formula: str | None = None
    alpha: Any = 1.0
    lam: float | None = None
    select: str = "min"
    cv: Any = 10
    measure: Any = None
    seed: int | None = 0
    standardize: bool = True
    unpenalized: Any = None
    penalty_factor: Any = None
    bounds: Any = None
    contrasts: str = "treatment"
    convention: str = "glmnet"
    functions: Any = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.formula is None
        return tags

    def _inputs(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, np.ndarray, Any]:
        if y is None:
            raise PenregError("fit() requires y to be passed, but the target y is None.")
        x = self._predictors(X, reset=True)
        refuse_dask(y, "y", _NO_DASK)
        refuse_dask(sample_weight, "sample_weight", _NO_DASK)
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(x, y)
        if sample_weight is None:
            return x, y, None
        weights = np.asarray(sample_weight, dtype=float)
        if weights.shape != y.shape or not (weights >= 0).all() or not weights.any():
            raise PenregError(
                "sample_weight needs one weight for each row, none negative and not all zero."
            )
        return x, y, weights

    def _predictors(self, X: Any, reset: bool) -> Any:
        """A table keeps its names and its labels; anything else must be numbers."""
        refuse_dask(X, "X", _NO_DASK)
        if isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas"):
            frame = as_frame(X)
            if self.formula is not None:
                frame = frame.drop(columns=self._sides()[0], errors="ignore")
            validate_data(self, frame, reset=reset, skip_check_array=True)
            return frame.reset_index(drop=True)
        sparse = ["csc", "csr"] if self.formula is None else False
        x = validate_data(self, X, reset=reset, accept_sparse=sparse, ensure_min_samples=1 + reset)
        if self.formula is None:
            return x
        names = getattr(self, "feature_names_in_", map(column_name, range(x.shape[1])))
        return pd.DataFrame(x, columns=list(names))

    def _sides(self) -> tuple[str, str]:
        """The response's name, and the terms."""
        match = isinstance(self.formula, str) and _FORMULA.fullmatch(self.formula)
        if not match:
            raise PenregError(
                f"The formula must read '~ terms' or 'name ~ terms', not {self.formula!r}: the "
                "response is the y given to fit(). To transform it, use TransformedTargetRegressor."
            )
        return match["quoted"] or match["name"] or "(response)", match["terms"].strip()

    def _fit(self, x: Any, y: Any, weights: Any, family: str) -> np.ndarray:
        """Sets the fitted attributes, and returns (k, 1 + p) intercepts and coefficients."""
        options = {name: getattr(self, name) for name in _OPTIONS}
        options |= {"family": family, "weights": weights, "missing": "raise"}
        formula = data = None
        if self.formula is None:
            options |= {"x": x, "y": y}
        else:
            name, terms = self._sides()
            formula = f"{name if name.isidentifier() else f'`{name}`'} ~ {terms}"
            data = pd.concat([x, pd.Series(y, name=name)], axis=1)
        alphas = list(dict.fromkeys(numbers("alpha", self.alpha, 0, 1)))
        method = _METHODS.get(tuple(alphas), "elastic_net")
        model = net_model(method, alphas, formula, data, options, ChainMap(self.functions or {}))
        self.fit_: Fit
        if self.lam is not None:
            self.fit_ = model.fit(lam=self.lam)
        elif self.select in CV_RULES:
            folds = self._folds(x, y, weights)
            self.fit_ = model.cv(folds, self.seed, self.measure).fit(self.select)
        else:
            self.fit_ = model.fit(select=self.select)
        self.lam_, self.alpha_ = self.fit_.lam, self.fit_.alpha
        params = pd.DataFrame(self.fit_.params)
        self.columns_ = np.array(params.index.drop("Intercept", errors="ignore"), dtype=object)
        return params.reindex(["Intercept", *self.columns_], fill_value=0.0).to_numpy(copy=True).T

    def _folds(self, x: Any, y: Any, weights: Any) -> Any:
        used = np.ones(len(y), bool) if weights is None else weights > 0
        if isinstance(self.cv, Integral):
            return min(int(self.cv), max(int(used.sum()), 2))
        if isinstance(self.cv, str):
            check_choice("cv", self.cv, ("loo",))
            return self.cv
        return _Splits(list(check_cv(self.cv).split(x, pd.factorize(y)[0])), used)

    def _predict(self, X: Any, kind: str) -> np.ndarray:
        check_is_fitted(self)
        x = self._predictors(X, reset=False)
        values = self.fit_.predict(x, kind, unseen="missing").to_numpy(copy=True)
        if np.isnan(values).any():
            self._refuse_unseen(x)
            raise PenregError("X has missing values (NaN). Fill them in, as SimpleImputer does.")
        return values

    def _refuse_unseen(self, x: Any) -> None:
        """Fit's own error names the level, but advises an option that only a Fit has."""
        try:
            self.fit_.predict(x)
        except PenregError as error:
            advice = 'Merge rare levels, or use OneHotEncoder(handle_unknown="ignore") first.'
            raise PenregError(f"{str(error).split(' To predict NaN')[0]} {advice}") from None


@dataclass(frozen=True)
class _Splits:
    """Splits of all the rows, as a splitter of those that have weight."""

    splits: list[tuple[np.ndarray, np.ndarray]]
    used: np.ndarray

    def split(self, *_: Any, **__: Any) -> Iterator[tuple[np.ndarray, ...]]:
        position = np.cumsum(self.used) - 1
        for split in self.splits:
            yield tuple(position[rows][self.used[rows]] for rows in split)


@dataclass(eq=False, repr=False)
class PenalizedRegressor(RegressorMixin, _Penalized):
    """The lasso, ridge or the elastic net, with lambda given or chosen from the data.

    formula     "~ terms" over the columns of a DataFrame; by default, every column
    alpha       the lasso's share, 0 to 1, or a list to choose from. It is not the strength.
    lam         the strength; by default it is chosen by `select`
    select      "min" or "1se" by cross-validation, or a criterion such as "bic"
    cv          a number of folds, "loo", a splitter, or a list of (train, test) rows
    functions   your own functions and constants that the formula names, as a dict
    family      "gaussian", "poisson" or "gamma"

    `measure` and `seed` are as in `Model.cv`, and the rest as in `penreg.elastic_net`.
    Fitting sets `coef_` for the design's `columns_`, `intercept_`, `lam_`, `alpha_`, and `fit_`,
    which is the `penreg.Fit`.
    """

    family: str = "gaussian"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "PenalizedRegressor":
        check_choice("family", self.family, ("gaussian", "poisson", "gamma"))
        [params] = self._fit(*self._inputs(X, y, sample_weight), self.family)
        self.intercept_, self.coef_ = float(params[0]), params[1:]
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._predict(X, "response")


@dataclass(eq=False, repr=False)
class PenalizedClassifier(ClassifierMixin, _Penalized):
    """Penalized logistic regression, for two classes or more.

    Its parameters and attributes are those of `PenalizedRegressor`, with `classes_` and no
    `family`. `coef_` has one row for two classes, and otherwise a row for each.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "PenalizedClassifier":
        x, y, weights = self._inputs(X, y, sample_weight)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        self.classes_ = classes[np.bincount(codes, weights) > 0]
        family = "multinomial" if len(self.classes_) > 2 else "binomial"
        params = self._fit(x, pd.Categorical.from_codes(codes, classes), weights, family)
        self.intercept_, self.coef_ = params[:, 0], params[:, 1:]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of the second class, or the linear predictor of each of several."""
        return self._predict(X, "link")

    def predict_proba(self, X: Any) -> np.ndarray:
        chances = self._predict(X, "response")
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]
