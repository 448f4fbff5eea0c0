"""What the losses that read the rows have in common."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from penreg import threads
from penreg.matrix import PANEL, Index
from penreg.solvers.losses.base import Loss
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples


class RowLoss(Loss):
    """Any family, evaluated on the rows. `eta` begins with sample 0's linear predictors."""

    eta: np.ndarray

    def __init__(self, problem: Problem, samples: Samples) -> None:
        super().__init__(problem, samples)
        self.family, self.matrix, self.masks = problem.family, problem.matrix, samples.masks()
        self.y, offset, _ = problem.working_response
        self.offset = np.zeros(problem.n) if offset is None else offset
        self.total = np.array([problem.weights[mask].sum() for mask in self.masks])
        self.whole = problem.weights / self.total[0]  # sample 0's shares
        self.mean, self.variance = np.empty((2, self.m, self.width))
        self.start = np.zeros((self.m, self.k))
        self.response_scale, self.floors, self.floor, self.growth = np.empty((4, self.m))
        for some in self._few_at_a_time(self.m):
            self._describe(some)

    def _few_at_a_time(self, count: int) -> list[slice]:
        """Runs of samples whose numbers for every row are few beside the matrix's."""
        room = max(PANEL, self.matrix.entries / 32)
        return threads.slices(count, room // (self.k * self.problem.n))

    def shares(self, which: Index) -> np.ndarray:
        """These samples' weights for the rows, which sum to one."""
        return self.masks[which] * self.problem.weights / self.total[which, None]

    def predictors(self, which: Index) -> np.ndarray:
        """These samples' linear predictors (samples, k, n), where last evaluated."""
        raise NotImplementedError

    def _describe(self, some: slice) -> None:
        problem, family, y, shares = self.problem, self.family, self.y, self.shares(some)
        self.mean[some], self.variance[some] = self.matrix.moments(shares)
        if problem.intercept:
            self.start[some] = family.start(y, self.offset, shares)
        self.response_scale[some] = problem.response_scales(shares @ y[0], shares @ y[0] ** 2)
        self.floors[some] = family.floor(y, shares)
        at_start = y, self.start[some, :, None] + self.offset, shares
        self.floor[some] = np.abs(family.gradient(*at_start)).sum(axis=(1, 2))
        self.growth[some] = family.curvature(*at_start).diagonal.sum(axis=(1, 2))
        if not family.quadratic:  # the mean is rounded even where it equals the response
            self.floor[some] = np.maximum(self.floor[some], self.growth[some])

    def deviance(self, coefs: np.ndarray) -> np.ndarray:
        loss = self.family.loss(self.y, self.eta[:1], self.whole)
        return np.maximum(2 * self.total[0] * (loss - self.floors[0]), 0)

    def _excess(self, predictors: Callable[[slice], np.ndarray]) -> np.ndarray:
        """Each sample's loss above the saturated model's."""
        runs = self._few_at_a_time(self.m)
        losses = [self.family.loss(self.y, predictors(some), self.shares(some)) for some in runs]
        return np.concatenate(losses) - self.floors

    @cached_property
    def _null_excess(self) -> np.ndarray:
        return self._excess(lambda some: self.start[some, :, None] + self.offset)

    def separated(self) -> bool:
        if not self.family.separable:
            return False
        return bool(np.any(self._excess(self.predictors) < 0.01 * self._null_excess))

    def overflows(self) -> bool:
        if self.family.by_row:
            return False
        return any(np.ptp(self.predictors(some)) > 250 for some in self._few_at_a_time(self.m))
