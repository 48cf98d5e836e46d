"""What a bot is: anything with `choose(view)`."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from domino_env.errors import DominoError, IllegalMove
from domino_env.rules import Rules
from domino_env.tiles import Move
from domino_env.view import PlayerView


@runtime_checkable
class Bot(Protocol):
    """A player. This one method is all that your own bot needs."""

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        ...


class BotFailure(DominoError):
    """A bot raised, or chose an illegal move. `view` reproduces it."""

    def __init__(self, bot: Bot, view: PlayerView, problem: str) -> None:
        super().__init__(problem)
        self.bot, self.view = bot, view


def check_on_turn(view: PlayerView) -> None:
    """Refuse a view whose seat has no move to make."""
    if view.over:
        raise IllegalMove("there is no move to make: the game is over")
    if not view.on_turn:
        raise IllegalMove(f"seat {view.seat} has no move to make: it is seat {view.turn}'s turn")


def check_fit(bot: Bot, rules: Rules) -> None:
    """Raise `InvalidBot` if `bot` says that it cannot play `rules`."""
    if check := getattr(bot, "check_fit", None):
        check(rules)


def ask(bot: Bot, view: PlayerView) -> Move:
    """The move of a bot that we do not trust to be right."""
    try:
        move = Move.parse(bot.choose(view))
    except Exception as error:
        raise BotFailure(bot, view, f"raised {type(error).__name__}: {error}") from error
    if not view.moves and move.kind == "play" and move.matched < move.left_open:
        move = Move("play", move.left_open, move.matched, move.on_double, move.misplay)
    if move not in view.legal_moves():
        raise BotFailure(bot, view, f"chose {move}, which is not legal")
    return move


def opinion(bot: Bot, view: PlayerView) -> tuple[Move, dict[Move, float]]:
    """The bot's move, and its probability for each legal move. Without any, its move gets 1."""
    check_on_turn(view)
    move = ask(bot, view)
    weigh = getattr(bot, "probabilities", None)
    chances: Mapping[Move, float] = weigh(view) if weigh else {move: 1.0}
    return move, {legal: float(chances.get(legal, 0.0)) for legal in view.legal_moves()}
