"""Who sits where in the single-seat environments: the learner, its opponents and its partner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.rng import roll_rows
from domino_env._util.validation import located, whole
from domino_env.batch.runner import CALLER
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.mixtures import members_of, read_shares, shares_of, specs_of
from domino_env.bots.protocol import Actions, Masks, Player, Rows, draw_actions
from domino_env.envs.common import Fixed
from domino_env.errors import InvalidBot
from domino_env.rules.rules import Rules

# One bot, or a pool: a mapping from bots to their weights.
Candidates = BotSpec | Mapping[Any, float]
Opponents = Candidates | Sequence[Candidates]

_PARTNER = 2  # places after the learner


@dataclass(eq=False)
class _Candidate:
    spec: BotSpec
    player: Player


_Pool = list[tuple[_Candidate, float]]


class Seating:
    """Draws the learner's seat and a bot for each other seat, at each of `size` tables.

    `seats` has the learner's seat at each table, and `lineups` each seat's index in `bots`.
    """

    def __init__(
        self,
        rules: Rules,
        size: int,
        opponents: Opponents,
        partner: Candidates | None,
        seat: int | None,
    ) -> None:
        if partner is not None and not rules.teams:
            raise InvalidBot("partner: these rules have no teams: leave it out, or play in teams")
        self._rules = rules
        self.fixed_seat = None if seat is None else whole(seat, "seat", 0, rules.players - 1)
        self._rng = np.zeros((size, 1), np.uint64)
        self._entries: list[_Candidate] = []
        self.seats = np.zeros(size, np.int64)
        self.lineups = np.full((size, rules.players), CALLER)
        with located("partner", InvalidBot):
            self._partner = None if partner is None else self._read_pool(partner, {})
        self.set_opponents(opponents)

    @property
    def bots(self) -> list[Player]:
        """Every bot that is seated now, or may be drawn."""
        return [entry.player for entry in self._entries]

    def player_at(self, row: int, seat: int) -> Player:
        """The bot in one seat."""
        entry: _Candidate = self._entries[self.lineups[row, seat]]
        return entry.player

    def set_opponents(self, opponents: Opponents) -> None:
        """Draw from `opponents` in future. This renumbers `bots` and `lineups`."""
        with located("opponents", InvalidBot):
            pools = self._read_opponents(opponents)
        self.opponents = opponents
        if self._partner:
            pools.insert(_PARTNER - 1, self._partner)
        taken = self.lineups != CALLER
        indices, places = np.unique(self.lineups[taken], return_inverse=True)
        seated = [self._entries[index] for index in indices]
        invited = [entry for pool in pools for entry, _ in pool]
        self._entries = list(dict.fromkeys(invited + seated))
        self.lineups[taken] = np.array([*map(self._entries.index, seated)], np.int64)[places]
        # A pool that is given for several places draws one member for all of them.
        self._pools = [
            (
                np.array([self._entries.index(entry) for entry, _ in pool]),
                np.cumsum([share for _, share in pool])[:-1],
                1 + np.flatnonzero([each is pool for each in pools]),
            )
            for pool in {id(pool): pool for pool in pools}.values()
        ]

    def reseed(self, rows: Rows, states: NDArray[np.uint64]) -> None:
        """Set the generators of `rows`."""
        self._rng[rows, 0] = states

    def reseed_bots(self, seed: int) -> None:
        """Load again, with a seed, the bots that keep a generator of their own."""
        for offset, entry in enumerate(self._entries):
            if not entry.player.is_stateless:
                entry.player = load_bot(entry.spec, (seed + offset) % 2**32)

    def draw(self, rows: Rows, seat: int | None = None) -> None:
        """Seat everyone anew at the tables of `rows`. A learner with no fixed seat takes `seat`."""
        players = self._rules.players
        seat = seat if self.fixed_seat is None else self.fixed_seat
        self.seats[rows] = self._uniforms(rows) * players if seat is None else seat
        seats = self.seats[rows]
        self.lineups[rows, seats] = CALLER
        for bots, edges, places in self._pools:
            chosen = edges.searchsorted(self._uniforms(rows), "right") if len(edges) else 0
            for place in places.tolist():
                self.lineups[rows, (seats + place) % players] = bots[chosen]

    def random_actions(self, rows: Rows, masks: Masks) -> Actions:
        """A legal action for the learner at each table of `rows`."""
        return draw_actions(masks, self._uniforms(rows))

    def _uniforms(self, rows: Rows) -> NDArray[np.float64]:
        uniforms = np.empty(len(rows))
        roll_rows(self._rng, rows, uniforms)
        return uniforms

    def _read_opponents(self, opponents: Opponents) -> list[_Pool]:
        count = self._rules.players - (2 if self._partner else 1)
        if isinstance(opponents, str) or not isinstance(opponents, Sequence):
            return [self._read_pool(opponents, {})] * count
        if len(opponents) != count:
            raise InvalidBot(
                f"a list has one bot for each other seat, so {count} here, not {len(opponents)}. "
                'For a pool, give a dict of weights, such as {"greedy": 1, "heuristic": 3}'
            )
        loaded: dict[object, _Pool] = {}
        return [self._read_pool(candidates, loaded) for candidates in opponents]

    def _read_pool(self, candidates: Candidates, loaded: dict[object, _Pool]) -> _Pool:
        """Each candidate and its share. One named twice is loaded once, to play in one batch."""
        pairs = list(candidates.items()) if isinstance(candidates, Mapping) else [(candidates, 1.0)]
        pool = []
        for (spec, _), share in zip(pairs, read_shares(pairs), strict=True):
            key = spec if isinstance(spec, str) else id(spec)
            if key not in loaded:
                bot = load_bot(spec, int(self._rng[0, 0]) % 2**32)
                bot.check_fit(self._rules)
                entries = map(_Candidate, specs_of(bot, spec), members_of(bot))
                loaded[key] = list(zip(entries, shares_of(bot), strict=True))
            pool += [(entry, share * inner) for entry, inner in loaded[key] if share]
        return pool


class AgainstBots:
    """An environment that has a `Seating`."""

    _seating: Seating

    partner = Fixed()
    skip_forced = Fixed()

    @property
    def opponents(self) -> Opponents:
        """The bots that new episodes draw from. Assigning to it calls `set_opponents`."""
        return self._seating.opponents

    @opponents.setter
    def opponents(self, opponents: Opponents) -> None:
        self.set_opponents(opponents)

    def set_opponents(self, opponents: Opponents) -> None:
        """Play against `opponents` from the next episode on."""
        raise NotImplementedError
