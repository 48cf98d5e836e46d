import copy
import pickle
import random

import numpy as np
import pytest
from helpers import random_play

from domino_env import (
    Game,
    IllegalMove,
    InvalidPosition,
    InvalidRecord,
    Move,
    PlayerView,
    Rules,
    Tile,
    load_bot,
    observation_slices,
)
from domino_env.rules.tiles import all_tiles


def dealt(preset, *hands, moves="", **fields):
    """A game in which the seats hold `hands`, and the boneyard runs from the blank up."""
    tiles = [Tile.parse(tile) for hand in hands for tile in hand.split()]
    rules = Rules.preset(preset, len(hands), hand_size=len(tiles) // len(hands), **fields)
    game = Game(rules, deals=[tiles + [t for t in all_tiles(rules.max_pip) if t not in tiles]])
    for move in moves.split():
        game.play(move)
    return game


HANDS = "6-6 6-4 2-1", "6-5 5-3 3-3"


@pytest.mark.parametrize(
    ("preset", "moves", "move", "reason"),
    [
        ("draw", "", "6-4", "highest double"),
        ("draw", "", "draw", "opening move must be a play"),
        ("draw", "6-6", "6-4", "seat 1 does not hold 6-4"),
        ("draw", "6-6", "6-6", "already on the table"),
        ("draw", "6-6", "5-6", "write 6-5"),
        ("draw", "6-6", "5-3", "no end shows 5"),
        ("draw", "6-6", "draw", "cannot draw while you can play"),
        ("draw", "6-6", "pass", "cannot pass"),
        ("draw", "6-6", "6-5*", "only spinner games"),
        ("draw", "6-6", "6-5!", "is legal"),
        ("draw", "6-6", "6-9", "no 9-6 in a set"),
        ("draw", "6-6", "six", "not a move"),
        ("block", "6-6", "draw", "no drawing"),
        ("cross", "", "6-4", "opens with a double"),
        ("cross", "6-6 6-5 6-4", "5-3", "the cross is not complete: play a 6"),
        ("all-fives", "6-6", "6-5", r"play 6-5\*"),
        ("all-fives", "6-4", "6-5*", "plain end"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(preset, moves, move, reason):
    game = dealt(preset, *HANDS, moves=moves)
    before = pickle.dumps(game)
    with pytest.raises(IllegalMove, match=reason):
        game.play(move)
    assert pickle.dumps(game) == before


def test_a_misplay_costs_the_turn_once():
    game = dealt("draw", *HANDS, moves="6-6", misplay="forced_pass")
    assert str(game.play("5-3")) == "5-3!"
    assert (game.turn, len(game.hands[1])) == (0, 3)
    game.play("2-1")
    with pytest.raises(IllegalMove):
        game.play("5-3")


@pytest.mark.parametrize("written", ["4-6", "6|4", "[6|4]", "[6, 4]", "6 4", " 6_4 ", [4, "6"]])
def test_a_tile_and_an_opening_move_are_read_in_any_usual_form(written):
    assert Tile.parse(written) == Tile(6, 4)
    assert str(dealt("block", *HANDS).play(written)) == "6-4"


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_goes_its_own_way_with_the_same_deals(clone):
    game = Game("cross", seed=3)
    game.play(game.legal_moves()[0])
    twin, before = clone(game), game.record()
    for each in (twin, game):
        assert game.record() == before
        while not each.over:
            each.play(each.legal_moves()[-1])
    assert len(game.results) > 1
    assert twin.record() == game.record()


def test_the_seed_alone_decides_the_deals():
    records = []
    for noise, seed in enumerate((5, 5, 6)):
        random.seed(noise)
        np.random.seed(noise)  # noqa: NPY002
        *_, game = random_play("draw", seed)
        records.append(game.record())
    assert records[0] == records[1] != records[2]


def test_a_void_deal_is_skipped_in_play_and_refused_in_a_record():
    rules = Rules(max_pip=2, hand_size=1, layout="cross")
    void, good = (
        ["1-0", "2-0", "2-1", "0-0", "1-1", "2-2"],
        ["1-0", "2-2", "2-1", "0-0", "1-1", "2-0"],
    )
    assert Game(rules, deals=[void, good]).record()["rounds"][0]["deal"] == good
    with pytest.raises(InvalidRecord, match="round 1: the deal is void"):
        Game.from_record({"rules": rules.to_dict(), "rounds": [{"deal": void}]})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda r: r.update(format=4), "upgrade"),
        (lambda r: r.update(round=[]), "did you mean 'rounds'"),
        (lambda r: r.update(rounds=[]), "at least one deal"),
        (lambda r: r.update(rounds=[{}] * 50_001), "limit is 50,000"),
        (lambda r: r["rules"].update(players=9), "rules: players"),
        (lambda r: r["rounds"][0]["deal"].pop(), "round 1: it has 27 tiles"),
        (lambda r: r["rounds"][0]["deal"].append("6-6"), "6-6 appears twice"),
        (lambda r: r["rounds"][0]["moves"].append("6-5"), "round 1, move 3: .*does not hold"),
        (lambda r: r["rounds"][0]["moves"].append("2-1"), "write it as 2-1!"),
        (lambda r: r["rounds"][0]["moves"].append("6-4!"), "is legal"),
        (lambda r: r["rounds"].append(r["rounds"][0]), "round 2: the round before is unfinished"),
    ],
)
def test_a_damaged_record_names_the_place(damage, message):
    record = dealt("draw", *HANDS, moves="6-6 5-3", misplay="forced_pass").record()
    damage(record)
    with pytest.raises(InvalidRecord, match=message):
        Game.from_record(record)


POSITION = {
    "rules": {"preset": "draw", "players": 2},
    "seat": 1,
    "scores": [12, 0],
    "hand": ["6-4", "5-1", "3-3", "3-0", "2-1", "1-0", "0-0"],
    "leader": 0,
    "lead": "highest",
    "moves": ["6-6"],
}


def test_a_position_becomes_a_view():
    view = PlayerView.from_dict(POSITION)
    assert view.legal_moves() == [Move.parse("6-4")]
    assert (view.ends, view.hand_sizes, view.boneyard) == ((6, 6), (6, 7), 14)
    assert pickle.loads(pickle.dumps(view)) == view
    with pytest.raises(IllegalMove, match="seat 0's turn"):
        load_bot("greedy").choose(PlayerView.from_dict(POSITION | {"moves": []}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hand": ["6-4"] * 7}, "6-4 appears twice"),
        ({"hand": ["6-4"]}, "seat 1 holds 7"),
        ({"moves": ["3-3"]}, "3-3 is already on the table"),
        ({"moves": ["2-2"]}, "cannot hold 3-3"),
        ({"moves": ["6-6", "5-4"]}, "move 2: .*no end shows 5"),
        ({"moves": ["6-6", "pass"]}, "cannot pass"),
        ({"moves": ["6-6", "5-4!"]}, "cannot be one here"),
        ({"scores": [1]}, "each of the 2 sides"),
        ({"seat": 2}, "from 0 to 1"),
        ({"due": 1}, "cross game"),
        ({"rules": "house.toml"}, "unknown preset"),
        ({"hands": []}, "did you mean 'hand'"),
    ],
)
def test_an_impossible_position_is_refused(change, message):
    with pytest.raises(InvalidPosition, match=message):
        PlayerView.from_dict(POSITION | change)


def features(view):
    observation = view.observation()
    return {name: observation[at] for name, at in observation_slices(view.rules.max_pip).items()}


def test_the_observation_shows_what_draws_reveal():
    # Seat 1 is stuck on 6, so only the last tile that it drew could carry one.
    game = dealt("draw", "2-2 2-1 6-6", "3-0 3-1 3-2", moves="6-6 draw draw", draw_limit=2)
    seen = features(game.view(0))
    assert (seen["may_hold"].reshape(4, 7)[1] * 5).round().tolist() == [5, 5, 5, 5, 5, 5, 1]
    assert seen["hand_sizes"].tolist() == [2 / 8, 5 / 8, 0, 0]
    assert seen["drew"].tolist() == [0, 0.5, 0, 0]
    assert seen["turn"].tolist() == [0, 1, 0, 0]
    assert seen["draws_left"] == 0
    game.play("pass")
    assert features(game.view(0))["may_hold"].reshape(4, 7)[1, 6] == 0

    free = dealt("draw-free", "2-2 2-1 6-6", "3-0 3-1 3-2", moves="6-6 draw draw")
    assert (features(free.view(0))["may_hold"].reshape(4, 7)[1] == 1).all()


def test_the_observation_shows_the_duty_the_lead_and_the_sums():
    cross = features(dealt("cross", *HANDS, moves="6-6 6-5").view(0))
    assert (cross["duty"][6], np.flatnonzero(cross["playable"]).tolist()) == (1.5, [6])
    assert cross["last_play"].reshape(4, 10)[1, 5:7].tolist() == [1, 0.5]

    lead = features(dealt("draw", "4-4 2-1", "3-3 6-5", moves="4-4").view(1))
    assert np.flatnonzero(lead["double_above_lead"]).tolist() == [5, 6]
    assert not lead["may_hold_above_lead"].any()

    fives = features(dealt("all-fives", *HANDS, moves="6-6 6-5*").view(0))
    assert (fives["sum_without_end"][5] * 32, fives["sum_without_double"][6] * 32) == (12, 5)
