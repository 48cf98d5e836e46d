"""The tracks of a game of trains, which join the engine to the lanes."""

from domino_env._engine.geometry.plans import SIDING, start_of
from domino_env.render.geometry import Layout, Train
from domino_env.rules.rules import Rules


def starts(rules: Rules) -> dict[Train, complex]:
    """Where each lane leaves the siding, from the top down."""
    trains: list[Train] = [*range(rules.players), "m"]
    points = {train: start_of(rules.players, index) for index, train in enumerate(trains)}
    return dict(sorted(points.items(), key=lambda item: item[1].imag))


def tracks(layout: Layout) -> list[tuple[complex, complex]]:
    """The lines that join each train's first tile, or its end, to the engine."""
    if layout.rules.layout != "trains":
        return []
    points = list(starts(layout.rules).values())
    return [(0j, SIDING + 0j), (points[0], points[-1]), *((at, at + 2) for at in points)]
