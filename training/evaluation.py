"""How the example scripts measure a policy."""

from collections.abc import Callable

import gymnasium
import numpy as np
import torch

import domino_env  # noqa: F401 registers the environment

Policy = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@torch.no_grad()
def report(policy: Policy, rounds: int, opponent: str = "greedy") -> None:
    """Print the net points a round of `draw` for `policy`, which gives logits."""
    games = gymnasium.make_vec(
        "domino_env/Dominoes-v0",
        num_envs=rounds,
        opponents=opponent,
        target=0,
        reward="points",
        skip_forced=True,
        illegal="raise",
    )
    observations, infos = games.reset(seed=10**9)  # a seed that no training used
    # Only each game's first round counts: taking the first to finish would favour short ones.
    points, playing = np.zeros(rounds), np.ones(rounds, bool)
    while playing.any():
        masks = torch.from_numpy(infos["action_mask"]).bool()
        logits = policy(torch.from_numpy(observations), masks).masked_fill(~masks, -torch.inf)
        observations, rewards, ended, _, infos = games.step(logits.argmax(1).numpy())
        points += rewards * playing
        playing &= ~ended
    margin = 1.96 * points.std(ddof=1) / np.sqrt(rounds)
    print(f"{points.mean():+.2f} ± {margin:.2f} points a round from {opponent}, {rounds} rounds")
