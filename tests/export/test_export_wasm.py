"""`--format wasm`, as a native game would use it."""

import functools
import itertools
import random
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import wasmtime
from exporting import FLAT, require, write_random_bot
from helpers import run

from domino_env import DominoError, Game, Rules, load_bot
from domino_env._engine.moves import MISPLAY, encode
from domino_env.bots.loading import BUILT_IN
from domino_env.export import export_wasm
from domino_env.export.memory import NUMBERED_BOTS
from runtime import freshness


@pytest.fixture(autouse=True)
def without_node(monkeypatch):
    monkeypatch.setattr("domino_env.export.wasm.has_node", lambda: False)


def start(path):
    """The calls of a module, which is given no import."""
    config = wasmtime.Config()
    config.wasm_relaxed_simd = config.wasm_simd = False  # not every runtime has vectors
    config.cranelift_opt_level = "none"
    store = wasmtime.Store(wasmtime.Engine(config))
    exports = wasmtime.Instance(store, wasmtime.Module.from_file(store.engine, path), []).exports(
        store
    )
    calls = {
        name: functools.partial(call, store) for name, call in exports.items() if callable(call)
    }
    return SimpleNamespace(**calls)


def listed(call, *arguments):
    return list(
        itertools.takewhile((-1).__ne__, (call(*arguments, at) for at in itertools.count()))
    )


def number(rules, move):
    return encode(rules, move) + MISPLAY * move.misplay


def test_the_built_modules_come_from_todays_sources():
    assert freshness.STAMP.read_text().strip() == freshness.digest(), "run make runtime"


def test_every_built_in_bot_has_a_number():
    assert set(NUMBERED_BOTS) == set(BUILT_IN) - {"expert-v1"}


@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("all-fives", 3, target=60, misplay="forced_pass"),
        Rules.preset("mexican-train", 4, target=2),
    ],
    ids=["all-fives", "mexican-train"],
)
def test_a_match_goes_as_in_python_whatever_else_is_tried(tmp_path, rules):
    export_wasm("master:rollouts=30", tmp_path / "bot.wasm", rules)
    module, rng = start(tmp_path / "bot.wasm"), random.Random(0)
    assert {module.turn(), module.legal_move(0), module.play(0), module.choose(0, 0)} == {-1}
    assert (module.next_round(), module.winner()) == (-1, -1)
    game, bots = Game(rules, 2**64 - 3), itertools.cycle(enumerate(("master", *NUMBERED_BOTS)))
    module.new_game(-3)
    while not game.over:
        view, rounds = game.view(game.turn), len(game.results)
        legal = [number(rules, move) for move in view.legal_moves()]
        assert (module.turn(), listed(module.legal_move)) == (game.turn, legal)
        assert listed(module.tile, view.seat) == [16 * high + low for high, low in view.hand]
        assert listed(module.open_end) == list(view.trains or view.ends)
        assert listed(module.marked) == [seat in view.marked for seat in range(rules.players)]
        assert (listed(module.score), module.boneyard()) == (game.scores, view.boneyard)

        far = rng.choice([-1, -(2**31), 2**31 - 1, 400, 2**20 + legal[0]])
        calls = module.legal_move, module.score, module.marked, module.open_end
        assert {call(far) for call in calls} | {module.tile(far, 0), module.tile(0, far)} == {-1}
        assert {module.choose(far, 0), module.next_round()} == {-1}
        assert {module.play(move) for move in (far, 0x0DD, 0xF00, 4097, MISPLAY + legal[0])} == {-1}

        bot, name = next(bots)
        move = load_bot(name, 7, **{"rollouts": 30} if name == "master" else {}).choose(view)
        assert module.choose(bot, 7) == number(rules, move), name
        if rules.misplay == "forced_pass" and rng.random() < 0.2:
            move = move.parse(rng.choice(view.hand))
        try:
            made = number(rules, game.play(move))
        except DominoError:
            made = -1
        assert module.play(number(rules, move)) == made
        if len(game.results) > rounds:
            assert (module.turn(), module.legal_move(0), module.choose(0, 0)) == (-1, -1, -1)
            assert module.next_round() == (-1 if game.over else len(game.results))
    assert (module.winner(), listed(module.score)) == (game.winner, game.scores)


def test_a_users_bot_samples_at_its_temperature_and_brings_no_expert(tmp_path):
    bot = write_random_bot(tmp_path / "bot.safetensors", FLAT)
    export_wasm(f"{bot}:temperature=2", tmp_path / "bot.wasm", Rules(first_lead="first_seat"))
    module = start(tmp_path / "bot.wasm")
    module.new_game(1)
    assert {module.choose(0, seed) for seed in range(200)} == set(listed(module.legal_move))
    assert [module.choose(bot, 0) < 0 for bot in range(1, 10)] == [False] * 7 + [True] * 2


def test_a_c_program_plays_through_wasm2c(tmp_path):
    require(shutil.which("wasm2c") and shutil.which("cc"), "wasm2c or cc is missing: make browser")
    rules = Rules.preset("draw", target=30)
    export_wasm("master:rollouts=10", tmp_path / "bot.wasm", rules)
    subprocess.run(["wasm2c", "bot.wasm", "-o", "bot.c"], cwd=tmp_path, check=True)
    sources = Path(__file__).with_name("play.c"), "bot.c"
    subprocess.run(["cc", "-I.", *sources, "-lwasm-rt-impl", "-lm"], cwd=tmp_path, check=True)
    *moves, winner = map(int, subprocess.check_output([tmp_path / "a.out"]).split())
    game, bot = Game(rules, 5), load_bot("master:rollouts=10", 1)
    assert moves == [number(rules, game.play(bot.choose(game.view(game.turn)))) for _ in moves]
    assert (game.over, game.winner) == (True, winner)


def test_the_command_checks_in_node_and_replaces_only_an_earlier_export(
    capsys, monkeypatch, tmp_path
):
    require(shutil.which("node"), "Node is not installed")
    arguments = "export", "expert", "--format", "wasm", "--rules", "cross", "--out"
    assert "Install Node" in run(capsys, *arguments, tmp_path / "bot.wasm")[1]
    monkeypatch.undo()
    assert "matches expert on 400 positions" in run(capsys, *arguments, tmp_path / "bot.wasm")[1]
    (tmp_path / "other.wasm").write_bytes(wasmtime.wat2wasm("(module)"))
    assert "is not an earlier export" in run(capsys, *arguments, tmp_path / "other.wasm")[2]
    assert "does not end in .wasm" in run(capsys, *arguments, tmp_path / "bot")[2]
