"""Blocks of coordinates that are penalized together, orthonormalized on each sample's rows."""

from typing import NamedTuple

import numpy as np

from penreg import threads
from penreg.errors import PenregError
from penreg.matrix import PANEL
from penreg.solvers.kernels.shrinkage import Grouped
from penreg.solvers.losses import GramLoss, Loss

LARGEST_GROUP = 2000  # orthonormalizing costs its cube in every fold


class _Alike(NamedTuple):
    """All the blocks of one size."""

    members: np.ndarray  # (blocks, size) coordinates
    roots: np.ndarray | None  # (m, 2, blocks, size, size) as `Grouped` takes them


class Blocks:
    """Coordinates with equal `labels` form a block; an unpenalized one stands alone."""

    def __init__(
        self, loss: Loss, labels: np.ndarray, scale: np.ndarray, factors: np.ndarray, whiten: bool
    ) -> None:
        size, free = len(labels), factors[0] == 0
        factors = factors * np.ones(scale.shape)
        labels = np.where(free, np.arange(size) - size, labels)  # these also go first
        order = np.argsort(labels, kind="stable")
        _, starts, lengths = np.unique(labels[order], return_index=True, return_counts=True)
        if lengths.max() > LARGEST_GROUP:
            raise PenregError(
                f"A group of {lengths.max():,} columns is past the limit of {LARGEST_GROUP:,}. "
                "Merge rare levels, or use lasso()."
            )
        self.sequence = order.astype(np.uint32)
        self.alike: list[_Alike] = []
        self.magnification = np.ones(scale.shape)  # a block's rounding, over a member's own
        extents, offsets = np.empty(size, int), np.full(size, -1)
        flat = [np.empty((loss.m, 2, 0))]
        for length in np.unique(lengths):
            members = order[starts[lengths == length, None] + np.arange(length)]
            extents[members], roots = length, None
            weight = np.sqrt(length if loss.k == 1 else 1)
            if whiten and length > 1:
                roots, rank = _roots(loss, members, scale)
                used = sum(each.shape[2] for each in flat)
                offsets[members] = used + length**2 * np.arange(len(members))[:, None]
                flat.append(roots.reshape(loss.m, 2, -1))
                self.magnification[:, members] = np.abs(roots[:, 1]).sum(-1).max(2)[..., None] + 1
                weight = np.sqrt(np.maximum(rank, 1))[:, None]
            else:  # the norm is rounded as its largest column is
                rms = loss.rms[:, members]
                own = np.where(rms > 0, rms, np.inf)
                self.magnification[:, members] = rms.max(axis=2, keepdims=True) / own
            factors[:, members] = factors[:, members].mean(axis=2, keepdims=True) * weight
            self.alike.append(_Alike(members, roots))
        self.kernel = Grouped(
            scale, factors, extents, offsets, np.concatenate(flat, axis=2), np.ones(scale.shape),
            np.empty((loss.m, 4, lengths.max() + 8)),
        )  # fmt: skip

    def norms(self, slopes: np.ndarray) -> np.ndarray:
        """For each coordinate, the norm of its block of sample 0's standardized gradient."""
        result = np.empty_like(slopes)
        for members, roots in self.alike:
            part = slopes[members]
            part = part if roots is None else np.einsum("gab,gb->ga", roots[0, 1], part)
            result[members] = np.linalg.norm(part, axis=1, keepdims=True)
        return result


def _roots(loss: Loss, members: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Square roots of the blocks' correlations, their pseudo-inverses, and sample 0's ranks."""
    roots = np.empty((loss.m, 2, *members.shape, members.shape[1]))

    def one(s: int) -> np.ndarray:
        mean, spread = loss.mean[s, members] * loss.problem.centred, scale[s, members]
        inverse = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        covariance = _second_moments(loss, s, members) - mean[:, :, None] * mean[:, None]
        values, vectors = np.linalg.eigh(covariance * inverse[:, :, None] * inverse[:, None])
        kept = values > 1e-11 * np.maximum(values[:, -1:], 1)
        for side, power in enumerate((0.5, -0.5)):
            weights = kept * np.where(kept, values, 1) ** power
            roots[s, side] = (vectors * weights[:, None]) @ vectors.transpose(0, 2, 1)
        return kept.sum(axis=1)

    work = loss.m * members.size * members.shape[1] * loss.column_cost
    return roots, threads.run(one, range(loss.m), work)[0]


def _second_moments(loss: Loss, s: int, members: np.ndarray) -> np.ndarray:
    if isinstance(loss, GramLoss) and isinstance(loss.grams, np.ndarray):
        return loss.grams[s][members[:, :, None], members[:, None]]
    matrix = loss.problem.matrix
    weights = loss.samples.train(s) * loss.problem.weights / loss.total[s]
    if matrix.sparse:
        parts = (matrix.part(slice(None), columns) for columns in members)
        return np.array([(part.T @ part.multiply(weights[:, None])).toarray() for part in parts])
    result = np.empty((*members.shape, members.shape[1]))
    for some in threads.slices(len(members), PANEL / (matrix.n * members.shape[1])):
        values = matrix.block(None, members[some].ravel()).T.reshape(*members[some].shape, -1)
        result[some] = (values * weights) @ values.transpose(0, 2, 1)
    return result
