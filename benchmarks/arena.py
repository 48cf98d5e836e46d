"""The arena's speed, its use of a second core, and its memory: python benchmarks/arena.py"""

import resource
import time

from domino_env.arena import compare


def rounds_a_second(bots: list[str], rounds: int, workers: int | None) -> float:
    compare(bots, rounds=2, progress=False)
    began = time.perf_counter()
    compare(bots, rounds=rounds, seed=0, workers=workers, progress=False)
    return rounds / (time.perf_counter() - began)


def main() -> None:
    for rounds in (100_000, 1_000_000):
        compare(["greedy", "random"], rounds=rounds, seed=0, progress=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"peak memory after {rounds:,} rounds: {peak:.0f} MB")
    for bots, rounds in (
        (["greedy", "random"], 2_000_000),
        (["expert", "greedy"], 50_000),
        (["search", "greedy"], 1_000),
    ):
        one, every = (rounds_a_second(bots, rounds, workers) for workers in (1, None))
        print(f"{' '.join(bots)}: {one:,.0f} rounds/s on one core, {every:,.0f} on all")


if __name__ == "__main__":
    main()
