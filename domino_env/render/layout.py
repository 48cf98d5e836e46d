"""From the engine's plan of a round to the shapes that pictures take."""

import cmath
import functools
import math

import numpy as np

from domino_env._engine.geometry.plans import ANGLE, DUE, ID, SET_APART, X, Y
from domino_env._engine.geometry.shapes import Layout as Record
from domino_env._engine.state import match_dtype
from domino_env.game.layout import plan_of
from domino_env.render.geometry import End, LaidTile, Layout
from domino_env.render.retracing import Standing, trains_of
from domino_env.rules.rules import Rules


@functools.lru_cache(maxsize=256)
def lay_out(rules: Rules, standing: Standing) -> Layout:
    """The table as it stands."""
    tables = np.frombuffer(bytearray(standing.table), match_dtype(rules.players)["table"])
    record, tile_rows, end_rows = plan_of(rules, tables, standing.plays)
    tiles = (_tile(rules, record, index, row) for index, row in enumerate(tile_rows))
    ends = {_end(rules, record, int(row[ID])): row[DUE] for row in end_rows}
    return Layout(rules, tuple(tiles), tuple(ends), frozenset(filter(ends.get, ends)))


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
    return End(tile, side, number, at, way, train)
