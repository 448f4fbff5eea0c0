"""Score a path on the rows that each fold left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from penreg.errors import PenregError
from penreg.selection.folds import Folds
from penreg.selection.measures import COX_DEVIANCE, MSE, Measure, confusion, find_measure
from penreg.selection.rules import Losses
from penreg.selection.survival import partial_deviance
from penreg.solvers import Problem

BATCH_CELLS = 2**18  # predictions held at once


class Trace(Protocol):
    """Models of growing complexity, fitted to every sample: a lambda path, or subsets."""

    @property
    def sizes(self) -> np.ndarray: ...
    @property
    def deviance(self) -> np.ndarray: ...
    @property
    def null_deviance(self) -> float: ...
    def coefs(self, sample: int = 0) -> np.ndarray: ...
    def intercepts(self, sample: int = 0) -> np.ndarray: ...
    def linear(
        self, sample: int, rows: np.ndarray | None = None, points: slice = ...
    ) -> np.ndarray: ...
    def held_out_rss(self) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class ErrorCurve(Losses):
    """A measure along a path. `loss` is its mean, signed so that lower is better."""

    fold_errors: np.ndarray  # (folds, L)
    mean: np.ndarray
    se: np.ndarray

    @property
    def one_se(self) -> int:
        return int(np.argmax(self.loss <= self.least + self.se[self.best]))


@dataclass(frozen=True, eq=False)
class Validator:
    """Folds and a measure: the common yardstick for every candidate path of a model."""

    problem: Problem
    folds: Folds
    measure: Measure
    equal_folds: bool  # average folds plainly, rather than by their weight

    @cached_property
    def shares(self) -> np.ndarray:
        """Each fold's part in a mean over folds."""
        weights = np.ones(len(self.folds.tests)) if self.equal_folds else self._fold_weights
        return weights / weights.sum()

    def curve(self, solution: Trace) -> ErrorCurve:
        errors = self._fold_errors(solution)
        if np.isnan(errors).all(axis=1).any():
            raise PenregError(
                f"measure={self.measure.name!r} needs {self.measure.needs} in every fold, and "
                f"{np.isnan(errors).all(axis=1).sum()} of the {len(errors)} folds fall short. "
                "Use fewer folds, or another measure."
            )
        with np.errstate(invalid="ignore", over="ignore"):
            mean = self.shares @ errors
            # Repeats reuse the same rows, so they steady the standard error but never shrink it.
            se = np.sqrt(self.shares @ (errors - mean) ** 2 / (self.folds.count - 1))
        loss = -mean if self.measure.higher_is_better else mean
        return ErrorCurve(np.where(np.isnan(loss), np.inf, loss), errors, mean, se)

    def held_out(self, solution: Trace, position: int) -> Iterator[tuple[np.ndarray, ...]]:
        """For each fold, its rows and their (k, rows) linear predictors at one point."""
        for sample, rows in self.folds:
            yield rows, solution.linear(sample, rows, slice(position, position + 1))[0]

    def classified(
        self, solution: Trace, position: int
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """At one point, a classifier's usual measures in each fold, and the classes' tally."""
        problem, measures = self.problem, self._class_measures
        tally, errors = np.zeros((max(problem.k, 2),) * 2), []
        for rows, eta in self.held_out(solution, position):
            y, weights = problem.y[:, rows], problem.weights[rows]
            errors.append([each(problem.family, y, eta[None], weights)[0] for each in measures])
            tally += confusion(y, eta, weights)
        return {each.name: row for each, row in zip(measures, np.transpose(errors))}, tally

    @property
    def _class_measures(self) -> list[Measure]:
        names = ["deviance", *["auc"] * (self.problem.k == 1), "brier", "class"]
        return [find_measure(name, self.problem.family.name) for name in names]

    @cached_property
    def _fold_weights(self) -> np.ndarray:
        return np.array([self.problem.weights[rows].sum() for rows in self.folds.tests])

    def _fold_errors(self, solution: Trace) -> np.ndarray:
        if self.measure is MSE and self.problem.family.name == "gaussian" and self.folds.complete:
            return solution.held_out_rss()[1:] / self._fold_weights[:, None]
        score = self._cox_deviance if self.measure is COX_DEVIANCE else self._score
        return np.array([score(solution, sample, rows) for sample, rows in self.folds])

    def _score(self, solution: Trace, sample: int, rows: np.ndarray) -> np.ndarray:
        problem, total = self.problem, np.zeros(len(solution.sizes))
        weight = problem.weights[rows].sum()
        for batch in self._batches(solution, rows) if self.measure.additive else [rows]:
            eta, weights = solution.linear(sample, batch), problem.weights[batch]
            error = self.measure(problem.family, problem.y[:, batch], eta, weights)
            total += error * (weights.sum() / weight)
        return total

    def _cox_deviance(self, solution: Trace, sample: int, rows: np.ndarray) -> np.ndarray:
        """What a fold's rows add to its training rows' deviance: alone, they have few risk sets."""
        y, weights = self.problem.y, self.problem.weights
        trained = weights * self.folds.samples.train(sample)
        joined = trained.copy()
        joined[rows] = weights[rows]
        etas = solution.linear(sample)[:, 0]
        with np.errstate(all="ignore"):
            added = partial_deviance(y, etas, joined) - partial_deviance(y, etas, trained)
        return added / weights[rows].sum()

    def _batches(self, solution: Trace, rows: np.ndarray) -> list[np.ndarray]:
        step = max(BATCH_CELLS // (len(solution.sizes) * self.problem.k), 1)
        return [rows[start : start + step] for start in range(0, len(rows), step)]
