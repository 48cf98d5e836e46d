"""`MatchRunner`: many matches with bots seated at them."""

import itertools
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.hands import unpack_deal
from domino_env._engine.moves import decode
from domino_env._engine.packing import new_matches, pack_rules
from domino_env._engine.rng import streams
from domino_env._engine.state import MAX_ACTIONS, MAX_MOVES, NOBODY, PLAYING
from domino_env._observations import observer_of, read_version
from domino_env._runner import autoplay as kernels
from domino_env._runner.arguments import (
    MAX_SIZE,
    Reward,
    is_for_points,
    read_actions,
    refuse_action,
)
from domino_env._runner.observing import mask_rows, observe_seats
from domino_env._runner.players import Player
from domino_env._values import whole
from domino_env.bots.base import Actions, Bot, Masks, Observations, check_fit, version_read_by
from domino_env.game import RECORD_FORMAT
from domino_env.rules import Rules
from domino_env.tiles import Move
from domino_env.view import PlayerView, copy_view

CALLER = -1

Rows = NDArray[np.int64]


class MatchRunner:
    """`size` matches. Each seat belongs to one of `bots`, or to the caller.

    Fill the seats with `seat` and `restart` the rows. Then `advance` plays the bots' moves, and
    `play` the caller's. Nothing restarts by itself, so a finished match can still be read.
    `rules` may differ from row to row, but not in `max_pip`. Rows and seats are trusted.
    A `counted` runner keeps `counts` of how each seat plays, and a `recorded` one keeps records.
    A `viewed` one offers `view`, whatever its bots need.
    """

    def __init__(
        self,
        rules: Rules | Sequence[Rules],
        size: int,
        bots: Sequence[Bot] = (),
        *,
        seed: int | None = None,
        reward: Reward = "points",
        skip_forced: bool = False,
        counted: bool = False,
        recorded: bool = False,
        viewed: bool = False,
        observation_version: int | None = None,
    ) -> None:
        self.size = size = whole(size, "size", 1, MAX_SIZE)
        self.rules = [rules] * size if isinstance(rules, Rules) else list(rules)
        self._kinds = kinds = {rules} if isinstance(rules, Rules) else set(rules)
        self.max_pip = self.rules[0].max_pip
        self.action_count = max(kind.action_count for kind in kinds)
        self._version = max(read_version(kind, observation_version) for kind in kinds)
        self.rows = np.arange(size)
        self.matches = new_matches(max(kinds, key=lambda kind: kind.players), size)
        # Arrays by seat have this many columns: at least as many as the largest table needs.
        self.seats = self.matches["hands"].shape[1]
        if len(kinds) > 1:
            self.matches["table"]["rules"] = [pack_rules(each) for each in self.rules]
        self.matches["over"] = True
        self.for_points = np.full(size, is_for_points(reward))
        # What each seat has been paid. It only adds up, so take what you read and zero it.
        self.rewards = np.zeros((size, self.seats), np.float32)
        # After `advance`: the caller's seat to move in each match, or NOBODY if it is over.
        self.waiting = np.full(size, NOBODY)
        self.lineups = np.full((size, self.seats), CALLER)
        # By row and seat, in the columns that `autoplay` names. Like rewards, they only add up.
        self.counts = np.zeros((size, self.seats if counted else 0, kernels.COUNTS), np.int32)
        # A recorded runner stops after each round, so that it is written down before the next deal.
        self._deal_on = not recorded
        self._rounds: dict[int, list[dict[str, list[str]]]] = {}
        self._caller = kernels.ASK_CHOICES if skip_forced else kernels.ASK_ALWAYS
        self._logs = np.zeros((size, MAX_MOVES if viewed or recorded else 0), np.int16)
        self._legal = np.zeros(MAX_ACTIONS, np.int16)
        self._rng = np.zeros((size, 1), np.uint64)
        self.reseed(self.rows, streams(seed, size))
        self.invite(bots)

    def invite(self, bots: Sequence[Bot], lineups: ArrayLike = CALLER) -> None:
        """Replace `bots`, and seat them at every table. Matches in progress go on."""
        for kind, bot in itertools.product(self._kinds, bots):
            check_fit(bot, kind)
        self._players = players = list(map(Player, bots))
        self._asked = [index for index, player in enumerate(players) if not player.in_engine]
        self._versions = {
            index: max(version_read_by(player.bot, kind) for kind in self._kinds)
            for index, player in enumerate(players)
            if player.batched
        }
        # By bot: how many moves Python was asked for, and the seconds that they took.
        self.answers, self.seconds = np.zeros((2, len(bots)))
        self._strategy_of = np.array([*(player.strategy for player in players), self._caller])
        self._strategies = np.empty_like(self.lineups)
        if not self._logs.size and any(player.needs_views for player in players):
            self._logs = np.zeros((self.size, MAX_MOVES), np.int16)
        self.seat(self.rows, np.atleast_1d(lineups))

    def seat(self, rows: Rows, lineups: ArrayLike) -> None:
        """Give each seat of `rows` to a bot, by its index in `bots`, or to `CALLER`."""
        seats = np.asarray(lineups)
        self.lineups[rows, : seats.shape[-1]] = seats
        self._strategies[rows] = self._strategy_of[self.lineups[rows]]

    def reseed(self, rows: Rows, deals: NDArray[np.uint64], luck: ArrayLike | None = None) -> None:
        """Set the generators of `rows`: one that deals, and one for the bots' `luck`."""
        self.matches["shuffler"][rows, 0] = deals
        self._rng[rows, 0] = ~deals if luck is None else luck

    def restart(self, rows: Rows) -> None:
        """Deal a new match in each of `rows`."""
        kernels.restart_rows(self.matches, rows)
        if not self._deal_on:
            self._rounds |= {row: [] for row in rows.tolist()}

    def advance(self) -> None:
        """Play until each match is over or waits for the caller."""
        while True:
            kernels.autoplay(
                self.matches,
                self._strategies,
                self._rng,
                self.for_points,
                self.rewards,
                self._logs,
                self.counts,
                self._deal_on,
                self._legal,
                self.waiting,
            )
            if self._write_down_rounds():
                continue
            if not self._asked:
                return
            live = np.flatnonzero(self.waiting != NOBODY)
            movers = self.lineups[live, self.waiting[live]]
            if (movers == CALLER).all():
                return
            for index in self._asked:
                if len(rows := live[movers == index]):
                    began = time.perf_counter()
                    answers = self._answers(index, rows)
                    self.seconds[index] += time.perf_counter() - began
                    self.answers[index] += len(rows)
                    self.play(rows, answers)

    def judge(self, rows: Rows, actions: ArrayLike) -> NDArray[np.int64]:
        """What each action comes to, as the engine's `judge` says. Nothing is played."""
        return self._judge(rows, actions)[0]

    def play(self, rows: Rows, actions: ArrayLike) -> None:
        """Make one move in each of `rows`. If one is refused, none is made."""
        moves, refused = self._judge(rows, actions)
        if refused != NOBODY:
            row, action = int(rows[refused]), np.asarray(actions)[refused]
            raise refuse_action(self.rules[row], self.matches[row], row, action)
        self.play_judged(rows, moves)

    def play_judged(self, rows: Rows, moves: NDArray[np.int64]) -> None:
        """Make the moves that `judge` has just given for `rows`, none of them refused."""
        kept = self.rewards, self._logs, self.counts
        kernels.play_rows(self.matches, rows, moves, self.for_points, *kept, self._deal_on)
        self._write_down_rounds()

    def suggest(self, index: int, rows: Rows) -> Actions:
        """What one of `bots` would play in each of `rows`, seated or not. Nothing is played."""
        player, turns = self._players[index], self.matches["table"]["turn"]
        observer = observer_of(self._versions.get(index, 1), self.max_pip, self.action_count)
        return player.answer_rows(
            self.matches, rows, self._rng, observer, lambda row: self.view(row, int(turns[row]))
        )

    def record(self, row: int) -> dict[str, Any]:
        """The finished rounds of a match in a recorded runner, as `Game.record` gives them."""
        rules, rounds = self.rules[row].to_dict(), list(self._rounds[row])
        return {"format": RECORD_FORMAT, "rules": rules, "rounds": rounds}

    def observe(self, rows: Rows, version: int = 0) -> tuple[Observations, Masks]:
        """New observations and masks for the seat to move in each of `rows`."""
        masks = np.zeros((len(rows), self.action_count), np.int8)
        mask_rows(self.matches, rows, masks)
        return self.observe_seats(rows, self.matches["table"]["turn"][rows], version), masks

    def observe_seats(self, rows: Rows, seats: Rows, version: int = 0) -> Observations:
        """New observations for one seat in each of `rows`, on turn or off, over or not."""
        observer = observer_of(version or self._version, self.max_pip, self.action_count)
        return observe_seats(observer, self.matches, rows, seats)

    def view(self, row: int, seat: int) -> PlayerView:
        """What `seat` knows of one match."""
        return copy_view(self.rules[row], self.matches[row], seat, self._moves(row))

    def _judge(self, rows: Rows, actions: ArrayLike) -> tuple[NDArray[np.int64], int]:
        wanted = read_actions(actions, len(rows))
        # Negative actions wrap round to huge ones, so one comparison finds both kinds.
        outside = wanted.view(np.uint64) >= self.action_count
        if outside.any():
            row = int(rows[outside.argmax()])
            raise refuse_action(self.rules[row], self.matches[row], row, wanted[outside][0])
        moves = np.empty(len(rows), np.int64)
        return moves, kernels.judge_rows(self.matches, rows, wanted, moves)

    def _answers(self, index: int, rows: Rows) -> ArrayLike:
        def view_at(place: int) -> PlayerView:
            return self.view(rows[place], int(self.waiting[rows[place]]))

        player = self._players[index]
        if player.batched:
            seen = self.observe(rows, self._versions[index])
            return player.answer_batch(seen, self._rng, rows, view_at)
        views = map(self.view, rows.tolist(), self.waiting[rows].tolist())
        return list(map(player.answer_view, views))

    def _write_down_rounds(self) -> bool:
        """Record the rounds that have just ended and deal the next. Return whether any was."""
        if self._deal_on:
            return False
        ended = np.flatnonzero(self.matches["ending"] != PLAYING)
        for row, rounds in zip(ended.tolist(), self.matches["rounds"][ended].tolist(), strict=True):
            if len(self._rounds[row]) < rounds:
                deal = unpack_deal(self.matches["deal"][row, : self.rules[row].tile_count])
                written = {"deal": list(map(str, deal)), "moves": list(map(str, self._moves(row)))}
                self._rounds[row].append(written)
        going_on = ended[~self.matches["over"][ended]]
        kernels.deal_rows(self.matches, going_on)
        return len(going_on) > 0

    def _moves(self, row: int) -> tuple[Move, ...]:
        made = self._logs[row, : self.matches[row]["table"]["moves"]].tolist()
        return tuple(map(decode, itertools.repeat(self.rules[row].players), made))
