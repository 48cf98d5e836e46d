"""What front ends ask of a bot: a move for a position, an analysis, and the review of a match."""

from collections.abc import Container, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from domino_env.bots.analysis import analyse
from domino_env.bots.loading import load_bot
from domino_env.bots.protocol import Bot, BotFailure
from domino_env.errors import DominoError
from domino_env.game.game import Game, rewound
from domino_env.game.view import PlayerView
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

MAX_REQUEST_BYTES = 256 * 2**10
TOO_LARGE = f"the request is larger than the limit of {MAX_REQUEST_BYTES // 2**10} KB"


def answer(bot: Bot, view: PlayerView) -> dict[str, Any]:
    """The bot's move and its probability for each legal move, the likeliest first."""
    move, chances = load_bot(bot).opinion(view)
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
    # A bot's name may be a path on this machine.
    message = f"the bot {error.problem}" if isinstance(error, BotFailure) else str(error)
    return {"error": message, "code": error.code}


@dataclass(frozen=True)
class Decision:
    """A move that had an alternative. `round` counts from 1, and `index` in its moves from 0."""

    round: int
    index: int
    seat: int
    played: str
    best: str
    cost: float
    cost_ci: tuple[float, float]


def review(
    played: Game, rounds: Container[int], seats: Container[int], seed: int
) -> Iterator[Decision]:
    """Judge the decisions of these seats in these rounds, in order. A misplay is not judged."""
    record = played.record()["rounds"]
    game = rewound(played)
    for number, item in enumerate(record, 1):
        for index, move in enumerate(map(Move.parse, item["moves"])):
            is_wanted = number in rounds and game.turn in seats and not move.misplay
            if is_wanted and len(game.legal_moves()) > 1:
                verdicts = analyse(game.view(game.turn), seed)
                own = verdicts[move]
                best = next(iter(verdicts)) if own.cost else move
                yield Decision(
                    number, index, game.turn, str(move), str(best), own.cost, own.cost_ci
                )
            game.play(move)
