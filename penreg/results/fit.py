"""One fitted model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.design import Blueprint
from penreg.errors import PenregError, check_choice
from penreg.report import Summary, summarize_fit
from penreg.results.arguments import numbers
from penreg.results.coefficients import Coefficients
from penreg.results.equivalents import Equivalents, find_equivalents
from penreg.results.origin import Origin, Record
from penreg.results.outcome import Outcome
from penreg.results.pictures import plot_fit
from penreg.results.predictor import Predictor
from penreg.results.public import public
from penreg.results.saving.file import File, read, write
from penreg.results.training import Point
from penreg.selection.measures import find_measure


@public
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Coefficients):
    """The coefficients at one lambda, and all that is needed to predict from them.

    It saves and pickles as plain data, without its training rows.
    """

    _blueprint: Blueprint
    _outcome: Outcome
    _point: Point
    _source: Origin | Record

    @classmethod
    def of(cls, origin: Origin) -> "Fit":
        return cls(origin.training.blueprint, origin.training.outcome, origin.point, origin)

    @property
    def family(self) -> str:
        return self._outcome.family

    @property
    def lam(self) -> float | None:
        """None for a fit that has no penalty, and for a subset."""
        return self._point.lam

    @property
    def budget(self) -> float | None:
        """What the coefficients spend of the penalty, on its scale; for a subset, its size."""
        return self._point.budget

    @property
    def proven(self) -> bool | None:
        """For a subset, whether the search showed that none of its size fits these rows better."""
        search = self._point.search
        return None if search is None else bool(search.proven[search.size])

    @property
    def alpha(self) -> float | None:
        return self._source.alpha

    @property
    def relax(self) -> float | None:
        """For a relaxed fit, the penalized fit's share in the blend."""
        penalty = self._source.penalty
        return penalty.relax if penalty else None

    @property
    def adaptive_weights(self) -> pd.Series | None:
        """For the adaptive lasso, each column's weight; infinite if the first stage dropped it."""
        penalty = self._source.penalty
        if penalty is None or penalty.weights is None:
            return None
        return pd.Series(penalty.weights, self._blueprint.columns, name="weight", copy=True)

    @property
    def selected(self) -> list[str]:
        """The columns with a non-zero coefficient, never counting the intercept."""
        names = self._blueprint.columns
        return [names[column] for column in self._point.active]

    @property
    def size(self) -> int:
        return len(self._point.active)

    @property
    def nobs(self) -> int:
        return self._source.nobs

    @property
    def df_model(self) -> float:
        """Effective degrees of freedom, without the intercept."""
        return self._source.df

    @property
    def deviance(self) -> float:
        """On the training rows; for the Gaussian family, the residual sum of squares."""
        return self._point.deviance

    @property
    def null_deviance(self) -> float:
        return self._point.null_deviance

    @property
    def fittedvalues(self) -> pd.Series | pd.DataFrame:
        """What `predict` gives for the rows used."""
        origin = self._rows("fittedvalues")
        return self._outcome.label(self._outcome.mean(origin.eta), origin.training.rows.index)

    @property
    def resid(self) -> pd.Series | pd.DataFrame:
        """Observed less fitted; for a Cox model, the martingale residual."""
        origin = self._rows("resid")
        problem = origin.training.problem
        residuals = self._outcome.residuals(problem.y, origin.eta, problem.weights)
        return self._outcome.label(residuals, origin.training.rows.index)

    def predict(
        self, new: Any, kind: str = "response", *, unseen: str = "error", offset: Any = None
    ) -> pd.Series | pd.DataFrame:
        """Predict each row of `new`, by column name and on its index; NaN if a cell is missing.

        `kind` is "response" (a mean, a probability or a relative risk), "link" or "class".
        `unseen="missing"` gives NaN for a level that training never saw, rather than an error.
        For a Dask DataFrame the result is lazy.
        """
        check_choice("kind", kind, ("response", "link", "class"))
        if kind == "class" and not self._outcome.classifies:
            raise PenregError(f"kind='class' needs classes, and this fit is {self.family}.")
        return self._predictor(unseen, offset).predict(new, kind)

    def survival(
        self, new: Any, times: Any = None, *, unseen: str = "error", offset: Any = None
    ) -> pd.DataFrame:
        """A Cox model's chance of surviving past each time (columns) for each row of `new`.

        The times default to those of the training events.
        """
        baseline = self._source.baseline
        if baseline is None:
            raise PenregError(f"Survival curves need a Cox model, and this fit is {self.family}.")
        times = baseline.times if times is None else np.array(numbers("times", times, 0))
        eta, index = self._predictor(unseen, offset).linear(new)
        curves = np.exp(-baseline.cumulative(eta[0], times))
        return pd.DataFrame(curves, index, pd.Index(times, name="time", copy=True), copy=False)

    def score(
        self,
        new: Any,
        y: Any = None,
        *,
        measure: str | Callable | None = None,
        unseen: str = "error",
        offset: Any = None,
    ) -> float:
        """The error on the complete rows of `new`: the mean deviance or MSE, or any CV measure.

        A formula finds the response in `new`; a fit from arrays takes it as `y`.
        """
        if isinstance(y, str):
            raise PenregError(f"Give a measure by keyword, as in score(new, measure={y!r}).")
        return self._predictor(unseen, offset).score(new, y, find_measure(measure, self.family))

    def refit(self) -> "Fit":
        """The unpenalized fit on the selected columns; the others keep their zeros."""
        return self if self.lam is None else Fit.of(self._origin("refit()").refit())

    def summary(self, full: bool = False) -> Summary:
        return summarize_fit(self._source.facts, full)

    def plot(self, kind: str = "coefficients", *, ax: Any = None, **options: Any) -> Any:
        """Draw one picture of the fit with matplotlib, and return its Axes."""
        return plot_fit(self, kind, ax, **options)

    def equivalents(self) -> Equivalents:
        """The settings that give this fit in glmnet, scikit-learn, statsmodels and the textbook."""
        return find_equivalents(self._source.facts, self._source.strengths)

    def save(self, file: File) -> None:
        """Write the fit as JSON, without its training rows, for `penreg.load` to read.

        A save that fails leaves any older file whole.
        """
        source = self._source
        record = source.record(ridge=True) if isinstance(source, Origin) else source
        write(file, (self._blueprint, self._outcome, self._point, record))

    def __repr__(self) -> str:
        lam = "" if self.lam is None else f"lam={self.lam:.4g}, "
        return (
            f"<Fit {self._source.method} ({self.family}): {lam}{self.size} of "
            f"{self._point.coefs.shape[1]} columns, {self.nobs} rows>"
        )

    def __reduce__(self) -> tuple:
        source = self._source.record() if isinstance(self._source, Origin) else self._source
        return Fit, (self._blueprint, self._outcome, self._point, source)

    def _predictor(self, unseen: str = "error", offset: Any = None) -> Predictor:
        estimates = self._point.intercepts, self._point.coefs
        return Predictor(self._blueprint, self._outcome, *estimates, unseen, offset)


def load(file: File, functions: Mapping[str, Callable] | None = None) -> Fit:
    """The Fit that `fit.save` wrote. Nothing in the file is run as code.

    `functions` gives, by name, any of your own functions that the formula calls.
    """
    if not isinstance(functions, Mapping | None):
        raise PenregError("functions= must be a dict by name, as in {'my_log': my_log}.")
    return Fit(*read(file, functions or {}))
