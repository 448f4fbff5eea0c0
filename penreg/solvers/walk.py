"""The one path loop, for every family and penalty: a batch of samples walks down a grid."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from penreg.errors import PenregError
from penreg.penalties import LEAST_ALPHA, Penalty
from penreg.solvers import grid, ridge
from penreg.solvers.kernels.iterate import MEMORY
from penreg.solvers.losses import Points, batch_size, loss_for
from penreg.solvers.newton import INFINITE, Newton, NotConverged
from penreg.solvers.passes import PassLoss, needs_passes
from penreg.solvers.problem import Problem
from penreg.solvers.relaxation import Relaxation
from penreg.solvers.samples import Samples
from penreg.solvers.scaling import Scaling
from penreg.solvers.solution import Solution


def walks(problem: Problem, penalty: Penalty, samples: Samples) -> Iterator["Walk"]:
    """A walk for each batch of samples."""
    done = 1
    for batch in samples.batches(batch_size(problem)):
        numbers = np.concatenate([[0], done + np.arange(batch.m - 1)])
        done += batch.m - 1
        yield Walk(problem, penalty, batch, numbers)


class Walk:
    """Starts from the unpenalized terms alone. `numbers` places its samples among all."""

    def __init__(
        self, problem: Problem, penalty: Penalty, samples: Samples, numbers: np.ndarray
    ) -> None:
        if penalty.adaptive is not None:
            penalty = replace(penalty, adaptive=penalty.adaptive[numbers])
        if needs_passes(problem) and (penalty.concavity or penalty.lasso_share < 1):
            what = f"MCP, SCAD or relax= for the {problem.family.name} family"
            problem.require_rows(what, "Use the lasso, or a sample that fits in pandas.")
        self.problem, self.penalty, self.numbers = problem, penalty, numbers
        self.loss = loss = (PassLoss if needs_passes(problem) else loss_for)(problem, samples)
        self.scaling = Scaling(loss, penalty)
        self.newton = Newton(loss, self.scaling)
        quadratic = problem.family.quadratic
        self.l1, self.l2 = penalty.strengths(loss.total, loss.response_scale, quadratic)
        self.null_deviance = self._fit_null()
        gradient, accuracy = self.newton.state.gradient[0], self.newton.state.accuracy
        steepest = self.scaling.steepest(gradient)
        if np.all(np.abs(gradient) <= 1e-13 * loss.floor[0] * loss.rms[0]) or not steepest:
            steepest = 1.0  # nothing will ever enter, so any grid will do
        else:
            self.scaling.allow(gradient, steepest, accuracy.unit)
        self.lam_max = penalty.lam_max(steepest, loss.total[0], quadratic)
        self.relaxation = (
            Relaxation(loss, penalty, accuracy.unit) if penalty.lasso_share < 1 else None
        )

    def points(
        self, lams: np.ndarray, tol: float, start: Solution | None = None
    ) -> Iterator[Points]:
        """The solutions at falling `lams`, a few at a time."""
        newton, finite = self.newton, lams[lams < np.inf]
        for _ in range(len(lams) - len(finite)):
            yield self.loss.measured(self.null.toarray()[:, None])
        if not len(finite):
            return
        if ridge.suits(self.loss, self.scaling, len(finite)):
            l2, tolerance = np.outer(self.l2, finite), self._tolerance(finite, tol)
            if points := ridge.solve(self.loss, self.scaling, l2, tolerance[-1]):
                yield points
                return
        if isinstance(self.loss, PassLoss):
            yield from self._abreast(self.loss, finite, tol, start)
            return
        origin, route = self._route(finite, start)
        tolerance = self._tolerance(route.lams, np.where(route.wanted, tol, max(tol, 1e-4)))
        # The strong rule: a gradient seldom moves faster than lambda does.
        marks = np.minimum(np.concatenate([[origin], route.lams, route.lams[-1:]]), self.lam_max)
        horizons = np.maximum(2 * marks[1:] - marks[:-1], 0.7 * marks[1:]).clip(max=marks[1:])
        newton.prepare(self.l1 * horizons[0])
        done = 0
        while done < len(route.lams):
            now = slice(done, min(done + newton.minimizer.stride, len(route.lams)))
            horizon = self.l1 * horizons[now.stop]
            coefs = self._solve(route.lams[now], tolerance[now], route.blend[now], horizon)
            wanted, done = route.wanted[now], now.stop
            if wanted.any():
                yield self.loss.measured(coefs if wanted.all() else coefs[:, wanted])

    def _abreast(
        self, loss: PassLoss, lams: np.ndarray, tol: float, start: Solution | None
    ) -> Iterator[Points]:
        """Where each evaluation reads all the data, every pair of a sample and a lambda is a
        sample of one solver, and starts from the last lambda of the block before."""
        self._warm_start(start, lams[0])
        coefs, m = self.newton.state.coefs, loss.m
        for block in np.array_split(lams, -(-len(lams) // loss.abreast)):
            pairs = loss.repeated(len(block))
            newton = Newton(pairs, Scaling(pairs, self.penalty))
            unit = np.multiply.outer(self._tolerance(block, tol), self.newton.state.accuracy.unit)
            newton.state.accuracy.unit[:] = unit.reshape(pairs.m, -1)
            l1, l2 = (np.outer(block, each).reshape(-1, 1) for each in (self.l1, self.l2))
            newton.restart(np.tile(coefs, (len(block), 1)), l1[:, 0])
            try:
                found = newton.solve(l1, l2, np.ones(1), np.zeros(MEMORY), l1[:, 0])
            except NotConverged as failure:
                point, failure.sample = divmod(failure.sample, m)
                raise self._explained(failure, block[point]) from None
            for coefs, deviance in zip(found.reshape(len(block), m, -1), pairs.deviances[::m]):
                yield Points(coefs[:, None], np.array([deviance]), None)

    def relaxed(self, points: Points, lams: np.ndarray, tol: float) -> Points:
        if self.relaxation is None:
            return points
        try:
            return self.relaxation.apply(points.coefs, self._tolerance(lams, tol))
        except NotConverged as failure:
            raise self._explained(failure, lams[-1]) from None

    @property
    def may_diverge(self) -> bool:
        """Whether large coefficients go unpenalized, so that the path can run out of solutions."""
        unbounded = self.penalty.concavity or self.relaxation
        return bool(unbounded) and not self.problem.family.quadratic

    def diverged(self) -> bool:
        if self.relaxation:
            return self.relaxation.separated
        return self.may_diverge and self.loss.separated()

    def _fit_null(self) -> float:
        """Fit the unpenalized terms. Returns the deviance of the intercept alone."""
        loss, scaling = self.loss, self.scaling
        coefs, infinite = self.newton.state.coefs, np.full(loss.m, INFINITE)
        coefs[:, scaling.intercepts] = loss.start[:, : len(scaling.intercepts)]
        alone = self.penalty.factors.all() and not self.penalty.bounded
        self.newton.restart(coefs, infinite)
        if not (alone and self.problem.family.quadratic):
            self._solve(np.array([np.inf]), np.array([1e-10]), np.zeros(MEMORY), infinite)
        self.null = sp.csr_array(coefs)
        if alone:
            return loss.deviance(coefs[:1])[0]
        bare = self.problem.subproblem(columns=np.empty(0, int))
        if bare.intercept:
            return next(walks(bare, Penalty(np.empty(0)), Samples.whole(bare.n))).null_deviance
        if isinstance(loss, PassLoss):
            return loss.problem.derivatives(np.zeros((1, loss.width)))[0].deviance
        eta = bare.linear(np.zeros(bare.k), np.zeros((bare.k, 0)))
        return float(bare.family.deviance(bare.y, eta, bare.weights))

    def _route(self, lams: np.ndarray, start: Solution | None) -> tuple[float, grid.Route]:
        problem = self.problem
        if self.penalty.concavity:
            return self.lam_max, grid.concave_route(lams, self.lam_max, problem.n, problem.p)
        origin = self._warm_start(start, lams[0])
        straight = problem.family.quadratic and not self.scaling.blocks  # between its kinks
        return origin, grid.convex_route(lams, origin, self.lam_max, 1 if straight else 2)

    def _warm_start(self, start: Solution | None, lam: float) -> float:
        """Move to the last point of `start` at or above `lam`. Returns the lambda now solved."""
        if start is None or len(start.tracks) <= self.numbers.max() or self.relaxation:
            return self.lam_max
        index = int(np.sum(start.lams >= lam)) - 1
        if index < 0 or start.lams[index] >= self.lam_max:
            return self.lam_max
        coefs = np.array([start.point(number, index).ravel() for number in self.numbers])
        self.newton.restart(coefs, self.l1 * lam)
        return start.lams[index]

    def _tolerance(self, lams: np.ndarray, tol: np.ndarray | float) -> np.ndarray:
        steepness = lams / (self.lam_max * max(self.penalty.alpha, LEAST_ALPHA))
        return tol * steepness.clip(grid.NEAR_ZERO, 1)

    def _solve(
        self, lams: np.ndarray, tolerance: np.ndarray, blend: np.ndarray, horizon: np.ndarray
    ) -> np.ndarray:
        finite = np.minimum(lams, INFINITE)
        l1, l2 = self.l1[:, None] * finite, self.l2[:, None] * finite
        if lams[0] == np.inf:
            l1[:], l2[:] = INFINITE, 0
        try:
            return self.newton.solve(l1, l2, tolerance, blend, horizon)
        except NotConverged as failure:
            raise self._explained(failure, lams[failure.point]) from None

    def _explained(self, failure: NotConverged, lam: float) -> PenregError:
        number = self.numbers[failure.sample]
        return PenregError(
            f"The fit{f' for fold {number}' if number else ''} did not converge at "
            f"lambda = {lam:.4g}: its optimality conditions stay {failure.violation:.3g} "
            "times further from zero than allowed. The data may be separated or nearly "
            "collinear there; use larger values in lams=, or a larger tol=."
        )
