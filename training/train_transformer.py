"""A network of your own in our trainer: a transformer with a token for each number. Copy it.

python training/train_transformer.py runs/transformer --rules draw --minutes 3
domino-env train --network training.train_transformer:Transformer
"""

import argparse

import torch
from torch import Tensor, nn

from domino_env import DominoError
from domino_env.arena import compare
from domino_env.learn import NetworkSpec, TrainingConfig, TrainingGame, train


class Transformer(nn.Module):
    """One token for the game, and one for each number with its tiles in hand and on the table."""

    def __init__(self, spec: NetworkSpec, width: int = 32, layers: int = 1) -> None:
        super().__init__()
        self.numbers = numbers = spec.rules.max_pip + 1
        self.parts = [spec.slices[name] for name in ("ends", "hand", "table")]
        self.read_game = nn.Linear(spec.observation_size, width)
        self.read_number = nn.Linear(1 + 2 * numbers, width)
        self.places = nn.Parameter(0.1 * torch.randn(1 + numbers, width))
        layer = nn.TransformerEncoderLayer(
            width, 2, 2 * width, 0, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        self.policy = nn.Linear((1 + numbers) * width, spec.actions)
        self.value = nn.Linear(width, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        rows = [
            torch.unflatten(observations[:, part], 1, (self.numbers, -1)) for part in self.parts
        ]
        game, numbers = self.read_game(observations), self.read_number(torch.cat(rows, 2))
        tokens = self.encoder(torch.cat((game[:, None], numbers), 1) + self.places)
        return self.policy(tokens.flatten(1)), self.value(tokens[:, 0])[:, 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the run's folder")
    parser.add_argument("--rules", default="draw", help="a preset or a rules file")
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--updates", type=int, default=0, help="in place of minutes")
    parser.add_argument("--workers", type=int, default=0, help="by default, one a core")
    settings = vars(parser.parse_args())
    out, rules = settings.pop("out"), settings.pop("rules")
    try:
        config = TrainingConfig(network=Transformer, games=(TrainingGame(rules),), **settings)
        bot = train(config, out)
    except DominoError as error:
        parser.error(str(error))

    (pair,) = compare([bot, "greedy"], rules, rounds=10_000, seed=1).pairs
    low, high = pair.points_ci
    print(f"against greedy: {pair.points:+.1f} a round ({low:+.1f} to {high:+.1f})")


if __name__ == "__main__":
    main()
