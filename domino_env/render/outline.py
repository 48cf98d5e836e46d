"""The tiles as lines of text: a line for each train, or a tree of arms. It fits any width."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from domino_env.render import lanes, words
from domino_env.render.geometry import End, LaidTile, Layout
from domino_env.render.scene import Scene


def train_lines(scene: Scene, width: int) -> Iterator[str]:
    """Each train with its owner, its mark and the number on its end."""
    layout = scene.layout
    ends = {end.train: end.number for end in layout.ends}
    labels = {
        train: words.train_label(scene, train) + " (marked)" * (train in scene.standing.marked)
        for train in lanes.starts(scene.rules)
    }
    room = max(map(len, ("Train", *labels.values())))
    yield f"{'Train':{room}}  End  From the engine, {_written(layout.tiles[0])}"
    for train, label in labels.items():
        tiles = [tile for tile in layout.tiles if tile.covers and tile.covers.train == train]
        head = f"{label:{room}}  {ends[train]:3}  "
        yield from _wrapped(tiles, head, " " * len(head), width) or [head.rstrip()]


def tree_lines(layout: Layout, width: int) -> Iterator[str]:
    """Each arm on a line, below the tile that it leaves. An uncovered side is a bare number."""
    branches: dict[int, list[int | End]] = defaultdict(list)
    for index, tile in enumerate(layout.tiles):
        if tile.covers:
            branches[tile.covers.tile].append(index)
    for end in layout.ends:
        branches[end.tile].append(end)

    def arm(start: int | End, head: str, indent: str) -> Iterator[str]:
        if isinstance(start, End):
            yield f"{head}{start.number}"
            return
        run = [start]
        while len(onward := branches[run[-1]]) == 1 and isinstance(onward[0], int):
            run.append(onward[0])
        yield from _wrapped([layout.tiles[index] for index in run], head, indent, width)
        for place, branch in enumerate(onward if len(onward) > 1 else (), 1):
            joint, rest = ("└─ ", "   ") if place == len(onward) else ("├─ ", "│  ")
            yield from arm(branch, indent + joint, indent + rest)

    return arm(0, "", "")


def _wrapped(tiles: list[LaidTile], head: str, indent: str, width: int) -> list[str]:
    return textwrap.wrap(
        " ".join(map(_written, tiles)),
        width,
        initial_indent=head,
        subsequent_indent=indent,
        break_long_words=False,
    )


def _written(tile: LaidTile) -> str:
    return "[{}|{}]".format(*tile.numbers)
