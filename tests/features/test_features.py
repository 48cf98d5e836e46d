"""Observations by name: what each name holds, wherever it is asked for."""

import copy
import random

import numpy as np
import pytest
from helpers import PRESETS

import domino_env
from domino_env import BatchGame, DominoError, Game, InvalidBot, Rules, observation_slices
from domino_env.bots import sample_games
from domino_env.envs.single import DominoesEnv
from domino_env.envs.vector import DominoesVectorEnv
from domino_env.features import v2
from domino_env.features.catalogue import FACTS, FEATURES, read_features

EVERYTHING = list(FEATURES)
GAMES = [
    Rules.preset("draw", players=3, misplay="forced_pass"),
    Rules.preset("five-up"),
    Rules.preset("dominican"),
    Rules.preset("mexican-train", max_pip=6, hand_size=5, players=3),
]


def step_at_random(batch, rng):
    return batch.step((batch.masks * (1 + rng.random(batch.masks.shape))).argmax(1))


def positions(rules, count):
    """A game after each of so many moves at random, misplays among them."""
    game, rng = Game(rules, 0), random.Random(0)
    for index in range(count):
        game = Game(rules, index) if game.over else game
        moves, hand = game.legal_moves(), game.hands[game.turn]
        wrong = rules.misplay == "forced_pass" and rng.random() < 0.2
        try:
            game.play(str(rng.choice(hand)) if wrong else rng.choice(moves))
        except DominoError:
            game.play(moves[0])
        yield game


def written_out(view, length):
    """The history, from the view's own moves."""
    players, rows = view.rules.players, []
    for move, mover in zip(view.moves, view.movers, strict=True):
        kind = 4 if move.misplay else 1 + ("play", "draw", "pass").index(move.kind)
        halves, end = (move.matched + 1, move.left_open + 1) if move.tile else (0, 0), 0
        if move.train is not None:
            end = 2 + (players if move.train == "m" else (move.train - view.seat) % players)
        rows.append([kind, (mover - view.seat) % players, *halves, end + move.on_double])
    return ([[0] * 5] * length + rows)[-length:]


@pytest.mark.parametrize("rules", GAMES, ids=range(len(GAMES)))
def test_a_named_slice_is_that_of_version_2_without_the_empty_seats(rules):
    names = random.Random(0).sample(v2.NAMES, len(v2.NAMES))
    at, there = observation_slices(rules, features=names), observation_slices(rules, 2)
    assert list(at) == names
    for index, game in enumerate(positions(rules, 120)):
        view = game.view(game.turn if index % 3 else 0)
        named, whole = view.observation(features=names), view.observation(2)
        for name in names:
            part = whole[there[name]]
            if "seats" in FEATURES[name].axes:
                part = part.reshape(8, -1)[: rules.players].ravel()
            assert np.array_equal(named[at[name]], part), name
            if index % 20 == 1:
                assert np.array_equal(view.observation(features=[name]), part), name


@pytest.mark.parametrize("rules", GAMES, ids=range(len(GAMES)))
def test_the_history_has_the_last_moves_as_the_observer_counts_them(rules):
    kinds = set()
    for index, game in enumerate(positions(rules, 150)):
        view = game.view(index % rules.players)
        for name, length in (("history", 2 * rules.tile_count), ("history:3", 3)):
            rows = view.observation(features=[name]).reshape(-1, 5).tolist()
            assert rows == written_out(view, length)
        kinds.add(rows[-1][0])
    assert (4 in kinds) == (rules.misplay == "forced_pass")


@pytest.mark.parametrize("rules", GAMES, ids=range(len(GAMES)))
def test_no_slice_depends_on_a_hidden_tile(rules):
    differed = 0
    for index, game in enumerate(positions(rules, 90)):
        if index % 3 == 0 and not game.over:
            seat = game.turn if index % 2 else 0
            batch = BatchGame(rules, 4, features=EVERYTHING)
            for row, other in enumerate([game, *sample_games(game.view(seat), 3, index)]):
                batch.load(row, other)
                differed += other.hands != game.hands
            assert (batch.observe(seat) == game.view(seat).observation(features=EVERYTHING)).all()
    assert differed > 50


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        *((preset, {}) for preset in PRESETS),
        ("chicken-foot", {"engine_from": "hands", "max_pip": 6, "hand_size": 4}),
        ("draw", {"reserve": 14}),
    ],
)
def test_compact_has_just_the_slices_that_vary(preset, changes):
    rules, names = Rules.preset(preset, **changes), [name for name in v2.NAMES if name not in FACTS]
    batch, rng = (
        BatchGame(rules, 64, 0, features=names, final_observations=True),
        np.random.default_rng(0),
    )
    first, varies = batch.observations[0].copy(), False
    for _ in range(1100 if rules.max_pip > 6 else 700):
        _, done = step_at_random(batch, rng)
        seen = np.vstack((batch.observe(0), *batch.final_observations[done]))
        varies |= (seen != first).any(0)
    at = observation_slices(rules, features=names)
    compact = read_features("compact", rules)
    varied = {name for name in names if varies[at[name]].any()}
    after_a_tie = {"led_by_highest", "double_above_lead"} if rules.next_lead == "winner" else set()
    assert varied <= set(compact) <= varied | after_a_tie  # ties are too rare to wait for
    assert read_features("compact", rules.replace(target=0)) == compact


@pytest.mark.parametrize("rules", GAMES[1:], ids=range(3))
@pytest.mark.parametrize("options", [{}, {"skip_forced": True}, {"threads": 2}])
def test_a_batch_shows_what_its_games_do(rules, options):
    features, rng = ["history:7", "compact", "move_kind"], np.random.default_rng(0)
    batch = BatchGame(rules.replace(target=2), 3, 0, features=features, **options)
    for step in range(120):
        step_at_random(batch, rng)
        if step == 50:
            batch.load(0, batch.game(1))
            batch = copy.deepcopy(batch)
        for row, seat in enumerate(batch.turns.tolist()):
            view = batch.game(row).view(seat)
            assert np.array_equal(
                batch.observations[row], view.observation(features=batch.features)
            )


def test_the_environments_agree_and_stay_within_their_spaces():
    rules, features = GAMES[3].replace(target=2), ["compact", "history"]
    single = DominoesEnv(rules, features=features)
    vector = DominoesVectorEnv(1, rules, features=features)
    (seen, info), (rows, _), done = single.reset(seed=3), vector.reset(seed=[3]), False
    while not done:
        assert np.array_equal(seen, rows[0])
        assert seen in single.observation_space
        assert vector.states()[0] in vector.single_state_space
        action = info["action_mask"].argmax()
        (seen, _, done, _, info), (rows, *_) = single.step(action), vector.step([action])
    assert seen.max() > 4
    assert (single.observation_version, single.features[-1]) == (None, "history:56")

    env, batch = domino_env.env(rules, features=features), BatchGame(rules, 1, features=features)
    env.reset(seed=0)
    for _ in range(20):
        env.step(env.last()[0]["action_mask"].argmax())
    batch.load(0, env.game)
    assert np.array_equal(env.last()[0]["observation"], batch.observations[0])
    assert np.array_equal(env.state(), batch.states()[0])
    assert env.state() in env.state_space
    seen, _ = domino_env.parallel_env(rules, features=["hand"]).reset(seed=0)
    assert seen["player_1"]["observation"].shape == (49,)


class Reader:
    """Its move depends on every entry of its observation."""

    features = ("hand", "history:9")

    def choose_batch(self, observations, masks):
        totals = (observations @ np.arange(observations.shape[1])).astype(int)
        picks = totals % masks.sum(1)
        return (masks.cumsum(1) > picks[:, None]).argmax(1)


def test_a_bot_gets_the_features_that_it_names_wherever_it_plays():
    rules, bot = Rules.preset("draw", target=30), domino_env.load_bot(Reader())
    batch = BatchGame(rules, 8, 0)
    for _ in range(9):
        batch.step(batch.masks.argmax(1))
    for _ in range(30):
        views = [batch.game(row).view(seat) for row, seat in enumerate(batch.turns.tolist())]
        actions = batch.bot_actions(bot)
        assert actions.tolist() == [view.action(bot.choose(view)) for view in views]
        batch.step(actions)

    single, vector = DominoesEnv(rules, Reader()), DominoesVectorEnv(1, rules, Reader())
    (_, info), _, done = single.reset(seed=1), vector.reset(seed=[1]), False
    while not done:
        action = info["action_mask"].argmax()
        (seen, _, done, _, info), (rows, *_) = single.step(action), vector.step([action])
        assert np.array_equal(seen, rows[0])


def test_the_hidden_planes_are_the_other_hands_and_then_the_rest():
    batch, rng = BatchGame(GAMES[3], 4, 0), np.random.default_rng(0)
    for step in range(60):
        step_at_random(batch, rng)
        seats, planes = ([1] * 4, batch.hidden(1)) if step % 2 else (batch.turns, batch.hidden())
        assert planes.shape == (4, 3, 7, 7)
        for row, seat in enumerate(seats):
            game, wanted = batch.game(row), np.zeros((3, 7, 7))
            for place in range(2):
                for high, low in game.hands[(seat + 1 + place) % 3]:
                    wanted[place, high, low] = wanted[place, low, high] = 1
            seen = game.view(int(seat)).observation(features=["hand", "table"]).reshape(2, 7, 7)
            wanted[2] = 1 - seen.sum(0) - wanted.sum(0)
            assert np.array_equal(planes[row], wanted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["hnad"]}, "no feature 'hnad'. The names are compact, .* hand, table"),
        ({"features": ["hand", "hand"]}, "repeats 'hand': .* The names are"),
        ({"features": ["compact", "hand"]}, "repeats 'hand', which compact has already"),
        ({"features": ["compact", "compact"]}, "repeats 'compact'"),
        ({"features": ["history", "history:4"]}, "repeats 'history'"),
        ({"features": ["history:0"]}, "N must be a whole number from 1"),
        ({"features": ["history:two"]}, "N must be a whole number from 1"),
        ({"features": []}, "must be a list of names"),
        ({"features": {"hand", "table"}}, "must be a list of names"),
        ({"features": "compact", "observation_version": 2}, "give only one"),
    ],
)
def test_bad_features_are_refused(options, message):
    for make in (BatchGame, domino_env.env, DominoesEnv, DominoesVectorEnv):
        with pytest.raises(DominoError, match=message):
            make(**options)
    with pytest.raises(InvalidBot, match=message):
        DominoesEnv(opponents=type("Mine", (Reader,), options)())


@pytest.mark.parametrize("shown", [{"observation_version": 1}, {"features": EVERYTHING}])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_step_overwrites_every_entry(shown, players):
    batch = BatchGame("cross", 8, 0, players=players, **shown)
    for _ in range(10):
        batch.observations.fill(np.nan)
        batch.step(batch.masks.argmax(1))
        assert not np.isnan(batch.observations).any()
