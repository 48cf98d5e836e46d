"""`Player`: how a seated bot is asked for its moves."""

from collections.abc import Callable

import numpy as np

from domino_env._engine.rng import roll_rows
from domino_env._engine.single import action_of_one, list_one
from domino_env._engine.state import MAX_ACTIONS, Buffer
from domino_env._kernels.strategies import pick_one
from domino_env._live import LiveMatch
from domino_env._observations import Observer, observer_for
from domino_env._runner.autoplay import ASK_ALWAYS, ASK_CHOICES, pick_rows
from domino_env._runner.observing import masks_of, observe_seats
from domino_env.bots.base import (
    Actions,
    Bot,
    Masks,
    Observations,
    ask,
    ask_batch,
    is_batch_bot,
    is_engine_bot,
    is_lucky_bot,
    is_stateless,
    version_read_by,
)
from domino_env.view import PlayerView, view_of

_THE_ROW = np.zeros(1, np.int64)


class Player:
    """A bot, with the quickest way that it offers to play.

    `strategy` tells compiled code to play for it, or when to stop and ask. A player that is
    `batched` is asked with observations, and any other with views.
    """

    def __init__(self, bot: Bot) -> None:
        self.bot = bot
        self._batch_bot = bot if is_batch_bot(bot) else None
        self._lucky_bot = bot if is_lucky_bot(bot) else None
        self.batched = self._batch_bot is not None
        self.needs_views = not is_stateless(bot)  # if only to show where it failed
        asked = ASK_CHOICES if self.batched else ASK_ALWAYS
        self.strategy = bot.engine_strategy if is_engine_bot(bot) else asked
        self.in_engine = self.strategy != asked

    def answer_batch(
        self,
        seen: tuple[Observations, Masks],
        rng: Buffer,
        rows: Buffer,
        view_at: Callable[[int], PlayerView],
    ) -> Actions:
        """The actions of a `batched` player. Its luck comes from these `rows` of `rng`."""
        if self._lucky_bot is not None:
            luck = np.empty(len(rows))
            roll_rows(rng, rows, luck)
            return self._lucky_bot.choose_by_luck(*seen, luck)
        assert self._batch_bot is not None
        return ask_batch(self._batch_bot, *seen, view_at)

    def answer_view(self, view: PlayerView) -> int:
        """The action of a player that is not `batched`."""
        return view.action(ask(self.bot, view))

    def answer_rows(
        self,
        matches: Buffer,
        rows: Buffer,
        rng: Buffer,
        observer: Observer,
        view_of_row: Callable[[int], PlayerView],
    ) -> Actions:
        """The action of any player in each of `rows`. It uses `rng` just as a runner would."""
        if self.strategy == ASK_ALWAYS:
            return np.array([self.answer_view(view_of_row(row)) for row in rows.tolist()], np.int64)
        if self.in_engine:
            actions = np.empty(len(rows), np.int64)
            pick_rows(self.strategy, matches, rows, rng, np.empty(MAX_ACTIONS, np.int16), actions)
            return actions
        masks = masks_of(observer, matches, rows)
        actions, chooses = masks.argmax(1), np.count_nonzero(masks, axis=1) > 1
        if len(asked := rows[chooses]):
            seen = observe_seats(observer, matches, asked, matches["table"]["turn"][asked])
            actions[chooses] = self.answer_batch(
                (seen, masks[chooses]), rng, asked, lambda place: view_of_row(int(asked[place]))
            )
        return np.asarray(actions)

    def answer_alone(self, live: LiveMatch, rng: Buffer) -> int:
        """The action for a lone match. It uses the one row of `rng` just as a runner would."""
        seat = live.turn
        if self.strategy == ASK_ALWAYS:
            return self.answer_view(view_of(live, seat))
        legal = np.empty(MAX_ACTIONS, np.int16)
        legal = legal[: list_one(live.tables, live.hands[seat], legal)]
        if self.in_engine:
            move = pick_one(self.strategy, live.tables, live.hands[seat], legal, rng[0])
            return action_of_one(live.tables, move)
        if len(legal) == 1:
            return action_of_one(live.tables, int(legal[0]))
        observer = observer_for(live.rules, version_read_by(self.bot, live.rules))
        seen = live.observation(seat, observer)[None], live.mask(seat)[None]
        return int(self.answer_batch(seen, rng, _THE_ROW, lambda _: view_of(live, seat))[0])
