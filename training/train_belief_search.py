"""Search on a learnt belief: a network guesses the hidden tiles, and weighs deals for rollouts.

python training/train_belief_search.py runs/belief --rules block-partnership
"""

import argparse

import numpy as np
import onnxruntime
from torch import Tensor, nn

from domino_env import BatchGame, DominoError, Move, PlayerView, Rules
from domino_env.arena import compare
from domino_env.learn import NetworkSpec, TrainingConfig, TrainingGame, train


class Believer(nn.Module):
    """Its third output is fitted to the hidden tiles while it learns to play."""

    def __init__(self, spec: NetworkSpec, width: int = 128) -> None:
        super().__init__()
        first, second = nn.Linear(spec.observation_size, width), nn.Linear(width, width)
        self.body = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())
        self.policy, self.value = nn.Linear(width, spec.actions), nn.Linear(width, 1)
        self.hidden = nn.Linear(width, int(np.prod(spec.hidden_shape)))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        body = self.body(observations)
        return self.policy(body), self.value(body)[:, 0], self.hidden(body)


class BeliefSearch:
    """Plays each move out on the same sampled deals, which count as the network believes in them.

    The network's tiles are not independent, as its belief takes them to be, so `trust` tempers it.
    """

    def __init__(self, path: str, rules: Rules, deals: int = 100, trust: float = 0.5) -> None:
        self.session, self.trust = onnxruntime.InferenceSession(path), trust
        self.games = BatchGame(rules, deals, 0, reward="points", features="compact")

    def choose(self, view: PlayerView) -> Move:
        if len(moves := view.legal_moves()) == 1:
            return moves[0]
        self.games.sample(view, seed=0)
        weights = self.weigh()
        return max(moves, key=lambda move: weights @ self.play_out(view, move))

    def weigh(self) -> np.ndarray:
        """Every deal shows the same observation, so the network runs once."""
        inputs = {"observation": self.games.observations[:1], "mask": self.games.masks[:1]}
        (logits,) = self.session.run(["hidden_logits"], inputs)
        log_odds = np.triu(self.games.hidden() * logits).sum((1, 2, 3))  # each tile once
        return np.asarray(np.exp(self.trust * (log_odds - log_odds.max())))

    def play_out(self, view: PlayerView, move: Move) -> np.ndarray:
        """The seat's net points on each deal, if `heuristic` plays everyone's later moves."""
        games = self.games
        games.sample(view, seed=0)
        points, playing = np.zeros(games.size), np.ones(games.size, bool)
        actions = np.full(games.size, view.action(move))
        while playing.any():
            rewards, done = games.step(actions)
            points += rewards[:, view.seat] * playing
            playing &= ~done
            actions = games.bot_actions("heuristic")
        return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", help="the run's folder")
    parser.add_argument("--rules", default="block-partnership", help="a preset")
    parser.add_argument("--rounds", type=int, default=2000, help="to measure on")
    parser.add_argument("--updates", type=int, default=300)
    parser.add_argument("--workers", type=int, default=0, help="by default, one a core")
    settings = vars(parser.parse_args())
    out, rules, rounds = settings.pop("out"), settings.pop("rules"), settings.pop("rounds")
    try:
        game = TrainingGame(rules)
        settings |= {"features": "compact", "hidden_weight": 10}
        path = str(train(TrainingConfig(network=Believer, games=(game,), **settings), out))
    except DominoError as error:
        parser.error(str(error))

    single = Rules.preset(rules, target=0)
    bots = {
        "learnt belief": BeliefSearch(path, single),
        "even belief": BeliefSearch(path, single, trust=0),
    }
    print(compare(bots, single, rounds=rounds, seed=1))


if __name__ == "__main__":
    main()
