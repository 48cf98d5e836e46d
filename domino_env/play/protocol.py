"""A position in and a move out, the same over a pipe and over HTTP."""

from dataclasses import asdict
from typing import Any

from domino_env.bots.analysis import analyse
from domino_env.bots.protocol import Bot, BotFailure, opinion
from domino_env.errors import DominoError
from domino_env.game.view import PlayerView
from domino_env.rules.rules import Rules

MAX_REQUEST_BYTES = 256 * 2**10
TOO_LARGE = f"the request is larger than the limit of {MAX_REQUEST_BYTES // 2**10} KB"


def answer(bot: Bot, view: PlayerView) -> dict[str, Any]:
    """The bot's move and its probability for each legal move, the likeliest first."""
    move, chances = opinion(bot, view)
    if not all(0 <= chance <= 1 for chance in chances.values()):
        raise BotFailure(bot, view, "gave a probability that is not from 0 to 1")
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    return {"move": str(move), "probabilities": {str(legal): chances[legal] for legal in ranked}}


def analysis(view: PlayerView) -> dict[str, Any]:
    """What each legal move is worth, the best first. One position always gets one answer."""
    moves = {str(move): asdict(verdict) for move, verdict in analyse(view, 0).items()}
    return {"unit": unit_of_values(view.rules), "best": next(iter(moves)), "moves": moves}


def unit_of_values(rules: Rules) -> str:
    """What an analysis counts in."""
    return "win_chance" if rules.target else "points"


def complaint(error: DominoError) -> dict[str, str]:
    """What to send in place of an answer."""
    return {"error": f"the bot {error}" if isinstance(error, BotFailure) else str(error)}
