"""`MatchRunner`: many matches with bots seated at them."""

import itertools
import time
from collections.abc import Sequence
from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.actions import move_of
from domino_env._engine.moves import decode
from domino_env._engine.rng import streams
from domino_env._engine.state import (
    MAX_MOVES,
    NOBODY,
    PLAYING,
    Buffer,
    Match,
    new_matches,
    pack_rules,
)
from domino_env._util.validation import located, one_of, whole
from domino_env.batch import kernels as kernels
from domino_env.batch.players import Games, Seated
from domino_env.bots.matches import MAX_LENGTH, EquityLedger, check_match_length
from domino_env.bots.protocol import Actions, Answers, Masks, Observations, Player, Rows, view_at
from domino_env.errors import IllegalMove
from domino_env.features.history import new_logs, resized
from domino_env.features.observers import Observer, shared_observer
from domino_env.game.game import RECORD_FORMAT, write_round
from domino_env.game.match import LiveMatch, deal_next
from domino_env.game.refusals import refusal
from domino_env.game.sampling import Samples
from domino_env.game.view import PlayerView, log_in
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import action_number

MAX_SIZE = 250_000

Reward = Literal["win", "equity", "points"]

CALLER = -1


def read_reward(reward: str) -> Reward:
    """Check the name of a reward."""
    return cast(Reward, one_of(reward, get_args(Reward), "reward"))


def is_for_points(reward: str) -> bool:
    """Check the name of a reward, and say whether it is `points`."""
    return read_reward(reward) == "points"


def ledger_for(reward: str, rules: Rules, matches: Buffer) -> EquityLedger | None:
    """What pays the `equity` reward, if that is wanted. In a single round it equals `win`."""
    wanted = read_reward(reward) == "equity" and rules.target > 0
    return EquityLedger(rules, matches) if wanted else None


def read_actions(actions: ArrayLike, size: int) -> NDArray[np.int64]:
    """A new array with one integer for each of `size` games, as the core takes them."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise IllegalMove(f"actions must be a flat list of {size} integers") from None
    if array.dtype.kind not in "iu":
        raise IllegalMove(f"actions must be integers, not {array.dtype}")
    if array.shape != (size,):
        raise IllegalMove(f"actions must have shape ({size},), one per game, not {array.shape}")
    return array.astype(np.int64)


def refuse_action(rules: Rules, match: Match, row: int, action: int) -> IllegalMove:
    """The error for an action that game `row` refused."""
    with located(f"game {row}", IllegalMove):
        action = action_number(int(action), rules)
    move = decode(rules.players, move_of(match["table"], action))
    error = refusal(rules, match, move)
    return IllegalMove(f"game {row}: {error}", code=error.code)


class MatchRunner:
    """`size` matches. Each seat belongs to one of `bots`, or to the caller.

    Fill the seats with `seat` and `restart` the rows. Then `advance` plays the bots' moves, and
    `play` the caller's. Nothing restarts by itself, so a finished match can still be read.
    Rows and seats are trusted. `rules` may differ from row to row, but not in `max_pip`, and not
    with the `equity` reward.
    A `counted` runner keeps `counts` of how each seat plays, and a `recorded` one keeps records.
    A `viewed` one offers `view`, whatever its bots need. A `forgiving` one replaces a bot's
    illegal answer with a random move.
    """

    def __init__(
        self,
        rules: Rules | Sequence[Rules],
        size: int,
        bots: Sequence[Player] = (),
        *,
        seed: int | None = None,
        reward: Reward = "points",
        skip_forced: bool = False,
        counted: bool = False,
        recorded: bool = False,
        viewed: bool = False,
        forgiving: bool = False,
        observer: Observer | None = None,
    ) -> None:
        self.size = size = whole(size, "size", 1, MAX_SIZE)
        self.rules = [rules] * size if isinstance(rules, Rules) else list(rules)
        self._kinds = kinds = [rules] if isinstance(rules, Rules) else list(dict.fromkeys(rules))
        self.max_pip = self.rules[0].max_pip
        self.action_count = max(kind.action_count for kind in kinds)
        self.observer = observer or shared_observer(kinds)
        self.rows = np.arange(size)
        self.matches = new_matches(max(kinds, key=lambda kind: kind.players), size)
        # Arrays by seat have this many columns: at least as many as the largest table needs.
        self.seats = self.matches["hands"].shape[1]
        if len(kinds) > 1:
            self.matches["table"]["rules"] = [pack_rules(each) for each in self.rules]
            places = {kind: place for place, kind in enumerate(kinds)}
            self._kind_of = np.array([places[each] for each in self.rules])
        self.matches["over"] = True
        self.for_points = np.full(size, is_for_points(reward))
        self.ledger = ledger_for(reward, self.rules[0], self.matches)
        # What each seat has been paid. It only adds up, so take what you read and zero it.
        self.rewards = np.zeros((size, self.seats), np.float32)
        # After `advance`: the caller's seat to move in each match, or NOBODY if it is over.
        self.waiting = np.full(size, NOBODY)
        self.lineups = np.full((size, self.seats), CALLER)
        # By row and seat, in the columns that `autoplay` names. Like rewards, they only add up.
        self.counts = np.zeros((size, self.seats if counted else 0, kernels.COUNTS), np.int32)
        # By row: deals to use before it shuffles, the next one last. No list is empty.
        self.deals: dict[int, list[Buffer]] = {}
        self._recorded = recorded
        self._rounds: dict[int, list[dict[str, list[str]]]] = {}
        self._caller = kernels.ASK_CHOICES if skip_forced else kernels.ASK_ALWAYS
        # Each round's latest moves: as many as any observer, view or record needs.
        self.logs = new_logs(size, MAX_MOVES if viewed or recorded else self.observer.moves)
        self.rng = np.zeros((size, 1), np.uint64)
        self.reseed(self.rows, streams(seed, size))
        self._forgiving = forgiving
        self.seated: list[Seated] = []
        self.invite(bots)

    def invite(self, bots: Sequence[Player], lineups: ArrayLike = CALLER) -> None:
        """Replace `bots`, and seat them at every table. Matches in progress go on."""
        for kind, bot in itertools.product(self._kinds, bots):
            bot.check_fit(kind)
            self.keep_moves(bot.moves_kept(kind))
        staying = {each.player: each for each in self.seated}
        self.seated = [
            staying.get(bot) or Seated(bot, self.size, self.seats, self._forgiving) for bot in bots
        ]
        self._asked = [index for index, bot in enumerate(bots) if bot.strategy is None]
        # By bot: how many moves Python was asked for, and the seconds that they took.
        self.answers, self.seconds = np.zeros((2, len(bots)))
        self._strategy_of = np.array([*(each.strategy for each in self.seated), self._caller])
        self._strategies = np.empty_like(self.lineups)
        self.seat(self.rows, np.atleast_1d(lineups))

    def keep_moves(self, count: int) -> None:
        """From now on, let `logs` keep at least so many moves of a round."""
        if count > self.logs.shape[1]:
            self.logs = resized(self.matches, self.logs, self.rows, count)

    def recent_moves(self, rows: Rows) -> Buffer:
        """A copy of just as much of the `logs` of `rows` as `observer` needs."""
        return resized(self.matches, self.logs, rows, self.observer.moves)

    def set_log(self, rows: Rows, log: Buffer) -> None:
        """Give `rows`, whose matches have been replaced, the `log` of all their round's moves."""
        kept = np.arange(len(log))[max(len(log) - self.logs.shape[1], 0) :]
        self.logs[rows[:, None], kept % max(self.logs.shape[1], 1)] = log[kept]

    def seat(self, rows: Rows, lineups: ArrayLike) -> None:
        """Give each seat of `rows` to a bot, by its index in `bots`, or to `CALLER`."""
        seats = np.asarray(lineups)
        self.lineups[rows, : seats.shape[-1]] = seats
        self._strategies[rows] = self._strategy_of[self.lineups[rows]]

    def reseed(
        self, rows: Rows, deals: NDArray[np.uint64], bot_streams: ArrayLike | None = None
    ) -> None:
        """Set the generators of `rows`: one that deals, and one for the bots' `bot_streams`."""
        self.matches["shuffler"][rows, 0] = deals
        self.rng[rows, 0] = ~deals if bot_streams is None else bot_streams

    def restart(self, rows: Rows) -> None:
        """Deal a new match in each of `rows`."""
        kernels.reset_rows(self.matches, rows)
        self._deal(rows)
        for index in self._asked:
            self.seated[index].forget(rows)
        if self.ledger:
            self.ledger.open(self.matches, rows)
        if self._recorded:
            self._rounds |= {row: [] for row in rows.tolist()}

    def load(self, row: int, live: LiveMatch) -> None:
        """Go on from `live` in `row`. The row keeps its own generator, and `live` takes a copy."""
        live.match["shuffler"] = self.matches["shuffler"][row]
        self.matches[row], self.rewards[row] = live.match, 0
        if self.logs.size:
            self.set_log(self.rows[row : row + 1], live.log())
        if self.ledger:
            self.ledger.open(self.matches, row)
        self.deals.pop(row, None)
        if live.deals_to_come:
            self.deals[row] = list(live.deals_to_come)

    def load_all(self, samples: Samples) -> None:
        """Go on from a sample in each row."""
        self.matches.view(np.uint8)[:] = samples.matches.view(np.uint8)  # quicker than by field
        self.rewards[:], self.deals = 0, {}
        if self.logs.size:
            for view, rows in zip(samples.views, self.rows.reshape(-1, samples.each), strict=True):
                self.set_log(rows, log_in(view))
        if self.ledger:
            self.ledger.open(self.matches, self.rows)

    def copy_rows(self, sources: Rows, targets: Rows) -> None:
        """Go on in `targets` from the matches of `sources`. Each keeps its own generator."""
        spare = np.empty(len(sources), self.matches.dtype)
        kernels.copy_matches(self.matches, sources, targets, spare)
        if self.logs.size:
            self.logs[targets] = self.logs[sources]
        if self.ledger:
            self.ledger.open(self.matches, targets)
        if self.deals:
            pairs = zip(targets.tolist(), sources.tolist(), strict=True)
            copies = {target: list(self.deals.get(source, ())) for target, source in pairs}
            self.deals = {row: deals for row, deals in (self.deals | copies).items() if deals}

    def advance(self, rows: Rows | None = None) -> None:
        """Play until each match is over or waits for the caller.

        `rows` saves time where all the other matches already do.
        """
        while True:
            paused = kernels.autoplay(
                self.matches,
                self.rows if rows is None else rows,
                self._strategies,
                self.rng,
                self.for_points,
                self.rewards,
                self.logs,
                self.counts,
                self._deal_on,
                self.waiting,
            )
            if self._close_rounds() or paused:
                self._check_length()
                continue
            if not self._asked:
                return
            live = np.flatnonzero(self.waiting != NOBODY)
            movers = self.lineups[live, self.waiting[live]]
            if (movers == CALLER).all():
                return
            for index in self._asked:
                if len(asked := live[movers == index]):
                    began = time.perf_counter()
                    answers = self.suggest(index, asked)
                    self.seconds[index] += time.perf_counter() - began
                    self.answers[index] += len(asked)
                    self.play(asked, answers)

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
        kept = self.rewards, self.logs, self.counts
        kernels.play_rows(self.matches, rows, moves, self.for_points, *kept, self._deal_on)
        self._close_rounds()

    def suggest(self, index: int, rows: Rows) -> Actions:
        """What one of `bots` would play in each of `rows`, seated or not. Nothing is played."""
        return self.answer(index, rows).actions

    def answer(self, index: int, rows: Rows, weighed: bool = False) -> Answers:
        """`suggest`, and the bot's probabilities if they are to be `weighed`."""
        if len(self._kinds) == 1:
            return self.seated[index].answer(self._games(self._kinds[0]), rows, weighed)
        actions, kinds = np.empty(len(rows), np.int64), self._kind_of[rows]
        chances = np.zeros((len(rows), self.action_count)) if weighed else None
        for kind in np.unique(kinds):
            games, places = self._games(self._kinds[kind]), kinds == kind
            actions[places], found = self.seated[index].answer(games, rows[places], weighed)
            if chances is not None:
                chances[places, : found.shape[1]] = found
        return Answers(actions, chances)

    def record(self, row: int) -> dict[str, Any]:
        """The finished rounds of a match in a recorded runner, as `Game.record` gives them."""
        rules, rounds = self.rules[row].to_dict(), list(self._rounds[row])
        return {"format": RECORD_FORMAT, "rules": rules, "rounds": rounds}

    def observe(self, rows: Rows) -> tuple[Observations, Masks]:
        """New observations and masks for the seat to move in each of `rows`."""
        masks = np.zeros((len(rows), self.action_count), np.int8)
        kernels.mask_rows(self.matches, rows, masks)
        return self.observe_seats(rows, self.matches["table"]["turn"][rows]), masks

    def observe_seats(self, rows: Rows, seats: Rows) -> Observations:
        """New observations for one seat in each of `rows`, on turn or off, over or not."""
        return self.observer.of_rows(self.matches, rows, seats, self.logs)

    def states(self) -> Observations:
        """The all-seeing view of each match."""
        return self.observer.states(self.matches, self.rows, self.logs)

    def view(self, row: int, seat: int) -> PlayerView:
        """What `seat` knows of one match."""
        return view_at(self.rules[row], self.matches[row], self.logs[row], seat)

    def _games(self, rules: Rules) -> Games:
        turns = self.matches["table"]["turn"]
        return Games(
            rules, self.matches, self.logs, self.rng, lambda row: self.view(row, turns.item(row))
        )

    def _judge(self, rows: Rows, actions: ArrayLike) -> tuple[NDArray[np.int64], int]:
        wanted = read_actions(actions, len(rows))
        # Negative actions wrap round to huge ones, so one comparison finds both kinds.
        outside = wanted.view(np.uint64) >= self.action_count
        if outside.any():
            row = int(rows[outside.argmax()])
            raise refuse_action(self.rules[row], self.matches[row], row, wanted[outside][0])
        moves = np.empty(len(rows), np.int64)
        return moves, kernels.judge_rows(self.matches, rows, wanted, moves)

    @property
    def _deal_on(self) -> bool:
        """Whether compiled code deals. It cannot if Python must record a round, or give a deal."""
        return not (self._recorded or self.deals)

    def _close_rounds(self) -> bool:
        """Pay for the rounds that have just ended, and record them. Return whether it dealt any."""
        if self.ledger:
            self.ledger.settle(self.matches, self.rewards)
        if self._deal_on:
            return False
        ended = np.flatnonzero(self.matches["ending"] != PLAYING)
        if self._recorded:
            self._record_rounds(ended)
        going_on = ended[~self.matches["over"][ended]]
        self._deal(going_on)
        return len(going_on) > 0

    def _record_rounds(self, rows: Rows) -> None:
        for row, rounds in zip(rows.tolist(), self.matches["rounds"][rows].tolist(), strict=True):
            if len(self._rounds[row]) < rounds:
                rules, match = self.rules[row], self.matches[row]
                log = self.logs[row, : match["table"]["moves"]].tolist()
                self._rounds[row].append(write_round(rules, match["deal"][: rules.tile_count], log))

    def _deal(self, rows: Rows) -> None:
        given = self.deals.keys() & rows.tolist() if self.deals else set()
        for row in given:
            deal_next(self.matches[row : row + 1], self.deals[row])
            if not self.deals[row]:
                del self.deals[row]
        kernels.deal_rows(self.matches, np.setdiff1d(rows, list(given)) if given else rows)

    def _check_length(self) -> None:
        """A match that never needs the caller would otherwise keep `advance` going for ever."""
        longest = self.matches["rounds"].argmax()
        if self.matches["rounds"][longest] > MAX_LENGTH:
            check_match_length(self.rules[longest])
