"""A scene as text, with the tiles drawn in box characters."""

import textwrap
from collections import defaultdict

from rich.console import Console
from rich.text import Text

from domino_env.render.layout import Layout
from domino_env.render.scene import Scene

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_JOINTS = " │││─┘┐┤─└┌├─┴┬┼"  # by the directions in which lines leave the cell
_IN_ASCII = str.maketrans("│─┘┐┤└┌├┴┬┼·▯", "|-+++++++++.#")
_WIDTH = 79


def text_of(scene: Scene) -> str:
    """The table, the open ends, each seat and the latest news."""
    layout = scene.layout
    lines = [scene.facts(), ""]
    if layout.tiles:
        ends = " ".join(map(str, sorted(end.number for end in layout.ends)))
        lines += [*_table(layout), "", f"Ends: {ends}"]
    width = max(map(len, scene.names))
    for seat, name in enumerate(scene.names):
        tiles = [f"[{tile.high}|{tile.low}]" for tile in scene.hands.get(seat, ())]
        size, score = scene.hand_sizes[seat], scene.scores[scene.rules.side_of(seat)]
        hand = " ".join(tiles) or f"{'▯' * size} {size}"
        if scene.result:
            hand = f"{' '.join(tiles)} = {sum(tile.pips for tile in scene.hands[seat])}"
        label = f"{'>' if seat == scene.turn else ' '} {name:{width}} {score:4} points  "
        indent = " " * len(label)
        lines += textwrap.wrap(
            hand if size else "out", _WIDTH, initial_indent=label, subsequent_indent=indent
        )
    return "\n".join([*lines, scene.caption()])


def print_scene(scene: Scene, console: Console) -> None:
    """Show a scene in colour. In a terminal it takes the place of the one before."""
    plain = text_of(scene)
    text = Text(plain.translate(_IN_ASCII) if console.options.ascii_only else plain)
    text.highlight_regex(f"[{_JOINTS.strip()}·]+", "green")
    text.highlight_regex(r"(?<=[│·├┼] )[0-9]+|(?<=[│·├┼])[0-9]+", "bold")
    text.highlight_regex(r"(?m)^> .*? points", "bold yellow")
    console.clear()
    console.print(text, end="\n\n", soft_wrap=True)


def _table(layout: Layout) -> list[str]:
    """A unit of the layout is one row high and two columns wide. Neighbours share a border."""
    bounds = layout.bounds(margin=0)

    def cell(x: float, y: float) -> tuple[int, int]:
        return round(y - bounds.top), round(2 * (x - bounds.left))

    joints: dict[tuple[int, int], int] = defaultdict(int)
    marks = {}
    for tile in layout.tiles:
        (top, left), (bottom, right) = cell(*tile.box[:2]), cell(*tile.box[2:])
        for row in (top, bottom):
            for column in range(left, right):
                joints[row, column] |= _RIGHT
                joints[row, column + 1] |= _LEFT
        for column in (left, right):
            for row in range(top, bottom):
                joints[row, column] |= _DOWN
                joints[row + 1, column] |= _UP
        marks[(top + bottom) // 2, (left + right) // 2] = "·"
        for number, centre in zip(tile.numbers, tile.centres, strict=True):
            row, column = cell(centre.real, centre.imag)
            marks |= {(row, column - i): digit for i, digit in enumerate(reversed(str(number)))}
    marks |= {at: _JOINTS[directions] for at, directions in joints.items()}
    rows, columns = cell(bounds.right, bounds.bottom)
    return [
        "".join(marks.get((row, column), " ") for column in range(columns + 1)).rstrip()
        for row in range(rows + 1)
    ]
