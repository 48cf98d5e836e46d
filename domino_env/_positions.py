"""Reading a position: its text is checked here, and `_engine.positions` says if it is possible."""

import functools
from typing import Any, NamedTuple

import numpy as np

from domino_env._engine.hands import pack_deal
from domino_env._engine.intrinsics import LANES
from domino_env._engine.moves import MISPLAY, encode
from domino_env._engine.packing import new_matches
from domino_env._engine.positions import MAX_ROUND, most_points, replay, set_table, take_hand
from domino_env._engine.state import MAX_MOVES, MAX_TILES, Buffer, Hand, Table
from domino_env._refusals import upright, worded
from domino_env._values import check_format, fields_of, flag, listed, located, one_of, whole
from domino_env.errors import DominoError, InvalidPosition
from domino_env.rules import Rules
from domino_env.tiles import Move, read_tiles

FORMAT = 1
_REQUIRED = ("rules", "seat", "hand", "leader", "lead", "moves")
_FIELDS = (*_REQUIRED, "scores", "round", "due", "over", "format")


class Position(NamedTuple):
    rules: Rules
    seat: int
    moves: tuple[Move, ...]
    over: bool
    table: Table
    hand: Hand


def read_position(position: object) -> Position:
    """Check a position, and rebuild the table that it describes."""
    with located("", InvalidPosition):
        fields = fields_of(position, _FIELDS, _REQUIRED)
        check_format(fields.get("format", FORMAT), FORMAT)
        with located("rules"):
            rules = _read_rules(fields["rules"])
        seat = whole(fields["seat"], "seat", 0, rules.players - 1)
        with located("hand"):
            tiles = read_tiles(listed(fields["hand"], "it", MAX_TILES), rules)
        tables = _set_table(rules, fields)
        moves, codes = _replay(rules, tables, listed(fields["moves"], "moves", MAX_MOVES))
        hand = np.zeros(LANES, np.int16)
        cause, ended = take_hand(tables, seat, pack_deal(tiles), codes, hand)
        _check(cause, rules)
        over = flag(fields.get("over", False), "over") or ended
        return Position(rules, seat, moves, over, tables[0], hand)


def _read_rules(given: Any) -> Rules:
    if isinstance(given, str):  # never a path: positions come from strangers
        given = {"preset": given}
    plain = type(given) is dict and all(
        type(name) is str and type(value) in (bool, int, str) for name, value in given.items()
    )
    return _remembered_rules(**given) if plain else Rules.from_dict(given)


@functools.lru_cache(maxsize=128, typed=True)
def _remembered_rules(**fields: object) -> Rules:
    """A game's positions repeat its rules, and checking those costs more than all the rest."""
    return Rules.from_dict(fields)


def _set_table(rules: Rules, fields: dict[str, Any]) -> Buffer:
    leader = whole(fields["leader"], "leader", 0, rules.players - 1)
    due = whole(fields.get("due", leader), "due", 0, rules.players - 1)
    by_highest = one_of(fields["lead"], ("highest", "free"), "lead") == "highest"
    scores = listed(fields.get("scores", [0] * rules.sides), "scores", MAX_TILES)
    if len(scores) != rules.sides:
        raise InvalidPosition(f"scores must have one number for each of the {rules.sides} sides")
    tables = new_matches(rules, 1)["table"]
    most = most_points(tables)
    tables["scores"][0, : rules.sides] = [whole(score, "each score", 0, most) for score in scores]
    rounds = whole(fields.get("round", 0), "round", 0, MAX_ROUND)
    _check(set_table(tables, rounds, leader, due, by_highest), rules)
    return tables


def _replay(rules: Rules, tables: Buffer, texts: list[object]) -> tuple[tuple[Move, ...], Buffer]:
    """Make the moves on the table, and give them both as objects and as the engine has them."""
    moves: list[Move] = []
    codes, known = [], _moves_met(rules)
    try:
        for text in texts:
            if moves and type(text) is str and text in known:  # only the first may need turning
                move, code = known[text]
            else:
                move = upright(Move.parse(text), tables[0])
                code = encode(rules, move) + MISPLAY * move.misplay
                known[str(move)] = move, code
            _check(replay(tables, code), rules, move)
            moves.append(move)
            codes.append(code)
    except DominoError as error:
        raise InvalidPosition(f"move {len(moves) + 1}: {error}") from None
    return tuple(moves), np.array(codes, np.int64)


@functools.lru_cache(maxsize=128)
def _moves_met(rules: Rules) -> dict[str, tuple[Move, int]]:
    """Filled as moves are read, since reading one takes longer than making it does."""
    return {}


def _check(cause: int, rules: Rules, move: Move | None = None) -> None:
    if cause:
        raise InvalidPosition(worded(cause, rules, move))
