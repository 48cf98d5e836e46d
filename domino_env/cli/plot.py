"""`domino-env plot`."""

from pathlib import Path
from typing import Annotated

import typer

from domino_env._util.files import write_atomically
from domino_env._util.validation import fold, one_of
from domino_env.errors import DominoError

_ROUNDS = 20_000


def plot(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .png, .svg or .pdf.")],
    x: Annotated[str, typer.Option("--x", help="decisions, update or minutes.")] = "decisions",
    y: Annotated[
        str | None,
        typer.Option(
            "--y",
            help="points, win_rate, rating, edge, or any figure of updates.jsonl.  "
            "[default: win_rate for runs on matches, or else points]",
        ),
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="BOT", help="Rate the runs' snapshots against this bot.")
    ] = None,
    rounds: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Rounds for each snapshot.  [default: 20000]"),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is no plot.")] = False,
) -> None:
    """Draw learning curves. Runs that differ only in seed become a mean and a band."""
    from domino_env.export.checking import earlier_output
    from domino_env.learn.curves import AXES, EVALUATED, FORMATS, MAKER, Run, aim_of, draw_curves

    kind, x, y = out.suffix.lower()[1:], one_of(x, AXES, "x axis"), y and fold(y)
    if kind not in FORMATS:
        raise DominoError(f"{out} must end in .png, .svg or .pdf")
    if (earlier := earlier_output(out)) and MAKER.encode() not in earlier and not force:
        raise DominoError(f"{out} is not an earlier plot: choose another --out, or add --force")
    folders = {path.resolve(): path for path in runs}.values()  # one named twice is not two seeds
    if against is None:
        if rounds is not None:
            raise DominoError("--rounds is for rating snapshots: give --against BOT too")
        read = [Run.read(path, x, y) for path in folders]
    else:
        y = y and one_of(y, EVALUATED, "figure of a snapshot")
        read = [Run.of_snapshots(path, against, rounds or _ROUNDS) for path in folders]
    write_atomically(out, draw_curves(read, x, y or aim_of(read), kind))
    print(f"Wrote {out}")
