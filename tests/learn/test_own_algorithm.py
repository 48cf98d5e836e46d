"""The scripts with a loop of their own, and the one that seats a chat model."""

import json
import re
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from helpers import ROOT

from domino_env import BatchGame, load_bot
from domino_env.cli import main

MONTE_CARLO = str(ROOT / "training" / "train_deep_monte_carlo.py")
CLONING = str(ROOT / "training" / "train_behaviour_cloning.py")


@pytest.fixture
def run(monkeypatch, capsys):
    def output_of(script, *arguments):
        monkeypatch.setattr(sys, "argv", [*map(str, (script, *arguments))])
        runpy.run_path(str(script), run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_deep_monte_carlo_credits_each_decision_with_its_own_seats_round():
    script = runpy.run_path(MONTE_CARLO)
    games = BatchGame("block", 1, 0, reward="points", target=0)
    player = script["Player"](games.observations.shape[1], games.masks.shape[1])
    game = games.game(0)
    _, actions, returns = script["play"](games, player, np.random.default_rng(0))
    seats = []
    for action in actions.flip(0).tolist():
        if not game.over:
            seats.append(game.turn)
            game.play(game.view(game.turn).move(action))
    expected = [game.scores[seat] - game.scores[1 - seat] for seat in seats]
    assert any(expected)
    assert (returns.flip(0)[: len(seats)] * script["POINTS_UNIT"]).tolist() == pytest.approx(
        expected
    )


def test_deep_monte_carlo_runs(run):
    assert "against greedy" in run(MONTE_CARLO, "--updates", 2, "--games", 32, "--rounds", 100)


def test_behaviour_cloning_learns_the_moves_of_a_dataset(run, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["dataset", "greedy", "--rounds", "1000", "--seed", "0", "--out", str(tmp_path)])
    output = run(CLONING, tmp_path, "--epochs", 4, "--rounds", 100)
    agreements = list(map(float, re.findall(r"agreed with ([\d.]+)%", output)))
    assert agreements[-1] > agreements[0] > 60


def test_a_recurrent_policy_trains_through_whole_rounds_and_exports(run, tmp_path):
    path, out = ROOT / "training" / "train_recurrent.py", tmp_path / "bot.onnx"
    script, games = runpy.run_path(str(path)), BatchGame("draw", 8, 0, reward="points", target=0)
    network = script["Recurrent"](games.observations.shape[1], games.masks.shape[1])
    script["loss_of_rounds"](games, network).backward()
    assert network.remember.weight_hh.grad.any()  # which only a state from an earlier turn gives
    assert "against greedy" in run(path, "--minutes=0.002", "--rounds=20", "--out", out)
    assert load_bot(out).blank_memory.shape == (script["WIDTH"],)


def test_the_search_of_expert_iteration_improves_on_its_network(run, tmp_path):
    path = ROOT / "training" / "train_expert_iteration.py"
    output = run(path, tmp_path / "run", "--iterations=1", "--steps=1", "--rounds=200")
    network, search, *later = map(float, re.findall(r": (\S+) ±", output))
    assert (search > network + 2, len(later)) == (True, 2), output


class Chat(BaseHTTPRequestHandler):
    """It repeats the prompt, which names the legal moves. Every third time it only chats."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body["model"]))
        reply = body["messages"][0]["content"] if len(self.server.requests) % 3 else "Nice day!"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

    def log_message(self, *_):
        pass


def test_a_chat_model_is_seated_and_its_bad_replies_are_counted(run, monkeypatch):
    monkeypatch.setenv("CHAT_API_KEY", "secret")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1/"
        script = ROOT / "training" / "compare_chat_model.py"
        output = run(script, address, "echo", "--rounds=20", "--at-once=1")
        server.shutdown()
    assert set(server.requests) == {("/v1/chat/completions", "Bearer secret", "echo")}
    asked = len(server.requests)
    assert f"{asked // 3 / asked:.1%}" in output
