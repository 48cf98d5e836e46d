"""`domino-env plot`."""

from pathlib import Path
from typing import Annotated

import typer

from domino_env._io.files import write_atomically
from domino_env._values import fold, one_of
from domino_env.errors import DominoError


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.")],
    x: Annotated[str, typer.Option("--x", help="decisions, update or minutes.")] = "decisions",
    y: Annotated[
        str, typer.Option("--y", help="points, edge, or any figure of updates.jsonl.")
    ] = "points",
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is no plot.")] = False,
) -> None:
    """Draw learning curves. Runs that differ only in seed become a mean and a band."""
    from domino_env.export.checking import earlier_output
    from domino_env.learn.curves import AXES, FORMATS, MAKER, Run, draw_curves

    kind, x, y = out.suffix.lower()[1:], one_of(x, AXES, "x axis"), fold(y)
    if kind not in FORMATS:
        raise DominoError(f"{out} must end in .png, .svg or .pdf")
    if (earlier := earlier_output(out)) and MAKER.encode() not in earlier and not force:
        raise DominoError(f"{out} is not an earlier plot: choose another --out, or add --force")
    folders = {path.resolve(): path for path in runs}.values()  # one named twice is not two seeds
    write_atomically(out, draw_curves([Run.read(path, x, y) for path in folders], x, y, kind))
    print(f"Wrote {out}")
