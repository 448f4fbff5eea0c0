"""A family's mean loss on each sample, and the quadratic that stands in for it.

The form of that quadratic follows the data's shape: a Gram matrix where rows outnumber
columns, and the columns themselves otherwise.
"""

import numpy as np

from penreg.matrix import PANEL, SparseMatrix
from penreg.solvers.losses.base import Loss, Points, gram_form
from penreg.solvers.losses.gram import GramLoss
from penreg.solvers.losses.tall import HessianLoss
from penreg.solvers.losses.wide import ColumnLoss
from penreg.solvers.problem import Problem
from penreg.solvers.samples import Samples

__all__ = ["ColumnLoss", "GramLoss", "Loss", "Points", "batch_size", "gram_form", "loss_for"]

LARGEST_GRAM = 3200  # a dense one's side: 80 MB for each sample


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
