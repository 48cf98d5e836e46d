"""Every kind of bot through everything that takes one.

A pair agrees with what the bot does on single views, or is refused with the cause and the fix.
"""

import csv
import io
import json
import shutil
import sys
from functools import partial

import anyio
import gymnasium
import httpx
import numpy as np
import pytest
import torch
from helpers import run
from sb3_contrib import MaskablePPO
from user_bots import Counting, Linear, Many, Opinionated, Starting

from domino_env import BatchGame, DominoError, Game, Move, Rules, load_bot
from domino_env.arena import collect, compare, crossplay, exploit
from domino_env.batch.runner import MatchRunner
from domino_env.bots import beliefs
from domino_env.bots.loading import own_game
from domino_env.bots.mixtures import members_of
from domino_env.export import export_js, export_onnx, export_site, export_wasm
from domino_env.learn import NetworkSpec, TrainingConfig, TrainingGame, train
from domino_env.learn.sb3 import convert
from domino_env.server.app import make_app

GAME = Rules.preset("block", max_pip=4, hand_size=4, target=0)
TEAMS = Rules.preset("block-partnership", max_pip=4, hand_size=3, target=0)
HISTORY = ["hand", "history:6"]
SMALL = {"width": 8, "layers": 1, "tables": 16, "steps": 8, "workers": 1, "evaluate_rounds": 0}
CONFIG = TrainingConfig(games=(TrainingGame(GAME),), updates=2, **SMALL)
URL = "http://localhost/api/move"
QUIET = {"seed": 1, "progress": False}

TRAINED = {"run", "onnx", "onnx-history", "onnx-memory", "sb3", "master"}
MEMORY = {"onnx-memory", "state", "start"}
CODE = {"version", "history", "factory", "opinion", "many", "state", "start"}
KINDS = sorted({"built-in", "mixture", *TRAINED, *CODE})
every_kind = pytest.mark.parametrize("kind", KINDS)


class Network(torch.nn.Module):
    def __init__(self, spec):
        super().__init__()
        self.layer = torch.nn.Linear(spec.observation_size, spec.actions + 1)

    def forward(self, observations, masks):
        outputs = self.layer(observations)
        return outputs[:, 1:], outputs[:, 0]


class Recurrent(Network):
    def __init__(self, spec):
        super().__init__(spec)
        self.initial_state = torch.zeros(spec.actions)

    def forward(self, observations, masks, states):
        logits, values = super().forward(observations, masks)
        return logits - states, values, states + logits


@pytest.fixture(scope="module")
def bots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bots")
    torch.manual_seed(0)
    train(CONFIG, folder / "run", progress=False)
    export_onnx(folder / "run", folder / "run.onnx")
    spec = NetworkSpec.of(GAME, features=HISTORY)
    export_onnx(Network(spec), folder / "history.onnx", GAME, features=HISTORY)
    export_onnx(Recurrent(NetworkSpec.of(GAME)), folder / "memory.onnx", GAME)
    model = MaskablePPO("MlpPolicy", gymnasium.make("domino_env/Dominoes-v0", rules=GAME), seed=0)
    return {
        "built-in": "expert",
        "run": str(folder / "run"),
        "onnx": str(folder / "run.onnx"),
        "onnx-history": str(folder / "history.onnx"),
        "onnx-memory": str(folder / "memory.onnx"),
        "sb3": str(convert(model, folder / "sb3.safetensors")),
        "master": f"master:network={folder / 'run'},rollouts=1",
        "factory": "user_bots:Last",
        "mixture": '{expert = 1, "user_bots:Last" = 1}',
        "version": Linear(observation_version=2),
        "history": Linear(features=HISTORY),
        "opinion": Opinionated(),
        "many": Many(),
        "state": Counting(),
        "start": Starting(),
    }


def refused(kind, **causes):
    """Expect a refusal from the kinds in each group that is named."""
    groups = {"memory": MEMORY, "mixture": {"mixture"}, "code": CODE, "trained": TRAINED}
    for group, cause in causes.items():
        if kind in groups[group]:
            return pytest.raises(DominoError, match=cause)
    return np.errstate()


def replayed(bot, record, seats):
    """Whether one bot, asked a view at a time, makes all the moves of these seats."""
    (played,) = record["rounds"]
    game = Game(Rules.from_dict(record["rules"]), deals=[played["deal"]])
    players = {seat: bot.start(game.rules, seat) for seat in seats}
    for move in map(Move.parse, played["moves"]):
        if game.turn in seats and players[game.turn].choose(game.view(game.turn)) != move:
            return False
        game.play(move)
    return True


def assert_played(spec, record, seats):
    assert any(replayed(bot, record, seats) for bot in members_of(load_bot(spec, 1)))


def choices(count=6):
    """Views with several moves, some way into a round."""
    views = []
    for seed in range(100):
        game = Game(GAME, seed)
        for _ in range(2):
            game.play(game.legal_moves()[0]) if not game.over else None
        if len(game.legal_moves()) > 1:
            views.append(game.view(game.turn))
    return views[:count]


def as_row(view, chances):
    row = np.zeros(view.rules.action_count)
    row[list(map(view.action, chances))] = list(chances.values())
    return row


@every_kind
def test_compare(bots, kind, tmp_path):
    files = {"records": tmp_path / "records", "games": tmp_path / "games.csv"}
    results = compare({"bot": bots[kind], "x": "random"}, GAME, rounds=12, **files, **QUIET)
    for path in files["records"].iterdir():
        assert_played(bots[kind], json.loads(path.read_text()), [path.stem.endswith("bot")])
    rows = list(csv.DictReader(io.StringIO(files["games"].read_text())))
    assert np.mean([float(row["points"]) for row in rows]) == pytest.approx(results.pairs[0].points)


@every_kind
def test_a_bot_built_on_a_trained_one_keeps_its_game(bots, kind):
    assert own_game([bots[kind]]) == (GAME if kind in TRAINED else Rules())


@every_kind
def test_crossplay(bots, kind, tmp_path):
    pair, fits = {"bot": bots[kind], "x": "greedy"}, not kind.startswith("onnx")
    with np.errstate() if fits else pytest.raises(DominoError, match=r"--rules|for these rules"):
        crossplay(pair, TEAMS, against="random", rounds=8, records=tmp_path, **QUIET)
    assert fits == any(tmp_path.iterdir())
    for path in tmp_path.glob("*bot*"):
        seats = [seat for seat, name in enumerate(path.stem.split("_")[1:]) if name == "bot"]
        assert_played(bots[kind], json.loads(path.read_text()), seats)


@every_kind
def test_dataset(bots, kind):
    rows = collect([bots[kind]], GAME, rounds=4, hidden=True, probabilities=True, **QUIET)
    hand = NetworkSpec.of(GAME).slices["hand"]
    for episode in range(4):
        (own,) = np.nonzero(rows["episodes"] == episode)
        own = own[rows["steps"][own].argsort()]
        planes = rows["observations"][own[0], hand].reshape(5, 5), *rows["hidden"][own[0]]
        deal = [f"{a}-{b}" for plane in planes for a, b in np.argwhere(np.tril(plane))]
        game = Game(GAME, deals=[deal])
        for row in own:
            view = game.view(game.turn)
            if kind not in {*MEMORY, "mixture"}:
                wanted = as_row(view, load_bot(bots[kind], 1).opinion(view)[1])
                assert rows["probabilities"][row] == pytest.approx(wanted, abs=1e-5)
            game.play(view.move(rows["actions"][row]))
        assert_played(bots[kind], game.record(), [0, 1])


@every_kind
def test_an_opponent_in_the_environments(bots, kind):
    options = {"rules": GAME, "opponents": bots[kind], "reward": "points"}
    single = gymnasium.make("domino_env/Dominoes-v0", **options)
    vector = gymnasium.make_vec("domino_env/Dominoes-v0", 3, **options)
    (seen, info), (all_seen, infos) = single.reset(seed=1), vector.reset(seed=[1, 2, 3])
    for _ in range(4):
        over = False
        while not over:
            assert seen.tolist() == all_seen[0].tolist()
            seen, reward, over, _, info = single.step(info["action_mask"].argmax())
            all_seen, rewards, *_, infos = vector.step(infos["action_mask"].argmax(1))
            assert reward == rewards[0]
        assert_played(bots[kind], single.unwrapped.game.record(), [1 - single.unwrapped.seat])
        (seen, info), (all_seen, *_, infos) = (
            single.reset(),
            vector.step(infos["action_mask"].argmax(1)),
        )


@every_kind
def test_a_batch(bots, kind):
    batch, spec, ended = BatchGame(GAME, 4, seed=1), bots[kind], 0
    while ended < 8:
        games, actions = [batch.game(row) for row in range(4)], batch.bot_actions(spec)
        assert batch.bot_actions(spec).tolist() == actions.tolist()
        chances, views = batch.bot_probabilities(spec), [game.view(game.turn) for game in games]
        if kind not in {*MEMORY, "mixture"}:
            wanted = [as_row(view, load_bot(spec, 1).opinion(view)[1]) for view in views]
            assert chances == pytest.approx(np.array(wanted), abs=1e-5)
        for row in np.flatnonzero(batch.step(actions)[1]):
            games[row].play(views[row].move(actions[row]))
            assert_played(spec, games[row].record(), [0, 1])
            ended += 1


@every_kind
def test_values_in_a_batch(bots, kind):
    batch = BatchGame(GAME, 4, seed=1)
    if kind in ("built-in", "run", "onnx"):
        wanted = [load_bot(bots[kind]).value(batch.game(row).view(0)) for row in range(4)]
        assert batch.bot_values(bots[kind]) == pytest.approx(wanted, abs=1e-4)
    else:
        with pytest.raises(DominoError, match=r"has no value|does not say what its value counts"):
            batch.bot_values(bots[kind])


@every_kind
def test_a_teacher(bots, kind, monkeypatch, tmp_path):
    bot, lessons = load_bot(bots[kind], 1), []
    answer = MatchRunner.answer

    def watched(runner, index, rows, weighed=False):
        answers = answer(runner, index, rows, weighed)
        for row, chances in zip(rows[:3], answers.probabilities if weighed else (), strict=False):
            lessons.append((runner.view(row, runner.waiting[row]), chances))
        return answers

    monkeypatch.setattr("user_bots.make", lambda: bot, raising=False)
    monkeypatch.setattr(MatchRunner, "answer", watched)
    monkeypatch.setattr(bot, "moves_kept", lambda rules: 100)  # for the views
    with refused(kind, memory="has a memory.*dataset", mixture="name a member"):
        train(CONFIG.replace(teacher="user_bots:make"), tmp_path, progress=False)
        assert lessons
        for view, chances in lessons:
            assert chances == pytest.approx(as_row(view, bot.opinion(view)[1]), abs=1e-5)


class Alone:
    """The same bot, with nothing but single views."""

    def __init__(self, bot):
        self.choose, self.probabilities = bot.choose, lambda view: bot.opinion(view)[1]


def alone(spec):
    return {Alone(member): 1 for member in members_of(load_bot(spec, 1))}


@every_kind
def test_beliefs(bots, kind):
    (view,) = choices(1)
    with refused(kind, memory="has a memory.*whole games"):
        found = beliefs(view, 60, 0, bots[kind])
        assert found == pytest.approx(beliefs(view, 60, 0, alone(bots[kind])), abs=1e-4)


@every_kind
def test_exploit(bots, kind):
    with refused(kind, memory="has a memory.*method train"):
        gains = [
            exploit(each, GAME, method="exact", hands=1, workers=1, **QUIET).gain
            for each in (bots[kind], alone(bots[kind]))
        ]
        assert gains[0] == pytest.approx(gains[1], abs=1e-5)


@every_kind
def test_the_model_of_master(bots, kind):
    with refused(kind, memory="has a memory.*name a model"):
        direct, by_views = (
            load_bot("master", 0, rollouts=100, model=model)
            for model in (load_bot(bots[kind], 1), alone(bots[kind]))
        )
        for view in choices(2):
            assert direct.probabilities(view) == pytest.approx(by_views.probabilities(view), 1e-3)


@every_kind
def test_the_pipe_and_the_server(bots, kind, capsys, monkeypatch, tmp_path):
    bot, views = load_bot(bots[kind], 1), choices(3)
    (tmp_path / "input").write_text("\n".join(json.dumps(view.to_dict()) for view in views))
    monkeypatch.setattr("user_bots.make", lambda: bot, raising=False)
    with (tmp_path / "input").open() as positions:
        monkeypatch.setattr(sys, "stdin", positions)
        status, out, err = run(capsys, "bot", "user_bots:make")
    causes = {"memory": "has a memory.*whole games", "mixture": "name one of its members"}
    with refused(kind, **causes):
        server = httpx.AsyncClient(transport=httpx.ASGITransport(make_app({"bot": bot})))
        for view, line in zip(views, out.splitlines(), strict=True):
            move, chances = bot.opinion(view)
            wanted = {"move": str(move), "probabilities": {str(a): b for a, b in chances.items()}}
            assert (
                json.loads(line)
                == anyio.run(partial(server.post, URL, json=view.to_dict())).json()
                == wanted
            )
    if kind in {*MEMORY, "mixture"}:
        assert (status, out, "memory" in err or "mixture" in err) == (2, "", True)


# An export checks itself against the bot's own moves before it is written.
@every_kind
@pytest.mark.parametrize("export", [export_js, export_site, export_wasm, export_onnx])
def test_an_export(bots, kind, export, tmp_path):
    if export is not export_onnx and not shutil.which("node"):
        pytest.skip("Node is not installed")
    out = tmp_path / {export_wasm: "bot.wasm", export_onnx: "bot.onnx"}.get(export, "bot")
    works = {"built-in", "run", "sb3"} | ({"master"} if export is not export_onnx else set())
    if kind in works or (export is export_onnx and kind.startswith("onnx")):
        assert export(bots[kind], out, GAME).positions > 0
    else:
        with pytest.raises(DominoError, match=r"--teacher|member|--format js|torch module"):
            export(bots[kind], out, GAME)
        assert not out.exists()
