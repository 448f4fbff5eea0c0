"""What the pictures of a path show, and those of its errors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from penreg.errors import PenregError, check_choice
from penreg.report import plots
from penreg.report.facts import DecompositionFacts
from penreg.report.overview import CRITERIA
from penreg.report.tuning import measure_name
from penreg.results.arguments import whole_number
from penreg.results.pictures.names import COEFFICIENT, entries, method_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from penreg.results.crossvalidation import CrossValidation
    from penreg.results.path import Path
    from penreg.results.subsets import SubsetPath

RANKINGS = CRITERIA | {"adj_r2": "Adjusted R²"}


def plot_path(
    path: Path, against: str, ax: Axes | None, labels: int, standardize: bool, outcome: Any
) -> Axes:
    check_choice("against", against, ("lambda", "norm", "df"))
    training, penalty, coefs = path._training, path._estimator.facts, path._solution.coefs()
    x, xlabel = path.lams, None
    if against == "norm":
        order = 1 if penalty.alpha > 0 else 2
        penalized = coefs * training.problem.scale if penalty.standardize else coefs
        penalized = np.delete(penalized, penalty.unpenalized, axis=2).reshape(len(coefs), -1)
        x = np.linalg.norm(penalized, order, axis=1)
        xlabel = f"L{order} norm of the {'standardized ' * penalty.standardize}coefficients"
    elif against == "df":
        x, xlabel = path._df, "Effective degrees of freedom"
        if np.isnan(x).any():
            raise PenregError("This model is too large to find its df. Plot against 'lambda'.")
    if standardize:
        coefs = coefs * training.problem.scale
    rows, names, subject = entries(training.outcome, training.blueprint.columns, outcome)
    return plots.draw_path(
        ax,
        x,
        coefs[:, rows].reshape(len(coefs), -1),
        names,
        path.sizes,
        labels=whole_number("labels", labels, 0),
        title=f"{method_name(training.method)} path{subject}",
        xlabel=xlabel,
        ylabel=COEFFICIENT[bool(standardize)],
    )


def plot_subsets(path: SubsetPath, by: str, ax: Axes | None) -> Axes:
    table = path.table
    check_choice("by", by, ("size", *(name for name in RANKINGS if name in table)))
    if by == "size":
        ticks, xlabel = [str(size) for size in table["size"]], "Subset size"
    else:
        table = table.dropna(subset=by).sort_values(by, ascending=by != "adj_r2", kind="stable")
        if table.empty:
            raise PenregError(f"by={by!r} has no value for these subsets. Use by='size'.")
        ticks = [f"{value:.5g} ({size})" for value, size in zip(table[by], table["size"])]
        xlabel = f"{RANKINGS[by]} (and size), best first"
    return plots.draw_subsets(
        ax,
        path._solution.chosen()[table.index],
        table["proven"].to_numpy(),
        path._units,
        ticks,
        title="What each subset holds",
        xlabel=xlabel,
        ylabel=path._estimator.facts.unit.capitalize(),
    )


def plot_cv(cv: CrossValidation, ax: Axes | None) -> Axes:
    return plots.draw_cv(
        ax,
        cv._candidates,
        cv._chosen,
        title=f"{method_name(cv.path._training.method)}, {cv._validator.folds.count}-fold CV",
        ylabel=f"CV {measure_name(cv.measure)}, ± 1 SE",
    )


def plot_decomposition(facts: DecompositionFacts, ax: Axes | None) -> Axes:
    title = f"{method_name(facts.model.method)}: bias and variance"
    return plots.draw_decomposition(ax, facts, title=title)
