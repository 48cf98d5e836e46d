import base64
import copy
import json
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
from exporting import ARCHITECTURES, FLAT, preset_views, require_node, write_random_bot
from helpers import ROOT, V1_CASES, V1_TABLES, random_play, run, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import DominoError, Game, InvalidBot, InvalidPosition, PlayerView, Rules, load_bot
from domino_env._io.files import write_atomically
from domino_env.export import export_js, javascript
from domino_env.export.checking import sample_views
from domino_env.rules import CHOICES, FIELDS

POSITION = {
    "rules": {"preset": "draw", "players": 2},
    "seat": 1,
    "scores": [12, 0],
    "hand": ["6-4", "6-1", "3-3", "3-0", "2-1", "1-0", "0-0"],
    "leader": 0,
    "lead": "highest",
    "moves": ["6-6"],
}


@pytest.fixture(scope="module")
def expert(tmp_path_factory):
    require_node()
    folder = tmp_path_factory.mktemp("exported") / "mon domino é"
    export_js("expert", folder)
    return folder


def ask(folder, positions):
    command = ["node", ROOT / "tests" / "js" / "run_bot.mjs", folder]
    return json.loads(subprocess.check_output(command, input=json.dumps(positions).encode()))


def call(folder, expression):
    script = f"import * as bot from './bot.mjs'; console.log(JSON.stringify({expression}))"
    command = ["node", "--input-type=module", "--eval", script]
    return json.loads(subprocess.check_output(command, cwd=folder))


def assert_same(answer, view, bot):
    assert answer["legal"] == list(map(str, view.legal_moves()))
    assert base64.b64decode(answer["mask"]) == view.action_mask().tobytes()
    observation = np.frombuffer(base64.b64decode(answer["observation"]), np.float32)
    assert np.array_equal(observation, view.observation()), view.to_dict()
    if not view.legal_moves():
        assert "error" in answer
        return
    logits, values = bot.evaluate(observation[None], view.action_mask()[None])
    wanted = [*logits[0, [move.to_action(view.rules) for move in view.legal_moves()]], values[0]]
    assert np.abs(np.subtract([*answer["logits"], answer["value"]], wanted)).max() < 1e-4


def assert_all_same(folder, views, bot):
    for answer, view in zip(ask(folder, [view.to_dict() for view in views]), views, strict=True):
        assert_same(answer, view, bot)


def test_ten_thousand_positions_from_all_presets_match_python(expert):
    views = [view for views in preset_views().values() for view in views]
    assert len(views) >= 10_000
    assert_all_same(expert, views, load_bot("expert"))


def test_any_rules_match_python_on_turn_and_off(expert):
    views = []

    @given(valid_rules(version=1), st.integers(0, 1000))
    def collect(rules, seed):
        games = random_play(rules, seed)
        seen = [game.view(step % rules.players) for step, game in enumerate(games)]
        views.extend(seen[:: -(len(seen) // 25 + 1)])

    collect()
    assert_all_same(expert, views, load_bot("expert"))


def test_misplays_match_python(expert):
    views = []
    for record in (case["record"] for case in V1_CASES if "!" in json.dumps(case["record"])):
        game = Game(record["rules"], deals=[each["deal"] for each in record["rounds"]])
        for move in (move for each in record["rounds"] for move in each["moves"]):
            if game.play(move).misplay:
                views.append(game.view(game.turn))
    assert len(views) > 20
    assert_all_same(expert, views, load_bot("expert"))


def test_presets_and_other_spellings_mean_what_they_do_in_python(expert):
    positions = [
        Game(Rules.preset(name, players), seed=1).view(0).to_dict() | {"rules": rules}
        for name, players in V1_TABLES
        for rules in [{"preset": name, "players": players}]
        + [name.upper()] * (players == Rules.preset(name).players)
    ]
    hand = ["4-6", "6|1", "[3|3]", [0, 3], "2 1", ["1", "0"], "0_0"]
    positions.append(POSITION | {"hand": hand, "seat": "1", "lead": "Highest", "moves": ["[6|6]"]})
    for answer, position in zip(ask(expert, positions), positions, strict=True):
        assert_same(answer, PlayerView.from_dict(position), load_bot("expert"))


def test_damaged_positions_are_refused_exactly_when_python_refuses_them(expert):
    rng, positions = random.Random(0), []
    junk = [None, -1, 0, 1, 2, 3, 1.5, "", "x", [], {}, True, "draw", "pass", "free", "13-0"]
    junk += [f"{a}-{b}{mark}" for a in (0, 3, 6) for b in (1, 6, 9) for mark in ("", "*", "!")]
    for views in preset_views().values():
        for view in views[:80:2]:
            position = copy.deepcopy(view.to_dict())
            position["rules"]["misplay"] = rng.choice(CHOICES["misplay"])
            part = rng.choice([position, *map(position.get, ("rules", "hand", "moves", "moves"))])
            keys = list(part) if isinstance(part, dict) else range(len(part))
            if keys and rng.random() < 0.2:
                del part[rng.choice(keys)]
            elif keys:
                part[rng.choice(keys)] = rng.choice(junk)
            positions.append(position)
    accepted = 0
    for answer, position in zip(ask(expert, positions), positions, strict=True):
        try:
            view = PlayerView.from_dict(position)
        except InvalidPosition:
            assert answer.keys() == {"error"}, position
        else:
            assert "legal" in answer, (answer, position)
            assert_same(answer, view, load_bot("expert"))
            accepted += 1
    assert 50 < accepted < len(positions) / 2


def test_refusals_name_the_cause(expert):
    causes = {
        "6-4 appears twice": {"hand": ["6-4", *POSITION["hand"][:-1]]},
        "it has 2 tiles": {"hand": ["6-4", "6-1"]},
        "move 2: 5-4 is not possible: the first half must match one of 6": {
            "moves": ["6-6", "5-4"]
        },
        "it is seat 1's turn": {"seat": 0, "hand": POSITION["hand"][1:]},
        'unknown field "hands"': {"hands": []},
        "rules: teams need 4 players": {"rules": {"teams": True}},
    }
    answers = ask(expert, [POSITION | change for change in causes.values()])
    for answer, cause in zip(answers, causes, strict=True):
        assert cause in answer["error"]


def test_choose_and_probabilities_follow_the_policy(expert):
    view, position = PlayerView.from_dict(POSITION), json.dumps(POSITION)
    assert call(expert, f"bot.choose({position})") == str(load_bot("expert").choose(view))
    warm = load_bot("expert:temperature=3").probabilities(view)
    chances = call(expert, f"bot.probabilities({position}, {{temperature: 3}})")
    assert chances == pytest.approx({str(move): each for move, each in warm.items()}, abs=1e-4)
    lucks = [chances["6-1"] - 0.001, chances["6-1"] + 0.001]
    sample = f"luck => bot.choose({position}, {{temperature: 3, random: () => luck}})"
    assert call(expert, f"{lucks}.map({sample})") == ["6-1", "6-4"]


@pytest.mark.parametrize("architecture", ARCHITECTURES, ids=str)
def test_any_bot_file_exports(tmp_path, architecture):
    require_node()
    path = write_random_bot(tmp_path / "bot.safetensors", architecture)
    assert export_js(path, tmp_path / "out").runtime == "Node"
    assert_all_same(tmp_path / "out", sample_views(Rules.preset("block", 3), 30), load_bot(path))
    if architecture == ARCHITECTURES[0]:
        fives = sample_views(Rules.preset("all-fives", 3), 200)
        assert_all_same(tmp_path / "out", fives, load_bot(path))
    (answer,) = ask(tmp_path / "out", [sample_views(Rules.preset("cross"), 1)[0].to_dict()])
    assert ("only max_pip = 6" in answer.get("error", "")) == (architecture != ARCHITECTURES[0])


def test_the_expert_for_one_rule_set_is_under_a_megabyte(capsys, tmp_path):
    arguments = "--format", "js", "--rules", "cross", "--out", tmp_path
    status, out, _ = run(capsys, "export", "expert", *arguments)
    assert (status, "400 positions" in out) == (0, True)
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_000_000


def test_the_type_declarations_cover_every_export_and_rule(expert):
    declared = (expert / "bot.d.mts").read_text()
    names = re.findall(r"export (?:function|class) (\w+)", declared)
    assert sorted(names) == call(expert, "Object.keys(bot)")
    for name in FIELDS:
        assert f"  {name}?: {' | '.join(map(json.dumps, CHOICES.get(name, ())))}" in declared


@pytest.mark.parametrize("has_node", [True, False])
def test_an_export_that_differs_from_its_source_is_not_written(tmp_path, monkeypatch, has_node):
    if has_node:
        require_node()
    else:
        monkeypatch.setenv("PATH", "")
        assert export_js("expert", tmp_path / "good", "draw").runtime is None
    monkeypatch.setattr(javascript, "_STEPS", 127)
    with pytest.raises(InvalidBot, match="differ from the bot's"):
        export_js("expert", tmp_path / "bad", "draw")
    assert not (tmp_path / "bad").exists()


def test_only_an_earlier_export_is_replaced(tmp_path):
    bot = write_random_bot(tmp_path / "bot.safetensors", FLAT)
    (tmp_path / "table.mjs").write_text("mine")
    with pytest.raises(DominoError, match=r"table\.mjs of its own"):
        export_js(bot, tmp_path)
    with pytest.raises(DominoError, match="cannot export into"):
        export_js(bot, tmp_path / "table.mjs")
    assert (tmp_path / "table.mjs").read_text() == "mine"
    assert export_js(bot, tmp_path / "new") == export_js(bot, tmp_path / "new")


@pytest.mark.parametrize("written", [1, 6])
def test_an_interrupted_export_can_be_run_again(tmp_path, monkeypatch, written):
    bot, out = write_random_bot(tmp_path / "bot.safetensors", FLAT), tmp_path / "out"

    def interrupted(path, text):
        if len(list(out.glob("*"))) == written:
            raise KeyboardInterrupt
        write_atomically(path, text)

    monkeypatch.setattr(shutil, "which", lambda _: None)  # Node would only slow this down
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("domino_env.export.javascript.write_atomically", interrupted)
        export_js(bot, out, "draw")
    assert export_js(bot, out, "draw").files == tuple(sorted(out.iterdir()))


def test_names_alone_do_not_make_a_folder_an_export(tmp_path):
    for name in ("bot.mjs", "weights.mjs"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(DominoError, match=r"bot\.mjs of its own"):
        export_js("expert", tmp_path)


@pytest.mark.parametrize(
    ("bot", "kind", "cause"),
    [("greedy", "js", "not a plain network"), ("expert", "onx", "did you mean 'onnx'")],
)
def test_the_command_explains_what_it_cannot_export(capsys, tmp_path, bot, kind, cause):
    status, _, err = run(capsys, "export", bot, "--format", kind, "--out", tmp_path / "out")
    assert (status, cause in err) == (2, True)
