"""A scene as text: tiles in box characters, or else a line for each train or arm."""

import codecs
import functools
import itertools
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.text import Text

from domino_env.render import words
from domino_env.render.scene import End, LaidTile, Scene

_UP, _DOWN, _LEFT, _RIGHT, _DOT = 1, 2, 4, 8, 16
_JOINTS = " │││─┘┐┤─└┌├─┴┬┼"  # by the directions in which lines leave the cell
_CELLS = _JOINTS + "·" + "".join(map(chr, range(_DOT + 1, 128)))
_IN_ASCII = str.maketrans("│─┘┐┤└┌├┴┬┼·▯", "|-+++++++++.#")
_WIDTH = 79
_WIDEST_TABLE = 120


def text_of(scene: Scene, room: int = _WIDEST_TABLE) -> str:
    """The table, the open ends, each seat and the latest news, within `room` columns."""
    width = min(room, _WIDTH)
    lines = ["   ".join(words.facts(scene)), ""]
    if scene.rules.layout == "trains":
        lines += [*train_lines(scene, width), ""]
    elif scene.tiles:
        ends = " ".join(map(str, sorted(end.number for end in scene.ends)))
        lines += [*(_boxes(scene, room) or tree_lines(scene, width)), ""]
        lines += _wrapped(f"Ends: {ends}", width)
    for seat in range(scene.rules.players):
        lines += _seat(scene, seat, width)
    for sentence in filter(None, (words.total(scene), words.duty(scene), words.caption(scene))):
        lines += _wrapped(sentence, room)
    return "\n".join(lines)


def train_lines(scene: Scene, width: int) -> Iterator[str]:
    """Each train with its owner, its mark and the number on its end."""
    ends, tiles = scene.trains, defaultdict(list)
    for tile in scene.tiles:
        tiles[tile.train].append(tile)
    labels = {
        train: words.train_label(scene, train) + " (marked)" * (train in scene.marked)
        for train in ends
    }
    room = max(map(len, ("Train", *labels.values())))
    yield f"{'Train':{room}}  End  From the engine, {_written(scene.tiles[:1])}"
    for train, label in labels.items():
        head = f"{label:{room}}  {ends[train].number:3}  "
        yield from _wrapped(_written(tiles[train]), width, head, " " * len(head))


def tree_lines(scene: Scene, width: int) -> Iterator[str]:
    """Each arm on a line, below the tile that it leaves. An uncovered side is a bare number."""
    branches: dict[int | None, list[int | End]] = defaultdict(list)
    for index, tile in enumerate(scene.tiles):
        branches[tile.parent].append(index)
    for end in scene.ends:
        at = end.ahead - 2 * end.heading
        gaps = {
            index: abs(tile.point_of(end.number) - at)
            for index, tile in enumerate(scene.tiles)
            if end.number in tile.numbers
        }
        branches[min(gaps, key=gaps.__getitem__)].append(end)

    def arm(start: int | End, head: str, indent: str) -> Iterator[str]:
        if isinstance(start, End):
            yield f"{head}{start.number}"
            return
        run = [start]
        while len(onward := branches[run[-1]]) == 1 and isinstance(onward[0], int):
            run.append(onward[0])
        yield from _wrapped(_written(scene.tiles[index] for index in run), width, head, indent)
        for place, branch in enumerate(onward if len(onward) > 1 else (), 1):
            joint, rest = ("└─ ", "   ") if place == len(onward) else ("├─ ", "│  ")
            yield from arm(branch, indent + joint, indent + rest)

    return arm(0, "", "")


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
    return _wrapped(hand if size else "out", width, label, " " * len(label))


def _wrapped(text: str, width: int, head: str = "", indent: str = "") -> list[str]:
    """`textwrap` is slow, and most lines either fit or were in the last picture too."""
    if len(head) + len(text) <= width:
        return [(head + text).rstrip()]
    return _wrap(text, width, initial_indent=head, subsequent_indent=indent)


_wrap = functools.lru_cache(maxsize=256)(
    functools.partial(textwrap.wrap, break_long_words=False, break_on_hyphens=False)
)


def _written(tiles: Iterable[LaidTile]) -> str:
    return " ".join([f"[{tile.numbers[0]}|{tile.numbers[1]}]" for tile in tiles])


def _boxes(scene: Scene, room: int) -> list[str] | None:
    """The table in box characters, if it fits. They can draw neither a toe nor a gap."""
    if scene.rules.branching == "foot" or any(tile.is_apart for tile in scene.tiles):
        return None
    corners, cells = zip(*map(_cells_of, scene.tiles), strict=True)
    tops, lefts, bottoms, rights = zip(*corners, strict=True)
    top, left = min(tops), min(lefts)
    if (columns := max(rights) - left + 1) > room:
        return None
    rows = [bytearray(columns) for _ in range(top, max(bottoms) + 1)]
    for of_tile in cells:
        for row, column, code in of_tile:
            rows[row - top][column - left] |= code  # neighbours share a border
    return [codecs.charmap_decode(row, "strict", _CELLS)[0].rstrip() for row in rows]


@functools.lru_cache(maxsize=1024)
def _cells_of(tile: LaidTile) -> tuple[tuple[int, int, int, int], list[tuple[int, int, int]]]:
    """A tile's corners, and the row, column and code of its cells. A unit is two columns wide."""
    places = [(round(half.imag), round(2 * half.real)) for half in tile.halves]
    (top, left), (bottom, right) = min(places), max(places)
    top, left, bottom, right = top - 1, left - 2, bottom + 1, right + 2
    cells = [((top + bottom) // 2, (left + right) // 2, _DOT)]
    for row, column in itertools.product((top, bottom), range(left, right + 1)):
        cells.append((row, column, _LEFT * (column > left) | _RIGHT * (column < right)))
    for row, column in itertools.product(range(top, bottom + 1), (left, right)):
        cells.append((row, column, _UP * (row > top) | _DOWN * (row < bottom)))
    for number, (row, column) in zip(tile.numbers, places, strict=True):
        cells += [(row, column - at, ord(digit)) for at, digit in enumerate(reversed(str(number)))]
    return (top, left, bottom, right), cells
