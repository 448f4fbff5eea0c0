"""A family's mean loss on each sample, and the quadratic that stands in for it.

The form of that quadratic follows the data's shape: a Gram matrix where rows outnumber
columns, and the columns themselves otherwise.
"""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from penreg import threads
from penreg.columns import Columns, as_columns
from penreg.families import Curvature
from penreg.matrix import EVERY, PANEL, Index, SparseMatrix
from penreg.solvers.hessian import fill_hessians, hessian, products
from penreg.solvers.kernels.iterate import State, predict
from penreg.solvers.kernels.quadratic import ColumnForm, GramForm
from penreg.solvers.problem import Problem, Products
from penreg.solvers.samples import Samples

LARGEST_GRAM = 3200  # a dense one's side: 80 MB for each sample


class Points(NamedTuple):
    coefs: Any  # (m, points, k width), or wide ridge's `DualPaths`
    deviance: np.ndarray  # (points,) of sample 0
    held_out_rss: np.ndarray | None  # (m, points), where least squares has it at hand

    def first(self, count: int) -> "Points":
        rss = None if self.held_out_rss is None else self.held_out_rss[:, :count]
        return Points(self.coefs[:, :count], self.deviance[:count], rss)


class Loss:
    """Holds each sample's `total` weight, and its columns' `mean` and `variance` (m, width)."""

    form: Any
    total: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    response_scale: np.ndarray
    start: np.ndarray  # (m, k) first intercepts
    floor: np.ndarray  # (m,) the size of a row's gradient there
    growth: np.ndarray  # and of its curvature
    column_cost: float  # of one coordinate's step
    screened = False  # whether the gradient off the working set needs its own pass
    refresh_cost = np.inf  # of new curvature, in evaluations

    def __init__(self, problem: Problem, samples: Samples) -> None:
        self.problem, self.samples = problem, samples
        self.m, self.k, self.width = samples.m, problem.k, problem.matrix.width

    @cached_property
    def rms(self) -> np.ndarray:
        """(m, k width): each coordinate's column, as a root mean square."""
        return np.tile(np.sqrt(self.variance + self.mean**2), self.k)

    def separated(self) -> bool:
        """Whether, where last evaluated, any sample's classes or events are told apart."""
        return False

    def overflows(self) -> bool:
        """Whether a Cox model's risks have grown too far apart to compute, as under separation."""
        return False

    def twin(self) -> "Loss":
        """The same loss, for a second solver."""
        return loss_for(self.problem, self.samples)

    def evaluate(self, which: np.ndarray, state: State) -> None:
        """Make the form's slopes exact at these samples' coefficients."""
        raise NotImplementedError

    def refresh(self, which: np.ndarray, urgent: bool) -> np.ndarray:
        """Renew the curvature where last evaluated. Returns the samples that it was done for."""
        raise NotImplementedError

    def deviance(self, coefs: np.ndarray) -> np.ndarray:
        """Sample 0's, for the points (points, k width) just solved."""
        raise NotImplementedError

    def held_out_rss(self, coefs: np.ndarray) -> np.ndarray | None:
        return None

    def measured(self, coefs: np.ndarray) -> Points:
        """The points just solved, with their errors."""
        return Points(coefs, self.deviance(coefs[0]), self.held_out_rss(coefs))


def gram_form(grams: Any, k: int) -> GramForm:
    columns = _gram_columns(grams)
    slopes, image, spare = np.zeros((3, len(grams), k * columns.height))
    return GramForm(columns, slopes, image, spare)


def _gram_columns(grams: Any) -> Columns:
    if isinstance(grams, np.ndarray):
        return as_columns(grams.reshape(-1, grams.shape[-1]))
    stacked = sp.hstack([sp.csc_array(gram) for gram in grams], format="csc")
    stacked.sort_indices()
    return as_columns(stacked)


def _products(problem: Problem, samples: Samples, dense: bool) -> Products:
    """The problem keeps them for later solves: the folds' too, if smaller than the data."""
    if problem.products and (samples is problem.products.samples or samples.m == 1):
        return problem.products if samples.m > 1 else problem.products.whole()
    y, weights = problem.working_response[0], problem.weights
    grams, cross = products(problem.matrix, samples, weights, y, dense)
    total = samples.sums(weights)
    for gram, weight in zip(grams, total):
        gram *= 1 / weight
    square = samples.sums(weights * np.square(y).sum(axis=0)) / total
    found = Products(samples, grams, cross / total[:, None, None], total, square)
    problem.products = found if samples.m * problem.matrix.width < problem.n else found.whole()
    return found


class GramLoss(Loss):
    """Least squares from each sample's cross-products alone: the rows are read once."""

    def __init__(self, problem: Problem, samples: Samples, dense: bool) -> None:
        super().__init__(problem, samples)
        _, self.grams, self.cross, self.total, self.square = _products(problem, samples, dense)
        self.form = gram_form(self.grams, self.k)
        self.column_cost = len(self.form.gram.data) / (self.m * self.width)
        if problem.intercept:
            if dense:
                self.mean, second = self.grams[:, 0], np.einsum("sjj->sj", self.grams)
            else:
                self.mean = np.vstack([gram[[0]].toarray() for gram in self.grams])
                second = np.array([gram.diagonal() for gram in self.grams])
            self.variance = second - self.mean**2
            self.variance[self.variance < 1e-12 * second] = 0
            self.start = self.cross[:, :, 0]
        else:
            self.mean, self.variance = problem.matrix.moments(
                samples.masks() * problem.weights / self.total[:, None]
            )
            self.start = np.zeros((self.m, self.k))
        self.response_scale = problem.response_scales(self.start[:, 0], self.square)
        self.floor, self.growth = np.sqrt(self.square), np.ones(self.m)

    def evaluate(self, which: np.ndarray, state: State) -> None:
        """The past's slopes too: extrapolating from a mix would compound their rounding."""
        coefs = np.concatenate([state.coefs[:, None], state.past_coefs], axis=1)
        rows = coefs.reshape(self.m, -1, self.width)

        def exact(s: int) -> None:
            slopes = (rows[s] @ self.grams[s]).reshape(coefs[s].shape) - self.cross[s].ravel()
            self.form.slopes[s], state.past_slopes[s] = slopes[0], slopes[1:]

        threads.run(exact, which.tolist(), len(which) * self.width * self.column_cost)

    def twin(self) -> Loss:
        twin = copy.copy(self)
        twin.form = gram_form(self.grams, self.k)
        return twin

    def _rss(self, s: int, coefs: np.ndarray) -> np.ndarray:
        rows = coefs.reshape(-1, self.width)
        terms = (rows @ self.grams[s]).reshape(len(coefs), -1) - 2 * self.cross[s].ravel()
        return self.total[s] * (self.square[s] + np.einsum("lj,lj->l", terms, coefs))

    def deviance(self, coefs: np.ndarray) -> np.ndarray:
        return np.maximum(self._rss(0, coefs), 0)

    def held_out_rss(self, coefs: np.ndarray) -> np.ndarray | None:
        """From the cross-products, unless there are so few rows that they are quicker."""
        problem = self.problem
        if self.m == 1 or (problem.matrix.entries < self.m * self.width * self.column_cost):
            return None
        flat = coefs.reshape(-1, coefs.shape[-1])
        work = flat.size * self.column_cost
        own = threads.run(lambda s: self._rss(s, coefs[s]), range(self.m), work)
        pieces = np.array_split(flat, self.m) if work > 10 * threads.WORTH_A_THREAD else [flat]
        whole = np.concatenate(threads.run(lambda piece: self._rss(0, piece), pieces, work))
        return np.maximum(whole.reshape(self.m, -1) - own, 0)


class RowLoss(Loss):
    """Any family, evaluated on the rows. `eta` begins with sample 0's linear predictors."""

    eta: np.ndarray

    def __init__(self, problem: Problem, samples: Samples) -> None:
        super().__init__(problem, samples)
        self.family, self.matrix, self.masks = problem.family, problem.matrix, samples.masks()
        self.y, offset, _ = problem.working_response
        self.offset = np.zeros(problem.n) if offset is None else offset
        self.total = np.array([problem.weights[mask].sum() for mask in self.masks])
        self.whole = problem.weights / self.total[0]  # sample 0's shares
        self.mean, self.variance = np.empty((2, self.m, self.width))
        self.start = np.zeros((self.m, self.k))
        self.response_scale, self.floors, self.floor, self.growth = np.empty((4, self.m))
        for some in self._few_at_a_time(self.m):
            self._describe(some)

    def _few_at_a_time(self, count: int) -> list[slice]:
        """Runs of samples whose numbers for every row are few beside the matrix's."""
        room = max(PANEL, self.matrix.entries / 32)
        return threads.slices(count, room // (self.k * self.problem.n))

    def shares(self, which: Index) -> np.ndarray:
        """These samples' weights for the rows, which sum to one."""
        return self.masks[which] * self.problem.weights / self.total[which, None]

    def predictors(self, which: Index) -> np.ndarray:
        """These samples' linear predictors (samples, k, n), where last evaluated."""
        raise NotImplementedError

    def _describe(self, some: slice) -> None:
        problem, family, y, shares = self.problem, self.family, self.y, self.shares(some)
        self.mean[some], self.variance[some] = self.matrix.moments(shares)
        if problem.intercept:
            self.start[some] = family.start(y, self.offset, shares)
        self.response_scale[some] = problem.response_scales(shares @ y[0], shares @ y[0] ** 2)
        self.floors[some] = family.floor(y, shares)
        at_start = y, self.start[some, :, None] + self.offset, shares
        self.floor[some] = np.abs(family.gradient(*at_start)).sum(axis=(1, 2))
        self.growth[some] = family.curvature(*at_start).diagonal.sum(axis=(1, 2))
        if not family.quadratic:  # the mean is rounded even where it equals the response
            self.floor[some] = np.maximum(self.floor[some], self.growth[some])

    def deviance(self, coefs: np.ndarray) -> np.ndarray:
        loss = self.family.loss(self.y, self.eta[:1], self.whole)
        return np.maximum(2 * self.total[0] * (loss - self.floors[0]), 0)

    def _excess(self, predictors: Callable[[slice], np.ndarray]) -> np.ndarray:
        """Each sample's loss above the saturated model's."""
        runs = self._few_at_a_time(self.m)
        losses = [self.family.loss(self.y, predictors(some), self.shares(some)) for some in runs]
        return np.concatenate(losses) - self.floors

    @cached_property
    def _null_excess(self) -> np.ndarray:
        return self._excess(lambda some: self.start[some, :, None] + self.offset)

    def separated(self) -> bool:
        if not self.family.separable:
            return False
        return bool(np.any(self._excess(self.predictors) < 0.01 * self._null_excess))

    def overflows(self) -> bool:
        if self.family.by_row:
            return False
        return any(np.ptp(self.predictors(some)) > 250 for some in self._few_at_a_time(self.m))


class HessianLoss(RowLoss):
    """Tall data: exact gradients, with Hessians that are kept while they serve.

    With many rows for each column, the folds' fits are so alike that the curvature of the
    whole data's fit serves them all, and one pass gives every Hessian.
    """

    def __init__(self, problem: Problem, samples: Samples, dense: bool) -> None:
        super().__init__(problem, samples)
        size = self.k * self.width
        self.dense, self.coefs = dense, np.zeros((self.m, size))
        self.eta = self.start[:1, :, None] + self.offset
        self.enlargement = self.total[0] / self.total[:, None]  # from `whole` to a sample's shares
        self.grams: Any = (
            np.zeros((self.m, size, size)) if dense else [sp.csc_array((size, size))] * self.m
        )
        self.form = gram_form(self.grams, 1)
        self.shared = self.family.by_row and problem.n >= 12 * self.width
        self.column_cost = size if dense else self.k * self.matrix.entries / problem.n

    @cached_property
    def refresh_cost(self) -> float:  # type: ignore[override]
        """From rough nanoseconds for each."""
        n, entries, size = self.problem.n, self.matrix.entries, self.k * self.width
        slow = 12 if self.matrix.sparse else 1
        step = (
            self.m * (self.k * (0.07 * slow * entries + 6 * n) + 0.6 * size * self.column_cost)
            + 1e5
        )
        one = self.k * (self.k + 1) / 2 * (entries * (1 + 0.025 * slow**2 * entries / n) + 1e5)
        passes = 1 if self.shared else self.m * (1 if self.family.by_row else 2.5)
        return (passes * one + self.m * size * self.column_cost * (size / 120 + 3)) / step

    def predictors(self, which: Index) -> np.ndarray:
        eta = self.matrix.times(self.coefs[which].reshape(-1, self.width))
        return eta.reshape(-1, self.k, self.problem.n) + self.offset

    def evaluate(self, which: np.ndarray, state: State) -> None:
        if self.family.by_row:
            self._evaluate(which, state)
            return
        for some in self._few_at_a_time(len(which)):
            self._evaluate(which[some], state)

    def _evaluate(self, which: np.ndarray, state: State) -> None:
        matrix, count = self.matrix, len(which)
        chosen = EVERY if count == self.m else which
        self.coefs[chosen] = state.coefs[chosen]
        coefs = state.coefs[chosen].reshape(count * self.k, -1)

        def slopes(eta: np.ndarray, rows: slice) -> np.ndarray:
            eta = eta.reshape(count, self.k, -1)
            if self.problem.working_response[1] is not None:
                eta += self.offset[rows]
            if which[0] == 0:
                self.eta[0, :, rows] = eta[0]
            weights = self.masks[chosen, rows] * self.whole[rows]
            return self.family.gradient(self.y[:, rows], eta, weights).reshape(len(coefs), -1)

        if self.family.by_row:
            gradient = matrix.round_trip(coefs, slopes)
        else:
            gradient = matrix.transposed_times(slopes(matrix.times(coefs), EVERY))
        self.form.slopes[chosen] = gradient.reshape(count, -1) * self.enlargement[chosen]

    def refresh(self, which: np.ndarray, urgent: bool) -> np.ndarray:
        if self.shared and not urgent:
            which = np.arange(self.m)
            curvature = self.family.curvature(self.y, self.eta[0], self.problem.weights)
            fill_hessians(self.matrix, self.samples, curvature, self.grams)
            for gram, total in zip(self.grams, self.total.tolist()):
                gram *= 1 / total
        else:
            for some in self._few_at_a_time(len(which)):
                self._renew(which[some])
        if not self.dense:
            self.form = self.form._replace(gram=_gram_columns(self.grams))
        return which

    def _renew(self, which: np.ndarray) -> None:
        """Give these samples Hessians of their own."""

        def one(task: tuple[int, np.ndarray, np.ndarray]) -> None:
            s, *at = task
            self.grams[s] = hessian(self.matrix, self.family.curvature(self.y, *at), self.dense)

        work = len(which) * self.matrix.entries * self.width / 4
        threads.run(one, list(zip(which, self.predictors(which), self.shares(which))), work)


class ColumnLoss(RowLoss):
    """Wide data: only the working set's columns are read, except to check the others."""

    screened = True

    def __init__(self, problem: Problem, samples: Samples) -> None:
        super().__init__(problem, samples)
        self.weights, self.eta = self.shares(EVERY), self.start[:, :, None] + self.offset
        slopes, image, change = np.zeros((3, self.m, self.k * problem.n))
        scratch = np.empty((self.m, 2 * problem.n + 2))
        panel = np.zeros((self.m, 4 if self.matrix.sparse else 16, slopes.shape[1]))
        self.form = ColumnForm(
            self.matrix.columns, self._curvature(EVERY), slopes, image, change, scratch, panel
        )
        self.column_cost = self.matrix.entries / self.width * (4 if self.matrix.sparse else 1)
        if not self.family.quadratic:
            self.refresh_cost = 2.0

    def predictors(self, which: Index) -> np.ndarray:
        return self.eta[which]

    def _curvature(self, which: Index) -> Curvature:
        eta = self.eta[which]
        return self.family.curvature(self.y, eta, self.weights[which])._stacked(len(eta))

    def evaluate(self, which: np.ndarray, state: State) -> None:
        self.eta[which] = self.offset
        work = state.working_size[0] * self.column_cost / 4
        threads.share(predict, which, work, self.form, state, self.eta.reshape(self.m, -1))
        slopes = self.family.gradient(self.y, self.eta[which], self.weights[which])
        self.form.slopes[which] = slopes.reshape(len(which), -1)

    def held_out_rss(self, coefs: np.ndarray) -> np.ndarray | None:
        if not self.family.quadratic:
            return None
        left_out = (self.weights == 0) * self.problem.weights
        return 2 * self.family.loss(self.y, self.eta, left_out)[:, None]

    def complete(self, which: np.ndarray, state: State) -> None:
        """Extend the gradient from the working set to every coordinate."""
        slopes = self.form.slopes[which].reshape(-1, self.problem.n)
        state.gradient[which] = self.matrix.transposed_times(slopes).reshape(len(which), -1)

    def refresh(self, which: np.ndarray, urgent: bool) -> np.ndarray:
        for kept, fresh in zip(self.form.curvature[:4], self._curvature(which)):
            kept[which] = fresh
        return which


def loss_for(problem: Problem, samples: Samples) -> Loss:
    matrix, quadratic = problem.matrix, problem.family.quadratic
    if quadratic:
        dense = matrix.width <= min(max(problem.n, 250), LARGEST_GRAM)
    else:
        dense = (
            matrix.width <= max(problem.n / 3.5, 60) and problem.k * matrix.width <= LARGEST_GRAM
        )
    sparse = (
        isinstance(matrix, SparseMatrix)
        and problem.family.by_row
        and matrix.width > 500
        and matrix.width < problem.n
        and problem.k * matrix.gram_entries < matrix.entries
    )
    if not (dense or sparse):
        return ColumnLoss(problem, samples)
    return (GramLoss if quadratic else HessianLoss)(problem, samples, dense=not sparse)


def batch_size(problem: Problem) -> int:
    """How many samples to solve at once, in about a gigabyte."""
    side = min(problem.k * problem.matrix.width, 2 * problem.k * problem.n, LARGEST_GRAM)
    each = 3 * side**2 + problem.k * (4 * problem.n + 30 * problem.matrix.width)
    return int(np.clip(1024 * PANEL / each, 11, 64))
