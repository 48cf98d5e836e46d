"""Behaviour cloning: a network learns the moves of a dataset, one shard at a time. Copy it.

domino-env dataset expert --rounds 50000 --seed 0 --out data/expert
python training/train_behaviour_cloning.py data/expert
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from domino_env.arena import compare

MINIBATCH, WIDTH, LEARNING_RATE = 256, 256, 2e-3


class Clone(nn.Sequential):
    """A logit for every action. With `choose_batch` it is a bot, wherever one is taken."""

    def __init__(self, inputs: int, actions: int, about: dict[str, Any]) -> None:
        first, second = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, WIDTH)
        super().__init__(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(WIDTH, actions))
        # What it reads: the dataset has one of the two.
        self.observation_version, self.features = (
            about["observation_version"],
            about.get("features"),
        )

    def choose_batch(
        self, observations: NDArray[np.float32], masks: NDArray[np.int8]
    ) -> NDArray[np.int64]:
        with torch.no_grad():
            logits = self(torch.from_numpy(observations)).numpy()
        return np.asarray(np.where(masks, logits, -np.inf).argmax(1))


def read_choices(shard: Path) -> list[Tensor]:
    """The observations, masks and actions of a shard. A forced move has nothing to teach."""
    with np.load(shard) as arrays:
        free = arrays["masks"].sum(1) > 1
        return [
            torch.from_numpy(arrays[name][free]) for name in ("observations", "masks", "actions")
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="the folder that domino-env dataset wrote")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=10_000, help="of the final comparison")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    shards = sorted(options.dataset.glob("*.npz"))
    if not shards:
        parser.error(f"{options.dataset} has no shards: write them with domino-env dataset")
    about = json.loads((options.dataset / "dataset.json").read_text())

    torch.manual_seed(options.seed)
    observations, masks, _ = read_choices(shards[0])
    clone = Clone(observations.shape[1], masks.shape[1], about)
    optimiser = torch.optim.Adam(clone.parameters())
    for epoch in range(options.epochs):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - epoch / options.epochs)
        agreed = seen = 0
        for index in torch.randperm(len(shards)).tolist():
            observations, masks, actions = read_choices(shards[index])
            for rows in torch.randperm(len(actions)).split(MINIBATCH):  # type: ignore[no-untyped-call]
                logits = clone(observations[rows]).masked_fill(masks[rows] == 0, -torch.inf)
                optimiser.zero_grad()
                nn.functional.cross_entropy(logits, actions[rows]).backward()  # type: ignore[no-untyped-call]
                optimiser.step()
                agreed += int((logits.argmax(1) == actions[rows]).sum())
            seen += len(actions)
        print(f"epoch {epoch + 1}: agreed with {agreed / max(seen, 1):.1%} of {seen:,} choices")

    (pair,) = compare([clone, "greedy"], about["rules"], rounds=options.rounds, seed=1).pairs
    low, high = pair.points_ci
    print(f"against greedy: {pair.points:+.1f} a round ({low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    main()
