"""A command does what its options ask, or says why not."""

import json

import pytest
import typer
from helpers import DATA, run

from domino_env import InvalidRules, Rules, load_bot
from domino_env.arena import collect, compare
from domino_env.bots.loading import own_game
from domino_env.cli import app
from domino_env.cli.options import read_settings
from domino_env.learn.runs import RunFolder
from domino_env.networks.files import BotFile
from domino_env.rules.rules import name_of_game

FEET, DOMINICAN = (DATA / "formats" / f"run-1-{name}" for name in ("observation-2", "matches"))
SMALL = [
    f"--with={each}"
    for each in ("workers=1", "tables=16", "updates=1", "evaluate_rounds=0", "width=4")
]


@pytest.mark.parametrize("command", typer.main.get_command(app).commands.values(), ids=repr)
def test_an_option_with_one_value_is_not_repeated(command, capsys):
    options = [each for each in command.params if each.param_type_name == "option"]
    for flag in (each.opts[0] for each in options if not each.multiple and not each.is_flag):
        status, _, err = run(capsys, command.name, flag, "1", f"{flag}=2")
        assert (status, err) == (2, f"error: {flag} is given 2 times: keep one\n")


@pytest.mark.parametrize(
    "line",
    [
        "rules --set hand_size=5 --set Hand-Size=6",
        "rules --players 3 --set players=4",
        "rules cross --rules block",
        "train --seed 1 --with seed=2",
        "train --rules cross --with games=['block']",
        "exploit greedy --minutes 1 --with minutes=2",
    ],
)
def test_nothing_is_set_twice_in_two_ways(line, capsys):
    status, _, err = run(capsys, *line.split())
    assert (status, "keep one" in err) == (2, True), err


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('["past","heuristic"]', ["past", "heuristic"]),
        ("['past', 'heuristic',]", ["past", "heuristic"]),
        ('[{rules = "cross", matches = true}]', [{"rules": "cross", "matches": True}]),
        ('[{"rules": "cross", "matches": true}]', [{"rules": "cross", "matches": True}]),
        ('"my runs/first"', "my runs/first"),
        ("past expert:temperature=1", "past expert:temperature=1"),
        ("2024", "2024"),
    ],
)
def test_a_value_is_read_as_toml_or_json_writes_it(text, value):
    assert read_settings([f"name={text}"], "--with") == {"name": value}


def test_a_list_that_the_shell_unquoted_is_refused_with_the_fix(capsys):
    status, _, err = run(capsys, "train", "--with", "opponents=[past,heuristic]")
    assert (status, "keep the quotes from the shell" in err) == (2, True)


def test_lists_reach_a_run_and_its_resumption(tmp_path, capsys):
    lists = '--with=opponents=["past","heuristic"]', "--with=games=['block']", "--with=steps=1_0"
    for resume in ([], ["--resume"]):
        assert run(capsys, "train", "--out", tmp_path, *SMALL, *lists, *resume)[0] == 0
    config = RunFolder(tmp_path).read().config
    assert (config.opponents, config.steps, config.updates) == (("past", "heuristic"), 10, 2)
    assert config.games[0].rules == Rules.preset("block")

    (file := tmp_path / "other.toml").write_text('rules = "block"\nentropy = 0.5')
    for flags in (
        ["--resume", "--out", tmp_path],
        ["--algo=maskable-ppo", "--out", tmp_path / "b"],
    ):
        status, _, err = run(capsys, "train", file, *flags)
        assert (status, "entropy" in err) == (2, True), err


def test_a_trained_bot_plays_its_own_game_unless_another_is_named(tmp_path, capsys):
    def played(*flags):
        out = run(capsys, "compare", "greedy", FEET, "--rounds=2", "--json", *flags)[1]
        return Rules.from_dict(json.loads(out)["rules"])

    rounds = Rules.preset("chicken-foot", target=0)
    assert played() == compare([load_bot(FEET), "greedy"], rounds=2).rules == rounds
    assert played("--players=8") == Rules.preset("chicken-foot", 8, target=0)
    assert played("--rules=block") == Rules.preset("block", target=0)
    assert collect(FEET, rounds=1)["masks"].shape[1] == rounds.action_count

    run(capsys, "dataset", FEET, "--rounds=1", "--out", tmp_path / "data")
    assert json.loads((tmp_path / "data" / "dataset.json").read_text())["rules"] == rounds.to_dict()
    run(capsys, "play", DOMINICAN, "--watch", "--set=target=0", "--record", tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_text())["rules"]["capicua"] == 25
    run(capsys, "train", f"--with=start_from={FEET}", *SMALL, "--out", tmp_path / "further")
    run(capsys, "exploit", FEET, *SMALL, "--rounds=2", "--out", tmp_path / "response")
    for name in ("further", "response"):
        assert RunFolder(tmp_path / name).read().config.fixed_rules == (rounds,)


def test_bots_of_different_games_need_the_rules():
    with pytest.raises(InvalidRules, match=r"for chicken-foot .* for dominican .* --rules"):
        own_game([FEET, "expert", DOMINICAN])
    assert own_game(["expert", "greedy"], players=4) == Rules.preset("draw", 4)


def test_a_file_that_lists_only_single_rounds_gets_its_presets_target(tmp_path):
    stored = BotFile.read(FEET / "bot.safetensors")
    BotFile(stored.architecture, stored.weights, stored.rules).write(tmp_path / "bot.safetensors")
    assert own_game([tmp_path, FEET]) == Rules.preset("chicken-foot")


def test_records_keep_a_name_in_any_script(tmp_path):
    compare({"José (v2)": "greedy", "हिन्दी": "random"}, rounds=2, records=tmp_path / "two")
    assert min((tmp_path / "two").iterdir()).name == "000001_José-v2_हिन्दी.json"
    long = {"多" * 50: "greedy", "b" * 50: "random"}
    compare(long, Rules(players=8, hand_size=3), rounds=8, records=tmp_path / "eight")
    assert len(list((tmp_path / "eight").iterdir())) == 8


@pytest.mark.parametrize("bot", ["master:network={},rollouts=1", "user_bots:stored_run"])
def test_a_bot_built_on_a_trained_one_plays_its_game_and_the_output_names_it(bot, capsys, tmp_path):
    trained = DATA / "formats" / "run-1-observation-2"
    game, spec = name_of_game(own_game([trained])), bot.format(trained)
    assert "draw" not in game
    for command in (
        ["compare", spec, "greedy", "--workers=1"],
        ["dataset", spec, "--out", tmp_path],
    ):
        status, out, _ = run(capsys, *command, "--rounds=1")
        assert (status, game in out) == (0, True)
