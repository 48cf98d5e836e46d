"""`Player`: how a seated bot is asked for its moves."""

from collections.abc import Callable

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of
from domino_env._engine.legal import NO_MOVES, list_legal
from domino_env._engine.play import action_of_one, list_one
from domino_env._engine.rng import roll_rows
from domino_env._engine.state import MAX_ACTIONS, Buffer
from domino_env.batch.kernels import ASK_ALWAYS, ASK_CHOICES, mask_rows, pick_rows
from domino_env.bots.heuristics import pick_one
from domino_env.bots.protocol import (
    Actions,
    Bot,
    ask,
    ask_batch,
    is_batch_bot,
    is_engine_bot,
    is_stateless,
    is_table_bot,
    observer_of_bot,
)
from domino_env.features.observers import Observer
from domino_env.game.match import LiveMatch
from domino_env.game.view import PlayerView, view_of
from domino_env.networks.known import Known
from domino_env.rules.rules import Rules

_THE_ROW = np.zeros(1, np.int64)


class Player:
    """A bot, with the quickest way that it offers to play.

    `strategy` tells compiled code to play for it, or when to stop and ask. A player that is
    `batched` is asked about many games at once, and any other with one view after another.
    """

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self._table_bot = bot if is_table_bot(bot) else None
        self._batch_bot = bot if is_batch_bot(bot) else None
        self.batched = self._batch_bot is not None
        self.needs_views = not is_stateless(bot)  # if only to show where it failed
        asked = ASK_CHOICES if self.batched else ASK_ALWAYS
        self.strategy = bot.engine_strategy if is_engine_bot(bot) else asked
        self.in_engine = self.strategy != asked
        self._last: tuple[Rules, Observer] | None = None

    def moves_read(self, rules: Rules) -> int:
        """How many of a round's moves its observations show."""
        return self._observer(rules).moves if self.batched and not self.in_engine else 0

    def answer(
        self,
        rules: Rules,
        matches: Buffer,
        logs: Buffer,
        rows: Buffer,
        rng: Buffer,
        view_of_row: Callable[[int], PlayerView],
    ) -> Actions:
        """Its action in each of `rows`. Its luck comes from the same rows of `rng`."""
        if self.strategy == ASK_ALWAYS:
            views = map(view_of_row, rows.tolist())
            return np.array([view.action(ask(self.bot, view)) for view in views], np.int64)
        if self.in_engine:
            actions = np.empty(len(rows), np.int64)
            pick_rows(self.strategy, matches, rows, rng, np.empty(MAX_ACTIONS, np.int16), actions)
            return actions
        actions, choices = np.empty((2, len(rows)), np.int64)
        places = choices[: _fill_forced(matches, rows, actions, choices)]
        if len(asked := rows[places]):
            observer = self._observer(rules)
            if self._table_bot is not None:
                sizes, uniforms = (rules.max_pip, rules.action_count), np.empty(len(asked))
                known = Known.in_rows(matches, asked, *sizes, logs, observer.moves)
                roll_rows(rng, asked, uniforms)
                actions[places] = self._table_bot.choose_known(rules, known, uniforms)
            elif self._batch_bot is not None:
                seen = observer.of_rows(matches, asked, matches["table"]["turn"][asked], logs)
                masks = np.zeros((len(asked), rules.action_count), np.int8)
                mask_rows(matches, asked, masks)
                actions[places] = ask_batch(
                    self._batch_bot, seen, masks, lambda place: view_of_row(int(asked[place]))
                )
        return np.asarray(actions)

    def answer_alone(self, live: LiveMatch, rng: Buffer) -> int:
        """The action for a lone match. It uses the one row of `rng` just as a runner would."""
        seat = live.turn
        if not self.in_engine:
            rules, logs = live.rules, live.log()[None] if self.moves_read(live.rules) else None
            asked = rules, live.matches, logs, _THE_ROW, rng
            return self.answer(*asked, lambda _: view_of(live, seat)).item()
        legal = np.empty(MAX_ACTIONS, np.int16)
        legal = legal[: list_one(live.tables, live.hands[seat], legal)]
        move = pick_one(self.strategy, live.tables, live.hands[seat], legal, rng[0])
        return action_of_one(live.tables, move)

    def _observer(self, rules: Rules) -> Observer:
        if self._last is None or self._last[0] is not rules:
            self._last = rules, observer_of_bot(self.bot, rules)
        return self._last[1]


@compiled
def _fill_forced(matches: Buffer, rows: Buffer, actions: Buffer, choices: Buffer) -> int:
    """Give each row its first action. List the places of those that have others, and count them."""
    legal, count = scratch_copy(NO_MOVES[0]).moves, 0
    for place, row in enumerate(rows):
        table = matches[row].table
        choices[count] = place
        count += list_legal(table, matches[row].hands[table.turn], legal) > 1
        actions[place] = action_of(table, legal[0] + 0)
    return count
