import copy
import tracemalloc

import numpy as np
import pytest

from domino_env import BatchGame, DominoError, IllegalMove, Rules


def play(batch, steps, rows=slice(None)):
    """All that `rows` show while every game takes its last legal action."""
    seen = []
    for _ in range(steps):
        actions = batch.masks.shape[1] - 1 - batch.masks[:, ::-1].argmax(1)
        arrays = *batch.step(actions), batch.observations, batch.masks, batch.turns
        seen.append([array[rows].tobytes() for array in arrays])
    return seen


def test_results_depend_on_neither_size_nor_threads():
    small, large = BatchGame("all-fives", 5, 1), BatchGame("all-fives", 50, 1, threads=16)
    assert play(small, 400) == play(large, 400, slice(5))
    assert play(BatchGame("all-fives", 5, 2), 5) != play(BatchGame("all-fives", 5, 1), 5)


def test_arrays_are_refreshed_in_place_and_in_full():
    batch, twin = BatchGame("cross", 8, 0), BatchGame("cross", 8, 0)
    observations, masks, actions = batch.observations, batch.masks, batch.masks.argmax(1)
    observations[:], masks[:] = np.nan, 1
    rewards, done = batch.step(actions)
    twin.step(actions)
    assert np.array_equal(observations, twin.observations)
    assert np.array_equal(masks, twin.masks)
    assert (rewards.dtype, rewards.shape, done.dtype) == (np.float32, (8, 2), np.bool_)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("wrong", [-1, 51, 2**40, 50])
def test_a_refused_action_changes_no_game(wrong, threads):
    batch = BatchGame("draw", 8, 0, threads=threads)
    twin, actions = copy.deepcopy(batch), batch.masks.argmax(1)
    actions[6] = wrong
    with pytest.raises(IllegalMove, match="game 6"):
        batch.step(actions)
    assert play(batch, 30) == play(twin, 30)


@pytest.mark.parametrize(
    "actions", [[0.0, 1.0], [0], [[0, 1]], [True, False], "01", None, [0, [1]]]
)
def test_actions_of_the_wrong_kind_are_refused(actions):
    with pytest.raises(IllegalMove, match="actions must"):
        BatchGame("draw", 2).step(actions)


@pytest.mark.parametrize("bad", [{"size": 0}, {"size": 10**9}, {"seed": -1}, {"reward": "pips"}])
def test_bad_arguments_are_refused(bad):
    with pytest.raises(DominoError, match=next(iter(bad))):
        BatchGame("draw", **bad)


def test_a_misplay_loses_the_turn():
    batch = BatchGame(Rules.preset("block", hand_size=14, misplay="forced_pass"), 1, 0)
    batch.step(batch.masks.argmax(1))
    hand = batch.observations[0, -98:-49]
    batch.step([np.flatnonzero(hand > batch.masks[0, :49])[0]])
    assert batch.turns[0] == 0
    assert np.triu(batch.observations[0, -49:].reshape(7, 7)).sum() == 1


def test_a_double_nine_game_takes_under_4_kb_and_never_more():
    play(BatchGame("cross", 1), 1)
    tracemalloc.start()
    batch = BatchGame(Rules.preset("cross", players=4), 1000, 0)
    for _ in range(200):
        batch.step(batch.masks.argmax(1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4000 * batch.size


def test_writing_to_the_masks_makes_no_move_legal():
    batch = BatchGame("draw", 2, 0)
    batch.masks[:] = 1
    with pytest.raises(IllegalMove, match="game 0"):
        batch.step([50, 50])
