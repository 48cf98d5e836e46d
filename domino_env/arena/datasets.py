"""Bots' games as arrays to learn from: in memory with `collect`, or on disk in shards."""

import io
import json
import secrets
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from domino_env._io.files import PathLike, write_atomically
from domino_env._io.locks import claim
from domino_env._io.progress import progress_bar
from domino_env._observations import Observer, observer_for
from domino_env._runner.arguments import Reward, is_for_points
from domino_env._runner.matches import MatchRunner
from domino_env._runner.observing import masks_of, observe_seats, states_of
from domino_env._values import flag, listed, whole
from domino_env.arena.comparing import MAX_BOTS, read_games, spec_name
from domino_env.arena.playing import global_generators_seeded
from domino_env.bots.base import Bot, check_fit, is_stateless
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.errors import DominoError
from domino_env.rules import Rules, RulesLike, as_rules

FORMAT = 1
MANIFEST = "dataset.json"
MAX_COLLECTED_BYTES = 8 * 2**30
SHARD_BYTES = 64 * 2**20

Arrays = dict[str, NDArray[Any]]


def collect(
    bots: BotSpec | Sequence[BotSpec],
    rules: RulesLike = "draw",
    *,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    states: bool = False,
    reward: Reward | None = None,
    observation_version: int | None = None,
    progress: bool = True,
) -> Arrays:
    """Play so many single `rounds` or whole `matches`, and return a row for each move.

    The `bots` take the seats in turn, so one bot plays itself. `reward` is `points` for rounds and
    `win` for matches, unless it is given. `states` adds the all-seeing view.
    """
    options = rounds, matches, seed, states, reward, observation_version
    plan, kept = plan_dataset(bots, rules, *options), []
    with closing(plan.shards(progress)) as shards:
        for shard in shards:
            kept.append(shard)
            expected = sum(map(_bytes_in, kept)) * plan.episodes / (shard["episodes"][-1] + 1)
            if expected > MAX_COLLECTED_BYTES:
                raise DominoError(
                    f"that is about {expected / 2**30:,.0f} GB, and collect keeps at most "
                    f"{MAX_COLLECTED_BYTES // 2**30}: write shards with domino-env dataset"
                )
    return {name: np.concatenate([each.pop(name) for each in kept]) for name in list(kept[0])}


def write_dataset(plan: "Plan", folder: PathLike, compress: bool = False) -> tuple[int, int]:
    """Write each shard, and a manifest of those so far. Return the numbers of rows and shards."""
    folder, rows, count = Path(folder), 0, 0
    save: Any = np.savez_compressed if compress else np.savez
    with claim(folder, if_used="name a new folder"), closing(plan.shards(True)) as shards:
        for shard in shards:
            packed = io.BytesIO()
            save(packed, **shard)
            write_atomically(folder / f"{count:06}.npz", packed.getvalue())
            rows, count = rows + len(shard["actions"]), count + 1
            totals = {"episodes": int(shard["episodes"][-1]) + 1, "rows": rows}
            write_atomically(folder / MANIFEST, json.dumps(plan.to_dict() | totals, indent=2))
    return rows, count


@dataclass(frozen=True)
class Plan:
    """What a dataset is to hold. Each episode has a deal of its own."""

    rules: Rules
    episodes: int
    names: list[str]
    bots: list[Bot]
    seed: int
    states: bool
    reward: Reward
    observer: Observer

    @property
    def lineup(self) -> NDArray[np.int64]:
        """The bot in each seat."""
        return np.arange(self.rules.players) % len(self.bots)

    def to_dict(self) -> dict[str, Any]:
        """All that a reader needs beside the arrays, ready for JSON."""
        return {
            "format": FORMAT,
            "rules": self.rules.to_dict(),
            "seats": [self.names[bot] for bot in self.lineup],
            "seed": self.seed,
            "reward": self.reward,
            "observation_version": self.observer.version,
        }

    def shards(self, progress: bool) -> Generator[Arrays, None, None]:
        """The rows, in whole episodes of about `SHARD_BYTES` at a time."""
        # The jump keeps these deals apart from those of a comparison with the same seed.
        generator = np.random.PCG64(self.seed).jumped()
        done, rows, size, count = 0, 0, 0, 2 if self.rules.target else 32
        with (
            progress_bar("playing", progress) as report,
            global_generators_seeded(self.seed % 2**32),
            threadpool_limits(1),
        ):
            while done < self.episodes:
                count = min(count, self.episodes - done)
                shard = self._tabulate(self._play(np.asarray(generator.random_raw((count, 2)))))
                shard["episodes"] += done
                done, rows, size = done + count, rows + len(shard["last"]), size + _bytes_in(shard)
                report(done / self.episodes, f"{rows:,} rows")
                yield shard
                count = max(min(SHARD_BYTES * done // size, self._most_at_once(done)), 1)

    def _most_at_once(self, done: int) -> int:
        """A user's bot may be slow, so its shards grow with the run."""
        return self.episodes if all(map(is_stateless, self.bots)) else done

    def _play(self, seeds: NDArray[np.uint64]) -> list[NDArray[Any]]:
        """For each move in the order made: its episode, match before, action and what it paid."""
        runner = MatchRunner(self.rules, len(seeds), self.bots, reward=self.reward)
        runner.reseed(runner.rows, seeds[:, 0], seeds[:, 1])
        rows, steps, lineup = runner.rows, [], self.lineup
        runner.restart(rows)
        while len(rows):
            before = runner.matches.take(rows)
            movers, actions = lineup[before["table"]["turn"]], np.empty_like(rows)
            for bot in np.unique(movers).tolist():
                actions[movers == bot] = runner.suggest(bot, rows[movers == bot])
            runner.play(rows, actions)
            raw = before.view(np.uint8)  # NumPy joins records field by field, and slowly
            steps.append((rows, raw, actions, runner.rewards[rows]))
            runner.rewards[rows] = 0
            rows = rows[~runner.matches["over"][rows]]
        episodes, matches, actions, paid = map(np.concatenate, zip(*steps, strict=True))
        return [episodes, matches.view(runner.matches.dtype), actions, paid]

    def _tabulate(self, moves: list[NDArray[Any]]) -> Arrays:
        episodes, matches, actions, paid = moves
        movers = matches["table"]["turn"]
        order = np.lexsort((movers, episodes))
        seats, of_seat = movers[order], episodes[order] * self.rules.players + movers[order]
        last = np.append(of_seat[1:] != of_seat[:-1], True)
        returns, to_come = np.empty(len(order)), np.zeros((episodes.max() + 1, paid.shape[1]))
        # The episodes of a step rise, so the next step starts where they do not.
        steps = np.split(np.arange(len(order)), np.flatnonzero(np.diff(episodes) <= 0) + 1)
        for step in reversed(steps):
            to_come[episodes[step]] += paid[step]
            returns[step] = to_come[episodes[step], movers[step]]
        returns, first = returns[order], np.roll(last, 1)
        returns[first] = to_come[episodes[order], seats][first]  # with what was paid before then
        arrays: Arrays = {
            "observations": observe_seats(self.observer, matches, order, seats),
            "masks": masks_of(self.observer, matches, order),
            "actions": actions[order],
            "rewards": (returns - np.where(last, 0, np.roll(returns, -1))).astype(np.float32),
            "returns": returns.astype(np.float32),
            "episodes": episodes[order],
            "seats": seats,
            "last": last,
        }
        return arrays | (
            {"states": states_of(self.observer, matches, order)} if self.states else {}
        )


def plan_dataset(
    bots: BotSpec | Sequence[BotSpec],
    rules: RulesLike,
    rounds: int | None,
    matches: int | None,
    seed: int | None,
    states: bool,
    reward: str | None,
    observation_version: int | None,
) -> Plan:
    """Check the arguments of `collect`, and load its bots."""
    rules, episodes = read_games(as_rules(rules), rounds, matches)
    seed = secrets.randbits(32) if seed is None else whole(seed, "seed")
    for_points = matches is None if reward is None else is_for_points(reward)
    observer, states = observer_for(rules, observation_version), flag(states, "states")
    specs = listed(bots if isinstance(bots, list | tuple) else [bots], "bots", MAX_BOTS)
    if not 1 <= len(specs) <= rules.players:
        raise DominoError(
            f"a dataset takes from one bot to one for each of the {rules.players} seats, "
            f"not {len(specs)}: change the bots or the number of players"
        )
    loaded = [load_bot(spec, seed + place) for place, spec in enumerate(specs)]
    for bot in loaded:
        check_fit(bot, rules)
    paid_in: Reward = "points" if for_points else "win"
    return Plan(rules, episodes, [*map(spec_name, specs)], loaded, seed, states, paid_in, observer)


def _bytes_in(shard: Arrays) -> int:
    return sum(array.nbytes for array in shard.values())
