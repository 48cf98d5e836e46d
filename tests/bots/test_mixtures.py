import numpy as np
import pytest
from helpers import run

from domino_env import Game, InvalidBot, load_bot
from domino_env.arena import ComparisonFailed, compare
from domino_env.bots.loading import is_code, parts_of
from domino_env.bots.mixtures import Roster

QUIET = {"seed": 1, "workers": 1, "progress": False}


class Counter:
    def __init__(self):
        self.moves = 0

    def choose(self, view):
        self.moves += 1
        return view.legal_moves()[0]


def test_a_mixture_scores_what_its_members_do_by_their_weights():
    def points(bot):
        return compare([bot, "random"], rounds=40_000, **QUIET).pairs[0]

    mixed = points({"heuristic": 3, "greedy": 1})
    low, high = mixed.points_ci
    assert low < 0.75 * points("heuristic").points + 0.25 * points("greedy").points < high
    assert mixed.bot == "{heuristic=3, greedy=1}"


def test_one_member_plays_a_whole_match_in_every_seat_and_rotation():
    first_played = set()
    for seed in range(8):
        first, second = Counter(), Counter()
        options = QUIET | {"seed": seed}
        compare([{first: 1, second: 1}, "random"], "block-partnership", matches=1, **options)
        assert (first.moves > 0) != (second.moves > 0)
        first_played.add(first.moves > 0)
    assert first_played == {True, False}


def test_the_results_do_not_depend_on_the_workers():
    bots = [{"heuristic": 1, "random": 1}, {"greedy": 1, "random": 2}]
    one, two = (compare(bots, rounds=3000, **QUIET | {"workers": n}) for n in (1, 2))
    assert one.to_dict() == two.to_dict()


def test_a_command_takes_a_table_in_toml_or_json(capsys):
    tables = "{heuristic = 3, greedy = 1}", '{"heuristic": 3, "greedy": 1}'
    status, out, _ = run(capsys, "compare", *tables, "--rounds=400", "--seed=1", "--workers=1")
    assert (status, "too close to call" in out) == (0, True)


def test_a_mixture_within_a_mixture_shares_out_its_weight():
    inner = load_bot({"greedy": 1, "random": 3, "heuristic": 0})
    roster = Roster([load_bot("greedy"), load_bot({inner: 1, "heuristic": 1})])
    uniforms = np.array([[0.5, each] for each in (0.1, 0.2, 0.49, 0.5, 0.99)])
    lineups = roster.draw([1, -1, 0, 1], uniforms)
    names = [roster.members[index].name for index in lineups[:, 0]]
    assert names == ["greedy", "random", "random", "heuristic", "heuristic"]
    assert (lineups[:, 1:] == np.c_[[-1] * 5, [0] * 5, lineups[:, 0]]).all()


def test_a_failing_member_is_blamed_on_its_mixture():
    class Passes:
        def choose(self, view):
            return "pass"

    with pytest.raises(ComparisonFailed, match="mine chose pass"):
        compare({"plain": "greedy", "mine": {"greedy": 1, Passes(): 1}}, rounds=100, **QUIET)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"greedy": -1}, "the weight of 'greedy' must be a number"),
        ({"greedy": float("nan")}, "the weight of 'greedy' must be a number"),
        ({"greedy": True}, "the weight of 'greedy' must be a number"),
        ({"greedy": 0}, "a weight above 0"),
        ({}, "a weight above 0"),
        ({"gredy": 1}, "did you mean 'greedy'"),
        ("{runs/a = 1}", "quote each path"),
    ],
)
def test_a_bad_mixture_names_the_cause(spec, message):
    with pytest.raises(InvalidBot, match=message):
        load_bot(spec)


def test_a_mixture_does_not_answer_for_a_lone_position():
    with pytest.raises(InvalidBot, match="name one of its members"):
        load_bot({"greedy": 1, "random": 1}).choose(Game("block", 0).view(0))


def test_an_option_may_be_a_path_or_a_bot_and_code_is_seen_anywhere():
    spec = r"master:network=C:\runs/a,b/bot.safetensors,rollouts=5"
    assert list(parts_of(spec))[1:] == [r"C:\runs/a,b/bot.safetensors", "5"]
    assert not is_code(spec)
    assert all(map(is_code, ("master:network=os:abort", '{"os:abort" = 1}', {"os:abort": 1})))
