import numpy as np
import pytest
import torch

from domino_env import Rules
from domino_env.batch.runner import MatchRunner
from domino_env.features.observers import observer_for
from domino_env.learn import TrainingConfig
from domino_env.learn.models import make_model
from domino_env.learn.rollouts import sample_actions
from domino_env.networks.network import Known


def positions(rules, count):
    runner, random = MatchRunner(rules, count, seed=count), np.random.default_rng(0)
    runner.restart(runner.rows)
    for _ in range(8):
        runner.advance()
        _, masks = runner.observe(runner.rows)
        runner.play(runner.rows, (random.random(masks.shape) * masks).argmax(1))
    return Known.in_rows(runner.matches, runner.rows, rules.max_pip, rules.action_count)


@pytest.mark.parametrize(
    ("preset", "version", "width", "layers"),
    [
        ("draw", 1, 32, 2),
        ("all-fives", 1, 5, 1),
        ("all-fives", 2, 16, 0),
        ("dominican", 2, 1, 1),
        ("mexican-train", 2, 24, 3),
    ],
)
def test_compact_rows_give_what_whole_observations_do(preset, version, width, layers):
    rules = Rules.preset(preset)
    config = TrainingConfig(games=[rules], width=width, layers=layers, observation_version=version)
    model = make_model(config, torch.device("cpu"))
    parameters = dict(model.module.named_parameters())
    torch.manual_seed(0)
    for parameter in parameters.values():
        parameter.data += 0.1 * torch.randn_like(parameter)
    for count in (70, 1):
        known = positions(rules, count)
        observer = observer_for(rules, version)
        seen, masks = map(torch.from_numpy, (known.observations(observer), known.masks))
        row, action, *ours, _ = model.score(known.max_pip, model.inputs(known))
        logits, values = model.module(seen, masks)
        theirs = logits[row, action], values
        torch.testing.assert_close(tuple(ours), theirs, rtol=1e-4, atol=1e-4)
        pulls = [torch.randn_like(each) for each in theirs]
        got, wanted = (
            torch.autograd.grad(outputs, [*parameters.values()], pulls, materialize_grads=True)
            for outputs in (ours, theirs)
        )
        for name, one, other in zip(parameters, got, wanted, strict=True):
            assert (one - other).abs().max() <= 1e-4 * (1 + other.abs().max()), name


@pytest.mark.parametrize("preset", ["all-fives", "mexican-train"])
def test_the_policy_follows_the_weights_at_any_size_of_batch(preset, device):
    rules = Rules.preset(preset, target=0)
    model = make_model(TrainingConfig(games=[rules], device=device), torch.device(device))
    for count in (70, 1, 75, 70):  # a GPU pads the first and the third to one length
        for parameter in model.module.parameters():
            parameter.data += 0.03 * torch.randn_like(parameter)
        known = positions(rules, count)
        logits, values = model.policy()(known)
        with torch.no_grad():
            scores = model.score(rules.max_pip, list(map(model.send, model.inputs(known))))
        row, action, *expected = (each.cpu().numpy() for each in scores[:4])
        for ours, theirs in zip((logits[row, action], values), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-4)


def test_actions_are_sampled_by_the_softmax_over_the_legal_ones():
    logits = np.tile(np.log([1, 50, 2, 5], dtype=np.float32), (20_000, 1))
    masks = np.tile(np.int8([1, 0, 1, 1]), (20_000, 1))
    actions, log_probs = sample_actions(logits, masks, np.random.default_rng(0))
    chances = np.array([1, 0, 2, 5]) / 8
    assert np.bincount(actions) / len(actions) == pytest.approx(chances, abs=0.01)
    assert np.exp(log_probs) == pytest.approx(chances[actions], rel=1e-5)
