"""Match equity, the reward that it gives, and the values that are read by it."""

import dataclasses

import numpy as np
import pytest
from helpers import DATA, PRESETS, random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import BatchGame, DominoError, Game, InvalidBot, PlayerView, Rules, load_bot
from domino_env.batch.runner import MatchRunner
from domino_env.bots import NetworkBot, analyse, match_equity
from domino_env.bots.matches import check_match_length
from domino_env.networks.files import BotFile


def at_scores(rules, scores, rounds=0, seed=0):
    """The first view with a choice, in a round that starts at these scores."""
    start = {"scores": scores, "round": rounds, "due": 0}
    rules = Rules.preset(rules) if isinstance(rules, str) else rules
    deal = Game(rules, seed).record()["rounds"][0]["deal"]
    game = Game.from_record({"rules": rules.to_dict(), "start": start, "rounds": [{"deal": deal}]})
    while len(game.legal_moves()) == 1:
        game.play(game.legal_moves()[0])
    return game.view(game.turn)


@pytest.mark.parametrize("name", PRESETS)
def test_a_match_starts_even(name):
    sides = Rules.preset(name).sides
    assert match_equity(name, [0] * sides) == pytest.approx([1 / sides] * sides)


@given(valid_rules(targets=(1, 30)), st.data())
def test_chances_add_up_and_turn_with_the_seats(rules, data):
    scores = [data.draw(st.integers(0, rules.target)) for _ in range(rules.sides)]
    chances = match_equity(rules, scores, 1)
    assert sum(chances) == pytest.approx(1)
    assert min(chances) >= 0
    assert match_equity(rules, np.roll(scores, 1), 1) == pytest.approx(np.roll(chances, 1))


def test_each_point_of_a_lead_helps():
    chances = [match_equity("draw", [score, 40])[0] for score in range(100)]
    assert chances == sorted(chances)
    assert chances[0] < 0.4 < 0.8 < chances[-1]


def test_the_lowest_score_leads_and_by_more_as_rounds_run_out():
    chances = [match_equity("mexican-train", [100, 160, 160, 160], n)[0] for n in (1, 8, 12)]
    assert 0.3 < chances[0] < chances[1] < chances[2] < 1


@pytest.mark.parametrize(
    ("rules", "scores", "rounds", "chance"),
    [
        ({"count": "wins", "target": 3}, [2, 0], 0, 7 / 8),
        ({"count": "wins", "target": 3}, [2, 1], 0, 3 / 4),
        ({"count": "wins", "target": 10_000}, [100, 0], 0, 0.76),
        ({"count": "wins", "finish": "rounds", "target": 4}, [2, 1], 3, 3 / 4),  # a tie plays on
        ("jamaican", [5, 0], 0, 3 / 4),
        ("jamaican", [3, 0], 0, 9 / 16),
    ],
)
def test_counted_wins_have_their_known_chances(rules, scores, rounds, chance):
    assert match_equity(rules, scores, rounds)[0] == pytest.approx(chance, abs=0.03)


def test_decided_and_tied_scores():
    assert match_equity("draw", [104, 30]) == [1, 0]
    assert match_equity("draw", [104, 104]) == [0.5, 0.5]
    assert match_equity("chicken-foot", [90, 80, 300, 85], 10) == [0, 1, 0, 0]
    assert match_equity("chicken-foot", [600, 50, 50, 50], 9)[0] == 0


def test_a_lead_is_worth_less_when_the_finish_must_be_exact():
    exact = Rules.preset("fives-and-threes")
    at_once = exact.replace(finish="at_once")
    assert match_equity(exact, [58, 45])[0] < match_equity(at_once, [58, 45])[0] - 0.05


@pytest.mark.parametrize(
    ("name", "scores", "rounds"),
    [
        ("cross", [60, 20], 0),
        ("all-fives", [120, 190], 0),
        ("fives-and-threes", [50, 40], 0),
        ("fives-and-threes", [60, 50], 0),
        ("chicken-foot", [150, 200, 170, 260], 6),
    ],
)
def test_it_agrees_with_matches_played_on(name, scores, rounds):
    rules = Rules.preset(name)
    runner = MatchRunner(rules, 2000, [load_bot("heuristic")], seed=1)
    runner.seat(runner.rows, [0] * rules.players)
    runner.restart(runner.rows)
    turned = np.array([np.roll(scores, row) for row in runner.rows])  # so that each side leads
    runner.matches["table"]["scores"][:, : rules.sides], runner.matches["rounds"] = turned, rounds
    runner.advance()
    won = np.bincount((runner.matches["winner"] - runner.rows) % rules.sides) / runner.size
    assert match_equity(rules, scores, rounds) == pytest.approx(won, abs=0.05)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("draw", [1, 2, 3]), "each of the 2 sides"),
        (("draw", [-1, 2]), "each score"),
        (("fives-and-threes", [62, 2]), "each score"),
        (("draw", [1, 2], -1), "round"),
        (({"target": 0}, [0, 0]), "single round"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(DominoError, match=message):
        match_equity(*arguments)


@pytest.mark.parametrize("name", ["draw", "all-fives", "jamaican", "chicken-foot"])
@pytest.mark.parametrize("skip_forced", [False, True])
def test_equity_is_paid_as_rounds_end_and_adds_up_to_the_win(name, skip_forced):
    rules = Rules.preset(name, target=3 if name in ("jamaican", "chicken-foot") else 80)
    paid, won = (
        BatchGame(rules, 4, 1, reward=r, skip_forced=skip_forced) for r in ("equity", "win")
    )
    totals, finished = np.zeros((4, rules.players)), 0
    for _ in range(600):
        actions = won.bot_actions("greedy")
        (rewards, done), (wins, _) = paid.step(actions), won.step(actions)
        totals += rewards
        assert totals[done] == pytest.approx(wins[done], abs=1e-5)
        totals[done], finished = 0, finished + done.sum()
        if not done[0] and not (game := paid.game(0)).view(0).moves:
            chance = match_equity(rules, game.scores, len(game.results))[0]
            expected = (chance * rules.sides - 1) / (rules.sides - 1)
            assert totals[0, 0] == pytest.approx(expected, abs=1e-5)
    assert finished >= 4


def test_a_loaded_game_starts_its_episode_at_nothing():
    game = next(game for game in random_play("draw", 0) if len(game.results) == 2)
    batch, total = BatchGame("draw", 1, 0, reward="equity"), np.zeros(2)
    batch.load(0, game)
    while not (step := batch.step(batch.bot_actions("greedy")))[1][0]:
        total += step[0][0]
    assert sorted(total + step[0][0]) == pytest.approx([-1, 1], abs=1e-5)


def test_matches_too_long_to_finish_are_refused():
    check_match_length(Rules.preset("jamaican", target=12))
    check_match_length(Rules(target=10_000))
    with pytest.raises(DominoError, match="lower target, or leave out streak"):
        check_match_length(Rules.preset("jamaican", target=30))
    with pytest.raises(DominoError, match="25,000 rounds"):  # every move is forced
        BatchGame(Rules(count="wins", streak=True, hand_size=1), 1, 0, skip_forced=True)


def test_analyse_and_value_know_an_even_start_and_a_hopeless_match():
    starts = [at_scores("mexican-train", [0] * 4, seed=seed) for seed in range(4)]
    chances = [next(iter(analyse(view, 0).values())).value for view in starts]
    assert np.mean(chances) == pytest.approx(0.25, abs=0.06)

    view = at_scores("chicken-foot", [50] * 4, 9)
    scores = [600 if side == view.seat else 50 for side in range(4)]
    lost = PlayerView.from_dict(view.to_dict() | {"scores": scores})
    assert max(verdict.value for verdict in analyse(lost, 0).values()) < 0.01
    assert load_bot("expert").value(lost) == pytest.approx(-1 / 3, abs=0.015)


@pytest.mark.parametrize("sample", ["bot-1.safetensors", "bot-1-observation-2.safetensors"])
def test_a_bot_that_trained_on_rounds_plays_each_round_as_one(sample):
    file, random = BotFile.read(DATA / "formats" / sample), np.random.default_rng(0)
    weights = {k: random.normal(0, 0.2, w.shape).astype("f4") for k, w in file.weights.items()}
    blind, seeing = (
        NetworkBot(dataclasses.replace(file, weights=weights, objectives=(aim,)), aim)
        for aim in ("points", "equity")
    )
    view = at_scores("draw", [80, 10])
    alone = PlayerView.from_dict(view.to_dict() | {"rules": {"target": 0}, "scores": [0, 0]})
    assert blind.probabilities(view) == blind.probabilities(alone) != seeing.probabilities(view)
    with pytest.raises(InvalidBot, match="no value for a single round"):
        seeing.value(alone)


def test_the_value_of_a_network_for_rounds_follows_the_score():
    expert, view = load_bot("expert"), at_scores("cross", [0, 0])
    ahead = [90 * (side == view.seat) for side in range(2)]
    values = [
        expert.value(PlayerView.from_dict(view.to_dict() | {"scores": scores}))
        for scores in (ahead[::-1], [0, 0], ahead)
    ]
    assert -1 < values[0] < values[1] - 0.2 < values[2] - 0.4 < 0.6
