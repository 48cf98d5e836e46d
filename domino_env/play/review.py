"""Going over a match for its mistakes."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

from domino_env.bots.analysis import analyse
from domino_env.game.game import Game, rewound
from domino_env.rules.tiles import Move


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
