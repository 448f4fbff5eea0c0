"""Compiled arithmetic on a matrix's columns."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numba.extending import register_jitable

from penreg.compiled import inner, kernel, struct


@register_jitable(fastmath={"contract"}, _nrt=False)
def _gathered_dot(data: np.ndarray, rows: np.ndarray, vector: np.ndarray) -> float:
    """Summed in order: vector gathers are slower than this on columns of a few entries."""
    total = 0.0
    for i in range(len(data)):
        total += data[i] * vector[rows[i]]
    return total


@register_jitable(fastmath={"contract"}, _nrt=False)
def _gathered_dots(data: np.ndarray, rows: np.ndarray, p: Any, q: Any, r: Any, t: Any) -> Any:
    a = b = c = d = 0.0
    for i in range(len(data)):
        x, row = data[i], rows[i]
        a, b, c, d = a + x * p[row], b + x * q[row], c + x * r[row], d + x * t[row]
    return a, b, c, d


@inner
def sixteen_dots(columns: Any, vectors: Any) -> tuple[float, ...]:
    """Each of four vectors with each of four columns, reading them all once."""
    (x0, x1, x2, x3), (v0, v1, v2, v3) = columns, vectors
    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = 0.0
    for i in range(min(len(x0), len(v0))):
        p, q, r, t, a, b, c, d = x0[i], x1[i], x2[i], x3[i], v0[i], v1[i], v2[i], v3[i]
        a0, a1, a2, a3 = a0 + a * p, a1 + a * q, a2 + a * r, a3 + a * t
        b0, b1, b2, b3 = b0 + b * p, b1 + b * q, b2 + b * r, b3 + b * t
        c0, c1, c2, c3 = c0 + c * p, c1 + c * q, c2 + c * r, c3 + c * t
        d0, d1, d2, d3 = d0 + d * p, d1 + d * q, d2 + d * r, d3 + d * t
    return a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3


@struct
class Columns(NamedTuple):
    """Compressed columns for compiled code. A full column needs no `indices`."""

    data: np.ndarray
    indices: np.ndarray
    starts: np.ndarray
    height: int

    def dot(self, j: int, vector: np.ndarray) -> float:
        data, total = self.data[self.starts[j] : self.starts[j + 1]], 0.0
        if len(data) == self.height:
            for i in range(len(data)):
                total += data[i] * vector[i]
        else:
            total = _gathered_dot(data, self.indices[self.starts[j] :], vector)
        return total

    def four_dots(self, j: int, vectors: np.ndarray, first: int) -> tuple[float, ...]:
        """Column j with each of vectors[:4, first:], reading it once."""
        data, rows = self.data[self.starts[j] : self.starts[j + 1]], self.indices[self.starts[j] :]
        p, q, r, t = vectors[0, first:], vectors[1, first:], vectors[2, first:], vectors[3, first:]
        a = b = c = d = 0.0
        if len(data) < self.height:
            return _gathered_dots(data, rows, p, q, r, t)
        for i in range(len(data)):
            x = data[i]
            a, b, c, d = a + x * p[i], b + x * q[i], c + x * r[i], d + x * t[i]
        return a, b, c, d

    def block_dots(self, js: Any, vectors: np.ndarray, first: int) -> tuple[float, ...]:
        """Each of vectors[:4, first:] with each of four full columns."""
        data, starts, v = self.data, self.starts, vectors
        x0, x1 = data[starts[js[0]] : starts[js[0] + 1]], data[starts[js[1]] :]
        x2, x3 = data[starts[js[2]] :], data[starts[js[3]] :]
        return sixteen_dots(
            (x0, x1, x2, x3), (v[0, first:], v[1, first:], v[2, first:], v[3, first:])
        )

    def add(self, j: int, amount: float, vector: np.ndarray) -> None:
        """vector += amount * column j"""
        data = self.data[self.starts[j] : self.starts[j + 1]]
        if len(data) == self.height:
            for i in range(len(data)):
                vector[i] += amount * data[i]
        else:
            rows = self.indices[self.starts[j] :]
            for i in range(len(data)):
                vector[rows[i]] += amount * data[i]

    def add_weighted(self, j: int, amount: float, weights: np.ndarray, vector: np.ndarray) -> None:
        """vector += amount * weights * column j"""
        data = self.data[self.starts[j] : self.starts[j + 1]]
        if len(data) == self.height:
            for i in range(len(data)):
                vector[i] += amount * weights[i] * data[i]
        else:
            rows = self.indices[self.starts[j] :]
            for i in range(len(data)):
                vector[rows[i]] += amount * weights[rows[i]] * data[i]

    def sums(self, j: int, weights: np.ndarray, about: float) -> tuple[float, float, float]:
        """The sums of w, w (x - about) and w (x - about)^2 over column j's stored entries."""
        data = self.data[self.starts[j] : self.starts[j + 1]]
        total, first, second = 0.0, 0.0, 0.0
        rows, full = self.indices[self.starts[j] :], len(data) == self.height
        for i in range(len(data)):
            weight = weights[i] if full else weights[rows[i]]
            total += weight
            first += weight * (data[i] - about)
            second += weight * (data[i] - about) ** 2
        return total, first, second

    def entry(self, i: int, j: int) -> float:
        low, high = self.starts[j], self.starts[j + 1]
        if high - low == self.height:
            return self.data[low + i]
        while low < high:
            middle = (low + high) // 2
            if self.indices[middle] == i:
                return self.data[middle]
            low, high = (middle + 1, high) if self.indices[middle] < i else (low, middle)
        return 0.0


def as_columns(values: Any) -> Columns:
    """View a CSC matrix's columns, or a C-ordered array's rows."""
    if sp.issparse(values):
        indices = values.indices.astype(np.int32, copy=False).view(np.uint32)
        return Columns(values.data, indices, values.indptr.astype(np.int64), values.shape[0])
    count, height = values.shape
    starts = np.arange(count + 1, dtype=np.int64) * height
    return Columns(values.reshape(-1), np.empty(0, np.uint32), starts, height)


@kernel
def moments(which: np.ndarray, x: Columns, weights: np.ndarray, out: np.ndarray) -> None:
    """out[:, s, j] = mean and variance, in two passes so that nothing cancels."""
    for j in which:
        for s in range(len(weights)):
            mean = x.dot(j, weights[s])
            stored, off, variance = x.sums(j, weights[s], mean)
            if x.starts[j + 1] - x.starts[j] < x.height and stored < 1 - 1e-13:
                off, variance = off - (1 - stored) * mean, variance + (1 - stored) * mean**2
            variance -= off**2  # what the mean's own rounding added
            out[0, s, j] = mean
            out[1, s, j] = variance if variance > (1e-14 * mean) ** 2 else 0.0


@kernel
def sparse_dots(which: np.ndarray, x: Columns, vectors: np.ndarray, out: np.ndarray) -> None:
    """out[v, j] = vectors[v] . column j, for j in `which` and vectors in fours."""
    for v in range(0, len(vectors), 4):
        for j in which:
            out[v, j], out[v + 1, j], out[v + 2, j], out[v + 3, j] = x.four_dots(j, vectors[v:], 0)


@kernel
def gather(columns: np.ndarray, rows: np.ndarray, scale: np.ndarray, out: np.ndarray) -> None:
    """out[j, i] = columns[j, rows[i]] scale[i]"""
    for j in range(len(columns)):
        source, target = columns[j], out[j]
        for i in range(len(rows)):
            target[i] = source[rows[i]] * scale[i]


# BLAS first copies its operands into tiles, which costs more than the product itself when
# one side is only a few vectors. These two read the columns in place, in blocks of 4 by 4.


@kernel
def thin_dots(columns: np.ndarray, first: int, vectors: np.ndarray, out: np.ndarray) -> None:
    """out[v, j] = vectors[v] . columns[j, first:]"""
    last_j, last_v = len(columns) - 1, len(vectors) - 1
    for j in range(0, len(columns), 4):
        x0, x1 = columns[j, first:], columns[min(j + 1, last_j), first:]
        x2, x3 = columns[min(j + 2, last_j), first:], columns[min(j + 3, last_j), first:]
        for v in range(0, len(vectors), 4):
            v0, v1 = vectors[v], vectors[min(v + 1, last_v)]
            v2, v3 = vectors[min(v + 2, last_v)], vectors[min(v + 3, last_v)]
            sums = sixteen_dots((x0, x1, x2, x3), (v0, v1, v2, v3))
            for row in range(min(4, len(vectors) - v)):
                for column in range(min(4, len(columns) - j)):
                    out[v + row, j + column] = sums[4 * row + column]


@kernel
def thin_sums(columns: np.ndarray, first: int, coefs: np.ndarray, out: np.ndarray) -> None:
    """out[v] += sum_j coefs[v, j] columns[j, first:], with coefs padded to multiples of 4."""
    last = len(columns) - 1
    for j in range(0, len(columns), 4):
        x0, x1 = columns[j, first:], columns[min(j + 1, last), first:]
        x2, x3 = columns[min(j + 2, last), first:], columns[min(j + 3, last), first:]
        for v in range(0, len(coefs), 4):
            a, b, c, d = coefs[v, j:], coefs[v + 1, j:], coefs[v + 2, j:], coefs[v + 3, j:]
            size = 0.0
            for t in range(4):
                size += abs(a[t]) + abs(b[t]) + abs(c[t]) + abs(d[t])
            if size == 0:
                continue
            a0, a1, a2, a3, b0, b1, b2, b3 = a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]
            c0, c1, c2, c3, d0, d1, d2, d3 = c[0], c[1], c[2], c[3], d[0], d[1], d[2], d[3]
            a, b, c, d = out[v], out[v + 1], out[v + 2], out[v + 3]
            for i in range(len(a)):
                p, q, r, u = x0[i], x1[i], x2[i], x3[i]
                a[i] += a0 * p + a1 * q + a2 * r + a3 * u
                b[i] += b0 * p + b1 * q + b2 * r + b3 * u
                c[i] += c0 * p + c1 * q + c2 * r + c3 * u
                d[i] += d0 * p + d1 * q + d2 * r + d3 * u
