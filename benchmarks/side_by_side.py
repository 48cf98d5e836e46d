"""The figures of docs/performance.md, as tables. Run it on an idle machine.

python benchmarks/side_by_side.py [--release FOLDER] [PART...]
"""

import argparse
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

HERE = Path(__file__).resolve().parent


class Row(NamedTuple):
    what: str
    unit: str
    probe: tuple[Any, ...]
    """A function of probes.py, and its arguments."""
    beside: int | None = None
    """The row of its part that it is a multiple of."""
    released: bool = True


def _batch(preset: str, players: int, released: bool = True) -> Row:
    what = f"the same on `{preset}`, {players} players"
    return Row(what, "steps/s", ("batch", preset, players), 1, released)


def _expert(preset: str, players: int, released: bool = True) -> Row:
    what = f"`expert.choose(view)` on `{preset}`"
    return Row(what, "ms", ("expert_ms", preset, players), None, released)


# Each part has the number of times that its rows are measured, and then the rows.
PARTS: dict[str, tuple[int, list[Row]]] = {
    "engine": (5, [
        Row("OpenSpiel's `python_block_dominoes`", "steps/s", ("openspiel",), None, False),
        Row("`BatchGame`, 1,024 games of `block`", "steps/s", ("batch", "block", 2), 0),
        _batch("cross", 2),
        _batch("cross", 4),
        Row("only filling the arrays of `block`", "steps/s", ("fill", "block"), 1, False),
    ]),
    "games": (3, [
        Row("`BatchGame`, 1,024 games of `block`", "steps/s", ("batch", "block", 2), None, False),
        *(_batch(*game, released=False)._replace(beside=0) for game in [
            ("dominican", 4), ("five-up", 4), ("chicken-foot", 4),
            ("mexican-train", 4), ("mexican-train", 8),
        ]),
    ]),
    "threads": (3, [
        Row("16,384 games of `block`, one thread", "steps/s", ("batch", "block", 2, 16_384, 1)),
        Row("the same, two threads", "steps/s", ("batch", "block", 2, 16_384, 2), 0),
    ]),
    "loops": (5, [
        Row("PettingZoo's tic-tac-toe", "steps/s", ("tic_tac_toe",), None, False),
        Row('`env("draw")`', "steps/s", ("aec", "draw", 2), 0),
        Row('`env("mexican-train")`', "steps/s", ("aec", "mexican-train", 4), 0, False),
        _expert("draw", 2),
        _expert("cross", 2),
        _expert("mexican-train", 4, released=False),
    ]),
    "bots": (5, [
        Row("`compare greedy random`, every core", "rounds/s", ("arena",)),
        Row("your network in the arena: `choose`", "rounds/s", ("own_network", "arena", False)),
        Row("the same: `choose_batch`", "rounds/s", ("own_network", "arena", True), 1, False),
        Row("as a vector opponent: `choose`", "steps/s", ("own_network", "vector", False)),
        Row("the same: `choose_batch`", "steps/s", ("own_network", "vector", True), 3, False),
    ]),
    "dataset": (3, [
        Row("`dataset expert --states`", "rows/s", ("dataset", "--states"), None, False),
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
        Row("`/api/move` with `expert`, 50 clients", "requests/s", ("serve", False)),
        Row("the same, each also playing at the table", "requests/s", ("serve", True)),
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
        Row("the most in 2,000 steps, of 1,024", "bytes", ("bytes_a_game", 1024, 2000)),
        Row("the most in 10,000 steps", "bytes", ("bytes_a_game", 1024, 10_000), 1),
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
    return ours(row.probe), release(row.probe) if release and row.released else 0.0


def written(figure: float) -> str:
    """Three significant digits."""
    return f"{float(f'{figure:.3g}'):,.10g}"


def show(part: str, ours: Probe, release: Probe | None) -> None:
    # Taking turns spreads any drift in the machine's speed over both sides of each ratio.
    turns, rows = PARTS[part]
    runs = [[measure(row, ours, release) for row in rows] for _ in range(turns)]
    print(f"\n| {part} | figure | ratio | to the first release |\n|---|---|---|---|")
    for at, row in enumerate(rows):
        figure, ratio, gain = statistics.median(run[at][0] for run in runs), "", ""
        if (other := row.beside) is not None:
            times = statistics.median(run[at][0] / run[other][0] for run in runs)
            ratio = f"{written(times)} times {rows[other].what}"
        if release and row.released:
            gain = f"{statistics.median(run[at][0] / run[at][1] for run in runs):.2f}"
        print(f"| {row.what} | {written(figure)} {row.unit} | {ratio} | {gain} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--release", type=Path, help="a checkout of the first release")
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
    for part in options.parts or PARTS:
        with ExitStack() as stack:  # new processes, so that no part inherits another's threads
            ours = prober(HERE.parent, flags, stack)
            show(part, ours, options.release and prober(options.release, flags, stack))


if __name__ == "__main__":
    main()
