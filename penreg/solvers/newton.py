"""Solve points of a path for all samples in step, by proximal Newton iterations.

Each iteration minimizes the penalty plus a quadratic, then measures the optimality conditions
with the loss's exact gradient. So stale curvature costs iterations, never accuracy.
"""

import numpy as np

from penreg import threads
from penreg.errors import PenregError
from penreg.solvers.kernels.iterate import MEMORY, Accuracy, State, Targets, review, screen
from penreg.solvers.losses import ColumnLoss, Loss
from penreg.solvers.minimizer import Minimizer
from penreg.solvers.scaling import Scaling

INFINITE = 1e150  # an l1 strength that nothing overcomes, and that still multiplies safely
PATIENCE = 60  # iterations without a new best before giving up


class NotConverged(PenregError):
    """Carries the sample, the point, and its violation as a multiple of the bound."""

    def __init__(self, sample: int, point: int, violation: float) -> None:
        self.sample, self.point, self.violation = sample, point, violation


class Newton:
    def __init__(self, loss: Loss, scaling: Scaling, screened: bool = True) -> None:
        """Unless `screened`, the working set is every coordinate whose scale is not zero."""
        self.screened = screened and loss.screened
        self.loss, self.scaling, self.penalty = loss, scaling, scaling.kernel
        self.everyone = np.arange(loss.m)
        self.quadratic = loss.problem.family.quadratic
        unit = loss.floor[:, None] * loss.rms  # until the null model gives a better one
        accuracy = Accuracy(unit, loss.rms, scaling.grain, loss.floor, loss.growth)
        self.state = State.empty(accuracy, loss.form.slopes.shape[1])
        self.minimizer = Minimizer(loss, scaling)
        self.caution = 1.0  # the share of the strong rule's threshold that admits a coordinate
        self.debt = 0.0  # iterations lost to stale curvature since it was renewed
        self.curved = self.quadratic or loss.screened

    def restart(self, coefs: np.ndarray, l1: np.ndarray) -> None:
        """Go to these coefficients, ready to solve at `l1`."""
        state, scaling = self.state, self.scaling
        self.debt = np.inf if np.any(coefs, where=scaling.factors > 0) else 0.0
        np.clip(coefs, scaling.lower, scaling.upper, out=state.coefs)
        np.multiply(state.coefs, scaling.scale > 0, out=state.coefs)
        state.past_coefs[:] = 0
        state.recent[:] = state.coefs != 0
        self.minimizer.forget(self.everyone)
        self._screen(self.everyone, np.full_like(l1, INFINITE))
        self.loss.evaluate(self.everyone, state)
        if isinstance(self.loss, ColumnLoss):
            self.loss.complete(self.everyone, state)
            self._screen(self.everyone, l1)
        else:
            state.gradient[:] = self.loss.form.slopes

    def move(self, coefs: np.ndarray) -> None:
        """Go to nearby coefficients after the scales have changed, keeping the curvature."""
        state, none = self.state, np.zeros((self.loss.m, 1))
        state.coefs[:] = coefs * (self.scaling.scale > 0)
        state.past_coefs[:] = state.recent[:] = 0
        self._screen(self.everyone, none[:, 0].copy())
        self.loss.evaluate(self.everyone, state)
        self._review(
            self.everyone, self._targets(none, none, np.ones(1), np.zeros(MEMORY)), read=True
        )

    def prepare(self, l1: np.ndarray) -> None:
        """Widen the working set for a first point at `l1`."""
        if self.loss.screened:
            self._screen(self.everyone, l1)

    def _screen(self, which: np.ndarray, l1: np.ndarray) -> None:
        l1 = l1 if self.screened else np.zeros_like(l1)
        sequence = self.scaling.sequence
        threads.share(screen, which, 10 * self.loss.size, self.penalty, self.state, sequence, l1)

    def solve(
        self, l1: np.ndarray, l2: np.ndarray, tolerance: np.ndarray, blend: np.ndarray,
        horizon: np.ndarray,
    ) -> np.ndarray:  # fmt: skip
        """The coefficients (m, points, coordinates). Leaves a working set for l1 = `horizon`."""
        targets = self._targets(l1, l2, tolerance, blend)
        self._converge(targets, horizon)
        last = self.state.coefs[:, None]
        return np.concatenate([targets.path, last], axis=1) if len(tolerance) > 1 else last

    def _targets(
        self, l1: np.ndarray, l2: np.ndarray, tolerance: np.ndarray, blend: np.ndarray
    ) -> Targets:
        m, points = l1.shape
        solved, begun = np.zeros((2, m), int)
        path = np.empty((m, points - 1, self.loss.size))
        return Targets(l1, l2, tolerance, blend.reshape(points, MEMORY), solved, begun, path)

    def _converge(self, targets: Targets, horizon: np.ndarray) -> None:
        state, loss, violations = self.state, self.loss, self.state.violations[:, 1]
        pending, unchecked = self.everyone, np.zeros(loss.m, bool)
        violations[:] = np.inf
        best, stalled, iteration, last = (0, np.inf), 0, 0, len(targets.tolerance) - 1
        while pending.size:
            if not self.curved or self.debt >= self.minimizer.refresh_cost:
                self._refresh(self.everyone, urgent=False)
            self.minimizer.run(pending, state, targets)
            loss.evaluate(pending, state)
            if self.screened:
                unchecked[pending] = True
            if self.quadratic and self.screened:
                violations[pending] = 0  # solved on the working set, so go straight to the rest
            else:
                self._review(pending, targets, read=True)
                going = targets.solved < last if self.quadratic else state.trusted < 1
                pending = pending[(going | (violations > 1))[pending]]
            iteration += 1
            if not self.quadratic and pending.size:
                self._mend(pending, targets, iteration)
            if self.screened and (self.quadratic or not pending.size):
                pending = self._check_all(np.flatnonzero(unchecked), targets, horizon)
                unchecked[:] = False
            self.minimizer.note_delay(iteration)
            if iteration > 5 and pending.size:
                now = (-targets.solved[pending].min(), violations[pending].max())
                best, stalled = ((now[0], 0.99 * now[1]), 0) if now < best else (best, stalled + 1)
                if stalled > PATIENCE:
                    s = pending[violations[pending].argmax()]
                    raise NotConverged(s, min(targets.solved[s], last), now[1])

    def _review(self, which: np.ndarray, targets: Targets, read: bool) -> None:
        work = self.state.working_size[0] * (
            self.loss.column_cost / 4 * self.loss.screened * read + 30
        )
        threads.share(review, which, work, self.loss.form, self.penalty, self.state, targets, read)

    def _check_all(self, which: np.ndarray, targets: Targets, horizon: np.ndarray) -> np.ndarray:
        """Test the coordinates outside the working set. Returns the samples that fail."""
        assert isinstance(self.loss, ColumnLoss)
        self.loss.complete(which, self.state)
        if 3 * self.state.working_size[0] > 2 * self.loss.size and not self.quadratic:
            self.caution = 0.0  # the last few cost less than the iterations that they would add
        self._screen(which, horizon * self.caution)
        self._review(which, targets, read=False)
        failed = which[self.state.violations[which, 1] > 1]
        if self.minimizer.teams and len(failed):  # a wider set costs less than a new solve
            self.caution *= 0.8
        return failed

    def _mend(self, pending: np.ndarray, targets: Targets, iteration: int) -> None:
        """Shorten steps that overshot, and renew curvature that has stopped serving."""
        state = self.state
        slow = state.trusted < 1
        overshot = pending[slow[pending]]
        if iteration > 2:
            before, after = state.violations.T
            slow |= after > np.maximum(0.5 * before, 3 * (iteration < 5))  # else nearly there
        self._retreat(overshot, targets)
        self.debt += len(pending) / self.loss.m * (0.3 if iteration == 1 else 1)
        if len(stale := pending[slow[pending]]):
            self._refresh(stale, urgent=True)

    def _retreat(self, which: np.ndarray, targets: Targets) -> None:
        state = self.state
        for _ in range(50):
            if not len(which):
                return
            for s in which:
                js, share = state.working[s, : state.working_size[s]], state.trusted[s]
                anchor = state.anchor[s, js]
                state.coefs[s, js] = anchor + share * (state.coefs[s, js] - anchor)
                state.last_step[s] *= share
            self.loss.evaluate(which, state)
            self._review(which, targets, read=True)
            which = which[state.trusted[which] < 1]

    def _refresh(self, which: np.ndarray, urgent: bool) -> None:
        if not self.quadratic:
            which = self.loss.refresh(which, urgent)
            self.minimizer.forget(which)
        if len(which) == self.loss.m:
            self.debt, self.curved = 0.0, True
