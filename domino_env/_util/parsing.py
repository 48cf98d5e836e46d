"""JSON and TOML as people save them, with bounds so that no file takes long to read."""

import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from domino_env._util.files import MAX_TEXT_BYTES, PathLike, read_bytes
from domino_env._util.validation import located, short_repr
from domino_env.errors import DominoError

MAX_NESTING = 16
MAX_DIGITS = 1000
MAX_TOML_DOTS = 5000

TOO_DEEP = f"the data is nested more than {MAX_NESTING} levels deep"
TOO_LONG = f"a number or a name in it is longer than the limit of {MAX_DIGITS:,} characters"

_NESTS = dict, list


def decode(data: bytes) -> str:
    """UTF-8 or UTF-16, decoded as `json.loads` would, with plain newlines."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError:
        raise DominoError("this is not UTF-8 or UTF-16 text: save it as UTF-8") from None


def parse(text: str, *, toml: bool = False) -> Any:
    """The data in JSON or TOML text."""
    if toml:
        check_toml(text)
    try:
        data = tomllib.loads(text) if toml else _JSON.decode(text)
    except RecursionError:
        raise DominoError(TOO_DEEP) from None
    except ValueError as error:
        kind = "TOML" if toml else "JSON"
        raise DominoError(f"not valid {kind}: {error}{_text_at(text, str(error))}") from None
    check_nesting(data)
    return data


def _text_at(text: str, message: str) -> str:
    """Quote what a parser stopped at, since a no-break space or a curly quote is hard to see."""
    place = re.search(r"line (\d+),? column (\d+)(?:\)| \(char \d+\))$", message)
    if not place:
        return ""
    line, column = map(int, place.groups())
    found = text.split("\n", line)[line - 1][column - 1 : column + 11]
    return f", at {found!a}" if found else ""


def read_data(path: PathLike, kind: type[DominoError] = DominoError) -> Any:
    """The data in a JSON or TOML file. Errors are of `kind`, and name the file."""
    with located(path, kind):
        text = decode(read_bytes(path, MAX_TEXT_BYTES))
        if not text.strip():
            raise DominoError("the file is empty")
        is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
        return parse(text, toml=not is_json)


def check_toml(text: str) -> None:
    """Refuse, unparsed, what `tomllib` is slow at: a dotted key costs the square of its length."""
    if text.count(".") > MAX_TOML_DOTS:
        raise DominoError(f"TOML may have {MAX_TOML_DOTS:,} full stops: shorten it, or use JSON")
    if re.search(rf"\b\w{{{MAX_DIGITS + 1}}}", text):
        raise DominoError(TOO_LONG)


def check_nesting(data: object, levels: int = MAX_NESTING) -> None:
    """Refuse lists and objects that lie more than `levels` deep."""
    if isinstance(data, _NESTS):
        if levels == 0:
            raise DominoError(TOO_DEEP)
        for item in data.values() if isinstance(data, dict) else data:
            if isinstance(item, _NESTS):  # which spares most items a call
                check_nesting(item, levels - 1)


def short_integer(digits: str) -> int:
    """The integer, unless it is so long that even printing it could fail."""
    if len(digits) > MAX_DIGITS:
        raise DominoError(TOO_LONG)
    return int(digits)


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field {short_repr(name)} is given twice")
        fields[name] = value
    return fields


def _number(text: str) -> float:
    """JSON has one kind of number, and some programs write every whole one as `1.0`."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_JSON = json.JSONDecoder(
    object_pairs_hook=_no_repeats, parse_float=_number, parse_int=short_integer
)
