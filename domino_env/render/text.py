"""A scene as text, with the tiles drawn in box characters."""

import textwrap
from collections import defaultdict

from rich.console import Console
from rich.text import Text

from domino_env.render import outline, words
from domino_env.render.geometry import Layout
from domino_env.render.scene import Scene

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_JOINTS = " │││─┘┐┤─└┌├─┴┬┼"  # by the directions in which lines leave the cell
_IN_ASCII = str.maketrans("│─┘┐┤└┌├┴┬┼·▯", "|-+++++++++.#")
_WIDTH = 79
_WIDEST_TABLE = 120


def text_of(scene: Scene, room: int = _WIDEST_TABLE) -> str:
    """The table, the open ends, each seat and the latest news, within `room` columns."""
    width = min(room, _WIDTH)
    lines = ["   ".join(words.facts(scene)), ""]
    if scene.rules.layout == "trains":
        lines += [*outline.train_lines(scene, width), ""]
    elif (layout := scene.layout).tiles:
        table = _boxes(layout) if _suits_boxes(layout, room) else outline.tree_lines(layout, width)
        ends = " ".join(map(str, sorted(end.number for end in layout.ends)))
        lines += [*table, "", *textwrap.wrap(f"Ends: {ends}", width)]
    for seat in range(scene.rules.players):
        lines += _seat(scene, seat, width)
    for sentence in (words.total(scene), words.duty(scene), words.caption(scene)):
        lines += textwrap.wrap(sentence, room, break_on_hyphens=False)
    return "\n".join(lines)


def print_scene(scene: Scene, console: Console) -> None:
    """Show a scene in colour. In a terminal it takes the place of the one before."""
    plain = text_of(scene, console.width - 1 if console.is_terminal else _WIDEST_TABLE)
    text = Text(plain.translate(_IN_ASCII) if console.options.ascii_only else plain)
    text.highlight_regex(f"[{_JOINTS.strip()}·]+", "green")
    text.highlight_regex(r"(?<=[│·├┼] )[0-9]+|(?<=[│·├┼])[0-9]+", "bold")
    text.highlight_regex(r"(?m)^> .*? points|\(marked\)", "bold yellow")
    console.clear()
    console.print(text, end="\n\n", soft_wrap=True)


def _seat(scene: Scene, seat: int, width: int) -> list[str]:
    tiles = " ".join(f"[{tile.high}|{tile.low}]" for tile in scene.hands.get(seat, ()))
    size = scene.hand_sizes[seat]
    hand = f"{tiles} = {scene.pips_of(seat)}" if scene.result else tiles or f"{'▯' * size} {size}"
    if seat not in scene.hands and scene.rules.players > 2 and scene.turn is not None:
        hand += f"  {words.latest_turn(scene, seat)}"  # the caption has only the last of them
    name = scene.names[seat].ljust(max(map(len, scene.names)))
    label = f"{'>' if seat == scene.turn else ' '} {name} {scene.score_of(seat):4} points  "
    return textwrap.wrap(
        hand if size else "out",
        width,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_on_hyphens=False,
    )


def _suits_boxes(layout: Layout, room: int) -> bool:
    """Box characters can draw neither a toe nor the line to a tile that is set apart."""
    square = layout.rules.branching != "foot" and not layout.bridges
    return square and 2 * layout.bounds(margin=0).width < room


def _boxes(layout: Layout) -> list[str]:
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
