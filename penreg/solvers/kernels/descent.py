"""Coordinate descent with Anderson acceleration: for groups, and for more free coordinates
than a Cholesky factor should hold.

Columns are centred implicitly: a step on one moves the intercept too, by an amount that is
`owed` until the sweep leaves that class.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.compiled import fortran, struct
from penreg.solvers.kernels.iterate import SOLVED, UNFINISHED
from penreg.solvers.kernels.quadratic import split

dposv = fortran("lapack", "dposv")
LOWER = ord("L")
MEMORY = 5  # sweeps behind each extrapolation


@struct
class Descent(NamedTuple):
    diagonal: np.ndarray  # a centred column's curvature; zero until it is needed
    centre: np.ndarray  # its mean under the curvature
    mass: np.ndarray  # (m, k) the intercept's curvature
    owed: np.ndarray
    gradient: np.ndarray
    history: np.ndarray  # (m, MEMORY + 1, coordinates), in the working set's order
    system: np.ndarray  # (m, MEMORY + 1, MEMORY)
    info: np.ndarray
    spent: np.ndarray  # (m,) a count of sweeps
    width: int
    intercept: bool
    coupled: bool  # a step in one class changes the gradient in others
    sweeps: int  # before returning to Python

    @classmethod
    def empty(
        cls, m: int, k: int, width: int, intercept: bool, coupled: bool, sweeps: int
    ) -> "Descent":
        by_coordinate = np.zeros((3, m, k * width))
        owed = np.zeros((m, k + 16))  # padded, or threads would fight over its cache line
        return cls(
            by_coordinate[0], by_coordinate[1], np.zeros((m, k)), owed, by_coordinate[2],
            np.empty((m, MEMORY + 1, k * width)), np.empty((m, MEMORY + 1, MEMORY)),
            np.empty((m, 1), np.int32), np.zeros(m, int), width, intercept, coupled, sweeps,
        )  # fmt: skip

    def _forget(self, samples: np.ndarray | slice) -> None:
        self.diagonal[samples] = 0

    def measure(self, form: Any, state: Any, s: int) -> None:
        for j in state.working[s, : state.working_size[s]]:
            if self.diagonal[s, j] == 0:
                block, column = split(j, self.width)
                own, cross = form.entries(s, j, block * self.width)
                least = 1e-13 * (own + 1e-5 * state.accuracy.usual_curvature(s, j))
                if self.intercept and column == 0:
                    self.mass[s, block] = own + least
                elif self.intercept:
                    self.centre[s, j] = cross / self.mass[s, block]
                self.diagonal[s, j] = max(own - cross * self.centre[s, j], 0.0) + least + 1e-300

    def centred_slope(self, form: Any, s: int, j: int) -> float:
        block = split(j, self.width)[0]
        return form.slope(s, j) + self.owed[s, block] * self.mass[s, block] * self.centre[s, j]

    def centred_move(self, form: Any, s: int, j: int, step: float) -> None:
        form.move(s, j, step)
        self.owed[s, split(j, self.width)[0]] -= step * self.centre[s, j]

    def repay(self, form: Any, s: int, b: np.ndarray) -> None:
        for block in range(self.mass.shape[1]):
            if self.owed[s, block] != 0:
                b[block * self.width] += self.owed[s, block]
                form.move(s, block * self.width, self.owed[s, block])
                self.owed[s, block] = 0.0
        form.catch_up(s)

    def sweep(self, form: Any, penalty: Any, state: Any, s: int, goal: Any) -> float:
        """Relax each block once. Returns the largest violation that it removed."""
        l1, l2, tolerance = goal
        working, b, noise = (
            state.working[s, : state.working_size[s]],
            state.coefs[s],
            state.noise(s),
        )
        t, worst = 0, 0.0
        while t < len(working):
            j = working[t]
            block = working[t : t + penalty.extent(j)]
            removed = penalty.relax(self, form, s, block, b, l1, l2)
            if removed > 0:
                worst = max(worst, removed / state.accuracy.allowed(s, j, tolerance, noise))
            t += len(block)
            if t == len(working) or (self.coupled and working[t] // self.width != j // self.width):
                self.repay(form, s, b)
        return worst

    def accelerate(self, form: Any, penalty: Any, state: Any, s: int, goal: Any) -> None:
        """Go to the mix of the last sweeps whose steps best cancel, if that is lower."""
        working, b, history = (
            state.working[s, : state.working_size[s]],
            state.coefs[s],
            self.history[s],
        )
        system, mix, steps = self.system[s], self.system[s, MEMORY], state.steps[s]
        rms = state.accuracy.rms[s]
        for a in range(MEMORY):  # turn the history into scaled steps
            for t in range(len(working)):
                history[a, t] = (history[a + 1, t] - history[a, t]) * rms[working[t]]
            for c in range(a + 1):
                total = 0.0
                for t in range(len(working)):
                    total += history[a, t] * history[c, t]
                system[c, a] = total * (1 + 1e-12 * (a == c))
            mix[a] = 1.0
        dposv((LOWER, MEMORY, 1, system, MEMORY, mix, MEMORY, self.info[s]))
        if self.info[s, 0] != 0:
            return
        total = 0.0
        for a in range(MEMORY):
            total += mix[a]
            mix[a] = total
        trial = self.gradient[s]
        for t in range(len(working)):
            j, back = working[t], 0.0
            for a in range(1, MEMORY):
                back += mix[a - 1] * history[a, t]
            trial[j] = b[j]
            if back != 0:
                trial[j] = penalty.follow(s, j, b[j], b[j] - back / (total * rms[j]))
            steps[t] = trial[j] - b[j]
        change = form.project(s, working, steps)
        if change + state.rise(penalty, s, working, trial, goal) < 0:
            state.commit(form, s, 1.0)
            for j in working:
                b[j] = trial[j]

    def run(self, form: Any, penalty: Any, state: Any, s: int, goal: Any, sweeps: int) -> int:
        working, b = state.working[s, : state.working_size[s]], state.coefs[s]
        self.measure(form, state, s)
        kept, worth_a_check = 0, 2.0
        for _ in range(sweeps):
            removed = self.sweep(form, penalty, state, s, goal)
            self.spent[s] += 1
            if removed <= worth_a_check:
                state.read(form, s)
                violation = state.violation(penalty, s, state.model[s], goal)
                if violation <= 1:
                    return SOLVED
                worth_a_check = removed / violation
            for t in range(len(working)):
                self.history[s, kept, t] = b[working[t]]
            kept += 1
            if kept > MEMORY:
                self.accelerate(form, penalty, state, s, goal)
                kept = 0
        state.read(form, s)
        return UNFINISHED
