import csv
import io
import json
import multiprocessing
import random
import tracemalloc

import numpy as np
import pytest
from helpers import DATA, run

from domino_env import DominoError, Game, PlayerView, Rules, load_bot
from domino_env.arena import ComparisonFailed, compare


def quietly(bots, rules="draw", **options):
    return compare(bots, rules, **{"seed": 1, "workers": 1, "progress": False} | options)


class First:
    def choose(self, view):
        return view.legal_moves()[0]


class Whimsical:
    """It uses its own generator and both global ones."""

    def __init__(self, seed=None):
        self.rng = random.Random(seed)

    def choose(self, view):
        moves = view.legal_moves()
        total = self.rng.randrange(60) + random.randrange(60) + np.random.randint(60)  # noqa: NPY002
        return moves[total % len(moves)]


class Chatty(First):
    def choose(self, view):
        print("hmm")
        return super().choose(view)


class Superstitious(First):
    """It fails in a position rare enough for some games to finish first."""

    def choose(self, view):
        return self.fail() if len(view.hand) >= 15 else super().choose(view)

    def fail(self):
        raise RuntimeError("too many tiles")


class Cheat(Superstitious):
    def fail(self):
        return "9-9"


class Impatient(Superstitious):
    def fail(self):
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("preset", "players", "known", "margin"),
    [
        ("draw", 2, 1.19, 0.08),
        ("draw", 4, 1.04, 0.09),
        ("cross", 2, 5.56, 0.2),
        ("cross", 4, 1.76, 0.23),
    ],
)
def test_greedy_against_random_gives_the_known_answers(preset, players, known, margin):
    rules = Rules.preset(preset, players)
    low, high = quietly(["greedy", "random"], rules, rounds=200_000).pairs[0].points_ci
    assert low < known + margin and high > known - margin
    assert high - low < 3 * margin


@pytest.mark.parametrize(
    ("rules", "length"),
    [
        (Rules.preset("draw", 3), "rounds"),
        (Rules.preset("all-fives", target=60), "matches"),
        (Rules.preset("block-partnership", target=60), "matches"),
    ],
)
def test_every_figure_follows_from_the_saved_records(tmp_path, rules, length):
    results = quietly(["greedy", "random"], rules, **{length: 60}, records=tmp_path)
    assert results == quietly(["greedy", "random"], rules, **{length: 60})
    points = rounds = draws = forced = outs = 0
    wins, round_wins, blocks, deals = [], [], [], []
    for path in sorted(tmp_path.iterdir()):
        record, seats = json.loads(path.read_text()), path.stem.split("_")[1:]
        game, side = Game.from_record(record), seats.index("greedy")
        assert game.over
        deals.append(record["rounds"][0]["deal"])
        others = sum(game.scores) - game.scores[side]
        points += game.scores[side] - others / (rules.sides - 1)
        wins += [] if game.winner is None else [game.winner == side]
        for result in game.results:
            ours = result.winner is not None and rules.side_of(result.winner) == side
            rounds += 1
            round_wins += [] if result.winner is None else [ours]
            blocks += [ours] if result.ending == "blocked" else []
            outs += ours and result.ending == "out"
        again = Game(game.rules, deals=[each["deal"] for each in record["rounds"]])
        for move in (move for each in record["rounds"] for move in each["moves"]):
            draws += move == "draw" and seats[again.turn] == "greedy"
            forced += move == "draw" and seats[again.turn - 1] == "greedy"
            again.play(move)

    pair, standing = results.pairs[0], results.standings[0]
    assert (pair.games, pair.rounds, len(deals)) == (60, rounds, 60)
    assert deals == [deal for deal in deals[:: rules.sides] for _ in range(rules.sides)]
    assert pair.points == pytest.approx(points / rounds)
    assert pair.win_rate == pytest.approx(np.mean(wins))
    assert pair.round_win_rate == pytest.approx(np.mean(round_wins))
    assert (standing.draws, standing.draws_forced) == pytest.approx(
        (draws / rounds, forced / rounds)
    )
    assert (standing.out_rate, standing.blocks_won) == pytest.approx(
        (outs / rounds, np.mean(blocks))
    )


def test_a_bot_against_itself_leaves_no_copies(tmp_path):
    quietly(["expert", "expert"], rounds=60, records=tmp_path, max_records=20)
    records = [path.read_text() for path in tmp_path.iterdir()]
    assert len(set(records)) == len(records) == 20


def test_a_python_bots_matches_are_recorded_up_to_the_limit(tmp_path):
    quietly([First(), "greedy"], matches=12, records=tmp_path, max_records=5)
    games = [Game.from_record(json.loads(path.read_text())) for path in tmp_path.iterdir()]
    assert [game.over for game in games] == [True] * 5
    with pytest.raises(DominoError, match="not empty"):
        quietly([First(), "greedy"], matches=2, records=tmp_path)


def test_luck_of_the_deal_cancels_between_copies_of_a_bot():
    pair = quietly([First(), First()], Rules.preset("draw", 3), rounds=31).pairs[0]
    assert (pair.games, pair.points, pair.points_ci) == (33, 0, (0, 0))
    assert pair.win_rate == pytest.approx(pair.even_win_rate) == 1 / 3
    assert (pair.verdict, pair.games_needed) == ("too close to call", None)


@pytest.mark.parametrize(
    ("bot", "rounds"),
    [("random", 3000), ("expert:temperature=1", 1200), (f"{__name__}:Whimsical", 60)],
)
def test_a_seed_gives_the_same_results_with_any_number_of_workers(bot, rounds):
    state = random.getstate()
    results = quietly([bot, "greedy"], rounds=rounds)
    assert random.getstate() == state
    assert results == quietly([bot, "greedy"], rounds=rounds, workers=3)
    assert results.pairs != quietly([bot, "greedy"], rounds=rounds, seed=2).pairs
    assert not multiprocessing.active_children()


def test_a_run_without_a_seed_reports_one_that_repeats_it():
    results = quietly(["greedy", "random"], rounds=100, seed=None)
    assert results == quietly(["greedy", "random"], rounds=100, seed=results.seed)


def test_pairs_come_in_order_and_do_not_depend_on_the_other_bots():
    pairs = quietly({"a": "greedy", "b": "random", "c": "greedy"}, rounds=400).pairs
    assert [pair.bot + pair.opponent for pair in pairs] == ["ab", "ac", "bc"]
    assert pairs[2] == quietly({"b": "random", "c": "greedy"}, rounds=400).pairs[0]


def test_a_lineup_shares_one_table():
    rules = Rules.preset("draw", 3)
    results = quietly(["greedy", "random", "random"], rules, rounds=60_000, lineup=True)
    alone = quietly(["greedy", "random"], rules, rounds=60_000).pairs[0]
    assert results.lineup[0].points_ci == pytest.approx(alone.points_ci)
    assert sum(each.points for each in results.lineup) == pytest.approx(0, abs=1e-9)
    assert sum(each.win_rate for each in results.lineup) == pytest.approx(1)
    assert [pair.verdict for pair in results.pairs[:2]] == ["better", "better"]


def test_a_lineup_of_teams_compares_the_partnerships():
    bots = {"n": "greedy", "e": "random", "s": "greedy", "w": "random"}
    results = quietly(bots, "block-partnership", rounds=4000, lineup=True)
    (pair,) = results.pairs
    assert (pair.bot, pair.opponent, pair.verdict) == ("n & s", "e & w", "better")
    assert [standing.bot for standing in results.standings] == ["n & s", "e & w"]


def test_a_sequential_run_stops_each_pair_when_it_is_decided():
    bots = ["greedy", "random", "random"]
    results = quietly(bots, "cross", rounds=20_000, sequential=True)
    assert [pair.verdict for pair in results.pairs] == ["better", "better", "too close to call"]
    assert results.pairs[0].games < 5000 < results.pairs[2].games == 20_000
    assert results == quietly(bots, "cross", rounds=20_000, sequential=True, workers=2)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("bot", "problem"), [(Superstitious, "too many tiles"), (Cheat, "9-9")])
def test_a_failing_bot_stops_the_run_and_the_results_so_far_are_kept(bot, problem, workers):
    with pytest.raises(ComparisonFailed, match=f"{bot.__name__} .*{problem}") as caught:
        quietly(["greedy", bot()], rounds=10_000, workers=workers)
    failure = caught.value
    assert failure.bot == bot.__name__
    view = PlayerView.from_dict(failure.position)
    assert len(view.hand) >= 15
    assert len(view.legal_moves()) > 1
    assert failure.results == quietly(["greedy", bot()], rounds=failure.results.pairs[0].games)


def test_memory_does_not_grow_with_the_run():
    def peak(rounds):
        tracemalloc.start()
        quietly(["greedy", "random"], Rules(max_pip=2, hand_size=2), rounds=rounds)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(50_000) * 1.02 > peak(500_000)


@pytest.mark.parametrize(
    ("bots", "options", "cause"),
    [
        (["greedy"], {"rounds": 2}, "at least two bots"),
        ("greedy", {"rounds": 2}, "must be a list"),
        (["greedy"] * 33, {"rounds": 2}, "limit is 32"),
        (["greedy", "gredy"], {"rounds": 2}, "did you mean 'greedy'"),
        (["greedy", "random"], {}, "either rounds or matches"),
        (["greedy", "random"], {"rounds": 2, "matches": 2}, "not both"),
        (["greedy", "random"], {"rounds": 0}, "rounds must be"),
        (["greedy", "random"], {"rounds": 2, "workers": 0}, "workers must be"),
        (["greedy", "random"], {"rounds": 2, "seed": -1}, "seed must be"),
        (["greedy"] * 3, {"rounds": 2, "lineup": True}, "one bot for each seat"),
    ],
)
def test_bad_requests_are_refused(bots, options, cause):
    with pytest.raises(DominoError, match=cause):
        quietly(bots, **options)


def test_names_stay_text_in_every_output():
    results = quietly({"=1+1": "greedy", "<b>[red]x": "random"}, rounds=10)
    assert next(csv.DictReader(io.StringIO(results.to_csv())))["bot"] == "'=1+1"
    assert "<b>" not in results.to_html() and "&lt;b&gt;[red]x" in results.to_html()
    assert str(results).count("<b>[red]x") == 3


def test_the_command_prints_json_alone_and_writes_its_files(capsys, tmp_path):
    table, page = tmp_path / "é é.csv", tmp_path / "new" / "report.html"
    arguments = "--matches", 5, "--seed", 3, "--json", "--csv", table, "--report", page
    status, out, err = run(capsys, "compare", f"{__name__}:Chatty", "greedy", *arguments)
    (pair,) = json.loads(out)["pairs"]
    assert (status, pair["games"], "hmm" in err) == (0, 6, True)
    (row,) = csv.DictReader(io.StringIO(table.read_text()))
    assert [float(row["points_low"]), float(row["points_high"])] == pair["points_ci"]
    assert "blocks won" in page.read_text() and "http" not in page.read_text()


@pytest.mark.parametrize(
    ("bot", "code", "note"), [("Cheat", 2, '"hand"'), ("Impatient", 130, "so far")]
)
def test_a_command_that_is_cut_short_prints_what_it_has(capsys, bot, code, note):
    arguments = "--rounds", 10_000, "--seed", 1, "--workers", 1, "--json"
    status, out, err = run(capsys, "compare", "greedy", f"{__name__}:{bot}", *arguments)
    assert (status, note in err) == (code, True)
    assert 0 < json.loads(out)["pairs"][0]["games"] < 10_000


def test_the_json_keeps_every_field_of_its_first_format():
    sample = json.loads((DATA / "formats" / "comparison-1.json").read_text())
    rules = Rules.from_dict(sample["rules"])
    results = quietly(["greedy", "random", "random"], rules, matches=30, lineup=True).to_dict()
    assert sample.keys() <= results.keys()
    for part in ("pairs", "standings", "lineup"):
        assert sample[part][0].keys() <= results[part][0].keys()


def test_single_rounds_show_the_win_rate_that_the_ratings_count():
    results = quietly(["heuristic", "greedy"], "all-fives", rounds=400)
    (pair,) = results.pairs
    assert pair.win_rate > pair.round_win_rate_ci[1]  # fives win rounds without going out
    for page in (str(results), results.to_html()):
        assert f"{pair.win_rate:.1%}" in page
        assert f"{pair.round_win_rate:.1%}" not in page


@pytest.mark.parametrize("is_stateless", [False, True])
def test_the_time_of_a_move_leaves_out_forced_ones(is_stateless, monkeypatch):
    clock = [0.0]

    class Thinker:
        def choose(self, view):
            clock[0] += len(view.legal_moves()) > 1
            return view.legal_moves()[0]

    bot = load_bot("greedy" if is_stateless else Thinker())
    monkeypatch.setattr(bot, "choose", Thinker().choose)
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    assert quietly([bot, "random"], rounds=10).standings[0].seconds_per_move == pytest.approx(1)


def test_a_file_has_a_row_for_each_game_of_each_pair(capsys, tmp_path):
    bots, path = ("greedy", "random", "heuristic"), tmp_path / "games.csv"
    options = "--players=3", "--matches=900", "--seed=1", "--json", "--games", path
    pairs = json.loads(run(capsys, "compare", *bots, *options)[1])["pairs"]
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert list(rows[0]) == ["bot", "opponent", "deal", "rotation", "points", "won"]
    for pair in pairs:
        own = [
            row for row in rows if (row["bot"], row["opponent"]) == (pair["bot"], pair["opponent"])
        ]
        assert len({(row["deal"], row["rotation"]) for row in own}) == len(own) == 900
        assert sum(int(row["won"]) for row in own) / 900 == pytest.approx(pair["win_rate"])
        points = sum(float(row["points"]) for row in own)
        assert points / pair["rounds"] == pytest.approx(pair["points"])
