"""All that was learnt from the training data, and its use on new data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from penreg.design import arrays, misreads
from penreg.design.assembly import assemble
from penreg.design.evaluation import Evaluator, Scope
from penreg.design.header import Header
from penreg.design.layout import Layout, Term, Variable, loosely, names_in
from penreg.design.response import Response
from penreg.design.rows import Screen, numbers_per_row, per_row, read_cells, unclean_columns
from penreg.design.table import Table, as_frame, refuse_dask
from penreg.design.values import Factor, as_factor, as_numbers, recode, take
from penreg.errors import PenregError, check_choice, nearest


@dataclass(frozen=True, eq=False)
class NewData:
    """`complete` and `index` cover all the rows given; the rest, the complete rows alone."""

    x: Any
    offset: np.ndarray | None
    complete: np.ndarray
    index: pd.Index
    response: Response | None
    weights: np.ndarray | None
    dropped: dict[str, int]  # why rows are incomplete


@dataclass(eq=False, repr=False)
class Blueprint:
    """How data becomes a design. It holds plain data, and no training rows."""

    outcome: Response  # describes the response
    formula: str | None = None
    intercept: bool = True
    onehot: bool = False
    variables: list[Variable] = field(default_factory=list)
    structure: list[tuple[int, ...]] = field(default_factory=list)  # each term's variables
    matrix_width: int | None = None  # in place of those two, for a bare matrix
    response: Variable | None = None
    offsets: list[Variable] = field(default_factory=list)  # from offset() in the formula
    offset_option: str | bool = False  # a column's name, or whether values were given
    weights_column: str | None = None
    scope: Scope = field(default_factory=Scope)
    dates: list[str] | None = None  # the columns that were read as days, if that is known
    _header: Header | None = field(default=None, init=False)  # of the last new data

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.variables, self.structure, self.intercept, self.onehot)

    @cached_property
    def columns(self) -> list[str]:
        if self.matrix_width is None:
            return self.layout.columns
        return list(map(arrays.column_name, range(self.matrix_width)))

    @cached_property
    def terms(self) -> list[Term]:
        if self.matrix_width is None:
            return self.layout.terms
        return [Term(name, range(i, i + 1)) for i, name in enumerate(self.columns)]

    def reads(self, response: bool) -> set[str]:
        """The names that `apply` may look for in a table."""
        variables = [*self.variables, *self.offsets, self.response if response else None]
        options = [self.offset_option, self.weights_column if response else None]
        names = {name for name in options if isinstance(name, str)}
        return names.union(*(names_in(each.source) for each in variables if each))

    def locate(self, name: object, option_name: str) -> np.ndarray:
        """The columns of a term or a column, in R's spelling or in statsmodels'."""
        width = self.matrix_width
        if width is not None and isinstance(name, int | np.integer) and 0 <= name < width:
            return np.array([name])
        text = str(name)
        found = self._exact_names.get(text) or self._spellings.get(loosely(text))
        if found:
            return np.arange(found.start, found.stop)
        if text in ("Intercept", "(Intercept)"):
            raise PenregError(f"{option_name}= cannot name the intercept, which is always free.")
        hint = nearest(text, self._exact_names)
        raise PenregError(f"{option_name}= names {name!r}, which is no term or column.{hint}")

    @cached_property
    def _exact_names(self) -> dict[str, range]:
        columns = {name: range(i, i + 1) for i, name in enumerate(self.columns)}
        return columns | {term.name: term.columns for term in self.terms}

    @cached_property
    def _spellings(self) -> dict[object, range]:
        return self.layout.spellings()

    def apply(
        self,
        new: Any,
        *,
        unseen: str = "error",
        offset: Any = None,
        response: Any = False,
        training: bool = False,
    ) -> NewData:
        """The design of new data, coded as the training data was.

        `response=True` also reads the response and the weights from it. A model of x= and y= has
        no response column to read: pass the values themselves as `response`. With `training`,
        these are rows that it was learnt from, and those left out then are left out again.
        """
        refuse_dask(new, "This call", "If the rows fit in memory, pass their .compute().")
        check_choice("unseen", unseen, ("error", "missing"))
        if self.matrix_width is None:
            table = Table(self._frame(new), self._header)
            self._header = table.header
            evaluator = Evaluator(table, self.scope, refuse_unseen=unseen == "error")
            screen = Screen(table.frame.index)
            misreads.refuse_shifted(table, training=False)
            if self.dates and (self.formula is not None or arrays.is_table(new)):
                for name in filter(self.reads(response is True).__contains__, self.dates):
                    table.require_dates(name)
            values = self._predictors(evaluator, screen)
            self._refuse_new_dates(table)
        else:
            table, evaluator, values = None, None, {}
            matrix = arrays.as_matrix(
                as_frame(new) if arrays.is_table(new) else new, self.matrix_width
            )
            labelled = isinstance(new, pd.DataFrame)
            screen = Screen(new.index if labelled else pd.RangeIndex(matrix.shape[0]))
            arrays.screen_matrix(matrix, screen)
        offset = self._offset(offset, evaluator, screen)
        y, weights = None, None
        if response is not False and response is not None:
            y = self._response(response, evaluator, screen, refuse_unseen=not training)
            if self.weights_column is not None:
                weights = numbers_per_row(self.weights_column, "weights", screen.index, table)
                screen.look_at_weights(weights)
                screen.drop((weights == 0) & training, "the weight is 0")

        self._code_factors(values, screen, refuse_unseen=unseen == "error")
        rows = screen.finish()
        if table is not None and y is not None and not training:
            self.refuse_misread(table, screen.complete)
        if table is None:
            x = arrays.take_rows(matrix, rows)
        else:
            x = assemble(self.layout, {i: take(v, rows) for i, v in values.items()}, table, rows)
        return NewData(
            x,
            None if offset is None else offset[rows],
            screen.complete,
            screen.index,
            None if y is None else self.outcome.holding(take(y, rows)),
            None if weights is None else weights[rows],
            screen.dropped,
        )

    def refuse_misread(self, table: Table, complete: np.ndarray) -> None:
        variables = filter(None, [self.response, *self.variables])
        misreads.refuse_misread(table, (each.source for each in variables), complete)

    def _refuse_new_dates(self, table: Table) -> None:
        if self.dates is not None and (others := table.dates.difference(self.dates)):
            raise PenregError(
                f"{min(others)!r} holds dates or durations, but held plain numbers in the "
                "training data. Convert it, so that both are on one scale."
            )

    def _frame(self, new: Any) -> pd.DataFrame:
        if self.formula is not None or arrays.is_table(new):
            return as_frame(new)
        if isinstance(new, pd.Series):  # the one predictor, or else one row
            single = len(self.variables) == 1 and self.variables[0].source not in new.index
            return new.to_frame(self.variables[0].source) if single else as_frame(new)
        names = [variable.source for variable in self.variables]
        matrix = arrays.as_matrix(new, len(names))
        return pd.DataFrame(
            matrix if isinstance(matrix, np.ndarray) else matrix.toarray(), None, names
        )

    def _predictors(self, evaluator: Evaluator, screen: Screen) -> dict[int, np.ndarray | Factor]:
        names = self.layout.block_names
        for part, block in evaluator.table.blocks(names):
            for position in unclean_columns(block):
                screen.look(names[part.start + position], block[:, position])
        values = {}
        for number in self.layout.multiplied:
            values[number] = _value(self.variables[number], evaluator)
            screen.look(self.variables[number].name, values[number])
        return values

    def _code_factors(self, values: dict[int, Any], screen: Screen, refuse_unseen: bool) -> None:
        """Use the training levels. A row that is incomplete anyway may hold any level."""
        for number, value in values.items():
            variable = self.variables[number]
            if variable.levels is not None:
                if screen.dropped:
                    value = Factor(np.where(screen.complete, value.codes, -1), value.levels)
                name = variable.name if refuse_unseen else None
                values[number] = recode(value, variable.levels, refuse_for=name)
                if not refuse_unseen:
                    screen.look(variable.name, values[number])

    def _offset(self, given: Any, evaluator: Evaluator | None, screen: Screen) -> Any:
        if given is None and self.offset_option is True:
            raise PenregError(
                "The model was fitted with offset= values, so new data needs its own: pass "
                "offset=. With a column name as the offset, new data's column is used."
            )
        if given is not None and self.offset_option is False:
            raise PenregError("offset= was given, but the model was not fitted with that option.")
        parts = [as_numbers(_value(part, evaluator)) for part in self.offsets if evaluator]
        if self.offset_option is not False:
            given = self.offset_option if given is None else given
            table = evaluator.table if evaluator else None
            parts.append(numbers_per_row(given, "offset", screen.index, table))
        return total_offset(parts, screen)

    def _response(
        self, given: Any, evaluator: Evaluator | None, screen: Screen, refuse_unseen: bool
    ) -> Any:
        outcome = self.outcome
        if given is not True:
            cells = per_row(given, "y", screen.index, evaluator is not None, wide=True)
            value = read_cells(cells, outcome.name, "labels" if outcome.levels else "numbers")
        elif self.response is None or evaluator is None:
            raise PenregError("The model was fitted on x= and y=, so new data needs its y= too.")
        else:
            value = _value(self.response, evaluator)
        if outcome.levels is not None:
            value = recode(
                as_factor(value), outcome.levels, outcome.name if refuse_unseen else None
            )
        elif _width(as_numbers(value)) != len(outcome.names or [outcome.name]):
            raise PenregError("The response must have as many columns as in the training data.")
        screen.look(outcome.name, value)
        return value


def _width(numbers: np.ndarray) -> int:
    return 1 if numbers.ndim == 1 else numbers.shape[1]


def _value(variable: Variable, evaluator: Evaluator) -> np.ndarray | Factor:
    """A variable on new data, as a factor or with the width that it had in training."""
    if isinstance(variable.source, str):
        kind = "numbers" if variable.levels is None else "labels"
        value = evaluator.table.column(variable.source, kind)
    else:
        value = evaluator.evaluate(variable.source, variable.learnt or {})
    if variable.levels is not None:
        return as_factor(value)
    value = as_numbers(value)
    if value.shape[1:] != (() if variable.width is None else (variable.width,)):
        raise PenregError(f"{variable.name!r} has another number of columns than in training.")
    return value


def total_offset(parts: list[np.ndarray], screen: Screen) -> np.ndarray | None:
    if any(part.ndim != 1 for part in parts):
        raise PenregError("An offset must be one number for each row.")
    for part in parts:
        screen.look("offset", part)
    with np.errstate(all="ignore"):
        return np.sum(parts, axis=0) if parts else None
