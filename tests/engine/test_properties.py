"""What must hold under any valid rules."""

import itertools
import random

import numpy as np
from helpers import random_play, valid_rules
from hypothesis import example, given
from hypothesis import strategies as st

import domino_env
from domino_env import BatchGame, Game, IllegalMove, InvalidRecord, Move, PlayerView, Rules, Tile
from domino_env._engine.turns import places_for
from domino_env.game.view import known_in
from domino_env.rules.tiles import all_tiles

seeds = st.integers(0, 2**32)
HUGE_HANDS = Rules(max_pip=12, hand_size=45, target=1)
HUGE_SCORES = Rules.preset("all-fives", max_pip=12, hand_size=22, players=4, target=10_000)


def placed(view):
    played = [move.tile for move in view.moves if move.tile and not move.misplay]
    return [*played, view.engine] if view.engine else played


@given(valid_rules(), seeds)
def test_tiles_are_conserved_and_the_match_ends(rules, seed):
    for moves, game in enumerate(random_play(rules, seed)):
        assert moves < 100_000
        view = game.view(0)
        deal = [tile for tile in game.record()["rounds"][-1]["deal"] if tile != str(view.engine)]
        boneyard = map(Tile.parse, deal[len(deal) - view.boneyard :])
        everywhere = [*itertools.chain(*game.hands), *placed(view), *boneyard]
        assert sorted(everywhere) == list(all_tiles(rules.max_pip))
        assert view.hand_sizes == tuple(map(len, game.hands))
    assert Game.from_record(game.record()).results == game.results


@given(valid_rules(), seeds, st.sampled_from(["win", "points"]))
def test_game_batch_and_environment_agree(rules, seed, reward):
    batch, env = BatchGame(rules, 1, seed, reward=reward), domino_env.env(rules, reward)
    env.reset(seed=seed)
    game, rng = Game(rules, seed), random.Random(seed)
    while not game.over:
        view = game.view(game.turn)
        assert batch.turns[0] == game.turn
        for observation, mask in [(batch.observations[0], batch.masks[0]), env.last()[0].values()]:
            assert np.array_equal(observation, view.observation())
            assert set(np.flatnonzero(mask)) == set(map(view.action, game.legal_moves()))
        action = view.action(game.play(rng.choice(game.legal_moves())))
        env.step(action)
        rewards, done = batch.step([action])
        assert rewards[0].tolist() == list(env.rewards.values())
        assert abs(rewards.sum()) < 1e-3
        assert done[0] == env.terminations["player_0"] == game.over


@given(valid_rules(), seeds)
def test_exactly_the_legal_moves_are_accepted(rules, seed):
    rules, rng = rules.replace(misplay="take_back", target=0), random.Random(seed)
    for game in random_play(rules, seed):
        legal, before = game.legal_moves(), game.view(game.turn)
        held = rng.choice(before.hand or [Tile(0, 0)])
        tries = [before.move(rng.randrange(rules.action_count)), Move.DRAW, Move.PASS]
        tries += [Move("play", *held), Move("play", *held[::-1])][: 1 + bool(placed(before))]
        for move in tries:
            trial = game.copy()
            try:
                assert trial.play(move) in legal
            except IllegalMove:
                assert move not in legal
                assert trial.view(game.turn) == before


@given(valid_rules(), seeds)
@example(HUGE_HANDS, 0)
@example(HUGE_SCORES, 0)
@example(Rules(max_pip=12, hand_size=1, draw="free", layout="cross", branching="optional"), 0)
def test_observations_stay_inside_their_space(rules, seed):
    env, rng = domino_env.env(rules), np.random.default_rng(seed)
    env.reset(seed=seed)
    for agent in env.agent_iter():
        observation, _, over, _, _ = env.last()
        assert env.observation_space(agent).contains(observation)
        assert env.state_space.contains(env.state())
        env.step(None if over else rng.choice(np.flatnonzero(observation["action_mask"])))


@given(valid_rules(), seeds)
def test_inferred_bounds_are_true_of_the_real_hands(rules, seed):
    at = domino_env.observation_slices(rules)
    for game in random_play(rules, seed):
        view = game.view(0)
        observation = view.observation()
        shares = observation[at["may_hold"]].reshape(-1, rules.max_pip + 1)
        barred = np.flatnonzero(observation[at["double_above_lead"]])
        for seat, hand in enumerate(game.hands):
            for number in range(rules.max_pip + 1):
                held = sum(number in tile for tile in hand)
                assert held <= round(shares[seat, number] * len(hand))
            high_doubles = sum(tile.is_double and tile.high in barred for tile in hand)
            assert high_doubles <= round(observation[at["may_hold_above_lead"]][seat] * len(hand))
            # Stronger still: the tiles can be given one place each, all at once.
            places = sorted(places_for(known_in(view)[0][0], seat, *tile) for tile in hand)
            assert all(count > taken for taken, count in enumerate(places))


@given(valid_rules(), seeds)
def test_a_position_gives_back_the_live_view(rules, seed):
    for game in itertools.islice(random_play(rules, seed), 0, 150, 3):
        view = game.view(seed % rules.players)
        rebuilt = PlayerView.from_dict(view.to_dict())
        assert rebuilt == view
        assert np.array_equal(rebuilt.observation(), view.observation())
        assert np.array_equal(rebuilt.observation(2), view.observation(2))
        assert rebuilt.legal_moves() == view.legal_moves()


def twin_of(game, seat, rng):
    """The same moves from a deal in which two tiles that `seat` has not seen change places."""
    view, record = game.view(seat), game.record()
    deal = record["rounds"][0]["deal"]
    unseen = [
        i for i, tile in enumerate(deal) if Tile.parse(tile) not in {*view.hand, *placed(view)}
    ]
    if len(unseen) < 2:
        return None
    first, second = rng.sample(unseen, 2)
    deal[first], deal[second] = deal[second], deal[first]
    try:
        twin = Game.from_record(record)
    except InvalidRecord:
        return None
    return twin if (twin.over, twin.view(0).leader) == (False, view.leader) else None


def seen_by(game, seat):
    env, (only,) = domino_env.env(game.rules), game.record()["rounds"]
    env.reset(options={"deals": [only["deal"]]})
    for move in only["moves"]:
        env.step(env.game.view(0).action(move))
    agent = f"player_{seat}"
    arrays = [each.tobytes() for each in env.observe(agent).values()]
    arrays.append(game.view(seat).observation(2).tobytes())
    return game.view(seat), game.view(seat).to_dict(), arrays, env.infos[agent]


def test_unseen_tiles_change_nothing_for_a_seat():
    compared = {True: 0, False: 0}

    @given(valid_rules(targets=(0,)), seeds)
    def check(rules, seed):
        rng = random.Random(seed)
        for game in itertools.islice(random_play(rules, seed), 0, 60, 3):
            seat = rng.randrange(rules.players)
            twin = None if game.over else twin_of(game, seat, rng)
            if twin and twin.hands != game.hands:
                compared[seat == game.turn] += 1
                assert seen_by(twin, seat) == seen_by(game, seat)

    check()
    assert min(compared.values()) > 10  # on turn and off
