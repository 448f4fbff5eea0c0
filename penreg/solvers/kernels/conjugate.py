"""Descent finds which coordinates are in, and conjugate gradients finish where it crawls.

It crawls when many columns share a few directions, and those cost this method a step each.
It needs an l2 penalty: without one, dependent columns leave it no minimum to go to.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.compiled import struct
from penreg.solvers.kernels.descent import MEMORY, Descent
from penreg.solvers.kernels.iterate import SOLVED, UNFINISHED

PATIENCE = 2 * (MEMORY + 1)  # sweeps that descent alone is given
LONGEST_RUN = 60


@struct
class Conjugate(NamedTuple):
    descent: Descent
    crawling: np.ndarray  # (m,) whether descent alone has proved too slow

    @classmethod
    def empty(cls, descent: Descent) -> "Conjugate":
        return cls(descent, np.zeros(len(descent.diagonal), bool))

    def _forget(self, samples: np.ndarray | slice) -> None:
        self.descent._forget(samples)

    def travel(self, form: Any, penalty: Any, state: Any, s: int, goal: Any, free: Any) -> float:
        """Minimize over `free` as if no sign could change, until too many have.

        Only the form moves: history row 0 gets the way there. Returns the quadratic's change.
        """
        l1, l2, tolerance = goal
        b, g, direction, noise = state.coefs[s], state.model[s], state.steps[s], state.noise(s)
        way, eased = self.descent.history[s, 0], self.descent.history[s, 1]
        for t in range(len(free)):
            way[t] = direction[t] = 0.0
        change, last = 0.0, np.inf
        for _ in range(LONGEST_RUN):
            size, worst, crossed = 0.0, 0.0, 0
            for t, j in enumerate(free):
                slope, ridge = penalty.weights(s, j, b[j], l1, l2)
                pull = -(g[j] + (slope if b[j] > 0 else -slope) + ridge * (b[j] + way[t]))
                eased[t] = pull / (self.descent.diagonal[s, j] + ridge)
                size += pull * eased[t]
                worst = max(worst, abs(pull) / state.accuracy.allowed(s, j, tolerance, noise))
                crossed += slope > 0 and b[j] * (b[j] + way[t]) < 0
            if worst <= 0.5 or crossed > 2 + len(free) / 10:
                break
            linear = stiffness = 0.0
            for t, j in enumerate(free):
                direction[t] = eased[t] + size / last * direction[t]
                linear += direction[t] * g[j]
                stiffness += penalty.weights(s, j, b[j], l1, l2)[1] * direction[t] ** 2
            curved = 2 * (form.project(s, free, direction) - linear)
            if not curved + stiffness > 0:
                break
            length, last = size / (curved + stiffness), size
            change += length * (linear + length * curved / 2)
            state.commit(form, s, length)
            for t, j in enumerate(free):
                way[t] += length * direction[t]
                g[j] = form.slope(s, j)
            self.descent.spent[s] += 1
        return change

    def leap(self, form: Any, penalty: Any, state: Any, s: int, goal: Any) -> float:
        """Go a share of that way that is downhill, stopping each coordinate at its kink."""
        b, trial, steps, count = state.coefs[s], self.descent.gradient[s], state.steps[s], 0
        for j in state.working[s, : state.working_size[s]]:
            if penalty.is_free(j, b[j]):
                state.moving[s, count] = j
                count += 1
        free, way = state.moving[s, :count], self.descent.history[s, 0]
        change, share = self.travel(form, penalty, state, s, goal, free), 1.0
        for t, j in enumerate(free):
            trial[j] = b[j] + way[t]
        while True:
            for t, j in enumerate(free):
                new = penalty.follow(s, j, b[j], b[j] + share * way[t])
                steps[t], trial[j] = new - trial[j], new
            change += form.project(s, free, steps)
            state.commit(form, s, 1.0)
            if share == 0 or change + state.rise(penalty, s, free, trial, goal) <= 0:
                break
            share = share / 3 if share > 0.01 else 0.0
        for j in free:
            b[j] = trial[j]
        return share

    def solve(self, form: Any, penalty: Any, state: Any, s: int, goal: Any, again: bool) -> int:
        descent, helps = self.descent, goal[1] > 0
        enough = descent.spent[s] + descent.sweeps
        while descent.spent[s] < enough:
            sweeps = descent.sweeps if not helps else 1 if self.crawling[s] else PATIENCE
            if descent.run(form, penalty, state, s, goal, sweeps) == SOLVED:
                return SOLVED
            if state.violation(penalty, s, state.model[s], goal) <= 1:
                return SOLVED
            if helps:
                helps = self.crawling[s] = self.leap(form, penalty, state, s, goal) > 0.1
        state.read(form, s)
        return UNFINISHED
