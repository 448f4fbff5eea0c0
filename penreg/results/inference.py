"""Estimates, tests and intervals that allow for the selection of the other terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.errors import PenregError, check_choice
from penreg.inference.controls import Selector
from penreg.inference.double import estimate, select_controls
from penreg.inference.estimates import Estimates
from penreg.inference.split import split_estimates
from penreg.report import Summary
from penreg.report.facts import PenaltyFacts
from penreg.report.inference import METHODS, RULES, InferenceFacts, summarize_inference
from penreg.report.strings import listing
from penreg.results.arguments import listed, number, whole_number
from penreg.results.public import public
from penreg.results.training import Training
from penreg.solvers.unpenalized import Separation

DEFAULT_SPLITS = 50
FEWEST = {"double": 4, "split": 8}  # rows or clusters


@public
@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    """Made by `Model.infer`, under statsmodels' names."""

    _facts: InferenceFacts

    @classmethod
    def run(
        cls,
        training: Training,
        penalty: PenaltyFacts,
        terms: Any,
        method: str,
        select: str | None,
        cluster: Any,
        splits: Any,
        rng: np.random.Generator,
    ) -> "Inference":
        check_choice("method", method, tuple(METHODS))
        _check_supported(training, penalty)
        problem, targets = training.problem, _targets(training, terms, method)
        rule = ("cv" if targets is None else "plugin") if select is None else select
        check_choice("select", rule, tuple(RULES))
        clusters = _clusters(training, cluster, method)
        selector, nothing = Selector(rule, clusters, rng), np.empty(0, np.intp)
        free = np.array(penalty.unpenalized, np.intp)
        free = free if targets is None else np.setdiff1d(free, targets)
        controls, separated = nothing, 0
        if targets is not None and method == "double":
            if splits is not None:
                raise PenregError("splits= belongs to method='split'.")
            controls, estimates = _double(training, targets, free, selector)
        else:
            count = whole_number("splits", DEFAULT_SPLITS if splits is None else splits, 1)
            estimates, separated = split_estimates(problem, targets, free, selector, count)
        facts = InferenceFacts(
            training.facts,
            method,
            rule,
            columns=np.arange(problem.p) if targets is None else targets,
            estimates=estimates,
            adjusted=targets is None,
            kept=free,
            controls=controls,
            clusters=None if clusters is None else int(clusters.max()) + 1,
            separated=separated,
        )
        return cls(facts)

    @property
    def params(self) -> pd.Series:
        """Over splits, the median of those that tested the column, and NaN if none did."""
        return self._named(self._facts.estimates.params)

    @property
    def bse(self) -> pd.Series:
        """Robust standard errors. Over splits, the median of those on half of the rows."""
        return self._named(self._facts.estimates.bse)

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided. Adjusted for multiplicity only where no terms were named."""
        return self._named(self._facts.estimates.pvalues)

    @property
    def controls(self) -> list[str]:
        """The columns that double selection chose, without the unpenalized ones."""
        return self._facts.names(self._facts.controls)

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """The values that the test behind `pvalues` keeps, in the columns `lower` and `upper`."""
        lower, upper = self._facts.estimates.interval(number("level", level, 0.5, 1 - 1e-12))
        return pd.DataFrame({"lower": self._named(lower), "upper": self._named(upper)})

    def summary(self, full: bool = False) -> Summary:
        return summarize_inference(self._facts, full)

    def __repr__(self) -> str:
        pvalues = self.pvalues
        return (
            f"<Inference {self._facts.method}: {(pvalues < 0.05).sum()} of {len(pvalues)} "
            "columns with p < 0.05>"
        )

    def _named(self, values: np.ndarray) -> pd.Series:
        return pd.Series(values, self._facts.names(self._facts.columns))


def _check_supported(training: Training, penalty: PenaltyFacts) -> None:
    family = training.outcome.family
    if family not in ("gaussian", "binomial") or training.problem.k > 1:
        what = "several responses" if family == "gaussian" else f"the {family} family"
        raise PenregError(
            f"infer() supports linear and logistic models of one response, not {what}. "
            "glm() tests a model whose terms were chosen in advance."
        )
    if penalty.bounded:
        raise PenregError("infer() cannot keep estimates within bounds. Leave out bounds=.")


def _targets(training: Training, terms: Any, method: str) -> np.ndarray | None:
    if terms is None and method == "split":
        return None
    if not (names := listed(terms)):
        raise PenregError(
            "Name the terms to test, as in infer('treatment'), or test every column with "
            "infer(method='split')."
        )
    return pd.unique(np.concatenate([training.blueprint.locate(name, "terms") for name in names]))


def _clusters(training: Training, cluster: Any, method: str) -> np.ndarray | None:
    codes = None if cluster is None else pd.factorize(training.rows.align(cluster, "cluster"))[0]
    count, unit = (training.problem.n, "rows") if codes is None else (codes.max() + 1, "clusters")
    if count < FEWEST[method]:
        raise PenregError(f"method={method!r} needs {FEWEST[method]} {unit} or more, not {count}.")
    return codes


def _double(
    training: Training, targets: np.ndarray, free: np.ndarray, selector: Selector
) -> tuple[np.ndarray, Estimates]:
    """The selected controls and the estimates, or the reason why there are none."""
    problem, names = training.problem, np.array(training.blueprint.columns, object)
    _check_room(training, len(targets) + len(free))
    try:
        controls = select_controls(problem, targets, free, selector)
        _check_room(training, len(targets) + len(free) + len(controls))
        estimates = estimate(problem, targets, np.r_[free, controls], selector.clusters)
    except Separation as error:
        raise PenregError(
            f"The classes are separated by {listing(names[list(error.columns)].tolist(), 120)}, so "
            "the logistic fit behind the tests does not exist. Drop or merge such columns."
        ) from None
    if (aliased := np.isnan(estimates.params)).any():
        raise PenregError(
            f"No effect of {listing(names[targets[aliased]].tolist(), 120)} can be told apart: it "
            "is constant, or a combination of other columns. Drop those that repeat it; a factor "
            "needs a baseline, so contrasts='treatment'."
        )
    if not (tested := estimates.tested[0]).all():
        raise PenregError(
            f"{listing(names[targets[~tested]].tolist(), 120)} has no standard error: the fit is "
            "exact, or the estimate rests on one row or cluster. Merge rare levels, or drop "
            "columns that determine it in all the other rows."
        )
    return controls, estimates


def _check_room(training: Training, columns: int) -> None:
    if columns + 1 >= training.problem.n:
        raise PenregError(
            f"The tested terms and their controls make {columns} columns, too many for "
            f"{training.problem.n} rows. Name fewer terms at a time, or use method='split'."
        )
