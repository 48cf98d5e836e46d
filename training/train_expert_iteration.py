"""Expert iteration: a search improves on a network, which learns from it and then guides it.

python training/train_expert_iteration.py runs/iteration --rules draw

The search plays each legal move on the same sampled deals. The network makes the next few moves of
every seat, and then values what they lead to. All of that happens in one batch.
"""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from domino_env import BatchGame, DominoError, Move, PlayerView, Rules, load_bot
from domino_env.arena import compare
from domino_env.bots import Bot
from domino_env.learn import NetworkSpec, SymmetricNetwork

DEALS, DEPTH = 8, 6
TEMPERATURE = 3.0  # points: a move that looks so much better becomes e times as likely
GAMES, MINIBATCH, EPOCHS, LEARNING_RATE = 256, 256, 3, 3e-3
POINTS_UNIT = 24

Numbers = NDArray[np.float64]


@dataclasses.dataclass
class Search:
    """A bot that looks ahead with the network in the file `path`."""

    path: Path
    rules: Rules
    random: np.random.Generator

    def choose_many(self, views: list[PlayerView]) -> list[Move]:
        chances, _ = self.improve(views)
        return [view.move(action) for view, action in zip(views, chances.argmax(1), strict=True)]

    def improve(self, views: list[PlayerView]) -> tuple[Numbers, Numbers]:
        """For each view: better probabilities than the network's, and the points that they take."""
        masks = np.stack([view.action_mask() for view in views])
        at, actions = (np.repeat(each, DEALS) for each in masks.nonzero())  # by game of the batch
        games = BatchGame(self.rules, len(at), int(self.random.integers(2**63)), reward="points")
        games.sample([views[index] for index in at])
        firsts = np.searchsorted(at, at) + np.arange(len(at)) % DEALS
        games.copy_rows(firsts, np.arange(len(at)))  # so that all moves meet the same deals

        bot, worth = load_bot(self.path), np.zeros(masks.shape)
        odds = np.zeros(masks.shape)
        odds[at] = games.bot_probabilities(bot)
        np.add.at(worth, (at, actions), self.play_out(games, bot, actions) / DEALS)
        odds *= np.exp((worth - worth.max(1, keepdims=True)) / TEMPERATURE)
        chances = odds / odds.sum(1, keepdims=True)
        return chances, (chances * worth).sum(1)

    def play_out(self, games: BatchGame, bot: Bot, actions: NDArray[np.int64]) -> Numbers:
        """The net points that the seat to move takes in each game, if it begins with `actions`."""
        rows, seats = np.arange(games.size), games.turns.copy()
        points, playing = np.zeros(games.size), np.ones(games.size, bool)
        for move in range(DEPTH):
            rewards, done = games.step(games.bot_actions(bot) if move else actions)
            points += rewards[rows, seats] * playing
            playing &= ~done
        signs = np.where((games.turns - seats) % 2 == 0, 1, -1)  # a value is the mover's
        return np.asarray(points + signs * games.bot_values(bot) * playing)


def gather(games: BatchGame, search: Search, steps: int) -> list[torch.Tensor]:
    """The search's own games: each position, and what the search made of it."""
    rows = []
    for _ in range(steps):
        views = [games.game(row).view(int(seat)) for row, seat in enumerate(games.turns)]
        chances, points = search.improve(views)
        rows.append((games.observations.copy(), games.masks.copy(), chances, points / POINTS_UNIT))
        games.step(torch.multinomial(torch.from_numpy(chances), 1)[:, 0].numpy())
    return [torch.tensor(np.concatenate(each)).float() for each in zip(*rows, strict=True)]


def fit(network: SymmetricNetwork, optimiser: torch.optim.Adam, data: list[torch.Tensor]) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(data[0])).tensor_split(-(-len(data[0]) // MINIBATCH)):
            observations, masks, chances, points = (each[rows] for each in data)
            logits, values = network(observations, masks)
            loss = (values - points).square() - (chances * logits.log_softmax(1)).sum(1)
            optimiser.zero_grad()
            torch.autograd.backward(loss.mean())
            optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder, for the network of each iteration")
    parser.add_argument("--rules", default="draw", help="a preset with two sides")
    parser.add_argument("--iterations", type=int, default=8)
    parser.add_argument("--steps", type=int, default=24, help="in each game, an iteration")
    parser.add_argument("--rounds", type=int, default=2000, help="to measure on")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    try:
        games = BatchGame(options.rules, GAMES, options.seed, skip_forced=True, target=0)
        if games.rules.sides != 2:
            parser.error("one side's value must be the other's loss: give a game with two sides")
        options.out.mkdir(parents=True)
    except (DominoError, OSError) as error:
        parser.error(str(error))

    torch.set_num_threads(1)  # more only slow so small a network
    torch.manual_seed(options.seed)
    random, spec = np.random.default_rng(options.seed), NetworkSpec.of(games.rules)
    network = SymmetricNetwork(observation_version=spec.observation_version)
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    for iteration in range(options.iterations + 1):
        path = options.out / f"iteration-{iteration}.safetensors"
        network.save(path, games.rules, points=POINTS_UNIT)
        search = Search(path, games.rules, random)
        if iteration % 4 == 0 or iteration == options.iterations:
            bots: dict[str, Any] = {"network": path, "search": search}
            for name, bot in bots.items():
                settings = {"rounds": options.rounds, "seed": 1, "workers": 1}
                (pair,) = compare([bot, "greedy"], games.rules, progress=False, **settings).pairs
                margin = pair.points_ci[1] - pair.points
                figure = f"{pair.points:+.2f} ± {margin:.2f}"
                print(f"iteration {iteration}, {name}: {figure} against greedy", flush=True)
        if iteration < options.iterations:
            fit(network, optimiser, gather(games, search, options.steps))


if __name__ == "__main__":
    main()
