"""Bots' games as arrays to learn from: in memory with `collect`, or on disk in shards."""

import functools
import importlib
import io
import json
import secrets
import zipfile
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from domino_env._engine.state import Buffer
from domino_env._util.console import progress_bar
from domino_env._util.files import PathLike, claim, write_atomically
from domino_env._util.validation import flag, listed, whole
from domino_env.arena.comparison import MAX_BOTS, read_games
from domino_env.arena.dealer import global_generators_seeded
from domino_env.batch.kernels import mask_rows
from domino_env.batch.runner import MatchRunner, Reward, read_reward
from domino_env.bots.loading import BotSpec, load_bot, own_game, spec_name
from domino_env.bots.matches import match_length
from domino_env.bots.mixtures import Roster, members_of
from domino_env.bots.protocol import Player, Rows
from domino_env.errors import DominoError
from domino_env.features.observers import Features, Observer, hidden_planes, observer_for
from domino_env.rules.rules import Rules, RulesLike, as_rules

FORMAT = 2
MANIFEST = "dataset.json"
MAX_COLLECTED_BYTES = 8 * 2**30
MAX_EPISODE_ROUNDS = 2500  # an episode is held whole, and these take hundreds of megabytes
SHARD_BYTES = 64 * 2**20  # before compression
_PART_BYTES = 2**20

Arrays = dict[str, NDArray[Any]]


def collect(
    bots: BotSpec | Sequence[BotSpec],
    rules: RulesLike | None = None,
    *,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    states: bool = False,
    hidden: bool = False,
    probabilities: bool = False,
    reward: Reward | None = None,
    observation_version: int | None = None,
    features: Features | None = None,
    progress: bool = True,
) -> Arrays:
    """Play so many single `rounds` or whole `matches`, and return a row for each move.

    The `bots` take the seats in turn, so one bot plays itself. `reward` is `points` for rounds and
    `win` for matches, unless it is given. `states` adds the all-seeing view, `hidden` the tiles
    that the mover cannot see, and `probabilities` the bot's for each action. Without `rules`, the
    bots play the game that they were trained for, or else `draw`.
    """
    extras = {"states": states, "hidden": hidden, "probabilities": probabilities}
    options = rounds, matches, seed, extras, reward, observation_version, features
    dataset, kept = plan_dataset(bots, rules, *options), []
    with closing(dataset.shards(progress)) as shards:
        for shard in shards:
            kept.append(shard)
            expected = sum(each.size for each in kept) * dataset.episodes / shard.episodes
            if expected > MAX_COLLECTED_BYTES:
                raise DominoError(
                    f"that is about {expected / 2**30:,.0f} GB, and collect keeps at most "
                    f"{MAX_COLLECTED_BYTES // 2**30}: write shards with domino-env dataset"
                )
    arrays = {
        name: np.empty((sum(map(len, kept)), *first.shape[1:]), first.dtype)
        for name, first in kept[0].first_row().items()
    }
    start = 0
    for shard in kept:
        for name, parts in shard.columns().items():
            np.concatenate(list(parts), out=arrays[name][start : start + len(shard)])
        start += len(shard)
    return arrays


def write_dataset(dataset: "Dataset", folder: PathLike, compress: bool = True) -> tuple[int, int]:
    """Write each shard, and a manifest of those so far. Return the numbers of rows and shards."""
    folder, rows, count = Path(folder), 0, 0

    def write(shard: Shard, number: int, rows: int) -> None:
        packed = pack_shard(shard.columns(), len(shard), compress)
        write_atomically(folder / f"{number:06}.npz", packed)
        totals = {"episodes": shard.episodes, "rows": rows}
        write_atomically(folder / MANIFEST, json.dumps(dataset.to_dict() | totals, indent=2))

    with (
        claim(folder, if_used="name a new folder"),
        ThreadPoolExecutor(1) as writer,  # it writes one shard while the next is played
        closing(dataset.shards(True)) as shards,
    ):
        writing: Future[None] | None = None
        for shard in shards:
            if writing:
                writing.result()
            writing = writer.submit(write, shard, count, rows + len(shard))
            rows, count = rows + len(shard), count + 1
        if writing:
            writing.result()
    return rows, count


@dataclass(frozen=True)
class Shard:
    """The rows of some episodes. Its `wide` arrays are made from the games, some rows at a time."""

    wide: dict[str, Callable[[Rows], NDArray[Any]]]
    places: Rows  # of each row, as those functions take it
    narrow: Arrays

    def __len__(self) -> int:
        return len(self.places)

    @property
    def episodes(self) -> int:
        """How many there are in the dataset, up to this shard's end."""
        return int(self.narrow["episodes"][-1]) + 1

    @functools.cached_property
    def size(self) -> int:
        """The bytes of all its arrays."""
        return len(self) * sum(array.nbytes for array in self.first_row().values())

    def first_row(self) -> Arrays:
        """Each array, cut to one row."""
        wide = {name: make(self.places[:1]) for name, make in self.wide.items()}
        return wide | {name: array[:1] for name, array in self.narrow.items()}

    def columns(self) -> dict[str, Iterable[NDArray[Any]]]:
        """Each array in parts, which are small enough to stay in the processor's cache."""
        parts = np.array_split(self.places, self.size // _PART_BYTES + 1)
        wide = {name: map(make, filter(len, parts)) for name, make in self.wide.items()}
        return {**wide, **{name: [array] for name, array in self.narrow.items()}}


@dataclass(frozen=True)
class Dataset:
    """What a dataset is to hold. Each episode has a deal of its own."""

    rules: Rules
    episodes: int
    names: list[str]
    bots: list[Player]
    seed: int
    extras: frozenset[str]
    """The names of the optional arrays."""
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
            **self.observer.arguments,
        }

    def shards(self, progress: bool) -> Generator[Shard, None, None]:
        """The rows, in whole episodes of about `SHARD_BYTES` at a time."""
        # The jump keeps these deals apart from those of a comparison with the same seed.
        generator = np.random.PCG64(self.seed).jumped()
        members = np.random.Generator(generator.jumped())
        done, rows, size, count = 0, 0, 0, 2 if self.rules.target else 32
        with (
            progress_bar("playing", progress) as report,
            global_generators_seeded(self.seed % 2**32),
            threadpool_limits(1),
        ):
            while done < self.episodes:
                count = min(count, self.episodes - done)
                seeds = np.asarray(generator.random_raw((count, 2)))
                moves = self._play(seeds, members.random((count, len(self.bots))))
                shard = self._tabulate(moves, done)
                done, rows, size = done + count, rows + len(shard), size + shard.size
                report(done / self.episodes, f"{rows:,} rows")
                yield shard
                count = max(min(SHARD_BYTES * done // size, self._most_at_once(done)), 1)

    def _most_at_once(self, done: int) -> int:
        """A user's bot may be slow, so its shards grow with the run."""
        return self.episodes if all(bot.is_stateless for bot in members_of(*self.bots)) else done

    def _play(self, seeds: NDArray[np.uint64], uniforms: NDArray[np.float64]) -> "_Moves":
        roster, weighed = Roster(self.bots), "probabilities" in self.extras
        runner = MatchRunner(
            self.rules, len(seeds), roster.members, reward=self.reward, observer=self.observer
        )
        runner.reseed(runner.rows, seeds[:, 0], seeds[:, 1])
        rows, lineups = runner.rows, roster.draw(self.lineup, uniforms)
        steps: list[tuple[Buffer, ...]] = []
        runner.restart(rows)
        while len(rows):
            before, logs = runner.matches.take(rows), runner.recent_moves(rows)
            movers, actions = lineups[rows, before["table"]["turn"]], np.empty_like(rows)
            chances = np.empty((len(rows), runner.action_count * weighed), np.float32)
            for bot in np.flatnonzero(np.bincount(movers)).tolist():
                actions[movers == bot], found = runner.answer(bot, rows[movers == bot], weighed)
                if weighed:
                    chances[movers == bot] = found
            runner.play(rows, actions)
            raw = before.view(np.uint8)  # NumPy joins records field by field, and slowly
            step = np.full_like(rows, len(steps))
            steps.append((rows, step, raw, logs, actions, chances, runner.rewards[rows]))
            runner.rewards[rows] = 0
            rows = rows[~runner.matches["over"][rows]]
        moves = _Moves(*map(np.concatenate, zip(*steps, strict=True)))
        return moves._replace(matches=moves.matches.view(runner.matches.dtype))

    def _tabulate(self, moves: "_Moves", first_episode: int) -> Shard:
        episodes, steps, matches, logs, actions, chances, paid = moves
        rules, observer, movers = self.rules, self.observer, matches["table"]["turn"].copy()
        order = np.argsort(episodes * rules.players + movers, kind="stable")
        seats, of_seat = movers[order], episodes[order] * rules.players + movers[order]
        last = np.append(of_seat[1:] != of_seat[:-1], True)
        returns, to_come = np.empty(len(order)), np.zeros((episodes.max() + 1, paid.shape[1]))
        for step in reversed(np.split(np.arange(len(order)), np.flatnonzero(np.diff(steps)) + 1)):
            to_come[episodes[step]] += paid[step]
            returns[step] = to_come[episodes[step], movers[step]]
        returns, first = returns[order], np.roll(last, 1)
        returns[first] = to_come[episodes[order], seats][first]  # with what was paid before then
        masks = np.zeros((len(order), observer.actions), np.int8)
        mask_rows(matches, order, masks)
        narrow: Arrays = {
            "masks": masks,
            "actions": actions[order],
            "rewards": (returns - np.where(last, 0, np.roll(returns, -1))).astype(np.float32),
            "returns": returns.astype(np.float32),
            "episodes": episodes[order] + first_episode,
            "steps": steps[order],
            "seats": seats,
            "last": last,
        }
        wide = {"observations": lambda rows: observer.of_rows(matches, rows, movers[rows], logs)}
        if "probabilities" in self.extras:
            narrow["probabilities"] = chances[order]
        if "states" in self.extras:
            wide["states"] = lambda rows: observer.states(matches, rows, logs)
        if "hidden" in self.extras:
            sizes = rules.players, rules.max_pip
            wide["hidden"] = lambda rows: hidden_planes(matches, rows, movers[rows], *sizes)
        return Shard(wide, order, narrow)


class _Moves(NamedTuple):
    """Each move in the order made, with its match and its log as they were before it."""

    episodes: Rows
    steps: Rows
    matches: Buffer
    logs: Buffer
    actions: Rows
    chances: NDArray[np.float32]
    paid: NDArray[np.float32]


def plan_dataset(
    bots: BotSpec | Sequence[BotSpec],
    rules: RulesLike | None,
    rounds: int | None,
    matches: int | None,
    seed: int | None,
    extras: Mapping[str, object],
    reward: str | None,
    observation_version: int | None,
    features: Features | None,
) -> Dataset:
    """Check the arguments of `collect`, and load its bots."""
    specs = listed(bots if isinstance(bots, list | tuple) else [bots], "bots", MAX_BOTS)
    rules, episodes = read_games(
        own_game(specs) if rules is None else as_rules(rules), rounds, matches
    )
    seed = secrets.randbits(32) if seed is None else whole(seed, "seed")
    if match_length(rules) > MAX_EPISODE_ROUNDS:
        raise DominoError(
            f"a match to {rules.target} would last about {match_length(rules):,} rounds, and a "
            f"dataset's episodes may last {MAX_EPISODE_ROUNDS:,}: lower target, or play rounds"
        )
    usual = "points" if matches is None else "win"
    paid_in = read_reward(usual if reward is None else reward)
    observer = observer_for(rules, observation_version, features)
    wanted = frozenset(name for name, given in extras.items() if flag(given, name))
    if not 1 <= len(specs) <= rules.players:
        raise DominoError(
            f"a dataset takes from one bot to one for each of the {rules.players} seats, "
            f"not {len(specs)}: change the bots or the number of players"
        )
    loaded = [load_bot(spec, seed + place) for place, spec in enumerate(specs)]
    for bot in loaded:
        bot.check_fit(rules)
    return Dataset(
        rules, episodes, [*map(spec_name, specs)], loaded, seed, wanted, paid_in, observer
    )


def pack_shard(columns: Mapping[str, Iterable[NDArray[Any]]], rows: int, compress: bool) -> bytes:
    """The `.npz` file, from each array's `rows` in parts. NumPy's own needs whole arrays."""
    packed, method = io.BytesIO(), zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(packed, "w", method, compresslevel=1) as archive:
        for name, parts in columns.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                if compress:  # the same format, and zipfile has no public way to choose its maker
                    vars(file)["_compressor"] = _deflater().compressobj(1, wbits=-15)
                for index, part in enumerate(parts):
                    if index == 0:
                        header = np.lib.format.header_data_from_array_1_0(part)
                        header["shape"] = rows, *part.shape[1:]
                        np.lib.format.write_array_header_1_0(file, header)
                    file.write(part.ravel().data.cast("B"))
    return packed.getvalue()


@functools.cache
def _deflater() -> Any:
    """zlib is slower than the games are, but `isal` has no wheel for some machines."""
    return importlib.import_module("isal.isal_zlib" if find_spec("isal") else "zlib")
