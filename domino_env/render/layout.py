"""From the engine's plan of a round to the shapes that pictures take."""

import cmath
import functools
import math
from collections.abc import Mapping

from domino_env._engine.geometry.laying import ANGLE, DUTY, PLAY, SET_APART, X, Y
from domino_env._engine.geometry.shapes import Layout as Record
from domino_env._engine.moves import decode
from domino_env._engine.state import NOBODY
from domino_env.game.layout import plan_of
from domino_env.render.geometry import End, LaidTile, Layout
from domino_env.render.retracing import Standing, trains_of
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


def lay_out(rules: Rules, standing: Standing, aims: Mapping[int, int] | None = None) -> Layout:
    """The table as it stands. `aims` names the end that a player chose, by the tile's place."""
    aimed = tuple((aims or {}).get(place, NOBODY) for place in range(len(standing.plays)))
    return _laid_out(rules, standing.plays, aimed)._replace(duty=standing.duty is not None)


@functools.lru_cache(maxsize=256)
def _laid_out(rules: Rules, plays: tuple[Move, ...], aims: tuple[int, ...]) -> Layout:
    record, tile_rows, end_rows = plan_of(rules, plays, aims)
    tiles = (_tile(rules, record, index, row) for index, row in enumerate(tile_rows))
    names = record["ends"]["open"].tolist()
    ends = {_end(rules, record, name): row for name, row in zip(names, end_rows, strict=False)}
    starred = (end for end, row in ends.items() if decode(rules.players, int(row[PLAY])).on_double)
    of_doubles = (end for end, row in ends.items() if row[DUTY])
    return Layout(rules, tuple(tiles), tuple(ends), frozenset(starred), frozenset(of_doubles))


def _tile(rules: Rules, record: Record, index: int, row: list[float]) -> LaidTile:
    (matched, left_open), (first, second) = (
        record[name][index].tolist() for name in ("numbers", "centres")
    )
    covers = _end(rules, record, int(record["covers"][index])) if index else None
    middle, halves = 2 * complex(row[X], row[Y]), (first, second)
    if row[ANGLE] % 90:
        step = cmath.rect(1 if matched >= left_open else -1, math.radians(row[ANGLE]))
        halves = middle - step, middle + step
    bridge = (
        (covers.at, middle if matched == left_open else first)
        if covers and row[SET_APART]
        else None
    )
    heading = complex(record["heading"][index])
    return LaidTile((matched, left_open), (first, second), halves, heading, covers, bridge)


def _end(rules: Rules, record: Record, name: int) -> End:
    tile, side, number, at, way = (
        record[each][name].item() for each in ("tile", "side", "number", "at", "way")
    )
    train = trains_of(rules)[side] if rules.layout == "trains" else None
    return End(name, tile, side, number, at, way, train)
