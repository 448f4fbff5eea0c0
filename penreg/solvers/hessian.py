"""Weighted cross-products X'HX, for many samples from one pass over the rows."""

import operator
from functools import reduce
from itertools import combinations, product
from math import ceil
from typing import Any

import numpy as np
import scipy.sparse as sp

from penreg import threads
from penreg.compiled import kernel
from penreg.families import Curvature
from penreg.matrix import PANEL, Matrix
from penreg.solvers.samples import Samples

_PIECES = 4  # runs of rows for threads to share


def products(
    matrix: Matrix, samples: Samples, weights: np.ndarray, extra: np.ndarray, dense: bool = True
) -> tuple[Any, np.ndarray]:
    """Each sample's X'WX, and its extra W X. Unless `dense`, the first is a list of sparse.

    A sample adds up its cells. Taking the held-out cell from the total would be as quick,
    but an outlier in that cell would cost the sample its precision.
    """
    parts, mix = samples.parts()
    work, root = matrix.entries**2 / matrix.n / 2, np.sqrt(weights)
    # Small Grams are cheap to keep several times, so threads take rows, which reads them once.
    by_rows = len(parts) == 1 or (not matrix.sparse and len(parts) * matrix.width**2 < 8 * PANEL)
    teams = [parts] if by_rows else [[part] for part in parts]
    runs = threads.slices(matrix.n, matrix.n / (min(work // 1e7 + 1, _PIECES) if by_rows else 1))
    shape = (max(mix.shape), matrix.width, matrix.width)  # with room to mix them in place
    grams: Any = [np.zeros(shape) if dense else np.full(len(parts), 0, object) for _ in runs]
    crosses = np.zeros((len(runs), len(parts), len(extra), matrix.width))
    height = (
        8 * PANEL * matrix.n / matrix.entries
        if matrix.sparse
        else max(512, PANEL / 2 / (matrix.width + 1))
    )

    def accumulate(task: tuple[int, int]) -> None:
        run, team = runs[task[0]], teams[task[1]]
        count = ceil((run.stop - run.start) * max(map(len, team)) / matrix.n / height)
        edges = run.start + (run.stop - run.start) * np.arange(count + 1) // max(count, 1)
        cuts = [part.searchsorted(edges).tolist() for part in team]
        for block in range(count):
            pieces = [part[cut[block] : cut[block + 1]] for part, cut in zip(team, cuts)]
            for i, (gram, cross) in enumerate(matrix.products(pieces, root, extra), task[1]):
                grams[task[0]][i] += gram.toarray() if dense and matrix.sparse else gram
                crosses[task[0], i] += cross

    threads.run(accumulate, list(product(range(len(runs)), range(len(teams)))), work)
    grams, cross = reduce(operator.iadd, grams), np.einsum("sp,rpkj->skj", mix, crosses)
    return (_mixed(mix, grams) if dense else [sum(grams[row > 0]) for row in mix]), cross


def _mixed(mix: np.ndarray, grams: np.ndarray) -> np.ndarray:
    """Turn the parts' Grams into the samples', in the same memory."""
    (count, parts), flat = mix.shape, grams.reshape(len(grams), -1)

    def one(piece: slice) -> None:
        flat[:count, piece] = mix @ flat[:parts, piece]

    if len(grams) > 1:
        threads.run(one, threads.slices(flat.shape[1], PANEL / 2 / len(grams)), flat.size)
    return grams[:count]


def fill_hessians(matrix: Matrix, samples: Samples, curvature: Curvature, out: Any) -> None:
    """out[s] = sample s's X'HX, class by class, for one curvature that is a sum over rows.

    Those in a list are sparse.
    """
    k, nothing, dense = len(curvature.diagonal), np.empty((0, matrix.n)), not isinstance(out, list)
    if k == 1:
        out[:] = products(matrix, samples, curvature.diagonal[0], nothing, dense)[0]
        return
    blocks = (
        out.reshape(len(out), k, matrix.width, k, matrix.width).swapaxes(2, 3)
        if dense
        else np.empty((len(out), k, k), object)
    )

    def fill(pair: tuple[int, int]) -> None:
        c, d = pair
        weights = curvature.shares[c] * curvature.shares[d]
        for s, gram in enumerate(products(matrix, samples, weights, nothing, dense)[0]):
            blocks[s, c, d] = blocks[s, d, c] = -gram

    pairs = list(combinations(range(k), 2))
    threads.run(fill, pairs, len(pairs) * matrix.entries * matrix.width)
    for s, c in product(range(len(out)), range(k)):  # raising every class alike changes nothing
        blocks[s, c, c] = -reduce(operator.add, (blocks[s, c, d] for d in range(k) if d != c))
    if not dense:
        out[:] = [sp.bmat(each) for each in blocks]


@kernel
def _apply_each(
    curvature: Curvature, changes: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> None:
    for j in range(len(changes)):
        curvature.apply(0, changes[j], out[j], scratch)


def hessian(matrix: Matrix, curvature: Curvature, dense: bool = True) -> Any:
    """X'HX for any curvature, with one class's columns after another's."""
    if not len(curvature.order):
        size = len(curvature.diagonal) * matrix.width
        out: Any = np.empty((1, size, size)) if dense else [None]
        fill_hessians(matrix, Samples.whole(matrix.n), curvature, out)
        return out[0]
    stacked, result = curvature._stacked(1), np.empty((matrix.width, matrix.width))
    for columns in threads.slices(matrix.width, 32 * PANEL / matrix.n):
        panel = np.ascontiguousarray(matrix.block(None, columns).T)
        image = np.empty_like(panel)
        _apply_each(stacked, panel, image, np.empty(2 * matrix.n + 2))
        result[columns] = matrix.transposed_times(image)
    return (result + result.T) / 2
