"""The measurements of side_by_side.py, which runs this file once for each checkout.

A line of JSON names a function here and its arguments, and the reply is a line with its result.
Each function uses only what earlier releases had, unless it measures something newer.
"""

import functools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import redirect_stdout
from pathlib import Path

import domino_env
from domino_env import BatchGame, Rules
from domino_env.bots import sample_games
from domino_env.cli import speed

SECONDS = 0.3

FIRST_STEP = "import domino_env as d; b = d.BatchGame('draw'); b.step(b.masks.argmax(1))"
FIRST_MOVE = """
import domino_env as d
game = d.Game("draw", 0)
game.play(d.load_bot("expert").choose(game.view(game.turn)))
"""


def openspiel() -> float:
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

    return speed.rate(rounds, SECONDS)


def batch(preset: str, players: int, size: int = 1024, threads: int = 1) -> float:
    return speed.batch_steps(Rules.preset(preset, players), size, threads, SECONDS)


def named(preset: str, players: int, *features: str) -> float:
    return speed.batch_steps(Rules.preset(preset, players), 1024, 1, SECONDS, features)


def fill(preset: str, players: int, *features: str) -> float:
    return speed.fill_limit(Rules.preset(preset, players), 1024, SECONDS, features or None)


def tic_tac_toe() -> float:
    import pettingzoo

    return speed.aec_steps(pettingzoo.make("aec", "classic/tictactoe-v3"), SECONDS)


def aec(preset: str, players: int) -> float:
    return speed.aec_steps(domino_env.env(preset, players=players), SECONDS)


def expert_ms(preset: str, players: int) -> float:
    return 1000 / speed.bot_moves("expert", Rules.preset(preset, players), SECONDS)


def arena() -> float:
    return speed.arena_rounds(Rules(), SECONDS)


def vector(native: bool) -> float:
    import vec_env

    return vec_env.measure(native)


def own_network(where: str, batched: bool) -> float:
    import batch_bots

    return batch_bots.measure(where, batched)


def sample(at_once: bool) -> float:
    """Deals a second that agree with a view of `block-partnership`, ten moves into the round."""
    game, games = domino_env.Game("block-partnership", 0), BatchGame("block-partnership", 1024)
    for _ in range(10):
        game.play(game.legal_moves()[0])
    view = game.view(game.turn)

    def deal() -> int:
        if at_once:
            games.sample(view)
        for row, each in enumerate([] if at_once else sample_games(view, games.size)):
            games.load(row, each)
        return games.size

    return speed.rate(deal, SECONDS)


def memory_share(width: int) -> float:
    import batch_bots

    return batch_bots.share_in_forward(width)


def dataset(*options: str) -> float:
    """Rows a second of the whole command, its start included."""
    _compile_dataset(*options)
    return _dataset(20_000, *options)


@functools.cache
def _compile_dataset(*options: str) -> None:
    _dataset(2, *options)


def _dataset(rounds: int, *options: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = "dataset", "expert", "--rounds", str(rounds), "--seed", "0", "--out", out
        taken = _seconds("-m", "domino_env", *command, *options)
        return int(json.loads((Path(out) / "dataset.json").read_text())["rows"]) / taken


def maskable_ppo() -> float:
    import gymnasium
    import torch
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", gymnasium.make("domino_env/Dominoes-v0", opponents="greedy"))
    rates = []
    for threads in (torch.get_num_threads(), 1):  # whichever suits it better
        torch.set_num_threads(threads)
        rates.append(speed.rate(lambda: model.learn(2048).num_timesteps, 3.0))
    return max(rates)


def self_play() -> float:
    from domino_env.learn import TrainingConfig, train

    for minutes in (0.02, 0.4):  # the first compiles
        with tempfile.TemporaryDirectory() as out:
            train(TrainingConfig(minutes=minutes, evaluate_rounds=0), out, progress=False)
            last = json.loads((Path(out) / "metrics.jsonl").read_text().splitlines()[-1])
    return float(last["decisions"] / last["minutes"] / 60)


def serve() -> float:
    import serve_load

    waits, seconds, errors = serve_load.measure(50, 5, "expert", "--cpu-time" in sys.argv)
    if errors:
        raise errors[0]
    return len(waits) / seconds


def start(what: str, cold: bool) -> float:
    code = {"step": FIRST_STEP, "move": FIRST_MOVE}[what]
    if not cold:
        return min(_seconds("-c", code) for _ in range(2))
    with tempfile.TemporaryDirectory() as cache:
        return _seconds("-c", code, NUMBA_CACHE_DIR=cache)


def show_help() -> float:
    return _seconds("-m", "domino_env", "--help")


def bytes_a_game(size: int, steps: int) -> float:
    """The most that a game of four-player `cross` takes in so many steps."""
    rules = Rules.preset("cross", 4)
    games = BatchGame(rules, 2, 0)
    games.step(games.masks.argmax(1))  # so that loading the engine does not count
    tracemalloc.start()
    games = BatchGame(rules, size, 0)
    for _ in range(steps):
        games.step(games.masks.argmax(1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / size


def _seconds(*arguments: str, **variables: str) -> float:
    began = _clock()
    subprocess.run(
        [sys.executable, *arguments], env=os.environ | variables, check=True, capture_output=True
    )
    return _clock() - began


def _clock() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    in_children = children.ru_utime + children.ru_stime if "--cpu-time" in sys.argv else 0
    return time.perf_counter() + in_children


if __name__ == "__main__":
    if "--cpu-time" in sys.argv:
        time.perf_counter = time.process_time
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        with redirect_stdout(sys.stderr):
            figure = globals()[name](*arguments)
        print(figure, flush=True)
