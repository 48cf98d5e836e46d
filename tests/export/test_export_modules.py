"""A user's torch module on its way to ONNX."""

import json

import numpy as np
import pytest
import torch
from exporting import as_round, assert_ignores_the_score, graph_of, last_tiles
from helpers import DATA
from torch import nn

from domino_env import Game, InvalidBot, Rules, load_bot
from domino_env.export import export_js, export_onnx, export_site, export_wasm
from domino_env.export.checking import inputs_of, sample_views
from domino_env.export.modules import TorchNetwork, tensors_of
from domino_env.export.onnx import seal
from domino_env.features.observers import observer_for
from domino_env.learn import NetworkSpec

EXAMPLES = inputs_of(sample_views(Rules(), 8))


class Net(nn.Module):
    def __init__(self, version=1):
        super().__init__()
        torch.manual_seed(0)
        spec = NetworkSpec.of("draw", version)
        self.body, self.head = nn.Linear(spec.observation_size, 8), nn.Linear(8, spec.actions + 1)

    def forward(self, observations, masks):
        outputs = self.head(self.change(self.body(observations)))
        return outputs[:, 1:], outputs[:, 0]

    def change(self, hidden):
        return hidden


class Remembers(Net):
    memory = 0

    def change(self, hidden):
        self.memory = self.memory / 2 + hidden.detach()
        return self.memory


class Noisy(Net):
    def change(self, hidden):
        return nn.functional.dropout(hidden)


class Centres(Net):
    def change(self, hidden):
        return hidden - hidden.mean(0)


class Clamps(Net):
    def __init__(self):
        super().__init__()
        self.register_buffer("scale", torch.full((1,), 0.5, dtype=torch.bfloat16))

    def change(self, hidden):
        self.head.weight.data = self.head.weight.data.clamp(-0.1, 0.1)
        return hidden * self.scale.float()


class RoundsOnItsDevice(Net):
    """Stands in for a module on a GPU, whose arithmetic is coarser until it is moved."""

    def __init__(self):
        super().__init__()
        self.register_buffer("away", torch.zeros(1, device="meta"))

    def cpu(self):
        self.away = None
        return self

    def change(self, hidden):
        return hidden if self.away is None or torch.compiler.is_exporting() else hidden * 1.01


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(Remembers, "keeps state between calls"), (Noisy, "is random"), (Centres, "mixes the rows")],
)
def test_a_module_that_no_graph_can_match_is_refused_with_the_cause(tmp_path, kind, cause):
    with pytest.raises(InvalidBot, match=f"{kind.__name__} {cause}"):
        export_onnx(kind(), tmp_path / "a.onnx")


def test_a_module_on_another_device_is_checked_as_a_copy_on_the_cpu(tmp_path):
    module = RoundsOnItsDevice()
    module.cached = module.body.weight * 2  # which `deepcopy` alone refuses
    assert export_onnx(module, tmp_path / "a.onnx").largest_difference < 1e-5
    assert module.away.is_meta


def test_a_module_may_assign_to_its_weights_and_have_a_bfloat16_buffer(tmp_path):
    assert export_onnx(Clamps(), tmp_path / "a.onnx").largest_difference < 1e-5


def test_a_compiled_module_is_exported_without_compiling_it(tmp_path):
    def backend(*_):
        raise AssertionError

    module = Net()
    export_onnx(torch.compile(module, backend=backend), tmp_path / "a.onnx")
    wanted = TorchNetwork(module, Rules(), observer_for(Rules())).evaluate(*EXAMPLES)[0]
    assert np.abs(load_bot(tmp_path / "a.onnx").evaluate(*EXAMPLES)[0] - wanted).max() < 1e-5


def test_a_run_writes_the_newest_weights_of_compiled_parts_for_all_its_games():
    module = Net()
    module.body = torch.compile(module.body, backend="eager")
    compiled = torch.compile(module, backend="eager")
    network = TorchNetwork(compiled, Rules(), observer_for(Rules()), ("points",))
    network.to_onnx(*EXAMPLES)
    for tensor in tensors_of(module).values():
        tensor.mul_(2)
    exported = seal(network.to_onnx(*EXAMPLES), network, Rules(), Rules.preset("cross", max_pip=6))
    assert np.abs(exported.evaluate(*EXAMPLES)[0] - network.evaluate(*EXAMPLES)[0]).max() < 1e-4
    assert_ignores_the_score(exported.evaluate, Rules(), 1)
    assert not exported.misfit(Rules.preset("cross", max_pip=6))
    assert "it is for a game with draw = forced, not none" in exported.misfit(Rules(draw="none"))


def test_a_module_that_is_exported_for_single_rounds_never_sees_the_match(tmp_path):
    rules = last_tiles()[0].rules
    export_onnx(Net(2), tmp_path / "a.onnx", rules.replace(target=0), observation_version=2)
    assert_ignores_the_score(graph_of(tmp_path / "a.onnx"), rules, 2)
    bot = load_bot(tmp_path / "a.onnx")
    for view in last_tiles():
        assert bot.probabilities(view) == bot.probabilities(as_round(view))


class Recurrent(Net):
    def __init__(self):
        super().__init__()
        self.cell, self.initial_state = nn.GRUCell(8, 8), nn.Parameter(torch.randn(8))

    def forward(self, observations, masks, states):
        states = self.cell(self.body(observations), states)
        outputs = self.head(states)
        return outputs[:, 1:], outputs[:, 0], states


def test_a_module_with_memory_plays_from_its_file_as_it_does_in_torch(tmp_path):
    module = Recurrent()
    path, beside = export_onnx(module, tmp_path / "a.onnx").files
    about = json.loads(beside.read_text())
    assert (about["format"], about["initial_state"]) == (4, module.initial_state.tolist())
    assert about["inputs"]["state"] == about["outputs"]["next_state"]
    vector = about["test_vectors"][-1]
    given = (np.array([vector[name]], port["type"]) for name, port in about["inputs"].items())
    assert vector["state"] != about["initial_state"]
    assert graph_of(path)(*given)[2][0] == pytest.approx(vector["next_state"], abs=1e-5)

    bot, game, forgetful = load_bot(path), Game("draw", 0), 0
    players = [bot.start(game.rules, seat) for seat in range(2)]
    states = [module.initial_state[None]] * 2
    while not game.over:
        view = game.view(game.turn)
        seen, mask = map(torch.tensor, inputs_of([view]))
        logits, _, states[view.seat] = module(seen, mask, states[view.seat])
        move = game.play(players[view.seat].choose(view))
        assert view.action(move) == logits.masked_fill(mask == 0, -1e9).argmax()
        forgetful += move != bot.start(game.rules, view.seat).choose(view)
    assert forgetful


def test_a_stored_file_with_memory_needs_states_and_goes_only_where_they_do(tmp_path):
    bot = load_bot(DATA / "formats" / "bot-4.onnx")
    inputs = inputs_of(sample_views(bot.own_rules, 3), bot.features)
    first = np.tile(bot.initial_state, (3, 1))
    actions, states = bot.choose_batch(*inputs, first)
    assert inputs[1][range(3), actions].all()
    assert (states.shape, states.dtype, (states == first).any()) == ((3, 4), np.float32, False)
    for wrong, cause in (((), "none were given"), ((first[:2],), r"\(3, 4\), not \(2, 4\)")):
        with pytest.raises(InvalidBot, match=f"bot-4.onnx: .* has memory.*{cause}"):
            bot.evaluate(*inputs, *wrong)
    export_onnx(bot, tmp_path / "again.onnx")
    assert (load_bot(tmp_path / "again.onnx").evaluate(*inputs, first)[2] == states).all()
    for export in (export_js, export_site, export_wasm):
        with pytest.raises(InvalidBot, match=r"has a memory.* as ONNX"):
            export(bot, tmp_path / "a.wasm")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"initial_state": torch.zeros(2, 8)}, "initial_state of Mine must be one vector"),
        ({"initial_state": "zeros"}, "must be one vector"),
        ({}, "Mine raised TypeError"),
        ({"forward": lambda self, *it: Net.forward(self, *it[:2])}, r"states \(64, 8\) .* none"),
    ],
)
def test_a_memory_of_the_wrong_shape_is_refused(tmp_path, changes, cause):
    with pytest.raises(InvalidBot, match=cause):
        kind = type("Mine", (Net,), {"initial_state": np.zeros(8)} | changes)
        export_onnx(kind(), tmp_path / "a.onnx")
