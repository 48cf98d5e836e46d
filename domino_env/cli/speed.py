"""The measurements behind `domino-env bench` and the side-by-side benchmark."""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from domino_env.arena import compare
from domino_env.batch.batch_game import BatchGame
from domino_env.bots import load_bot
from domino_env.features.observers import Features
from domino_env.game.game import Game
from domino_env.rules.rules import Rules

_SCRIPTED_ACTIONS = 2**19
_LEAST_STEPS = 64  # enough for the games to spread over all stages of a round


def rate(
    work: Callable[[], float], seconds: float, prepare: Callable[[], None] = lambda: None
) -> float:
    """How much `work` gets done a second: the median of its calls, after one to warm up."""
    prepare()
    work()
    rates: list[float] = []
    deadline = time.perf_counter() + seconds
    while not rates or time.perf_counter() < deadline:
        prepare()
        began = time.perf_counter()
        rates.append(work() / (time.perf_counter() - began))
    return statistics.median(rates)


def batch_steps(
    rules: Rules, size: int, threads: int, seconds: float, features: Features | None = None
) -> float:
    """Steps a second of `BatchGame.step`, observations and masks included.

    Random legal actions are chosen in a rehearsal, since choosing them in NumPy takes longer than
    the step does.
    """
    batch = BatchGame(rules, size, seed=0, threads=threads, features=features)
    random, script = np.random.default_rng(0), []
    for _ in range(min(max(_SCRIPTED_ACTIONS // size, _LEAST_STEPS), 4096)):
        noise = random.integers(1, 2**15, batch.masks.shape, np.int16)
        script.append((noise * batch.masks).argmax(1))
        batch.step(script[-1])

    def replay() -> int:
        for actions in script:
            batch.step(actions)
        return size * len(script)

    return rate(replay, seconds, lambda: batch.reset(seed=0))


def fill_limit(rules: Rules, size: int, seconds: float, features: Features | None = None) -> float:
    """Steps a second if a step did nothing but fill its observations and masks."""
    batch = BatchGame(rules, size, features=features)

    def fill() -> int:
        batch.observations.fill(1)
        batch.masks.fill(1)
        return size

    return rate(fill, seconds)


def aec_steps(env: Any, seconds: float) -> float:
    """Moves a second of a PettingZoo environment, in the usual loop with random legal play."""
    random, seeds = np.random.default_rng(0), itertools.count()

    def episodes() -> int:
        moves = 0
        while moves < 500:
            env.reset(seed=next(seeds))
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                    continue
                (legal,) = observation["action_mask"].nonzero()
                env.step(legal[int(random.random() * len(legal))])
                moves += 1
        return moves

    return rate(episodes, seconds)


def bot_moves(spec: str, rules: Rules, seconds: float) -> float:
    """Moves a second of `bot.choose(game.view(seat))`, where there is a choice to make."""
    bot, games = load_bot(spec, seed=0), []
    for seed in range(20):
        game = Game(rules.replace(target=0), seed)
        while not game.over:
            games += [game.copy()] if len(game.legal_moves()) > 1 else []
            game.play(bot.choose(game.view(game.turn)))
    return rate(lambda: len([bot.choose(game.view(game.turn)) for game in games]), seconds)


def arena_rounds(rules: Rules, seconds: float) -> float:
    """Rounds a second of `compare greedy random`, on every core."""

    def play() -> int:
        result = compare(["greedy", "random"], rules, rounds=300_000, seed=0, progress=False)
        return result.pairs[0].games

    return rate(play, seconds)
