"""A bot at many tables: asking it about some of them, and keeping its memory of each seat."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from domino_env._engine.rng import roll_rows
from domino_env._engine.state import MAX_ACTIONS, NOBODY, Buffer
from domino_env.batch.kernels import ASK_ALWAYS, ASK_CHOICES, fill_forced, pick_rows
from domino_env.bots.mixtures import Roster
from domino_env.bots.protocol import (
    NO_ACTION,
    Answers,
    Player,
    Rows,
    Turns,
    certainties,
    draw_actions,
    turns_at,
)
from domino_env.game.match import LiveMatch
from domino_env.game.view import PlayerView, view_of
from domino_env.networks.network import Known
from domino_env.rules.rules import Rules


class Games(NamedTuple):
    """Matches under the same `rules`. Each has a log of moves, and a generator for bots' luck."""

    rules: Rules
    matches: Buffer
    logs: Buffer
    rng: Buffer
    view: Callable[[int], PlayerView]
    """That of the seat to move in a row."""

    def turns(self, player: Player, rows: Rows) -> Turns:
        """What `player` is told of `rows`, less luck and memories."""
        turns = turns_at(self.rules, self.matches, rows, self.logs, player.moves_read(self.rules))
        turns.view = lambda place: self.view(int(rows[place]))
        return turns


class Seated:
    """`strategy` tells compiled code to play for the bot, or when to stop and ask.

    If it is `forgiving`, an illegal answer becomes a random legal move, and counts as `replaced`.
    """

    def __init__(self, player: Player, size: int, seats: int, forgiving: bool = False) -> None:
        self.player, self.replaced, self._forgiving = player, 0, forgiving
        self.strategy = ASK_CHOICES if player.strategy is None else player.strategy
        self._memories = None
        if (blank := player.blank_memory) is not None:
            self.strategy = ASK_ALWAYS  # as it was in training
            self._memories = np.broadcast_to(blank, (size, seats, *blank.shape)).copy()

    def forget(self, rows: Rows | int) -> None:
        """Start new episodes in `rows`."""
        if self._memories is not None:
            self._memories[rows] = self.player.blank_memory[None]

    def answer(self, games: Games, rows: Rows, weighed: bool = False) -> Answers:
        """Its move in each of `rows`. A memory takes that as a turn, so ask once."""
        if self._memories is not None:
            seats = rows, games.matches["table"]["turn"][rows]
            memories = self._memories[seats]
            answers = self._ask(games, rows, weighed, memories)
            self._memories[seats] = memories
            return answers
        actions, choices = np.empty((2, len(rows)), np.int64)
        if self.strategy >= 0 and not weighed:
            legal = np.empty(MAX_ACTIONS, np.int16)
            pick_rows(self.strategy, games.matches, rows, games.rng, legal, actions)
            return Answers(actions)
        places = choices[: fill_forced(games.matches, rows, actions, choices)]
        if len(places) == len(rows) > 0:
            return self._ask(games, rows, weighed)
        chances = certainties(actions, games.rules.action_count) if weighed else None
        if len(places):
            actions[places], found = self._ask(games, rows[places], weighed)
            if chances is not None:
                chances[places] = found
        return Answers(actions, chances)

    def answer_alone(self, live: LiveMatch, rng: Buffer) -> int:
        """Its action in a lone match, with the luck that a row of a runner would give it."""
        rules, seat, player = live.rules, live.turn, self.player
        logs = live.log()[None] if player.moves_read(rules) else None
        known = Known(
            rules.max_pip, live.tables, live.hands[seat, None], live.mask(seat)[None], logs
        )
        memories = None if self._memories is None else self._memories[:, seat]
        turn = Turns(rules, known, lambda _: view_of(live, seat), rng, memories)
        return int(player.answer(turn).actions.item())

    def _ask(self, games: Games, rows: Rows, weighed: bool, memories: Buffer = None) -> Answers:
        turns = games.turns(self.player, rows)
        turns.luck, turns.memories, turns.forgiving = games.rng[rows], memories, self._forgiving
        answers = self.player.answer(turns, weighed)
        games.rng[rows] = turns.luck
        if self._forgiving and len(bad := np.flatnonzero(answers.actions == NO_ACTION)):
            roll_rows(games.rng, rows[bad], uniforms := np.empty(len(bad)))
            answers.actions[bad] = draw_actions(turns.known.masks[bad], uniforms)
            self.replaced += len(bad)
        return answers


class Guest:
    """A bot that has no seats of its own, and that a caller asks about every game of a batch."""

    def __init__(self, spec: object, bot: Player, rules: Rules, size: int) -> None:
        self.bot, self._spec = bot, spec  # while the spec lives, no other object takes its id
        self._roster, self._rows = Roster([bot]), np.arange(size)
        self._seated = [Seated(member, size, rules.players) for member in self._roster.members]
        self.remembers = any(each.strategy == ASK_ALWAYS for each in self._seated)
        self._is_plain = not self.remembers and len(self._seated) == 1
        self._members = np.full(size, NOBODY)  # until the game's episode has drawn one
        # A memory is asked once a step, so its answers are kept, each with its step.
        self._steps = np.full(size, -1)
        self._kept = Answers(np.zeros(size, np.int64), np.zeros((size, rules.action_count)))

    def forget(self, rows: Buffer) -> None:
        """Start new episodes in `rows`."""
        if not self._is_plain:
            self._members[rows], self._steps[rows] = NOBODY, -1
            for each in self._seated:
                each.forget(rows)

    def members(self, rng: Buffer) -> list[tuple[Seated, Rows]]:
        """Each member that is playing, and its games."""
        if len(self._seated) == 1:
            return [(self._seated[0], self._rows)]
        uniforms = np.empty(len(new := np.flatnonzero(self._members == NOBODY)))
        roll_rows(rng, new, uniforms)
        self._members[new] = self._roster.draw([0], uniforms[:, None])[:, 0]
        playing = np.unique(self._members).tolist()
        return [(self._seated[each], np.flatnonzero(self._members == each)) for each in playing]

    def answer(self, games: Games, step: int, weighed: bool) -> Answers:
        """Its answers at this `step` of the batch."""
        if self._is_plain:
            return self._seated[0].answer(games, self._rows, weighed)
        actions, chances = self._kept
        for each, rows in self.members(games.rng):
            remembers = each.strategy == ASK_ALWAYS
            if len(rows := rows[self._steps[rows] != step] if remembers else rows):
                actions[rows], found = each.answer(games, rows, weighed or remembers)
                chances[rows], self._steps[rows] = 0 if found is None else found, step
        return Answers(actions.copy(), chances.copy() if weighed else None)
