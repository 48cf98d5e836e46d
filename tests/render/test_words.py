import dataclasses
import itertools

import pytest
from helpers import PRESETS, random_play

from domino_env import Game, Move, Rules
from domino_env.render import words
from domino_env.render.scene import Replay, scene_after, scene_of
from domino_env.rules.tiles import all_tiles


def played(rules, hands, moves):
    """The scene after `moves`, and the legal moves then. `hands` go on into the boneyard."""
    first = hands.split()
    rest = [str(tile) for tile in all_tiles(rules.max_pip) if str(tile) not in first]
    game = Game(rules, seed=0, deals=[first + rest])
    scene = scene_of(game)
    for move in moves.split():
        scene = scene_after(scene, game, move)
    return scene, game.legal_moves()


def counted(rules, seed):
    """The scene at the end of each round of a random match."""
    *_, game = random_play(rules, seed)
    replay = Replay(game.record())
    return [scene for scene in replay.scenes(1, len(replay.lengths)) if scene.result]


@pytest.mark.parametrize("preset", PRESETS)
def test_points_in_play_and_at_the_count_add_up_to_the_scores(preset):
    rules = Rules.preset(preset)
    rules = rules.replace(target=2 if rules.finish == "rounds" or rules.streak else 40)
    scores = [0] * rules.sides
    for scene in counted(rules, 1):
        for side, points in (*scene.scored.values(), *enumerate(scene.gains)):
            scores[side] += points
        assert tuple(scores) == scene.scores
        assert rules.fives or rules.pass_bonus or not scene.scored
    assert scene.names[scene.winner] in words.verdict(scene)


def test_where_the_lowest_score_wins_nobody_is_said_to_score():
    *_, scene = scenes = counted(Rules.preset("chicken-foot", target=3), 0)
    best = min(scene.scores)
    name = f"Seat {scene.scores.index(best)}"
    assert words.verdict(scene) == f"{name} won the match with the lowest score, {best}."
    for scene in scenes:
        assert "scored" not in words.caption(scene)
        assert scene.gains == tuple(map(scene.pips_of, range(4)))
    assert words.facts(scenes[0])[::2] == ["Round 1 of 3", "Lowest score wins"]


def test_a_double_blank_counts_what_the_rules_say():
    scene, _ = played(Rules(hand_size=2, double_blank=50), "0-0 2-1 6-6 6-5", "")
    assert scene.pips_of(0) == 53


def test_a_scoring_play_and_the_sum_of_the_ends():
    scene, _ = played(Rules.preset("all-fives", hand_size=2), "5-5 1-1 5-0 2-2", "5-5 5-0*")
    assert words.total(scene) == "The ends add up to 10."
    assert words.caption(scene) == "Seat 1 played 5-0 for 10. Seat 0 to move."


def test_the_caribbean_bonuses():
    rules = Rules.preset("dominican", hand_size=3, first_lead="first_seat")
    hands = "6-5 6-4 5-4 0-0 1-0 1-1 2-0 2-1 2-2 3-0 3-1 3-2"
    scene, _ = played(rules, hands, "6-5 pass pass pass")
    assert "Seat 0 and Seat 2 scored 25 for making everyone pass" in words.caption(scene)
    scene, _ = played(rules, hands, "6-5 pass pass pass 6-4 pass pass pass 5-4")
    assert words.outcome(scene) == "Seat 0 went out on both ends, a capicua, and scored 49."


def test_a_wiped_streak():
    for before, scene in itertools.pairwise(counted(Rules.preset("jamaican", target=3), 1)):
        wiped = any(before.scores) and not any(scene.scores)
        assert words.outcome(scene).endswith("which wipes the score.") == wiped
        if wiped:
            return
    pytest.fail("no score was wiped")


@pytest.mark.parametrize(
    ("fields", "moves", "prompt"),
    [
        ({}, "", "You must lead the highest double, 6-6."),
        ({}, "6-6", "Nothing fits, so you must draw."),
        ({"draw": "none"}, "6-6", "Nothing fits and this game has no drawing, so you must pass."),
        ({"draw_limit": 1}, "6-6 draw", "and you may draw no more this turn, so you must pass."),
        ({"reserve": 24}, "6-6", "the rest of the boneyard is never drawn, so you must pass."),
        ({"layout": "cross"}, "6-6", "You hold no 6, so you must draw."),
    ],
)
def test_why_a_seat_must_draw_or_pass(fields, moves, prompt):
    scene, legal = played(Rules(hand_size=2, **fields), "6-6 6-5 2-1 3-1", moves)
    assert words.prompt(scene, legal).endswith(prompt)


def test_a_first_turn_in_trains():
    rules, hands = Rules.preset("mexican-train", 2, hand_size=4), "12-1 2-1 3-2 9-9 5-5 6-5 7-5 8-5"
    scene, legal = played(rules, hands, "12-1@0 1-2@0")
    assert words.prompt(scene, legal) == "Add to your train, or end your turn."
    assert words.worded(scene, Move.PASS) == "end the turn"
    scene, legal = played(rules, hands, "12-1@0 1-2@0 2-3@0 pass draw")
    assert words.latest_turn(scene, 0) == "played 3 tiles"
    assert words.prompt(scene, legal).endswith(
        "you must pass. That marks your train, and opens it to all."
    )


def test_a_double_on_a_train_names_its_owner():
    rules = Rules.preset("mexican-train-short", 2, hand_size=3)
    scene, _ = played(rules, "9-1 1-1 4-3 9-2 6-5 7-5", "9-1@0 9-2@1 1-1@0")
    assert words.duty(scene) == "The 1-1 on Seat 0's train must be covered."
    assert [train for train, end in scene.trains.items() if end.is_due] == [0]
    yours = dataclasses.replace(scene, names=(words.YOU, "casual"))
    assert words.duty(yours) == "The 1-1 on your train must be covered."
    assert words.caption(yours) == "You played 1-1. Your turn."


def test_a_shared_first_place_explains_the_extra_round():
    rules = Rules(max_pip=2, hand_size=1, draw="none", finish="rounds", target=1)
    scene, _ = played(rules, "1-1 1-0", "1-1")
    assert words.verdict(scene) == "Seat 0 won the match, 1 to 0."
    scene, _ = played(rules, "1-1 0-0", "1-1")
    assert words.verdict(scene) == "First place is shared, so there is another round."
