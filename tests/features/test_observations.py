"""The slices show every option, and the manual names every slice."""

import contextlib
import itertools
import re

import numpy as np
import pytest
from helpers import PRESETS, ROOT

from domino_env import Game, InvalidRules, Rules, observation_slices
from domino_env.features import v2
from domino_env.features.catalogue import FEATURES
from domino_env.rules.options import OPTIONS, written

PAGE = (ROOT / "docs" / "observations.md").read_text()
# These depend on the rules alone, so a different deal or lead cannot stand in for an option.
OF_THE_RULES = ["seated", "max_pip", "target", "amounts", "rules", "engine_from", "last_double"]


def named_in(section):
    text = PAGE.split(f"## {section}\n")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", text, re.M)
    return re.findall(r"`(\w+)`", " ".join(first_cells))


def test_the_page_names_every_slice_once():
    first, second = (list(observation_slices("draw", version)) for version in (1, 2))
    assert named_in("Version 1") == first
    assert named_in("Version 2") == [name for name in second if name not in first]
    assert [name for name in FEATURES if f"`{name}`" not in PAGE] == []


def test_the_page_lists_the_flags_in_order():
    listed = re.findall(r"`(\w+ = \w+)`", PAGE.split("## The flags\n")[1])
    assert listed == [f"{name} = {written(value)}" for name, value in v2.RULE_FLAGS]


@pytest.mark.parametrize("preset", ["draw", "all-fives", "mexican-train"])
def test_the_pages_formula_gives_the_length(preset):
    rules = Rules.preset(preset)
    (terms,) = re.findall(r"`(\d+) \+ (\d+) P \+ (\d+) P² \+ (\d+) A`", PAGE)
    numbers = rules.max_pip + 1
    length = np.dot([*map(int, terms)], [1, numbers, numbers**2, rules.action_count])
    assert len(Game(rules).view(0).observation(2)) == length


def values_of(option):
    """Every choice, or the amounts at both ends of the range, where neighbours are most alike."""
    if not option.limits:
        return list(option.meanings)
    least, most = option.limits[0], option.limits[1] or 91
    return {*range(least, least + 5), *range(most - 4, most + 1)}


@pytest.mark.parametrize("name", OPTIONS)
def test_rules_that_differ_in_one_option_give_different_observations(name):
    told_apart = set()
    for base in map(Rules.preset, PRESETS):
        shown = {}
        for value in values_of(OPTIONS[name]):
            with contextlib.suppress(InvalidRules):
                rules = base.replace(**{name: value})
                shown[value] = tuple(Game(rules, 0).view(0).observation(features=OF_THE_RULES))
        assert len(set(shown.values())) == len(shown)
        told_apart.update(*itertools.combinations(shown, 2))
    # Every choice was compared with another, on some preset.
    assert told_apart
    assert OPTIONS[name].limits or told_apart == set(OPTIONS[name].meanings)
