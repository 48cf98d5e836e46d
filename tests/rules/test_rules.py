import codecs
import dataclasses
import json
import pickle

import pytest
from helpers import PRESETS, ROOT, run

from domino_env import InvalidRules, Rules
from domino_env.rules.options import OPTIONS

HOUSE = 'preset = "cross"\nplayers = 3\ndraw_limit = 3\nblocked_score = "minus_own"\n'


def test_defaults_are_the_draw_game():
    assert Rules() == Rules.preset("draw")
    assert len(PRESETS) == 22


def test_the_manual_names_every_preset_option_and_value():
    page = (ROOT / "docs" / "rules.md").read_text()
    values = [value for option in OPTIONS.values() for value in option.choices]
    assert [word for word in (*PRESETS, *OPTIONS, *values) if f"`{word}`" not in page] == []


def test_rules_are_frozen_and_hashable():
    rules = Rules.preset("cross", players=3, draw_limit=3)
    assert {rules: 1}[Rules(**rules.to_dict())] == 1
    assert pickle.loads(pickle.dumps(rules)) == rules
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"players": 9}, "players must be a whole number, from 2 to 8"),
        ({"players": 2.5}, "players must be a whole number"),
        ({"hand_size": True}, "hand_size must be a whole number"),
        ({"hand_size": 15}, "need more than the set's 28 tiles"),
        ({"target": 10_001}, "from 0 to 10000"),
        ({"teams": True}, "teams need 4 players"),
        ({"teams": 1}, "true or false"),
        ({"branching": "optional"}, "layout = cross"),
        ({"fives": True}, "layout = spinner"),
        ({"draw": "none", "draw_limit": 1}, "draw_limit must be 0"),
        ({"draw": "none", "layout": "cross"}, "needs draw = forced or free"),
        ({"rounding": "down5", "count": "tiles"}, "rounding needs"),
        ({"rounding": "down5", "max_pip": 5}, "rounding needs"),
        ({"layout": "trains"}, "layout = trains needs engine = true, not false"),
        ({"engine": True}, "engine needs layout = cross or trains, not line"),
        ({"engine": True, "layout": "cross"}, "engine needs first_lead = first_seat"),
        ({"threes": True}, "threes needs fives = true"),
        ({"reserve": 2, "draw": "none"}, "reserve needs draw = forced or free"),
        ({"count": "penalty", "finish": "at_once"}, "count = penalty needs finish = round_end or"),
        ({"finish": "rounds", "target": 101}, "finish = rounds needs a target of at most 100"),
        ({"streak": True, "count": "wins", "players": 3}, "streak needs two sides"),
        ({"layout": "cros"}, "did you mean 'cross'"),
        ({"handsize": 5}, "did you mean 'hand_size'"),
    ],
)
def test_bad_rules_name_the_cause(fields, message):
    with pytest.raises(InvalidRules, match=message):
        Rules(**fields)


def test_bad_presets_name_the_cause():
    with pytest.raises(InvalidRules, match="did you mean 'all-fives'"):
        Rules.preset("allfives")
    with pytest.raises(InvalidRules, match="teams need 4 players"):
        Rules.preset("block-partnership", players=2)


@pytest.mark.parametrize(
    "content",
    [
        HOUSE.encode(),
        codecs.BOM_UTF8 + HOUSE.encode(),
        HOUSE.replace("\n", "\r\n\r\n").encode(),
        HOUSE.encode("utf-16"),
        HOUSE.encode("utf-16-be"),
        HOUSE.upper().replace("_", "-").replace("3", '"3"').encode(),
        b'{"preset": "cross", "players": 3, "draw_limit": 3, "blocked_score": "minus_own"}',
    ],
)
def test_files_open_as_people_save_them(tmp_path, content):
    path = tmp_path / "règles de la maison.toml"
    path.write_bytes(content)
    expected = Rules.preset("cross", players=3, draw_limit=3, blocked_score="minus_own")
    assert Rules.from_file(path) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("playerz = 3", "did you mean 'players'"),
        ("players = 3\nPlayers = 4", "given twice"),
        ('{"players": 3, "players": 4}', "given twice"),
        ("", "the file is empty"),
        ("players = ", "not valid TOML"),
        ("format = 2", "upgrade domino-env"),
        ("hand_size = {3 = 5}", "no value for 2 players"),
        pytest.param('{"a":' + "[" * 100_000, "nested more than 16", id="deep"),
        pytest.param(" " * (16 * 2**20 + 1), "limit of 16 MB", id="huge"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    path = tmp_path / "house.toml"
    path.write_text(content)
    with pytest.raises(InvalidRules, match=f"house.toml: .*{message}"):
        Rules.from_file(path)


@pytest.mark.parametrize("preset", PRESETS)
def test_the_command_lists_and_explains_each_preset(capsys, preset):
    assert preset in run(capsys, "rules")[1]
    about, fields, rulings = run(capsys, "rules", preset)[1].split("\n\n")
    assert about == Rules.presets()[preset]
    assert [line.split()[0] for line in fields.splitlines()] == list(Rules.preset(preset).to_dict())
    assert ("go out on a double" in " ".join(rulings.split())) == preset.startswith("mexican-train")
    _, out, _ = run(capsys, "rules", "--rules", preset, "--set", "target=0", "--json")
    assert json.loads(out) == Rules.preset(preset, target=0).to_dict()


@pytest.mark.parametrize("mistake", [["crss"], ["--set", "target"], ["missing.toml"]])
def test_the_command_gives_one_line_for_a_mistake(capsys, mistake):
    status, out, err = run(capsys, "rules", *mistake)
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_every_field_is_written_and_the_unusual_ones_are_shown():
    assert list(Rules().to_dict()) == [field.name for field in dataclasses.fields(Rules)]
    assert repr(Rules(players=3, draw="free")) == "Rules(players=3, draw='free')"
