import pytest
from helpers import PRESETS, random_play
from jsonschema import Draft202012Validator

from domino_env import InvalidPosition, PlayerView, Rules
from domino_env._engine.state import MAX_MOVES
from domino_env.game import positions
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import FIELDS
from domino_env.server.schema import position_schema

CHOICES = {name: each.choices for name, each in OPTIONS.items() if each.choices}
RANGES = {name: each.limits for name, each in OPTIONS.items() if each.limits}

SCHEMA = position_schema()
EXAMPLE = SCHEMA["examples"][0]
VALIDATOR = Draft202012Validator(SCHEMA)


def test_the_schema_and_its_example_are_valid():
    Draft202012Validator.check_schema(SCHEMA)
    VALIDATOR.validate(EXAMPLE)
    assert PlayerView.from_dict(EXAMPLE).on_turn


def test_the_schema_keeps_up_with_the_reader():
    assert set(SCHEMA["properties"]) == {*positions.WITH_MOVES[0], *positions.SNAPSHOT[0]}
    assert set(SCHEMA["required"]) == {*positions.WITH_MOVES[1]} & {*positions.SNAPSHOT[1]}
    assert SCHEMA["properties"]["moves"]["maxItems"] == MAX_MOVES
    by_fields, by_name = SCHEMA["properties"]["rules"]["oneOf"]
    fields = by_fields["properties"]
    assert set(fields) == {*FIELDS, "preset", "format", "description"}
    assert fields["preset"]["enum"] == by_name["enum"] == PRESETS
    assert {name: tuple(fields[name]["enum"]) for name in CHOICES} == CHOICES
    assert {
        name: (fields[name]["minimum"], fields[name].get("maximum")) for name in RANGES
    } == RANGES


@pytest.mark.parametrize("preset", PRESETS)
def test_real_positions_are_valid(preset):
    rules = Rules.preset(preset, 4, max_pip=12, target=1)
    views = [game.view(game.turn) for game in random_play(rules, 0)]
    for view in views[::-9]:
        VALIDATOR.validate(view.to_dict())
        VALIDATOR.validate(view.snapshot())


@pytest.mark.parametrize(
    "change",
    [
        {"seat": 8},
        {"hand": ["6-4", "6-4"]},
        {"hand": ["13-0"]},
        {"moves": ["knock"]},
        {"lead": "mine"},
        {"rules": {"preset": "chess"}},
        {"rules": {"player": 2}},
        {"format": 2},
        {"boneyard": 14},
        {"table": ["6-6"], "hand_sizes": [6, 7]},
        {"drawn": 1},
    ],
)
def test_the_schema_and_the_reader_both_refuse(change):
    assert not VALIDATOR.is_valid(EXAMPLE | change)
    with pytest.raises(InvalidPosition):
        PlayerView.from_dict(EXAMPLE | change)
