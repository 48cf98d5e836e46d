"""The speeds of docs/results.md, as Markdown. Run it on an idle machine.

python benchmarks/side_by_side.py [--release FOLDER] [PART...]
"""

import argparse
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import tables

HERE = Path(__file__).resolve().parent


class Row(NamedTuple):
    what: str
    unit: str
    probe: tuple[Any, ...]
    """A function of probes.py, and its arguments."""
    beside: int | None = None
    """The row of its part that it is a multiple of."""
    released: bool | tuple[Any, ...] = True
    """Whether the release is given the same probe, or else the one that it is given instead."""


def _game(preset: str, players: int, at: int) -> list[Row]:
    """The rows of a game whose default observation is version 2. `at` is the first one's place."""
    default, compact = ("batch", preset, players), (preset, players, "compact")
    return [
        Row(f"`{preset}`, {players} players", "steps/s", default),
        Row("with `compact`", "steps/s", ("named", *compact), at, default),
        Row("with `history` too", "steps/s", ("named", *compact, "history"), at + 1, False),
        Row("only filling the arrays of `compact`", "steps/s", ("fill", *compact), at + 1, False),
    ]


def _expert(preset: str, players: int) -> Row:
    return Row(f"`expert.choose(view)` on `{preset}`", "ms", ("expert_ms", preset, players))


# Each part has the number of times that its rows are measured, and then the rows.
PARTS: dict[str, tuple[int, list[Row]]] = {
    "engine": (5, [
        Row("OpenSpiel's `python_block_dominoes`", "steps/s", ("openspiel",), None, False),
        Row("`BatchGame`, 1,024 games of `block`", "steps/s", ("batch", "block", 2), 0),
        Row("only filling its arrays", "steps/s", ("fill", "block", 2), 1, False),
        Row("`cross`, 4 players", "steps/s", ("batch", "cross", 4), 1),
    ]),
    "games": (3, [
        *_game("dominican", 4, 0),
        *_game("chicken-foot", 4, 4),
        *_game("mexican-train", 4, 8),
        *_game("five-up", 4, 12),
        Row("`muggins`, 2 players", "steps/s", ("batch", "muggins", 2)),
    ]),
    "research": (2, [
        Row("`dataset expert`", "rows/s", ("dataset",)),
        Row("`dataset expert --states`", "rows/s", ("dataset", "--states")),
        Row("a GRU of 96: its share of `compare`", "%", ("memory_share", 96), None, False),
        Row("a GRU of 256", "%", ("memory_share", 256), None, False),
        Row("`sample_games` and then `load`", "games/s", ("sample", False), None, False),
        Row("`BatchGame.sample`", "games/s", ("sample", True), 4, False),
    ]),
    "threads": (3, [
        Row("16,384 games of `block`, one thread", "steps/s", ("batch", "block", 2, 16_384, 1)),
        Row("the same, two threads", "steps/s", ("batch", "block", 2, 16_384, 2), 0),
    ]),
    "loops": (5, [
        Row("PettingZoo's tic-tac-toe", "steps/s", ("tic_tac_toe",), None, False),
        Row('`env("draw")`', "steps/s", ("aec", "draw", 2), 0),
        Row('`env("mexican-train")`', "steps/s", ("aec", "mexican-train", 4), 0),
        _expert("draw", 2),
        _expert("cross", 2),
        _expert("mexican-train", 4),
    ]),
    "bots": (5, [
        Row("`compare greedy random`, every core", "rounds/s", ("arena",)),
        Row("your network in the arena: `choose`", "rounds/s", ("own_network", "arena", False)),
        Row("the same: `choose_batch`", "rounds/s", ("own_network", "arena", True), 1),
        Row("as a vector opponent: `choose`", "steps/s", ("own_network", "vector", False)),
        Row("the same: `choose_batch`", "steps/s", ("own_network", "vector", True), 3),
    ]),
    "vector": (5, [
        Row("a `DummyVecEnv` of 256 games", "steps/s", ("vector", False)),
        Row("`DominoesVecEnv`", "steps/s", ("vector", True), 0),
    ]),
    "training": (1, [
        Row("MaskablePPO's defaults", "steps/s", ("maskable_ppo",), None, False),
        Row("self-play on `draw`, every core", "decisions/s", ("self_play",), 0),
    ]),
    "server": (2, [
        Row("`/api/move` with `expert`, 50 clients", "requests/s", ("serve",)),
    ]),
    "start": (1, [
        Row("the first `BatchGame` step", "s", ("start", "step", False)),
        Row("the same from an empty cache", "s", ("start", "step", True)),
        Row("the first move of `expert`", "s", ("start", "move", False)),
        Row("the same from an empty cache", "s", ("start", "move", True)),
    ]),
    "help": (9, [Row("`domino-env --help`", "s", ("show_help",))]),
    "memory": (1, [
        Row("a game of four-player `cross`, of 100,000", "bytes", ("bytes_a_game", 100_000, 1)),
        Row("the same at most, in 2,000 steps of 1,024", "bytes", ("bytes_a_game", 1024, 2000)),
        Row("the same in 10,000 steps", "bytes", ("bytes_a_game", 1024, 10_000), 1),
    ]),
}  # fmt: skip

Probe = Callable[[tuple[Any, ...]], float]


def prober(checkout: Path, options: list[str], stack: ExitStack) -> Probe:
    """Start a process that measures `checkout`, and return the function that asks it."""
    variables = os.environ | {"PYTHONPATH": str(checkout.resolve()), "PYTHONDONTWRITEBYTECODE": ""}
    process = subprocess.Popen(
        [sys.executable, HERE / "probes.py", *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=stack.enter_context(tempfile.TemporaryDirectory()),  # where no other package lies
        env=variables,
        text=True,
    )
    stack.enter_context(process)

    def probe(call: tuple[Any, ...]) -> float:
        assert process.stdin
        assert process.stdout
        print(json.dumps(call), file=process.stdin, flush=True)
        return float(process.stdout.readline() or sys.exit(f"{call} failed in {checkout}"))

    return probe


def measure(row: Row, ours: Probe, release: Probe | None) -> tuple[float, float]:
    theirs = row.released if isinstance(row.released, tuple) else row.probe
    return ours(row.probe), release(theirs) if release and row.released else 0.0


def written(figure: float) -> str:
    """Three significant digits."""
    return f"{float(f'{figure:.3g}'):,.10g}"


def show(part: str, ours: Probe, release: Probe | None) -> None:
    # Taking turns spreads any drift in the machine's speed over both sides of each ratio.
    turns, rows = PARTS[part]
    runs = []
    for _ in range(turns):
        theirs = release and functools.cache(release)  # two rows may share a probe
        runs.append([measure(row, ours, theirs) for row in rows])
    for at, row in enumerate(rows):
        figure, ratio, gain = statistics.median(run[at][0] for run in runs), "", ""
        if (other := row.beside) is not None:
            times = statistics.median(run[at][0] / run[other][0] for run in runs)
            ratio = f"{written(times)} times {rows[other].what}"
        if release and row.released:
            gain = f"{statistics.median(run[at][0] / run[at][1] for run in runs):.2f}"
        cells = [row.what, f"{written(figure)} {row.unit}", ratio]
        tables.row(*cells, *[gain] * bool(release))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--release", type=Path, help="a checkout to compare with")
    parser.add_argument(
        "--cpu-time",
        action="store_true",
        help="count CPU time, for a rough idea on a busy machine; it hides what more cores gain",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}: choose from {', '.join(PARTS)}")
    if options.release and not (options.release / "domino_env").is_dir():
        parser.error(f"{options.release} is not a checkout: it has no folder domino_env")
    flags = ["--cpu-time"] * options.cpu_time
    tables.head("what", "figure", "ratio", *["to the release"] * bool(options.release))
    for part in options.parts or PARTS:
        with ExitStack() as stack:  # new processes, so that no part inherits another's threads
            ours = prober(HERE.parent, flags, stack)
            show(part, ours, options.release and prober(options.release, flags, stack))


if __name__ == "__main__":
    main()
