"""The engine's causes in words."""

import dataclasses
import re
from collections.abc import Callable

from domino_env._engine.causes import MESSAGES
from domino_env._engine.intrinsics import LANES
from domino_env._engine.moves import decode, encode
from domino_env._engine.refusals import why_refused
from domino_env._engine.state import Match, Table
from domino_env.rules import Rules
from domino_env.tiles import Move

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
    if table["bare"] and move.matched < move.left_open:
        return dataclasses.replace(move, matched=move.left_open, left_open=move.matched)
    return move


def refusal(rules: Rules, match: Match, move: Move) -> str:
    """Why the engine refused `move`."""
    return worded(why_refused(match, encode(rules, move)), rules, move)


def worded(cause: int, rules: Rules, move: Move | None = None) -> str:
    """The message of a `cause`, which `_engine.causes` lays out."""

    def fill(blank: re.Match[str]) -> str:
        name, style = blank.groups()
        if not name.isdigit():
            return str(move if name == "move" else getattr(rules, name))
        return str(_STYLES[style](cause >> 16 * (1 + int(name)) & 0xFFFF, rules.players))

    return _BLANK.sub(fill, MESSAGES[cause >> 8 & 255] + MESSAGES[cause & 255])
