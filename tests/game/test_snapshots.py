"""A snapshot gives a game's table without its moves, and `allowed` limits a bot's choice."""

import collections
import itertools
import json
import pickle
import random

import numpy as np
import pytest
from helpers import random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st
from starts import FOOT

from domino_env import Game, InvalidPosition, InvalidRecord, Move, PlayerView, Rules, load_bot
from domino_env.bots import analyse, sample_games
from domino_env.render import to_text

seeds = st.integers(0, 2**32)
FIVES = {
    "rules": "all-fives",
    "seat": 1,
    "scores": [35, 20],
    "hand": ["6-4", "5-1", "4-4", "3-0", "2-1", "1-1"],
    "table": ["5-5", "5-0*", "5-6*"],
    "hand_sizes": [5, 6],
}
TRAINS = {
    "rules": {"preset": "mexican-train", "players": 2},
    "seat": 0,
    "hand": ["3-1", "12-5", "4-2"],
    "table": ["12-3@1", "3-3@1", "12-4@0"],
    "hand_sizes": [3, 9],
}
BOTS = ["random", "greedy", "club", "search:rollouts=30", "expert", "master:rollouts=60"]


def legal(position):
    return sorted(map(str, PlayerView.from_dict(position).legal_moves()))


@given(valid_rules(), seeds)
def test_a_snapshot_of_a_game_has_its_legal_moves(rules, seed):
    for game in itertools.islice(random_play(rules, seed), 200):
        view = game.view(game.turn if seed % 4 else 0)
        snapshot = json.loads(json.dumps(view.snapshot()))
        read = PlayerView.from_dict(snapshot)
        assert read.legal_moves() == view.legal_moves()
        assert (read.ends, read.trains, read.boneyard) == (view.ends, view.trains, view.boneyard)
        assert read.over == view.over
        assert read.to_dict() == snapshot
        assert pickle.loads(pickle.dumps(read)) == read


@given(valid_rules(targets=(0, 30)), seeds)
def test_a_game_from_a_snapshot_plays_on_and_replays(rules, seed):
    rng = random.Random(seed)
    views = [game.view(game.turn) for game in itertools.islice(random_play(rules, seed), 60)]
    view = PlayerView.from_dict(rng.choice(views[:-1]).snapshot())
    (game,) = sample_games(view, 1, seed)
    assert game.view(view.seat) == view
    assert np.array_equal(game.view(view.seat).observation(2), view.observation(2))
    for hand, lacks in zip(game.hands, view.to_dict().get("lacks", ()), strict=False):
        assert not {*itertools.chain(*hand)} & {*lacks}
    while not game.results:
        assert legal(game.view(game.turn).to_dict()) == sorted(map(str, game.legal_moves()))
        game.play(rng.choice(game.legal_moves()))
    again = Game.from_record(json.loads(json.dumps(game.record())))
    assert (again.results, again.events(0)) == (game.results, game.events(0))
    assert again.information_state(1) == game.information_state(1)
    assert len(game.layout(0)["tiles"]) >= len(view.to_dict()["table"])


def test_a_bot_assumes_nothing_that_a_snapshot_does_not_say():
    view = PlayerView.from_dict(FIVES)
    assert (view.moves, view.leader, view.boneyard) == ((), None, 14)
    held = [tile for game in sample_games(view, 1900, 0) for tile in game.hands[0]]
    counts = [held.count(tile) for tile in set(held)]
    assert len(counts) == 19
    assert 420 < min(counts) < max(counts) < 580  # each is in 5 of 19 hands


def test_an_unknown_leader_is_any_seat():
    games = sample_games(PlayerView.from_dict(FIVES), 20, 0)
    assert {game.record()["start"]["due"] for game in games} == {0, 1}


def test_arms_may_be_listed_one_after_another():
    cross = {"rules": "cross", "seat": 0, "hand": ["9-8", "4-3"], "hand_sizes": [2, 5]}
    table = ["9-9", "9-1", "1-3", "9-2", "2-6", "9-5"]
    assert legal(cross | {"table": table}) == ["9-8"]
    assert legal(cross | {"table": [*table, "9-0"]}) == ["3-4"]


def arm_by_arm(game):
    """The round's plays, each followed by all that hangs from it."""
    view, tiles = game.view(0), game.layout()["tiles"]
    plays = [None] * game.rules.engine + view.snapshot()["table"]

    def from_tile(index):
        below = (at for at, tile in enumerate(tiles) if tile["parent"] == index)
        return [plays[index], *itertools.chain(*map(from_tile, below))]

    return from_tile(0)[game.rules.engine :] if tiles else []


@pytest.mark.parametrize("preset", ["chicken-foot", "cross-branching-required", "cross"])
def test_a_table_listed_arm_by_arm_is_read_rightly_or_refused_as_ambiguous(preset):
    outcomes = collections.Counter()
    for seed in range(25):
        for game in random_play(Rules.preset(preset, 4, target=0), seed):
            view, due = game.view(game.turn), [it for it in game.layout()["ends"] if it["due"]]
            position = view.snapshot() | {"table": arm_by_arm(game)}
            settled = PlayerView.from_dict(position | {"duty": due[0]["number"] if due else None})
            assert settled.legal_moves() == view.legal_moves()
            try:
                assert PlayerView.from_dict(position).legal_moves() == view.legal_moves(), position
                outcomes["read"] += 1
            except InvalidPosition as error:
                outcomes[error.code] += 1
    assert outcomes.keys() <= {"read", "ambiguous"}
    assert outcomes["ambiguous"] < 0.25 * outcomes["read"]


def test_duty_settles_whether_a_double_must_be_covered():
    assert (legal(FOOT | {"duty": 3}), legal(FOOT | {"duty": None})) == (["draw"], ["1-6", "8-2"])
    assert legal(FOOT | {"hand": ["3-2", "6-2"]}) == ["3-2"]  # either way
    in_order = ["9-3", "9-5", "9-8", "9-1", "5-3", "3-7", "3-3", "3-4", "3-0"]
    assert legal(FOOT | {"table": in_order}) == ["draw"]


def test_a_record_opens_though_its_snapshot_would_be_ambiguous():
    (game,) = sample_games(PlayerView.from_dict(FOOT | {"duty": None}), 1, 0)
    game.play("8-2")
    record = game.record()
    del record["start"]["snapshot"]["duty"]
    assert Game.from_record(record).events(0) == game.events(0)


def test_laid_by_shows_a_network_what_the_moves_would():
    game = Game("block-partnership", 1)
    for _ in range(9):
        game.play(game.legal_moves()[0])
    view, names = game.view(game.turn), ["leader", "matched", "left_open", "last_play"]
    movers = [seat for move, seat in zip(view.moves, view.movers, strict=True) if move.tile]
    bare, told = (PlayerView.from_dict(view.snapshot() | {"laid_by": it}) for it in (None, movers))
    assert np.array_equal(told.observation(features=names), view.observation(features=names))
    assert not bare.observation(features=names).any()
    assert (told.leader, told.to_dict()["laid_by"]) == (view.leader, movers)


def test_trains_take_marks_a_duty_and_a_first_turn():
    assert legal(TRAINS) == ["12-5@m", "4-2@0"]
    assert legal(TRAINS | {"marked": [1]}) == ["12-5@m", "3-1@1", "4-2@0"]
    assert legal(TRAINS | {"duty": 1}) == ["3-1@1"]
    assert legal(TRAINS | {"first_turn": True}) == ["4-2@0", "pass"]
    stuck = TRAINS | {"hand": ["1-0", "2-0", "2-1"]}
    assert (legal(stuck), legal(stuck | {"drawn": 1})) == (["draw"], ["pass"])


def test_an_empty_table_is_led_as_the_rules_say():
    empty = {"rules": "draw", "seat": 0, "hand": ["5-5", "6-4"], "table": [], "hand_sizes": [2, 2]}
    assert legal(empty) == ["5-5"]
    assert legal(empty | {"lead": "free"}) == legal(empty | {"rules": "block"}) == ["5-5", "6-4"]


@pytest.mark.parametrize(
    ("position", "code", "message"),
    [
        (FIVES | {"table": ["5-5", "4-0"]}, "no_such_end", "table, tile 2: 4-0 is not possible"),
        (FIVES | {"table": ["5-5", "5-0"]}, "on_double", "play 5-0*"),
        (FIVES | {"table": ["5-0", "0-5"]}, "on_table", "5-0 is already on the table"),
        (FIVES | {"table": ["5-5", "draw"]}, "not_a_tile", "draw lays no tile"),
        (FIVES | {"table": ["6-4"]}, "on_table", "hand: 6-4 is already on the table"),
        (FIVES | {"hand_sizes": [5, 7]}, "hand_size", "hand_sizes gives seat 1 7"),
        (FIVES | {"hand_sizes": [20, 6]}, "too_many_tiles", "come to 29 tiles"),
        (FIVES | {"hand_sizes": [5]}, "unreadable", "one entry for each of the 2 seats"),
        (FIVES | {"lacks": [[], [6]]}, "ruled_out", "seat 1 holds 6-4"),
        (FIVES | {"lacks": [[0, 1, 2, 3, 4], []]}, "no_deal", "check lacks"),
        (FIVES | {"marked": [0]}, "no_trains", "only for games of trains"),
        (FIVES | {"lead": "free"}, "lead_is_past", "only while the table is empty"),
        (FIVES | {"moves": []}, "unreadable", "either moves and a leader, or a table"),
        (FIVES | {"allowed": ["4-4"]}, "no_such_end", "allowed: 4-4 is illegal"),
        (FIVES | {"allowed": []}, "none_allowed", "allowed: it is empty"),
        (FIVES | {"turn": 0, "allowed": ["6-4"]}, "not_on_turn", "seat 1 has no move"),
        (FIVES | {"duty": 1}, "no_trains", "duty for cross too"),
        (FIVES | {"laid_by": [0, 1]}, "unreadable", "laid_by has 2 seats, but the table has 3"),
        (FIVES | {"laid_by": [0, 1, 2]}, "unreadable", "each seat in laid_by"),
        (FOOT, "ambiguous", "whether 3-3 must be covered: give duty"),
        (FOOT | {"duty": 5}, "no_duty", "no 5-5 has a side"),
        (FOOT | {"duty": "m"}, "unreadable", "duty must be a whole number"),
        (TRAINS | {"duty": 0}, "no_duty", "duty names seat 0's train"),
        (TRAINS | {"drawn": 2}, "too_many_draws", "these rules allow 1"),
        (TRAINS | {"table": ["3-3@1"]}, "train_ends", "seat 1's train ends in 12"),
    ],
)
def test_an_impossible_snapshot_is_refused_with_its_cause(position, code, message):
    with pytest.raises(InvalidPosition) as refusal:
        PlayerView.from_dict(position)
    assert message in str(refusal.value)
    assert pickle.loads(pickle.dumps(refusal.value)).code == code


def test_a_record_must_agree_with_its_snapshot():
    record = sample_games(PlayerView.from_dict(FIVES), 1, 0)[0].record()
    deal = record["rounds"][0]["deal"]
    deal[11], deal[27] = deal[27], deal[11]
    with pytest.raises(InvalidRecord, match="must list the hands, the table"):
        Game.from_record(record)


@pytest.mark.parametrize("spec", BOTS)
def test_a_bot_chooses_among_the_allowed_moves(spec):
    bot, moves = load_bot(spec, 0), legal(FIVES)
    assert len(moves) == 3
    for allowed in itertools.combinations(moves, 2):
        view = PlayerView.from_dict(FIVES | {"allowed": allowed})
        assert legal(view.to_dict()) == list(allowed)
        assert str(bot.choose(view)) in allowed


@pytest.mark.parametrize("spec", BOTS)
def test_a_winning_move_that_is_not_allowed_is_not_taken(spec):
    position = FIVES | {"scores": [0, 245], "hand": ["6-5", "0-1", "0-2"], "hand_sizes": [5, 3]}
    position |= {"table": ["0-6"], "allowed": ["0-1", "0-2"]}
    assert str(load_bot(spec, 0).choose(PlayerView.from_dict(position))) in ("0-1", "0-2")


def test_the_allowed_moves_keep_the_odds_that_the_network_gives_them():
    expert = load_bot("expert")
    every = expert.probabilities(PlayerView.from_dict(FIVES))
    for allowed in itertools.combinations(legal(FIVES), 2):
        some = expert.probabilities(PlayerView.from_dict(FIVES | {"allowed": allowed}))
        total = sum(every[move] for move in some)
        assert some == pytest.approx({move: every[move] / total for move in some})


def test_an_analysis_judges_only_the_allowed_moves():
    view = PlayerView.from_dict(FIVES | {"allowed": ["6-4", "0-3"]})
    assert set(analyse(view, 0)) == {Move.parse("6-4"), Move.parse("0-3")}


def test_a_snapshot_keeps_the_plays_made_since():
    (game,) = sample_games(PlayerView.from_dict(FIVES | {"laid_by": [1, 0, 0]}), 1, 0)
    game.play("6-4")
    later = game.view(0).to_dict()
    assert (later["table"], later["laid_by"]) == ([*FIVES["table"], "6-4"], [1, 0, 0, 1])
    assert "Boneyard 14" in to_text(game)


@pytest.mark.parametrize("spec", BOTS)
@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("mexican-train-short", 3, engine_from="hands", last_double="cover", target=1),
        Rules.preset("chicken-foot", 3, max_pip=6, hand_size=3, engine_from="hands", target=2),
    ],
    ids=["trains", "foot"],
)
def test_every_bot_plays_the_house_rules(rules, spec):
    game, bot = Game(rules, 1), load_bot(spec, 0)
    while not game.over:
        view = game.view(game.turn)
        game.play(bot.choose(PlayerView.from_dict(view.snapshot()) if game.turn else view))
    assert len(game.results) >= rules.target
