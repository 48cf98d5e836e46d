"""A policy with a memory: a GRU, trained by self-play actor-critic through whole rounds. Copy it.

python training/train_recurrent.py --rules draw --minutes 2 --out recurrent.onnx

Each seat has its own state, and sees every one of its turns, forced ones too, as it will in play.
"""

import argparse
import time

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from domino_env import BatchGame, DominoError
from domino_env.arena import compare
from domino_env.export import export_onnx

GAMES, WIDTH, POINTS_UNIT = 256, 96, 24
LEARNING_RATE, ENTROPY_BONUS = 3e-3, 0.01

Floats = NDArray[np.float32]


class Recurrent(nn.Module):
    """With `initial_state` and `choose_batch` it is a bot, wherever whole games are played."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.initial_state = np.zeros(WIDTH, np.float32)
        self.read, self.remember = nn.Linear(inputs, WIDTH), nn.GRUCell(WIDTH, WIDTH)
        self.policy, self.value = nn.Linear(WIDTH, actions), nn.Linear(WIDTH, 1)

    def forward(self, observations: Tensor, masks: Tensor, states: Tensor) -> tuple[Tensor, ...]:
        now = self.read(observations).relu()
        states = self.remember(now, states)
        hidden = now + states
        return self.policy(hidden).masked_fill(masks == 0, -1e9), self.value(hidden)[:, 0], states

    @torch.no_grad()
    def choose_batch(
        self, observations: Floats, masks: NDArray[np.int8], states: Floats
    ) -> tuple[NDArray[np.int64], Floats]:
        logits, _, after = self(*map(torch.from_numpy, (observations, masks, states)))
        return logits.argmax(1).numpy(), after.numpy()


def loss_of_rounds(games: BatchGame, network: Recurrent) -> Tensor:
    """Play one round in each game. Gradients reach back through all of a seat's turns."""
    games.reset()
    states = torch.from_numpy(network.initial_state).expand(games.size, games.rules.players, -1)
    playing, turns = np.arange(games.size), []
    while len(playing):
        seen = games.observations[playing], games.masks[playing]
        at = torch.from_numpy(playing), torch.from_numpy(games.turns[playing]).long()
        logits, values, after = network(*map(torch.from_numpy, seen), states[at])
        states = states.index_put(at, after)
        log_probs = logits.log_softmax(1)
        chosen = torch.multinomial(log_probs.exp(), 1)
        actions = games.masks.argmax(1)  # for games that have gone on to a round that is not used
        actions[playing] = chosen[:, 0].numpy()
        rewards, done = games.step(actions)
        entropy = -(log_probs.exp() * log_probs).sum(1)
        turns.append((playing, at, rewards, log_probs.gather(1, chosen)[:, 0], values, entropy))
        playing = playing[~done[playing]]

    to_come, losses = torch.zeros(games.size, games.rules.players), []
    for rows, at, rewards, log_probs, values, entropy in reversed(turns):
        to_come[rows] += torch.from_numpy(rewards[rows]) / POINTS_UNIT
        errors = to_come[at] - values
        losses.append(errors.square() / 4 - log_probs * errors.detach() - ENTROPY_BONUS * entropy)
    return torch.cat(losses).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="draw", help="a preset or a rules file")
    parser.add_argument("--minutes", type=float, default=2, help="of processor time")
    parser.add_argument("--rounds", type=int, default=10_000, help="of the final comparison")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", help="an .onnx file to keep the bot in")
    options = parser.parse_args()
    try:
        games = BatchGame(options.rules, GAMES, options.seed, reward="points", target=0)
    except DominoError as error:
        parser.error(str(error))

    torch.set_num_threads(1)  # more only slow so small a network
    torch.manual_seed(options.seed)
    network = Recurrent(games.observations.shape[1], games.masks.shape[1])
    optimiser, began = torch.optim.Adam(network.parameters()), time.process_time()
    while (done := (time.process_time() - began) / 60 / options.minutes) < 1:
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - done)
        optimiser.zero_grad()
        torch.autograd.backward(loss_of_rounds(games, network))
        optimiser.step()
        print(f"\rtraining, {done:.0%}", end="", flush=True)

    if options.out:
        export_onnx(network, options.out, games.rules)
    bots = [options.out or network, "greedy"]
    (pair,) = compare(bots, games.rules, rounds=options.rounds, seed=1, workers=1).pairs
    low, high = pair.points_ci
    print(f"\nagainst greedy: {pair.points:+.2f} a round ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
