"""What `choose_batch` gains over `choose` for one small network: python benchmarks/batch_bots.py"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from domino_env import Game, Move, PlayerView
from domino_env.arena import compare

RULES = "draw"
WIDTH = 64
GAMES = 1024
REPEATS = 2


class Network:
    """Two layers of random weights."""

    def __init__(self) -> None:
        view, rng = Game(RULES, 0).view(0), np.random.default_rng(0)
        self._hidden = rng.standard_normal((view.observation().size, WIDTH), np.float32)
        self._output = rng.standard_normal((WIDTH, view.action_mask().size), np.float32)

    def best(self, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> NDArray[np.int64]:
        logits = np.maximum(observations @ self._hidden, 0) @ self._output
        return np.asarray(np.where(masks, logits, -np.inf).argmax(-1))


class Alone(Network):
    def choose(self, view: PlayerView) -> Move:
        return view.move(int(self.best(view.observation(), view.action_mask())))


class Batched(Network):
    choose_batch = Network.best


Player = Alone | Batched


def arena(bot: Player, rounds: int) -> None:
    compare([bot, "greedy"], RULES, rounds=rounds, seed=0, workers=1, progress=False)


def vector(bot: Player, steps: int) -> None:
    games = gymnasium.make_vec("domino_env/Dominoes-v0", GAMES, rules=RULES, opponents=bot)
    _, info = games.reset(seed=0)
    for _ in range(steps // GAMES):
        info = games.step(info["action_mask"].argmax(1))[-1]


TRIALS: dict[str, tuple[str, Callable[[Player, int], None], int]] = {
    "arena": ("arena rounds/s", arena, 1000),
    "vector": (f"steps/s as the opponent in {GAMES:,} games", vector, 8 * GAMES),
}


def measure(trial: str, batched: bool) -> float:
    """The best rate of a few runs, since the first also loads the engine."""
    _, play, count = TRIALS[trial]
    bot, count, times = Batched() if batched else Alone(), count * (20 if batched else 1), []
    for _ in range(REPEATS):
        began = time.perf_counter()
        play(bot, count)
        times.append(time.perf_counter() - began)
    return count / min(times)


def share_in_forward(width: int) -> float:
    """The percentage of a comparison's time that a GRU with a state for each seat takes itself."""
    import torch

    torch.set_num_threads(1)
    read, head = torch.nn.Linear(376, width), torch.nn.Linear(width, 51)
    remember = torch.nn.GRUCell(width, width)

    class Recurrent:
        initial_state = np.zeros(width, np.float32)
        seconds = 0.0

        @torch.no_grad()
        def choose_batch(self, observations: Any, masks: Any, states: Any) -> Any:
            began = time.perf_counter()
            after = remember(read(torch.from_numpy(observations)).relu(), torch.from_numpy(states))
            actions = head(after).masked_fill(torch.from_numpy(masks) == 0, -1e9).argmax(1)
            self.seconds += time.perf_counter() - began
            return actions.numpy(), after.numpy()

    for rounds in (4, 10_000):  # the first loads the engine
        bot, began = Recurrent(), time.perf_counter()
        compare([bot, "greedy"], RULES, rounds=rounds, workers=1, progress=False)
    return 100 * bot.seconds / (time.perf_counter() - began)


def main() -> None:
    for trial, (title, _, _) in TRIALS.items():
        alone, batched = measure(trial, batched=False), measure(trial, batched=True)
        print(f"{title}: choose {alone:,.0f}, choose_batch {batched:,.0f} ({batched / alone:.0f}x)")


if __name__ == "__main__":
    main()
