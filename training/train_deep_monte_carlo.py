"""An algorithm of your own on our engine: Deep Monte Carlo self-play on `BatchGame`. Copy it.

python training/train_deep_monte_carlo.py --rules draw --minutes 3

The value of each action is regressed on the net points that its seat went on to take in the round.
"""

import argparse
import itertools
import time

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from domino_env import BatchGame, DominoError
from domino_env.arena import compare
from domino_env.export import export_onnx

STEPS, MINIBATCH, WIDTH = 48, 512, 128
EXPLORATION, LEARNING_RATE, POINTS_UNIT = 0.1, 1e-3, 24


class Player(nn.Module):
    """A value for every action. With `choose_batch` it is a bot, wherever one is taken."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        first, second = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.values = nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(WIDTH, actions))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The two outputs of a file for `load_bot`. The best action has the highest logit."""
        values = self.values(observations)
        return values, values.masked_fill(masks == 0, -torch.inf).amax(1)

    def choose_batch(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.int64]:
        with torch.no_grad():
            values = self.values(torch.from_numpy(observations)).numpy()
        return np.asarray(np.where(masks, values, -np.inf).argmax(1))


def play(games: BatchGame, player: Player, rng: np.random.Generator) -> list[Tensor]:
    """The observation, action and return of each decision, in the rounds that end in `STEPS`."""
    steps = []
    for _ in range(STEPS):
        observations, seats = games.observations.copy(), games.turns.copy()  # a step overwrites
        actions = player.choose_batch(observations, games.masks)
        explores = rng.random(games.size) < EXPLORATION
        masks = games.masks[explores]
        actions[explores] = (masks * (1 + rng.random(masks.shape))).argmax(1)
        steps.append((observations, seats, actions, *games.step(actions)))

    to_come, rows = np.full((games.size, games.rules.players), np.nan, np.float32), []
    for observations, seats, actions, rewards, done in reversed(steps):
        to_come = rewards + np.where(done[:, None], 0, to_come)
        returns = to_come[np.arange(games.size), seats]
        known = ~np.isnan(returns)
        rows.append((observations[known], actions[known], returns[known] / POINTS_UNIT))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True)]


def learn(games: BatchGame, minutes: float, updates: int = 0, seed: int = 0) -> Player:
    """Train for so many `minutes`, or else `updates`."""
    torch.manual_seed(seed)
    player = Player(games.observations.shape[1], games.masks.shape[1])
    optimiser, rng = torch.optim.Adam(player.parameters()), np.random.default_rng(seed)
    began = time.monotonic()
    for update in itertools.count():
        done = update / updates if updates else (time.monotonic() - began) / 60 / minutes
        if done >= 1:
            break
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - done)
        observations, actions, returns = play(games, player, rng)
        for rows in torch.randperm(len(actions)).split(MINIBATCH):  # type: ignore[no-untyped-call]
            values = player.values(observations[rows]).gather(1, actions[rows, None])[:, 0]
            optimiser.zero_grad()
            nn.functional.mse_loss(values, returns[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        print(f"\rupdate {update + 1}, {done:.0%}", end="", flush=True)
    return player


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="draw", help="a preset or a rules file")
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--updates", type=int, default=0, help="in place of minutes")
    parser.add_argument("--games", type=int, default=512, help="how many to play at once")
    parser.add_argument("--rounds", type=int, default=10_000, help="of the final comparison")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="an .onnx file to keep the bot in")
    options = parser.parse_args()
    try:
        games = BatchGame(
            options.rules, options.games, options.seed, reward="points", skip_forced=True, target=0
        )
    except DominoError as error:
        parser.error(str(error))

    player = learn(games, options.minutes, options.updates, options.seed)
    if options.out:
        export_onnx(player, options.out, games.rules)
    (pair,) = compare([player, "greedy"], games.rules, rounds=options.rounds, seed=1).pairs
    low, high = pair.points_ci
    print(f"\nagainst greedy: {pair.points:+.1f} a round ({low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    main()
