"""Snapshots, `allowed` and named features in JavaScript."""

import itertools
import random

import pytest
from exporting import ask, outcome, python_move
from helpers import mixed_rules, random_play
from starts import FOOT, STARTS
from test_js_positions import assert_same_outcomes, digest

from domino_env import PlayerView, Rules
from domino_env.bots import sample_games
from domino_env.export.checking import sample_views
from domino_env.features.catalogue import FEATURES


def mixed_views(count):
    for seed, rules in enumerate(mixed_rules(count)):
        for game in itertools.islice(random_play(rules, seed), 0, 90, 9):
            yield game.view(game.turn if seed % 4 else 0)


def test_snapshots_are_read_or_refused_as_in_python(expert):
    rng, positions = random.Random(0), [FOOT, *STARTS.values()]
    for view in mixed_views(60):
        snapshot, seat = view.snapshot(), rng.randrange(view.rules.players)
        table, sizes = snapshot["table"], snapshot["hand_sizes"]
        changes = [
            {"table": rng.sample(table, len(table))},
            {"table": [*table, "pass"]},
            {"hand_sizes": [size + rng.choice([0, 1, 20]) for size in sizes]},
            {"lacks": [rng.sample(range(3), 2) for _ in sizes]},
            {"allowed": list(map(str, view.legal_moves()))[rng.randrange(2) :]},
            {"allowed": ["draw"]},
            {"drawn": 2},
            {"laid_by": [rng.randrange(len(sizes)) for _ in table][rng.randrange(2) :]},
            {"duty": rng.choice([seat, "m", None])},
            {"marked": [seat], "first_turn": True},
            {"lead": "free"},
            {"moves": []},
        ]
        positions += [view.to_dict(), snapshot, snapshot | rng.choice(changes)]
    causes = {
        "".join(filter(str.isalpha, each)) for each in assert_same_outcomes(expert, positions)
    }
    assert len(causes) > 12


@pytest.mark.parametrize("bot", ["club", "search", "expert"])
def test_a_bot_plays_pythons_move_among_those_allowed_in_a_snapshot(expert, bot):
    views = [view for view in sample_views(Rules.preset("all-fives"), 60) if view.legal_moves()[2:]]
    positions = [
        view.snapshot() | {"allowed": list(map(str, view.legal_moves()[1:]))} for view in views
    ]
    moves = ask(expert, f"(it, bot) => bot.choose(it, {{ bot: '{bot}', seed: 1 }})", positions)
    assert len(moves) > 10
    assert moves == [str(python_move(bot, PlayerView.from_dict(each), 1)) for each in positions]


def test_every_start_gets_pythons_move_and_its_record_goes_on_alike(expert):
    views = [PlayerView.from_dict(start) for start in STARTS.values()]
    asked = [view for view in views if view.on_turn]
    moves = ask(expert, "(it, bot) => bot.choose(it)", [view.to_dict() for view in asked])
    assert moves == [str(python_move("expert", view, 1)) for view in asked]
    games = [game for view in views for game in sample_games(view, 1, 0)]
    for game in games:
        game.play(game.legal_moves()[0])
    replayed = """(record, { Game }) => {
      const game = Game.fromRecord(record);
      game.play(game.undo());
      return [game.position(0), game.events(0), game.events(0, 2), game.layout(0)];
    }"""
    assert ask(expert, replayed, [game.record() for game in games]) == [
        [it.view(0).to_dict(), it.events(0), it.events(0, 2), it.layout(0)] for it in games
    ]


def test_named_features_are_pythons(expert):
    rng, questions = random.Random(0), []
    for view in mixed_views(30):
        lists = ["compact", ["history:3", "compact"], rng.sample(sorted(FEATURES), 9), [*FEATURES]]
        questions.append([rng.choice([view.to_dict()] * 3 + [view.snapshot()]), rng.choice(lists)])
    asked = "([it, features], bot) => digest(bot.observe(it, { features }).observation)"
    wanted = [digest(PlayerView.from_dict(it).observation(features=each)) for it, each in questions]
    assert ask(expert, asked, questions) == wanted

    view, wrong = (
        PlayerView.from_dict(questions[0][0]),
        [["hnad"], ["hand", "hand"], ["history:0"], []],
    )
    for answer, names in zip(
        ask(expert, asked, [[view.to_dict(), each] for each in wrong]), wrong, strict=True
    ):
        assert answer["message"] == outcome(lambda: view.observation(features=names))["message"]  # noqa: B023
