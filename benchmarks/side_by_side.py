"""Every figure of docs/performance.md, each beside its yardstick. Run it on an idle machine.

python benchmarks/side_by_side.py [engine] [loops] [training] [start] [memory]
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo

import domino_env
from domino_env import BatchGame, Rules
from domino_env.cli import speed

SECONDS, TURN_SECONDS = 3.0, 0.3


def show(what: str, figure: float, unit: str, beside: float | None = None) -> None:
    ratio = f"{figure / beside:10,.2f}x" if beside else ""
    print(f"{what:52}{figure:14,.{0 if figure > 100 else 3}f} {unit:14}{ratio}", flush=True)


def openspiel_steps() -> float:
    import open_spiel.python.games.block_dominoes  # noqa: F401 registers the game
    import pyspiel

    game, rng = pyspiel.load_game("python_block_dominoes"), random.Random(0)

    def rounds() -> int:
        moves = 0
        for _ in range(20):
            state = game.new_initial_state()
            while state.is_chance_node():
                state.apply_action(rng.choice(state.chance_outcomes())[0])
            while not state.is_terminal():
                state.information_state_tensor()
                state.apply_action(rng.choice(state.legal_actions()))
                moves += 1
        return moves

    return speed.rate(rounds, TURN_SECONDS)


def engine() -> None:
    def batch(preset: str, players: int, size: int = 1024, threads: int = 1) -> float:
        return speed.batch_steps(Rules.preset(preset, players), size, threads, TURN_SECONDS)

    def each_once() -> list[float]:
        small = batch("block", 2), batch("cross", 2), batch("cross", 4)
        limit = speed.fill_limit(Rules.preset("block"), 1024, TURN_SECONDS)
        return [openspiel_steps(), *small, limit, *(batch("block", 2, 16_384, n) for n in (1, 2))]

    # Taking turns spreads any drift in the machine's speed over both sides of each ratio.
    theirs, ours, pair, four, limit, one, two = np.median([each_once() for _ in range(7)], axis=0)
    show("OpenSpiel's python_block_dominoes", theirs, "steps/s")
    show("BatchGame, 1,024 games of block", ours, "steps/s", theirs)
    show("  only filling its arrays", limit, "steps/s", ours)
    show("  cross, 2 players", pair, "steps/s", ours)
    show("  cross, 4 players", four, "steps/s", ours)
    show("BatchGame, 16,384 games, one thread", one, "steps/s")
    show("  two threads", two, "steps/s", one)


def loops() -> None:
    theirs = speed.aec_steps(pettingzoo.make("aec", "classic/tictactoe-v3"), SECONDS)
    show("PettingZoo's tic-tac-toe", theirs, "steps/s")
    show('env("draw")', speed.aec_steps(domino_env.env("draw"), SECONDS), "steps/s", theirs)
    for preset in ("draw", "cross"):
        moves = speed.bot_moves("expert", Rules.preset(preset), SECONDS)
        show(f"expert.choose(view) on {preset}", 1000 / moves, "ms a move")
    show("compare greedy random", speed.arena_rounds(Rules(), SECONDS), "rounds/s")


def training() -> None:
    import torch
    from sb3_contrib import MaskablePPO

    from domino_env.learn import TrainingConfig, train

    model = MaskablePPO("MlpPolicy", gymnasium.make("domino_env/Dominoes-v0", opponents="greedy"))
    rates = []
    for threads in (torch.get_num_threads(), 1):  # whichever suits it better
        torch.set_num_threads(threads)
        rates.append(speed.rate(lambda: model.learn(2048).num_timesteps, SECONDS))
    theirs = max(rates)
    show("MaskablePPO's defaults on a DummyVecEnv", theirs, "steps/s")
    for tables in (1024, 2048):
        with tempfile.TemporaryDirectory() as out:
            config = TrainingConfig(minutes=0.4, tables=tables, evaluate_rounds=0)
            train(config, out, progress=False)
            last = json.loads((Path(out) / "metrics.jsonl").read_text().splitlines()[-1])
        ours = last["decisions"] / last["minutes"] / 60
        show(f"self-play on draw, {tables:,} tables", ours, "decisions/s", theirs)


def start() -> None:
    def seconds(*arguments: str, **variables: str) -> float:
        began = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(command, env=os.environ | variables, check=True, capture_output=True)
        return time.perf_counter() - began

    first_step = "import domino_env as d; b = d.BatchGame('draw'); b.step(b.masks.argmax(1))"
    with tempfile.TemporaryDirectory() as cache:
        times = [seconds("-c", first_step, NUMBA_CACHE_DIR=cache) for _ in range(4)]
    show("import and the first step, compiling", times[0], "s")
    show("  with a warm cache", float(np.median(times[1:])), "s")
    helps = [seconds("-m", "domino_env", "--help") for _ in range(3)]
    show("domino-env --help", float(np.median(helps)), "s")


def memory() -> None:
    rules = Rules.preset("cross", 4)
    batch = BatchGame(rules, 1024, 0)
    peaks = []
    for _ in range(2):
        for _ in range(5000):
            batch.step(batch.masks.argmax(1))
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    show("growth over five million more steps", peaks[1] - peaks[0], "KB")
    for size in (10_000, 100_000):
        tracemalloc.start()
        batch = BatchGame(rules, size, 0)
        batch.step(batch.masks.argmax(1))
        show(f"{size:,} games of cross", tracemalloc.get_traced_memory()[1] / size, "bytes a game")
        tracemalloc.stop()
        show("  a step", 1e9 / speed.batch_steps(rules, size, 1, SECONDS), "ns a game")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (memory, engine, loops, start, training)}
    for name in sys.argv[1:] or parts:
        parts[name]()
