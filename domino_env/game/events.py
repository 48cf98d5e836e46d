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
from domino_env._engine.moves import decode, encode_made
from domino_env._engine.state import NOBODY
from domino_env.game.match import ENDINGS, LiveMatch, somebody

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


def events_of(live: LiveMatch, seat: int) -> list[Event]:
    """The match so far, as `seat` saw it. It is played again, so that no move pays for this."""
    with live.lock:
        again, rounds = live.rewound(), [list(moves) for _, moves in live.rounds]
    events: list[Event] = []
    log = np.zeros(LOG_SHAPE, np.int32)

    def read(count: int) -> None:
        events.extend(_event(row, again, seat) for row in log[:count].tolist())

    for number, moves in enumerate(rounds):
        if number:
            again.deal()
        read(tell_deal(again.matches, number == 0, log))
        for move in moves:
            read(play_and_tell(again.matches, encode_made(live.rules, move), log))
    if laid := live.laid_before(0):
        events[0]["table"] = list(map(str, laid))
    return events


def _event(row: list[int], live: LiveMatch, seat: int) -> Event:
    columns = dict(zip(COLUMNS, row, strict=False))
    kind = _TYPES[columns["type"]]
    names = TYPES[kind] + (REASONS[_REASONS[columns["reason"]]] if kind == "score" else ())
    event: Event = {"type": kind, "round": len(live.rounds) - 1}
    for name in names:
        if name in _STYLES:
            event[name] = _STYLES[name](columns[name], live.rules.players)
        elif name in columns:
            event[name] = columns[name]
        elif name in ("hand", "hands"):
            hands = [list(map(str, hand)) for hand in live.tiles()]
            event[name] = hands[seat] if name == "hand" else hands
        else:
            event[name] = row[FIGURES + 1 :][: row[FIGURES]]
    if kind == "draw" and event["seat"] != seat:
        del event["tile"]
    return event
