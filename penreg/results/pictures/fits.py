"""What the pictures of one Fit show."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from penreg.errors import PenregError, check_choice
from penreg.report import plots
from penreg.results.arguments import check_names, whole_number
from penreg.results.origin import Origin
from penreg.results.outcome import Outcome
from penreg.results.pictures.names import (
    COEFFICIENT,
    entries,
    method_name,
    outcome_labels,
    position,
    predictors,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from penreg.results.fit import Fit

VARIANCE_POWERS = {"poisson": 1, "gamma": 2}  # a row's variance grows as this power of its mean


def plot_fit(fit: Fit, kind: str, ax: Axes | None, **options: Any) -> Axes:
    check_choice("kind", kind, tuple(KINDS))
    known = list(inspect.signature(KINDS[kind]).parameters)[2:]
    check_names(options, known, "plot")
    return KINDS[kind](fit, ax, **options)


def _coefficients(
    fit: Fit, ax: Axes | None, top: int = 25, standardize: bool = True, outcome: Any = None
) -> Axes:
    source, point = fit._source, fit._point
    scale = source.training.problem.scale if isinstance(source, Origin) else source.facts.scales
    standardize = bool(standardize) and scale is not None
    scale = scale if standardize else np.ones(point.coefs.shape[1])
    rows, names, subject = entries(fit._outcome, fit._blueprint.columns, outcome)
    values, errors, xlabel = (point.coefs * scale)[rows].ravel(), None, COEFFICIENT[standardize]
    shown = np.flatnonzero(values)
    if point.classical is not None:
        limits = fit.conf_int().to_numpy().reshape(len(point.coefs), -1, 2)
        half = np.diff(limits[:, int(fit._intercept) :])[..., 0] / 2
        errors, xlabel = (half * scale)[rows].ravel()[shown], f"{xlabel}, with 95% interval"
    return plots.draw_bars(
        ax,
        [names[j] for j in shown],
        values[shown],
        title=_fit_title(fit) + subject,
        xlabel=xlabel,
        top=whole_number("top", top, 1),
        errors=errors,
    )


def _geometry(fit: Fit, ax: Axes | None, columns: Sequence[str] | None = None) -> Axes:
    origin, names = fit._origin("The geometry"), fit._blueprint.columns
    problem, penalty = origin.training.problem, getattr(origin.estimator, "penalty", None)
    if penalty is None or fit.lam is None or fit.family != "gaussian" or problem.k > 1:
        raise PenregError(
            "The geometry needs a ridge, lasso or elastic net of one Gaussian response."
        )
    special = (penalty.groups, penalty.concavity, penalty.adaptive)
    if penalty.bounded or penalty.lasso_share < 1 or any(each is not None for each in special):
        raise PenregError("The geometry needs a plain ridge, lasso or elastic net, without bounds.")
    chosen = list(names) if columns is None else np.atleast_1d(columns).tolist()
    if len(chosen) != 2:
        raise PenregError("The geometry shows two columns. Name them, as in columns=['a', 'b'].")
    pair = [position("columns", name, names) for name in chosen]
    factors, spread = penalty.rescaled_factors[pair], problem.scale[pair]
    scale = spread if penalty.standardize else np.ones(2)
    x = problem.columns(pair) - problem.intercept * problem.center[pair]
    gram = (x.T * problem.weights) @ x
    if not (factors * spread).all() or gram[0, 1] ** 2 > (1 - 1e-10) * gram[0, 0] * gram[1, 1]:
        raise PenregError("The geometry needs two penalized columns that vary, and not as one.")
    coefs = fit._point.coefs[0, pair]
    least = coefs + np.linalg.solve(gram, (problem.y - origin.eta)[0] * problem.weights @ x)
    l1, l2 = penalty.strengths(problem.weights.sum(), problem.response_scale, True)
    gram /= np.outer(scale, scale)
    unit = ", per SD" * penalty.standardize
    return plots.draw_geometry(
        ax,
        plots.Plane(gram, least * scale, coefs * scale, l1 * factors, l2 * factors),
        title=_fit_title(fit) + ", other columns held fixed" * (problem.p > 2),
        xlabel=f"Coefficient of {chosen[0]}{unit}",
        ylabel=f"Coefficient of {chosen[1]}{unit}",
    )


class Rows(NamedTuple):
    """The rows on which predictions are judged, and what to call them."""

    y: np.ndarray
    eta: np.ndarray
    weights: np.ndarray
    name: str

    @classmethod
    def of(cls, fit: Fit, new: Any, y: Any, unseen: str, offset: Any) -> Rows:
        if new is None:
            if y is not None or offset is not None:
                raise PenregError("y= and offset= describe new rows. Give those as new=.")
            origin = fit._rows("Without new=, this picture")
            problem = origin.training.problem
            return cls(problem.y, origin.eta, problem.weights, "in-sample")
        return cls(*fit._predictor(unseen, offset).require_observed(new, y), "on the given rows")


def _residuals(
    fit: Fit,
    ax: Axes | None,
    new: Any = None,
    y: Any = None,
    outcome: Any = None,
    unseen: str = "error",
    offset: Any = None,
) -> Axes:
    rows, model = Rows.of(fit, new, y, unseen, offset), fit._outcome
    row = predictors(model, outcome)[0]
    residuals = model.residuals(rows.y, rows.eta, rows.weights)[row]
    if fit.family == "cox":
        fitted, xlabel, ylabel = rows.eta[0], "Linear predictor", "Martingale residual"
    else:
        fitted, ylabel = model.mean(rows.eta)[row], "Observed less fitted"
        subject = outcome_labels(model)[row] if model.labels else model.name
        xlabel = f"Fitted {'probability of ' * model.classifies}{subject}"
        if power := VARIANCE_POWERS.get(fit.family):
            residuals = residuals / np.maximum(fitted, 1e-300) ** (power / 2)
            ylabel = "Pearson residual"
    return plots.draw_residuals(
        ax,
        fitted,
        residuals,
        rows.weights,
        title=f"Residuals, {rows.name}",
        xlabel=xlabel,
        ylabel=ylabel,
    )


def _roc(
    fit: Fit,
    ax: Axes | None,
    new: Any = None,
    y: Any = None,
    outcome: Any = None,
    unseen: str = "error",
    offset: Any = None,
) -> Axes:
    _need_classes(fit, "roc")
    rows = Rows.of(fit, new, y, unseen, offset)
    title = f"ROC{' against the rest' * fit._outcome.several}, {rows.name}"
    return plots.draw_roc(ax, *_classes(fit._outcome, rows, outcome), title=title)


def _calibration(
    fit: Fit,
    ax: Axes | None,
    new: Any = None,
    y: Any = None,
    outcome: Any = None,
    bins: int = 10,
    unseen: str = "error",
    offset: Any = None,
) -> Axes:
    _need_classes(fit, "calibration")
    rows, bins = Rows.of(fit, new, y, unseen, offset), whole_number("bins", bins, 1)
    classes = _classes(fit._outcome, rows, outcome)
    return plots.draw_calibration(ax, *classes, bins=bins, title=f"Calibration, {rows.name}")


KINDS: dict[str, Callable[..., Axes]] = {
    "coefficients": _coefficients,
    "residuals": _residuals,
    "roc": _roc,
    "calibration": _calibration,
    "geometry": _geometry,
}


def _need_classes(fit: Fit, kind: str) -> None:
    if not fit._outcome.classifies:
        raise PenregError(f"kind={kind!r} needs classes, and this fit is {fit.family}.")


def _classes(
    model: Outcome, rows: Rows, outcome: Any
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """The classes shown, with their observed shares, their probabilities, and the weights."""
    shown = predictors(model, outcome)
    names = [f"{model.name} = {outcome_labels(model)[row]}" for row in shown]
    return names, rows.y[shown], model.mean(rows.eta)[shown], rows.weights


def _fit_title(fit: Fit) -> str:
    return method_name(fit._source.method) + ("" if fit.lam is None else f" at λ = {fit.lam:.4g}")
