"""Training on the processor and, where there is one, on a GPU."""

import dataclasses

import numpy as np
import pytest
import torch
from helpers import run

from domino_env import BatchGame, Game, load_bot
from domino_env.arena import compare
from domino_env.learn import SymmetricNetwork, TrainingConfig, resume, rollouts, train
from domino_env.learn.ppo import find_device
from domino_env.learn.process_group import ProcessGroup, learners_for
from domino_env.learn.runs import Checkpoint, RunFolder
from domino_env.learn.trainer import Trainer


@pytest.mark.parametrize("preset", ["all-fives", "cross"])
def test_torch_plays_the_experts_network_as_compiled_code_does(preset, device):
    batch = BatchGame(preset, 64, 0)
    file = load_bot("expert").network.network_for([batch.rules])
    file = dataclasses.replace(file, objectives=("equity",))  # so that it too is shown the score
    network = SymmetricNetwork(**vars(file.architecture)).requires_grad_(False).to(device)
    network.load_weights(file.weights)
    for _ in range(20):
        inputs = batch.observations, batch.masks
        expected = file.evaluate(*inputs)
        found = network(*(torch.tensor(each, device=device) for each in inputs))
        for ours, theirs in zip(found, expected, strict=True):
            np.testing.assert_allclose(ours.cpu(), theirs, atol=1e-3, rtol=1e-4)
        batch.step(expected[0].argmax(1))


def test_two_workers_learn_and_the_run_resumes_on_either_device(tmp_path, device):
    config = TrainingConfig(
        device=device, workers=2, width=16, updates=20, tables=128, opponents="past"
    )
    bot = train(config.replace(evaluate_rounds=0), tmp_path, progress=False)
    (pair,) = compare([bot, "greedy"], rounds=4000, seed=1, workers=1, progress=False).pairs
    assert pair.points_ci[0] > 5
    for other in ("cpu", device):
        resume(tmp_path, device=other, updates=1, workers=1, progress=False)
    assert RunFolder(tmp_path).read().updates == 22


def test_a_users_network_learns(tmp_path, device):
    own = {"network": "my_networks:Plain", "games": ["mexican-train"], "opponents": "past"}
    config = TrainingConfig(**own, device=device, workers=1, updates=20, tables=256)
    bots = [train(config.replace(evaluate_rounds=0), tmp_path, progress=False), "random"]
    (pair,) = compare(bots, "mexican-train", rounds=2000, seed=1, workers=1, progress=False).pairs
    assert pair.points_ci[0] > 0


def test_maskable_ppo_trains(tmp_path, capsys, device):
    flags = "--algo=maskable-ppo", f"--device={device}", "--minutes=0.02"
    assert run(capsys, "train", *flags, "--out", tmp_path)[0] == 0
    game = Game("draw", 0)
    view = game.view(game.turn)
    assert load_bot(tmp_path).choose(view) in view.legal_moves()


@pytest.mark.parametrize("network", ["", "my_networks:Plain"])
def test_threads_change_nothing_in_what_is_played(network, device, monkeypatch):
    monkeypatch.setattr(rollouts, "_TABLES_A_GROUP", 16)
    config = TrainingConfig(network=network, device=device, tables=60, opponents="past")
    played = []
    for threads in (1, 3):
        trainer = Trainer(Checkpoint(config), ProcessGroup())
        trainer._collector._threads = threads
        experiences, _ = trainer._collector.play(trainer.model.policy(), 0)
        played.append([each.columns["actions"] for each in experiences])
    assert len(played[0]) == 4
    np.testing.assert_equal(*played)


def test_a_gpu_gets_one_process_and_many_tables_unless_told_otherwise():
    assert (learners_for(0, on_gpu=True), learners_for(3, on_gpu=True)) == (1, 3)
    settings = {}, {"device": "cuda"}, {"device": "cuda", "steps": 64}, {"tables": 9}
    assert [TrainingConfig(**each).tables_played for each in settings] == [1024, 65536, 16384, 9]


def test_each_rank_takes_its_own_gpu(monkeypatch):
    taken = []
    monkeypatch.setenv("LOCAL_RANK", "5")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "set_device", taken.append)
    assert (find_device("cuda").index, taken) == (1, [1])
