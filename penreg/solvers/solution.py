"""A solved path: every sample's coefficients at every lambda."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from penreg import threads
from penreg.matrix import EVERY, PANEL
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples


class Stretch(NamedTuple):
    """Consecutive points of a batch's paths, on just the matrix columns that they use."""

    columns: np.ndarray
    coefs: Any  # (samples, points, k, columns), as an array or as `DualPaths`
    held_out_rss: Any  # (samples, points), or None


def shortened(stretches: list[Stretch], count: int) -> list[Stretch]:
    """The stretches that make the first `count` points. Paths only differ by whole ones."""
    ends = np.cumsum([stretch.coefs.shape[1] for stretch in stretches])
    return stretches[: ends.searchsorted(count) + 1]


Track = tuple[tuple[Stretch, int], ...]  # one sample's stretches, and its row in each


@dataclass(frozen=True, eq=False)
class Solution:
    problem: Problem
    samples: Samples
    lams: np.ndarray
    lam_max: float
    stopped_early: bool
    deviance: np.ndarray  # of sample 0, as weighted sums
    null_deviance: float
    tracks: tuple[Track, ...]
    solve_more: Callable[..., "Solution"]

    def _gather(self, sample: int) -> tuple[np.ndarray, np.ndarray]:
        """The matrix columns that a sample may use, and its coefficients (L, k, columns)."""
        track = self.tracks[sample]
        if len(track) == 1:
            return track[0][0].columns, track[0][0].coefs[track[0][1]]
        used = np.zeros(self.problem.matrix.width, bool)
        if all(len(stretch.columns) == len(used) for stretch, _ in track):
            return track[0][0].columns, np.concatenate([each.coefs[row] for each, row in track])
        for stretch, _ in track:
            used[stretch.columns] = True
        place, done = np.cumsum(used) - 1, 0
        coefs = np.zeros((len(self.lams), self.problem.k, used.sum()))
        for stretch, row in track:
            points = stretch.coefs.shape[1]
            coefs[done : done + points, :, place[stretch.columns]] = stretch.coefs[row]
            done += points
        return np.flatnonzero(used), coefs

    def point(self, sample: int, index: int) -> np.ndarray:
        """One solution (k, width), in the solver's own coordinates."""
        result = np.zeros((self.problem.k, self.problem.matrix.width))
        for stretch, row in self.tracks[sample]:
            if index < stretch.coefs.shape[1]:
                result[:, stretch.columns] = stretch.coefs[row, index]
                break
            index -= stretch.coefs.shape[1]
        return result

    def coefs(self, sample: int = 0) -> np.ndarray:
        """(L, k, p), on the data's scale."""
        columns, values = self._gather(sample)
        first = self.problem.first
        result = np.zeros((len(self.lams), self.problem.k, self.problem.p))
        result[..., columns[first:] - first] = values[..., first:]
        return result

    def intercepts(self, sample: int = 0) -> np.ndarray:
        """(L, k), on the data's scale."""
        problem = self.problem
        if not problem.intercept:
            return np.zeros((len(self.lams), problem.k))
        columns, values = self._gather(sample)
        return values[..., 0] - values @ problem.matrix.shift[columns] + problem.working_response[2]

    @cached_property
    def sizes(self) -> np.ndarray:
        return self._gather(0)[1][..., self.problem.first :].any(axis=1).sum(axis=1)

    def linear(
        self, sample: int, rows: np.ndarray | None = None, points: slice = EVERY
    ) -> np.ndarray:
        """The linear predictors (points, k, rows), with the offset."""
        problem, (columns, values) = self.problem, self._gather(sample)
        values = values[points]
        matrix, flat = problem.matrix, values.reshape(len(values) * problem.k, -1)
        rows = np.arange(problem.n) if rows is None else rows
        chosen = slice(None) if len(columns) == matrix.width else columns
        eta = np.empty((len(values), problem.k, len(rows)))
        per_row = matrix.entries / matrix.n if matrix.sparse else len(columns)
        for piece in threads.slices(len(rows), 8 * PANEL / (per_row + 1)):
            part = flat @ matrix.part(rows[piece], chosen).T
            eta[..., piece] = part.reshape(eta[..., piece].shape)
        if not problem.intercept:
            eta += (values @ matrix.shift[columns])[..., None]
        elif problem.family.quadratic:
            eta += problem.working_response[2][:, None]
        if problem.offset is not None:
            eta += problem.offset[rows]
        return eta

    def held_out_rss(self) -> np.ndarray:
        """(m, L): the weighted RSS on the rows that each sample leaves out."""
        work = self.problem.matrix.entries * len(self.lams)
        return np.array(threads.run(self._held_out_rss, range(len(self.tracks)), work))

    def _held_out_rss(self, sample: int) -> np.ndarray:
        problem, track = self.problem, self.tracks[sample]
        if all(stretch.held_out_rss is not None for stretch, _ in track):
            return np.concatenate([stretch.held_out_rss[row] for stretch, row in track])
        rows = np.flatnonzero(~self.samples.train(sample))
        eta = self.linear(sample, rows)
        return problem.family.deviance(problem.y[:, rows], eta, problem.weights[rows])

    def extended(self, lams: np.ndarray) -> "Solution":
        """This path, continued over smaller lambdas."""
        more = self.solve_more(lams=lams, start=self)
        return replace(
            self,
            lams=np.concatenate([self.lams, more.lams]),
            deviance=np.concatenate([self.deviance, more.deviance]),
            tracks=tuple(a + b for a, b in zip(self.tracks, more.tracks)),
        )
