"""What seeds give, as digests. Run this at a release, and keep what it prints as a sample."""

import hashlib
import json
import random
import sys

import gymnasium
import numpy as np

import domino_env
from domino_env import BatchGame, Game, Rules, load_bot
from domino_env.arena import compare
from domino_env.rules.rules import preset_tables


def baselines(rules):
    """The bots that never change, of those that play `rules`. The others are meant to improve."""
    fits = not load_bot("expert-v1").network.misfit(rules)
    return ["random", "greedy", "heuristic", *["expert-v1", "expert-v1:temperature=1"] * fits]


def digest(parts):
    total = hashlib.sha256()
    for part in parts:
        total.update(part.tobytes() if isinstance(part, np.ndarray) else str(part).encode())
    return total.hexdigest()[:16]


def random_match(rules):
    game, rng = Game(rules, 1), random.Random(1)
    for _ in range(300):
        for view in map(game.view, range(rules.players)):
            yield from (view.observation(), view.action_mask(), view.to_dict() | {"rules": None})
            yield from (view.ends, view.movers)
        if not game.over:
            game.play(rng.choice(game.legal_moves()))
    yield game.record()["rounds"]


def batch_steps(rules):
    batch, rng = BatchGame(rules, 16, 2, reward="points"), np.random.default_rng(2)
    for _ in range(100):
        yield from batch.step((batch.masks * (1 + rng.random(batch.masks.shape))).argmax(1))
        yield from (batch.observations, batch.turns)


def aec_steps(rules):
    env = domino_env.env(rules, "points", target=0)
    env.reset(seed=3)
    for _ in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        yield from (*seen.values(), reward, env.state())
        env.step(None if over else seen["action_mask"].argmax())


def gymnasium_steps(rules):
    pool = [dict.fromkeys(baselines(rules), 1)] * (rules.players - 1)  # each seat draws its own
    env = gymnasium.make("domino_env/Dominoes-v0", rules=rules.replace(target=0), opponents=pool)
    for seed in range(4):
        (_, info), over = env.reset(seed=seed), False
        while not over:
            seen, reward, over, _, info = env.step(info["action_mask"].argmax())
            yield from (seen, float(reward))


def baseline_moves(rules):
    for spec in baselines(rules):
        game, bot = Game(rules.replace(target=0), 5), load_bot(spec, 5)
        while not game.over:
            yield game.play(bot.choose(game.view(game.turn)))


def arena_results(rules):
    results = compare(["greedy", "heuristic"], rules, rounds=60, seed=6, workers=1, progress=False)
    yield from ((round(pair.points, 6), round(pair.win_rate, 6)) for pair in results.pairs)


PLAYS = (random_match, batch_steps, aec_steps, gymnasium_steps, baseline_moves, arena_results)


def seeded(preset, players):
    """A digest of all that some seeds give, for each way to play."""
    rules = Rules.preset(preset, players)
    return {play.__name__: digest(play(rules)) for play in PLAYS}


if __name__ == "__main__":
    games = {
        f"{name} {players}": {"rules": rules.to_dict()} | seeded(name, players)
        for name in Rules.presets()
        for players, rules in preset_tables(name).items()
    }
    json.dump(games, sys.stdout)
