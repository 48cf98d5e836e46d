import itertools
import json

import pytest
from best_response import exact_values
from helpers import random_play, run, valid_rules
from hypothesis import given, settings
from hypothesis import strategies as st
from test_opponents import after, minimax, net_points, open_endgames
from test_winning import DECLINED

from domino_env import Game, IllegalMove, InvalidPosition, Move, PlayerView, Rules, load_bot
from domino_env.bots import analyse, sample_games
from domino_env.play import advice


def decisions(rules, seeds):
    games = itertools.chain.from_iterable(random_play(rules, seed) for seed in seeds)
    return (game for game in games if len(game.legal_moves()) > 1)


@pytest.mark.parametrize("preset", ["block", "draw"])
def test_values_are_close_to_the_exact_ones_and_intervals_cover_the_costs(preset):
    rules, expert = Rules.preset(preset, max_pip=3, hand_size=4, target=0), load_bot("expert")
    errors, covered = [], []
    for game in decisions(rules, range(8)):
        exact, verdicts = exact_values(game, expert), analyse(game.view(game.turn), 1)
        for move, verdict in verdicts.items():
            errors.append(abs(verdict.value - exact[move]))
            low, high = verdict.cost_ci
            covered.append(low - 1e-9 <= max(exact.values()) - exact[move] <= high + 1e-9)
    assert len(errors) > 20
    assert sum(errors) / len(errors) < 0.5
    assert sum(covered) / len(covered) >= 0.9


def test_a_round_with_nothing_hidden_is_solved():
    rules = Rules(max_pip=4, hand_size=7, target=0, layout="spinner", fives=True)
    costs = set()
    for game in open_endgames(rules, range(8)):
        so_far = net_points(game)[game.turn]
        for move, verdict in analyse(game.view(game.turn)).items():
            assert verdict.value == minimax(after(game, move), net_points)[game.turn] - so_far
            assert verdict.cost_ci == (verdict.cost, verdict.cost)
            costs.add(verdict.cost)
    assert len(costs) > 3


@settings(max_examples=15)
@given(valid_rules(), st.integers(0, 1000))
def test_any_position_gets_a_verdict_on_each_legal_move(rules, seed):
    for game in itertools.islice(random_play(rules, seed), seed % 20, seed % 20 + 1):
        if not game.over:
            verdicts = analyse(game.view(game.turn), seed)
            costs = [verdict.cost for verdict in verdicts.values()]
            assert set(verdicts) == set(game.legal_moves())
            assert costs == sorted(costs)
            assert costs[0] == 0
            for each in verdicts.values():
                assert 0 <= each.cost_ci[0] <= each.cost <= each.cost_ci[1]
                assert 0 <= each.value <= 1 or not rules.target


def test_it_has_no_hindsight():
    view = next(decisions(Rules.preset("draw", target=0), [1]))
    view = view.view(view.turn)
    first, second = sample_games(view, 2, 0)
    assert first.hands != second.hands
    assert analyse(first.view(view.seat), 3) == analyse(second.view(view.seat), 3)
    assert analyse(view, 3) != analyse(view, 4)


def test_in_a_match_a_value_is_the_chance_of_winning():
    verdicts = analyse(PlayerView.from_dict(DECLINED), 1)
    assert verdicts[Move.parse("0-4")].value == 1
    assert verdicts[Move.parse("1-4")].cost_ci[0] > 0.05


def test_only_a_view_on_turn_is_analysed():
    game = Game("draw", 1)
    with pytest.raises(IllegalMove, match="turn"):
        analyse(game.view(1 - game.turn))
    with pytest.raises(InvalidPosition, match="PlayerView"):
        analyse(game)


@pytest.fixture
def record(tmp_path):
    *_, game = random_play(Rules.preset("block", max_pip=4, hand_size=5, target=12), 2)
    (path := tmp_path / "match.json").write_text(json.dumps(game.record()))
    return path


def test_the_command_lists_every_real_decision_with_the_costliest_first(record, capsys):
    rounds = json.loads(record.read_text())["rounds"]
    status, out, _ = run(capsys, "analyse", record, "--json")
    listed = json.loads(out)["decisions"]
    rules = Rules.from_dict(json.loads(record.read_text())["rules"])
    assert (status, len(listed)) == (0, len(list(decisions(rules, [2]))))
    assert listed[0]["cost"] == max(each["cost"] for each in listed) > 0
    for each in listed:
        assert rounds[each["round"] - 1]["moves"][each["index"]] == each["played"]
        assert (each["best"] == each["played"]) == (each["cost"] == 0)
    some = json.loads(run(capsys, "analyse", record, "--json", "--seat", 1, "--round", 2)[1])
    assert some["decisions"] == [each for each in listed if (each["seat"], each["round"]) == (1, 2)]
    lines = run(capsys, "analyse", record)[1].splitlines()[3:]
    for line, each in zip(lines, listed, strict=True):
        assert f"{each['cost']:.1%}" in line
        assert ("too close to call" in line) == (each["cost_ci"][0] == 0 < each["cost"])


def test_the_command_names_what_is_wrong(record, capsys):
    assert "--seat" in run(capsys, "analyse", record, "--seat", 2)[2]
    assert "--round" in run(capsys, "analyse", record, "--round", 99)[2]
    record.write_text('{"rules": {}}')
    status, _, error = run(capsys, "analyse", record)
    assert (status, "match.json" in error, "rounds" in error) == (2, True, True)


def test_ctrl_c_leaves_the_decisions_judged_so_far(record, capsys, monkeypatch):
    calls = itertools.count()

    def interrupted(view, seed):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return analyse(view, seed)

    monkeypatch.setattr(advice, "analyse", interrupted)
    status, out, _ = run(capsys, "analyse", record, "--json")
    assert (status, len(json.loads(out)["decisions"])) == (130, 2)


def test_rollouts_end_where_rounds_leave_no_choice_and_may_score_nothing():
    game = Game(Rules(hand_size=1), 0)
    (verdict,) = analyse(game.view(game.turn), 0).values()
    assert 0.4 < verdict.value < 0.7


def test_a_sure_win_comes_first():
    hand = ["6-4", "5-4", "5-1", "5-0", "2-1", "2-0", "1-1"]
    position = {"rules": "all-fives", "seat": 0, "scores": [245, 0], "hand": hand}
    view = PlayerView.from_dict(position | {"leader": 0, "lead": "free", "moves": []})
    verdicts = {str(move): verdict for move, verdict in analyse(view, 0).items()}
    assert set(list(verdicts)[:2]) == {"6-4", "5-0"}
    assert (verdicts["6-4"].value, verdicts["6-4"].cost) == (1, 0)
    assert verdicts["1-1"].cost_ci[1] >= verdicts["1-1"].cost > 0
