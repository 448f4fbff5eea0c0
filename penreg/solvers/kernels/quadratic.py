"""Two ways to hold a quadratic with Hessian H. Both keep `slopes` current as coefficients move.

slope(s, j)             the gradient's coordinate j
project(s, js, steps)   `image` = what these steps would add to `slopes`; returns the value's change
move(s, j, step)        apply one step, perhaps leaving its effect on other rows to `catch_up`
entries(s, j, i)        H[j, j] and H[j, i], as `move` sees them
fill(s, js, start, out) out[a, b] = H[js[a], js[b]] for b >= start and a <= b
"""

from typing import NamedTuple

import numpy as np

from penreg.columns import Columns
from penreg.compiled import fortran, inner, struct
from penreg.families import Curvature

dsymv = fortran("blas", "dsymv")
LOWER = ord("L")


@inner
def split(j: int, width: int) -> tuple[int, int]:
    """A coordinate's class and column."""
    block = 0 if j < width else j // width
    return block, j - block * width


@struct
class GramForm(NamedTuple):
    """H itself, one sample's columns after another's. `slopes` is the gradient.

    Several Gaussian responses share one block of H.
    """

    gram: Columns
    slopes: np.ndarray
    image: np.ndarray
    spare: np.ndarray

    def slope(self, s: int, j: int) -> float:
        return self.slopes[s, j]

    def project(self, s: int, coordinates: np.ndarray, steps: np.ndarray) -> float:
        image, side, total = self.image[s], self.gram.height, 0.0
        moved = 0
        for t in range(len(coordinates)):
            moved += steps[t] != 0
        if side == len(image) > 256 and moved > side / 2 and len(self.gram.indices) == 0:
            whole = self.spare[s]  # symmetry halves the reading, which is all the cost
            whole[:] = 0.0
            for t in range(len(coordinates)):
                whole[coordinates[t]] = steps[t]
            gram = self.gram.data[s * side * side :]
            dsymv((LOWER, side, 1.0, gram, side, whole, 1, 0.0, image, 1))
        else:
            image[:] = 0.0
            for t in range(len(coordinates)):
                if steps[t] != 0:
                    block, column = split(coordinates[t], side)
                    self.gram.add(s * side + column, steps[t], image[block * side :])
        for t in range(len(coordinates)):
            total += steps[t] * (self.slopes[s, coordinates[t]] + image[coordinates[t]] / 2)
        return total

    def move(self, s: int, j: int, step: float) -> None:
        side = self.gram.height
        block, column = split(j, side)
        self.gram.add(s * side + column, step, self.slopes[s, block * side :])

    def catch_up(self, s: int) -> None:
        pass

    def entries(self, s: int, j: int, i: int) -> tuple[float, float]:
        side = self.gram.height
        block, column = split(j, side)
        at = s * side + column
        return self.gram.entry(column, at), self.gram.entry(i - block * side, at)

    def fill(self, s: int, coordinates: np.ndarray, start: int, out: np.ndarray) -> None:
        side = self.gram.height
        for b in range(start, len(coordinates)):
            block, column = split(coordinates[b], side)
            for a in range(b + 1):
                row = coordinates[a] - block * side
                out[a, b] = self.gram.entry(row, s * side + column) if 0 <= row < side else 0.0


@struct
class ColumnForm(NamedTuple):
    """H = X' curvature X, never formed. `slopes` is the gradient by the linear predictors."""

    x: Columns
    curvature: Curvature
    slopes: np.ndarray
    image: np.ndarray
    change: np.ndarray  # of the linear predictors; zero between uses
    scratch: np.ndarray
    panel: np.ndarray  # (m, a multiple of 4, k n)

    def locate(self, j: int) -> tuple[int, int]:
        """Where a coordinate's class starts among the rows, and its column."""
        block, column = split(j, len(self.x.starts) - 1)
        return block * self.x.height, column

    def slope(self, s: int, j: int) -> float:
        first, column = self.locate(j)
        return self.x.dot(column, self.slopes[s, first:])

    def spread(self, s: int, out: np.ndarray) -> float:
        """out = curvature `change`, which it clears. Returns its effect on the value."""
        change, slopes, total = self.change[s], self.slopes[s], 0.0
        self.curvature.apply(s, change, out, self.scratch[s])
        for i in range(len(change)):
            total += change[i] * (slopes[i] + out[i] / 2)
        change[:] = 0.0
        return total

    def project(self, s: int, coordinates: np.ndarray, steps: np.ndarray) -> float:
        for t in range(len(coordinates)):
            if steps[t] != 0:
                first, column = self.locate(coordinates[t])
                self.x.add(column, steps[t], self.change[s, first:])
        return self.spread(s, self.image[s])

    def move(self, s: int, j: int, step: float) -> None:
        first, column = self.locate(j)
        self.x.add_weighted(
            column, step, self.curvature.diagonal[s, first:], self.slopes[s, first:]
        )
        if self.curvature.shares.size:
            self.x.add(column, step, self.change[s, first:])

    def catch_up(self, s: int) -> None:
        if self.curvature.shares.size:
            slopes, image, change = self.slopes[s], self.image[s], self.change[s]
            for i in range(len(slopes)):
                slopes[i] -= self.curvature.diagonal[s, i] * change[i]
            self.spread(s, image)
            for i in range(len(slopes)):
                slopes[i] += image[i]

    def entries(self, s: int, j: int, i: int) -> tuple[float, float]:
        """Here i can only be the intercept of j's class."""
        first, column = self.locate(j)
        _, cross, own = self.x.sums(column, self.curvature.diagonal[s, first:], 0.0)
        return own, cross

    def fill(self, s: int, coordinates: np.ndarray, start: int, out: np.ndarray) -> None:
        panel = self.panel[s]
        for low in range(start, len(coordinates), len(panel)):
            count = min(len(panel), len(coordinates) - low)
            for b in range(count):
                first, column = self.locate(coordinates[low + b])
                self.x.add(column, 1.0, self.change[s, first:])
                self.spread(s, panel[b])
            a = 0
            while a < low + count:
                a += self.cross(coordinates[a : low + count], panel, count, out[a:], low)

    def cross(self, js: np.ndarray, panel: np.ndarray, count: int, out: np.ndarray, at: int) -> int:
        """out[a, at + b] = coordinate js[a]'s column with panel[b], for the first coordinate, or
        the first four if they can be read together. Returns how many."""
        first, column = self.locate(js[0])
        together, base = len(js) >= 4 and len(self.x.indices) == 0, js[0] - column
        for j in js[1:4]:
            together &= self.locate(j)[0] == first
        for four in range(0, count, 4):
            if together:
                columns = column, js[1] - base, js[2] - base, js[3] - base
                block = self.x.block_dots(columns, panel[four:], first)
                for b in range(min(4, count - four)):
                    for a in range(4):
                        out[a, at + four + b] = block[4 * b + a]
            else:
                dots = self.x.four_dots(column, panel[four:], first)
                for b in range(min(4, count - four)):
                    out[0, at + four + b] = dots[b]
        return 4 if together else 1
