"""Bounds on JSON and TOML, so that no file takes much time or memory to read."""

import re

from domino_env.errors import DominoError

MAX_NESTING = 16
MAX_DIGITS = 1000
MAX_TOML_STRUCTURE = 256 * 2**10

TOO_DEEP = f"the data is nested more than {MAX_NESTING} levels deep"
TOO_LONG = f"a number or a name in it is longer than the limit of {MAX_DIGITS:,} characters"

_NESTS = dict, list
# A comment or a string. Each may be left open, so that no text is scanned twice.
_TOML_PROSE = re.compile(
    "|".join(
        (
            r"#[^\n]*+",
            r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}',
            r"'''(?:[^']++|'(?!''))*+'{0,5}",
            r'"(?:[^"\\\n]++|\\.)*+"?',
            r"'[^'\n]*+'?",
        )
    ),
    re.DOTALL,
)


def check_toml(text: str) -> None:
    """Refuse, unparsed, what `tomllib` is slow at: a dotted key costs the square of its length."""
    structure = _TOML_PROSE.sub("_", text, count=MAX_TOML_STRUCTURE)
    if re.search(rf"(?:\.[\w \t-]++){{{MAX_NESTING}}}", structure[:MAX_TOML_STRUCTURE]):
        raise DominoError(TOO_DEEP)
    if len(structure) > MAX_TOML_STRUCTURE:
        raise DominoError(
            f"TOML has a limit of {MAX_TOML_STRUCTURE // 2**10} KB, apart from comments and strings"
        )
    if re.search(rf"\b\w{{{MAX_DIGITS + 1}}}", structure):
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
