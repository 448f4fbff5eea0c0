"""Linear ridge with more columns than rows, as b = X'(XX' + l2 I)^-1 y, by Lanczos' method.

XX' is never formed. Its powers times y span the same space for every lambda, in which it is
tridiagonal, and a few dozen of them usually hold the answer to rounding. Each step reads X twice
for all samples and responses together.
"""

import numpy as np
import scipy.linalg

from penreg import threads
from penreg.solvers.losses import Points, ColumnLoss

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


def solve_wide(
    loss: ColumnLoss, shrink: np.ndarray, free: np.ndarray, l2: np.ndarray, tolerance: float
) -> Points | None:
    """`shrink` (m, width) scales the penalized columns, and `free` marks the others."""
    matrix, k, root = loss.matrix, loss.k, np.sqrt(loss.weights)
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
        images = matrix.times(matrix.transposed_times(vectors) * shrink[owner] ** 2)
        work = 4 * len(going) * runs[going[0]].size * matrix.n
        threads.run(lambda pair: runs[pair[0]].advance(pair[1]), list(zip(going, images)), work)

    coefs, rss = np.zeros((*l2.shape, k, loss.width)), np.zeros((k, *l2.shape))

    def finish(i: int) -> None:
        (s, response), run = divmod(i, k), runs[i]
        out, residuals = coefs[s, :, response], np.tile(loss.y[response], (l2.shape[1], 1))
        if run.images:
            mix = run.mix(l2[s])
            residuals -= mix @ np.array(run.images)
            if len(mix) < len(run.images):
                out[:] = matrix.transposed_times(mix @ run.vectors) * shrink[s] ** 2
            else:
                np.matmul(mix, matrix.transposed_times(run.vectors) * shrink[s] ** 2, out=out)
        own = residuals * root[s] @ np.linalg.pinv(fixed[s]).T / sizes[s]
        out[:, free[s]] = own
        residuals -= own @ columns[s].T
        counted = root[s] == 0 if s else True  # the rows left out, or all for the whole data
        rss[response, s] = residuals**2 @ (loss.problem.weights * counted)

    threads.run(finish, range(len(runs)), coefs.size * matrix.n / 4)
    whole, *folds = rss.sum(axis=0)
    return Points(coefs.reshape(*l2.shape, -1), whole, np.array([0 * whole, *folds]))
