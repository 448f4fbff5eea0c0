"""The other families on tall data."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from penreg import threads
from penreg.matrix import EVERY, TINY, Index
from penreg.solvers.hessian import fill_hessians, hessian
from penreg.solvers.kernels.iterate import State
from penreg.solvers.losses.base import Loss, gram_columns, gram_form
from penreg.solvers.losses.rows import RowLoss
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples


class HessianLoss(RowLoss):
    """Tall data: exact gradients, with Hessians that are kept while they serve.

    With many rows for each column, the folds' fits are so alike that the curvature of the
    whole data's fit serves them all, and one pass gives every Hessian.
    """

    def __init__(self, problem: Problem, samples: Samples, dense: bool) -> None:
        super().__init__(problem, samples)
        size = self.size
        self.dense, self.coefs = dense, np.zeros((self.m, size))
        self.eta = self.start[:1, :, None] + self.offset
        self.enlargement = self.total[0] / self.total[:, None]  # from `whole` to a sample's shares
        self.grams: Any = (
            np.zeros((self.m, size, size)) if dense else [sp.csc_array((size, size))] * self.m
        )
        self.form = gram_form(self.grams, 1)
        self.shared = self.family.by_row and problem.n >= 12 * self.width
        self.column_cost = size if dense else self.k * self.matrix.entries / problem.n

    @cached_property
    def refresh_cost(self) -> float:  # type: ignore[override]
        """From rough nanoseconds for each."""
        n, entries, size = self.problem.n, self.matrix.entries, self.size
        slow = 12 if self.matrix.sparse else 1
        step = (
            self.m * (self.k * (0.07 * slow * entries + 6 * n) + 0.6 * size * self.column_cost)
            + 1e5
        )
        one = self.k * (self.k + 1) / 2 * (entries * (1 + 0.025 * slow**2 * entries / n) + 1e5)
        passes = 1 if self.shared else self.m * (1 if self.family.by_row else 2.5)
        return (passes * one + self.m * size * self.column_cost * (size / 120 + 3)) / step

    def twin(self) -> Loss:
        return HessianLoss(self.problem, self.samples, self.dense)

    def predictors(self, which: Index) -> np.ndarray:
        eta = self.matrix.times(self.coefs[which].reshape(-1, self.width))
        return eta.reshape(-1, self.k, self.problem.n) + self.offset

    def evaluate(self, which: np.ndarray, state: State) -> None:
        if self.family.by_row:
            self._evaluate(which, state)
            return
        for some in self._few_at_a_time(len(which)):
            self._evaluate(which[some], state)

    def _evaluate(self, which: np.ndarray, state: State) -> None:
        matrix, count = self.matrix, len(which)
        chosen = EVERY if count == self.m else which
        self.coefs[chosen] = state.coefs[chosen]
        coefs = state.coefs[chosen].reshape(count * self.k, -1)

        def slopes(eta: np.ndarray, rows: slice) -> np.ndarray:
            eta = eta.reshape(count, self.k, -1)
            if self.problem.working_response[1] is not None:
                eta += self.offset[rows]
            if which[0] == 0:
                self.eta[0, :, rows] = eta[0]
            weights = self.masks[chosen, rows] * self.whole[rows]
            return self.family.gradient(self.y[:, rows], eta, weights).reshape(len(coefs), -1)

        if self.family.by_row:
            gradient = matrix.round_trip(coefs, slopes)
        else:
            gradient = matrix.transposed_times(slopes(matrix.times(coefs), EVERY))
        self.form.slopes[chosen] = gradient.reshape(count, -1) * self.enlargement[chosen]

    def refresh(self, which: np.ndarray, urgent: bool) -> np.ndarray:
        if self.shared and not urgent:
            which = np.arange(self.m)
            curvature = self.family.curvature(self.y, self.eta[0], self.problem.weights)
            fill_hessians(self.matrix, self.samples, curvature, self.grams)
            for gram, total in zip(self.grams, self.total.tolist()):
                gram *= 1 / total
        else:
            for some in self._few_at_a_time(len(which)):
                self._renew(which[some])
        if not self.dense:
            self.form = self.form._replace(gram=gram_columns(self.grams))
        return which

    def _renew(self, which: np.ndarray) -> None:
        """Give these samples Hessians of their own."""
        matrix, eta, shares = self.matrix, self.predictors(which), self.shares(which)
        if matrix.entries < TINY and self.dense and self.k == 1 and self.family.by_row:
            x = matrix.block(None, None)  # so small that Python's part would outweigh the sums
            self.grams[which] = x.T * self.family.curvature(self.y, eta, shares).diagonal @ x
            return

        def one(task: tuple[int, np.ndarray, np.ndarray]) -> None:
            s, *at = task
            self.grams[s] = hessian(self.matrix, self.family.curvature(self.y, *at), self.dense)

        work = len(which) * self.matrix.entries * self.width / 4
        threads.run(one, list(zip(which, eta, shares)), work)
