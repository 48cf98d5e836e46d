import json
import sys

import pytest
from helpers import random_play, run
from PIL import Image, ImageSequence

from domino_env import Rules
from domino_env.cli import games as command
from domino_env.render.scene import Replay

ROUND = {"deal": ["2-2", "1-0", "2-1", "0-0", "2-0", "1-1"], "moves": ["2-2", "2-1", "1-0"]}
RECORD = {"rules": {"max_pip": 2, "hand_size": 2}, "rounds": [ROUND, ROUND]}


@pytest.fixture
def record(tmp_path):
    path = tmp_path / "café game.json"
    path.write_text(json.dumps(RECORD), encoding="utf-16")
    return path


def test_jumping_to_a_step_gives_the_scene_that_walking_does():
    *_, game = random_play(Rules.preset("all-fives", target=60), 2)
    replay = Replay(game.record())
    steps = [(n, step) for n, size in enumerate(replay.lengths, 1) for step in range(size + 1)]
    scenes = list(replay.scenes(1, len(replay.lengths)))
    assert scenes == [replay.scene_at(*step) for step in steps]
    assert [scene.result for scene in scenes if scene.result] == game.results


def test_a_pipe_gets_every_step_and_no_round_that_is_not_recorded(capsys, record):
    status, out, _ = run(capsys, "replay", record)
    assert status == 0
    assert [out.count(f"Round {number}") for number in (1, 2, 3)] == [4, 4, 0]


def test_a_seat_sees_the_other_hand_only_at_the_end(capsys, record):
    _, out, _ = run(capsys, "replay", record, "--seat", 0, "--round", 2)
    assert (out.count("Round"), out.count("[0|0]")) == (4, 1)


def test_stepping_by_key(capsys, record, monkeypatch):
    keys, prompts = iter(["", "b", "b", "e", "", "q"]), []
    monkeypatch.setattr("builtins.input", lambda prompt: prompts.append(prompt) or next(keys))
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert run(capsys, "replay", record)[0] == 0
    assert [prompt.split()[1] for prompt in prompts] == ["0", "1", "0", "0", "3", "0"]


def test_gif(capsys, record, tmp_path):
    gif = tmp_path / "game.gif"
    assert run(capsys, "replay", record, "--gif", gif, "--round", 1, "--seconds", 0.5)[0] == 0
    with Image.open(gif) as image:
        durations = [frame.info["duration"] for frame in ImageSequence.Iterator(image)]
    assert durations == [500, 500, 500, 2500]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--round", 3], "from 1 to 2"),
        (["--seat", 2], "from 0 to 1"),
        (["--gif", "game.json"], "ends in .gif"),
        (["--gif", "game.gif", "--seconds", 0], "--seconds"),
        (["--gif", "game.gif"], "add --round"),
    ],
)
def test_mistakes(capsys, record, monkeypatch, options, cause):
    monkeypatch.chdir(record.parent)
    monkeypatch.setattr(command, "MAX_FRAMES", 7)
    status, _, err = run(capsys, "replay", record, *options)
    assert status == 2
    assert cause in err


def test_a_damaged_record_is_named_with_its_round_and_move(capsys, record):
    record.write_text(json.dumps(RECORD | {"rounds": [ROUND | {"moves": ["2-2", "0-0"]}]}))
    status, _, err = run(capsys, "replay", record)
    assert status == 2
    assert "café game.json: round 1, move 2" in err
