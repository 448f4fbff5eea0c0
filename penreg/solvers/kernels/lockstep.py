"""Coordinate descent on sparse columns for eight samples at once, one in each lane.

A sparse column is too short to vectorize, so the samples are vectorized instead. float32 suffices
because it holds only the correction to the present coefficients, in units that make the worst
violation 1. The caller measures the result in float64, and asks again if it falls short.
"""

from typing import Any, NamedTuple

import numpy as np

from penreg.columns import Columns
from penreg.compiled import inner, kernel, struct
from penreg.solvers.kernels.descent import MEMORY, Descent
from penreg.solvers.kernels.iterate import UNFINISHED, State, Targets
from penreg.solvers.kernels.lanes import LANES, aligned, every, load, store

HUGE = 1e15

# What `rows` holds for each row of the data:
ETA = 0  # the change in its linear predictor
WEIGHT = 1  # its curvature

# What `table` holds for each coordinate:
CHANGE = 0
TO_ZERO = 1  # the change that makes the coefficient zero
ABOVE, BELOW = 2, 3  # the objective's slope at the start, for a positive or negative coefficient
RIDGE = 4  # the penalty's curvature
CENTRE = 5  # the column's mean: the intercept follows each step, unseen
REACH = 6  # the inverse of the whole curvature; zero holds the coefficient still
URGENCY = 7  # the inverse of the violation allowed
SLOPE = 8  # the change in the loss's slope, at the last visit

MEAN, WORST = range(2)  # in `tallies`: the mean of ETA, and the last sweep's worst violation


@inner
def _clamp(value: Any, low: Any, high: Any) -> Any:
    return min(max(value, low), high)


@struct
class Lockstep(NamedTuple):
    """Room for one team of samples."""

    x: Columns  # in float32, each column divided by its root mean square in sample 0
    rows: np.ndarray
    table: np.ndarray
    tallies: np.ndarray
    history: np.ndarray  # the last sweeps' steps, and then the changes that they led to
    mixes: np.ndarray  # how much of each sweep those steps hold, as `leap` combines them
    columns: np.ndarray  # those that the table lists
    places: np.ndarray  # and each one's place in it
    units: np.ndarray  # (2, LANES): of slopes, and of curvature

    @classmethod
    def empty(cls, x: Columns) -> "Lockstep":
        width = len(x.starts) - 1
        columns, places = np.zeros((2, width), np.uint32)
        tables = aligned(x.height, 2), aligned(width, 9), aligned(1, 2), aligned(2 * MEMORY, width)
        return cls(x, *tables, aligned(MEMORY, MEMORY), columns, places, np.ones((2, LANES)))

    def unite(self, samples: np.ndarray, state: Any, first: int) -> int:
        """List the columns from `first` on that any sample works on. Returns how many."""
        for j in range(len(self.places)):
            self.places[j] = 0
        for s in samples:
            for j in state.working[s, : state.working_size[s]]:
                self.places[j] = 1
        count = 0
        for j in range(first, len(self.places)):
            if self.places[j]:
                self.columns[count], self.places[j] = j, count
                for field in range(self.table.shape[1]):
                    store(self.table, count, field, every(0))
                count += 1
        return count

    def board(
        self, lane: int, descent: Any, form: Any, penalty: Any, state: Any, s: int, goal: Any
    ) -> None:
        """Put a sample's quadratic and penalty in its lane."""
        l1, l2, tolerance = goal
        b, g, rms, noise = state.coefs[s], state.model[s], state.accuracy.rms[0], state.noise(s)
        working = state.working[s, descent.intercept : state.working_size[s]]
        weights, unit, mass = form.curvature.diagonal[s], 1e-150, 1e-150
        for weight in weights:
            mass += weight
        for i in range(len(weights)):
            self.rows[i, WEIGHT, lane] = weights[i] / mass if weights[i] > mass / HUGE else 0.0
        if descent.intercept:
            b[0] -= g[0] / mass
            for j in working:
                g[j] -= g[0] * descent.centre[s, j]
            g[0] = 0.0
        for j in working:
            unit = max(unit, abs(penalty.pull(s, j, b[j], g[j], l1, l2)) / rms[j])
        for j in working:
            slope, ridge = penalty.weights(s, j, b[j], l1, l2)
            entry, size, curve = self.table[self.places[j]], unit * rms[j], mass * rms[j] ** 2
            entry[TO_ZERO, lane] = _clamp(-b[j] * curve / size, -HUGE, HUGE)
            entry[ABOVE, lane] = _clamp((g[j] + ridge * b[j] + slope) / size, -HUGE, HUGE)
            entry[BELOW, lane] = _clamp((g[j] + ridge * b[j] - slope) / size, -HUGE, HUGE)
            entry[RIDGE, lane] = min(ridge / curve, HUGE)
            entry[CENTRE, lane] = descent.centre[s, j] / rms[j]
            entry[REACH, lane] = min(curve / (descent.diagonal[s, j] + ridge), HUGE)
            entry[URGENCY, lane] = min(size / state.accuracy.allowed(s, j, tolerance, noise), 1e5)
        self.units[0, lane], self.units[1, lane] = unit, mass

    def alight(self, lane: int, descent: Any, state: Any, s: int) -> None:
        """Add a lane's changes to its sample's coefficients, unless they ran wild."""
        b, rms = state.coefs[s], state.accuracy.rms[0]
        unit, mass = self.units[0, lane], self.units[1, lane]
        if not abs(self.tallies[0, MEAN, lane]) + self.tallies[0, WORST, lane] < HUGE:
            return
        for j in state.working[s, descent.intercept : state.working_size[s]]:
            entry = self.table[self.places[j]]
            step = entry[CHANGE, lane] * unit / (mass * rms[j])
            step = -b[j] if entry[CHANGE, lane] == entry[TO_ZERO, lane] else step
            b[j] += step
            b[0] -= step * descent.centre[s, j]
            state.model[s, j] += entry[SLOPE, lane] * unit * rms[j]

    def entries(self, t: int) -> range:
        """Where coordinate t's column lies. Unsigned indices spare a check for each entry."""
        j = self.columns[t]
        return range(np.uint64(self.x.starts[j]), np.uint64(self.x.starts[j + 1]))

    def push(self, t: int, step: Any) -> None:
        """Carry a step in coordinate t to the rows."""
        data, at = self.x.data, self.x.indices
        for i in self.entries(t):
            store(self.rows, at[i], ETA, load(self.rows, at[i], ETA) + step * data[i])
        mean = load(self.tallies, 0, MEAN) + step * load(self.table, t, CENTRE)
        store(self.tallies, 0, MEAN, mean)

    def clear(self) -> None:
        store(self.tallies, 0, MEAN, every(0))
        for i in range(len(self.rows)):
            store(self.rows, i, ETA, every(0))

    def glide(self, count: int, slot: int) -> bool:
        """Relax each coordinate once, and keep that in the history. Says if all were optimal."""
        data, at, rows, table, zero = self.x.data, self.x.indices, self.rows, self.table, every(0)
        worst = zero
        for t in range(count):
            slope = zero - load(table, t, CENTRE) * load(self.tallies, 0, MEAN)
            other = zero  # two sums in turn, so that neither waits for the last
            for i in self.entries(t):
                weighted = load(rows, at[i], WEIGHT) * load(rows, at[i], ETA)
                slope, other = other + weighted * data[i], slope
            slope = slope + other
            store(table, t, SLOPE, slope)
            change, to_zero = load(table, t, CHANGE), load(table, t, TO_ZERO)
            fall, reach = zero - slope - load(table, t, RIDGE) * change, load(table, t, REACH)
            low, high = fall - load(table, t, ABOVE), fall - load(table, t, BELOW)
            pull = _clamp((to_zero - change) * every(HUGE), low, high)
            worst = max(worst, max(pull, zero - pull) * load(table, t, URGENCY))
            new = _clamp(to_zero, change + reach * low, change + reach * high)
            store(table, t, CHANGE, new)
            store(self.history, slot, t, new - change)
            store(self.history, MEMORY + slot, t, new)
            self.push(t, new - change)
        store(self.tallies, 0, WORST, worst)
        optimal = True
        for lane in range(LANES):
            optimal &= self.tallies[0, WORST, lane] <= 1
        return optimal

    def overlap(self, count: int, a: int, c: int) -> Any:
        total = other = every(0)
        for t in range(count):
            total, other = other + load(self.history, a, t) * load(self.history, c, t), total
        return total + other

    def deduct(self, count: int, a: int, c: int, share: Any) -> None:
        """From sweep a's steps, take a share of sweep c's."""
        history, mixes = self.history, self.mixes
        for t in range(count):
            store(history, a, t, load(history, a, t) - share * load(history, c, t))
        for sweep in range(MEMORY):
            store(mixes, a, sweep, load(mixes, a, sweep) - share * load(mixes, c, sweep))

    def leap(self, count: int) -> None:
        """Go to the mix of the last sweeps whose steps best cancel, found by Gram-Schmidt."""
        last, zero = MEMORY - 1, every(0)
        table, history, mixes = self.table, self.history, self.mixes
        least = self.overlap(count, last, last) * 1e-9 + 1e-30
        for a in range(MEMORY):
            for c in range(MEMORY):
                store(mixes, a, c, every(a == c))
        for a in range(last):
            self.deduct(count, a, last, every(1))
        for a in range(last):
            square = self.overlap(count, a, a) + least
            for c in range(a + 1, MEMORY):
                self.deduct(count, c, a, self.overlap(count, c, a) / square)
        self.clear()
        for t in range(count):
            to_zero = load(table, t, TO_ZERO)
            side = (load(table, t, CHANGE) - to_zero) * every(HUGE)  # which it may not leave
            mix = end = load(history, MEMORY + last, t)
            for sweep in range(last):
                mix = mix + load(mixes, last, sweep) * (load(history, MEMORY + sweep, t) - end)
            new = _clamp(mix, to_zero + min(side, zero), to_zero + max(side, zero))
            store(table, t, CHANGE, new)
            self.push(t, new)


@kernel
def descend(
    samples: np.ndarray, team: Lockstep, descent: Descent, form: Any, penalty: Any, state: State,
    targets: Targets, margin: float,
) -> None:  # fmt: skip
    """As `minimize`, for one point, but leaving the form's slopes to be evaluated."""
    count = team.unite(samples, state, int(descent.intercept))
    for lane, s in enumerate(samples):
        state.depart(s)
        if not targets.begun[s]:
            state.guess(form, penalty, s, targets.blend[0])
        targets.begun[s], state.status[s] = 1, UNFINISHED
        state.read(form, s)
        descent.measure(form, state, s)
        goal = (targets.l1[s, 0], targets.l2[s, 0], margin * targets.tolerance[0])
        team.board(lane, descent, form, penalty, state, s, goal)
    team.clear()
    for done in range(descent.sweeps):
        if done and done % MEMORY == 0:
            team.leap(count)
        if team.glide(count, done % MEMORY):
            break
    for lane, s in enumerate(samples):
        team.alight(lane, descent, state, s)
        state.arrive(s)
