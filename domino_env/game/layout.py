"""Where the tiles of a round lie, as the engine's geometry has it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from domino_env._engine.geometry.laying import ANGLE, PARENT, PLAN_SHAPE, PLAY, TILE, X, Y, lay_out
from domino_env._engine.geometry.shapes import LAYOUT, Layout
from domino_env._engine.moves import decode, encode
from domino_env._engine.packing import new_matches
from domino_env._engine.state import Table
from domino_env._engine.turns import engine_number
from domino_env.game.match import LiveMatch, plays_among, somebody
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


class Plan(NamedTuple):
    """The engine's record of a layout, and its rows for the tiles and for the open ends."""

    record: Layout
    tiles: list[list[float]]
    ends: list[list[float]]


def plan_of(rules: Rules, plays: Sequence[Move], aims: Sequence[int] = ()) -> Plan:
    """Lay `plays` out. `aims` may have, for each, the end that its player chose."""
    layouts, rows = np.zeros(1, LAYOUT), np.zeros(PLAN_SHAPE)
    codes = [0x11 * plays[0].matched] if rules.engine else []  # an engine is on no train
    codes += [encode(rules, play) for play in plays[len(codes) :]]
    arrays = np.array(codes, np.int64), np.array(aims, np.int64)
    tiles, ends = lay_out(new_matches(rules, 1)["table"], *arrays, layouts, rows)
    return Plan(layouts[0], rows[:tiles].tolist(), rows[tiles : tiles + ends].tolist())


def with_engine(rules: Rules, table: Table, plays: tuple[Move, ...]) -> tuple[Move, ...]:
    """`plays`, after the engine that `table` began with, if the rules have one."""
    if not rules.engine:
        return plays
    number = engine_number(table)
    return Move("play", number, number), *plays


def layout_of(live: LiveMatch, number: int) -> dict[str, list[dict[str, Any]]]:
    """What `Game.layout` gives for a round."""
    ended = number < len(live.final_tables)
    tables = live.final_tables[number] if ended else live.tables.tobytes()
    table = np.frombuffer(bytearray(tables), live.tables.dtype)[0]
    plays = (live.laid_before(number) or ()) + plays_among(live.rounds[number][1])
    plan = plan_of(live.rules, with_engine(live.rules, table, plays))
    return {
        "tiles": [_tile(row) for row in plan.tiles],
        "ends": [_end(row, decode(live.rules.players, int(row[PLAY]))) for row in plan.ends],
    }


def _tile(row: list[float]) -> dict[str, Any]:
    high, low = divmod(int(row[TILE]), 16)
    return {"tile": f"{high}-{low}", **_place(row), "parent": somebody(int(row[PARENT]))}


def _end(row: list[float], play: Move) -> dict[str, Any]:
    suffix = str(play).removeprefix(f"{play.matched}-0")
    return {"number": play.matched, **_place(row), "suffix": suffix}


def _place(row: list[float]) -> dict[str, Any]:
    return {"x": row[X], "y": row[Y], "angle": int(row[ANGLE])}
