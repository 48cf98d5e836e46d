"""`Replay`: a record as a run of scenes."""

from collections.abc import Iterator, Mapping
from typing import Any

from domino_env._values import fields_of, whole
from domino_env.game import Game
from domino_env.render.scene import Scene, scene_after, scene_of


class Replay:
    """A checked record. Rounds count from 1, and step 0 of each is its deal."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        game = Game.from_record(record)
        tidy = game.record()
        self.rules = game.rules
        # After a finished round the game has dealt another, which is no part of the record.
        self._rounds = tidy["rounds"][: len(fields_of(record, tidy)["rounds"])]
        self.lengths = [len(item["moves"]) for item in self._rounds]

    def scenes(self, first: int, last: int) -> Iterator[Scene]:
        """Every step of these rounds, the last included."""
        game = self.game_at(first, 0)
        for item in self._rounds[first - 1 : last]:
            yield scene_of(game)
            for move in item["moves"]:
                yield scene_after(game, move)

    def scene_at(self, number: int, step: int) -> Scene:
        """The table after `step` moves of a round."""
        if not step:
            return scene_of(self.game_at(number, 0))
        return scene_after(self.game_at(number, step - 1), self._moves(number, step)[-1])

    def game_at(self, number: int, step: int) -> Game:
        """The game after `step` moves of a round."""
        moves = self._moves(number, step)
        game = Game(self.rules, deals=[item["deal"] for item in self._rounds])
        for earlier in (*(item["moves"] for item in self._rounds[: number - 1]), moves):
            for move in earlier:
                game.play(move)
        return game

    def _moves(self, number: int, step: int) -> list[str]:
        moves: list[str] = self._rounds[whole(number, "round", 1, len(self._rounds)) - 1]["moves"]
        return moves[: whole(step, "step", 0, len(moves))]
