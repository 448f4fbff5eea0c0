"""Penalties in compiled form, on the data's scale: `scale` standardizes for them.

extent(j)                 how many coordinates, from j on in the working set, form one block
excess(s, js, b, g, ...)  how far a block is from optimal, as a gradient in js[0]'s units
increase(s, js, b, new)   the change in the block's penalty, or a bound on it
relax(descent, ...)       minimize over one block
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.compiled import struct


@struct
class Separable(NamedTuple):
    """With t = scale |b|: factor (l1 t + l2 t^2 / 2), within bounds.

    A finite `gamma` lowers the l1 slope in a straight line, from full at t = `knee` l1 to
    zero at t = `gamma` l1. That is MCP for a knee of 0, and SCAD for 1.
    """

    scale: np.ndarray  # (m, size); zero holds a column at 0
    factors: np.ndarray  # (m, size), or one row for all
    lower: np.ndarray
    upper: np.ndarray
    gamma: float
    knee: float

    def extent(self, j: int) -> int:
        return 1

    def factor(self, s: int, j: int) -> float:
        return self.factors[s if len(self.factors) > 1 else 0, j]

    def weights(self, s: int, j: int, b: float, l1: float, l2: float) -> tuple[float, float]:
        """The penalty's slope in |b| at b, and its l2 curvature."""
        scale, slope = self.scale[s, j], l1 * self.factor(s, j)
        if self.gamma < np.inf:
            falling = (self.gamma * slope - scale * abs(b)) / (self.gamma - self.knee)
            slope = min(slope, max(falling, 0.0))
        return slope * scale, l2 * self.factor(s, j) * scale * scale

    def pull(self, s: int, j: int, b: float, g: float, l1: float, l2: float) -> float:
        """The objective's fall for each unit moved, signed by the direction that lowers it."""
        slope, ridge = self.weights(s, j, b, l1, l2)
        up = -(g + ridge * b + (slope if b >= 0 else -slope))
        down = g + ridge * b + (slope if b > 0 else -slope)
        if up > 0 and b < self.upper[j]:
            return up
        if down > 0 and b > self.lower[j]:
            return -down
        return 0.0 * g

    def excess(
        self, s: int, js: np.ndarray, b: np.ndarray, g: np.ndarray, l1: float, l2: float
    ) -> float:
        return abs(self.pull(s, js[0], b[js[0]], g[js[0]], l1, l2))

    def nears(self, s: int, js: np.ndarray, g: np.ndarray, l1: float) -> bool:
        """Whether a block at zero would enter at this l1."""
        j = js[0]
        return abs(g[j]) >= l1 * self.factor(s, j) * self.scale[s, j] and self.scale[s, j] > 0

    def increase(
        self, s: int, js: np.ndarray, b: np.ndarray, new: np.ndarray, l1: float, l2: float
    ) -> float:
        old, now = b[js[0]], new[js[0]]
        slope, ridge = self.weights(s, js[0], old, l1, l2)
        return slope * (abs(now) - abs(old)) + ridge * (now - old) * (now + old) / 2

    def bend(self, s: int, j: int, b: float, step: float, l1: float) -> tuple[float, float]:
        """The curvature that concavity takes off at b, and for how many such steps it lasts."""
        scale, full = self.scale[s, j], l1 * self.factor(s, j)
        t, speed = abs(b) * scale, scale * (abs(step) if b * step >= 0 else -abs(step))
        if step == 0 or not self.knee * full <= t < self.gamma * full:
            return 0.0, np.inf
        end = self.gamma * full if speed > 0 else self.knee * full
        return scale * scale / (self.gamma - self.knee), (end - t) / speed

    def is_free(self, j: int, b: float) -> bool:
        return b != 0 and self.lower[j] < b < self.upper[j]

    def room(self, s: int, j: int, side: float) -> tuple[float, float]:
        """The interval on one side of zero in which the penalty is smooth."""
        low, high = self.lower[j], self.upper[j]
        if self.factor(s, j) == 0:
            return low, high
        return (max(low, 0.0), high) if side > 0 else (low, min(high, 0.0))

    def follow(self, s: int, j: int, b: float, guess: float) -> float:
        """A guess at b's next value, cut short at the first kink."""
        if not self.is_free(j, b):
            return b
        low, high = self.room(s, j, b)
        return min(max(guess, low), high)

    def relax(
        self, descent: Any, form: Any, s: int, js: np.ndarray, b: np.ndarray, l1: float, l2: float
    ) -> float:
        j = js[0]
        own = descent.diagonal[s, j]
        target = own * b[j] - descent.centred_slope(form, s, j)
        slope, ridge = self.weights(s, j, b[j], l1, l2)
        size = max(abs(target) - slope, 0.0) / (own + ridge)
        new = min(max(size if target > 0 else -size, self.lower[j]), self.upper[j])
        step = new - b[j]
        if step != 0:
            b[j] = new
            descent.centred_move(form, s, j, step)
        return abs(step) * (own + ridge)


@struct
class Grouped(NamedTuple):
    """With t = |root (scale b)| over a block: factor (l1 t + l2 t^2 / 2).

    `root` is the square root of the block's correlation matrix, which orthonormalizes it,
    or the identity where `offsets` is negative.
    """

    scale: np.ndarray
    factors: np.ndarray
    extents: np.ndarray
    offsets: np.ndarray
    roots: np.ndarray  # (m, 2, entries): the roots, and their pseudo-inverses
    stiffness: np.ndarray  # (m, size): the most curvature met in a block, relative to its first
    scratch: np.ndarray  # (m, 4, largest block)

    def extent(self, j: int) -> int:
        return self.extents[j]

    def rotate(self, s: int, js: np.ndarray, inverse: int, out: np.ndarray) -> float:
        """out = the root, or its inverse, times scratch row 3. Returns |out|."""
        values, size, offset, total = self.scratch[s, 3], len(js), self.offsets[js[0]], 0.0
        for a in range(size):
            entry = values[a]
            if offset >= 0:
                row, entry = self.roots[s, inverse, offset + a * size :], 0.0
                for c in range(size):
                    entry += row[c] * values[c]
            out[a] = entry
            total += entry * entry
        return np.sqrt(total)

    def position(self, s: int, js: np.ndarray, b: np.ndarray) -> float:
        """Scratch row 0 = the block's orthonormal coefficients. Returns their norm."""
        for a in range(len(js)):
            self.scratch[s, 3, a] = b[js[a]] * self.scale[s, js[a]]
        return self.rotate(s, js, 0, self.scratch[s, 0])

    def incline(self, s: int, js: np.ndarray, g: np.ndarray) -> float:
        """Scratch row 1 = the gradient by those coefficients. Returns its norm."""
        for a in range(len(js)):
            scale = self.scale[s, js[a]]
            self.scratch[s, 3, a] = g[js[a]] / scale if scale > 0 else 0.0
        return self.rotate(s, js, 1, self.scratch[s, 1])

    def lead_scale(self, s: int, js: np.ndarray) -> float:
        """The scale of the block's first column, or 1 if that is constant."""
        return self.scale[s, js[0]] if self.scale[s, js[0]] > 0 else 1.0

    def excess(
        self, s: int, js: np.ndarray, b: np.ndarray, g: np.ndarray, l1: float, l2: float
    ) -> float:
        norm, steepness, factor = (
            self.position(s, js, b),
            self.incline(s, js, g),
            self.factors[s, js[0]],
        )
        if norm == 0:
            return max(steepness - l1 * factor, 0.0 * steepness) * self.lead_scale(s, js)
        total, weight = 0.0, factor * (l1 / norm + l2) if factor else 0.0
        for a in range(len(js)):
            total += (self.scratch[s, 1, a] + weight * self.scratch[s, 0, a]) ** 2
        return np.sqrt(total) * self.lead_scale(s, js)

    def nears(self, s: int, js: np.ndarray, g: np.ndarray, l1: float) -> bool:
        return self.incline(s, js, g) >= l1 * self.factors[s, js[0]]

    def increase(
        self, s: int, js: np.ndarray, b: np.ndarray, new: np.ndarray, l1: float, l2: float
    ) -> float:
        """From the step itself, since the difference of two norms is lost to rounding."""
        norm, squares = self.position(s, js, b), 0.0
        for a in range(len(js)):
            self.scratch[s, 3, a] = (new[js[a]] - b[js[a]]) * self.scale[s, js[a]]
        if self.rotate(s, js, 0, self.scratch[s, 1]) == 0:
            return 0.0
        for a in range(len(js)):
            squares += self.scratch[s, 1, a] * (self.scratch[s, 1, a] + 2 * self.scratch[s, 0, a])
        both = norm + np.sqrt(max(norm * norm + squares, 0.0))
        return self.factors[s, js[0]] * squares * (l1 / both + l2 / 2)

    def expand(
        self, s: int, js: np.ndarray, b: np.ndarray, g: np.ndarray, l1: float, l2: float,
        hessian: np.ndarray, right: np.ndarray, at: int,
    ) -> None:  # fmt: skip
        """Add a non-zero block's Hessian at `at`, and take its gradient from `right`.

        The norm has no curvature along b, so among dependent columns a step could run far past
        zero. It is lent enough to hold the step to about b's own length.
        """
        factor, size, offset = self.factors[s, js[0]], len(js), self.offsets[js[0]]
        if factor == 0:
            return
        lent = self.excess(s, js, b, g, l1, l2) / self.lead_scale(s, js)
        straight = max(factor * l1 - lent, 0.0)
        norm, pull = self.position(s, js, b), self.scratch[s, 1]
        for a in range(size):
            self.scratch[s, 3, a] = self.scratch[s, 0, a]
        self.rotate(s, js, 0, pull)
        weight = factor * (l1 / norm + l2)
        for a in range(size):
            right[at + a] -= weight * pull[a] * self.scale[s, js[a]]
            for c in range(a, size):
                metric = 1.0 * (a == c and offset < 0)
                for i in range(size * (offset >= 0)):
                    root = self.roots[s, 0, offset + i :]
                    metric += root[a * size] * root[c * size]
                entry = weight * metric - straight * pull[a] * pull[c] / norm**3
                hessian[at + a, at + c] += entry * self.scale[s, js[a]] * self.scale[s, js[c]]

    def follow(self, s: int, j: int, b: float, guess: float) -> float:
        return guess if b != 0 else b

    def relax(
        self, descent: Any, form: Any, s: int, js: np.ndarray, b: np.ndarray, l1: float, l2: float
    ) -> float:
        """One proximal step, exact where the block's curvature is a multiple of the identity."""
        lead, size, g = js[0], len(js), descent.gradient[s]
        at, incline, steps = self.scratch[s, 0], self.scratch[s, 1], self.scratch[s, 2]
        base, factor = 0.0, self.factors[s, lead]
        for j in js:
            g[j] = descent.centred_slope(form, s, j)
            if self.scale[s, j] > 0:
                base = max(base, descent.diagonal[s, j] / self.scale[s, j] ** 2)
        norm = self.position(s, js, b)
        if self.incline(s, js, g) <= l1 * factor and norm == 0:
            return 0.0
        curvature, reach, moved = base * self.stiffness[s, lead], 0.0, 0.0
        for a in range(size):
            reach += (curvature * at[a] - incline[a]) ** 2
        kept = (
            max(1 - l1 * factor / np.sqrt(reach), 0.0) / (curvature + l2 * factor) if reach else 0.0
        )
        for a in range(size):
            self.scratch[s, 3, a] = kept * (curvature * at[a] - incline[a])
            moved += (self.scratch[s, 3, a] - at[a]) ** 2
        self.rotate(s, js, 1, steps)
        for a in range(size):
            j = js[a]
            new = steps[a] / self.scale[s, j] if self.scale[s, j] > 0 else 0.0
            steps[a], b[j] = new - b[j], new
            descent.centred_move(form, s, j, steps[a])
        if size > 1 and moved > (1e-10 * norm) ** 2:
            met = 0.0
            for a in range(size):
                met += steps[a] * (descent.centred_slope(form, s, js[a]) - g[js[a]])
            if met > 1.2 * curvature * moved:
                self.stiffness[s, lead] = min(met / (base * moved), size)
        return np.sqrt(moved) * (curvature + l2 * factor) * self.lead_scale(s, js)
