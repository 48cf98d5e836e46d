"""Checks on the values that users type, with messages that say what to type instead."""

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Collection, Mapping
from typing import Any

from domino_env.errors import DominoError


class located:  # noqa: N801 named as `contextlib.suppress` is; a generator would be slow to enter
    """Put `where` in front of any input error raised inside, and optionally change its kind."""

    def __init__(self, where: object, kind: type[DominoError] | None = None) -> None:
        self._where, self._kind = where, kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, DominoError):
            message = f"{self._where}: {error}" if self._where else str(error)
            placed = (self._kind or type(error))(message)
            placed.code = error.code
            raise placed from None


def short_repr(value: object) -> str:
    """`value` as a message quotes it, cut short if it is long."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    return repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def fold(name: str) -> str:
    """The spelling in which letter case and `-` against `_` no longer differ."""
    return name.strip().lower().replace("-", "_")


def one_of(value: object, choices: Collection[str], what: str) -> str:
    """The choice that `value` spells. A mistyped one is refused with the nearest."""
    if type(value) is str and value in choices:
        return value
    by_spelling = {fold(choice): choice for choice in choices}
    spelling = fold(value) if isinstance(value, str) else ""
    if spelling in by_spelling:
        return by_spelling[spelling]
    nearest = difflib.get_close_matches(spelling[:80], by_spelling, n=1)
    hint = f"did you mean {by_spelling[nearest[0]]!r}? " if nearest else ""
    raise DominoError(f"unknown {what} {short_repr(value)}: {hint}choose from {', '.join(choices)}")


def whole(value: object, what: str, low: int = 0, high: int | None = None) -> int:
    """`value` as an integer from `low` to `high`. It may be quoted."""
    if type(value) is int and low <= value and (high is None or value <= high):
        return value
    if isinstance(value, str) and re.fullmatch(r"\s*[+-]?[0-9](_?[0-9]){0,29}\s*", value):
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    span = f"{low} or more" if high is None else f"from {low} to {high}"
    raise DominoError(f"{what} must be a whole number, {span}, not {short_repr(value)}")


def real(value: Any, what: str, low: float = 0.0, high: float = math.inf) -> float:
    """`value` as a finite number from `low` to `high`. It may be quoted."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if math.isfinite(number) and low <= number <= high:
        return number
    span = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
    raise DominoError(f"{what} must be a number, {span}, not {short_repr(value)}")


def flag(value: object, what: str) -> bool:
    """`value` as true or false. It may be quoted."""
    spelling = fold(value) if isinstance(value, str) else short_repr(value).lower()
    if spelling in ("true", "false", "np.true_", "np.false_"):
        return "true" in spelling
    raise DominoError(f"{what} must be true or false, not {short_repr(value)}")


def listed(value: object, what: str, most: int) -> list[Any]:
    """`value` as a list of at most `most` items."""
    if not isinstance(value, list | tuple):
        raise DominoError(f"{what} must be a list, not {short_repr(value)}")
    if len(value) > most:
        raise DominoError(f"{what} has {len(value):,} entries, and the limit is {most:,}")
    return list(value)


def fields_of(
    value: object, known: Collection[str], required: Collection[str] = ()
) -> dict[str, Any]:
    """`value` as a dict with its keys spelled as in `known`. Unknown keys are refused."""
    if not isinstance(value, Mapping):
        raise DominoError(f"expected an object with named fields, not {short_repr(value)}")
    fields = {}
    for key, item in value.items():
        name = one_of(key, known, "field")
        if name in fields:
            raise DominoError(f"the field {name!r} is given twice: keep one")
        fields[name] = item
    for name in required:
        if name not in fields:
            raise DominoError(f"the field {name!r} is missing")
    return fields


def check_format(value: object, newest: int) -> None:
    """Refuse a format version that this release cannot read."""
    version = whole(value, "format", 1)
    if version > newest:
        raise DominoError(
            f"format {short_repr(version)} is newer than this release reads ({newest}): "
            "upgrade domino-env"
        )
