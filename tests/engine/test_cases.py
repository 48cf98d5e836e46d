"""Games judged by a separate, plain implementation of the rules must replay exactly."""

import pytest
from helpers import CASES

from domino_env import Game, PlayerView, Rules


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.get("preset", "mix"))
def test_case_replays(case):
    record = case["record"]
    rules = Rules(**record["rules"])
    if "preset" in case:
        assert Rules.preset(case["preset"], players=rules.players) == rules
    game = Game(rules, deals=[each["deal"] for each in record["rounds"]])
    moves = [move for each in record["rounds"] for move in each["moves"]]
    for move, (seat, legal, *scores) in zip(moves, case["before"], strict=True):
        assert (game.turn, game.scores) == (seat, scores)
        assert sorted(map(str, game.legal_moves())) == sorted(legal.split())
        game.play(move.removesuffix("!"))

    results = [{"ending": r.ending, "winner": r.winner, "award": r.award} for r in game.results]
    assert results == case["results"]
    assert (game.scores, game.over, game.winner) == (case["scores"], case["over"], case["winner"])
    assert game.record() == record | {"rules": rules.to_dict()} == Game.from_record(record).record()
    for seat in range(rules.players):
        view = game.view(seat)
        rebuilt = PlayerView.from_dict(view.to_dict())
        assert (rebuilt, rebuilt.observation().tolist()) == (view, view.observation().tolist())
