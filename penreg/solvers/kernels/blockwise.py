"""For groups: descent finds which are in, and Newton's method finishes where it crawls."""

from typing import Any, NamedTuple

import numpy as np

from penreg.compiled import fortran, struct
from penreg.solvers.kernels.descent import Descent
from penreg.solvers.kernels.iterate import SOLVED, UNFINISHED

dposv = fortran("lapack", "dposv")
LOWER = ord("L")


@struct
class Blockwise(NamedTuple):
    descent: Descent
    hessian: np.ndarray  # (m, capacity, capacity)
    crawling: np.ndarray  # (m,) whether descent alone has proved too slow
    newton_cost: float  # in sweeps, for each free coordinate

    @classmethod
    def empty(cls, descent: Descent, capacity: int, newton_cost: float) -> "Blockwise":
        m = len(descent.diagonal)
        return cls(descent, np.empty((m, capacity, capacity | 1)), np.zeros(m, bool), newton_cost)

    def _forget(self, samples: np.ndarray | slice) -> None:
        self.descent._forget(samples)

    def gather(self, penalty: Any, state: Any, s: int) -> int:
        """List the coordinates of the blocks that are in. Returns how many."""
        working, t, count = state.working[s, : state.working_size[s]], 0, 0
        while t < len(working):
            block = working[t : t + penalty.extent(working[t])]
            if penalty.position(s, block, state.coefs[s]) > 0:
                for j in block:
                    state.moving[s, count] = j
                    count += 1
            t += len(block)
        return count

    def newton(self, form: Any, penalty: Any, state: Any, s: int, goal: Any, count: int) -> None:
        """One damped step on the blocks that are in, where the penalty is smooth."""
        l1, l2, _ = goal
        free, b, trial = state.moving[s, :count], state.coefs[s], self.descent.gradient[s]
        h, steps, info = self.hessian[s], state.steps[s], self.descent.info[s]
        form.fill(s, free, 0, h)
        for t in range(count):
            steps[t] = -state.model[s, free[t]] * (penalty.scale[s, free[t]] > 0)
            h[t, t] += 1e-11 * h[t, t] if penalty.scale[s, free[t]] > 0 else 1e100
        t = 0
        while t < count:
            block = free[t : t + penalty.extent(free[t])]
            penalty.expand(s, block, b, state.model[s], l1, l2, h, steps, t)
            t += len(block)
        dposv((LOWER, count, 1, h, h.shape[1], steps, count, info))
        if info[0] != 0:
            return
        linear = 0.0
        for t in range(count):
            steps[t] *= penalty.scale[s, free[t]] > 0
            linear += steps[t] * state.model[s, free[t]]
        quadratic = form.project(s, free, steps) - linear
        length, best, least = 1.0, 0.0, 0.0
        while length > 1e-6:
            for t in range(count):
                trial[free[t]] = b[free[t]] + length * steps[t]
            change = length * (linear + length * quadratic) + state.rise(
                penalty, s, free, trial, goal
            )
            if change < least:
                best, least = length, change
            elif best:
                break
            length *= 0.7
        for t in range(count):
            b[free[t]] += best * steps[t]
        state.commit(form, s, best)

    def solve(self, form: Any, penalty: Any, state: Any, s: int, goal: Any, again: bool) -> int:
        spent, count = 0, self.gather(penalty, state, s)
        while spent < self.descent.sweeps:
            cost = 12 + int(self.newton_cost * count)
            sweeps = 2 if self.crawling[s] and count <= self.hessian.shape[1] else cost
            if self.descent.run(form, penalty, state, s, goal, sweeps) == SOLVED:
                return SOLVED
            count = self.gather(penalty, state, s)
            if 0 < count <= self.hessian.shape[1]:
                self.crawling[s] = True
                self.newton(form, penalty, state, s, goal, count)
            spent += cost
        state.read(form, s)
        return UNFINISHED
