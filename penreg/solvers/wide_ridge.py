"""Linear ridge with more columns than rows, as b = X'(XX' + l2 I)^-1 y, by Lanczos' method.

XX' is never formed. Its powers times y span the same space for every lambda, in which it is
tridiagonal, and a few dozen of them usually hold the answer to rounding. Each step reads X twice
for all samples and responses together.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from penreg import threads
from penreg.matrix import EVERY, Matrix
from penreg.solvers.losses import ColumnLoss, Points

MOST_CELLS = 2**27  # in all the bases together: 1 GB


class _Run:
    """The iteration for one sample and response. Rows are scaled by the roots of their weights."""

    def __init__(self, y: np.ndarray, root: np.ndarray, fixed: np.ndarray, least_l2: float) -> None:
        """The span of the `fixed` (unpenalized) columns leads the basis, so the rest avoids it."""
        y, self.root = y * root, root
        self.basis = scipy.linalg.orth(fixed).T.copy() if fixed.size else np.empty((0, len(y)))
        self.images: list[np.ndarray] = []  # unscaled, so that they hold the rows left out too
        self.first = self.size = len(self.basis)
        self.diagonal: list[float] = []
        self.lengths: list[float] = []  # of each new direction; after the first, the off-diagonal
        self.least_l2, self.pivot = least_l2, np.inf
        self._append(y)
        self.residual = float(self.lengths[0] > 1e-15 * np.linalg.norm(y))  # at least_l2, over y

    @property
    def newest(self) -> np.ndarray:
        return self.basis[self.size - 1]

    def advance(self, image: np.ndarray) -> None:
        """Take in XX' times the newest vector."""
        self.images.append(image)
        image = image * self.root
        self.diagonal.append(self.newest @ image)
        floor = 1e-14 * max(self.diagonal)
        pivot = self.diagonal[-1] + max(self.least_l2, floor) - self.lengths[-1] ** 2 / self.pivot
        self.pivot = max(pivot, floor, 1e-300)
        self._append(image)
        self.residual *= self.lengths[-1] / self.pivot * (self.lengths[-1] > floor)

    def _append(self, vector: np.ndarray) -> None:
        known = self.basis[: self.size]
        for _ in range(2):  # Gram-Schmidt needs a second sweep to stay orthogonal
            vector = vector - known @ vector @ known
        if self.size == len(self.basis):
            self.basis = np.vstack([known, np.empty((16 + self.size // 2, len(vector)))])
        self.lengths.append(float(np.linalg.norm(vector)))
        self.basis[self.size] = vector / (self.lengths[-1] or 1)
        self.size += 1

    @property
    def vectors(self) -> np.ndarray:
        return self.basis[self.first : self.size - 1] * self.root

    def mix(self, l2: np.ndarray) -> np.ndarray:
        """For each l2, the weights of the `vectors` in (XX' + l2 I)^-1 y."""
        values, vectors = scipy.linalg.eigh_tridiagonal(self.diagonal, self.lengths[1:-1])
        kept = values > 1e-14 * values[-1]  # X' takes the others to zero
        weights = self.lengths[0] * vectors[0, kept] / (values[kept] + l2[:, None])
        return weights @ vectors.T[kept]


class _Dual(NamedTuple):
    """One sample and response's path: (mix vectors X) scale, with `own` in the `free` columns."""

    mix: np.ndarray
    vectors: np.ndarray
    scale: np.ndarray
    free: np.ndarray
    own: np.ndarray

    def coefs(self, matrix: Matrix) -> np.ndarray:
        if not len(self.vectors):
            coefs = np.zeros((len(self.mix), matrix.width))
        elif len(self.mix) < len(self.vectors):
            coefs = matrix.transposed_times(self.mix @ self.vectors)
        else:
            coefs = self.mix @ matrix.transposed_times(self.vectors)
        coefs *= self.scale
        coefs[:, self.free] = self.own
        return coefs


@dataclass(frozen=True, eq=False)
class DualPaths:
    """Stands for an array of coefficients (m, points, k, width), which could far outweigh the
    data. Only sample 0's are kept; a fold's are seldom asked for, and are made each time."""

    matrix: Matrix
    duals: list[list[_Dual]]
    whole: np.ndarray

    @staticmethod
    def expand(matrix: Matrix, duals: list[_Dual]) -> np.ndarray:
        paths = [dual.coefs(matrix) for dual in duals]
        return np.stack(paths, axis=1) if len(paths) > 1 else paths[0][:, None]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.duals), *self.whole.shape

    def __getitem__(self, index: Any) -> Any:
        """One sample's points, or the first few of all."""
        s, points = index if isinstance(index, tuple) else (index, EVERY)
        if s == EVERY:
            return replace(self, whole=self.whole[points])
        path = self.expand(self.matrix, self.duals[s]) if s else self.whole
        return path[: len(self.whole)][points]


def solve_wide(
    loss: ColumnLoss, shrink: np.ndarray, free: np.ndarray, l2: np.ndarray, tolerance: float
) -> Points | None:
    """`shrink` (m, width) scales the penalized columns, and `free` marks the others."""
    matrix, k, root, scales = loss.matrix, loss.k, np.sqrt(loss.weights), shrink**2
    columns = [matrix.block(None, np.flatnonzero(each)) for each in free]
    sizes = [loss.rms[s, : loss.width][each] for s, each in enumerate(free)]
    fixed = [part / size * scale[:, None] for part, size, scale in zip(columns, sizes, root)]
    runs = [_Run(y, root[s], fixed[s], l2[s].min()) for s in range(loss.m) for y in loss.y]
    goal = min(1e-5 * tolerance, 1e-9)  # more digits cost little, and make the path exact
    while going := [i for i, run in enumerate(runs) if run.residual > goal]:
        if sum(2 * run.basis.size for run in runs) > MOST_CELLS:
            return None
        owner = np.array(going) // k
        vectors = np.array([runs[i].newest for i in going]) * root[owner]
        images = matrix.times(matrix.transposed_times(vectors) * scales[owner])
        work = 4 * len(going) * runs[going[0]].size * matrix.n
        threads.run(lambda pair: runs[pair[0]].advance(pair[1]), list(zip(going, images)), work)

    rss = np.zeros((k, *l2.shape))

    def finish(s: int, response: int) -> _Dual:
        run, residuals = runs[s * k + response], np.tile(loss.y[response], (l2.shape[1], 1))
        mix = run.mix(l2[s]) if run.images else np.empty((l2.shape[1], 0))
        residuals -= mix @ np.reshape(run.images, (-1, matrix.n))
        own = residuals * root[s] @ np.linalg.pinv(fixed[s]).T / sizes[s]
        residuals -= own @ columns[s].T
        counted = root[s] == 0 if s else True  # the rows left out, or all for the whole data
        rss[response, s] = residuals**2 @ (loss.problem.weights * counted)
        return _Dual(mix, run.vectors, scales[s], free[s], own)

    work = l2.shape[1] * matrix.n * sum(run.size for run in runs)
    duals = threads.run(lambda s: [finish(s, each) for each in range(k)], range(loss.m), work)
    whole, *folds = rss.sum(axis=0)
    paths = DualPaths(matrix, duals, DualPaths.expand(matrix, duals[0]))
    return Points(paths, whole, np.array([0 * whole, *folds]))
