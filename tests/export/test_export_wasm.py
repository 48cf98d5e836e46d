"""`--format wasm`, as a native game would use it."""

import functools
import itertools
import random
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import wasmtime
from exporting import FLAT, python_move, require, write_random_bot
from helpers import ROOT, random_play, run
from starts import FOOT, STARTS

from domino_env import DominoError, Game, InvalidPosition, Move, PlayerView, Rules, Tile, load_bot
from domino_env._engine.events import COLUMNS, TYPES
from domino_env._engine.moves import MISPLAY, decode, encode
from domino_env._engine.refusals import CODES
from domino_env.bots import analyse
from domino_env.bots.loading import BUILT_IN
from domino_env.export import export_wasm
from domino_env.export.memory import NUMBERED_BOTS
from domino_env.networks.symmetric import Symmetric
from runtime import freshness

BLOCK = Rules.preset("block", target=30)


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
    assert freshness.DIGEST_FILE.read_text().strip() == freshness.digest(), "run make runtime"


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
        move = python_move("master:rollouts=30" if name == "master" else name, view, 7)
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


def test_one_seed_gives_each_position_luck_of_its_own(tmp_path):
    export_wasm("random", tmp_path / "bot.wasm", Rules(target=1000))
    module, firsts = start(tmp_path / "bot.wasm"), []
    module.new_game(0)
    while module.turn() >= 0 or module.next_round() >= 0:
        legal, move = listed(module.legal_move), module.choose(0, 1)
        assert module.choose(0, 1) == module.play(move)
        firsts += [move == legal[0]] * (len(legal) == 2)
    assert sum(firsts) / len(firsts) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("spec", ["{}", "master:rollouts=5,network={}"])
def test_a_bots_own_game_is_the_default(capsys, tmp_path, spec):
    rules = Rules.preset("block-partnership")
    bot = spec.format(write_random_bot(tmp_path / "bot", Symmetric(8, 1), rules))
    printed = run(capsys, "export", bot, "--format", "wasm", "--out", tmp_path / "bot.wasm")[1]
    assert "It is for block-partnership with 4 players." in printed
    module = start(tmp_path / "bot.wasm")
    module.new_game(1)
    assert listed(module.tile, 3) == [16 * high + low for high, low in Game(rules, 1).hands[3]]


def give(module, rules, position):
    """Pass a position or a snapshot to the module, and return the code of any refusal."""
    seat, rounds = position["seat"], position.get("round", 0)
    if "table" in position:
        module.snapshot_begin(seat, rounds)
    else:
        module.position_begin(seat, position["leader"], position["lead"] == "highest", rounds)
    by_call = {
        "position_move": [
            [number(rules, Move.parse(it))] for it in position.get("moves", position.get("table"))
        ],
        "position_allow": [[number(rules, Move.parse(it))] for it in position.get("allowed", [])],
        "position_tile": [[16 * low + high] for high, low in map(Tile.parse, position["hand"])],
        "position_score": enumerate(position.get("scores", [])),
        "snapshot_hand_size": enumerate(position.get("hand_sizes", [])),
        "snapshot_lacks": [
            (at, it) for at, each in enumerate(position.get("lacks", [])) for it in each
        ],
        "snapshot_laid_by": [[it] for it in position.get("laid_by", [])],
        "snapshot_mark": [[it] for it in position.get("marked", [])],
    }
    for call in (
        "position_due",
        "position_searched",
        "snapshot_drawn",
        "snapshot_duty",
        "snapshot_first_turn",
    ):
        if (value := position.get(call.partition("_")[2])) is not None:
            by_call[call] = [[rules.players if value == "m" else value]]
    if position.get("duty", 0) is None:
        by_call["snapshot_duty"] = [[-1]]
    if "table" in position and "lead" in position:
        by_call["snapshot_lead"] = [[position["lead"] == "highest"]]
    assert {getattr(module, call)(*each) for call, given in by_call.items() for each in given} == {
        0
    }
    return CODES[module.position_end()]


@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("all-fives", 3, target=60),
        Rules.preset("mexican-train", 3, target=2, engine_from="hands", last_double="cover"),
    ],
    ids=["all-fives", "mexican-train"],
)
def test_positions_and_snapshots_get_pythons_moves_and_causes(tmp_path, rules):
    export_wasm("expert", tmp_path / "bot.wasm", rules)
    module, rng, causes = start(tmp_path / "bot.wasm"), random.Random(0), set()
    for game in itertools.islice(random_play(rules, 0), 150):
        view = game.view(game.turn)
        some = list(map(str, view.legal_moves()))[1:] or ["draw"]
        changes = [{}, {}, {"allowed": some}, {"hand": ["1-0", *view.to_dict()["hand"][2:]]}]
        position = rng.choice([view.to_dict(), view.snapshot()]) | rng.choice(changes)
        causes.add(code := give(module, rules, position))
        try:
            view = PlayerView.from_dict(position)
        except InvalidPosition as error:
            assert (
                code == ("twice_in_hand" if "twice" in str(error) else error.code)
                or code == "hand_size"
            )
            assert (module.turn(), module.choose(0, 1)) == (-1, -1)
            continue
        assert (code, listed(module.legal_move)) == (
            "",
            [number(rules, it) for it in view.legal_moves()],
        )
        for bot, name in ((0, "expert"), (7, "club")) if view.on_turn else ():
            assert module.choose(bot, 1) == number(rules, python_move(name, view, 1))
        assert (module.play(module.legal_move(0)), module.next_round()) == (-1, -1)
    assert len(causes) > 2


@pytest.mark.parametrize("names", [("duty", "no duty"), ("closing pass",), ("allowed", "laid_by")])
def test_every_kind_of_start_gets_pythons_move(tmp_path, names):
    views = [PlayerView.from_dict(STARTS[name]) for name in names]
    export_wasm("expert", tmp_path / "bot.wasm", rules := views[0].rules)
    module = start(tmp_path / "bot.wasm")
    for view in views:
        assert give(module, rules, view.to_dict()) == ""
        assert listed(module.legal_move) == [number(rules, it) for it in view.legal_moves()]
        assert module.choose(0, 1) == number(rules, python_move("expert", view, 1))
    assert "duty" not in names or give(module, rules, FOOT) == "ambiguous"


def test_a_piece_out_of_range_spoils_its_position_and_no_later_one(tmp_path):
    export_wasm("club", tmp_path / "bot.wasm", "draw")
    module, view = start(tmp_path / "bot.wasm"), Game("draw", 0).view(Game("draw", 0).turn)
    assert (module.position_tile(0), CODES[module.position_end()]) == (-1, "unreadable")
    pieces = [
        name for name in vars(module) if re.match("position_(?!end|begin)|snapshot_(?!begin)", name)
    ]
    for name, far in itertools.product(pieces, (-2, 2**31 - 1)):
        module.snapshot_begin(0, 0) if "snapshot" in name else module.position_begin(0, 0, 0, 0)
        arguments = [far] * (2 if name.endswith(("score", "hand_size", "lacks")) else 1)
        assert (getattr(module, name)(*arguments), CODES[module.position_end()]) == (
            -1,
            "unreadable",
        )
    assert (module.position_begin(9, 0, 0, 0), CODES[module.position_end()]) == (-1, "unreadable")
    assert give(module, view.rules, view.to_dict()) == ""
    assert (module.choose(0, 1), module.analyse(1)) == (number(view.rules, *view.legal_moves()), -1)


def test_events_and_an_analysis_are_pythons(tmp_path):
    rules = Rules.preset("all-fives", target=60)
    export_wasm("expert", tmp_path / "bot.wasm", rules)
    module, game, told = start(tmp_path / "bot.wasm"), Game(rules, 1), []

    def listen():
        for index in range(len(listed(lambda at: module.event(0, at, 0)))):
            row = {name: module.event(0, index, at) for at, name in enumerate(COLUMNS)}
            told.append(
                row | {"type": list(TYPES)[row["type"]], "list": listed(module.event_figure, index)}
            )

    module.new_game(1)
    verdicts = analyse(game.view(game.turn), 1)
    assert module.analyse(1) == len(verdicts)
    for index, (move, verdict) in enumerate(verdicts.items()):
        first, *amounts = (module.verdict(index, field) for field in range(5))
        assert first == number(rules, move)
        wanted = verdict.value, verdict.cost, *verdict.cost_ci
        assert [each / 10_000 for each in amounts] == pytest.approx(wanted, abs=2e-3)
    listen()
    while not game.over:
        module.play(number(rules, game.play(game.legal_moves()[0])))
        listen()
        if module.next_round() >= 0:
            listen()
    for row, event in zip(told, game.events(0), strict=True):
        lists = [
            event[name]
            for name in ("hand_sizes", "ends", "counted", "pips", "scores")
            if name in event
        ]
        tile = int(event["tile"].replace("-", ""), 16) if "tile" in event else -1
        assert (row["type"], row["points"], row["tile"]) == (
            event["type"],
            event.get("points", -1),
            tile,
        )
        assert [row["list"]] == (lists or [[]])


@pytest.fixture(scope="module")
def run_c(tmp_path_factory):
    """Build a C program with a module for the block game, and give what it prints."""
    require(shutil.which("wasm2c") and shutil.which("cc"), "wasm2c or cc is missing: make browser")
    folder = tmp_path_factory.mktemp("native")
    export_wasm("master:rollouts=10", folder / "bot.wasm", BLOCK)
    subprocess.run(["wasm2c", "bot.wasm", "-o", "bot.c"], cwd=folder, check=True)
    subprocess.run(["cc", "-c", "bot.c"], cwd=folder, check=True)

    def run_c(source):
        (folder / "main.c").write_text(source)
        command = "cc", "-Wall", "-Werror", "main.c", "bot.o", "-lwasm-rt-impl", "-lm"
        subprocess.run(command, cwd=folder, check=True)
        return subprocess.check_output([folder / "a.out"], text=True).split()

    return run_c


def test_a_c_program_plays_through_wasm2c(run_c):
    *moves, winner = map(int, run_c(Path(__file__).with_name("play.c").read_text()))
    game, bot = Game(BLOCK, 5), load_bot("master:rollouts=10", 1)
    assert moves == [number(BLOCK, game.play(bot.choose(game.view(game.turn)))) for _ in moves]
    assert (game.over, game.winner) == (True, winner)


def test_a_c_program_keeps_a_game_of_its_own_and_asks_for_moves(run_c):
    printed = list(map(int, run_c(Path(__file__).with_name("own_game.c").read_text())))
    game = Game(BLOCK.replace(target=0), deals=[[divmod(tile, 16) for tile in printed[:28]]])
    moves, narrowed = (decode(2, move) for move in printed[28:]), 0
    while not game.over:
        doubles = [move for move in game.legal_moves() if move.tile and move.tile.is_double]
        narrowed += 0 < len(doubles) < len(game.legal_moves())
        assert game.play(next(moves)) in doubles or not doubles
    assert narrowed
    assert set(moves) <= {Move.PASS}


def test_the_manuals_c_runs(run_c):
    (example,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/exporting.md").read_text(), re.S)
    assert run_c(example) == ["3-5"]


def test_the_header_stands_alone_and_replaces_only_an_earlier_one(tmp_path):
    require(shutil.which("cc"), "cc is missing")
    _, header = export_wasm("club", tmp_path / "bot.wasm", "mexican-train").files
    subprocess.run(["cc", "-std=c99", "-pedantic", "-Werror", "-fsyntax-only", header], check=True)
    declared = set(re.findall(r" domino_(\w+)\(", header.read_text()))
    assert declared == set(vars(start(tmp_path / "bot.wasm")))
    header.write_text("// mine")
    with pytest.raises(DominoError, match="is not an earlier export"):
        export_wasm("club", tmp_path / "bot.wasm")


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
