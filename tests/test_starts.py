"""Every way to start a game, against everything that takes one.

`tests/export` gives the same starts to JavaScript and WebAssembly.
"""

import asyncio
import itertools
import json
import pickle

import gymnasium
import httpx
import numpy as np
import pytest
from helpers import random_play, run
from starts import DEAD, STARTS

import domino_env
from domino_env import BatchGame, Game, IllegalMove, InvalidPosition, Move, PlayerView, Rules
from domino_env.bots import analyse, beliefs, load_bot, sample_games
from domino_env.render import to_text
from domino_env.server.app import make_app

FEATURES = ["compact", "history"]
SINGLE = "domino_env/Dominoes-v0"


@pytest.fixture(params=STARTS)
def view(request):
    return PlayerView.from_dict(STARTS[request.param])


def batch_of(view):
    return BatchGame(view.rules, 2, 0, features=FEATURES)


def by_sample_games(view):
    (game,) = sample_games(view, 1, 0)
    return game, game.view(game.turn).action_mask(), lambda it: game.play(view.move(it))


def by_a_batch(start):
    def take(view):
        start(batch := batch_of(view), view)
        game = batch.game(1)
        seen = game.view(game.turn).observation(features=FEATURES)
        assert np.array_equal(batch.observations[1], seen)
        return game, batch.masks[1], lambda it: batch.step([batch.masks[0].argmax(), it])

    return take


def by_aec(view):
    env = domino_env.env(view.rules, illegal="raise")
    env.reset(seed=0, options={"position": view.to_dict()})
    return env.game, env.last()[0]["action_mask"], env.step


def by_parallel(view):
    env = domino_env.parallel_env(view.rules, illegal="raise")
    seen, _ = env.reset(seed=0, options={"position": view})
    mover, waits = (
        f"player_{view.turn}",
        {name: it["action_mask"].argmax() for name, it in seen.items()},
    )
    return env.game, seen[mover]["action_mask"], lambda it: env.step(waits | {mover: it})


TAKERS = {
    "sample_games": by_sample_games,
    "sample": by_a_batch(lambda batch, view: batch.sample(view)),
    "sample a list": by_a_batch(lambda batch, view: batch.sample([view, view])),
    "load": by_a_batch(lambda batch, view: batch.load(1, *sample_games(view, 1, 0))),
    "aec": by_aec,
    "parallel": by_parallel,
}


def barred_actions(view):
    """Those that the rules would permit, but the position does not allow."""
    free = PlayerView.from_dict(view.to_dict() | {"allowed": None})
    return np.flatnonzero(free.action_mask() > view.action_mask())


@pytest.mark.parametrize("taker", TAKERS)
def test_a_game_has_all_that_its_start_says(view, taker):
    game, mask, step = TAKERS[taker](view)
    mover = game.view(game.turn)
    assert game.view(view.seat) == view
    assert np.array_equal(game.view(view.seat).observation(2), view.observation(2))
    assert np.array_equal(mask, mover.action_mask())
    assert game.legal_moves() == mover.legal_moves()
    assert "allowed" not in game.view((game.turn + 1) % view.rules.players).to_dict()
    for action in barred_actions(view):
        with pytest.raises(IllegalMove) as refusal:
            step(action)
        assert refusal.value.code == "not_allowed"
    step(mask.argmax())


def test_a_learner_is_seated_at_its_start(view):
    env = gymnasium.make(SINGLE, rules=view.rules, illegal="raise").unwrapped
    observation, info = env.reset(seed=0, options={"position": view})
    assert info["seat"] == view.seat
    if view.on_turn:
        assert np.array_equal(observation, view.observation())
        assert np.array_equal(info["action_mask"], view.action_mask())
    for action in barred_actions(view):
        with pytest.raises(IllegalMove, match="allowed"):
            env.step(action)
    env.step(info["action_mask"].argmax())


def test_a_game_goes_back_to_its_start_and_on_to_a_record(view):
    (game,) = sample_games(view, 1, 0)
    before = game.events(0), game.layout(), game.legal_moves()
    game.play(game.legal_moves()[0])
    game = pickle.loads(pickle.dumps(game))
    game.undo()
    assert game.view(view.seat) == view == pickle.loads(pickle.dumps(view))
    assert (game.events(0), game.layout(), game.legal_moves()) == before
    while not game.results:
        game.play(game.legal_moves()[-1])
        now = game.view(game.turn)
        assert PlayerView.from_dict(now.to_dict()).legal_moves() == game.legal_moves()
    record = json.loads(json.dumps(game.record()))
    env, batch = domino_env.env(view.rules), batch_of(view)
    env.reset(options={"record": record})
    batch.load(0, Game.from_record(record))
    for again in (env.game, batch.game(0)):
        assert (again.record(), again.events(1)) == (record, game.events(1))
        assert to_text(again) == to_text(game)


@pytest.mark.parametrize("spec", ["heuristic", "expert", "search:rollouts=30"])
def test_a_bot_answers_in_a_batch_as_it_may_alone(view, spec):
    bot, batch = load_bot(spec, 0), batch_of(view)
    batch.sample(view)
    assert batch.masks[0, batch.bot_actions(bot)[0]]
    if view.on_turn:
        assert bot.choose(view) in view.legal_moves()
        assert spec != "expert" or view.move(batch.bot_actions(bot)[0]) == bot.choose(view)
    else:
        with pytest.raises(IllegalMove) as refusal:
            bot.choose(view)
        assert refusal.value.code == "not_on_turn"


def test_the_pipe_and_the_server_answer_as_the_bot_does(view, capsys, monkeypatch, tmp_path):
    bot, position = load_bot("expert"), view.to_dict()
    (tmp_path / "input").write_text(json.dumps(position))
    with (tmp_path / "input").open() as source:
        monkeypatch.setattr("sys.stdin", source)
        piped = json.loads(run(capsys, "bot", "expert")[1])
    server = httpx.AsyncClient(transport=httpx.ASGITransport(make_app({"expert": bot})))
    assert piped == asyncio.run(server.post("http://localhost/api/move", json=position)).json()
    assert piped.get("move", piped.get("code")) == str(
        bot.choose(view) if view.on_turn else "not_on_turn"
    )


def test_beliefs_and_an_analysis_take_every_start(view):
    tiles = np.triu(beliefs(view, 20, 0)).sum((1, 2))
    others = np.roll(view.hand_sizes, -view.seat)[1:]
    assert tiles == pytest.approx([*others, view.boneyard])
    if view.on_turn and view.rules.layout != "trains":  # which take far longer
        assert set(analyse(view, 0)) == set(view.legal_moves())


def test_each_row_of_a_batch_takes_its_own_view():
    names = "position", "allowed", "off turn", "snapshot", "laid_by"
    views = [PlayerView.from_dict(STARTS[name]) for name in names]
    batch = BatchGame(views[0].rules, len(views), 0, features=FEATURES)
    batch.sample(views)
    for row, view in enumerate(views):
        assert batch.game(row).view(view.seat) == view
        assert np.array_equal(batch.observe(view.seat)[row], view.observation(features=FEATURES))
    with pytest.raises(InvalidPosition, match="one for each of 5 games, not 2"):
        batch.sample(views[:2])
    with pytest.raises(InvalidPosition, match="expected a PlayerView"):
        batch.sample([*views[1:], None])


@pytest.mark.parametrize("written", [PlayerView.to_dict, PlayerView.snapshot])
def test_rows_are_independent_where_only_two_tiles_are_hidden(written):
    view = next(
        seen
        for seed in range(200)
        for game in random_play(Rules.preset("mexican-train", 2, target=0), seed)
        if (seen := game.view(game.turn)).boneyard == 1 == seen.hand_sizes[1 - seen.seat]
        and len({it.hands for it in sample_games(seen, 30, 0)}) == 2
    )
    view, batch = PlayerView.from_dict(written(view)), BatchGame(view.rules, 400, 0)
    share = np.mean(
        [game.hands == sample_games(view, 1, 0)[0].hands for game in sample_games(view, 400, 1)]
    )
    batch.sample(view)
    deals = [planes.tobytes() for planes in batch.hidden()]
    changes = np.mean([first != second for first, second in itertools.pairwise(deals)])
    assert changes == pytest.approx(2 * share * (1 - share), abs=0.08)


def test_every_sampled_leader_can_lead():
    for game in sample_games(PlayerView.from_dict(STARTS["before the lead"]), 200, 0):
        assert game.play(game.legal_moves()[0]).tile.is_double


def test_a_closing_pass_is_the_answer_and_ends_the_round():
    view = PlayerView.from_dict(DEAD)
    assert load_bot("expert").choose(view) == Move.PASS
    (game,) = sample_games(view, 1, 0)
    game.play("pass")
    assert game.results[0].ending == "blocked"


@pytest.mark.parametrize("name", ["round 5", "snapshot of round 5"])
def test_a_game_taken_up_in_round_5_says_so(name):
    (game,) = sample_games(PlayerView.from_dict(STARTS[name]), 1, 0)
    assert to_text(game).startswith("Round 5 of 13")
    assert "in round 5" in repr(game)
    assert "to lead" not in to_text(game)
