"""Where the tiles of a round lie, as the engine's geometry has it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from domino_env._engine.geometry import plans
from domino_env._engine.geometry.shapes import EVER, LAYOUT, Layout
from domino_env._engine.moves import decode, encode
from domino_env._engine.state import NOBODY, Buffer, Table
from domino_env._engine.turns import engine_number
from domino_env._util.validation import located, short_repr, whole
from domino_env.errors import DominoError
from domino_env.game.match import LiveMatch, plays_among, somebody
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, Tile


class Plan(NamedTuple):
    """The engine's record of a layout, and its rows for the tiles and for the open ends."""

    record: Layout
    tiles: list[list[float]]
    ends: list[list[float]]


def plan_of(rules: Rules, tables: Buffer, plays: Sequence[Move], aims: Sequence[int] = ()) -> Plan:
    """Lay out the `plays` that led to the one table. `aims` may have the end chosen for each."""
    layouts, rows = np.zeros(1, LAYOUT), np.zeros(plans.PLAN_SHAPE)
    codes = [0x11 * plays[0].matched] if rules.engine else []  # an engine is on no train
    codes += [encode(rules, play) for play in plays[len(codes) :]]
    arrays = np.array(codes, np.int64), np.array(aims, np.int64)
    tiles, ends = plans.lay_out(tables, *arrays, layouts, rows)
    return Plan(layouts[0], rows[:tiles].tolist(), rows[tiles : tiles + ends].tolist())


def with_engine(rules: Rules, table: Table, plays: tuple[Move, ...]) -> tuple[Move, ...]:
    """`plays`, after the engine that `table` began with, if the rules have one."""
    if not rules.engine:
        return plays
    number = engine_number(table)
    return Move("play", number, number), *plays


def layout_of(live: LiveMatch, number: int, aims: object) -> dict[str, list[dict[str, Any]]]:
    """What `Game.layout` gives for a round."""
    ended, rules, chosen = number < len(live.final_tables), live.rules, _read_aims(aims)
    held = live.final_tables[number] if ended else live.tables.tobytes()
    tables = np.frombuffer(bytearray(held), live.tables.dtype)
    plays = (live.laid_before(number) or ()) + plays_among(live.rounds[number][1])
    plays = with_engine(rules, tables[0], plays)
    plan = plan_of(rules, tables, plays, [chosen.get(play.tile, NOBODY) for play in plays])
    return {
        "tiles": [_tile(row) for row in plan.tiles],
        "ends": [_end(rules, row, in_play=not ended) for row in plan.ends],
    }


def _read_aims(aims: object) -> dict[Tile | None, int]:
    with located("aims"):
        if not isinstance(aims, Mapping):
            raise DominoError(f"expected an end's id for each tile, not {short_repr(aims)}")
        return {Tile.parse(tile): whole(end, "each id", 0, EVER - 1) for tile, end in aims.items()}


def _tile(row: list[float]) -> dict[str, Any]:
    high, low = divmod(int(row[plans.TILE]), 16)
    return {
        "tile": f"{high}-{low}",
        **_place(row),
        "parent": somebody(int(row[plans.PARENT])),
        "covers": somebody(int(row[plans.COVERS])),
        "apart": bool(row[plans.SET_APART]),
    }


def _end(rules: Rules, row: list[float], in_play: bool) -> dict[str, Any]:
    play = decode(rules.players, int(row[plans.PLAY]))
    return {
        "id": int(row[plans.ID]),
        "number": play.matched,
        **_place(row),
        "suffix": str(play).removeprefix(f"{play.matched}-0"),
        "counts": int(row[plans.COUNTS]),
        "open": in_play and bool(row[plans.OPEN]),
        "due": in_play and bool(row[plans.DUE]),
    }


def _place(row: list[float]) -> dict[str, Any]:
    return {"x": row[plans.X], "y": row[plans.Y], "angle": int(row[plans.ANGLE])}
