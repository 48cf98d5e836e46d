"""The engine's causes in words."""

import dataclasses
import re
from collections.abc import Callable

from domino_env._compiler.intrinsics import LANES
from domino_env._engine.moves import decode, encode
from domino_env._engine.refusals import CODES, MESSAGES, why_refused
from domino_env._engine.state import Match, Table
from domino_env.errors import IllegalMove, InvalidPosition
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

_BLANK = re.compile(r"\{(\w+):?(\w*)\}")
# How an argument is written, at a table of so many players.
_STYLES: dict[str, Callable[[int, int], object]] = {
    "": lambda number, _: number,
    "a": lambda number, _: f"{'an' if number in (8, 11) else 'a'} {number}",
    "numbers": lambda bits, _: ", ".join(str(n) for n in range(LANES) if bits >> n & 1),
    "tile": lambda move, players: decode(players, move).tile,
    "move": lambda move, players: decode(players, move),
    "train": lambda n, players: "the public train" if n == players else f"seat {n}'s train",
}


def upright(move: Move, table: Table) -> Move:
    """`move`, turned to have its higher half first if it opens the round."""
    if move.matched < move.left_open and table["bare"]:
        return dataclasses.replace(move, matched=move.left_open, left_open=move.matched)
    return move


def refusal(rules: Rules, match: Match, move: Move) -> IllegalMove:
    """Why the engine refused `move`."""
    return illegal(why_refused(match, encode(rules, move)), rules, move)


def illegal(cause: int, rules: Rules, move: Move | None = None) -> IllegalMove:
    """The error for a `cause` to refuse a move."""
    return IllegalMove(_worded(cause, rules, move), code=CODES[cause & 255])


def check_possible(cause: int, rules: Rules, move: Move | None = None) -> None:
    """Refuse a position, if there is a `cause` to."""
    if cause:
        raise InvalidPosition(_worded(cause, rules, move), code=CODES[cause & 255])


def _worded(cause: int, rules: Rules, move: Move | None) -> str:
    """The message of a `cause`, which `_engine.refusals` lays out."""

    def fill(blank: re.Match[str]) -> str:
        name, style = blank.groups()
        if not name.isdigit():
            return str(move if name == "move" else getattr(rules, name))
        return str(_STYLES[style](cause >> 16 * (1 + int(name)) & 0xFFFF, rules.players))

    return _BLANK.sub(fill, MESSAGES[cause >> 8 & 255] + MESSAGES[cause & 255])
