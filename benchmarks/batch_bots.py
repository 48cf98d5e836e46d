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


def share_in_forward() -> float:
    """The percentage of a comparison's time that a small recurrent network takes itself."""
    import torch

    torch.set_num_threads(1)
    words, memory = torch.nn.Embedding(16, 8), torch.nn.GRU(5 * 8, 32, batch_first=True)
    head = torch.nn.Linear(32 + 49, 51)

    class Reader:
        features = "hand", "history"
        seconds = 0.0

        @torch.no_grad()
        def choose_batch(self, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> Any:
            hand, history = torch.from_numpy(observations).tensor_split([49], 1)
            began = time.perf_counter()
            _, last = memory(words(history.long()).view(len(hand), -1, 5 * 8))
            logits = head(torch.cat((last[0], hand), 1))
            self.seconds += time.perf_counter() - began
            return np.where(masks, logits.numpy(), -np.inf).argmax(1)

    for rounds in (4, 2000):  # the first loads the engine
        bot, began = Reader(), time.perf_counter()
        compare([bot, "greedy"], "block-partnership", rounds=rounds, workers=1, progress=False)
    return 100 * bot.seconds / (time.perf_counter() - began)


def main() -> None:
    for trial, (title, _, _) in TRIALS.items():
        alone, batched = measure(trial, batched=False), measure(trial, batched=True)
        print(f"{title}: choose {alone:,.0f}, choose_batch {batched:,.0f} ({batched / alone:.0f}x)")


if __name__ == "__main__":
    main()
