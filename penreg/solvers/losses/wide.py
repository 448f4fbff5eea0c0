"""Any family on wide data."""

import numpy as np

from penreg import threads
from penreg.families import Curvature
from penreg.matrix import EVERY, Index
from penreg.solvers.kernels.iterate import State, predict
from penreg.solvers.kernels.quadratic import ColumnForm
from penreg.solvers.losses.base import Loss
from penreg.solvers.losses.rows import RowLoss
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples


class ColumnLoss(RowLoss):
    """Wide data: only the working set's columns are read, except to check the others."""

    screened = True

    def __init__(self, problem: Problem, samples: Samples) -> None:
        super().__init__(problem, samples)
        self.weights, self.eta = self.shares(EVERY), self.start[:, :, None] + self.offset
        slopes, image, change = np.zeros((3, self.m, self.k * problem.n))
        scratch = np.empty((self.m, 2 * problem.n + 2))
        panel = np.zeros((self.m, 4 if self.matrix.sparse else 16, slopes.shape[1]))
        self.form = ColumnForm(
            self.matrix.columns, self._curvature(EVERY), slopes, image, change, scratch, panel
        )
        self.column_cost = self.matrix.entries / self.width * (4 if self.matrix.sparse else 1)
        if not self.family.quadratic:
            self.refresh_cost = 2.0

    def twin(self) -> Loss:
        return ColumnLoss(self.problem, self.samples)

    def predictors(self, which: Index) -> np.ndarray:
        return self.eta[which]

    def _curvature(self, which: Index) -> Curvature:
        eta = self.eta[which]
        return self.family.curvature(self.y, eta, self.weights[which])._stacked(len(eta))

    def evaluate(self, which: np.ndarray, state: State) -> None:
        self.eta[which] = self.offset
        work = state.working_size[0] * self.column_cost / 4
        threads.share(predict, which, work, self.form, state, self.eta.reshape(self.m, -1))
        slopes = self.family.gradient(self.y, self.eta[which], self.weights[which])
        self.form.slopes[which] = slopes.reshape(len(which), -1)

    def held_out_rss(self, coefs: np.ndarray) -> np.ndarray | None:
        if not self.family.quadratic:
            return None
        left_out = (self.weights == 0) * self.problem.weights
        return 2 * self.family.loss(self.y, self.eta, left_out)[:, None]

    def complete(self, which: np.ndarray, state: State) -> None:
        """Extend the gradient from the working set to every coordinate."""
        slopes = self.form.slopes[which].reshape(-1, self.problem.n)
        state.gradient[which] = self.matrix.transposed_times(slopes).reshape(len(which), -1)

    def refresh(self, which: np.ndarray, urgent: bool) -> np.ndarray:
        for kept, fresh in zip(self.form.curvature[:4], self._curvature(which)):
            kept[which] = fresh
        return which
