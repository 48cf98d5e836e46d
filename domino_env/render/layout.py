"""Where each tile lies. Every picture, in any medium, comes from `lay_out`.

Tiles go down one at a time, each in its cheapest place, so a picture grows without shifting.
When a tile finds no room, one of those in its way is made dearer and the table is laid again.
"""

import functools
import itertools
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from domino_env._engine.moves import encode
from domino_env._engine.packing import new_matches
from domino_env._engine.turns import clear_table, show_move
from domino_env.render.geometry import EAST, Box, End, LaidTile, along, lay, sides_of, ways_to_lay
from domino_env.rules import Rules
from domino_env.tiles import Move

_REPAIRS = 40
_NEARBY = 22  # a tile further from an end than this cannot affect what goes there

# What a place costs.
_WRONG_END = 1000  # not the end that the player chose
_TURN, _TURNED_DOUBLE = 2, 30
_WITH_DRIFT, _AGAINST_DRIFT = 5, 30
_OFF_TABLE = 5  # for each unit past the edge
_CROWDED, _TIGHT = 0.4, 2.0  # for each unit of area taken from an end's wide and narrow runways
_IN_THE_WAY = 25  # it left another tile no room


class Layout(NamedTuple):
    """The tiles in the order of play, and the open ends."""

    rules: Rules
    tiles: tuple[LaidTile, ...] = ()
    ends: tuple[End, ...] = ()
    duty: bool = False  # whether the last double's sides must be covered first

    def ends_for(self, move: Move) -> list[End]:
        """The ends that a legal `move` may cover. The rules do not tell them apart."""
        return [
            end
            for end in self.ends
            if end.number == move.matched
            and (self.rules.layout == "spinner" and end.of_double) == move.on_double
            and (not self.duty or (end.of_double and (end.tile == 0 or end.side >= 2)))
        ]

    def bounds(self, margin: float) -> Box:
        """The box that holds every tile, with `margin` to spare."""
        centres = [centre for tile in self.tiles for centre in tile.centres]
        return Box.around(centres or [0j], 1 + margin)


class _Play(NamedTuple):
    """A tile put down, and what the core says came of it."""

    move: Move
    opens: int
    duty: bool
    aim: int | None


def lay_out(rules: Rules, moves: Sequence[Move], aims: Mapping[int, int] | None = None) -> Layout:
    """The table after a round's `moves`. `aims` names, by move, the end that a player chose."""
    return _history(rules, tuple(_plays(rules, moves, aims or {})))[-1]


def _plays(rules: Rules, moves: Sequence[Move], aims: Mapping[int, int]) -> Iterator[_Play]:
    table = new_matches(rules, 1)[0]["table"]
    clear_table(table, 0, 0, False)
    uncovered = 0
    for index, move in enumerate(moves):
        if move.tile and not move.misplay:
            show_move(table, encode(rules, move))
            ends = sum(table["ends"].tolist()) + sum(table["double_ends"].tolist())
            yield _Play(move, ends - uncovered, bool(table["duty_sides"]), aims.get(index))
            uncovered = ends - 1


@functools.lru_cache(maxsize=4096)
def _history(rules: Rules, plays: tuple[_Play, ...]) -> tuple[Layout, ...]:
    """The layout before each play, and after the last."""
    if not plays:
        return (Layout(rules),)
    before = _history(rules, plays[:-1])
    history, rng = list(before), random.Random(len(plays))
    dearer: Counter[tuple[complex, complex]] = Counter()
    for attempt in range(_REPAIRS):
        for play in plays[len(history) - 1 :]:
            tile = _cheapest(history[-1], play, dearer)
            if tile is None:
                break
            history.append(_add(history[-1], tile, play))
        else:
            return tuple(history)
        culprit = rng.choice(_culprits(history[-1], play.move))
        dearer[history[-1].tiles[culprit].centres] += _IN_THE_WAY * (1 + attempt)
        del history[culprit + 1 :]
    return (*before, _add(before[-1], _set_apart(before[-1], plays[-1].move), plays[-1]))


def _add(layout: Layout, tile: LaidTile, play: _Play) -> Layout:
    opened = sides_of(tile, len(layout.tiles))[: play.opens]
    if tile.covers and len(opened) < play.opens:  # the spinner's tips have opened too
        opened += sides_of(layout.tiles[tile.covers.tile], tile.covers.tile)[-2:]
    if not tile.covers and tile.is_double and layout.rules.layout != "line":
        opened = [end._replace(drift=end.heading) for end in opened]  # four arms spread outwards
    ends = (*(end for end in layout.ends if end != tile.covers), *opened)
    return Layout(layout.rules, (*layout.tiles, tile), ends, play.duty)


def _cheapest(
    layout: Layout, play: _Play, dearer: Counter[tuple[complex, complex]]
) -> LaidTile | None:
    numbers = play.move.matched, play.move.left_open
    if not layout.tiles:
        return lay(numbers, 0j if numbers[0] == numbers[1] else -EAST, EAST, None)
    costs = {}
    for end in layout.ends_for(play.move):
        near = [
            tile.box
            for index, tile in enumerate(layout.tiles)
            if index != end.tile and abs(tile.centres[0] - end.at) < _NEARBY
        ]
        rivals = [other for other in layout.ends if 0 < abs(other.ahead - end.ahead) < _NEARBY]
        for tile in ways_to_lay(numbers, end):
            if not any(map(_elbow_room(tile).overlap, near)):
                costs[tile] = (
                    _shape_cost(layout.rules, tile, end)
                    + _crowd_cost(tile, sides_of(tile, 0)[: play.opens], near, rivals)
                    + _WRONG_END * (play.aim not in (None, end.name))
                    + dearer[tile.centres]
                )
    return min(costs, key=costs.__getitem__, default=None)


def _shape_cost(rules: Rules, tile: LaidTile, end: End) -> float:
    """An arm runs straight to the table's edge, steps aside, and runs back."""
    across, half_width = end.drift * 1j, 8 + rules.max_pip
    edge, first_row = (half_width, 4) if across.real else (0.6 * half_width, half_width)
    beyond = abs(along(tile.centres[1], across)) - max(edge, abs(along(end.at, across)))
    return (
        _OFF_TABLE * max(0, beyond)
        + (_TURNED_DOUBLE if tile.is_double else _TURN) * (tile.heading != end.heading)
        + _WITH_DRIFT * (tile.heading == end.drift and along(end.at, end.drift) > first_row)
        + _AGAINST_DRIFT * (tile.heading == -end.drift)
    )


def _crowd_cost(tile: LaidTile, opened: list[End], near: list[Box], rivals: list[End]) -> float:
    """Its own ends need room to grow, and so do the others."""
    cost = 0.0
    for price, length, margin in ((_CROWDED, 6, 4), (_TIGHT, 2, 2)):
        for runway in (end.runway(length, margin) for end in opened):
            cost += price * sum(map(runway.overlap, near))
        cost += price * sum(end.runway(length, margin).overlap(tile.box) for end in rivals)
    return cost


def _culprits(layout: Layout, move: Move) -> list[int]:
    """The tiles that hem in the ends for `move`, and the tiles that those hang from."""
    spaces = [Box.around([end.ahead], 4) for end in layout.ends_for(move)]
    hemming = [i for i, tile in enumerate(layout.tiles) if any(map(tile.box.overlap, spaces))]
    parents = [end.tile for i in hemming if (end := layout.tiles[i].covers)]
    return hemming + parents


def _set_apart(layout: Layout, move: Move) -> LaidTile:
    """The nearest free place straight ahead, for a knot of doubles that no table could hold."""
    places = (
        lay((move.matched, move.left_open), end.ahead + gap * end.heading, end.heading, end)
        for gap in itertools.count(1)
        for end in layout.ends_for(move)
    )
    boxes = [tile.box for tile in layout.tiles]
    return next(tile for tile in places if not any(map(_elbow_room(tile).overlap, boxes)))


def _elbow_room(tile: LaidTile) -> Box:
    """Only tiles that match may touch, so that the eye can follow each arm."""
    return Box.around(tile.centres, 2)
