"""The folder that a JavaScript export writes."""

import json
import re
import subprocess

import pytest
from exporting import FLAT, JS, ask, require_node, require_package, write_random_bot
from helpers import ROOT, run

from domino_env import DominoError, InvalidBot, __version__
from domino_env._util.files import write_atomically
from domino_env.export import export_js, lineup
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.options import OPTIONS

TYPED = """
import { Game, InvalidPosition, analyse, choose, type Position, type Rules } from "domino-env-bot";
import type { GameEvent } from "domino-env-bot";

const rules: Rules = { preset: "draw", layout: "line", target: 0 };
const game = new Game(rules, { seed: 1 });
const position: Position = game.position(game.turn);
const costs: number[] = Object.values(analyse(position)).map(({ costCi }) => costCi[1]);
while (!game.over) game.play(choose(game.position(game.turn), { bot: "master", seed: 1 }));
console.log(Game.fromRecord(game.record()).results[0].ending, costs[0], InvalidPosition.name);
// @ts-expect-error
const wrong: Rules = { layout: "circle" };

type Of<Type> = Extract<GameEvent, { type: Type }>;
const played = game.events(0, 1).filter((event): event is Of<"play"> => event.type === "play");
const shown: [Of<"play">, Of<"mark">, Extract<GameEvent, { reason: "penalty" }>] = [
  { ...played[0], type: "play", tile: played[0].move },
  { type: "mark", round: 0, seat: 0 },
  { type: "score", round: 0, side: 0, points: 1, reason: "penalty" },
];
const isInDoubt = (error: InvalidPosition) => error.code === "ambiguous";
// @ts-expect-error
const isMisspelt = (error: InvalidPosition) => error.code === "ambigous";
"""


@pytest.fixture
def without_node(monkeypatch):
    """Its check would only slow these tests down."""
    monkeypatch.setenv("PATH", "")


def output(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_npm_installs_it_and_it_passes_strict_typescript_and_bundles(tmp_path):
    require_package("typescript")
    require_package("esbuild")
    export_js("expert", tmp_path / "bot", "draw")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    output("npm", "install", "--offline", "--no-audit", "--install-links", "./bot", cwd=tmp_path)
    package = json.loads((tmp_path / "node_modules/domino-env-bot/package.json").read_text())
    assert package["version"] == __version__

    tools = JS / "node_modules" / ".bin"
    (tmp_path / "game.ts").write_text(TYPED)
    options = "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"
    output(tools / "tsc", *options, "game.ts", cwd=tmp_path)
    # An iife cannot hold a top-level await, and the bundle lies where no file of the export does.
    options = "--bundle", "--minify", "--format=iife", "--outfile=out/game.cjs"
    output(tools / "esbuild", "game.ts", *options, cwd=tmp_path)
    assert output("node", "out/game.cjs", cwd=tmp_path).split()[0] in ("out", "blocked")

    (tmp_path / "old.cjs").write_text('import("domino-env-bot").then((it) => console.log(it.Game))')
    assert "Game" in output("node", "old.cjs", cwd=tmp_path)

    (example,) = re.findall(r"```js\n(.*?)```", (tmp_path / "bot/README.md").read_text(), re.S)
    assert re.fullmatch(
        r"\[ \d+, \d+ \] \d\n", output("node", "--input-type=module", "-e", example, cwd=tmp_path)
    )


def test_the_manuals_javascript_runs(expert):
    examples = re.findall(r"```js\n(.*?)```", (ROOT / "docs/exporting.md").read_text(), re.S)
    assert examples
    for example in examples:
        code = example.replace('"./bot/bot.mjs"', '"./bot.mjs"')
        output("node", "--input-type=module", "--eval", code, cwd=expert)


def test_the_type_declarations_cover_every_export_member_and_rule(expert):
    declared = (expert / "bot.d.mts").read_text()
    asked = "(_, bot) => [Object.keys(bot), Object.getOwnPropertyNames(bot.Game.prototype)]"
    ((exports, members),) = ask(expert, asked)
    assert sorted(re.findall(r"export (?:function|class) (\w+)", declared)) == exports
    game = declared.partition("export class Game")[2].partition("\n}")[0]
    assert set(re.findall(r"^  (?:readonly )?(\w+)[(:]", game, re.M)) == set(members)
    for name in OPTIONS:
        assert f"  {name}?: {' | '.join(map(json.dumps, OPTIONS[name].choices))}" in declared


def test_the_code_names_no_option_but_those_that_shape_its_text():
    code = "".join(path.read_text() for path in (ROOT / "runtime" / "js").glob("*.mjs"))
    named = {name for name in OPTIONS if re.search(rf"(rules|options)\.{name}\b", code)}
    assert named == {"players", "max_pip", "hand_size", "layout", "engine", "target"}


def test_the_example_is_under_a_hundred_lines(expert):
    assert sum(len(path.read_text().splitlines()) for path in expert.glob("example*")) < 100


@pytest.mark.parametrize("game", ["cross", "mexican-train", "chicken-foot", "muggins", "dominican"])
def test_the_expert_for_one_game_is_under_a_megabyte_and_a_half(tmp_path, without_node, game):
    exported = export_js("expert", tmp_path, game)
    assert (exported.runtime, exported.positions) == (None, 0)
    assert sum(path.stat().st_size for path in exported.files) < 1_500_000


def test_two_presets_and_one_bot_are_under_two_megabytes(tmp_path, without_node):
    exported = export_js("expert", tmp_path, ["all-fives", "dominican"])
    assert sum(path.stat().st_size for path in exported.files) < 2_000_000


def test_a_package_holds_several_bots_and_games_and_each_network_once(capsys, tmp_path):
    require_node()
    mine = write_random_bot(tmp_path / "mine", FLAT)
    guide = write_random_bot(tmp_path / "guide", Symmetric(8, 1))
    bots = (
        "expert",
        "gentle=expert:temperature=2",
        f"mine={mine}",
        f"deep=master:rollouts=20,network={guide}",
    )
    arguments = "--rules", "draw", "--rules", "cross", "--format", "js", "--out", tmp_path / "bot"
    status, printed, _ = run(capsys, "export", *bots, *arguments)
    assert (status, "matches the bots on 1250 positions" in printed) == (0, True)
    assert (tmp_path / "bot/weights.mjs").read_text().count('"objectives"') == 4
    asked = """([rules, bot], { Game, choose }) => {
      const game = new Game(rules);
      return game.legalMoves().includes(choose(game.position(game.turn), { bot }));
    }"""
    played = [["cross", "gentle"], ["draw", "mine"], ["cross", "master"]]
    *answers, misfit, other = ask(
        tmp_path / "bot", asked, [*played, ["cross", "mine"], ["block", "gentle"]]
    )
    assert answers == [True] * 3
    assert misfit["code"] == other["code"] == "other_game"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("club club --format js", "two bots are called 'club'"),
        ("club a=casual a=greedy --format js", "two bots are called 'a'"),
        ("master:model=greedy --format js", "leave model out"),
        ("expert-v1 --set capicua=25 --format js", "cannot show capicua"),
        ("club casual --format wasm", "wasm holds one unnamed bot and one game"),
        ("expert --rules draw --rules cross --format onnx", "onnx holds one unnamed bot"),
    ],
)
def test_bots_and_games_that_make_no_package_are_refused(capsys, tmp_path, arguments, cause):
    assert cause in run(capsys, "export", *arguments.split(), "--out", tmp_path / "bot")[2]


def test_the_command_says_what_it_checked(capsys, tmp_path):
    require_node()
    status, out, _ = run(
        capsys, "export", "expert", "--format", "js", "--rules", "cross", "--out", tmp_path
    )
    assert (status, "In Node it matches expert on 400 positions" in out) == (0, True)


@pytest.mark.parametrize("bot", ["expert", "heuristic"])
def test_an_export_that_differs_from_its_source_is_not_written(tmp_path, monkeypatch, bot):
    require_node()
    monkeypatch.setattr(lineup, "INPUTS", {1: lineup.INPUTS[1]._replace(fives=0)})
    monkeypatch.setattr(
        lineup.Lineup, "python_move", lambda _, name, view, seed: view.legal_moves()[0]
    )
    with pytest.raises(InvalidBot, match="differ from the bot's"):
        export_js(bot, tmp_path / "bad", "draw")
    assert not (tmp_path / "bad").exists()


def test_only_an_earlier_export_is_replaced(tmp_path, without_node):
    bot = write_random_bot(tmp_path / "bot.safetensors", FLAT)
    assert export_js(bot, tmp_path) == export_js(bot, tmp_path)
    (tmp_path / "game.mjs").write_text("mine")
    with pytest.raises(DominoError, match=r"game\.mjs of its own"):
        export_js(bot, tmp_path)
    with pytest.raises(DominoError, match="cannot export into"):
        export_js(bot, tmp_path / "game.mjs")
    assert (tmp_path / "game.mjs").read_text() == "mine"


def test_a_folder_keeps_its_own_package_and_readme(tmp_path, without_node):
    own = {"package.json": '{"name": "my-game"}', "README.md": "My game"}
    for name, text in own.items():
        (tmp_path / name).write_text(text)
    written = {path.name for path in export_js("club", tmp_path).files}
    assert "Game" in (tmp_path / "bot.mjs").read_text()
    assert {name: (tmp_path / name).read_text() for name in own.keys() - written} == own


@pytest.mark.parametrize("written", [1, 6])
def test_an_interrupted_export_can_be_run_again(tmp_path, monkeypatch, without_node, written):
    def interrupted(path, text):
        if len(list(tmp_path.iterdir())) == written:
            raise KeyboardInterrupt
        write_atomically(path, text)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("domino_env.export.checking.write_atomically", interrupted)
        export_js("club", tmp_path)
    assert export_js("club", tmp_path).files == tuple(sorted(tmp_path.iterdir()))


@pytest.mark.parametrize("kind", ["js", "site", "wasm"])
def test_an_export_that_cannot_be_written_says_why(capsys, tmp_path, kind):
    resource = pytest.importorskip("resource")
    arguments = "export", "club", "--rules=draw", "--format", kind, "--out", tmp_path / f"a.{kind}"
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, limits[1]))
    try:
        status, _, err = run(capsys, *arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, "File too large" in err) == (2, True)


def test_names_alone_do_not_make_a_folder_an_export(tmp_path):
    for name in ("bot.mjs", "weights.mjs"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(DominoError, match=r"\.mjs of its own"):
        export_js("expert", tmp_path)


@pytest.mark.parametrize(
    ("bot", "kind", "cause"),
    [("greedy", "onnx", "not a plain network"), ("expert", "onx", "did you mean 'onnx'")],
)
def test_the_command_explains_what_it_cannot_export(capsys, tmp_path, bot, kind, cause):
    status, _, err = run(capsys, "export", bot, "--format", kind, "--out", tmp_path / "out.onnx")
    assert (status, cause in err) == (2, True)


def test_a_bot_written_in_python_is_refused(tmp_path):
    class Mine(lineup.SearchBot):
        name = "mine"

    with pytest.raises(InvalidBot, match="mine is Python code"):
        export_js(Mine(), tmp_path)
