"""The rules in plain words say what the engine does."""

import contextlib
import random
import re

import pytest
from helpers import PRESETS

from domino_env import Game, InvalidRules, Rules
from domino_env.rules.options import OPTIONS
from domino_env.rules.wording import SENTENCES, how_to_play


def text_of(rules):
    return " ".join(" ".join(sentences) for sentences in how_to_play(rules).values())


def single_changes(usual):
    for name, option in OPTIONS.items():
        for value in (0, 1, 3, 8) if option.limits else option.meanings:
            with contextlib.suppress(InvalidRules):
                if value != getattr(usual, name):
                    yield usual.replace(**{name: value})


def three_rounds(rules):
    game, rng = Game(rules, 0), random.Random(0)
    while not game.over and len(game.results) < 3:
        game.play(rng.choice(game.legal_moves()))
    return game.record()["rounds"], game.scores


@pytest.mark.parametrize("preset", PRESETS)
def test_a_house_rule_that_changes_no_word_changes_no_game(preset):
    usual = Rules.preset(preset)
    text, played = text_of(usual), three_rounds(usual)
    for rules in single_changes(usual):
        assert all(how_to_play(rules).values()), rules
        assert not re.search(r"[{_]|\b1 tiles", text_of(rules)), rules
        assert text_of(rules) != text or three_rounds(rules) == played, rules


def test_every_sentence_is_true_of_some_game():
    games = [rules for preset in PRESETS for rules in single_changes(Rules.preset(preset))]
    games += [
        Rules.preset("cross", count="wins", streak=True),
        Rules.preset("draw-free", draw_limit=1),
    ]
    sentences = [each for topic in SENTENCES.values() for each in topic]
    assert [each for each in sentences if not any(map(each.holds, games))] == []


@pytest.mark.parametrize(
    ("preset", "said", "unsaid"),
    [
        ("jamaican", "Going out scores one point. So does winning a blocked round.", "pips"),
        ("fives-and-threes", "one line, with two ends", "spinner|tips|multiple of five"),
        ("muggins", "one line, with two ends", "spinner|tips"),
        ("five-up", "Every double is a spinner", "first double"),
        ("cross", "any double will do", "with that tile|any tile|heaviest"),
        ("draw", "holds the highest double leads, with that tile", "highest tile"),
        ("block", "There is no drawing", "boneyard|highest double"),
        (
            "chicken-foot",
            "The lowest score wins",
            "highest score|Going out scores|must be a double",
        ),
    ],
)
def test_a_preset_is_told_only_its_own_rules(preset, said, unsaid):
    text = text_of(Rules.preset(preset))
    assert said in text
    assert not re.search(unsaid, text)
