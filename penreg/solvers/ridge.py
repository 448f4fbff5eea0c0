"""Linear ridge: one reduction for each sample serves every lambda.

X'X is brought to tridiagonal form, Q T Q'. Each lambda is then a
tridiagonal solve. That is the first half of an eigendecomposition, at a third of its cost.
Wide data goes to `wide_ridge`.
"""

import numpy as np

from penreg import threads
from penreg.compiled import fortran, kernel
from penreg.solvers.losses import ColumnLoss, GramLoss, Loss, Points
from penreg.solvers.scaling import Scaling
from penreg.solvers.wide_ridge import solve_wide

dormtr, dptsv, dsytrd = (fortran("lapack", name) for name in ("dormtr", "dptsv", "dsytrd"))
LEFT, LOWER, NO, YES = map(ord, "LLNT")


@kernel
def _solve_shifted(
    a: np.ndarray, rhs: np.ndarray, shifts: np.ndarray, out: np.ndarray, bands: np.ndarray,
    work: np.ndarray, info: np.ndarray,
) -> None:  # fmt: skip
    """out[l] = rhs (a + shifts[l] I)^-1. Overwrites a and rhs."""
    n, k, tau = len(a), len(rhs), bands[2]
    dsytrd((LOWER, n, a, n, bands[0], bands[1], tau, work, len(work), info))
    dormtr((LEFT, LOWER, YES, n, k, a, n, tau, rhs, n, work, len(work), info))
    for point in range(len(shifts)):
        for i in range(n):
            bands[3, i], bands[4, i] = bands[0, i] + shifts[point], bands[1, i]
            for c in range(k):
                out[point, c, i] = rhs[c, i]
        dptsv((n, k, bands[3], bands[4], out[point], n, info))
    dormtr((LEFT, LOWER, NO, n, k * len(shifts), a, n, tau, out, n, work, len(work), info))


def solve_shifted(a: np.ndarray, rhs: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """rhs (k, n) times (a + shift I)^-1, for a positive semi-definite `a` and each shift."""
    n, out = len(a), np.zeros((len(shifts), *rhs.shape))
    if np.trace(a) > 0:
        shifts = np.maximum(shifts, 1e-14 * np.trace(a))
        work = np.empty(64 * (n + out.size // n + 80))
        a, rhs = np.ascontiguousarray(a), np.array(rhs, order="C")
        _solve_shifted(a, rhs, shifts, out, np.zeros((5, n)), work, np.zeros(1, np.int32))
    return out


def suits(loss: Loss, scaling: Scaling, points: int) -> bool:
    """The reduction rounds relative to the largest column, so columns must be comparable."""
    problem, penalty = loss.problem, scaling.penalty
    if not problem.family.quadratic or penalty.alpha > 0 or penalty.bounded:
        return False
    if penalty.groups is not None:
        return False
    if isinstance(loss, GramLoss):
        if points == 1 or not isinstance(loss.grams, np.ndarray):
            return False  # one Cholesky factor is quicker
    elif problem.n > loss.width:
        return False
    live = (scaling.factors[0] > 0) & (scaling.scale[0] > 0)
    sizes = loss.rms[0, live] ** 2 / (scaling.factors[0, live] * scaling.scale[0, live] ** 2)
    return bool(live.any() and sizes.max() < 1e6 * sizes.min())


def solve(loss: Loss, scaling: Scaling, l2: np.ndarray, tolerance: float) -> Points | None:
    """The solutions at l2 (m, points), or None if they would take too much memory this way."""
    scale, factors = scaling.scale[:, : loss.width], scaling.factors[:, : loss.width]
    weight, free = scale * np.sqrt(factors), (factors == 0) & (scale > 0)
    shrink = np.divide(1, weight, out=np.zeros_like(weight), where=weight > 0)
    if isinstance(loss, ColumnLoss):
        return solve_wide(loss, shrink, free, l2, tolerance)
    assert isinstance(loss, GramLoss)
    coefs = np.zeros((*l2.shape, loss.k, loss.width))

    def one(s: int) -> None:
        _primal(loss, s, shrink[s], np.flatnonzero(free[s]), l2[s], coefs[s])

    threads.run(one, range(loss.m), loss.m * loss.width**3)
    return loss.measured(coefs.reshape(*l2.shape, -1))


def _primal(
    loss: GramLoss, s: int, shrink: np.ndarray, free: np.ndarray, l2: np.ndarray, out: np.ndarray
) -> None:
    """From X'X, with the `free` (unpenalized) columns regressed out of the others."""
    gram, cross = loss.grams[s], loss.cross[s]
    size = 1 / np.sqrt(gram[free, free])
    inverse = np.linalg.pinv(gram[np.ix_(free, free)] * np.outer(size, size), 1e-13, True)
    inverse *= np.outer(size, size)
    through = inverse @ gram[free]
    reduced = (gram - gram[:, free] @ through) * np.outer(shrink, shrink)
    out[:] = solve_shifted(reduced, (cross - cross[:, free] @ through) * shrink, l2) * shrink
    out[..., free] = cross[:, free] @ inverse - out @ through.T
