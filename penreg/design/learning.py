"""From the training data to a Design: evaluate each variable once, then settle rows and levels."""

import ast
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from penreg.design import arrays, misreads, tidy
from penreg.design.assembly import assemble
from penreg.design.blueprint import Blueprint, total_offset
from penreg.design.evaluation import Learner, Scope
from penreg.design.expansion import Expansion
from penreg.design.layout import Variable
from penreg.design.response import Response, describe
from penreg.design.rows import Rows, Screen, numbers_per_row, unclean_columns
from penreg.design.syntax import Expression
from penreg.design.table import Table
from penreg.design.values import LOGICAL, Factor, as_numbers, is_missing, take
from penreg.errors import PenregError, check_choice


@dataclass(eq=False)
class Design:
    """The rows used, as numbers. `x` has no intercept column, and is the user's unless `owns_x`."""

    x: Any
    owns_x: bool
    response: Response
    weights: np.ndarray | None
    offset: np.ndarray | None
    rows: Rows
    blueprint: Blueprint
    notes: list[str]


class Designer:
    """Makes one Design: first the weights, then the response, then a table or a matrix."""

    def __init__(
        self,
        index: pd.Index,
        table: Table | None,
        weights: Any,
        offset: Any,
        missing: str,
        contrasts: str,
        scope: Scope | None = None,
    ) -> None:
        check_choice("missing", missing, ("drop", "raise"))
        check_choice("contrasts", contrasts, ("treatment", "onehot"))
        if not len(index):
            raise PenregError("The data has no rows.")
        self.screen, self.scope = Screen(index, missing), scope or Scope()
        self.notes: list[str] = []
        self.options: dict[str, Any] = {
            "onehot": contrasts == "onehot",
            "offset_option": offset if isinstance(offset, str) else offset is not None,
            "weights_column": weights if isinstance(weights, str) else None,
        }
        self.offsets = [] if offset is None else [numbers_per_row(offset, "offset", index, table)]
        self.weights = None
        self.weighed: np.ndarray | slice = slice(None)  # the rows that transforms learn from
        if weights is not None:
            self.weights = numbers_per_row(weights, "weights", index, table)
            self.screen.drop(self.weights == 0, "the weight is 0")
            self.weighed = self.screen.finish()
            self.screen.look_at_weights(self.weights)
            self._require_rows()

    def evaluate_response(self, expression: Expression, table: Table) -> None:
        variable, y = _evaluate(expression, self._learner(table))
        self.options["response"] = variable
        self._blame_columns(expression, y, table)
        self.take_response(variable.name, y, expression)

    def take_response(
        self, name: str, y: Any, expression: Expression | None = None, names: Any = None
    ) -> None:
        self._inspect(None, y, None, False)
        self.screen.look(name, y)
        self.y, self.description = y, (name, expression, names)

    def from_matrix(self, matrix: Any, given: Any) -> Design:
        arrays.screen_matrix(matrix, self.screen)
        rows, response, blueprint = self._settle(matrix_width=matrix.shape[1])
        x = arrays.take_rows(matrix, rows)
        converted = type(given) is np.ndarray and given.dtype != np.float64
        owns_x = isinstance(x, np.ndarray) and (converted or x is not matrix)
        return self._design(x, owns_x, response, rows, blueprint, None)

    def from_table(self, table: Table, expansion: Expansion, formula: str | None) -> Design:
        misreads.refuse_shifted(table, training=True)
        rows, response, blueprint, values = self.outline(table, expansion, formula)
        blueprint.refuse_misread(table, self.screen.complete)
        blueprint.dates = sorted(table.dates)
        used = {
            number: learn_levels(blueprint.variables[number], take(value, rows))
            for number, value in values.items()
        }
        for number in blueprint.layout.multiplied:
            if number not in used:
                used[number] = take(table.column(str(blueprint.variables[number].source)), rows)
        x = assemble(blueprint.layout, used, table, rows)
        self.notes += review(blueprint)
        return self._design(x, isinstance(x, np.ndarray), response, rows, blueprint, table.frame)

    def outline(
        self, table: Table, expansion: Expansion, formula: str | None
    ) -> tuple[np.ndarray | slice, Response, Blueprint, dict[int, np.ndarray | Factor]]:
        """The rows used, their response, a Blueprint but for its levels, and the values read."""
        learner = self._learner(table)
        variables, values = self._predictors(expansion, learner, formula)
        offsets = []
        for expression in expansion.offsets:
            variable, value = _evaluate(expression, learner)
            offsets.append(variable)
            self.offsets.append(as_numbers(value))
        structure = expansion.terms
        if len(variables) < len(expansion.sources):
            # Removed and empty columns leave gaps in the numbers, and take their terms with them.
            renumbered = dict(zip(variables, range(len(variables))))
            values = {renumbered[number]: value for number, value in values.items()}
            terms: Any = (tuple(map(renumbered.get, term)) for term in structure)
            structure = [term for term in terms if None not in term]
        rows, response, blueprint = self._settle(
            formula=formula,
            intercept=expansion.intercept,
            variables=list(variables.values()),
            structure=structure,
            offsets=offsets,
        )
        return rows, response, blueprint, values

    def _predictors(
        self, expansion: Expansion, learner: Learner, formula: str | None
    ) -> tuple[dict[int, Variable], dict[int, np.ndarray | Factor]]:
        """The variables that the terms use, and the values of those outside the numeric block."""
        table, sources = learner.table, expansion.sources
        plain = table.numeric_names().difference(tidy.unnamed(table.names))
        variables: dict[int, Variable] = {}
        values, in_block, block_names, empty = {}, [], [], []
        for number in sorted(set(chain.from_iterable(expansion.terms))):
            variable = variables[number] = _variable(sources[number])
            if isinstance(variable.source, str) and variable.source in plain:
                in_block.append(number)
                block_names.append(variable.source)
            else:
                variables[number], values[number] = _evaluate(sources[number], learner)

        def screen(number: int, value: np.ndarray | Factor) -> None:
            if isinstance(name := sources[number], str) and self._is_empty(name, value):
                empty.append(variables.pop(number).name)
                values.pop(number, None)
            else:
                self._blame_columns(variables[number].source, value, table)
                self.screen.look(variables[number].name, value)

        for part, block in table.blocks(block_names):
            for position in unclean_columns(block):
                screen(in_block[part.start + position], block[:, position])
        for number, value in list(values.items()):
            screen(number, value)
        if empty:
            self.notes.append(tidy.note_empty_columns(empty))

        for number, value in values.items():
            self._inspect(variables[number], value, sources[number], formula is not None)
        return variables, values

    # The next four judge the whole table, so a survey of one piece of it replaces them.

    def _learner(self, table: Table) -> Learner:
        return Learner(table, self.scope, self.weighed)

    def _is_empty(self, name: str, value: np.ndarray | Factor) -> bool:
        return bool(is_missing(value).all())

    def _inspect(
        self, variable: Variable | None, value: Any, source: Any, in_formula: bool
    ) -> None:
        refuse_untidy(source, value, in_formula)

    def _require_rows(self) -> None:
        if not self.screen.complete.any():
            raise tidy.no_usable_rows(len(self.screen.index), self.screen.dropped)

    def _blame_columns(self, source: str | Expression, value: Any, table: Table) -> None:
        """Where log(x) is missing because x is, the reason names x: that is what can be mended."""
        if isinstance(source, str) or not (missing := is_missing(value)).any():
            return
        for name in sorted(source.names()[0], key=lambda name: name.col_offset):
            if name.id in self.scope.kinds:
                column = table.column(name.id, self.scope.kinds[name.id])
                self.screen.lacks(name.id, missing & is_missing(column))

    def _settle(self, **fields: Any) -> tuple[np.ndarray | slice, Response, Blueprint]:
        self.offset = total_offset(self.offsets, self.screen)
        self._require_rows()
        rows = self.screen.finish()
        y = take(self.y, rows)
        y = y.without_unused() if isinstance(y, Factor) else y
        name, expression, names = self.description
        outcome = describe(name, y, expression, names)
        return (
            rows,
            outcome.holding(y),
            Blueprint(outcome, scope=self.scope, **self.options, **fields),
        )

    def _design(
        self,
        x: Any,
        owns_x: bool,
        response: Response,
        rows: np.ndarray | slice,
        blueprint: Blueprint,
        frame: pd.DataFrame | None,
    ) -> Design:
        screen = self.screen
        index = screen.index[rows] if screen.dropped else screen.index
        return Design(
            x,
            owns_x,
            response,
            None if self.weights is None else np.array(self.weights[rows]),
            None if self.offset is None else self.offset[rows],
            Rows(index, np.flatnonzero(screen.complete), screen.index, screen.dropped, frame),
            blueprint,
            self.notes,
        )


def _variable(source: str | Expression) -> Variable:
    if isinstance(source, str):
        name = source
    else:
        name, source = source.name, source.tree.id if isinstance(source.tree, ast.Name) else source
    return Variable("`Intercept`" if name == "Intercept" else name, source)


def _evaluate(source: str | Expression, learner: Learner) -> tuple[Variable, np.ndarray | Factor]:
    variable = _variable(source)
    if isinstance(variable.source, str):
        value = learner.table.column(variable.source)
    else:
        variable.learnt = {}
        value = learner.evaluate(variable.source, variable.learnt)
    if isinstance(value, Factor):
        variable.levels = value.levels
    elif value.ndim == 2:
        variable.width = value.shape[1]
    return variable, value


def learn_levels(variable: Variable, value: np.ndarray | Factor) -> np.ndarray | Factor:
    if not isinstance(value, Factor):
        return value
    if value.levels != LOGICAL or not value.is_logical:
        value = value.without_unused()
    variable.levels, variable.contrast = value.levels, value.contrast
    return value


def review(blueprint: Blueprint) -> list[str]:
    """The notes on a finished Blueprint, whose columns must have different names."""
    _refuse_repeated_names(blueprint.columns)
    notes = tidy.note_single_levels(
        {v.name: v.levels[0] for v in blueprint.variables if v.levels and len(v.levels) == 1}
    )
    for option, name in (
        ("weights", blueprint.weights_column),
        ("offset", blueprint.offset_option),
    ):
        if isinstance(name, str) and name in blueprint.layout.block_names:
            notes.append(f"{name} gives the {option} and is a predictor too.")
    return notes


def refuse_untidy(source: str | Expression | None, value: Any, in_formula: bool) -> None:
    swept_up = isinstance(source, str)
    if swept_up:
        tidy.refuse_saved_index(str(source), in_formula)
    if isinstance(value, Factor):
        tidy.refuse_misread_text(value)
        if swept_up:
            tidy.refuse_identifiers(value, in_formula)


def _refuse_repeated_names(columns: list[str]) -> None:
    if len(set(columns)) < len(columns):
        [(name, _)] = Counter(columns).most_common(1)
        raise PenregError(f"Two columns of the design would be named {name!r}. Rename one.")
