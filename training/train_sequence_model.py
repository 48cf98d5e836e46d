"""A sequence model in our trainer: attention over the round's moves. Copy it.

python training/train_sequence_model.py runs/history --rules block-partnership --seed 1
python training/train_sequence_model.py runs/no-history --seed 1 --no-history
"""

import argparse

import torch
from torch import Tensor, nn

from domino_env import DominoError
from domino_env.arena import compare
from domino_env.learn import NetworkSpec, TrainingConfig, TrainingGame, train

COLUMNS = 5  # of a move: its kind, its seat, the half matched, the half left open and the end


class SequenceModel(nn.Module):
    """The position asks a few questions of the moves, each of which is one token."""

    def __init__(
        self, spec: NetworkSpec, width: int = 128, token: int = 16, heads: int = 4
    ) -> None:
        super().__init__()
        self.history, self.heads = spec.slices.get("history"), heads
        self.position = slice(self.history.start if self.history else None)
        inputs = self.history.start if self.history else spec.observation_size
        self.read = nn.Sequential(nn.Linear(inputs, width), nn.ReLU())
        if self.history:
            players, halves = spec.rules.players, spec.rules.max_pip + 2
            # Who did what with which numbers is one word. The end is left out.
            self.sizes = players, halves, halves
            self.words = nn.Embedding(5 * players * halves * halves, token)
            moves = (self.history.stop - self.history.start) // COLUMNS
            self.ages = nn.Parameter(0.1 * torch.randn(moves, token))
            self.ask, self.hear = nn.Linear(width, heads * token), nn.Linear(heads * token, width)
            nn.init.normal_(self.words.weight, std=0.1)
        self.think = nn.Sequential(nn.Linear(width, width), nn.ReLU())
        self.policy, self.value = nn.Linear(width, spec.actions), nn.Linear(width, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.read(observations[:, self.position])
        if self.history:
            moves = torch.unflatten(observations[:, self.history], 1, (-1, COLUMNS))
            word = moves[:, :, 0]
            for column, size in enumerate(self.sizes, 1):
                word = word * size + moves[:, :, column]
            tokens = self.words(word.long()) + self.ages
            questions = torch.unflatten(self.ask(hidden), 1, (self.heads, -1))
            attention = (tokens @ questions.mT).softmax(1)
            hidden = hidden + self.hear((attention.mT @ tokens).flatten(1))
        hidden = self.think(hidden)
        return self.policy(hidden), self.value(hidden)[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the run's folder")
    parser.add_argument("--rules", default="block-partnership", help="a preset or a rules file")
    parser.add_argument("--no-history", action="store_true", help="show only the position")
    parser.add_argument("--rounds", type=int, default=100_000, help="to measure on")
    parser.add_argument("--updates", type=int, default=250)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1)
    settings = vars(parser.parse_args())
    out, rules, rounds = settings.pop("out"), settings.pop("rules"), settings.pop("rounds")
    features = ["compact"] if settings.pop("no_history") else ["compact", "history:32"]
    try:
        games = (TrainingGame(rules),)
        config = TrainingConfig(network=SequenceModel, features=features, games=games, **settings)
        bot = train(config, out)
    except DominoError as error:
        parser.error(str(error))

    (pair,) = compare([bot, "heuristic"], rules, rounds=rounds, seed=1, workers=1).pairs
    low, high = pair.points_ci
    print(f"against heuristic: {pair.points:+.2f} a round ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
