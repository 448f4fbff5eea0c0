"""What the solver asks of a loss."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from penreg.columns import Columns, as_columns
from penreg.solvers.kernels.iterate import State
from penreg.solvers.kernels.quadratic import GramForm
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples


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
        self.size = self.k * self.width  # coordinates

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
        raise NotImplementedError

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
    columns = gram_columns(grams)
    slopes, image, spare = np.zeros((3, len(grams), k * columns.height))
    return GramForm(columns, slopes, image, spare)


def gram_columns(grams: Any) -> Columns:
    if isinstance(grams, np.ndarray):
        return as_columns(grams.reshape(-1, grams.shape[-1]))
    stacked = sp.hstack([sp.csc_array(gram) for gram in grams], format="csc")
    stacked.sort_indices()
    return as_columns(stacked)
