"""Compiled code checks no bounds, so no use of a public name may mislead it."""

import contextlib
import dataclasses
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from domino_env import BatchGame, Game, IllegalMove, InvalidPosition, Move, PlayerView, Rules


@pytest.mark.parametrize(
    "change",
    [{"rules": Rules.preset("mexican-train", 8)}, {"seat": 7}, {"moves": (Move.DRAW,) * 500}],
    ids=lambda change: next(iter(change)),
)
def test_a_view_cannot_be_parted_from_its_table(change):
    with pytest.raises((InvalidPosition, TypeError), match=r"cannot be replaced|argument .moves"):
        dataclasses.replace(Game("draw", 0).view(0), **change)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_reshaping_a_batchs_arrays_changes_nothing():
    batch, twin = BatchGame("draw", 8, 0), BatchGame("draw", 8, 0)
    for array in (batch.observations, batch.masks, batch.turns):
        array.shape = (1, array.size)
    for each in (batch, twin):
        each.step(twin.masks.argmax(1))
    assert np.array_equal(batch.observations, twin.observations)


def test_threads_that_share_a_game_play_a_valid_one():
    game = Game(Rules(target=2000), 0)

    def play(seed):
        rng = random.Random(seed)
        while moves := game.legal_moves():
            game.view(0).observation()
            with contextlib.suppress(IllegalMove):  # another thread got there first
                game.play(rng.choice(moves))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(play, range(4)))
    assert Game.from_record(game.record()).scores == game.scores


def test_text_is_not_a_kind_of_move():
    with pytest.raises(IllegalMove, match=r"use Move\.parse"):
        Move("6-4")


@pytest.mark.parametrize("passes", [2, 50])
def test_a_position_cannot_pass_for_ever(passes):
    hand = ["5-1", "3-3", "3-0", "2-1", "1-0", "0-0", "2-2"]
    position = {"rules": "block", "seat": 1, "hand": hand, "leader": 0, "lead": "free"}
    with pytest.raises(InvalidPosition, match="drop the closing passes"):
        PlayerView.from_dict(position | {"moves": ["6-6", *["pass"] * passes]})
