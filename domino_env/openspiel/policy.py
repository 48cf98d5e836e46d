"""Any of our bots as an OpenSpiel policy, so that its exploitability can be worked out exactly."""

from collections import Counter

from open_spiel.python.policy import Policy

from domino_env._kernels.strategies import GREEDY, HEURISTIC, RANDOM
from domino_env._values import shown, whole
from domino_env.bots.base import ask, check_fit, is_engine_bot, opinion
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.errors import DominoError
from domino_env.openspiel.game import DominoesGame, DominoesState
from domino_env.tiles import Move
from domino_env.view import PlayerView

_EVEN_AMONG_TIES = RANDOM, GREEDY, HEURISTIC
_TRIES_PER_MOVE = 32  # so that the chance of missing a tied move is under 1 in 10 ** 13


class BotPolicy(Policy):  # type: ignore[misc]
    """`bot` in every seat of `game`. Each view is answered once, and the answer is kept.

    A bot whose chances are not known is asked `samples` times, and each move gets its share.
    """

    def __init__(
        self, game: DominoesGame, bot: BotSpec, *, samples: int = 1, seed: int | None = 0
    ) -> None:
        if not isinstance(game, DominoesGame):
            raise DominoError(f'expected pyspiel.load_game("domino_env", ...), not {shown(game)}')
        super().__init__(game, list(range(game.rules.players)))
        self._bot = load_bot(bot, seed)
        check_fit(self._bot, game.rules)
        self._samples = whole(samples, "samples", 1)
        self._answers: dict[PlayerView, dict[int, float]] = {}

    def action_probabilities(
        self, state: DominoesState, player_id: int | None = None
    ) -> dict[int, float]:
        """The chance of each legal action."""
        view = state.view(state.current_player() if player_id is None else player_id)
        if view not in self._answers:
            legal = view.legal_moves()
            odds = self._odds(view) if len(legal) > 1 else dict.fromkeys(legal, 1.0)
            total = sum(odds.values())
            self._answers[view] = {view.action(move): odds.get(move, 0) / total for move in legal}
        return dict(self._answers[view])

    def _odds(self, view: PlayerView) -> dict[Move, float]:
        bot = self._bot
        if is_engine_bot(bot) and bot.engine_strategy in _EVEN_AMONG_TIES:
            tries = _TRIES_PER_MOVE * len(view.legal_moves())
            return {self._bot.choose(view): 1.0 for _ in range(tries)}
        # Without a temperature, a bot's probabilities are an opinion: it plays their best move.
        if getattr(bot, "temperature", 0) and hasattr(bot, "probabilities"):
            return opinion(bot, view)[1]
        return dict(Counter(ask(bot, view) for _ in range(self._samples)))
