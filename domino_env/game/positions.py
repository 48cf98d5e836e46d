"""Positions and snapshots as text. `_engine.positions` says whether one is possible."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from domino_env._compiler.intrinsics import LANES
from domino_env._engine.hands import pack_deal
from domino_env._engine.moves import ANY_SEAT, ENTRY, decode, encode_made, mover_of
from domino_env._engine.positions import (
    DETAILS,
    MAX_ROUND,
    NO_DETAILS,
    NO_DUTY,
    PARTS,
    Details,
    most_points,
    set_snapshot,
    take_position,
)
from domino_env._engine.state import MAX_ACTIONS, MAX_MOVES, MAX_TILES, Buffer, Table, new_matches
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
from domino_env.game.refusals import check_possible
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, read_tiles

FORMAT = 1
_ALWAYS, _SHARED = ("rules", "seat", "hand"), ("scores", "round", "allowed", "over", "format")
_TABLE = ("table", "hand_sizes")
_MORE = ("turn", "lead", "lacks", "laid_by", "drawn", "marked", "duty", "first_turn")
# The fields that each takes, and those that it needs: two kinds of position, and a record's start.
WITH_MOVES = (
    (*_ALWAYS, "leader", "lead", "moves", "due", "searched", *_SHARED),
    (*_ALWAYS, "leader", "lead", "moves"),
)
SNAPSHOT = (*_ALWAYS, *_TABLE, *_MORE, *_SHARED), (*_ALWAYS, *_TABLE)
TABLE_ALONE = (*_TABLE, *_MORE), (*_TABLE, "turn")
MIXED = "a position has either moves and a leader, or a table and hand_sizes: drop one or the other"
_ANY_FIELD = tuple(dict.fromkeys(WITH_MOVES[0] + SNAPSHOT[0]))
_, _A_MOVE, _A_TILE, _ALLOWED = PARTS


def read_position(position: object) -> tuple[Rules, int, bool, bytes, bytes, bytes, bytes]:
    """Check a position, and give the fields of its `PlayerView`."""
    with located("", InvalidPosition):
        fields, details = _read_fields(position), _new_details()
        given = details[0]
        check_format(fields.get("format", FORMAT), FORMAT)
        with located("rules"):
            rules = _read_rules(fields["rules"])
        given["seat"] = seat = whole(fields["seat"], "seat", 0, rules.players - 1)
        with located("hand"):
            tiles = read_tiles(listed(fields["hand"], "it", MAX_TILES), rules)
        given["tile_count"], given["tiles"][: len(tiles)] = len(tiles), pack_deal(tiles)
        tables = new_matches(rules, 1)["table"]
        if "scores" in fields:
            tables["scores"][0, : rules.sides] = read_scores(fields["scores"], rules, tables)
        given["round"] = whole(fields.get("round", 0), "round", 0, MAX_ROUND)
        read = _read_table if "table" in fields else _read_round
        moves = read(rules, {"turn": seat, **fields}, given)
        given["over"] = flag(fields.get("over", False), "over")
        if fields.get("allowed") is not None:
            with located(_ALLOWED):
                allowed = _read_moves(rules, listed(fields["allowed"], "it", MAX_ACTIONS), "")
            given["allowed_count"], given["allowed"][: len(allowed)] = len(allowed), allowed
        log, hand = np.empty(len(moves), ENTRY), np.zeros(LANES, np.int16)
        _check(take_position(tables, details, moves, log, hand), rules, given)
        logs = (b"", log.tobytes()) if "table" in fields else (log.tobytes(), b"")
        return rules, seat, bool(given["over"]), tables.tobytes(), hand.tobytes(), *logs


def read_scores(given: object, rules: Rules, tables: Buffer, least: int = 0) -> list[int]:
    """One score for each side at the one table."""
    scores, most = listed(given, "scores", MAX_TILES), most_points(tables)
    if len(scores) != rules.sides:
        raise DominoError(f"scores must have one number for each of the {rules.sides} sides")
    return [whole(score, "each score", least, most) for score in scores]


def read_snapshot(rules: Rules, tables: Buffer, rounds: int, fields: Mapping[str, Any]) -> bytes:
    """Set a table that has its rules and scores, and return the log of the plays that are on it."""
    details = _new_details()
    details["round"], laid = rounds, _read_table(rules, fields, details[0])
    log = np.empty(len(laid), ENTRY)
    _check(set_snapshot(tables, details, laid, log), rules, details[0])
    return log.tobytes()


def write_snapshot(rules: Rules, table: Table, laid: Sequence[int]) -> dict[str, Any]:
    """The fields for a table with these entries' plays on it, less any that would say nothing."""
    seats, turn = range(rules.players), int(table["turn"])
    sizes, movers = table["hand_sizes"][: rules.players].tolist(), list(map(mover_of, laid))
    counts = table["may_hold"][:, : rules.max_pip + 1]
    lacks = [np.flatnonzero(counts[seat] == 0).tolist() if sizes[seat] else [] for seat in seats]
    optional = {
        "lead": table["bare"] and ("highest" if table["led_by_highest"] else "free"),
        "lacks": any(lacks) and lacks,
        "laid_by": table["is_snapshot"] and ANY_SEAT not in movers and movers,
        "drawn": int(table["drew"][turn]),
        "marked": [seat for seat in seats if int(table["marked"]) >> seat & 1],
        "first_turn": bool(table["first_turns"]),
    }
    plays = [str(decode(rules.players, entry)) for entry in laid]
    fields = {"turn": turn, "table": plays, "hand_sizes": sizes}
    fields |= {name: value for name, value in optional.items() if value}
    if table["readings"]:
        fields["duty"] = int(table["duty"]) if table["duty_sides"] else None
    elif rules.layout == "trains" and table["duty_sides"]:
        fields["duty"] = "m" if table["duty_train"] == rules.players else int(table["duty_train"])
    return fields


def _new_details() -> Buffer:
    return np.frombuffer(bytearray(NO_DETAILS.tobytes()), DETAILS)


def _check(cause: int, rules: Rules, given: Details) -> None:
    if cause:
        with located(PARTS[given["part"]].format(given["culprit"] + 1)):
            check_possible(cause, rules, decode(rules.players, int(given["move"])))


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


def _read_round(rules: Rules, fields: Mapping[str, Any], given: Details) -> Buffer:
    """Note how the round began, and return its moves."""
    given["leader"] = leader = whole(fields["leader"], "leader", 0, rules.players - 1)
    given["due"] = whole(fields.get("due", leader), "due", 0, rules.players - 1)
    given["by_highest"] = _is_by_highest(fields["lead"])
    given["searched"] = whole(fields.get("searched", 0), "searched", 0, MAX_TILES)
    return _read_moves(rules, listed(fields["moves"], "moves", MAX_MOVES), _A_MOVE)


def _read_table(rules: Rules, fields: Mapping[str, Any], given: Details) -> Buffer:
    """Note what a snapshot says of the table, and return the plays that are on it."""
    laid = _read_moves(rules, listed(fields["table"], "table", MAX_TILES), _A_TILE)
    last_seat = rules.players - 1
    given["is_snapshot"], given["turn"] = True, whole(fields["turn"], "turn", 0, last_seat)
    for seat, size in enumerate(_by_seat(fields["hand_sizes"], "hand_sizes", rules)):
        given["hand_sizes"][seat] = whole(size, "each hand size", 0, MAX_TILES)
    if "lacks" in fields:
        for seat, numbers in enumerate(_by_seat(fields["lacks"], "lacks", rules)):
            numbers = listed(numbers, "each seat's lacks", MAX_PIP + 1)
            given["lacks"][seat] = _bits(numbers, "each number in lacks", rules.max_pip)
    if fields.get("laid_by") is not None:
        seats = listed(fields["laid_by"], "laid_by", MAX_TILES)
        seats = [whole(seat, "each seat in laid_by", 0, last_seat) for seat in seats]
        given["laid_by_count"], given["laid_by"][: len(seats)] = len(seats), seats
    given["drawn"] = whole(fields.get("drawn", 0), "drawn", 0, MAX_TILES)
    marked = listed(fields.get("marked", []), "marked", MAX_PLAYERS)
    given["marked"] = _bits(marked, "each marked seat", last_seat)
    given["first_turn"] = flag(fields.get("first_turn", False), "first_turn")
    duty = fields.get("duty")
    if rules.layout == "cross" and "duty" in fields:
        given["duty"] = NO_DUTY if duty is None else whole(duty, "duty", 0, rules.max_pip)
    elif duty is not None:
        is_public = duty == "m"
        given["duty"] = rules.players if is_public else whole(duty, "duty, if not m,", 0, last_seat)
    if "lead" in fields:
        given["by_highest"] = _is_by_highest(fields["lead"])
    return laid


def _read_moves(rules: Rules, texts: list[object], part: str) -> Buffer:
    """Moves as the engine has them. A refusal names the `part` with the move's place."""
    codes, known = list[int](), _moves_met(rules)
    for text in texts:
        code = known.get(text) if type(text) is str else None
        if code is None:
            with located(part.format(len(codes) + 1)):
                move = Move.parse(text)
                code = known[str(move)] = encode_made(rules, move)
        codes.append(code)
    return np.array(codes, np.int64)


@functools.lru_cache(maxsize=128)
def _moves_met(rules: Rules) -> dict[str, int]:
    """Filled as moves are read, since reading one takes longer than making it does."""
    return {}


def _is_by_highest(lead: object) -> bool:
    return one_of(lead, ("highest", "free"), "lead") == "highest"


def _by_seat(given: object, name: str, rules: Rules) -> list[Any]:
    items = listed(given, name, MAX_TILES)
    if len(items) != rules.players:
        raise InvalidPosition(f"{name} must have one entry for each of the {rules.players} seats")
    return items


def _bits(numbers: list[object], what: str, most: int) -> int:
    return sum({1 << whole(number, what, 0, most) for number in numbers})
