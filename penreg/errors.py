"""The one error type that users meet."""

import difflib
from collections.abc import Iterable


class PenregError(ValueError):
    """Something in the data, the formula or the options; the message says what to do."""


def nearest(name: object, options: Iterable[object]) -> str:
    """A sentence to append to an error, suggesting the option closest to a misspelt name."""
    by_folded = {str(option).casefold(): option for option in options}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def check_choice(option: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        allowed = " or ".join(map(repr, choices))
        raise PenregError(f"{option}= must be {allowed}, not {value!r}.{nearest(value, choices)}")
