"""Training on a GPU. These skip without one."""

import numpy as np
import pytest
import torch
from helpers import run

from domino_env import BatchGame, Game, load_bot
from domino_env.arena import compare
from domino_env.learn import SymmetricNetwork, TrainingConfig, resume, train
from domino_env.learn.runs import RunFolder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("preset", ["all-fives", "cross"])
def test_the_gpu_plays_the_experts_network_as_the_processor_does(preset):
    batch = BatchGame(preset, 64, 0)
    file = load_bot("expert").network.network_for([batch.rules])
    network = SymmetricNetwork(**vars(file.architecture)).requires_grad_(False).cuda()
    network.load_weights(file.weights)
    for _ in range(20):
        inputs = batch.observations, batch.masks
        expected = file.evaluate(*inputs)
        found = network(*(torch.tensor(each).cuda() for each in inputs))
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours.cpu(), theirs, atol=1e-3, rtol=1e-4)
        batch.step(expected[0].argmax(1))


def test_two_workers_learn_on_the_gpu_and_the_run_resumes_on_either_device(tmp_path):
    config = TrainingConfig(device="cuda", workers=2, updates=20, tables=256, opponents="past")
    bot = train(config, tmp_path, progress=False)
    (pair,) = compare([bot, "greedy"], rounds=4000, seed=1, workers=1, progress=False).pairs
    assert pair.points_ci[0] > 5
    for device in ("cpu", "cuda"):
        resume(tmp_path, device=device, updates=1, workers=1, progress=False)
    assert RunFolder(tmp_path).read().updates == 22


def test_a_users_network_learns_on_the_gpu(tmp_path):
    own = {"network": "my_networks:Plain", "games": ["mexican-train"], "opponents": "past"}
    config = TrainingConfig(**own, device="cuda", workers=1, updates=20, tables=256)
    bots = [train(config, tmp_path, progress=False), "random"]
    (pair,) = compare(bots, "mexican-train", rounds=4000, seed=1, workers=1, progress=False).pairs
    assert pair.points_ci[0] > 0


def test_maskable_ppo_trains_on_the_gpu(tmp_path, capsys):
    flags = "--algo=maskable-ppo", "--device=cuda", "--minutes=0.03"
    assert run(capsys, "train", *flags, "--out", tmp_path)[0] == 0
    game = Game("draw", 0)
    view = game.view(game.turn)
    assert load_bot(tmp_path).choose(view) in view.legal_moves()
