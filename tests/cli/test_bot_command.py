import json
import subprocess
import sys

import pytest
from helpers import run

from domino_env.play.advice import MAX_REQUEST_BYTES
from domino_env.server.schema import position_schema

HAND = ["6-4", "5-1", "3-3", "3-0", "2-1", "1-0", "0-0"]  # with one legal move
POSITION = position_schema()["examples"][0] | {"hand": HAND}
LINE = json.dumps(POSITION)
ANSWER = {"move": "6-4", "probabilities": {"6-4": 1.0}}


@pytest.fixture
def replies(capsys, monkeypatch, tmp_path):
    def ask(content, bot="greedy"):
        (tmp_path / "input").write_bytes(content)
        with (tmp_path / "input").open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            status, out, _ = run(capsys, "bot", bot)
        assert status == 0
        return [json.loads(line) for line in out.splitlines()]

    monkeypatch.syspath_prepend(tmp_path)
    return ask


def test_each_answer_comes_before_the_next_line_is_sent():
    command = [sys.executable, "-m", "domino_env", "bot", "expert"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bot:
        for _ in range(2):
            print(LINE, file=bot.stdin, flush=True)
            assert json.loads(bot.stdout.readline()) == ANSWER
    assert bot.returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_input_as_people_save_it(replies, encoding):
    assert replies(f"{LINE}\r\n\r\n{LINE}".encode(encoding)) == [ANSWER, ANSWER]


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        (b"{", "unreadable", "not valid JSON"),
        (b"\x80\xff", "unreadable", "not valid JSON"),
        (b"[" * 100_000, "unreadable", "nested"),
        (b" " * 3 * MAX_REQUEST_BYTES + b"1", "too_large", "larger than the limit"),
        ({"hand": ["6-4"] * 7}, "unreadable", "6-4 appears twice"),
        ({"hand": ["6-4"]}, "hand_size", "holds 7"),
        ({"moves": ["6-6", "5-1"]}, "no_such_end", "no end shows 5"),
        ({"moves": []}, "not_on_turn", "seat 0's turn"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_gets_an_error_and_the_next_an_answer(replies, line, code, cause):
    line = line if isinstance(line, bytes) else json.dumps(POSITION | line).encode()
    error, answer = replies(line + f"\n{LINE}\n".encode())
    assert cause in error["error"]
    assert error["code"] == code
    assert answer == ANSWER


def test_a_users_bot_may_print_and_fail(replies, tmp_path):
    source = "class Bot:\n    def choose(self, view):\n        print('hm')\n        return 'pass'"
    (tmp_path / "chatty.py").write_text(source)
    assert replies(LINE.encode(), "chatty:Bot") == [
        {"error": "the bot chose pass, which is not legal", "code": "bot_failed"}
    ]


def test_a_users_bot_cannot_reach_the_pipes(tmp_path):
    (tmp_path / "native.py").write_text(
        "import os\n"
        "os.write(1, b'loading ')\n"
        "class Bot:\n"
        "    def choose(self, view):\n"
        "        os.system('echo thinking; cat')\n"
        "        return view.legal_moves()[0]\n"
    )
    command = [sys.executable, "-m", "domino_env", "bot", "native:Bot"]
    lines = LINE + "\n" * 50_000 + LINE  # more than is read at once
    done = subprocess.run(command, input=lines, capture_output=True, text=True, cwd=tmp_path)
    assert [json.loads(line) for line in done.stdout.splitlines()] == [ANSWER, ANSWER]
    assert done.stderr == "loading thinking\nthinking\n"
