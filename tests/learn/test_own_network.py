import json
import runpy
import sys

import numpy as np
import pytest
import torch
from helpers import ROOT, run
from my_networks import Clamped, Everything, Plain

from domino_env import InvalidConfig, Rules, load_bot
from domino_env._util import files
from domino_env.export import export_onnx
from domino_env.export.checking import inputs_of, sample_views
from domino_env.export.modules import tensors_of
from domino_env.learn import NetworkSpec, SymmetricNetwork, TrainingConfig, models, resume, train
from domino_env.learn.runs import Checkpoint, RunFolder
from domino_env.networks.network import ScoreCover, observer_in

SMALL = [f"--with={each}" for each in ("workers=1", "tables=16", "updates=2", "evaluate_rounds=0")]


def assert_plays_as(bot, module, rules):
    views, version = (
        sample_views(rules, 300),
        getattr(module, "architecture", bot).observation_version,
    )
    observations, masks = inputs_of(views, version)
    if bot.network.objectives == ("points",):
        observations = ScoreCover.of(observer_in(version, observations, masks), False).over(
            observations
        )
    with torch.no_grad():
        logits, values = module.eval()(torch.tensor(observations), torch.tensor(masks))
    played = bot.evaluate(*inputs_of(views, bot.observation_version))
    assert np.abs(played[0] - logits.numpy())[masks > 0].max() < 1e-4
    assert np.abs(played[1] - values.numpy()).max() < 1e-4


def test_any_module_trains_resumes_and_then_plays_without_its_code(tmp_path, capsys, monkeypatch):
    out, rules, name = tmp_path / "run", Rules.preset("chicken-foot"), "my_networks:Everything"
    flags = "--rules=chicken-foot", "--network", name, "--with=opponents=past", *SMALL
    assert run(capsys, "train", "--out", out, *flags)[:2] == (0, f"Saved {out / 'bot.onnx'}\n")
    before = RunFolder(out).read().tensors
    with pytest.raises(InvalidConfig, match=r"files may not run code.*--network"):
        resume(out, updates=1)
    resume(out, updates=1, network=name, progress=False)

    checkpoint, module = RunFolder(out).read(), Everything(NetworkSpec.of(rules))
    module(*map(torch.tensor, inputs_of(sample_views(rules, 2))))  # sizes the lazy layer
    live = {f"weights.{name}": each for name, each in tensors_of(module).items()}
    checkpoint.fill(live)
    still = {name.split(".", 1)[1] for name in live if torch.equal(live[name], before[name])}
    assert {"body.6.weight", "body.6.bias", "unused.bias"} <= still
    assert not still & {"scale", "tiles.weight", "body.1.running_mean", "body.2.weight"}

    monkeypatch.setitem(sys.modules, "my_networks", None)  # so importing it fails
    assert_plays_as(load_bot(out), module, rules)
    exported = tmp_path / "exported.onnx"
    assert run(capsys, "export", out, "--format=onnx", "--out", exported, flags[0])[0] == 0
    assert_plays_as(load_bot(exported), module, rules)
    assert str(ROOT).encode() not in exported.read_bytes()


@pytest.fixture(scope="module")
def plain_run(tmp_path_factory):
    config = TrainingConfig(network=Plain, workers=1, tables=16, updates=2, evaluate_rounds=0)
    return RunFolder(train(config, tmp_path_factory.mktemp("plain"), progress=False).parent)


def test_weights_that_a_network_assigns_are_learnt(plain_run, tmp_path):
    plain = plain_run.read()
    train(plain.config.replace(network=Clamped), tmp_path, progress=False)
    clamped = RunFolder(tmp_path).read().tensors  # its bounds are never reached
    assert all(torch.equal(clamped[name], tensor) for name, tensor in plain.tensors.items())


@pytest.mark.parametrize("other", ["my_networks:Clamped", "others:Plain", Clamped, ""])
def test_a_run_does_not_resume_with_another_network(plain_run, other):
    bot = (plain_run.path / "bot.onnx").read_bytes()
    with pytest.raises(InvalidConfig, match="cannot change network from my_networks:Plain"):
        resume(plain_run.path, updates=1, network=other)
    assert (plain_run.path / "bot.onnx").read_bytes() == bot


def test_a_class_may_move_out_of_its_script_but_not_lose_a_layer(plain_run):
    checkpoint = plain_run.read()
    checkpoint.config = checkpoint.config.replace(network="__main__:Plain")
    assert checkpoint.extend(network=Plain).config.network is Plain
    fewer = {name: each for name, each in checkpoint.tensors.items() if "value" not in name}
    with pytest.raises(InvalidConfig, match=r"does not match .*value"):
        checkpoint.fill(fewer)


def test_a_checkpoint_of_any_size_and_type_is_read_back(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 100)
    kinds = torch.bfloat16, torch.float16, torch.float64, torch.bool, torch.int8
    tensors = {str(kind): torch.arange(3).to(kind) for kind in kinds}
    tensors |= {"one": torch.tensor(2.0), "empty": torch.zeros(0, 3)}
    RunFolder(tmp_path).write(Checkpoint(TrainingConfig(), tensors=tensors))
    torch.testing.assert_close(RunFolder(tmp_path).read().tensors, tensors)


def test_a_network_too_large_to_load_is_refused_before_it_trains(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "_MAX_WEIGHT_BYTES", 1000)
    with pytest.raises(InvalidConfig, match="make it smaller"):
        train(TrainingConfig(workers=1, tables=16), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_response_with_the_same_network_starts_level_with_the_bot(tmp_path, capsys):
    flags = "--network=my_networks:Plain", *SMALL
    assert run(capsys, "train", "--out", tmp_path, "--seed=3", *flags)[0] == 0
    still = "--with=learning_rate=0", "--with=muon_rate=0", "--rounds=200", "--json"
    assert json.loads(run(capsys, "exploit", tmp_path, *flags, *still)[1])["gain"] == 0


def test_the_transformer_script_trains_its_own_class_on_two_workers(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--updates=1", "--workers=2"])
    runpy.run_path(str(ROOT / "training" / "train_transformer.py"), run_name="__main__")
    assert "against greedy" in capsys.readouterr().out
    checkpoint = RunFolder(tmp_path).read()
    assert checkpoint.config.network == "__main__:Transformer"
    assert checkpoint.decisions > checkpoint.config.tables_played * checkpoint.config.steps


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--network=Plain"], "must be module:Class"),
        (["--network=my_networks:Absent"], "has no attribute 'Absent'"),
        (["--network=builtins:str"], "not a torch.nn.Module"),
        (["--network=my_networks:NoValue"], "must return logits (64, 51) and values (64,)"),
        (["--network=my_networks:Raises"], "my_networks.py, line"),
        (["--network=my_networks:Branches"], "torch.where in place of an if"),
        (["--network=my_networks:Remembers"], "has a memory"),
        (["--network=my_networks:Plain", "--rules=random"], "random mixes have many"),
        (["--network=my_networks:Plain", "--with=start_from=expert"], "has no checkpoint"),
        (["--network=my_networks:Plain", "--algo=maskable-ppo"], "network"),
    ],
)
def test_a_bad_network_is_refused_before_anything_is_written(tmp_path, capsys, arguments, message):
    small = [] if "--algo=maskable-ppo" in arguments else SMALL
    status, _, err = run(capsys, "train", "--out", tmp_path / "run", *arguments, *small)
    assert (status, message in err, (tmp_path / "run").exists()) == (2, True, False), err


def test_a_config_file_may_not_name_a_network(tmp_path):
    (path := tmp_path / "config.toml").write_text('network = "my_networks:Plain"')
    with pytest.raises(InvalidConfig, match="files may not run code"):
        TrainingConfig.from_file(path)
    assert TrainingConfig.from_file(path, network=Plain).network is Plain


def test_a_module_is_exported_for_the_version_that_it_reads(tmp_path):
    module = Plain(NetworkSpec.of("block", observation_version=2))
    export_onnx(module, tmp_path / "bot.onnx", rules="block", observation_version=2)
    assert module.training
    assert_plays_as(load_bot(tmp_path / "bot.onnx"), module, Rules.preset("block"))


def test_our_own_module_is_saved_and_exported(tmp_path):
    module = SymmetricNetwork(8, 1)
    module.save(tmp_path / "bot.safetensors")
    export_onnx(module, tmp_path / "bot.onnx", rules="all-fives")
    for name in ("bot.safetensors", "bot.onnx"):
        assert_plays_as(load_bot(tmp_path / name), module, Rules.preset("all-fives"))
