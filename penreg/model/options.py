"""The constructors' options: checked, then turned into a penalty or a search."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from penreg.design import Blueprint
from penreg.errors import PenregError, check_choice
from penreg.families import FAMILIES
from penreg.model.subsets import SubsetSearch
from penreg.penalties import Penalty
from penreg.results.arguments import check_names, listed, number, numbers, switch, whole_number

Kind = TypeVar("Kind", bound="Options")

# Options that only some constructors have, and which those are.
SPECIAL = {
    "relax": "lasso() and elastic_net()",
    "gamma": "mcp() and scad(); a relaxed lasso's blend is relax=",
    "join": "group_lasso()",
}


@dataclass(frozen=True)
class Options:
    """What every constructor takes."""

    x: Any = None
    y: Any = None
    family: str | None = None
    weights: Any = None
    offset: Any = None
    missing: str = "drop"
    contrasts: str = "treatment"

    @classmethod
    def parse(cls: type[Kind], method: str, given: dict[str, Any]) -> Kind:
        known = [field.name for field in fields(cls)]
        for name in given:
            if name in SPECIAL:
                raise PenregError(f"{method}() has no option {name!r}. It is for {SPECIAL[name]}.")
            if name == "groups" and method == "group_lasso":
                raise PenregError(
                    "Each term is a group, and join={name: [terms or columns]} makes others. "
                    "To keep groups of rows in one fold, use model.cv(groups=...)."
                )
            if name not in known and name in PenalizedOptions.__dataclass_fields__:
                raise PenregError(
                    f"{method}() has no penalty, so no option {name!r}. Use ridge() or lasso()."
                )
        check_names(given, known, method)
        return cls(**given)

    def __post_init__(self) -> None:
        if self.family is not None:
            check_choice("family", self.family, tuple(FAMILIES))


@dataclass(frozen=True)
class TunedOptions(Options):
    """What every model with something to choose takes."""

    standardize: bool = True
    unpenalized: Any = None
    convention: str = "glmnet"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("convention", self.convention, ("glmnet", "textbook"))
        switch("standardize", self.standardize)

    def free_columns(self, blueprint: Blueprint) -> np.ndarray:
        """For each column, whether it is always in and unshrunk."""
        free = np.zeros(len(blueprint.columns), bool)
        for name in listed(self.unpenalized):
            if str(name) != "Intercept" or name in blueprint.columns:
                free[blueprint.locate(name, "unpenalized")] = True
        return free


@dataclass(frozen=True)
class SubsetOptions(TunedOptions):
    method: str = "exhaustive"
    by: str = "column"
    max_size: int | None = None
    effort: float = 60

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("method", self.method, ("exhaustive", "forward", "backward"))
        check_choice("by", self.by, ("column", "term"))
        if number("effort", self.effort) <= 0:
            raise PenregError(f"effort must be a positive number of seconds, not {self.effort!r}.")
        if self.max_size is not None:
            whole_number("max_size", self.max_size, 1)

    def search(self, blueprint: Blueprint) -> SubsetSearch:
        free = self.free_columns(blueprint)
        groups = [(term.name, np.array(term.columns, int)) for term in blueprint.terms]
        if self.by == "column":
            groups = [(name, np.array([j])) for j, name in enumerate(blueprint.columns)]
        units = {name: rest for name, columns in groups if len(rest := columns[~free[columns]])}
        if not units:
            raise PenregError(
                "The model has no predictor to select. Add one, or use ols() or glm()."
            )
        return SubsetSearch(
            self.method,
            self.by,
            units,
            np.flatnonzero(free),
            self.max_size,
            self.effort,
            self.convention,
        )


@dataclass(frozen=True)
class PenalizedOptions(TunedOptions):
    penalty_factor: Any = None
    bounds: Any = None
    tol: float = 1e-4

    def __post_init__(self) -> None:
        super().__post_init__()
        number("tol", self.tol, 1e-12, 1)

    def penalty(self, blueprint: Blueprint, p: int, alpha: float) -> Penalty:
        lower, upper = self._limits(blueprint, p)
        factors = self._factors(blueprint, p)
        return Penalty(factors, alpha, lower, upper, bool(self.standardize), self.convention)

    def _factors(self, blueprint: Blueprint, p: int) -> np.ndarray:
        factors, given = np.ones(p), self.penalty_factor
        if isinstance(given, Mapping | pd.Series):
            for name, factor in given.items():
                factor = number(f"penalty_factor[{name!r}]", factor, 0)
                factors[blueprint.locate(name, "penalty_factor")] = factor
        elif given is not None:
            if np.asarray(given, dtype=object).shape != factors.shape:
                raise PenregError(
                    "penalty_factor must be {term or column: factor}, "
                    f"or one number for each of the {p} columns."
                )
            factors = np.array(numbers("penalty_factor", given, 0))
        factors[self.free_columns(blueprint)] = 0
        if np.isinf(factors).any():
            raise PenregError("A penalty_factor is infinite. Take that term out of the model.")
        if not factors.any():
            raise PenregError(
                "The model has no penalized predictor. Add one, or use ols() or glm()."
            )
        return factors

    def _limits(self, blueprint: Blueprint, p: int) -> tuple[np.ndarray | None, np.ndarray | None]:
        if self.bounds is None:
            return None, None
        if not isinstance(self.bounds, Mapping):
            raise PenregError("bounds must be {column: (low, high)}, with None for an open end.")
        lower, upper = np.outer([-np.inf, np.inf], np.ones(p))
        for name, pair in self.bounds.items():
            columns, option = blueprint.locate(name, "bounds"), f"bounds[{name!r}]"
            if len(ends := listed(pair)) != 2:
                raise PenregError(f"{option} must be (low, high), with None for an open end.")
            low = -np.inf if ends[0] is None else number(option, ends[0])
            high = np.inf if ends[1] is None else number(option, ends[1])
            if not low <= high or low == np.inf or high == -np.inf:
                raise PenregError(f"{option} is ({low:g}, {high:g}), which holds no number.")
            lower[columns], upper[columns] = low, high
        return (lower, upper) if np.isfinite([lower, upper]).any() else (None, None)
