import functools
import json
import random
import subprocess
from itertools import islice

import numpy as np
import onnx
import pytest
from exporting import (
    ARCHITECTURES,
    FLAT,
    JS,
    assert_ignores_the_score,
    graph_of,
    preset_views,
    require_package,
    write_random_bot,
)
from helpers import DATA, ROOT, random_play, run

from domino_env import DominoError, InvalidBot, PlayerView, Rules, load_bot
from domino_env.arena import compare
from domino_env.export import export_js, export_onnx
from domino_env.export.checking import inputs_of, outputs_of, sample_views
from domino_env.networks.files import ACTIVATIONS
from domino_env.networks.symmetric import Symmetric

SAMPLE = DATA / "formats" / "bot-1.onnx"


DOMINICAN = Rules.preset("dominican", target=0)


@pytest.fixture(scope="module")
def expert_file(tmp_path_factory):
    """The export of `expert` for some rules. Tracing takes seconds, so the tests share them."""

    @functools.cache
    def expert_file(rules):
        path = tmp_path_factory.mktemp("exported") / "mon domino é.onnx"
        return export_onnx("expert", path, rules).files[0]

    return expert_file


@pytest.fixture(scope="module")
def cases(expert_file):
    """A file for each network and size of game, with its presets' positions and their logits."""
    by_file, cases, expert = {}, [], load_bot("expert")
    usual = [Rules.preset(name) for name in ("draw", "cross", "all-fives")]  # others use these too
    for rules, views in sorted(preset_views().items(), key=lambda it: it[0] not in usual):
        file = expert.network.network_for([rules]), rules.max_pip, rules.action_count
        by_file.setdefault(file, []).extend(views)
    for views in by_file.values():
        path = expert_file(views[0].rules)
        network = expert.network.player_of(views[0].rules)
        logits, _ = outputs_of(network, views, takes_wins=True)
        cases.append((path, *inputs_of(views, 2), logits))
    assert sum(len(case[1]) for case in cases) >= 10_000
    return cases


def test_onnxruntime_gives_pythons_logits(cases):
    for path, observations, masks, logits in cases:
        assert np.abs(load_bot(path).evaluate(observations, masks)[0] - logits).max() < 1e-4


def test_onnxruntime_web_gives_pythons_logits(cases):
    require_package("onnxruntime-web")
    for path, observations, masks, _ in cases:
        observations.tofile(f"{path}.observations")
        masks.tofile(f"{path}.masks")
    subprocess.run(["node", JS / "run_onnx.mjs", *(path for path, *_ in cases)], check=True)
    for path, _, _, logits in cases:
        assert np.abs(np.fromfile(f"{path}.logits", np.float32) - logits.ravel()).max() < 1e-4


def test_the_file_is_valid_and_describes_itself(cases):
    path = cases[0][0]
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, model.opset_import[0].version) == (8, 18)
    assert str(ROOT).encode() not in path.read_bytes()
    description = json.loads(path.with_suffix(".onnx.json").read_text())
    assert description == json.loads(model.metadata_props[0].value)
    for vector in description["test_vectors"]:
        view = PlayerView.from_dict(vector["position"])
        assert vector["observation"] == view.observation(2).tolist()
        best = description["actions"][np.argmax(vector["logits"])]
        assert best == str(load_bot("expert").choose(view))
        hand = vector["observation"][slice(*description["observation"]["hand"])]
        assert np.tril(np.reshape(hand, (view.rules.max_pip + 1, -1))).sum() == len(view.hand)


@pytest.mark.parametrize(
    ("rules", "rare"),
    [
        (Rules(), {"passed", "drew", "scores", "opening_move"}),
        (Rules.preset("cross"), {"passed", "duty", "may_hold_above_lead"}),
        (
            Rules(players=5, hand_size=4, misplay="forced_pass", target=9000),
            {"misplayed", "move_wins"},
        ),
        (Rules.preset("mexican-train"), {"passed", "marked", "chaining", "move_wins"}),
    ],
)
def test_the_test_vectors_set_every_feature_that_play_does(expert_file, rules, rare):
    description = json.loads(expert_file(rules).with_suffix(".onnx.json").read_text())

    def features(observations):
        parts = description["observation"].items()
        return {name for name, part in parts if np.array(observations)[:, slice(*part)].any()}

    played = [game.view(game.turn).observation(2) for game in islice(random_play(rules, 7), 500)]
    vectors = [vector["observation"] for vector in description["test_vectors"]]
    assert features(vectors) >= features(played) | rare
    assert len(vectors) < 30


@pytest.mark.parametrize("architecture", ARCHITECTURES, ids=str)
def test_an_exported_file_plays_as_its_source_does(capsys, tmp_path, architecture):
    source, path = write_random_bot(tmp_path / "a.safetensors", architecture), tmp_path / "a.onnx"
    assert run(capsys, "export", source, "--format", "onnx", "--out", path)[0] == 0
    pair = compare([path, source], "draw", rounds=1200, seed=0, workers=2).pairs[0]
    assert pair.points == pytest.approx(0, abs=0.1)
    inputs = inputs_of(sample_views(Rules(), 4))
    got, wanted = (load_bot(each).evaluate(*inputs)[1] for each in (path, source))
    assert got == pytest.approx(wanted, abs=1e-3)
    with pytest.raises(InvalidBot, match="export the bot again"):
        compare([path, source], "cross", rounds=2)


@pytest.mark.parametrize("rules", [Rules.preset("all-fives"), DOMINICAN], ids=["fives", "out"])
def test_expert_never_declines_a_play_that_wins_the_match(expert_file, rules):
    exported, expert, declined = load_bot(expert_file(rules)), load_bot("expert"), 0
    for target in (0, 10):
        views = sample_views(rules.replace(target=target), 1500)
        wanted = [view.action(expert.choose(view)) for view in views]
        assert exported.choose_batch(*inputs_of(views, 2)).tolist() == wanted
        assert [view.action(exported.choose(view)) for view in views] == wanted
        logits, _ = outputs_of(expert.network.player_of(views[0].rules), views)
        declined += (logits.argmax(1) != wanted).sum()
    assert declined  # by the network alone


@pytest.mark.parametrize(
    ("rules", "version"),
    [
        (Rules.preset("all-fives", 4, max_pip=12, hand_size=20), 2),
        (Rules.preset("all-fives", fives=False, finish="round_end"), 1),
    ],
)
def test_a_network_of_version_1_reads_the_move_facts_where_fives_score(tmp_path, rules, version):
    source = write_random_bot(tmp_path / "a.safetensors", Symmetric(8, 1))
    assert export_onnx(source, tmp_path / "a.onnx", rules).largest_difference < 1e-4
    assert load_bot(tmp_path / "a.onnx").observation_version == version


def test_a_file_plays_only_its_own_game_with_any_house_rules(expert_file, tmp_path):
    bot = load_bot(expert_file(DOMINICAN))
    trains = Rules.preset("mexican-train", 6, max_pip=6, hand_size=3)
    assert trains.action_count == bot.own_rules.action_count
    bot.check_fit(Rules.preset("dominican", blocked_score="opponents"))
    with pytest.raises(InvalidBot, match="players = 4, not 6: export the bot again with --rules"):
        bot.check_fit(trains)
    with pytest.raises(InvalidBot, match="export the bot that it came from"):
        export_onnx(bot, tmp_path / "b.onnx", trains)


def test_a_bots_own_games_are_the_default(capsys, tmp_path):
    games = [Rules.preset(name) for name in ("block-partnership", "draw", "all-fives")]
    source, path = write_random_bot(tmp_path / "a.safetensors", FLAT, *games), tmp_path / "a.onnx"
    for flags, wanted in [
        ([], games[:2]),  # the third has other actions
        (["--set", "target=7"], [games[0].replace(target=7)]),
        (["--rules", "block"], [Rules.preset("block")]),
    ]:
        assert run(capsys, "export", source, "--format", "onnx", "--out", path, *flags)[0] == 0
        assert list(load_bot(path).network.rules) == wanted


def test_an_export_that_differs_from_its_source_is_not_written(tmp_path, monkeypatch):
    bot = write_random_bot(tmp_path / "bot.safetensors", FLAT)
    monkeypatch.setitem(ACTIVATIONS, "tanh", ACTIVATIONS["relu"])
    with pytest.raises(InvalidBot):
        export_onnx(bot, tmp_path / "bot.onnx")
    assert list(tmp_path.iterdir()) == [bot]


def test_what_cannot_be_exported_is_refused(tmp_path):
    bot, out = write_random_bot(tmp_path / "bot.safetensors", FLAT), tmp_path / "bot.onnx"
    with pytest.raises(DominoError, match=r"does not end in \.onnx"):
        export_onnx(bot, bot)
    with pytest.raises(InvalidBot, match="does not fit"):
        export_onnx(bot, out, "cross")
    with pytest.raises(InvalidBot, match="temperature"):
        export_onnx("expert:temperature=1", out)
    with pytest.raises(InvalidBot, match=r"already an export.* train --teacher"):
        export_js(SAMPLE, tmp_path / "js")


@pytest.mark.parametrize("name", ["bot-1.onnx", "bot-2.onnx"])
def test_each_format_still_plays(name):
    bot = load_bot(SAMPLE.with_name(name))
    for view in sample_views(bot.own_rules, 10):
        assert bot.choose(view) in view.legal_moves()
    with pytest.raises(InvalidBot, match="export the bot again with --rules"):
        bot.check_fit(bot.own_rules.replace(next_lead="first_seat"))


def test_a_stored_run_plays_all_that_fit_and_sees_each_round_as_a_single_one(tmp_path):
    stored = DATA / "formats" / "run-1-own-network"
    rules = load_bot(stored).own_rules.replace(next_lead="first_seat", target=100)
    export_onnx(stored, tmp_path / "again.onnx", rules)
    for bot in map(load_bot, (stored, tmp_path / "again.onnx")):
        bot.check_fit(rules)
        assert_ignores_the_score(bot.evaluate, rules, bot.observation_version)
    assert_ignores_the_score(graph_of(tmp_path / "again.onnx"), rules, bot.observation_version)


@pytest.mark.parametrize("architecture", [FLAT, Symmetric(8, 1, 2)], ids=str)
def test_the_graph_hides_the_score_from_a_network_that_trained_on_rounds(tmp_path, architecture):
    source = write_random_bot(tmp_path / "a", architecture, Rules(target=0))
    export_onnx(source, tmp_path / "a.onnx")
    assert_ignores_the_score(
        graph_of(tmp_path / "a.onnx"), Rules(), architecture.observation_version
    )


def test_an_export_of_expert_values_a_match_as_expert_does(expert_file):
    exported, expert = load_bot(expert_file(DOMINICAN)), load_bot("expert")
    for view in sample_views(Rules.preset("dominican"), 100)[::5]:
        assert exported.value(view) == pytest.approx(expert.value(view), abs=1e-4)


def redescribe(**changes):
    def change(model):
        entry = model.metadata_props[0]
        entry.value = json.dumps(json.loads(entry.value) | changes)

    return change


def fill_weights(value):
    def change(model):
        weight = max(model.graph.initializer, key=lambda weight: len(weight.raw_data))
        weight.raw_data = np.full(weight.dims, value, np.float32).tobytes()

    return change


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda model: setattr(model.metadata_props[0], "value", "[]"), "description is damaged"),
        (redescribe(format=5), "upgrade domino-env"),
        (redescribe(observation_version=3), "observation version 3"),
        (redescribe(rules={"preset": "cross"}), "damaged"),
        (redescribe(format=2, games=[{"players": 1}]), "games: players must be"),
        (redescribe(test_vectors=[]), "damaged"),
        (fill_weights(np.nan), "NaN"),
        (fill_weights(1), "test vectors"),
        (lambda model: setattr(model.graph.node[0], "op_type", "Shell"), "uses 'Shell'"),
        (lambda model: setattr(model.graph.initializer[0], "data_location", 1), "outside files"),
    ],
)
def test_a_changed_file_is_refused_with_the_cause(tmp_path, damage, cause):
    model, path = onnx.load(SAMPLE), tmp_path / "changed.onnx"
    damage(model)
    path.write_bytes(model.SerializeToString())
    with pytest.raises(InvalidBot, match=f"changed.onnx: .*{cause}"):
        load_bot(path)


def test_a_file_with_damaged_bytes_is_refused_or_still_plays(tmp_path):
    data, rng, path = SAMPLE.read_bytes(), random.Random(0), tmp_path / "damaged.onnx"
    view, refused = sample_views(load_bot(SAMPLE).own_rules, 1)[0], 0
    for trial in range(150):
        at = rng.randrange(len(data))
        path.write_bytes(data[:at] + (rng.randbytes(1) + data[at + 1 :] if trial % 5 else b""))
        try:
            assert load_bot(path).choose(view) in view.legal_moves()
        except InvalidBot:
            refused += 1
    assert refused >= 30


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bot.onnx", b"notes"),
        ("bot.onnx", onnx.ModelProto(producer_name="another program").SerializeToString()),
        ("bot.onnx.json", b"notes"),
        ("bot.onnx.json", b'{"format": 1}'),
    ],
)
def test_a_file_that_is_no_export_is_kept(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DominoError, match=f"{name} is not an earlier export"):
        export_onnx("expert", tmp_path / "bot.onnx")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [content]


def test_an_earlier_export_is_replaced(tmp_path):
    bot, path = write_random_bot(tmp_path / "bot.safetensors", FLAT), tmp_path / "bot.onnx"
    path.write_bytes(SAMPLE.read_bytes())
    for rules in ("draw", "block"):
        description = json.loads(export_onnx(bot, path, rules).files[1].read_text())
        assert description["rules"] == Rules.preset(rules).to_dict()
        assert load_bot(path).own_rules == Rules.preset(rules)
