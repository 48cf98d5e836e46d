"""Reading a position: its text is checked here, and `_engine.positions` says if it is possible."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from domino_env._compiler.intrinsics import LANES
from domino_env._engine.hands import pack_deal
from domino_env._engine.moves import encode_made
from domino_env._engine.positions import (
    DETAILS,
    MAX_ROUND,
    UNSAID,
    most_points,
    replay,
    set_snapshot,
    set_table,
    take_hand,
    why_not_allowed,
)
from domino_env._engine.refusals import NONE_ALLOWED
from domino_env._engine.state import (
    MAX_ACTIONS,
    MAX_MOVES,
    MAX_TILES,
    Buffer,
    Hand,
    Table,
    new_matches,
)
from domino_env._util.validation import (
    check_format,
    fields_of,
    flag,
    listed,
    located,
    one_of,
    whole,
)
from domino_env.errors import DominoError, InvalidPosition
from domino_env.game.refusals import check_possible, turned_up, upright
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, read_tiles

REQUIRED = ("table", "hand_sizes")
FIELDS = (*REQUIRED, "turn", "lead", "lacks", "drawn", "marked", "duty", "first_turn")


def read_snapshot(
    rules: Rules, tables: Buffer, rounds: int, fields: Mapping[str, Any]
) -> tuple[Move, ...]:
    """Set a table that has its rules and scores, and return the plays that are on it."""
    laid: list[Move] = []
    codes = []
    for written in listed(fields["table"], "table", MAX_TILES):
        with located(f"table, tile {len(laid) + 1}"):
            move = Move.parse(written)
            laid.append(move if laid or rules.engine else turned_up(move))
            codes.append(encode_made(rules, laid[-1]))
    details = _read_details(rules, fields)
    cause, index = set_snapshot(tables, rounds, np.array(codes, np.int64), details)
    with located("" if index == UNSAID else f"table, tile {index + 1}"):
        check_possible(cause, rules, None if index == UNSAID else laid[index])
    return tuple(laid)


def write_snapshot(rules: Rules, table: Table, laid: Iterable[Move]) -> dict[str, Any]:
    """The fields for a table with these plays on it. Those that would say nothing are left out."""
    seats, turn = range(rules.players), int(table["turn"])
    sizes = table["hand_sizes"][: rules.players].tolist()
    counts = table["may_hold"][:, : rules.max_pip + 1]
    lacks = [np.flatnonzero(counts[seat] == 0).tolist() if sizes[seat] else [] for seat in seats]
    optional = {
        "lead": table["bare"] and ("highest" if table["led_by_highest"] else "free"),
        "lacks": any(lacks) and lacks,
        "drawn": int(table["drew"][turn]),
        "marked": [seat for seat in seats if int(table["marked"]) >> seat & 1],
        "first_turn": bool(table["first_turns"]),
    }
    fields = {"turn": turn, "table": list(map(str, laid)), "hand_sizes": sizes}
    fields |= {name: value for name, value in optional.items() if value}
    if rules.layout == "trains" and table["duty_sides"]:
        fields["duty"] = "m" if table["duty_train"] == rules.players else int(table["duty_train"])
    return fields


def _read_details(rules: Rules, fields: Mapping[str, Any]) -> Buffer:
    details, last_seat = np.zeros(1, DETAILS), rules.players - 1
    details["turn"] = whole(fields["turn"], "turn", 0, last_seat)
    for seat, size in enumerate(_by_seat(fields["hand_sizes"], "hand_sizes", rules)):
        details["hand_sizes"][0, seat] = whole(size, "each hand size", 0, MAX_TILES)
    for seat, numbers in enumerate(
        _by_seat(fields.get("lacks", [[]] * rules.players), "lacks", rules)
    ):
        numbers = listed(numbers, "each seat's lacks", MAX_PIP + 1)
        details["lacks"][0, seat] = _bits(numbers, "each number in lacks", rules.max_pip)
    details["drawn"] = whole(fields.get("drawn", 0), "drawn", 0, MAX_TILES)
    marked = listed(fields.get("marked", []), "marked", MAX_PLAYERS)
    details["marked"] = _bits(marked, "each marked seat", last_seat)
    details["first_turn"] = flag(fields.get("first_turn", False), "first_turn")
    details["duty"] = details["by_highest"] = UNSAID
    if (duty := fields.get("duty")) is not None:
        is_public = duty == "m"
        details["duty"] = (
            rules.players if is_public else whole(duty, "duty, if not m,", 0, last_seat)
        )
    if "lead" in fields:
        details["by_highest"] = one_of(fields["lead"], ("highest", "free"), "lead") == "highest"
    return details


def _by_seat(given: object, name: str, rules: Rules) -> list[Any]:
    items = listed(given, name, MAX_TILES)
    if len(items) != rules.players:
        raise InvalidPosition(f"{name} must have one entry for each of the {rules.players} seats")
    return items


def _bits(numbers: list[object], what: str, most: int) -> int:
    return sum({1 << whole(number, what, 0, most) for number in numbers})


FORMAT = 1
_ALWAYS, _SHARED = ("rules", "seat", "hand"), ("scores", "round", "allowed", "over", "format")
# The fields that each kind of position takes, and those that it needs.
WITH_MOVES = (
    (*_ALWAYS, "leader", "lead", "moves", "due", "searched", *_SHARED),
    (*_ALWAYS, "leader", "lead", "moves"),
)
SNAPSHOT = (*_ALWAYS, *FIELDS, *_SHARED), (*_ALWAYS, *REQUIRED)
MIXED = "a position has either moves and a leader, or a table and hand_sizes: drop one or the other"
_ANY_FIELD = tuple(dict.fromkeys(WITH_MOVES[0] + SNAPSHOT[0]))


class Position(NamedTuple):
    rules: Rules
    seat: int
    moves: tuple[Move, ...]
    over: bool
    table: Table
    hand: Hand
    laid: tuple[Move, ...]  # the plays of a snapshot
    allowed: frozenset[Move] | None


def read_position(position: object) -> Position:
    """Check a position, and rebuild the table that it describes."""
    with located("", InvalidPosition):
        fields = _read_fields(position)
        check_format(fields.get("format", FORMAT), FORMAT)
        with located("rules"):
            rules = _read_rules(fields["rules"])
        seat = whole(fields["seat"], "seat", 0, rules.players - 1)
        with located("hand"):
            tiles = read_tiles(listed(fields["hand"], "it", MAX_TILES), rules)
        tables, rounds = _read_scores(rules, fields), _read_round(fields)
        laid: tuple[Move, ...] = ()
        if "table" in fields:
            laid = read_snapshot(rules, tables, rounds, {"turn": seat, **fields})
        else:
            _set_table(rules, tables, rounds, fields)
        moves, codes = _replay(rules, tables, listed(fields.get("moves", ()), "moves", MAX_MOVES))
        hand = np.zeros(LANES, np.int16)
        cause, ended = take_hand(tables, seat, pack_deal(tiles), codes, hand)
        check_possible(cause, rules)
        over = flag(fields.get("over", False), "over") or ended
        read = Position(rules, seat, moves, over, tables[0], hand, laid, None)
        if fields.get("allowed") is None:
            return read
        with located("allowed"):
            return read._replace(allowed=_read_allowed(read, tables, fields["allowed"]))


def _read_fields(position: object) -> Mapping[str, Any]:
    fields = fields_of(position, _ANY_FIELD)
    is_snapshot = "table" in fields or "hand_sizes" in fields
    if is_snapshot and ("moves" in fields or "leader" in fields):
        raise InvalidPosition(MIXED)
    return fields_of(fields, *(SNAPSHOT if is_snapshot else WITH_MOVES))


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


def _read_scores(rules: Rules, fields: Mapping[str, Any]) -> Buffer:
    """A table that has only its rules and scores."""
    scores = listed(fields.get("scores", [0] * rules.sides), "scores", MAX_TILES)
    if len(scores) != rules.sides:
        raise InvalidPosition(f"scores must have one number for each of the {rules.sides} sides")
    tables = new_matches(rules, 1)["table"]
    most = most_points(tables)
    tables["scores"][0, : rules.sides] = [whole(score, "each score", 0, most) for score in scores]
    return tables


def _read_round(fields: Mapping[str, Any]) -> int:
    return whole(fields.get("round", 0), "round", 0, MAX_ROUND)


def _set_table(rules: Rules, tables: Buffer, rounds: int, fields: Mapping[str, Any]) -> None:
    leader = whole(fields["leader"], "leader", 0, rules.players - 1)
    due = whole(fields.get("due", leader), "due", 0, rules.players - 1)
    by_highest = one_of(fields["lead"], ("highest", "free"), "lead") == "highest"
    searched = whole(fields.get("searched", 0), "searched", 0, MAX_TILES)
    check_possible(set_table(tables, rounds, leader, due, by_highest, searched), rules)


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
                code = encode_made(rules, move)
                known[str(move)] = move, code
            check_possible(replay(tables, code), rules, move)
            moves.append(move)
            codes.append(code)
    except DominoError as error:
        raise InvalidPosition(f"move {len(moves) + 1}: {error}", code=error.code) from None
    return tuple(moves), np.array(codes, np.int64)


@functools.lru_cache(maxsize=128)
def _moves_met(rules: Rules) -> dict[str, tuple[Move, int]]:
    """Filled as moves are read, since reading one takes longer than making it does."""
    return {}


def _read_allowed(read: Position, tables: Buffer, given: object) -> frozenset[Move] | None:
    moves = [upright(Move.parse(each), read.table) for each in listed(given, "it", MAX_ACTIONS)]
    for move in moves:
        code = encode_made(read.rules, move)
        check_possible(
            why_not_allowed(tables, read.seat, read.hand, code, read.over), read.rules, move
        )
    if not moves and not read.over and read.seat == read.table["turn"]:
        check_possible(NONE_ALLOWED, read.rules)
    return frozenset(moves) or None
