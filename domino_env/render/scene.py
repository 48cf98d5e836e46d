"""`Scene`: what one onlooker sees at one moment, and the words that go with it."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

from domino_env._live import RoundResult
from domino_env._values import shown
from domino_env.errors import DominoError
from domino_env.game import Game
from domino_env.render.layout import Layout, lay_out
from domino_env.rules import Rules
from domino_env.tiles import Move, Tile
from domino_env.view import PlayerView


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
    turn: int | None
    round: int | None = None  # a view does not know
    result: RoundResult | None = None
    winner: int | None = None  # of the match
    aims: Mapping[int, int] | None = None  # see `lay_out`

    @property
    def layout(self) -> Layout:
        """Where the tiles lie."""
        return lay_out(self.rules, self.moves, self.aims)

    def seen_from(self, seat: int | None) -> "Scene":
        """The scene with only the hand of `seat` face up, until the round ends."""
        hands = {at: hand for at, hand in self.hands.items() if at == seat or self.result}
        return dataclasses.replace(self, hands=hands)

    def latest_turn(self, seat: int) -> str:
        """What `seat` last did, as in `drew 2 and played 6-4`."""
        moves = [move for move, mover in zip(self.moves, self.movers, strict=True) if mover == seat]
        if not moves:
            return ""
        *earlier, last = moves
        draws = len(list(itertools.takewhile(Move.DRAW.__eq__, reversed(earlier))))
        if last == Move.DRAW:
            return f"drew {draws + 1}"
        deed = f"{'misplayed' if last.misplay else 'played'} {last.tile}" if last.tile else "passed"
        return f"drew {draws} and {deed}" if draws else deed

    def outcome(self) -> str:
        """How the round ended, and the match if it has."""
        sentences = []
        if (result := self.result) and result.winner is not None:
            how = "went out" if result.ending == "out" else "won the blocked round"
            sentences.append(f"{self.names[result.winner]} {how} and scored {result.award}.")
        elif result and result.ending == "blocked":
            sentences.append("The round is blocked, and drawn.")
        if self.winner is not None and (self.rules.target or self.rules.fives):
            sentences.append(f"{' and '.join(self.names[self.winner :: self.rules.sides])} won.")
        return " ".join(sentences) or "The game is over."

    def caption(self) -> str:
        """What has just happened, and what comes next."""
        if self.turn is None:
            return self.outcome()
        name = self.names[self.turn]
        if not self.moves:
            return f"{name} to lead."
        last = self.movers[-1]
        return f"{self.names[last]} {self.latest_turn(last)}. {name} to move."

    def facts(self) -> str:
        """The round, the boneyard and the target."""
        facts = [f"Round {self.round}"] if self.round else []
        facts.append(f"Boneyard {self.boneyard}")
        return "   ".join([*facts, f"Target {self.rules.target}"] if self.rules.target else facts)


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
        raise DominoError(f"only a Game or a PlayerView can be drawn, not {shown(subject)}")
    return Scene(
        rules=subject.rules,
        names=tuple(f"Seat {seat}" for seat in range(subject.rules.players)),
        hands={subject.seat: subject.hand},
        hand_sizes=subject.hand_sizes,
        scores=subject.scores,
        boneyard=subject.boneyard,
        moves=subject.moves,
        movers=subject.movers,
        turn=None if subject.over else subject.turn,
    )


def scene_after(game: Game, move: Move | str) -> Scene:
    """Make a move. If it ends a round, show that table, which the game has already cleared."""
    before, mover = scene_of(game), game.turn
    move = game.play(move)
    if len(results := game.results) != before.round:
        return scene_of(game)
    return dataclasses.replace(
        before,
        hands=dict(enumerate(results[-1].hands)),
        hand_sizes=tuple(map(len, results[-1].hands)),
        scores=tuple(game.scores),
        boneyard=before.boneyard - (move == Move.DRAW),
        moves=(*before.moves, move),
        movers=(*before.movers, mover),
        turn=None,
        result=results[-1],
        winner=game.winner,
    )
