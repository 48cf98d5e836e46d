import itertools

import numpy as np
import pytest
from helpers import TABLES, random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import Game, IllegalMove, InvalidBot, PlayerView, Rules, load_bot
from domino_env._engine.moves import encode
from domino_env._engine.state import new_matches
from domino_env.arena import compare
from domino_env.bots.equity import value_to
from domino_env.bots.matches import equity_of
from domino_env.bots.search.endgame import new_line, solve
from domino_env.game.game import live_match


def least_points(bot, opponent, rules, rounds):
    """The low end of the interval for the net points a round."""
    results = compare([bot, opponent], rules, rounds=rounds, seed=5, workers=1, progress=False)
    return results.pairs[0].points_ci[0]


def position(rules, hand, moves, **fields):
    """The view of seat 0, which led."""
    fields |= {"rules": rules, "hand": hand.split(), "moves": moves.split()}
    return PlayerView.from_dict({"seat": 0, "leader": 0, "lead": "free"} | fields)


def minimax(game, worth):
    """What the first round is worth to each side if both see every tile and play their best."""
    if game.results or game.over:
        return worth(game)
    side = game.rules.side_of(game.turn)
    outcomes = (minimax(after(game, move), worth) for move in game.legal_moves())
    return max(outcomes, key=lambda values: values[side])


def after(game, move):
    game = game.copy()
    game.play(move)
    return game


def net_points(game):
    first, second = game.scores
    return first - second, second - first


def match_won(game):
    sign = {None: 0, 0: 1, 1: -1}[game.winner]
    return sign, -sign


def open_endgames(rules, seeds):
    """Positions of the first round with a choice, in which nothing is hidden."""
    for seed in seeds:
        for game in itertools.takewhile(lambda game: not game.results, random_play(rules, seed)):
            view = game.view(game.turn)
            if len(game.legal_moves()) > 1 and view.boneyard == 0 and sum(view.hand_sizes) <= 7:
                yield game


@given(valid_rules(), st.integers(0, 1000))
def test_every_bot_plays_legally_under_any_rules(rules, seed):
    specs = ["heuristic", "beginner", "casual", "club", "search:rollouts=8", "master:rollouts=8"]
    bots = [load_bot(spec, seed) for spec in specs]
    for game in itertools.islice(random_play(rules, seed), seed % 9, 100, 9):
        for bot in bots * (not game.over):
            assert bot.choose(game.view(game.turn)) in game.legal_moves()


@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_heuristic_beats_greedy_at_every_table(preset, players):
    floor = 7 if (preset, players) == ("draw", 2) else 0
    assert least_points("heuristic", "greedy", Rules.preset(preset, players), 2000) > floor


def test_heuristic_scores_fives():
    view = position("all-fives", "6-5 6-4 6-2 3-3 2-1 4-2 1-0", "")
    assert str(load_bot("heuristic", 1).choose(view)) == "6-4"


def test_heuristic_leaves_the_ends_that_the_opponent_lacks():
    view = position("block", "5-3 4-0 3-0 1-0 6-1", "2-2 2-3 2-5 pass")
    ends = set(view.ends)
    assert ends == {3, 5}
    assert load_bot("heuristic", 1).choose(view).left_open in ends


def test_search_beats_the_heuristic_that_it_rolls_out_with():
    rules = Rules.preset("block", max_pip=5, hand_size=9)
    assert least_points("search:rollouts=100", "heuristic", rules, 300) > 0


@pytest.mark.parametrize("fields", [{}, {"layout": "spinner", "fives": True}, {"layout": "cross"}])
def test_search_plays_the_endgame_perfectly(fields):
    rules, bot = Rules(max_pip=4, hand_size=7, target=0, **fields), load_bot("search", 1)
    mattered = 0
    for game in open_endgames(rules, range(25)):
        values = {
            move: minimax(after(game, move), net_points)[game.turn] for move in game.legal_moves()
        }
        assert values[bot.choose(game.view(game.turn))] == max(values.values())
        mattered += len(set(values.values())) > 1
    assert mattered > 10


def test_the_solver_plays_for_the_team():
    rules = Rules.preset("block-partnership", max_pip=4, hand_size=3, target=0)
    mattered, rng, equity = 0, np.zeros(1, np.uint64), equity_of(rules)
    for seed in range(30):
        game = Game(rules, seed)
        game.play(game.legal_moves()[0])
        if game.over:
            continue
        values = {
            encode(rules, move): minimax(after(game, move), net_points)[rules.side_of(game.turn)]
            for move in game.legal_moves()
        }
        deals, moves = np.array([live_match(game).match]), np.array(list(values), np.int16)
        best, worth, exact = solve(new_line(deals.dtype), deals, moves, equity, 10_000, rng)
        assert (worth, exact) == (max(values.values()), True)
        assert best == max(values, key=values.get)
        mattered += len(set(values.values())) > 1
    assert mattered > 10


def test_search_and_master_give_up_points_to_win_the_match():
    rules = Rules.preset("all-fives", max_pip=4, hand_size=7, rounding="exact", target=20)
    master, search = load_bot("master:rollouts=400", 1), load_bot("search", 1)
    thrown_away = 0
    for game in open_endgames(rules, range(120)):
        view = game.view(game.turn)
        values = {
            move: minimax(after(game, move), match_won)[game.turn] for move in game.legal_moves()
        }
        assert values[master.choose(view)] == max(values.values())
        assert values[search.choose(view)] == max(values.values())
        alone = PlayerView.from_dict(view.to_dict() | {"rules": rules.replace(target=0).to_dict()})
        thrown_away += values[search.choose(alone)] < max(values.values())
    assert thrown_away


def worth(*scores, **fields):
    """What these scores of `draw` are worth to seat 0, with the `fields` of the engine's match."""
    (match,) = new_matches(Rules(), 1)
    match["table"]["scores"][: len(scores)] = scores
    for name, value in fields.items():
        match[name] = value
    return value_to(0, match, equity_of(Rules()))


def test_a_rollout_is_worth_the_match_and_not_its_points():
    rout, win = (worth(own, 80, over=True, winner=0) for own in (150, 100))
    assert 1 == rout == win > worth(99, 80) > 0 > worth(90, 99) > -1


@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("mexican-train", 2, max_pip=3, hand_size=4, target=0),
        Rules.preset("chicken-foot", 2, max_pip=4, hand_size=7, target=0),
        Rules.preset("fives-and-threes", max_pip=4, hand_size=7, draw="forced", target=0),
    ],
    ids=["trains", "foot", "threes"],
)
@pytest.mark.parametrize("name", ["search", "master"])
def test_the_later_games_end_perfectly_too(name, rules):
    def saved(game):
        return net_points(game)[::-1] if rules.lowest_wins else net_points(game)

    bot, mattered = load_bot(name, 1), 0
    for game in open_endgames(rules, range(30)):
        values = {move: minimax(after(game, move), saved)[game.turn] for move in game.legal_moves()}
        assert values[bot.choose(game.view(game.turn))] == max(values.values())
        mattered += len(set(values.values())) > 1
    assert mattered > 5


@pytest.mark.parametrize("preset", ["draw", "all-fives", "block-partnership"])
def test_each_level_beats_the_one_below(preset):
    for lower, higher in itertools.pairwise(["random", "beginner", "casual", "club"]):
        assert least_points(higher, lower, Rules.preset(preset), 10_000) > 0


@pytest.mark.parametrize("name", ["search", "master"])
def test_the_move_is_the_likeliest_and_depends_only_on_the_seed_and_the_view(name):
    used = load_bot(name, 1, rollouts=50)
    for game in itertools.islice(random_play(Rules.preset("cross"), 2), 20):
        view = game.view(game.turn)
        chances = used.probabilities(view)
        assert list(chances) == game.legal_moves()
        assert sum(chances.values()) == pytest.approx(1)
        assert chances[used.choose(view)] == max(chances.values())
        rebuilt = PlayerView.from_dict(view.to_dict())
        assert load_bot(name, 1, rollouts=50).probabilities(rebuilt) == chances


@pytest.mark.parametrize("spec", ["search:rollouts=0", "master:rollouts=1e9", "search:rolouts=5"])
def test_a_bad_budget_is_refused(spec):
    with pytest.raises(InvalidBot, match="rollouts"):
        load_bot(spec)


@pytest.mark.parametrize("name", ["heuristic", "search", "master"])
def test_a_seat_off_turn_gets_no_move(name):
    game = Game("draw", 1)
    with pytest.raises(IllegalMove, match="turn"):
        load_bot(name).choose(game.view(1 - game.turn))


def test_a_model_is_shown_true_positions_from_a_snapshot_too():
    class Model:
        asked = 0

        def choose(self, view):
            self.asked += 1
            assert PlayerView.from_dict(view.to_dict()).legal_moves() == view.legal_moves()
            return view.legal_moves()[0]

    game = Game(Rules.preset("block", target=0), 4)
    while len(game.view(0).moves) < 2 or len(game.legal_moves()) < 2:
        game.play(game.legal_moves()[0])
    for view in (game.view(game.turn), PlayerView.from_dict(game.view(game.turn).snapshot())):
        assert load_bot("master", 0, rollouts=200, model=(model := Model())).choose(view)
        assert model.asked


def test_master_with_its_own_network_as_the_model_plays_as_master():
    game, bots = (
        Game("block-partnership", 3),
        [load_bot(f"master:{x}rollouts=300", 0) for x in ("", "model=expert,")],
    )
    while not game.results:
        plain, modelled = (bot.choose(game.view(game.turn)) for bot in bots)
        assert modelled == game.play(plain)
