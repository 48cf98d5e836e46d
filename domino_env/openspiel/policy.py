"""Any of our bots as an OpenSpiel policy, so that its exploitability can be worked out exactly."""

from open_spiel.python.policy import Policy

from domino_env._util.validation import short_repr, whole
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.errors import DominoError
from domino_env.game.view import PlayerView
from domino_env.openspiel.game import DominoesGame, DominoesState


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
        self._bot.check_fit(game.rules)
        self._samples = None if samples is None else whole(samples, "samples", 1)
        self._answers: dict[PlayerView, dict[int, float]] = {}

    def action_probabilities(
        self, state: DominoesState, player_id: int | None = None
    ) -> dict[int, float]:
        """The chance of each legal action."""
        view = state.view(state.current_player() if player_id is None else player_id)
        if view not in self._answers:
            turn, (legal,) = self._bot.turn_of(view), view.action_mask().nonzero()
            chances = self._bot.policy(turn, self._samples)[0, legal] if len(legal) > 1 else [1]
            self._answers[view] = dict(zip(legal.tolist(), map(float, chances), strict=True))
        return dict(self._answers[view])
