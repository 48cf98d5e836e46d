"""`Scene`: what one onlooker sees at one moment."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from domino_env._util.validation import short_repr
from domino_env.errors import DominoError
from domino_env.game.game import Game
from domino_env.game.match import RoundResult
from domino_env.game.view import PlayerView, known_in, laid_in
from domino_env.render.geometry import End, Layout
from domino_env.render.layout import lay_out
from domino_env.render.retracing import Outset, Standing, bare_table, retrace
from domino_env.rules.rules import Rules, counts_rounds
from domino_env.rules.tiles import Move, Tile


class Score(NamedTuple):
    """Points made in play."""

    side: int
    points: int


@dataclass(frozen=True)
class Scene:
    """All that a picture shows. A hidden hand is not in here, so no picture can leak it."""

    rules: Rules
    names: tuple[str, ...]
    hands: Mapping[int, tuple[Tile, ...]]
    hand_sizes: tuple[int, ...]
    scores: tuple[int, ...]
    boneyard: int
    moves: tuple[Move, ...]
    movers: tuple[int, ...]
    outset: Outset
    turn: int | None
    round: int | None = None  # from 1; a view knows it only where the rules depend on it
    result: RoundResult | None = None
    over: bool = False
    winner: int | None = None  # of the match
    # Only an onlooker who has followed the round knows these.
    scored: Mapping[int, Score] = field(default_factory=dict)  # by the move's place
    gains: tuple[int, ...] = ()  # what the end of the round added to each side's score

    @property
    def standing(self) -> Standing:
        """What the rules make of the moves."""
        return retrace(self.rules, self.outset, self.moves)

    @property
    def layout(self) -> Layout:
        """Where the tiles lie."""
        return lay_out(self.rules, self.standing)

    def is_due(self, end: End) -> bool:
        """Whether the end belongs to a double that must be covered first."""
        return self.turn is not None and end in self.layout.due

    def score_of(self, seat: int) -> int:
        return self.scores[self.rules.side_of(seat)]

    def pips_of(self, seat: int) -> int:
        """What a hand that is face up counts."""
        return sum(tile.pips or self.rules.double_blank for tile in self.hands[seat])

    def seen_from(self, seat: int | None) -> "Scene":
        """The scene with only the hand of `seat` face up, until the round ends."""
        hands = {at: hand for at, hand in self.hands.items() if at == seat or self.result}
        return dataclasses.replace(self, hands=hands)


def scene_of(subject: Game | PlayerView) -> Scene:
    """A game with every hand face up, or a view with only its own."""
    if isinstance(subject, Game):
        results = subject.results
        return dataclasses.replace(
            scene_of(subject.view(0)),
            hands=dict(enumerate(subject.hands)),
            round=len(results) + (not subject.over),
            result=results[-1] if subject.over else None,
            winner=subject.winner,
        )
    if not isinstance(subject, PlayerView):
        raise DominoError(f"only a Game or a PlayerView can be drawn, not {short_repr(subject)}")
    return Scene(
        rules=subject.rules,
        names=tuple(f"Seat {seat}" for seat in range(subject.rules.players)),
        hands={subject.seat: subject.hand},
        hand_sizes=subject.hand_sizes,
        scores=subject.scores,
        boneyard=subject.boneyard,
        moves=subject.moves,
        movers=subject.movers,
        outset=_outset_of(subject),
        turn=None if subject.over else subject.turn,
        round=subject.round + 1 if counts_rounds(subject.rules) else None,
        over=subject.over,
    )


def _outset_of(view: PlayerView) -> Outset:
    tables, _ = known_in(view)
    if tables["is_snapshot"]:
        return Outset(tables.tobytes(), laid_in(view))
    return bare_table(view.rules, int(tables[0]["leader"]), view.round)


def scene_after(before: Scene, game: Game, move: Move | str) -> Scene:
    """Make a move in the game that `before` shows, with every hand face up.

    If that ends a round, show its table, which the game has already cleared.
    """
    rules, mover, finished = game.rules, game.turn, len(game.results)
    move = game.play(move)
    result = game.results[-1] if len(game.results) > finished else None
    hands = result.hands if result else game.hands
    changes = [now - was for now, was in zip(game.scores, before.scores, strict=True)]
    gains = changes if result else [0] * rules.sides
    if result and rules.fives:  # the one way to score both in play and at the end
        winner = None if result.winner is None else rules.side_of(result.winner)
        gains = [result.award * (side == winner) for side in range(rules.sides)]
    scored = {
        len(before.moves): Score(side, change - gains[side])
        for side, change in enumerate(changes)
        if change != gains[side]
    }
    return dataclasses.replace(
        before,
        hands=dict(enumerate(hands)),
        hand_sizes=tuple(map(len, hands)),
        scores=tuple(game.scores),
        boneyard=before.boneyard - (move == Move.DRAW),
        moves=(*before.moves, move),
        movers=(*before.movers, mover),
        turn=None if result else game.turn,
        result=result,
        over=game.over,
        winner=game.winner,
        scored={**before.scored, **scored},
        gains=tuple(gains) if result else (),
    )
