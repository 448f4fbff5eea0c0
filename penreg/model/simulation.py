"""Data from a known linear model, on which bias and variance can be measured."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from penreg.errors import PenregError, check_choice
from penreg.memory import require_memory
from penreg.model.model import Model
from penreg.progress import Progress
from penreg.report.facts import SimulationFacts
from penreg.results import BiasVariance, Path
from penreg.results.arguments import check_names, number, numbers, whole_number
from penreg.results.public import public

LARGE = 1e100
DEFAULT_COLUMNS = 10
DEFAULT_SIGNALS = 5


def simulate(
    n: int = 100,
    p: int | None = None,
    *,
    correlation: float = 0.0,
    structure: str = "equal",
    beta: Any = None,
    intercept: float = 0.0,
    noise: float = 1.0,
    seed: int = 0,
    **unknown: Any,
) -> "Simulation":
    """n rows of y = intercept + x beta + noise * e, with x1 ... xp and e standard normal.

    correlation  between any two columns, or with structure="ar1", between neighbours
    beta         the leading coefficients, and the rest are 0; by default, five ones
    p            by default, the length of beta, or 10
    noise        a standard deviation
    """
    check_names(unknown, list(inspect.signature(simulate).parameters)[:-1], "simulate")
    check_choice("structure", structure, ("equal", "ar1"))
    leading = None if beta is None else numbers("beta", beta, -LARGE, LARGE)
    if p is None:
        p = len(leading) if leading else DEFAULT_COLUMNS
    n, p = whole_number("n", n, 2), whole_number("p", p, 1)
    require_memory(24 * n * p, f"Drawing {n:,} rows of {p:,} columns", "Use a smaller n or p.")
    leading = leading or [1.0] * min(p, DEFAULT_SIGNALS)
    if len(leading) > p:
        raise PenregError(f"beta has {len(leading)} values, but p is {p}. Give at most p.")
    least = -1 / max(p - 1, 1) if structure == "equal" else -1
    return Simulation(
        n,
        number("correlation", correlation, least, 1),
        structure,
        number("intercept", intercept, -LARGE, LARGE),
        number("noise", noise, 0, LARGE),
        whole_number("seed", seed, 0),
        np.pad(leading, (0, p - len(leading))),
    )


@public
@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A known truth, and one sample of it in `data`."""

    n: int
    correlation: float
    structure: str
    intercept: float
    noise: float
    seed: int
    _slopes: np.ndarray

    @property
    def p(self) -> int:
        return len(self._slopes)

    @property
    def beta(self) -> pd.Series:
        """The true coefficients, named as a Fit's `params` are."""
        return pd.Series([self.intercept, *self._slopes], ["Intercept", *self._names])

    @property
    def data(self) -> pd.DataFrame:
        """The columns x1 ... xp and y."""
        return self._sample(self.n, np.random.default_rng(self.seed))

    @property
    def x(self) -> pd.DataFrame:
        return self.data[self._names]

    @property
    def y(self) -> pd.Series:
        return self.data["y"]

    def draw(self, n: int | None = None, seed: int = 0) -> pd.DataFrame:
        """New rows from the same truth, independent of `data`."""
        rng = np.random.default_rng([self.seed, 1, whole_number("seed", seed, 0)])
        return self._sample(self.n if n is None else whole_number("n", n, 1), rng)

    def bias_variance(
        self,
        constructor: Callable[..., Model],
        formula: str = "y ~ .",
        *,
        lams: Any = None,
        repeats: int = 100,
        test_rows: int = 1000,
        **options: Any,
    ) -> BiasVariance:
        """Split the test error along a path into squared bias, variance and noise.

        `constructor(formula, data, **options)`, such as `lasso`, is fitted to `repeats` new
        samples of n rows, over `lams` or else the automatic grid of `data`.
        """
        if not callable(constructor):
            raise PenregError("Give the constructor itself, as in bias_variance(pr.ridge).")
        repeats = whole_number("repeats", repeats, 2)
        first = constructor(formula, self.data, **options).path(lams)
        outcome = first._training.outcome
        if (outcome.family, outcome.name) != ("gaussian", "y"):
            raise PenregError(
                "The truth is a Gaussian model of y, so the formula must be 'y ~ ...'."
            )
        rng = np.random.default_rng([self.seed, 2])
        test = self._sample(whole_number("test_rows", test_rows, 1), rng)

        def paths() -> Iterator[Path]:
            with Progress(repeats, "Simulating") as progress:
                for _ in range(repeats):
                    model = constructor(formula, self._sample(self.n, rng), **options)
                    yield model._only_estimator("path()").path(model._training, lams=first._lams)
                    progress.advance()

        truth = self.intercept + test[self._names].to_numpy() @ self._slopes
        facts = SimulationFacts(
            signals=int(np.count_nonzero(self._slopes)),
            correlation=self.correlation,
            structure=self.structure,
            noise=self.noise,
            repeats=repeats,
            test_rows=len(test),
        )
        return BiasVariance.measure(first, paths(), test, truth, facts, rng)

    def __repr__(self) -> str:
        return (
            f"<Simulation: {self.n} rows, {self.p} columns ({np.count_nonzero(self._slopes)} "
            f"matter), correlation {self.correlation:g}, noise {self.noise:g}; rows in .data>"
        )

    @cached_property
    def _names(self) -> list[str]:
        return [f"x{j + 1}" for j in range(self.p)]

    def _sample(self, n: int, rng: np.random.Generator) -> pd.DataFrame:
        x, rho = rng.standard_normal((self.p, n)), self.correlation
        if self.structure == "ar1":
            for j in range(1, self.p):
                x[j] = rho * x[j - 1] + np.sqrt(1 - rho**2) * x[j]
        else:  # the square root of the correlation matrix scales the mean and the rest apart
            mean = x.mean(axis=0)
            x = np.sqrt(1 - rho) * (x - mean) + np.sqrt(max(1 + (self.p - 1) * rho, 0)) * mean
        y = self.intercept + self._slopes @ x + self.noise * rng.standard_normal(n)
        return pd.DataFrame(np.vstack([x, y]).T, columns=[*self._names, "y"])
