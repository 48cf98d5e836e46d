"""Any of our bots as an OpenSpiel policy, so that its exploitability can be worked out exactly."""

from collections import Counter

from open_spiel.python.policy import Policy

from domino_env._util.validation import short_repr, whole
from domino_env.bots.heuristics import GREEDY, HEURISTIC, RANDOM
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import ask, check_fit, is_engine_bot, opinion
from domino_env.errors import DominoError
from domino_env.game.view import PlayerView
from domino_env.openspiel.game import DominoesGame, DominoesState
from domino_env.rules.tiles import Move

_EVEN_AMONG_TIES = RANDOM, GREEDY, HEURISTIC
_TRIES_PER_MOVE = 32  # so that the chance of missing a tied move is under 1 in 10 ** 13
_PROBES, _SAMPLES = 32, 256


class BotPolicy(Policy):  # type: ignore[misc]
    """`bot` in every seat of `game`. Each view is answered once, and the answer is kept.

    A bot whose chances are not known is asked `samples` times, and each move gets its share. By
    default it is asked 32 times, and 256 if its answers differ.
    """

    def __init__(
        self, game: DominoesGame, bot: BotSpec, *, samples: int | None = None, seed: int | None = 0
    ) -> None:
        if not isinstance(game, DominoesGame):
            raise DominoError(
                f'expected pyspiel.load_game("domino_env", ...), not {short_repr(game)}'
            )
        super().__init__(game, list(range(game.rules.players)))
        self._bot = load_bot(bot, seed)
        check_fit(self._bot, game.rules)
        self._samples = None if samples is None else whole(samples, "samples", 1)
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
        probes = 1 if type(bot) is NetworkBot else _PROBES
        counts = Counter(ask(bot, view) for _ in range(self._samples or probes))
        if len(counts) > 1 and not self._samples:
            counts.update(ask(bot, view) for _ in range(_SAMPLES - probes))
        return dict(counts)
