"""`BatchGame.sample`."""

import collections
import copy

import numpy as np
import pytest

from domino_env import BatchGame, DominoError, Game, InvalidPosition, PlayerView, Rules
from domino_env.bots import sample_games

FEATURES = ["compact", "history", "move_kind"]


def view_after(rules, moves):
    game = Game(rules, 1)
    for _ in range(moves):
        game.play(game.legal_moves()[0])
    return game.view(game.turn)


def check_games_go_on(batch):
    for _ in range(25):
        batch.step(batch.masks.argmax(1))
    for each in (copy.deepcopy(batch), batch):
        for row in (0, 5):
            game = Game.from_record(each.game(row).record())
            seen = game.view(game.turn).observation(features=FEATURES)
            assert np.array_equal(seen, each.observations[row])


@pytest.mark.parametrize("options", [{}, {"skip_forced": True, "reward": "equity"}])
@pytest.mark.parametrize(
    ("preset", "moves"), [("draw", 40), ("dominican", 6), ("mexican-train", 30)]
)
def test_every_sample_shows_the_seat_its_view_and_can_be_played_on(preset, moves, options):
    view, batch = view_after(preset, moves), BatchGame(preset, 32, 0, features=FEATURES, **options)
    batch.step(batch.masks.argmax(1))
    batch.game(0)
    batch.sample(view)
    assert (batch.observations == view.observation(features=FEATURES)).all()
    assert (batch.masks == view.action_mask()).all()
    assert batch.game(0).view(view.seat) == view
    assert len({planes.tobytes() for planes in batch.hidden()}) > 12  # `draw` has only 21
    check_games_go_on(batch)


def test_a_snapshot_is_sampled_and_has_no_history():
    position = {"rules": "all-fives", "seat": 1, "hand": ["6-4", "5-1", "4-4", "3-0", "2-1", "1-1"]}
    view = PlayerView.from_dict(position | {"table": ["5-5", "5-0*", "5-6*"], "hand_sizes": [5, 6]})
    batch = BatchGame("all-fives", 8, 0, features=FEATURES)
    batch.sample(view, 0)
    assert (batch.observations == view.observation(features=FEATURES)).all()
    batch.step(batch.masks.argmax(1))
    assert np.array_equal(batch.observe(0)[0], batch.game(0).view(0).observation(features=FEATURES))
    check_games_go_on(batch)


def test_hands_are_as_likely_as_in_sample_games():
    rules = Rules.preset("draw", max_pip=3, hand_size=3)
    view, batch = view_after(rules, 2), BatchGame(rules, 3000, 0)
    batch.sample(view)
    wanted = collections.Counter(
        tile for game in sample_games(view, 3000, 0) for tile in game.hands[1 - view.seat]
    )
    found = batch.hidden()[:, 0].sum(0)
    assert [found[tile.high, tile.low] for tile in wanted] == pytest.approx(
        [*wanted.values()], abs=130
    )


def test_a_seed_or_the_batchs_own_decides_the_deals():
    def deals(batch_seed, *seeds):
        batch = BatchGame("draw", 8, batch_seed)
        for seed in seeds:
            batch.sample(view_after("draw", 3), seed)
        return batch.hidden().tobytes()

    assert deals(0, 7) == deals(1, 7) != deals(0, 8)
    assert deals(0, None) == deals(0, None) != deals(0, None, None)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Game("block").view(0), "other rules than the batch"),
        (Game, "expected a PlayerView"),
    ],
)
def test_what_cannot_be_sampled_is_refused_and_changes_nothing(make, message):
    batch = BatchGame("draw", 2, 0)
    before = batch.states()
    with pytest.raises(InvalidPosition, match=message):
        batch.sample(make())
    assert np.array_equal(batch.states(), before)


@pytest.mark.parametrize("options", [{}, {"features": ["hand", "history"], "reward": "equity"}])
def test_copied_rows_go_on_as_loaded_ones_do(options):
    rules, random = Rules.preset("draw", target=30), np.random.default_rng(0)
    copied, loaded = (BatchGame(rules, 6, 1, **options) for _ in range(2))
    for batch in (copied, loaded):
        batch.reset(1, [[Game(rules, 5).record()["rounds"][0]["deal"]] * 3, *[[]] * 5])
    for step in range(300):
        if step % 7 < 2:
            sources, targets = random.integers(6, size=3), random.permutation(6)[:3]
            copied.copy_rows(sources, targets)
            for target, game in zip(targets, [*map(loaded.game, sources)], strict=True):
                loaded.load(target, game)
        assert np.array_equal(copied.observations, loaded.observations)
        actions = loaded.bot_actions("random")
        assert np.array_equal(copied.step(actions)[0], loaded.step(actions)[0])
        if step % 60 == 59:
            assert all(copied.game(row).record() == loaded.game(row).record() for row in range(6))


def test_a_copy_of_a_sample_replays_however_often_it_is_copied():
    batch, view = BatchGame("block", 3, 0), Game("block", 1).view(0)
    batch.sample(view, 0)
    hands = batch.hidden()[2].copy()
    batch.copy_rows(2, [0, 1])
    for _ in range(1200):
        batch.copy_rows([0, 1], [1, 0])
    assert np.array_equal(batch.hidden()[0], hands)
    assert (batch.game(0).view(0), batch.game(0).hands) == (view, batch.game(2).hands)


@pytest.mark.parametrize(
    ("sources", "targets", "cause"),
    [
        ([0, 1], [2], "sources must be one whole number, or one for each of 1"),
        ([0], [3], "each of the targets must be .* 0 to 2"),
        ([-1], [0], "each of the sources must be"),
        ([0, 1], [2, 2], "among the targets twice"),
        (0, [True, False, True], "targets must be one whole number"),
        (0, [0.5], "targets must be one whole number"),
        (0, [[0], [1, 2]], "targets must be"),
    ],
)
def test_rows_that_cannot_be_copied_are_refused(sources, targets, cause):
    with pytest.raises(DominoError, match=cause):
        BatchGame(size=3).copy_rows(sources, targets)
