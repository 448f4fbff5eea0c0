"""Least squares on tall data."""

import copy

import numpy as np

from penreg import threads
from penreg.solvers.hessian import products
from penreg.solvers.kernels.iterate import State
from penreg.solvers.losses.base import Loss, gram_form
from penreg.solvers.problem import Problem, Products
from penreg.solvers.samples import Samples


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
