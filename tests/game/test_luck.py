"""Games that should be independent share no luck, and a restored one keeps its own."""

import json

import pytest
from helpers import random_play

from domino_env import BatchGame, Game, InvalidRecord, Rules
from domino_env.bots import sample_games
from domino_env.render.scene import Replay


def in_round(rules, number, moves=6):
    return next(
        game
        for game in random_play(rules, 7)
        if len(game.results) == number - 1 and len(game.view(0).moves) == moves
    )


def finish(game):
    while not game.over:
        game.play(game.legal_moves()[0])
    return game.record()


@pytest.mark.parametrize("rules", ["draw", Rules.preset("cross", hand_size=2, target=400)])
def test_a_match_restored_with_its_seed_goes_on_as_if_it_had_never_stopped(rules):
    game = in_round(rules, 3, moves=1)
    assert finish(Game.from_record(game.record(), seed=7)) == finish(game)


def test_slots_that_load_one_game_keep_their_own_deals():
    batch, game = BatchGame("draw", 8, seed=0), Game("draw", 1)
    for row in range(8):
        batch.load(row, game)
    records = [finish(batch.game(row))["rounds"] for row in range(8)]
    assert len({str(rounds[0]) for rounds in records}) == 1
    assert len({str(rounds[1]["deal"]) for rounds in records}) == 8


@pytest.mark.parametrize(
    "name", ["draw", "cross", "all-fives", "dominican", "fives-and-threes", "chicken-foot"]
)
def test_the_record_of_a_sampled_game_replays_to_it(name):
    rules = Rules.preset(name, **({"target": 400} if name == "cross" else {}))
    view = in_round(rules, 3).view(1)
    (game,) = sample_games(view, 1, seed=0)
    assert Game.from_record(game.record()).view(1) == view
    assert Replay(game.record()).scene_at(1, 6).scores == view.scores
    record = json.loads(json.dumps(finish(game)))
    again = Game.from_record(record)
    assert (again.scores, again.winner, again.record()) == (game.scores, game.winner, record)


def test_a_sample_of_a_first_round_has_a_plain_record():
    (game,) = sample_games(in_round("all-fives", 1).view(0), 1, seed=0)
    assert game.record().keys() == {"format", "rules", "rounds"}


def test_a_bad_start_is_refused():
    record = Game("draw", 0).record() | {"start": {"scores": [0], "round": 0, "due": 0}}
    with pytest.raises(InvalidRecord, match="start: scores must have one number for each"):
        Game.from_record(record)
