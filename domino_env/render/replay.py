"""`Replay`: a record as a run of scenes."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from domino_env._util.validation import fields_of, whole
from domino_env.game.game import Game, rewound
from domino_env.render.scene import Scene, scene_after, scene_of
from domino_env.rules.tiles import Move


class Replay:
    """A checked record. Rounds count from 1, and step 0 of each is its deal."""

    def __init__(self, record: Mapping[str, Any]) -> None:
        self._game = game = Game.from_record(record)
        tidy = game.record()
        self.rules = game.rules
        # After a finished round the game has dealt another, which is no part of the record.
        self._rounds = tidy["rounds"][: len(fields_of(record, tidy)["rounds"])]
        self.lengths = [len(item["moves"]) for item in self._rounds]

    def scenes(self, first: int, last: int) -> Iterator[Scene]:
        """Every step of these rounds, the last included."""
        game = self._dealt(first)
        for number in range(first, last + 1):
            yield from self._walk(game, number)

    def scene_at(self, number: int, step: int) -> Scene:
        """The table after `step` moves of a round."""
        step = whole(step, "step", 0, len(self.moves(number)))
        return next(itertools.islice(self._walk(self._dealt(number), number), step, None))

    def moves(self, number: int) -> list[Move]:
        """The moves of a round."""
        item = self._rounds[whole(number, "round", 1, len(self._rounds)) - 1]
        return list(map(Move.parse, item["moves"]))

    def _dealt(self, number: int) -> Game:
        """The game at the start of a round."""
        game = rewound(self._game)
        for move in itertools.chain(*map(self.moves, range(1, number))):
            game.play(move)
        return game

    def _walk(self, game: Game, number: int) -> Iterator[Scene]:
        yield (scene := scene_of(game))
        for move in self.moves(number):
            yield (scene := scene_after(scene, game, move))
