"""Choose the method that minimizes penalty + quadratic, and change it when it stops serving."""

from typing import Any

import numpy as np

from penreg import threads
from penreg.solvers.kernels.active_set import ActiveSet
from penreg.solvers.kernels.blockwise import Blockwise
from penreg.solvers.kernels.conjugate import Conjugate
from penreg.solvers.kernels.descent import Descent
from penreg.solvers.kernels.iterate import FULL, State, Targets, minimize
from penreg.solvers.losses import LARGEST_GRAM, GramLoss, Loss
from penreg.solvers.scaling import Scaling
from penreg.solvers.teams import Teams

FIRST_FACTOR = 64  # coordinates that a Cholesky factor has room for until it needs more
SMALL_FACTOR = 500  # and for which it is always affordable


class Minimizer:
    """An active set while its factor has no more than `capacity` coordinates; then descent.

    Descent is quick where columns are sparse, or an l2 penalty holds them apart. Where it proves
    to crawl, the active set comes back with as large a factor as memory allows.
    """

    def __init__(self, loss: Loss, scaling: Scaling) -> None:
        self.loss, self.scaling, self.size = loss, scaling, loss.size
        self.quadratic = loss.problem.family.quadratic
        self.most_capacity = min(self.size, LARGEST_GRAM)
        self.capacity = self._first_capacity()
        self.teams = Teams(loss) if self._suits_teams() else None
        self.method: Any = self._descent() if self.teams else self._first_method()

    def run(self, which: np.ndarray, state: State, targets: Targets) -> None:
        margin = 0.95 if self.quadratic else 0.4
        each = (4 * self.loss.column_cost + 100) * len(targets.tolerance)
        while True:
            work = state.working_size[which[0]] * each
            args = self.method, self.loss.form, self.scaling.kernel, state, targets, margin
            if self.teams:
                self.teams.descend(which, work, *args)
                return
            threads.share(minimize, which, work, *args)
            if state.status.min() > FULL:
                break
            self.method, which = self._roomier_method(), which[state.status[which] == FULL]
        if self.capacity < self.most_capacity and self._crawls(state, targets):
            self.capacity = self.most_capacity
            self.method = self._first_method()

    def forget(self, which: np.ndarray) -> None:
        """These samples' curvature has changed."""
        self.method._forget(which)

    def note_delay(self, iterations: int) -> None:
        if self.teams and iterations > 20 + 2000 / self._sweeps:  # float32 is not enough here
            self.teams, self.method = None, self._first_method()

    @property
    def refresh_cost(self) -> float:
        """In iterations. Without a Hessian, a new factor needs every pair of free columns."""
        if self.loss.screened and isinstance(self.method, ActiveSet):
            return max(self.loss.refresh_cost, self.method.size[0] / 18)
        return self.loss.refresh_cost

    @property
    def stride(self) -> int:
        """How many points to take at once: many only if the quadratic is the whole loss."""
        if not isinstance(self.loss, GramLoss):
            return 1
        most = 100 if isinstance(self.method, ActiveSet) else 16
        return int(np.clip(8e9 / (self.size**2 * self.loss.column_cost + 1), 10, most))

    def _suits_teams(self) -> bool:
        """Many sparse columns, with the plainest of penalties and curvatures."""
        loss, problem, penalty = self.loss, self.loss.problem, self.scaling.penalty
        many = loss.screened and problem.matrix.sparse and loss.width > SMALL_FACTOR
        plain = not (self.scaling.blocks or penalty.concavity or penalty.bounded)
        return many and plain and loss.k == 1 and problem.family.by_row

    def _first_capacity(self) -> int:
        loss, scaling = self.loss, self.scaling
        if not loss.screened and loss.column_cost >= loss.width:  # no larger than the Gram matrix
            return self.size
        most = self.most_capacity
        if loss.problem.matrix.sparse or scaling.blocks or scaling.penalty.alpha < 0.25:
            entries = loss.k * loss.column_cost * loss.width  # which a factor must not outweigh
            most = min(most, max(int(np.sqrt(entries / 4)), SMALL_FACTOR), 2500)
        if loss.screened and not scaling.blocks:
            return min(most, 2 * loss.k * loss.problem.n + 50)
        return most

    def _first_method(self) -> ActiveSet | Blockwise:
        loss, capacity = self.loss, self.capacity
        if not self.scaling.blocks:
            return ActiveSet.empty(loss.m, self.size, max(min(capacity, FIRST_FACTOR), 1))
        newton_cost = capacity / (20 * loss.column_cost) + loss.screened / 6
        return Blockwise.empty(self._descent(), min(capacity, LARGEST_GRAM), newton_cost)

    def _roomier_method(self) -> ActiveSet | Conjugate:
        """With a dense Gram matrix, nearly every coordinate is likely to be free in the end."""
        assert isinstance(self.method, ActiveSet)
        now, most = self.method.order.shape[1], self.capacity
        if now >= most:
            return Conjugate.empty(self._descent())
        gradual = self.loss.screened or most < self.size
        return self.method._grown(min(now * 3 // 2, most) if gradual else most)

    def _crawls(self, state: State, targets: Targets) -> bool:
        """Whether descent has just taken thrice as long as a factor would, and one would fit."""
        if not isinstance(self.method, Conjugate):
            return False
        spent = self.method.descent.spent
        sweeps, spent[:] = spent.mean() / len(targets.tolerance), 0
        free, cost = np.count_nonzero(state.coefs[0]), self.loss.column_cost
        worth = free / 200 * (1 + free / (3 * cost)) + 2 * free / cost
        return sweeps > 10 + 3 * worth and min(1.2 * free, self.size) <= LARGEST_GRAM

    def _descent(self) -> Descent:
        loss, problem = self.loss, self.loss.problem
        coupled = loss.k > 1 and not self.quadratic
        return Descent.empty(loss.m, loss.k, loss.width, problem.intercept, coupled, self._sweeps)

    @property
    def _sweeps(self) -> int:
        """How many to make before returning to Python, which must hear Ctrl-C."""
        most = 200 if self.teams else 3000  # float32 needs a fresh start sooner
        return int(np.clip(3e8 / (self.size * self.loss.column_cost + 1), 12, most))
