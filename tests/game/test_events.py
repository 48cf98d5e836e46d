"""A game's events, and taking its moves back."""

import itertools
import json
import random

import pytest
from helpers import CASES, random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import DominoError, Game, IllegalMove, Rules, Tile
from domino_env._engine.events import REASONS, TYPES
from domino_env.bots import sample_games

seeds = st.integers(0, 2**32)


def scores_in(events, sides):
    scored = [event for event in events if event["type"] == "score"]
    return [sum(each["points"] for each in scored if each["side"] == side) for side in range(sides)]


def check_figures(event, ending, rules):
    """A score is the sum that its figures make. `ending` is the next end of a round."""
    points, reason = event["points"] + event.get("overshoot", 0), event["reason"]
    if reason == "ends":
        total = sum(event["ends"])
        pegs = sum(total // each for each in (3, 5) if total % each == 0)
        assert (event["total"], points) == (total, pegs if rules.threes else total)
    elif reason in ("pips", "tiles", "penalty"):
        held = list(map(len, ending["hands"])) if reason == "tiles" else ending["pips"]
        by_side = [sum(held[side :: rules.sides]) for side in range(rules.sides)]
        counted = event.get("counted", [by_side[event["side"]]])
        assert points == sum(counted) - event.get("deducted", 0) + event.get("rounding", 0)
        assert reason == "penalty" or all(
            a in (0, b) for a, b in zip(counted, by_side, strict=True)
        )
    elif reason != "streak":
        assert points == (1 if reason == "win" else getattr(rules, reason))


def test_the_cases_have_every_event_and_their_figures_add_up():
    seen = set()
    for case in CASES:
        game = Game.from_record(case["record"])
        events = game.events(0)
        assert scores_in(events, game.rules.sides) == case["scores"]
        endings = {event["round"]: event for event in events if event["type"] == "round_end"}
        results = [
            {name: each[name] for name in ("ending", "winner", "award")}
            for each in endings.values()
        ]
        assert results == case["results"]
        for event in events:
            seen |= {event["type"], event.get("reason")}
            if event["type"] == "score":
                check_figures(event, endings.get(event["round"]), game.rules)
    assert seen >= {*TYPES, *REASONS} - {"start"}


def test_points_that_would_pass_an_exact_target_are_an_overshoot():
    *_, game = random_play(Rules.preset("fives-and-threes"), 1)
    (lost,) = (event for event in game.events(0) if event.get("overshoot"))
    assert (lost["points"], lost["ends"], lost["overshoot"]) == (0, [4, 5], 3)


@given(valid_rules(), seeds)
def test_events_follow_the_game_and_show_no_hidden_tile(rules, seed):
    seat, before = seed % rules.players, []
    for game in itertools.islice(random_play(rules, seed), 0, 300, 11):
        events, view = game.events(seat), game.view(seat)
        assert events[: len(before)] == before == json.loads(json.dumps(before))
        assert game.events(seat, len(before)) == events[len(before) :]
        assert scores_in(events, rules.sides) == game.scores
        assert (events[-1]["type"] == "match_end") == game.over
        before, hand, marked, named = events, set(), set(), set()
        for event in (each for each in events if each["round"] == events[-1]["round"]):
            kind, tile = event["type"], event.get("tile")
            hand |= {*event.get("hand", ()), *[tile] * (kind == "draw" and event["seat"] == seat)}
            hand -= {tile} if kind == "play" else set()
            marked ^= {event["seat"]} if kind in ("mark", "unmark") else set()
            named |= {tile} - {None}
        assert (hand, marked) == (set(map(str, view.hand)), set(view.marked))
        assert set(map(Tile.parse, named)) <= {*view.hand, *(move.tile for move in view.moves)}


def test_a_match_that_was_taken_up_starts_with_its_scores():
    game = next(each for each in random_play(Rules.preset("draw"), 0) if any(each.scores))
    (sample,) = sample_games(game.view(0), 1, 0)
    assert scores_in(sample.events(0), 2) == game.scores
    assert sample.events(0)[1]["reason"] == "start"


def test_events_from_any_start_are_the_callers_own_and_follow_an_undo():
    *_, game = random_play(Rules.preset("all-fives", target=60), 0)
    whole = json.loads(json.dumps(Game.from_record(game.record()).events(0)))
    for start in (len(whole) + 5, len(whole) - 1, 30, 0):
        events = game.events(0, start)
        assert events == whole[start:]
        for event in events:
            for held in (*event.get("hands", ()), *event.values(), event):
                getattr(held, "clear", str)()
    twin, moves = game.copy(), [game.undo() for _ in range(25)]
    assert game.events(0) == whole[: len(game.events(0))] != whole
    for move in reversed(moves):
        game.play(move)
    assert game.events(0) == twin.events(0) == whole
    with pytest.raises(DominoError, match="start must be a whole number, 0 or more"):
        game.events(0, -1)


def state_of(game):
    views = [game.view(seat) for seat in range(game.rules.players)]
    return game.record(), game.results, game.winner, views, views[0].observation(2).tobytes()


@given(valid_rules(), seeds)
def test_a_move_and_its_undo_change_nothing(rules, seed):
    game, untouched, rng = Game(rules, seed), Game(rules, seed), random.Random(seed)
    for _ in range(80):
        if game.over:
            break
        assert game.play(rng.choice(game.legal_moves())) == game.undo()
        assert state_of(game) == state_of(untouched)
        untouched.play(game.play(rng.choice(game.legal_moves())))


def test_a_whole_match_can_be_taken_back_and_keeps_its_deals():
    *_, game = random_play(Rules.preset("draw"), 0)
    record = game.record()
    moves = [game.undo() for each in record["rounds"] for _ in each["moves"]]
    assert state_of(game) == state_of(Game("draw", 0))
    with pytest.raises(IllegalMove, match="no move to take back") as refusal:
        game.undo()
    assert refusal.value.code == "nothing_to_undo"
    for move in reversed(moves):
        game.play(move)
    assert game.record() == record


@pytest.mark.parametrize(("move", "code"), [("draw", "must_open"), ("six", "unreadable")])
def test_a_refused_move_has_a_code(move, code):
    with pytest.raises(IllegalMove) as refusal:
        Game("draw", 0).play(move)
    assert refusal.value.code == code
