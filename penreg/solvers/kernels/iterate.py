"""Where each sample's solution stands, and the entry points that move and judge it."""

from typing import Any, NamedTuple

import numpy as np

from penreg.compiled import kernel, struct

SOLVED, UNFINISHED, FULL = -1, -2, -3  # FULL: the method has no room for more coordinates
MEMORY = 2  # earlier solutions behind a guess at the next
LONGEST_STEP = 1e4  # in standardized coefficients; saturated rows have no curvature to stop one


@struct
class Accuracy(NamedTuple):
    """How far from zero each coordinate's optimality condition may be."""

    unit: np.ndarray  # (m, coordinates): the allowance at a tolerance of 1
    rms: np.ndarray  # each coordinate's column, as a root mean square
    grain: np.ndarray  # and what it multiplies a row's rounding by
    floor: np.ndarray  # (m,): a row's gradient is rounded in proportion to floor + growth |eta|
    growth: np.ndarray

    def usual_curvature(self, s: int, j: int) -> float:
        return self.growth[s] * self.rms[s, j] ** 2

    def allowed(self, s: int, j: int, tolerance: float, noise: float) -> float:
        return max(tolerance * self.unit[s, j], noise * self.grain[s, j], 1e-300)


@struct
class Targets(NamedTuple):
    """Some points of the path, to solve in turn."""

    l1: np.ndarray  # (m, points)
    l2: np.ndarray
    tolerance: np.ndarray
    blend: np.ndarray  # (points, MEMORY): the earlier solutions' weights in a first guess
    solved: np.ndarray  # (m,) how many points are done
    begun: np.ndarray  # (m,) and how many have had their first guess
    path: np.ndarray  # (m, points - 1, coordinates): the solutions before the last


@struct
class State(NamedTuple):
    """Only the working set's coordinates move, and only their `gradient` is kept current."""

    accuracy: Accuracy
    coefs: np.ndarray
    gradient: np.ndarray  # the loss's
    model: np.ndarray  # the quadratic's
    anchor: np.ndarray  # the coefficients before the last `minimize`
    steps: np.ndarray
    past_coefs: np.ndarray
    past_slopes: np.ndarray
    working: np.ndarray
    moving: np.ndarray
    working_size: np.ndarray
    recent: np.ndarray  # non-zero while a coefficient or its past is
    status: np.ndarray
    violations: np.ndarray  # (m, 2): before and after the last `minimize`; 1 is the bound
    last_step: np.ndarray  # (m, 2): the slope along it at the start, and at the end as modelled
    trusted: np.ndarray  # (m,) the share of that step to keep, which is 1 unless it overshot

    @classmethod
    def empty(cls, accuracy: Accuracy, slopes: int) -> "State":
        m, size = accuracy.unit.shape
        floats, indices = np.zeros((5, m, size)), np.zeros((2, m, size), np.uint32)
        return cls(
            accuracy, floats[0], floats[1], floats[2], floats[3], floats[4],
            np.zeros((m, MEMORY, size)), np.zeros((m, MEMORY, slopes)), indices[0], indices[1],
            np.zeros(m, int), np.zeros((m, size), np.uint8), np.zeros(m, int),
            np.zeros((m, 2)), np.zeros((m, 2)), np.ones(m),
        )  # fmt: skip

    def read(self, form: Any, s: int) -> None:
        for j in self.working[s, : self.working_size[s]]:
            self.model[s, j] = form.slope(s, j)

    def depart(self, s: int) -> None:
        for j in self.working[s, : self.working_size[s]]:
            self.anchor[s, j] = self.coefs[s, j]

    def arrive(self, s: int) -> None:
        """Record the step taken since `depart`."""
        b, start, modelled = self.coefs[s], 0.0, 0.0
        for j in self.working[s, : self.working_size[s]]:
            self.recent[s, j] |= b[j] != 0
            start += (b[j] - self.anchor[s, j]) * self.gradient[s, j]
            modelled += (b[j] - self.anchor[s, j]) * self.model[s, j]
        self.last_step[s, 0], self.last_step[s, 1] = start, modelled

    def trust(self, s: int) -> float:
        """The loss is convex, so a step went downhill if the slope at its end is no more than the
        quadratic's. A short step may exceed that, as the loss is nearly quadratic along it."""
        along = square = 0.0
        for j in self.working[s, : self.working_size[s]]:
            step = self.coefs[s, j] - self.anchor[s, j]
            along += step * self.gradient[s, j]
            square += (step * self.accuracy.rms[s, j]) ** 2
        start, length = self.last_step[s, 0], np.sqrt(square)
        expected, met = abs(self.last_step[s, 1] - start), along - start
        climbed = not met <= (1.0 if length > 2 else 1.8) * expected
        if not ((climbed and self.violations[s, 1] > 10) or length > LONGEST_STEP):
            return 1.0
        share = min(max(expected / met, 0.1), 0.7) if 0 < met < np.inf else 0.1
        return min(share, LONGEST_STEP / 2 / length) if length > 1 else share

    def rise(self, penalty: Any, s: int, js: np.ndarray, trial: np.ndarray, goal: Any) -> float:
        """How much greater the penalty on these coordinates is at `trial`."""
        t, total = 0, 0.0
        while t < len(js):
            block = js[t : t + penalty.extent(js[t])]
            total += penalty.increase(s, block, self.coefs[s], trial, goal[0], goal[1])
            t += len(block)
        return total

    def commit(self, form: Any, s: int, share: float) -> None:
        """Accept a share of the steps last given to `form.project`."""
        slopes, image = form.slopes[s], form.image[s]
        for i in range(len(slopes)):
            slopes[i] += share * image[i]

    def noise(self, s: int) -> float:
        size = 0.0
        for j in self.working[s, : self.working_size[s]]:
            size += abs(self.coefs[s, j]) * self.accuracy.rms[s, j]
        return 4e-15 * (self.accuracy.floor[s] + self.accuracy.growth[s] * size)

    def violation(self, penalty: Any, s: int, gradient: np.ndarray, goal: Any) -> float:
        """The worst optimality condition in the working set, over its allowance."""
        l1, l2, tolerance = goal
        working, noise, t, worst = self.working[s, : self.working_size[s]], self.noise(s), 0, 0.0
        while t < len(working):
            block = working[t : t + penalty.extent(working[t])]
            excess = penalty.excess(s, block, self.coefs[s], gradient, l1, l2)
            if not excess + noise < np.inf:
                return np.inf
            worst = max(worst, excess / self.accuracy.allowed(s, block[0], tolerance, noise))
            t += len(block)
        return worst

    def guess(self, form: Any, penalty: Any, s: int, blend: np.ndarray) -> None:
        """Extrapolate coefficients and slopes as a pair, then correct both for kinks.

        The slopes' trend holds what a stale quadratic misses, so this also saves a GLM passes.
        """
        working, b, steps = self.working[s, : self.working_size[s]], self.coefs[s], self.steps[s]
        last, earlier = self.past_coefs[s, 0], self.past_coefs[s, 1]
        for t in range(len(working)):
            j = working[t]
            ahead = b[j] + blend[0] * (last[j] - b[j]) + blend[1] * (earlier[j] - b[j])
            earlier[j], last[j] = last[j], b[j]
            b[j] = penalty.follow(s, j, b[j], ahead)
            steps[t] = b[j] - ahead
            self.recent[s, j] = last[j] != 0 or earlier[j] != 0
        slopes, last, earlier = form.slopes[s], self.past_slopes[s, 0], self.past_slopes[s, 1]
        for i in range(len(slopes)):
            now = slopes[i]
            slopes[i] = now + blend[0] * (last[i] - now) + blend[1] * (earlier[i] - now)
            earlier[i], last[i] = last[i], now
        form.project(s, working, steps)
        self.commit(form, s, 1.0)


@kernel
def minimize(
    samples: np.ndarray, method: Any, form: Any, penalty: Any, state: State, targets: Targets,
    margin: float,
) -> None:  # fmt: skip
    """Minimize quadratic + penalty on the working set, to `margin` of each tolerance.

    A method is told when it takes up the last point `again`: the state's gradient is then current.
    """
    for s in samples:
        b, last = state.coefs[s], len(targets.tolerance) - 1
        resumed = state.status[s] == FULL
        if not resumed:
            state.depart(s)
        for point in range(min(targets.solved[s], last), last + 1):
            again = targets.begun[s] > last and not resumed
            if targets.begun[s] == point:
                state.guess(form, penalty, s, targets.blend[point])
                targets.begun[s] += 1
            goal = (targets.l1[s, point], targets.l2[s, point], margin * targets.tolerance[point])
            state.status[s] = method.solve(form, penalty, state, s, goal, again)
            if state.status[s] != SOLVED:
                break
            targets.solved[s] = point + 1
            if point < last:
                for j in range(len(b)):
                    targets.path[s, point, j] = b[j]
        state.arrive(s)


@kernel
def review(
    samples: np.ndarray, form: Any, penalty: Any, state: State, targets: Targets, read: bool
) -> None:
    """Judge each sample at its current target. With `read`, take the gradient from `form`."""
    for s in samples:
        if read:
            for j in state.working[s, : state.working_size[s]]:
                state.gradient[s, j] = form.slope(s, j)
        point = min(targets.solved[s], len(targets.tolerance) - 1)
        goal = (targets.l1[s, point], targets.l2[s, point], targets.tolerance[point])
        state.violations[s, 0] = state.violations[s, 1]
        state.violations[s, 1] = state.violation(penalty, s, state.gradient[s], goal)
        state.trusted[s] = state.trust(s)


@kernel
def screen(
    samples: np.ndarray, penalty: Any, state: State, sequence: np.ndarray, l1: np.ndarray
) -> None:
    """Work on the blocks that are in, lately were, or would enter at `l1`."""
    for s in samples:
        t, count, recent, gradient = 0, 0, state.recent[s], state.gradient[s]
        while t < len(sequence):
            block = sequence[t : t + penalty.extent(sequence[t])]
            wanted = penalty.nears(s, block, gradient, l1[s])
            for j in block:
                wanted |= recent[j] != 0
            if wanted:
                for j in block:
                    state.working[s, count] = j
                    count += 1
            t += len(block)
        state.working_size[s] = count


@kernel
def predict(samples: np.ndarray, form: Any, state: State, eta: np.ndarray) -> None:
    """eta += X coefs, reading only the columns that are in."""
    for s in samples:
        for j in state.working[s, : state.working_size[s]]:
            if state.coefs[s, j] != 0:
                first, column = form.locate(j)
                form.x.add(column, state.coefs[s, j], eta[s, first:])
