"""`BatchGame`: many games stepped in one compiled call."""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.rng import roll_rows, streams
from domino_env._engine.state import NOBODY, Buffer
from domino_env._util.processes import usable_cores
from domino_env._util.validation import flag, listed, located, short_repr, whole
from domino_env.batch.history import Journal
from domino_env.batch.kernels import first_refused, show_rows, step_all
from domino_env.batch.players import Games, Guest
from domino_env.batch.runner import (
    MAX_SIZE,
    MatchRunner,
    Reward,
    is_for_points,
    read_actions,
    refuse_action,
)
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.mixtures import members_of
from domino_env.bots.protocol import Answers, Rows
from domino_env.errors import DominoError, InvalidBot, InvalidPosition
from domino_env.features.observers import Features, hidden_planes, observer_for
from domino_env.game.game import Game, game_of, live_match, read_deals
from domino_env.game.sampling import Samples
from domino_env.game.view import PlayerView, as_view, view_of
from domino_env.rules.rules import Rules, RulesLike, as_rules, differences

MAX_THREADS = 256

_MOST_FORCED_MATCHES = 1000
_A_THREAD = 600_000  # entries of observations: fewer do not repay the waking of a thread
_MOST_GUESTS = 256
_SAMPLE_STRIDE = 12  # neighbours may then be a little alike, but no deal is favoured

Floats = NDArray[np.float32]


class BatchGame:
    """`size` matches that restart as they finish.

    `observations`, `masks` and `turns` have one row per game, for the seat to move, and each step
    overwrites them. Game i plays the same deals whatever `size` and `threads` are.
    With `skip_forced` it makes forced moves itself, and what they pay is added to a step's rewards.
    """

    def __init__(
        self,
        rules: RulesLike = "draw",
        size: int = 1024,
        seed: int | None = None,
        *,
        reward: Reward = "win",
        threads: int = 1,
        skip_forced: bool = False,
        final_observations: bool = False,
        observation_version: int | None = None,
        features: Features | None = None,
        **rule_fields: Any,
    ) -> None:
        self._rules = rules = as_rules(rules, **rule_fields)
        self._size = size = whole(size, "size", 1, MAX_SIZE)
        self._for_points = is_for_points(reward)
        self._skip_forced = flag(skip_forced, "skip_forced")
        self._observer = observer = observer_for(rules, observation_version, features)
        threads = min(whole(threads, "threads", 1, MAX_THREADS), size * observer.size // _A_THREAD)
        threads = min(threads, size, usable_cores()) if threads > 1 else 1
        edges = [size * part // threads for part in range(threads + 1)]
        self._parts = list(itertools.pairwise(edges))
        self._lock = threading.RLock()  # the engine trusts that a judged action is still legal
        self._runner = MatchRunner(
            rules,
            size,
            seed=seed,
            reward=reward,
            skip_forced=self._skip_forced,
            observer=observer,
        )
        self._matches, self._rows = self._runner.matches, self._runner.rows
        self._guests: dict[object, Guest] = {}
        self._observations = np.empty((size, observer.size), np.float32)
        self._masks = np.empty((size, rules.action_count), np.int8)
        self._legal = np.empty_like(self._masks)  # the same, out of the caller's reach
        self._turns = np.empty(size, np.int64)
        self._finals: Floats | None = None
        if flag(final_observations, "final_observations"):
            self._finals = np.zeros((size, rules.players, observer.size), np.float32)
        self.reset()

    @property
    def rules(self) -> Rules:
        """The rules of every game."""
        return self._rules

    @property
    def features(self) -> list[str] | None:
        """The names that `features` came to, to store with a network. A version has none."""
        return list(self._observer.features) or None

    @property
    def size(self) -> int:
        """How many games there are."""
        return self._size

    # Callers get views, so that reshaping one cannot mislead the engine.
    @property
    def observations(self) -> Floats:
        """What the seat to move sees."""
        return self._observations.view()

    @property
    def masks(self) -> NDArray[np.int8]:
        """1 at each legal action."""
        return self._masks.view()

    @property
    def turns(self) -> NDArray[np.int64]:
        """The seat to move."""
        return self._turns.view()

    @property
    def final_observations(self) -> Floats:
        """By game and seat: what each seat saw at the end, where the last step was `done`."""
        if self._finals is None:
            raise AttributeError("they are not kept: pass final_observations=True to BatchGame")
        return self._finals.view()

    def reset(
        self, seed: int | None = None, deals: Sequence[Sequence[Sequence[object]]] | None = None
    ) -> None:
        """Start every match anew. Without a `seed`, each game's generator goes on.

        `deals` has a list for each game, which it uses up, match after match, before it shuffles.
        """
        stacks = self._read_stacks(deals)
        with self._lock:
            if seed is not None:
                self._runner.reseed(self._rows, streams(seed, self._size))
                self._guests = {}
            self._runner.deals = stacks
            self._forget(self._rows)
            self._history = Journal(self._rules, self._rows, self._skip_forced)
            if self._is_plain():
                self._matches["over"] = True  # so that the step only deals
                self._step_plainly(np.zeros_like(self._rows))
            else:
                self._restart(self._rows)

    def step(self, actions: ArrayLike) -> tuple[Floats, NDArray[np.bool_]]:
        """Play one action in each game. Return every seat's reward, and which games ended.

        If any action is refused, `IllegalMove` is raised and no game changes.
        """
        actions = read_actions(actions, self._size)
        with self._lock:
            row = first_refused(self._matches, self._legal, actions)
            if row != NOBODY:
                raise refuse_action(self._rules, self._matches[row], row, actions[row])
            self._history.add(actions)
            step = self._step_plainly if self._is_plain() else self._step_in_stages
            rewards, done = step(actions)
            self._forget(done)
            return rewards, done

    def observe(self, seats: ArrayLike) -> Floats:
        """New observations for one seat, or for one seat of each game, on turn or off."""
        seats = self._read_seats(seats)
        with self._lock:
            return self._runner.observe_seats(self._rows, seats)

    def states(self) -> Floats:
        """The all-seeing view of each game, as the PettingZoo environment's `state()` gives it."""
        with self._lock:
            return self._runner.states()

    def hidden(self, seats: ArrayLike | None = None) -> Floats:
        """What a seat cannot see, by default the seat to move, as `players` planes a game.

        They are the other hands, clockwise from the seat, and last the tiles in no hand.
        """
        given, rules = None if seats is None else self._read_seats(seats), self._rules
        with self._lock:
            each = self._matches["table"]["turn"].copy() if given is None else given
            return hidden_planes(self._matches, self._rows, each, rules.players, rules.max_pip)

    def game(self, i: int) -> Game:
        """A copy of game `i`, with its match so far and the same deals to come."""
        with self._lock:
            return game_of(self._history.replay(whole(i, "the game", 0, self._size - 1)))

    def load(self, i: int, game: Game) -> None:
        """Make game `i` a copy of `game`. Its next move is the caller's, even a forced one.

        Once any deals that `game` was given are used up, the slot shuffles from its own generator.
        """
        row = whole(i, "the game", 0, self._size - 1)
        if not isinstance(game, Game):
            raise DominoError(f"load takes a Game, not {short_repr(game)}: see Game.from_record")
        live = live_match(game.copy())
        if changes := differences(live.rules, self._rules):
            raise DominoError(f"the game has other rules than the batch: make one with {changes}")
        if live.over:
            raise DominoError("the game is over, so there is nothing left to play")
        with self._lock:
            self._runner.load(row, live)
            self._history.resume(row, live)
            self._forget(row)
            self._show(row, row + 1)

    def sample(self, views: PlayerView | Sequence[PlayerView], seed: int | None = None) -> None:
        """Make every game a new deal that agrees with one view, or with its own of a list.

        Every such deal is equally likely. The next move is the caller's, as after `load`.
        Without a `seed`, the batch's own decides.
        """
        if not isinstance(views, list | tuple):
            views = [as_view(views)]
        elif len(views) != self._size:
            raise InvalidPosition(
                f"give one view, or one for each of {self._size} games, not {len(views)}"
            )
        for rules in {as_view(view).rules for view in views}:
            if changes := differences(rules, self._rules):
                raise InvalidPosition(
                    f"the view has other rules than the batch: make one with {changes}"
                )
        with self._lock:
            if seed is None:
                roll_rows(self._runner.rng, self._rows[:1], uniform := np.empty(1))
                seed = int(uniform[0] * 2**53)
            samples = Samples(views, self._size // len(views), seed, _SAMPLE_STRIDE)
            self._runner.load_all(samples)
            self._history.resume(self._rows, samples)
            self._forget(self._rows)
            self._spread(self._show)

    def copy_rows(self, sources: ArrayLike, targets: ArrayLike) -> None:
        """Make each game of `targets` a copy of its game of `sources`, as `load` would.

        One source may stand for all. Every source is read before any target is written.
        """
        count = len(targets) if isinstance(targets, Sized) and np.iterable(targets) else 1
        targets = _read_numbers(targets, count, "targets", self._size)
        sources = _read_numbers(sources, count, "sources", self._size)
        if len(targets) > 1 and np.bincount(targets).max() > 1:
            raise DominoError("a game is among the targets twice: keep one")
        with self._lock:
            self._history.copy_rows(sources, targets, self._matches["shuffler"][targets, 0])
            self._runner.copy_rows(sources, targets)
            self._forget(targets)
            show_rows(targets, self._matches, self._shown())

    def bot_actions(self, bot: BotSpec) -> NDArray[np.int64]:
        """What `bot`, or a bot of that name, would play in each game. Nothing is played.

        Each game keeps one member of a mixture until it restarts, and one memory for each seat.
        """
        with self._lock:
            return self._answers(bot, weighed=False).actions

    def bot_probabilities(self, bot: BotSpec) -> NDArray[np.float64]:
        """By game and action: what the bot's `probabilities` give for the seat to move.

        For a bot without any, they are how often it makes each move.
        """
        with self._lock:
            return np.asarray(self._answers(bot, weighed=True).probabilities)

    def bot_values(self, bot: BotSpec) -> NDArray[np.float64]:
        """By game: what the bot's `value` gives for the seat to move."""
        with self._lock:
            guest, values = self._guest(bot), np.empty(self._size)
            for each, rows in guest.members(self._runner.rng):
                values[rows] = each.player.values(self._games().turns(each.player, rows))
            return values

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_guests": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _answers(self, bot: BotSpec, weighed: bool) -> Answers:
        guest = self._guest(bot)
        if guest.remembers and self._skip_forced:
            raise InvalidBot(
                f"{guest.bot.name} has a memory, so it must see forced turns: leave out skip_forced"
            )
        return guest.answer(self._games(), self._history.now, weighed)

    def _guest(self, spec: BotSpec) -> Guest:
        """The bot as the batch knows it. It is loaded only once."""
        key = _key_of(spec)
        if (guest := self._guests.pop(key, None)) is None:
            bot, runner = load_bot(spec, int(self._runner.rng[0, 0]) >> 32), self._runner
            bot.check_fit(self._rules)
            guest = Guest(spec, bot, self._rules, self._size)
            moves = max(member.moves_read(self._rules) for member in members_of(bot))
            if moves > runner.logs.shape[1]:
                runner.keep_moves(moves)  # from now on; the moves so far are found by replay
                for row in range(self._size):
                    runner.set_log(self._rows[row : row + 1], self._history.replay(row).log())
        if len(self._guests) >= _MOST_GUESTS:
            del self._guests[next(iter(self._guests))]  # the one that was asked longest ago
        self._guests[key] = guest
        return guest

    def _games(self) -> Games:
        def view(row: int) -> PlayerView:
            live = self._history.replay(row)
            return view_of(live, live.turn)

        return Games(self._rules, self._matches, self._runner.logs, self._runner.rng, view)

    def _forget(self, rows: Buffer) -> None:
        for guest in self._guests.values():
            guest.forget(rows)

    def _is_plain(self) -> bool:
        extras = self._skip_forced or self._runner.deals or self._runner.ledger
        return not extras and self._finals is None

    def _step_plainly(self, actions: Buffer) -> tuple[Floats, NDArray[np.bool_]]:
        rewards = np.zeros((self._size, self._rules.players), np.float32)
        done, history = np.empty(self._size, np.bool_), self._history
        starts = history.starts, history.shufflers
        arrays = self._matches, actions, rewards, done, *self._shown(), *starts
        self._spread(step_all, self._for_points, history.now, *arrays)
        return rewards, done

    def _step_in_stages(self, actions: Buffer) -> tuple[Floats, NDArray[np.bool_]]:
        runner = self._runner
        runner.play(self._rows, actions)
        if self._skip_forced:
            runner.advance()
        rewards = runner.rewards[:, : self._rules.players].copy()
        runner.rewards.fill(0)
        done = self._matches["over"].copy()
        ended = np.flatnonzero(done)
        if self._finals is not None:
            for seat in range(self._rules.players):
                self._finals[ended, seat] = runner.observe_seats(ended, np.full_like(ended, seat))
        self._restart(ended)
        return rewards, done

    def _restart(self, rows: Rows) -> None:
        """Deal `rows` new matches, passing over any with no decision in it, and show every game."""
        runner = self._runner
        for _ in range(_MOST_FORCED_MATCHES):
            if not len(rows):
                return self._spread(self._show)
            self._history.begin(rows, self._matches["shuffler"][rows, 0], runner.deals)
            runner.rewards[rows] = 0
            runner.restart(rows)
            if self._skip_forced:
                runner.advance(rows)
            rows = rows[self._matches["over"][rows]]
        raise DominoError("under these rules every move is forced: leave out skip_forced")

    def _show(self, start: int, stop: int) -> None:
        show_rows(self._rows[start:stop], self._matches, self._shown())

    def _shown(self) -> tuple[Buffer, ...]:
        """What the kernels need to show the games, and the arrays that they fill."""
        filled = self._observations, self._legal, self._masks, self._turns
        return self._runner.logs, self._observer.offsets, *filled

    def _spread(self, work: Callable[..., None], *arguments: object) -> None:
        """Have each thread call `work` with the start and stop of its rows, then `arguments`."""
        first, *rest = self._parts
        others = [_helpers(len(rest), os.getpid()).submit(work, *at, *arguments) for at in rest]
        work(*first, *arguments)
        for other in others:
            other.result()

    def _read_stacks(self, deals: object) -> dict[int, list[Buffer]]:
        """The deals to come of each game that has any, the next one last."""
        if deals is None:
            return {}
        lists, stacks = listed(deals, "deals", MAX_SIZE), {}
        if len(lists) != self._size:
            raise DominoError(
                f"deals needs a list for each of {self._size} games, not {len(lists)}"
            )
        for row, each in enumerate(lists):
            with located(f"game {row}"):
                if stack := read_deals(each, self._rules)[::-1]:
                    stacks[row] = stack
        return stacks

    def _read_seats(self, seats: ArrayLike) -> NDArray[np.int64]:
        return _read_numbers(seats, self._size, "seats", self._rules.players)


def _read_numbers(given: ArrayLike, size: int, what: str, count: int) -> Rows:
    """Seats or games, each below `count`. One number stands for all."""
    try:
        each = np.broadcast_to(given, size)
        each = each.astype(np.int64, casting="same_kind" if each.size else "unsafe")
    except (TypeError, ValueError):
        each = None
    if each is None or np.asarray(given).dtype == bool:
        raise DominoError(
            f"{what} must be one whole number, or one for each of {size} games, "
            f"not {short_repr(given)}"
        )
    for number in (each.min(initial=0), each.max(initial=0)):
        whole(int(number), f"each of the {what}", 0, count - 1)
    return each


def _key_of(spec: BotSpec) -> object:
    """What is the same whenever a caller names one bot. A user's object need not be hashable."""
    if isinstance(spec, Mapping):
        return tuple((_key_of(member), repr(weight)) for member, weight in spec.items())
    return spec if isinstance(spec, str | os.PathLike) else id(spec)


@functools.cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count, "domino-env")
