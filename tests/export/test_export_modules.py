"""A user's torch module on its way to ONNX."""

import numpy as np
import pytest
import torch
from exporting import assert_ignores_the_score
from torch import nn

from domino_env import InvalidBot, Rules, load_bot
from domino_env.export import export_onnx
from domino_env.export.checking import inputs_of, sample_views
from domino_env.export.modules import TorchNetwork, tensors_of
from domino_env.export.onnx import seal
from domino_env.features.observers import observer_for
from domino_env.learn import NetworkSpec

EXAMPLES = inputs_of(sample_views(Rules(), 8))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        spec = NetworkSpec.of("draw")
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
