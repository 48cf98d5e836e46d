"""What a release promises, as data. Run this at a release, and keep what it prints as a sample."""

import hashlib
import importlib
import inspect
import json
import random
import sys

import gymnasium
import numpy as np
import typer

import domino_env
from domino_env import BatchGame, Game, Rules, load_bot
from domino_env.arena import compare
from domino_env.bots import sample_games
from domino_env.bots.loading import BUILT_IN
from domino_env.cli import app

PACKAGES = ("", ".arena", ".bots", ".export", ".learn", ".learn.sb3", ".openspiel", ".render")
# Import paths that saved Gymnasium specs and Stable-Baselines3 zips hold.
SAVED = (
    "domino_env.envs.aec:DominoesAECEnv",
    "domino_env.envs.aec:env",
    "domino_env.envs.single:DominoesEnv",
    "domino_env.envs.vector:DominoesVectorEnv",
    "domino_env.learn.sb3.policy:SymmetricPolicy",
    "domino_env.rules:Rules",
)
EXPERT = "expert-v1" if "expert-v1" in BUILT_IN else "expert"  # as the first release called it
BOTS = ("random", "greedy", "heuristic", "search:rollouts=20", EXPERT, "master:rollouts=20")


def parameters(thing):
    try:
        listed = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        [each.name, each.kind.name, None if each.default is each.empty else plain(each.default)]
        for each in listed
        if not each.name.startswith("_")
    ]


def plain(default):
    return repr(default) if isinstance(default, str | int | float | None) else "..."


def interface():
    """The parameters of every public function, class and member, by its full name."""
    packages = [importlib.import_module(f"domino_env{package}") for package in PACKAGES]
    paths = [f"{each.__name__}:{name}" for each in packages for name in each.__all__]
    found = {}
    for path in (*paths, *SAVED):
        module, name = path.split(":")
        thing = getattr(importlib.import_module(module), name)
        found[path] = parameters(thing)
        for owner in getattr(thing, "__mro__", ()):
            if owner.__module__.startswith("domino_env"):
                for member in (*vars(owner), *inspect.get_annotations(owner)):
                    if not member.startswith("_"):
                        found[f"{path}.{member}"] = parameters(getattr(thing, member, None))
    return found


def flags():
    """The options of every command."""
    commands = typer.main.get_command(app).commands
    return {
        name: sorted(flag for each in command.params for flag in each.opts if flag[0] == "-")
        for name, command in commands.items()
    }


def digest(parts):
    total = hashlib.sha256()
    for part in parts:
        total.update(part.tobytes() if isinstance(part, np.ndarray) else str(part).encode())
    return total.hexdigest()[:16]


def random_match(rules):
    game, rng = Game(rules, 1), random.Random(1)
    for _ in range(300):
        for view in map(game.view, range(rules.players)):
            yield from (view.observation(), view.action_mask(), view.to_dict())
            yield from (view.ends, view.movers)
        if not game.over:
            game.play(rng.choice(game.legal_moves()))
    yield game.record()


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


def vector_steps(rules):
    pool = {"heuristic": 1, "random": 1, f"{EXPERT}:temperature=1": 1}
    games = gymnasium.make_vec("domino_env/Dominoes-v0", 4, rules=rules, opponents=pool)
    _, info = games.reset(seed=4)
    for _ in range(40):
        *arrays, info = games.step(info["action_mask"].argmax(1))
        yield from arrays


def bot_moves(rules):
    for spec in BOTS:
        game, bot = Game(rules.replace(target=0), 5), load_bot(spec, 5)
        while not game.over:
            view = game.view(game.turn)
            yield game.play(bot.choose(view))
    yield from (sample.hands for sample in sample_games(view, 3, 5))


def arena_results(rules):
    results = compare(BOTS[1:3], rules, rounds=60, seed=6, workers=1, progress=False)
    yield from ((round(pair.points, 6), round(pair.win_rate, 6)) for pair in results.pairs)


PLAYS = (random_match, batch_steps, aec_steps, vector_steps, bot_moves, arena_results)


def seeded(preset, players):
    """A digest of all that some seeds give, for each way to play."""
    rules = Rules.preset(preset, players)
    return {"rules": rules.to_dict()} | {play.__name__: digest(play(rules)) for play in PLAYS}


if __name__ == "__main__":
    from helpers import TABLES

    games = {f"{preset} {players}": seeded(preset, players) for preset, players in TABLES}
    json.dump({"interface": interface(), "flags": flags(), "games": games}, sys.stdout)
