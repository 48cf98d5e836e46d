"""Where the tiles of a round lie, as the engine's geometry has it."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from domino_env._engine.geometry import plans
from domino_env._engine.geometry.shapes import EVER, LAYOUT
from domino_env._engine.moves import MOVE_BITS, decode
from domino_env._engine.state import NOBODY, Buffer
from domino_env._engine.turns import engine_number
from domino_env._util.validation import located, short_repr, whole
from domino_env.errors import DominoError
from domino_env.game.match import LiveMatch, plays_in, somebody
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Tile

Drawing = dict[str, list[dict[str, Any]]]


def layout_of(live: LiveMatch, number: int, aims: object) -> Drawing:
    """What `Game.layout` gives for a round."""
    played, tables = live.rounds[number], live.match_after(number)["table"]
    laid = plays_in(played.laid + played.log.tobytes())
    return lay_out(live.rules, tables, laid, not played.final, _read_aims(aims))


def lay_out(
    rules: Rules, tables: Buffer, laid: list[int], in_play: bool, aims: Mapping[Tile | None, int]
) -> Drawing:
    """The tiles and ends of the one table, on which the plays of these entries were `laid`."""
    plays = [0x11 * engine_number(tables[0])] if rules.engine else []
    plays += [entry & MOVE_BITS for entry in laid]
    chosen = [aims.get(decode(rules.players, play).tile, NOBODY) for play in plays if aims]
    # Tiles never move, so a round goes on from where it was last laid out.
    key, earlier = list(zip(plays, chosen or [NOBODY] * len(plays), strict=True)), _latest(rules)
    before, record, tiles = earlier[0]
    if before != key[: len(before)]:
        record, tiles = bytes(LAYOUT.itemsize), []
    layouts, rows = np.frombuffer(bytearray(record), LAYOUT), np.empty(plans.PLAN_SHAPE)
    arrays = np.array(plays, np.int64), np.array(chosen, np.int64)
    count, ends = plans.lay_out(tables, *arrays, layouts, rows)
    tiles = tiles + [_tile(row) for row in rows[len(tiles) : count].tolist()]
    earlier[0] = key, layouts.tobytes(), tiles
    return {
        "tiles": list(map(dict.copy, tiles)),
        "ends": [_end(rules, row, in_play) for row in rows[count : count + ends].tolist()],
    }


@functools.lru_cache(maxsize=16)
def _latest(rules: Rules) -> list[tuple[list[tuple[int, int]], bytes, list[dict[str, Any]]]]:
    """Room for the plays and aims last laid out under these rules, their record and their tiles."""
    return [([], bytes(LAYOUT.itemsize), [])]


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
