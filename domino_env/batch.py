"""`BatchGame`: many games stepped in one compiled call."""

import functools
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.packing import new_matches
from domino_env._engine.rng import streams
from domino_env._engine.state import MAX_ACTIONS, NOBODY, PLAYING, Buffer
from domino_env._live import deal_next
from domino_env._observations import observer_for
from domino_env._runner.arguments import (
    MAX_SIZE,
    Reward,
    is_for_points,
    read_actions,
    refuse_action,
)
from domino_env._runner.history import History
from domino_env._runner.observing import mask_rows, observe_seats, states_of
from domino_env._runner.players import Player
from domino_env._runner.stepping import first_refused, play_on, reset_rows, step_all
from domino_env._values import flag, listed, located, shown, whole
from domino_env.bots.base import check_fit, version_read_by
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.errors import DominoError
from domino_env.game import Game, game_of, live_match, read_deals
from domino_env.rules import Rules, RulesLike, as_rules, differences
from domino_env.view import PlayerView, view_of

MAX_THREADS = 256

_MOST_FORCED_MATCHES = 1000
_NO_ACTIONS = np.empty(0, np.int64)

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
        **rule_fields: Any,
    ) -> None:
        self._rules = rules = as_rules(rules, **rule_fields)
        self._size = size = whole(size, "size", 1, MAX_SIZE)
        self._for_points = is_for_points(reward)
        self._skip_forced = flag(skip_forced, "skip_forced")
        threads = min(whole(threads, "threads", 1, MAX_THREADS), size)
        edges = [size * part // threads for part in range(threads + 1)]
        self._parts = list(itertools.pairwise(edges))
        self._observer = observer = observer_for(rules, observation_version)
        self._lock = threading.RLock()  # the engine trusts that a judged action is still legal
        self._rows = np.arange(size)
        self._observations = np.empty((size, observer.size), np.float32)
        self._masks = np.empty((size, rules.action_count), np.int8)
        self._legal = np.empty_like(self._masks)  # the same, out of the caller's reach
        self._turns = np.empty(size, np.int64)
        self._finals: Floats | None = None
        if flag(final_observations, "final_observations"):
            self._finals = np.zeros((size, rules.players, observer.size), np.float32)
        self._matches = new_matches(rules, size)
        self._seed(seed)
        self.reset()

    @property
    def rules(self) -> Rules:
        """The rules of every game."""
        return self._rules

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
                self._seed(seed)
            self._stacks = stacks
            self._history = History(self._rules, self._rows, self._skip_forced)
            self._unpaid = np.zeros((self._size, self._rules.players), np.float32)
            if self._is_plain():
                self._matches["over"] = True  # so that the step only deals
                self._step_plainly(np.zeros_like(self._rows), self._unpaid)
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
            rewards, self._unpaid = self._unpaid, np.zeros(self._unpaid.shape, np.float32)
            step = self._step_plainly if self._is_plain() else self._step_in_stages
            return rewards, step(actions, rewards)

    def observe(self, seats: ArrayLike) -> Floats:
        """New observations for one seat, or for one seat of each game, on turn or off."""
        seats = self._read_seats(seats)
        with self._lock:
            return observe_seats(self._observer, self._matches, self._rows, seats)

    def states(self) -> Floats:
        """The all-seeing view of each game, as the PettingZoo environment's `state()` gives it."""
        with self._lock:
            return states_of(self._observer, self._matches, self._rows)

    def game(self, i: int) -> Game:
        """A copy of game `i`, with its match so far and the same deals to come."""
        with self._lock:
            return game_of(self._history.replay(whole(i, "the game", 0, self._size - 1)))

    def load(self, i: int, game: Game) -> None:
        """Make game `i` a copy of `game`. Its next move is the caller's, even a forced one."""
        row = whole(i, "the game", 0, self._size - 1)
        if not isinstance(game, Game):
            raise DominoError(f"load takes a Game, not {shown(game)}: see Game.from_record")
        live = live_match(game.copy())
        if changes := differences(live.rules, self._rules):
            raise DominoError(f"the game has other rules than the batch: make one with {changes}")
        if live.over:
            raise DominoError("the game is over, so there is nothing left to play")
        with self._lock:
            self._matches[row], self._unpaid[row] = live.match, 0
            self._history.resume(row, live)
            self._stacks.pop(row, None)
            if live.deals_to_come:
                self._stacks[row] = live.deals_to_come
            self._show(row, row + 1)

    def bot_actions(self, bot: BotSpec) -> NDArray[np.int64]:
        """What `bot`, or a bot of that name, would play in each game. Nothing is played."""

        def view_of_row(row: int) -> PlayerView:
            live = self._history.replay(row)
            return view_of(live, live.turn)

        with self._lock:
            player = self._player(bot)
            version = version_read_by(player.bot, self._rules) if player.batched else None
            observer = observer_for(self._rules, version)
            return player.answer_rows(self._matches, self._rows, self._luck, observer, view_of_row)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_observer": self._observer.version, "_named": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        observer = observer_for(state["_rules"], state["_observer"])
        vars(self).update(state, _lock=threading.RLock(), _observer=observer)

    def _seed(self, seed: int | None) -> None:
        shufflers = streams(seed, self._size)[:, None]
        self._matches["shuffler"], self._luck = shufflers, ~shufflers
        self._named: dict[object, Player] = {}

    def _player(self, bot: BotSpec) -> Player:
        is_name = isinstance(bot, str | os.PathLike)
        if is_name and bot in self._named:
            return self._named[bot]
        player = Player(load_bot(bot, int(self._luck[0, 0]) >> 32))
        check_fit(player.bot, self._rules)
        if is_name:
            self._named[bot] = player
        return player

    def _is_plain(self) -> bool:
        extras = self._skip_forced or self._stacks or self._finals is not None
        return self._observer.version == 1 and not extras

    def _step_plainly(self, actions: Buffer, rewards: Floats) -> NDArray[np.bool_]:
        done, history = np.empty(self._size, np.bool_), self._history
        seen = self._observations, self._legal, self._masks, self._turns
        arrays = self._matches, actions, rewards, done, *seen, history.starts, history.shufflers
        self._spread(step_all, self._for_points, history.now, *arrays)
        return done

    def _step_in_stages(self, actions: Buffer, rewards: Floats) -> NDArray[np.bool_]:
        self._play_on(self._rows, actions, rewards)
        done = self._matches["over"].copy()
        ended = np.flatnonzero(done)
        if self._finals is not None:
            for seat in range(self._rules.players):
                seats = np.full_like(ended, seat)
                self._finals[ended, seat] = observe_seats(
                    self._observer, self._matches, ended, seats
                )
        self._restart(ended)
        return done

    def _restart(self, rows: Buffer) -> None:
        """Deal `rows` new matches, passing over any with no decision in it, and show every game."""
        for _ in range(_MOST_FORCED_MATCHES):
            self._history.begin(rows, self._matches["shuffler"][rows, 0], self._stacks)
            self._unpaid[rows] = 0
            reset_rows(self._matches, rows)
            self._play_on(rows, _NO_ACTIONS, self._unpaid)
            rows = rows[self._matches["over"][rows]]
            if not len(rows):
                return self._spread(self._show)
        raise DominoError("under these rules every move is forced: leave out skip_forced")

    def _play_on(self, rows: Buffer, actions: Buffer, rewards: Floats) -> None:
        matches, stacks, legal = self._matches, self._stacks, np.empty(MAX_ACTIONS, np.int16)
        while len(rows):
            stacked = np.zeros(self._size, np.bool_)
            stacked[list(stacks)] = True
            flags = self._skip_forced, self._for_points
            play_on(matches, rows, actions, self._legal, stacked, *flags, rewards, legal)
            rows, actions = rows[stacked[rows]], _NO_ACTIONS
            rows = rows[(matches["ending"][rows] != PLAYING) & ~matches["over"][rows]]
            for row in rows.tolist():
                deal_next(matches[row : row + 1], stacks[row])
                if not stacks[row]:
                    del stacks[row]

    def _show(self, start: int, stop: int) -> None:
        at = slice(start, stop)
        rows, turns = self._rows[at], self._matches["table"]["turn"][at].copy()
        self._observer.observe_rows(self._matches, rows, turns, self._observations[at])
        mask_rows(self._matches, rows, self._legal[at])
        self._masks[at], self._turns[at] = self._legal[at], turns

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
        last = self._rules.players - 1
        try:
            each = np.broadcast_to(seats, self._size).astype(np.int64, casting="same_kind")
        except (TypeError, ValueError):
            raise DominoError(
                f"seats must be one seat, or one for each of {self._size} games, not {shown(seats)}"
            ) from None
        for seat in (each.min(), each.max()):
            whole(int(seat), "a seat", 0, last)
        return each


@functools.cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(count, "domino-env")
