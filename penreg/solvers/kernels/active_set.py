"""An exact method for separable penalties, at home with correlated columns.

Where no coefficient changes sign or meets a bound, the objective is a quadratic. So take
Newton's step on the free coordinates, stop at the first kink, fix that coordinate and go on;
then free those whose gradient is too steep. The Cholesky factor follows each change.
A concave penalty is replaced by its tangent at each step, which can only overstate it.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.compiled import fortran, inner, struct
from penreg.solvers.kernels.iterate import FULL, SOLVED, UNFINISHED
from penreg.solvers.kernels.lanes import LANES, aligned, load, store

dpotrf = fortran("lapack", "dpotrf")
dsyrk, dtrsv = fortran("blas", "dsyrk"), fortran("blas", "dtrsv")
LOWER, NO, YES = map(ord, "LNT")

JITTER = 1e-12  # added to the diagonal, relatively: a singular block then steps to a kink
STALE = -1  # a `size` that asks for a new factor


@inner
def _solve_lanes(u: np.ndarray, size: int, z: np.ndarray) -> None:
    """z = U'^-1 z in each lane. BLAS would first copy U, which takes longer than this does."""
    for a in range(0, size, 4):
        for row in range(a, min(a + 4, size)):
            value = load(z, row, 0)
            for above in range(a, row):
                value = value - load(z, above, 0) * u[above, row]
            store(z, row, 0, value * (1 / u[row, row]))
        if a + 4 < size:
            z0, z1, z2, z3 = load(z, a, 0), load(z, a + 1, 0), load(z, a + 2, 0), load(z, a + 3, 0)
            u0, u1, u2, u3 = u[a, a + 4 :], u[a + 1, a + 4 :], u[a + 2, a + 4 :], u[a + 3, a + 4 :]
            for c in range(size - a - 4):
                value = load(z, a + 4 + c, 0) - z0 * u0[c] - z1 * u1[c] - z2 * u2[c] - z3 * u3[c]
                store(z, a + 4 + c, 0, value)


@struct
class ActiveSet(NamedTuple):
    """U'U = H + l2 on the free coordinates `order[:size]`, with U in `factor`."""

    factor: np.ndarray  # (m, capacity, capacity)
    order: np.ndarray
    size: np.ndarray
    side: np.ndarray  # (m, coordinates): the sign of a free coefficient, 0 for a fixed one
    ridge: np.ndarray  # the l2 strength in the factor, which may lag the true one
    jitter: np.ndarray
    scratch: np.ndarray  # (m, 4, capacity)
    sides: np.ndarray  # (m, capacity, 1, LANES): room for right-hand sides
    info: np.ndarray
    wary: np.ndarray  # (m,) whether to settle the free coordinates before freeing more

    @classmethod
    def empty(cls, m: int, coordinates: int, capacity: int) -> "ActiveSet":
        return cls(
            np.empty((m, capacity, capacity | 1)),  # an odd stride spreads columns over the cache
            np.empty((m, capacity), np.uint32),
            np.full(m, STALE),
            np.zeros((m, coordinates), np.int8),
            np.zeros(m),
            np.full(m, JITTER),
            np.empty((m, 4, capacity)),
            aligned(m, capacity, 1, dtype=float),
            np.empty((m, 1), np.int32),
            np.zeros(m, bool),
        )

    def _grown(self, capacity: int) -> "ActiveSet":
        (m, coordinates), old = self.side.shape, self.order.shape[1]
        new = self.empty(m, coordinates, capacity)
        new.factor[:, :old, :old], new.order[:, :old] = self.factor[..., :old], self.order
        new.scratch[..., :old] = self.scratch
        return self._replace(
            factor=new.factor, order=new.order, scratch=new.scratch, sides=new.sides
        )

    def _forget(self, samples: np.ndarray | slice) -> None:
        self.size[samples], self.jitter[samples] = STALE, JITTER

    def extend(self, form: Any, penalty: Any, state: Any, s: int, start: int) -> None:
        """Factor the coordinates from `start` on. Scratch row 3 gets their diagonal."""
        u, order = self.factor[s], self.order[s, : self.size[s]]
        stride = u.shape[1]
        while start < len(order) and self.jitter[s] < 1e3:
            form.fill(s, order, start, u)
            for t in range(start, len(order)):
                j = order[t]
                least = 1e-6 * state.accuracy.usual_curvature(s, j)
                u[t, t] += self.jitter[s] * (abs(u[t, t]) + least)
                u[t, t] += penalty.weights(s, j, 0.0, 0.0, self.ridge[s])[1]
                self.scratch[s, 3, t] = u[t, t]
            new, cross, corner = len(order) - start, u[0, start:], u[start, start:]
            if start:
                self.eliminate(s, start)
                dsyrk((LOWER, NO, new, start, -1.0, cross, stride, 1.0, corner, stride))
            dpotrf((LOWER, new, corner, stride, self.info[s]))
            if self.info[s, 0] == 0:
                return
            self.jitter[s] *= 100
            start = 0

    def eliminate(self, s: int, start: int) -> None:
        """Turn the first `start` rows of the later columns from H's into U's."""
        u, z = self.factor[s], self.sides[s]
        for first in range(start, self.size[s], LANES):
            count = min(self.size[s] - first, LANES)
            if count == 1:
                dtrsv((LOWER, NO, NO, start, u, u.shape[1], u[0, first:], u.shape[1]))
                return
            for a in range(start):
                for lane in range(LANES):
                    z[a, 0, lane] = u[a, first + min(lane, count - 1)]
            _solve_lanes(u, start, z)
            for a in range(start):
                for lane in range(count):
                    u[a, first + lane] = z[a, 0, lane]

    def remove(self, s: int, q: int) -> None:
        """Fix the coordinate at position q. Rotations restore U, and carry scratch row 0."""
        u, order, size = self.factor[s], self.order[s], self.size[s] - 1
        carried, spill = self.scratch[s, 0], self.scratch[s, 2]
        self.side[s, order[q]], self.size[s] = 0, size
        for a in range(q + 1):
            source = u[a, q + 1 : size + 1]
            target = u[a, q:size] if a < q else spill[q:size]
            for c in range(len(source)):
                target[c] = source[c]
        loose = carried[q]
        for a in range(q, size):
            source, target, rest = u[a + 1, a + 1 : size + 1], u[a, a:size], spill[a:size]
            length = np.sqrt(source[0] ** 2 + rest[0] ** 2)
            cos, sin = source[0] / length, rest[0] / length
            for c in range(len(source)):
                above, below = source[c], rest[c]
                target[c] = cos * above + sin * below
                rest[c] = cos * below - sin * above
            carried[a], loose = (
                cos * carried[a + 1] + sin * loose,
                cos * loose - sin * carried[a + 1],
            )
            order[a] = order[a + 1]
            self.scratch[s, 3, a] = self.scratch[s, 3, a + 1]

    def enlist(self, s: int, j: int, side: float) -> bool:
        if self.size[s] == self.order.shape[1]:
            return False
        self.order[s, self.size[s]], self.side[s, j] = j, 1 if side > 0 else -1
        self.size[s] += 1
        return True

    def overflow(self, s: int, valid: int) -> int:
        """Take back what was enlisted but not factored, to go on when there is more room."""
        for j in self.order[s, valid : self.size[s]]:
            self.side[s, j] = 0
        self.size[s] = valid
        return FULL

    def resume(self, penalty: Any, state: Any, s: int, l2: float) -> int:
        """Match the free set to the coefficients. Returns how much of U holds, or FULL."""
        b, slack = state.coefs[s], min(self.size[s] / 1000, 0.4)
        if self.size[s] != STALE and abs(l2 - self.ridge[s]) <= 1.1 * slack * self.ridge[s]:
            for q in range(self.size[s] - 1, -1, -1):
                if not penalty.is_free(self.order[s, q], b[self.order[s, q]]):
                    self.remove(s, q)
        else:
            self.size[s], self.ridge[s] = 0, l2 / (1 + max(slack, 0.0))  # ahead of a falling path
            self.side[s, :] = 0
        valid = self.size[s]
        for j in state.working[s, : state.working_size[s]]:
            if not self.side[s, j] and penalty.is_free(j, b[j]) and not self.enlist(s, j, b[j]):
                return self.overflow(s, valid)
        return valid

    def correct(self, penalty: Any, s: int, lag: float) -> None:
        """Adjust the right side, scratch row 0, for the l2 strength that the factor lacks."""
        u, size, right, direction = (
            self.factor[s],
            self.size[s],
            self.scratch[s, 0],
            self.scratch[s, 1],
        )
        for t in range(size):
            direction[t] = right[t]
        dtrsv((LOWER, NO, NO, size, u, u.shape[1], direction, 1))
        dtrsv((LOWER, YES, NO, size, u, u.shape[1], direction, 1))
        for t in range(size):
            right[t] -= penalty.weights(s, self.order[s, t], 0.0, 0.0, lag)[1] * direction[t]

    def lengthen(self, penalty: Any, b: np.ndarray, s: int, l1: float) -> float:
        """Stretch the direction, which follows a concave penalty's tangent, to the true minimum."""
        half, direction = self.scratch[s, 0], self.scratch[s, 1]
        curvature, lost, longest = 0.0, 0.0, 1e6
        for t in range(self.size[s]):
            j = self.order[s, t]
            bend, lasts = penalty.bend(s, j, b[j], direction[t], l1)
            curvature += half[t] ** 2
            lost += bend * direction[t] ** 2
            longest = min(longest, lasts)
        if lost == 0:
            return 1.0
        stretch = max(min(curvature / max(curvature - lost, 1e-6 * curvature), longest), 1.0)
        for t in range(self.size[s]):
            direction[t] *= stretch
        return stretch

    def step(self, penalty: Any, state: Any, s: int, l1: float, l2: float) -> None:
        """Minimize over the free coordinates, fixing those that reach a kink.

        Leaves the `state`'s steps, on the coordinates that it lists as moving, to be projected.
        """
        u, order, b, g = self.factor[s], self.order[s], state.coefs[s], state.model[s]
        half, direction, stride = self.scratch[s, 0], self.scratch[s, 1], self.factor.shape[2]
        moving, steps = state.moving[s, : self.size[s]], state.steps[s]
        for t in range(self.size[s]):
            j = moving[t] = order[t]
            slope, ridge = penalty.weights(s, j, b[j], l1, l2)
            half[t], steps[t] = -(g[j] + slope * self.side[s, j] + ridge * b[j]), -b[j]
        if l2 != self.ridge[s]:
            self.correct(penalty, s, l2 - self.ridge[s])
        dtrsv((LOWER, NO, NO, self.size[s], u, stride, half, 1))
        length = 0.0
        while length < 1:
            size, length, first = self.size[s], 1.0, -1
            for t in range(size):
                direction[t] = half[t]
            dtrsv((LOWER, YES, NO, size, u, stride, direction, 1))
            concave = penalty.gamma < np.inf and size == len(moving)
            stretch = self.lengthen(penalty, b, s, l1) if concave else 1.0
            for t in range(size):
                low, high = penalty.room(s, order[t], self.side[s, order[t]])
                gap = (high if direction[t] > 0 else low) - b[order[t]]
                if abs(gap) < length * abs(direction[t]):
                    length, first = abs(gap / direction[t]), t
            for t in range(size):
                half[t] *= max(1 - length * stretch, 0.0)
            for t in range(size - 1, -1, -1):
                j = order[t]
                low, high = penalty.room(s, j, self.side[s, j])
                kink = high if direction[t] > 0 else low
                b[j] = kink if t == first else min(max(b[j] + length * direction[t], low), high)
                if b[j] == kink:
                    self.remove(s, t)
        for t in range(len(moving)):
            steps[t] += b[moving[t]]

    def solve(self, form: Any, penalty: Any, state: Any, s: int, goal: Any, again: bool) -> int:
        l1, l2, tolerance = goal
        b, g, pulls = state.coefs[s], state.model[s], state.steps[s]
        working, start = (
            state.working[s, : state.working_size[s]],
            self.resume(penalty, state, s, l2),
        )
        if start == FULL:
            return FULL
        for turn in range(100):
            if again and turn == 0:
                for j in working:
                    g[j] = state.gradient[s, j]
            else:
                state.read(form, s)
            noise, worst_free, worst_fixed = state.noise(s), 0.0, 0.0
            for t in range(len(working)):
                j = working[t]
                pulls[t] = penalty.pull(s, j, b[j], g[j], l1, l2)
                pulls[t] /= state.accuracy.allowed(s, j, tolerance, noise)
                if self.side[s, j]:
                    worst_free, pulls[t] = max(worst_free, abs(pulls[t])), 0.0
                worst_fixed = max(worst_fixed, abs(pulls[t]))
            if worst_free <= 1 and worst_fixed <= 1:
                if start < self.size[s]:
                    self.size[s] = STALE
                return SOLVED
            # Correlated columns turn steep together, so take only the steepest of a crowd. Where
            # most of those have gone again at once, it was the free ones' error that showed.
            known, cut, crowd = self.size[s], 1.0, len(working)
            limit = 16 + known // 4 if l1 else len(working)
            if self.wary[s] and worst_free > 1:
                cut = np.inf
            while crowd > limit and cut < 0.999 * worst_fixed:
                cut, crowd = (cut + worst_fixed) / 2 if crowd < len(working) else cut, 0
                for t in range(len(working)):
                    crowd += abs(pulls[t]) > cut
                crowd = min(crowd, len(working) - 1)
            for t in range(len(working)):
                if abs(pulls[t]) > cut and self.size[s] < known + limit:
                    j = working[t]
                    if not self.enlist(s, j, b[j] if b[j] else pulls[t]):
                        return self.overflow(s, start)
            self.extend(form, penalty, state, s, start)
            offered = self.size[s] - known
            # A column that the others span may only trade places, once they are settled.
            for q in range(self.size[s] - 1, known - (worst_free > 1), -1):
                if self.factor[s, q, q] ** 2 < 100 * JITTER * self.scratch[s, 3, q]:
                    self.remove(s, q)
            moving = state.moving[s, : self.size[s]]
            self.step(penalty, state, s, l1, l2)
            start = self.size[s]
            if again and not offered and start == known and penalty.gamma == np.inf:
                # That step met no kink, and the caller is about to measure the gradient anyway.
                for j in moving:
                    slope, ridge = penalty.weights(s, j, b[j], l1, l2)
                    g[j] = -(slope * self.side[s, j] + ridge * b[j])
                return SOLVED
            form.project(s, moving, state.steps[s])
            state.commit(form, s, 1.0)
            self.wary[s] |= worst_free > 1 and offered > 6 and start < known + offered / 2
        return UNFINISHED
