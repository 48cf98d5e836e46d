"""The processor time of every public call, through each interface, as Markdown.

python benchmarks/calls.py [python batch environments arena command javascript wasm http]

Each call is timed on a small game, on a large one, and late in a match of ten times the usual
length. A figure that grows in the last column is a call that goes over the whole match.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import httpx
import numpy as np
import wasmtime

import domino_env
from domino_env import BatchGame, Game, PlayerView, Rules, load_bot, render
from domino_env.arena import collect, compare, exploit
from domino_env.bots import analyse, beliefs, match_equity, sample_games
from domino_env.export import export_js, export_wasm
from domino_env.export.memory import NUMBERED_BOTS
from domino_env.server.app import make_app

GAMES = {
    "`draw`": Rules.preset("draw"),
    "`mexican-train`, 8 players": Rules.preset("mexican-train", 8),
    "`draw` to 1,000": Rules.preset("draw", target=1000),
}
SECONDS = 0.1
SIZE = 1024
BOTS = "heuristic", "expert", "search", "master"

Timings = Iterator[tuple[str, float]]


def timed(call: Callable[[], object], units: int = 1) -> float:
    """Microseconds for each unit of the call's work: the median of three tries, once it is warm."""
    call()
    tries = []
    for _ in range(3):
        began, count = time.process_time(), 0
        while not count or time.process_time() - began < SECONDS / 3:
            call()
            count += 1
        tries.append((time.process_time() - began) / count)
    return 1e6 * statistics.median(tries) / units


def late_game(rules: Rules) -> Game:
    """A match that has come to a choice some way into its last round."""
    game, bot = Game(rules, 1), load_bot("heuristic", 1)
    while not game.over:
        game.play(bot.choose(game.view(game.turn)))
    for _ in range(len(game.view(0).moves) // 2):
        game.undo()
    while len(game.legal_moves()) < 2:
        game.undo()
    return game


def python(game: Game, _: Path) -> Timings:
    seat, rules, record = game.turn, game.rules, game.record()
    view, move, told = game.view(seat), game.legal_moves()[0], len(game.events(seat))
    position, snapshot = view.to_dict(), view.snapshot()
    moves = sum(len(each["moves"]) for each in record["rounds"])
    calls: dict[str, Callable[[], object]] = {
        "`Game(rules, seed)`": lambda: Game(rules, 1),
        "`play` and `undo`": lambda: (game.play(move), game.undo()),
        "`play`, `events(seat, start)` and `undo`": lambda: (
            game.play(move),
            game.events(seat, told),
            game.undo(),
        ),
        "`events(seat)`": partial(game.events, seat),
        "`legal_moves`": game.legal_moves,
        "`view`": partial(game.view, seat),
        "`copy`": game.copy,
        "`layout`": game.layout,
        "`information_state`": partial(game.information_state, seat),
        "`record`": game.record,
        "`view.observation`": view.observation,
        "`view.to_dict`": lambda: game.view(seat).to_dict(),
        "`view.snapshot`": lambda: game.view(seat).snapshot(),
        "`from_dict` of a position": partial(PlayerView.from_dict, position),
        "`from_dict` of a snapshot": partial(PlayerView.from_dict, snapshot),
        "`view.read_move`": partial(view.read_move, f"Not a pass, I think. I play {move}."),
        "`to_prompt`": partial(render.to_prompt, view),
        "`to_text`": partial(render.to_text, game),
        "`to_svg`": partial(render.to_svg, game),
        "`to_array`": partial(render.to_array, game),
        **{f"a move of `{name}`": partial(load_bot(name, 1).choose, view) for name in BOTS},
        "a move of `master:model=heuristic`": partial(
            load_bot("master:model=heuristic", 1).choose, view
        ),
        "`analyse`": partial(analyse, view, 1),
        "`beliefs`": partial(beliefs, view, seed=1),
        '`beliefs(model="expert")`': partial(beliefs, view, seed=1, model="expert"),
        "`match_equity`": partial(match_equity, rules, game.scores),
    }
    yield from ((name, timed(call)) for name, call in calls.items())
    yield "`from_record`, a move", timed(partial(Game.from_record, record), moves)
    yield "`sample_games`, a game", timed(partial(sample_games, view, 100, 1), 100)


class Recurrent:
    initial_state = np.zeros(64, np.float32)

    def choose_batch(self, observations: Any, masks: Any, states: Any) -> Any:
        return masks.argmax(1), states


def batch(game: Game, _: Path) -> Timings:
    games, view = BatchGame(game.rules, SIZE, 1), game.view(game.turn)
    order, recurrent = np.random.default_rng(1).permutation(SIZE), Recurrent()

    def step(bot: Any) -> None:
        games.step(games.bot_actions(bot))

    calls: dict[str, Callable[[], object]] = {
        "`step` with `random`": partial(step, "random"),
        "`step` with `heuristic`": partial(step, "heuristic"),
        "`step` with a memory that does no work": partial(step, recurrent),
        **{
            f'`{name}("expert")`': partial(getattr(games, name), "expert")
            for name in ("bot_actions", "bot_probabilities", "bot_values")
        },
        "`observe`": partial(games.observe, 0),
        "`states`": games.states,
        "`hidden`": games.hidden,
        "`copy_rows`": partial(games.copy_rows, order, np.arange(SIZE)),
        "`sample` of one view": partial(games.sample, view),
        "`sample` of a list": partial(games.sample, [view] * SIZE),
    }
    yield from ((f"{name}, a game", timed(call, SIZE)) for name, call in calls.items())
    yield "`load`", timed(partial(games.load, 0, game))
    yield "`game`", timed(partial(games.game, 0))


def environments(game: Game, _: Path) -> Timings:
    def aec(env: Any) -> None:
        for _ in range(20):
            if not env.agents or any(env.terminations.values()):
                env.reset()
            env.step(env.last()[0]["action_mask"].argmax())
            if env.render_mode:
                env.render()

    def single(env: Any) -> None:
        for _ in range(50):
            if env.step(env.unwrapped.action_masks().argmax())[2]:
                env.reset()

    def vector(envs: Any) -> None:
        envs.step(envs.unwrapped.action_masks().argmax(1))

    for mode in (None, "ansi", "rgb_array"):
        (env := domino_env.env(game.rules, render_mode=mode)).reset(1, {"record": game.record()})
        yield f"an AEC step{f', as `{mode}`' * bool(mode)}", timed(partial(aec, env), 20)
    for bot in BOTS[:2]:
        options = {"id": "domino_env/Dominoes-v0", "rules": game.rules, "opponents": bot}
        one, many = gymnasium.make(**options), gymnasium.make_vec(num_envs=SIZE, **options)  # type: ignore[arg-type]
        one.reset(seed=1)
        many.reset(seed=1)
        yield f"a Gymnasium step against `{bot}`", timed(partial(single, one), 50)
        yield "the same in a vector", timed(partial(vector, many), SIZE)


class First:
    def choose(self, view: PlayerView) -> Any:
        return view.legal_moves()[0]


class Starting:
    def start(self, rules: Rules, seat: int) -> First:
        return First()


def arena(game: Game, folder: Path) -> Timings:
    quiet: dict[str, Any] = {"rules": game.rules, "seed": 1, "progress": False}
    rounds = len(game.results) + 1
    bots: dict[str, Any] = {"`heuristic`": "heuristic", "`expert`": "expert"}
    users: dict[str, Any] = {"`choose`": First(), "`start`": Starting()}
    for name, bot in (bots | users).items():
        count = 1024 // rounds if name in bots else 8
        call = partial(compare, [bot, "greedy"], matches=count, workers=1, **quiet)
        yield f"`compare` with {name}, a round", timed(call, call().pairs[0].rounds)
    kept = partial(compare, ["random", "greedy"], rounds=4096, workers=1, **quiet)
    yield "`compare` with `games`, a round", timed(partial(kept, games=folder / "games.csv"), 4096)
    rows = partial(collect, ["expert"], matches=max(128 // rounds, 2), probabilities=True, **quiet)
    yield "`collect` with `probabilities`, a row", timed(rows, len(rows()["actions"]))
    yield "`exploit`, a round", timed(partial(exploit, "greedy", rounds=2, workers=1, **quiet), 2)


def command(game: Game, folder: Path) -> Timings:
    def run(*arguments: object, given: str = "") -> float:
        def once() -> float:
            before = os.times()
            line = [sys.executable, "-m", "domino_env", *map(str, arguments)]
            subprocess.run(line, input=given, capture_output=True, text=True, check=True)
            return 1e6 * sum(np.subtract(os.times(), before)[2:4])

        return min(once(), once())

    (rules := folder / "rules.json").write_text(json.dumps(game.rules.to_dict()))
    (record := folder / "record.json").write_text(json.dumps(game.record()))
    line = json.dumps(game.view(game.turn).to_dict()) + "\n"
    yield "`rules`", run("rules", "--rules", rules)
    yield "`bot`, to its first answer", (first := run("bot", "expert", given=line))
    yield "`bot`, each later answer", (run("bot", "expert", given=line * 2001) - first) / 2000
    yield (
        "`compare`, 100 rounds",
        run("compare", "expert", "club", "--rules", rules, "--rounds=100"),
    )
    yield "`replay` of the last round", run("replay", record, "--round", len(game.results) + 1)
    yield (
        "`export` as wasm",
        run("export", "expert", "--format=wasm", "--rules", rules, "--out", folder / "a.wasm"),
    )


JAVASCRIPT = """
import { readFileSync } from "node:fs";
import * as bot from "./bot.mjs";
const record = JSON.parse(readFileSync(0, "utf8"));
const game = bot.Game.fromRecord(record);
const [seat, move] = [game.turn, game.legalMoves()[0]];
const [position, snapshot] = [game.position(seat), game.snapshot(seat)];
const told = game.events(seat).length;
const calls = {
  "`play` and `undo`": () => [game.play(move), game.undo()],
  "`play`, `events(seat, start)` and `undo`": () =>
    [game.play(move), game.events(seat, told), game.undo()],
  "`events(seat)`": () => game.events(seat),
  "`position`": () => game.position(seat),
  "`snapshot`": () => game.snapshot(seat),
  "`layout`": () => game.layout(),
  "`copy`": () => game.copy(),
  "`record`": () => game.record(),
  "`fromRecord`": () => bot.Game.fromRecord(record),
  "`legalMoves` of a position": () => bot.legalMoves(position),
  "`legalMoves` of a snapshot": () => bot.legalMoves(snapshot),
  "`observe`": () => bot.observe(position),
  "`evaluate`": () => bot.evaluate(position),
  "`analyse`": () => bot.analyse(position, { seed: 1 }),
};
for (const name of BOTS) {
  calls["a move of `" + name + "`"] = () => bot.choose(position, { bot: name, seed: 1 });
}
const timed = (call) => {
  const [began, until] = [process.cpuUsage(), performance.now() + 150];
  let count = 0;
  do call(), count++; while (performance.now() < until);
  const { user, system } = process.cpuUsage(began);
  return (user + system) / count;
};
const warm = ([name, call]) => [name, Math.min(timed(call), timed(call), timed(call))];
console.log(JSON.stringify(Object.entries(calls).map(warm)));
""".replace("BOTS", json.dumps(BOTS))


def javascript(game: Game, folder: Path) -> Timings:
    export_js("expert", folder, game.rules)
    line, record = ["node", "--input-type=module", "--eval", JAVASCRIPT], json.dumps(game.record())
    yield from json.loads(subprocess.check_output(line, cwd=folder, input=record, text=True))


def wasm(game: Game, folder: Path) -> Timings:
    """Through wasmtime for Python, whose own cost is in the first row."""
    export_wasm("expert", folder / "bot.wasm", game.rules)
    store = wasmtime.Store()
    module = wasmtime.Module.from_file(store.engine, folder / "bot.wasm")
    exports = wasmtime.Instance(store, module, []).exports(store)
    calls = {name: partial(call, store) for name, call in exports.items() if callable(call)}

    def step() -> None:
        if calls["turn"]() < 0 and calls["next_round"]() < 0:
            calls["new_game"](1)
        calls["play"](calls["legal_move"](0))

    calls["new_game"](1)
    yield "`turn`", timed(calls["turn"])
    yield "`turn`, `legal_move` and `play`", timed(step)
    while calls["legal_move"](1) < 0:
        step()
    yield "`event`", timed(partial(calls["event"], 0, 0, 0))
    for name in BOTS:
        yield f"a move of `{name}`", timed(partial(calls["choose"], NUMBERED_BOTS.index(name), 1))
    yield "`analyse`", timed(partial(calls["analyse"], 1))


def http(game: Game, _: Path) -> Timings:
    """In one process, with no socket. The client's own cost is in the first row."""
    transport, view = (
        httpx.ASGITransport(make_app({"expert": load_bot("expert")})),
        game.view(game.turn),
    )
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost/api")
    requests = {
        "`health`": partial(client.get, "/health"),
        "`move` for a position": partial(client.post, "/move", json=view.to_dict()),
        "`move` for a snapshot": partial(client.post, "/move", json=view.snapshot()),
        "`analyse`": partial(client.post, "/analyse", json=view.to_dict()),
    }
    with asyncio.Runner() as loop:

        def send(request: Callable[[], Any]) -> None:
            loop.run(request()).raise_for_status()

        yield from ((name, timed(partial(send, request))) for name, request in requests.items())


PARTS = python, batch, environments, arena, command, javascript, wasm, http


def main() -> None:
    for part in (each for each in PARTS if each.__name__ in sys.argv[1:] or not sys.argv[1:]):
        columns = []
        for rules in GAMES.values():
            with tempfile.TemporaryDirectory() as folder:
                columns.append(list(part(late_game(rules), Path(folder))))
        print(f"\n| {part.__name__}, in microseconds | {' | '.join(GAMES)} |\n|---|---|---|---|")
        for row in zip(*columns, strict=True):
            figures = (f"{float(f'{taken:.2g}'):,.10g}" for _, taken in row)
            print(f"| {row[0][0]} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
