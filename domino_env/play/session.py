"""`Session`: one match between a person and bots, at the terminal."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal

from domino_env.errors import DominoError, IllegalMove
from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.render.scene import Scene, scene_after, scene_of
from domino_env.render.words import YOU
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


class Session:
    """`players` has a bot's name for each seat, or `None` for the person, who may just watch.

    Unlike a `Game`, it stops after each round so that the hands can be counted.
    """

    def __init__(self, rules: Rules, players: Sequence[str | None], seed: int | None) -> None:
        self.players = list(players)
        if len(players) != rules.players or self.players.count(None) > 1:
            raise DominoError(
                f"there are {rules.players} seats to fill, all or all but one by bots"
            )
        self.seat = self.players.index(None) if None in players else None
        self._game = Game(rules, seed)
        self.names = tuple(
            YOU if name is None else f"{name} {seat}" if players.count(name) > 1 else name
            for seat, name in enumerate(players)
        )
        self._scene: Scene
        self.deal()

    @property
    def waits_for(self) -> Literal["you", "bot", "deal", "nobody"]:
        """What must happen next."""
        if self._game.over:
            return "nobody"
        if self._scene.result:
            return "deal"
        return "you" if self._game.turn == self.seat else "bot"

    @property
    def scene(self) -> Scene:
        """What the person may see."""
        return self._scene.seen_from(self.seat)

    @property
    def finished_rounds(self) -> int:
        return len(self._game.results)

    def mover(self) -> PlayerView:
        """The view of the seat to move."""
        return self._game.view(self._game.turn)

    def your_view(self) -> PlayerView:
        """The person's view, if the move is theirs."""
        if self.waits_for != "you":
            raise IllegalMove("it is not your turn")
        return self.mover()

    def play(self, move: Move | str) -> None:
        """Move for the seat on turn."""
        self._scene = scene_after(self._scene, self._game, move)

    def deal(self) -> None:
        """Clear the counted round away, and show the next."""
        self._scene = dataclasses.replace(scene_of(self._game), names=self.names)

    def record(self) -> dict[str, Any]:
        """The finished rounds. A live round's deal would show every hand."""
        if not self.finished_rounds:
            raise DominoError("no round has finished yet, so there is no record")
        record = self._game.record()
        return record | {"rounds": record["rounds"][: self.finished_rounds]}
