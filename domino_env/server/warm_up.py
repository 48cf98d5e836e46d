"""Compiling all that the event loop will call, before it has any client to keep waiting.

Compiled code differs by the table's size, the observation and the layout, and not by the position.
"""

from collections.abc import Iterable
from contextlib import suppress

from domino_env.bots.protocol import Bot, BotFailure, ask, check_fit, is_stateless
from domino_env.errors import DominoError, InvalidBot
from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.play.advice import answer
from domino_env.rules.rules import Rules

_GAMES = (
    Rules.preset("block"),
    Rules.preset("all-fives"),
    Rules.preset("five-up"),
    Rules.preset("mexican-train"),
    Rules.preset("five-up", max_pip=9).replace(players=5),
    Rules.preset("mexican-train", 5),
)


def warm_up(bots: Iterable[Bot]) -> None:
    """Do what requests do, in a round of each kind. Bots that play on threads move only once."""
    positions = [_play_a_round(rules) for rules in _GAMES]
    for bot in bots:
        for view in positions if is_stateless(bot) else positions[:1]:
            with suppress(InvalidBot, BotFailure):  # it may be meant for other rules
                check_fit(bot, view.rules)
                ask(bot, view)
                if is_stateless(bot):
                    answer(bot, view)


def _play_a_round(rules: Rules) -> PlayerView:
    """Read each position of a round, and return the one with the most moves to choose from."""
    game, views = Game(rules, seed=0), []
    while not game.results:
        views.append(PlayerView.from_dict(game.view(game.turn).to_dict()))
        game.play(views[-1].legal_moves()[0])
    PlayerView.from_dict(views[-1].snapshot())
    with suppress(DominoError):
        PlayerView.from_dict(views[0].to_dict() | {"moves": ["pass"]})
    return max(views, key=lambda view: len(view.legal_moves()))
