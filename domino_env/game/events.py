"""A match as plain objects, one for each thing that happened. The engine tells them, in rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from domino_env._engine.events import (
    COLUMNS,
    FIGURES,
    LOG_SHAPE,
    REASONS,
    TYPES,
    play_and_tell,
    tell_deal,
)
from domino_env._engine.hands import tiles_of
from domino_env._engine.moves import MOVE_BITS, decode
from domino_env._engine.state import NOBODY, Buffer
from domino_env.game.match import ENDINGS, LiveMatch, Tale, plays_in, somebody, thawed

Event = dict[str, Any]

_TYPES, _REASONS = list(TYPES), list(REASONS)
# How a column is written, at a table of so many players. The others are plain numbers.
_STYLES: dict[str, Callable[[int, int], object]] = {
    "move": lambda move, players: str(decode(players, move)),
    "tile": lambda tile, _: f"{tile >> 4}-{tile & 15}",
    "engine": lambda tile, _: None if tile == NOBODY else f"{tile >> 4}-{tile & 15}",
    "reason": lambda reason, _: _REASONS[reason],
    "ending": lambda ending, _: ENDINGS[ending - 1],
    "winner": lambda seat, _: somebody(seat),
    "leader": lambda seat, _: somebody(seat),
}
_COLUMNS = {name: column for column, name in enumerate(COLUMNS)}
# The types that need more than a plain copy for a seat, each with the lists that it may hold.
_LISTS = {
    "deal": ("hand", "hand_sizes", "table"),
    "draw": (),
    "score": ("ends", "counted"),
    "round_end": ("pips",),
    "match_end": ("scores",),
}


def events_of(live: LiveMatch, seat: int, start: int) -> list[Event]:
    """The match's events from `start` on, as `seat` saw them."""
    with live.lock:
        rounds = live.rounds
        rounds[0].first_event, earliest = 0, len(rounds) - 1
        while (first := rounds[earliest].first_event) is None or first > start:
            earliest -= 1
        found: list[Event] = []
        for number in range(earliest, len(rounds)):
            rounds[number].first_event = first + len(found)
            found += events_in_round(live, number)
    return [
        _seen_by(seat, event) if event["type"] in _LISTS else event.copy()
        for event in found[start - first :]
    ]


def events_in_round(live: LiveMatch, number: int) -> list[Event]:
    """A round's events, with every tile showing. They are kept, so change none of them."""
    told, rules = live.rounds[number], live.rules
    tale = told.tale
    if tale and tale.moves == len(told.log):
        return tale.events
    rows = np.empty(LOG_SHAPE, np.int32)
    matches = thawed(rules, tale.match) if tale else live.opening(number)
    events = tale.events.copy() if tale else []

    def read(count: int) -> None:
        events.extend(_event(row, number, rules.players, matches) for row in rows[:count].tolist())

    if not tale:
        read(tell_deal(matches, number == 0, rows))
        if told.laid:
            events[0]["table"] = [str(decode(rules.players, play)) for play in plays_in(told.laid)]
    for entry in told.log[tale.moves if tale else 0 :]:
        read(play_and_tell(matches, entry & MOVE_BITS, rows))
    told.tale = Tale(events, len(told.log), matches.tobytes())
    return events


def _event(row: list[int], number: int, players: int, matches: Buffer) -> Event:
    kind = _TYPES[row[_COLUMNS["type"]]]
    names = TYPES[kind] + (REASONS[_REASONS[row[_COLUMNS["reason"]]]] if kind == "score" else ())
    event: Event = {"type": kind, "round": number}
    for name in names:
        if name in _STYLES:
            event[name] = _STYLES[name](row[_COLUMNS[name]], players)
        elif name in _COLUMNS:
            event[name] = row[_COLUMNS[name]]
        elif name in ("hand", "hands"):
            event[name] = [list(map(str, tiles_of(hand))) for hand in matches["hands"][0, :players]]
        else:
            event[name] = row[FIGURES + 1 :][: row[FIGURES]]
    return event


def _seen_by(seat: int, event: Event) -> Event:
    """A copy of an event, with only the tiles that `seat` saw."""
    seen, kind = event.copy(), event["type"]
    if kind == "draw":
        if event["seat"] != seat:
            del seen["tile"]
        return seen
    if kind == "deal":
        seen["hand"] = event["hand"][seat]
    elif kind == "round_end":
        seen["hands"] = [*map(list.copy, event["hands"])]
    for name in _LISTS[kind]:
        if name in seen:
            seen[name] = seen[name].copy()
    return seen
