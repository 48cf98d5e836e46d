"""Laying trains: the engine stands at the left, and each train runs east in a lane of its own."""

from domino_env._compiler.jit import compiled
from domino_env._engine.geometry.shapes import EAST, Layout, ahead, is_double, lay, middle
from domino_env._engine.moves import TRAIN, read_play
from domino_env._engine.state import NOBODY

PITCH = 5  # so that the doubles of two neighbours do not touch
SIDING = 2  # the track that joins the lanes runs this far east of the engine


@compiled
def start_of(players: int, train: int) -> complex:
    """Where a train leaves the siding. The public one is at the top, and seat 0's at the bottom."""
    lane = 0 if train == players else train or players
    return complex(SIDING, PITCH * (lane - players / 2))


@compiled
def add(players: int, layout: Layout, play: int) -> None:
    """Lay the engine, or a play. The open ends are in the order of their trains."""
    tile = layout.tiles
    if tile == 0:
        lay(layout, 0j, EAST, NOBODY)
        layout.ends.count = players + 1
        for train in range(players + 1):
            _extend(layout, train, start_of(players, train))
        return
    train = read_play(play)[2] - TRAIN
    lay(layout, ahead(layout, layout.ends.open[train]), EAST, layout.ends.open[train])
    _extend(
        layout, train, middle(layout, tile) if is_double(layout, tile) else layout.centres[tile, 1]
    )


@compiled
def _extend(layout: Layout, train: int, at: complex) -> None:
    end = layout.ends.open[train] = layout.made
    layout.at[end], layout.way[end], layout.drift[end] = at, EAST, EAST
    layout.tile[end], layout.side[end] = layout.tiles, train
    layout.number[end] = layout.numbers[layout.tiles, 1]
    layout.made += 1
