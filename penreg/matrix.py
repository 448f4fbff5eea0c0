"""The design as the solvers hold it: dense or sparse columns, shifted but never scaled.

A column of ones comes first if there is an intercept. Each other column has a typical value
taken off, so that one near 1e9 keeps its variance in sums of squares. Standardizing differs
from fold to fold, so it is done to the penalty instead of the columns.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
import scipy.sparse as sp

from penreg import threads
from penreg.columns import Columns, as_columns, gather, moments, sparse_dots, thin_dots, thin_sums

PANEL = 2**17  # entries in a piece of the matrix that stays in a core's cache
THIN = 48  # up to this many vectors, our own products beat BLAS
TINY = 2**15  # multiply-adds below which that gain is not worth compiling them
Index = np.ndarray | slice
EVERY = slice(None)
Products = Iterator[tuple[Any, Any]]


class Matrix:
    """n rows and `width` columns. Products take and give one vector in each row."""

    n: int
    width: int
    entries: int
    shift: np.ndarray
    columns: Columns
    sparse: bool

    @cached_property
    def _panels(self) -> list[slice]:
        """Runs of rows that stay near the core, and are long enough to outweigh Python's part."""
        height = np.clip(3 * PANEL / (self.width + 1), 512, 4096)
        return threads.slices(self.n, min(height, max(self.n / 2, 1000)))

    def _times(self, coefs: np.ndarray, rows: slice) -> np.ndarray:
        raise NotImplementedError

    def _dots(self, values: np.ndarray, rows: slice) -> np.ndarray:
        raise NotImplementedError

    def times(self, coefs: np.ndarray) -> np.ndarray:
        work = self.entries * len(coefs) / 4
        return np.hstack(threads.run(partial(self._times, coefs), self._panels, work))

    def round_trip(
        self, coefs: np.ndarray, between: Callable[[np.ndarray, slice], np.ndarray]
    ) -> np.ndarray:
        """`transposed_times(between(times(coefs), rows))`, reading the matrix only once."""

        def panel(rows: slice) -> np.ndarray:
            return self._dots(between(self._times(coefs, rows), rows), rows)

        return _total(panel, self._panels, self.entries * len(coefs) / 2)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def part(self, rows: Index, columns: Index) -> Any:
        """Some rows and columns, sparse if the matrix is."""
        raise NotImplementedError

    def products(self, parts: list[np.ndarray], root: np.ndarray, extra: np.ndarray) -> Products:
        """X'WX and extra W X over each of some short runs of rows, where W is `root` squared."""
        raise NotImplementedError

    def block(self, rows: Index | None, columns: Index | None) -> np.ndarray:
        part = self.part(EVERY if rows is None else rows, EVERY if columns is None else columns)
        return part.toarray() if self.sparse else part

    def moments(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and variances (m, width) under weights (m, n) that sum to one."""
        out = np.empty((2, len(weights), self.width))
        self._by_columns(moments, 2 * len(weights) * self.entries, weights, out)
        return out[0], out[1]

    def _by_columns(self, kernel: Callable[..., None], work: float, *args: Any) -> None:
        """Run a kernel on runs of columns that hold about equally many entries."""
        count = int(np.clip(work / threads.WORTH_A_THREAD, 1, max(4, work / 5e7)))
        cuts = self.columns.starts.searchsorted(np.linspace(0, self.entries, count + 1)[1:-1])
        runs = np.split(np.arange(self.width), cuts)
        threads.run(lambda which: kernel(which, self.columns, *args), runs, work)


class DenseMatrix(Matrix):
    sparse = False

    def __init__(self, x: np.ndarray, shift: np.ndarray, ones: bool, overwrite: bool) -> None:
        self.n, p = x.shape
        self.width, self.entries = p + ones, self.n * (p + ones)
        self.shift = np.concatenate([np.zeros(int(ones)), shift])
        spare = x.base if overwrite and isinstance(x.base, np.ndarray) else None
        if spare is not None and spare.shape == (self.n, p + 1) and spare.flags.f_contiguous:
            self.values = spare.T[1 - ones :]  # x is all but the first column of its buffer
        else:
            self.values = np.empty((self.width, self.n))
        self.values[: int(ones)] = 1
        body = self.values[int(ones) :]
        height = self.n if x.flags.f_contiguous else 1024  # transpose in tiles
        tiles = [
            (columns, rows)
            for rows in threads.slices(self.n, height)
            for columns in threads.slices(p, 4 * PANEL / height)
        ]

        def copy(tile: tuple[slice, slice]) -> None:
            np.subtract(x.T[tile], shift[tile[0], None], out=body[tile])

        threads.run(copy, tiles, self.entries)
        self.columns = as_columns(self.values)

    def _times(self, coefs: np.ndarray, rows: slice) -> np.ndarray:
        if len(coefs) > THIN or len(coefs) * self.entries < TINY:
            return coefs @ self.values[:, rows]
        padded = np.zeros((-len(coefs) // 4 * -4, self.width + 3))
        padded[: len(coefs), : self.width] = coefs
        out = np.zeros((len(padded), rows.stop - rows.start))
        thin_sums(self.values, rows.start, padded, out)
        return out[: len(coefs)]

    def _dots(self, values: np.ndarray, rows: slice, columns: slice = EVERY) -> np.ndarray:
        if len(values) > THIN or len(values) * self.entries < TINY:
            return values @ self.values[columns, rows].T
        part = self.values[columns]
        out = np.empty((len(values), len(part)))
        thin_dots(part, rows.start, np.ascontiguousarray(values), out)
        return out

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        work = self.entries * len(values) / 4
        if self.n > 4096:
            height = max(2048, self.entries * len(values) / (64 * PANEL))
            return _total(
                lambda rows: self._dots(values[:, rows], rows),
                threads.slices(self.n, height),
                work,
            )
        out = np.empty((len(values), self.width))

        def fill(columns: slice) -> None:
            out[:, columns] = self._dots(values, slice(0, self.n), columns)

        step = np.clip(self.width / 4, 128, max(PANEL / 2 / len(values), 2048))
        threads.run(fill, threads.slices(self.width, step), work)
        return out

    def part(self, rows: Index, columns: Index) -> np.ndarray:
        if isinstance(rows, slice):
            part = self.values[columns, rows].T
            return part.copy("F") if isinstance(columns, slice) else np.asfortranarray(part)
        if isinstance(columns, slice):
            return self.values[columns].take(rows, axis=1).T
        return self.values.take(np.asarray(columns)[:, None] * self.n + rows).T

    def _scaled_rows(self, rows: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Some rows, each times its scale, as (columns, rows)."""
        if self.entries < TINY / 4:
            return self.values.take(rows, axis=1) * scale
        out = np.empty((self.width, len(rows)))
        gather(self.values, rows.astype(np.uint64), scale, out)
        return out

    def products(self, parts: list[np.ndarray], root: np.ndarray, extra: np.ndarray) -> Products:
        rows, start = np.concatenate(parts), 0
        scale = root[rows]
        panel, extra = self._scaled_rows(rows, scale), extra[:, rows] * scale
        for part in parts:
            view, start = slice(start, start + len(part)), start + len(part)
            piece = panel[:, view]
            yield piece @ piece.T, extra[:, view] @ piece.T if len(extra) else 0.0


class SparseMatrix(Matrix):
    """Only columns that are mostly filled are shifted; the others' typical value is zero."""

    sparse = True

    def __init__(self, x: Any, shift: np.ndarray, ones: bool) -> None:
        x = sp.csc_array(x, dtype=float)
        if not x.has_canonical_format:
            x = x.copy()
            x.sum_duplicates()
        self.n, first = x.shape[0], int(ones)
        self.width = x.shape[1] + first
        sizes = np.diff(x.indptr)
        filled = sizes > self.n / 2
        self.shift = np.concatenate([np.zeros(first), np.where(filled, shift, 0)])
        starts = np.cumsum(np.r_[0, [self.n] * first, np.where(filled, self.n, sizes)], dtype=int)
        self.entries = int(starts[-1])
        kind = np.int32 if self.entries < 2**31 else np.int64
        data, indices = np.ones(self.entries), np.empty(self.entries, kind)
        indices[: self.n * first] = np.arange(self.n * first)
        done = 0
        for j in [*np.flatnonzero(filled), x.shape[1]]:  # copy the run before each filled column
            source, target = slice(*x.indptr[[done, j]]), slice(*starts[[done + first, j + first]])
            data[target], indices[target] = x.data[source], x.indices[source]
            if j < x.shape[1]:
                source, target = slice(*x.indptr[j : j + 2]), slice(*starts[j + first :][:2])
                data[target], indices[target] = -shift[j], np.arange(self.n)
                data[target][x.indices[source]] += x.data[source]
            done = j + 1
        self.values = sp.csc_array((data, indices, starts.astype(kind)), (self.n, self.width))
        self.columns = as_columns(self.values)

    @cached_property
    def by_rows(self) -> Any:
        return self.values.tocsr()

    @cached_property
    def _panels(self) -> list[slice]:
        """Few enough that each one's own gradient is small beside its entries."""
        return threads.slices(self.n, max(8192, 50 * self.width * self.n / (self.entries + 1)))

    @cached_property
    def _row_views(self) -> dict[int, tuple[Any, Any]]:
        """Each panel and its transpose, by first row, sharing the memory of `by_rows`."""
        views, whole = {}, self.by_rows
        for rows in self._panels:
            starts = whole.indptr[rows.start : rows.stop + 1]
            entries, height = slice(starts[0], starts[-1]), len(starts) - 1
            pair = sp.csr_array((height, self.width)), sp.csc_array((self.width, height))
            for view in pair:  # the constructors would copy a small view of a large array
                view.data, view.indices = whole.data[entries], whole.indices[entries]
                view.indptr = starts - starts[0]
            views[rows.start] = pair
        return views

    def _times(self, coefs: np.ndarray, rows: slice) -> np.ndarray:
        return np.ascontiguousarray((self._row_views[rows.start][0] @ coefs.T).T)

    def _dots(self, values: np.ndarray, rows: slice) -> np.ndarray:
        return (self._row_views[rows.start][1] @ values.T).T

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        count = len(values)
        padded = np.concatenate([values, np.zeros((-count % 4, self.n))])
        out, padded = np.empty((len(padded), self.width)), np.ascontiguousarray(padded)
        self._by_columns(sparse_dots, count * self.entries, padded, out)
        return out[:count]

    def part(self, rows: Index, columns: Index) -> Any:
        if isinstance(rows, slice) and rows == EVERY:
            return self.values[:, columns]
        return self.by_rows[rows][:, columns]

    def products(self, parts: list[np.ndarray], root: np.ndarray, extra: np.ndarray) -> Products:
        for rows in parts:
            panel = self.by_rows[rows]
            panel.data *= np.repeat(root[rows], np.diff(panel.indptr))
            yield panel.T @ panel, (extra[:, rows] * root[rows]) @ panel

    @cached_property
    def gram_entries(self) -> float:
        """An upper bound on the non-zeros of X'X."""
        full = int((np.diff(self.values.indptr) == self.n).sum())
        others = np.bincount(self.values.indices, minlength=self.n) - full
        return min(self.width**2, (2 * full + 1) * self.width + float(others @ (others - 1.0)))


def _total(term: Callable[[slice], np.ndarray], panels: list[slice], work: float) -> np.ndarray:
    return reduce(np.add, threads.run(term, panels, work))


def mostly_zero(x: Any) -> bool:
    """Whether a tall dense matrix, such as one of dummies, would be quicker held sparse."""
    if sp.issparse(x) or len(x) < max(10_000, 20 * x.shape[1]) or x.shape[1] < 40:
        return False
    return bool(np.mean(x[:: len(x) // 200] != 0) < 0.1)


def typical_values(x: Any, weights: np.ndarray) -> np.ndarray:
    """Each column's median over a few rows, spread evenly by weight."""
    total = np.cumsum(weights)
    rows = total.searchsorted(np.arange(0.5, 63) * (total[-1] / 63))
    if sp.issparse(x):
        x = sp.csc_array(x)
        filled = np.flatnonzero(np.diff(x.indptr) > x.shape[0] / 2)
        values = np.zeros(x.shape[1])
        values[filled] = [np.median(x[:, [j]].toarray()[rows]) for j in filled]
        return values
    return np.sort(x.T[:, rows], axis=1)[:, 31].astype(float)
