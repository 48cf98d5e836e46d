"""The fields in which a snapshot describes the table: reading them, and writing them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from domino_env._engine.moves import encode_made
from domino_env._engine.snapshots import DETAILS, UNSAID, set_snapshot
from domino_env._engine.state import MAX_TILES, Buffer, Table
from domino_env._util.validation import flag, listed, located, one_of, whole
from domino_env.errors import InvalidPosition
from domino_env.game.refusals import check_possible, turned_up
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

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
