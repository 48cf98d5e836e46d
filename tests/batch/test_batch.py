import copy
import pickle
import tracemalloc

import numpy as np
import pytest

from domino_env import BatchGame, DominoError, Game, IllegalMove, Rules, env, load_bot


def play(batch, steps, rows=slice(None)):
    """All that `rows` show while every game takes its last legal action."""
    seen = []
    for _ in range(steps):
        actions = batch.masks.shape[1] - 1 - batch.masks[:, ::-1].argmax(1)
        arrays = *batch.step(actions), batch.observations, batch.masks, batch.turns
        seen.append([array[rows].tobytes() for array in arrays])
    return seen


@pytest.fixture(autouse=True)
def small_batches_get_threads(monkeypatch):
    monkeypatch.setattr("domino_env.batch.batch_game._A_THREAD", 1)
    monkeypatch.setattr("domino_env.batch.batch_game.usable_cores", lambda: 16)


def test_a_batch_uses_no_more_threads_than_it_can_feed_or_has_cores_for(monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr("domino_env.batch.batch_game.usable_cores", lambda: 6)
    sizes = 1024, 4096, 32_768
    assert [len(BatchGame("block", size, threads=16)._parts) for size in sizes] == [1, 2, 6]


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


def any_legal(batch, rng):
    return (batch.masks * (1 + rng.random(batch.masks.shape))).argmax(1)


def skip_forced(game):
    while not game.over and len(legal := game.legal_moves()) == 1:
        game.play(legal[0])


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("all-fives", target=60),
        Rules.preset("mexican-train", 3, max_pip=6, hand_size=5, target=2),
    ],
    ids=["all-fives", "trains"],
)
def test_a_batch_is_the_games_that_it_copies_out(rules, skips):
    batch = BatchGame(rules, 6, 3, reward="points", skip_forced=skips, final_observations=True)
    rng, paid, endings = np.random.default_rng(0), np.zeros((6, rules.players)), 0
    games = [batch.game(row) for row in range(6)]
    for _ in range(150):
        assert not skips or (batch.masks.sum(1) > 1).all()
        actions, seats = any_legal(batch, rng), rng.integers(rules.players, size=6)
        for game, seat, seen in zip(games, seats, batch.observe(seats), strict=True):
            assert np.array_equal(seen, game.view(seat).observation())
        rewards, done = batch.step(actions)
        paid += rewards
        for row, game in enumerate(games):
            game.play(game.view(game.turn).move(actions[row]))
            if skips:
                skip_forced(game)
            assert game.over == done[row]
            if game.over:
                finals = [game.view(seat).observation() for seat in range(rules.players)]
                assert np.array_equal(batch.final_observations[row], finals)
                scores = np.array(game.scores) * (-1 if rules.lowest_wins else 1)
                net = scores - (scores.sum() - scores) / (rules.sides - 1)
                assert paid[row] == pytest.approx(net, abs=1e-3)
                games[row], paid[row], endings = batch.game(row), 0, endings + 1
    assert endings > 6


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_match_is_copied_out_whole_after_its_neighbours_have_ended(threads):
    batch = BatchGame("draw", 40, 1, threads=threads, misplay="forced_pass")
    rng, first = np.random.default_rng(0), Game(batch.rules, 1)
    for _ in range(700):
        actions = any_legal(batch, rng)
        if not first.over:
            first.play(first.view(first.turn).move(actions[0]))
            if len(first.results) == 2 and not first.view(0).moves:
                twin = copy.deepcopy(batch)
                twin.step(actions)
                assert twin.game(0).record() == first.record()
        batch.step(actions)
    assert len(first.results) > 2
    for row in range(40):
        game = Game.from_record(batch.game(row).record())
        assert np.array_equal(game.view(game.turn).observation(), batch.observations[row])


def test_the_history_of_ended_matches_is_let_go():
    batch, sizes = BatchGame("block", 200, 0, target=0), []
    for _ in range(2):
        play(batch, 320)
        sizes.append(len(pickle.dumps(batch)))
    assert sizes[1] < sizes[0] + 200 * 32


def test_options_that_only_watch_change_no_game():
    plain = BatchGame("cross", 9, 4, players=3, target=30)
    watched = BatchGame(plain.rules, 9, 4, final_observations=True, threads=2)
    assert play(plain, 300) == play(watched, 300)
    assert not hasattr(plain, "final_observations")


def test_reset_starts_as_a_new_batch_does():
    batch = BatchGame("cross", 4, 0)
    first = play(batch, 50)
    batch.reset(seed=0)
    assert play(batch, 50) == first
    batch.reset()
    assert play(batch, 50) != first


def test_given_deals_are_used_in_order_across_matches():
    deals = [[Game("block", 10 * row + n).record()["rounds"][0]["deal"] for n in range(row)]
             for row in range(4)]  # fmt: skip
    batch, dealt = BatchGame("block", 4, 0, target=0), [[] for _ in deals]
    batch.reset(deals=deals)
    done = [True] * 4
    for _ in range(90):
        for row in np.flatnonzero(done):
            game = batch.game(row)
            assert np.array_equal(game.view(game.turn).observation(), batch.observations[row])
            dealt[row].append(game.record()["rounds"][0]["deal"])
        _, done = batch.step(batch.masks.argmax(1))
    for given, used in zip(deals, dealt, strict=True):
        assert used[: len(given)] == given
        assert used[len(given)] not in given


def test_a_loaded_game_goes_on_as_it_would_have():
    deals = [Game("draw", seed).record()["rounds"][0]["deal"] for seed in range(4)]
    batch, game = BatchGame("draw", 3, 0, target=500), Game({"target": 500}, 7, deals)
    game.play(game.legal_moves()[0])
    play(batch, 40)
    batch.load(1, game)
    while len(game.results) < 3:
        assert np.array_equal(batch.observations[1], game.view(game.turn).observation())
        actions = batch.masks.argmax(1)
        game.play(game.view(game.turn).move(actions[1]))
        batch.step(actions)
    assert batch.game(1).record() == game.record()


@pytest.mark.parametrize("version", [1, 2])
def test_states_are_those_of_the_environment(version):
    batch = BatchGame("draw", 2, 5, players=3, observation_version=version)
    table = env(batch.rules, observation_version=version)
    table.reset(seed=5)
    for _ in range(20):
        assert np.array_equal(batch.states()[0], table.state())
        table.step(batch.masks[0].argmax())
        batch.step(batch.masks.argmax(1))


class Highest:
    def choose(self, view):
        return view.move(np.flatnonzero(view.action_mask())[-1])


class HighestInBatches:
    observation_version = 2

    def choose_batch(self, observations, masks):
        assert observations.shape[1] == Game().view(0).observation(2).size
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(1)


def test_any_bot_says_what_it_would_play():
    batch, expert = BatchGame("draw", 8, 0), load_bot("expert")
    for _ in range(30):
        views = [game.view(game.turn) for game in map(batch.game, range(8))]
        highest = [view.action(Highest().choose(view)) for view in views]
        assert batch.bot_actions(Highest()).tolist() == highest
        assert batch.bot_actions(HighestInBatches()).tolist() == highest
        assert batch.bot_actions("expert").tolist() == [v.action(expert.choose(v)) for v in views]
        actions = batch.bot_actions("greedy")
        for view, action in zip(views, actions, strict=True):
            if tile := view.move(action).tile:
                assert tile.pips == max(move.tile.pips for move in view.legal_moves())
        batch.step(actions)


def finished():
    game = Game({"target": 0}, 0)
    while not game.over:
        game.play(game.legal_moves()[0])
    return game


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda batch: batch.observe(2), "each of the seats must be"),
        (lambda batch: batch.observe([0, -1]), "each of the seats must be"),
        (lambda batch: batch.observe([0, 1, 0]), "one for each of 2 games"),
        (lambda batch: batch.observe(0.5), "seats must be"),
        (lambda batch: batch.game(2), "from 0 to 1"),
        (lambda batch: batch.load(0, Game("draw")), "make one with target=100"),
        (lambda batch: batch.load(0, finished()), "is over"),
        (lambda batch: batch.load(0, {}), "takes a Game"),
        (lambda batch: batch.reset(deals=[[]]), "each of 2 games"),
        (lambda batch: batch.reset(deals=[[], [["6-6"]]]), "game 1: the deal of round 1"),
        (lambda batch: batch.reset(seed=-1), "seed"),
        (lambda batch: batch.bot_actions("gredy"), "did you mean"),
        (lambda _: BatchGame("draw", 2, targt=0), "did you mean"),
        (lambda _: BatchGame("block", 2, hand_size=1, target=0, skip_forced=True), "is forced"),
    ],
)
def test_misuse_is_refused_and_changes_nothing(misuse, message):
    batch, twin = (BatchGame("draw", 2, 0, target=0) for _ in range(2))
    with pytest.raises(DominoError, match=message):
        misuse(batch)
    assert play(batch, 5) == play(twin, 5)
