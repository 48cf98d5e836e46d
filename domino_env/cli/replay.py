"""`domino-env replay`: step through a record, or make a GIF of it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domino_env._util.files import check_writable, write_atomically
from domino_env._util.parsing import read_data
from domino_env._util.validation import located, real, whole
from domino_env.errors import DominoError, InvalidRecord

if TYPE_CHECKING:
    from domino_env.render.replay import Replay
    from domino_env.render.scene import Scene

MAX_FRAMES = 1000  # Pillow holds them all in memory


def replay(
    record: Annotated[Path, typer.Argument(help="A record, as JSON.")],
    number: Annotated[
        int | None, typer.Option("--round", metavar="N", help="Show only this round, from 1.")
    ] = None,
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="Hide the hands that this seat could not see.")
    ] = None,
    gif: Annotated[
        Path | None, typer.Option(metavar="FILE.gif", help="Write an animated GIF instead.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long the GIF shows each move.")] = 0.7,
) -> None:
    """Step through a record, or make a GIF of it."""
    from rich.console import Console

    from domino_env.render.replay import Replay
    from domino_env.render.text import print_scene

    if gif:
        if gif.suffix.lower() != ".gif":
            raise DominoError(f"--gif needs a name that ends in .gif, not {gif}")
        check_writable(gif)
    data = read_data(record, InvalidRecord)
    with located(record):
        match = Replay(data)
    first, last = 1, len(match.lengths)
    if number is not None:
        first = last = whole(number, "--round", first, last)
    if seat is not None:
        whole(seat, "--seat", 0, match.rules.players - 1)
    stepping = not gif and sys.stdin.isatty() and sys.stdout.isatty()
    scenes = _step_through(match, first, last) if stepping else match.scenes(first, last)
    if seat is not None:
        scenes = (scene.seen_from(seat) for scene in scenes)
    if gif:
        frames = sum(length + 1 for length in match.lengths[first - 1 : last])
        _write_gif(gif, scenes, frames, real(seconds, "--seconds", 0.02, 60))
        return
    console = Console()
    for scene in scenes:
        print_scene(scene, console)


def _step_through(match: "Replay", first: int, last: int) -> Iterator["Scene"]:
    """The scenes that the user asks for, one key at a time."""
    steps = [(n, step) for n in range(first, last + 1) for step in range(match.lengths[n - 1] + 1)]
    at = 0
    while at < len(steps):
        number, step = steps[at]
        yield match.scene_at(number, step)
        left = match.lengths[number - 1] - step
        try:
            key = input(f"Move {step} of {step + left}. Enter: on, b: back, e: end, q: quit > ")
        except EOFError:
            return
        jumps = {"b": -1, "e": max(left, 1), "q": len(steps)}
        at = max(0, at + jumps.get(key.strip().lower()[:1], 1))


def _write_gif(path: Path, scenes: Iterator["Scene"], frames: int, seconds: float) -> None:
    from domino_env._util.console import progress_bar
    from domino_env.render.raster import gif_of

    if frames > MAX_FRAMES:
        raise DominoError(
            f"the GIF would have {frames:,} frames, and the limit is {MAX_FRAMES:,}: add --round"
        )
    with progress_bar("Drawing") as report:

        def counted() -> Iterator["Scene"]:
            for done, scene in enumerate(scenes):
                report(done / frames, f"frame {done + 1} of {frames}")
                yield scene

        write_atomically(path, gif_of(counted(), seconds))
    print(f"Wrote {frames} frames to {path}")
