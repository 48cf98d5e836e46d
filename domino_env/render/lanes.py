"""Laying trains: the engine stands at the left, and each train runs east in a lane of its own."""

from domino_env.render.geometry import EAST, End, Layout, Train, lay
from domino_env.render.retracing import Play
from domino_env.rules import Rules

PITCH = 5  # so that the doubles of two neighbours do not touch
SIDING = 2  # the track that joins the lanes runs this far east of the engine


def starts(rules: Rules) -> dict[Train, complex]:
    """Where each lane leaves the siding, from the top down. Seat 0 sits at the bottom."""
    trains: list[Train] = ["m", *range(1, rules.players), 0]
    top = -PITCH * rules.players / 2
    return {train: complex(SIDING, top + PITCH * row) for row, train in enumerate(trains)}


def add(layout: Layout, play: Play) -> Layout:
    """The layout with one more tile."""
    numbers = play.move.matched, play.move.left_open
    if not layout.tiles:
        ends = (
            End(0, lane, numbers[0], True, start, EAST, EAST, train)
            for lane, (train, start) in enumerate(starts(layout.rules).items())
        )
        return Layout(layout.rules, (lay(numbers, 0j, EAST, None),), tuple(ends))
    (end,) = layout.ends_for(play.move)
    tile = lay(numbers, end.ahead, EAST, end)
    opened = end._replace(
        tile=len(layout.tiles),
        number=numbers[1],
        of_double=tile.is_double,
        at=tile.box.centre if tile.is_double else tile.centres[1],
    )
    ends = (opened if other == end else other for other in layout.ends)
    return Layout(layout.rules, (*layout.tiles, tile), tuple(ends), duty=play.duty)


def tracks(layout: Layout) -> list[tuple[complex, complex]]:
    """The lines that join each train's first tile, or its end, to the engine."""
    if layout.rules.layout != "trains":
        return []
    points = list(starts(layout.rules).values())
    return [(0j, SIDING + 0j), (points[0], points[-1]), *((at, at + 2) for at in points)]
