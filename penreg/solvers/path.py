"""The solvers' entry points: a whole path, or just which columns enter it first."""

from functools import partial
from typing import NamedTuple

import numpy as np

from penreg import threads
from penreg.errors import PenregError
from penreg.penalties import Penalty
from penreg.progress import Progress
from penreg.solvers import grid
from penreg.solvers.losses import Points
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples
from penreg.solvers.solution import Solution, Stretch, Track, shortened
from penreg.solvers.walk import Walk, walks
from penreg.solvers.wide_ridge import DualPaths

FEW_COLUMNS = 64  # which are not worth sorting into those that a path uses and the others


class _Record(NamedTuple):
    lams: np.ndarray
    deviance: np.ndarray
    stretches: list[Stretch]


def solve_path(
    problem: Problem,
    penalty: Penalty,
    samples: Samples | None = None,
    lams: np.ndarray | list[float] | None = None,
    tol: float = 1e-4,
    start: Solution | None = None,
) -> Solution:
    """Solve every sample at falling `lams`, or on the default grid until it saturates.

    No optimality condition is off by more than `tol` times lambda. The nearest point of
    `start`, a solution of the same problem, is the first guess.
    """
    samples = samples or Samples.whole(problem.n)
    records: list[_Record] = []
    with threads.team(), Progress(max(samples.m - 1, 1), "Fitting") as progress:
        for walk in walks(problem, penalty, samples):
            if records:
                chosen = records[-1].lams
            elif lams is None:
                chosen = grid.default_grid(walk.lam_max, problem.n, problem.p)
            else:
                chosen = np.array(lams, float)
            records.append(_record(walk, chosen, lams is None, tol, start, progress))
            lam_max, null_deviance = walk.lam_max, walk.null_deviance
            del walk  # before the next one takes its own memory
    count = len(records[-1].lams)
    tracks: list[Track] = []
    for record in records:
        stretches = shortened(record.stretches, count)
        rows = range(record is not records[0], stretches[0].coefs.shape[0])  # sample 0 leads each
        tracks += [tuple((stretch, row) for stretch in stretches) for row in rows]
    return Solution(
        problem, samples, records[-1].lams, lam_max, lams is None and count < grid.POINTS,
        records[0].deviance[:count], null_deviance, tuple(tracks),
        solve_more=partial(solve_path, problem, penalty, samples, tol=tol),
    )  # fmt: skip


def first_to_enter(
    problem: Problem, penalty: Penalty, samples: Samples, count: int, tol: float = 1e-4
) -> np.ndarray:
    """(m, p): each sample's first `count` penalized columns, solving no further than needed.

    Of columns that enter in the same step, those with larger standardized coefficients go first.
    """
    entered = np.zeros((samples.m, problem.p), bool)
    with threads.team(), Progress(samples.m, "Resampling") as progress:
        for walk in walks(problem, penalty, samples):
            seen, scaling = np.zeros((len(walk.numbers), problem.p), bool), walk.scaling
            weight = (scaling.deviation() * (scaling.factors > 0))[:, None]
            # Half-samples of noise have steeper gradients than the whole, so start higher.
            lams = grid.default_grid(2 * walk.lam_max, problem.n, problem.p, grid.POINTS + 20)
            for points in walk.points(lams, tol):
                sizes = np.abs(points.coefs * weight).reshape(
                    *points.coefs.shape[:2], problem.k, -1
                )
                for size in sizes.max(axis=2)[..., problem.first :].transpose(1, 0, 2):
                    _admit(seen, size, count)
                if seen.sum(axis=1).min() == count:
                    break
            entered[walk.numbers] = seen
            progress.advance(len(seen) - 1)
    return entered


def _admit(seen: np.ndarray, size: np.ndarray, count: int) -> None:
    new, room = (size > 0) & ~seen, count - seen.sum(axis=1)
    new[room == 0] = False
    for s in np.flatnonzero(new.sum(axis=1) > room):
        columns = np.flatnonzero(new[s])
        new[s, columns[np.argsort(-size[s, columns], kind="stable")[room[s] :]]] = False
    seen |= new


def _record(
    walk: Walk, lams: np.ndarray, may_stop: bool, tol: float, start: Solution | None,
    progress: Progress,
) -> _Record:  # fmt: skip
    """If it `may_stop`, the path ends where it saturates, or where a sample has no solution."""
    penalized, deviance, stop = np.empty(0), np.empty(0), None
    stretches: list[Stretch] = []
    try:
        for points in walk.points(lams, tol, start):
            done, penalized = len(penalized), np.concatenate([penalized, points.deviance])
            progress.advance(max(len(walk.numbers) - 1, 1) * len(points.deviance) / len(lams))
            if may_stop and walk.numbers[-1] < len(walk.numbers):  # the first batch decides
                stop = grid.early_stop(penalized, walk.null_deviance, walk.problem, walk.penalty)
            points = points.first(stop - done) if stop else points
            points = walk.relaxed(points, lams[done : done + len(points.deviance)], tol)
            if may_stop and stretches and walk.diverged():
                break
            deviance = np.concatenate([deviance, points.deviance])
            stretches.append(_stretch(walk, points))
            if stop:
                break
    except PenregError:
        if not (may_stop and stretches and (walk.may_diverge or walk.loss.overflows())):
            raise
    return _Record(lams[: len(deviance)], deviance, stretches)


def _stretch(walk: Walk, points: Points) -> Stretch:
    problem, scaling = walk.problem, walk.scaling
    columns = np.arange(problem.matrix.width)
    if isinstance(points.coefs, DualPaths):
        return Stretch(columns, points.coefs, points.held_out_rss)
    coefs = points.coefs.reshape(*points.coefs.shape[:2], problem.k, -1)
    if len(columns) > FEW_COLUMNS:
        columns = np.flatnonzero((coefs != 0).any(axis=(0, 1, 2)) | (columns < problem.first))
    if len(columns) < coefs.shape[-1] or coefs.shape[1] == 1:  # one point is the solver's own
        coefs = coefs.take(columns, axis=-1)
    if problem.family.symmetric:
        # Unpenalized coefficients are known only up to a constant: make them sum to zero.
        free = (scaling.factors[0] == 0) & np.isinf(scaling.lower) & np.isinf(scaling.upper)
        coefs -= coefs.mean(axis=2, keepdims=True) * free[columns]
        if problem.intercept:
            coefs[..., 0] += (coefs @ problem.matrix.shift[columns]).mean(axis=2, keepdims=True)
    return Stretch(columns, coefs, points.held_out_rss)
