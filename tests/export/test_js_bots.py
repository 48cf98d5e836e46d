"""The bots of a JavaScript export."""

import dataclasses

import pytest
from exporting import (
    FLAT,
    as_round,
    ask,
    last_tiles,
    outcome,
    python_move,
    require_node,
    write_random_bot,
)
from helpers import run
from test_js_positions import POSITION

from domino_env import PlayerView, Rules, load_bot
from domino_env.bots import analyse, match_equity
from domino_env.bots.loading import BUILT_IN
from domino_env.export import export_js
from domino_env.export.checking import outputs_of, sample_views
from domino_env.networks.files import BotFile, Flat
from domino_env.networks.symmetric import Symmetric

GAMES = ("draw", "cross", "all-fives", "dominican", "mexican-train", "chicken-foot")
CHOOSE = "([position, options], bot) => bot.choose(position, options)"


def choices(count):
    """Positions with a choice to make, from a game of each kind."""
    samples = (sample_views(Rules.preset(name), 4 * count) for name in GAMES)
    real = ([view for view in views if len(view.legal_moves()) > 1] for views in samples)
    return [view for views in real for view in views[:: len(views) // count][:count]]


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "expert-v1"])
def test_a_seeded_bot_plays_pythons_move(expert, name):
    views = choices(17 if name != "master" else 6)
    questions = [[view.to_dict(), {"bot": name, "seed": seed}] for seed, view in enumerate(views)]
    wanted = [str(python_move(name, view, seed)) for seed, view in enumerate(views)]
    others = sum(a != b for a, b in zip(ask(expert, CHOOSE, questions), wanted, strict=True))
    assert others <= (name in ("search", "master"))  # rounding may break a tie another way


def test_analyse_gives_pythons_verdicts(expert):
    views = choices(1)
    asked = "(position, bot) => Object.entries(bot.analyse(position, { seed: 3 }))"
    for got, view in zip(
        ask(expert, asked, [view.to_dict() for view in views]), views, strict=True
    ):
        wanted = {str(move): verdict for move, verdict in analyse(view, 3).items()}
        assert [each["cost"] for _, each in got] == sorted(each["cost"] for _, each in got)
        assert dict(got).keys() == wanted.keys()
        for move, each in got:
            numbers = [wanted[move].value, wanted[move].cost, *wanted[move].cost_ci]
            assert [each["value"], each["cost"], *each["costCi"]] == pytest.approx(
                numbers, abs=2e-3
            )


def test_expert_takes_a_win_and_evaluate_gives_the_networks_logits(expert):
    position = {"rules": "all-fives", "seat": 1, "scores": [245, 245], "leader": 0, "lead": "free"}
    position |= {"hand": ["6-0", "5-5", "5-4", "4-1", "4-0"]}
    position |= {"moves": ["3-2", "3-0", "2-6", "6-5", "5-1"]}
    ((move, raw),) = ask(expert, "(it, bot) => [bot.choose(it), bot.evaluate(it)]", [position])
    view = PlayerView.from_dict(position)
    logits, _ = outputs_of(load_bot("expert").network.player_of(view.rules), [view])
    assert move == "0-4"
    wanted = [*logits[0, list(map(view.action, raw["moves"]))], load_bot("expert").value(view)]
    assert [*raw["logits"], raw["value"]] == pytest.approx(wanted, abs=1e-4)


def test_match_equity_is_pythons_whatever_was_asked_before(expert):
    questions = [
        ["draw", [80, 20], 0],
        [{"target": 200}, [80, 20], 0],
        ["chicken-foot", [90, 50, 50, 70], 5],
        ["jamaican", [0, 4], 0],
        ["draw", [80, 20], 0],
        ["draw", [100, 20], 0],
    ]
    mistakes = [[{"target": 0}, [0, 0], 0], ["draw", [1], 0], ["draw", [1, 2], -1]]
    *answers, single, short, early = ask(
        expert, "(it, bot) => bot.matchEquity(...it)", questions + mistakes
    )
    for answer, question in zip(answers, questions, strict=True):
        assert answer == pytest.approx(match_equity(*question), abs=1e-9)
    for answer, mistake in zip((single, short, early), mistakes, strict=True):
        assert answer["message"] == outcome(match_equity, *mistake)["message"]


@pytest.mark.parametrize("architecture", [FLAT, Symmetric(8, 1)], ids=str)
@pytest.mark.parametrize("objective", ["points", "equity"])
def test_a_value_is_read_in_the_unit_that_its_network_trained_on(tmp_path, architecture, objective):
    require_node()
    source = BotFile.read(write_random_bot(tmp_path / "a", architecture))
    dataclasses.replace(source, objectives=(objective,)).write(tmp_path / "a")
    export_js(tmp_path / "a", tmp_path / "bot", "draw")
    single = POSITION | {"rules": {"target": 0}}
    value, alone = ask(tmp_path / "bot", "(it, bot) => bot.evaluate(it).value", [POSITION, single])
    wanted = load_bot(tmp_path / "a").value(PlayerView.from_dict(POSITION))
    assert value == pytest.approx(wanted, abs=1e-4)
    assert (alone is None) == (objective == "equity")  # JSON has no NaN


def test_a_temperature_samples_from_the_policy(expert):
    warm = load_bot("expert:temperature=3").probabilities(PlayerView.from_dict(POSITION))
    (chances,) = ask(expert, "(it, bot) => bot.probabilities(it, { temperature: 3 })", [POSITION])
    assert chances == pytest.approx({str(move): each for move, each in warm.items()}, abs=1e-4)
    lucks = [[POSITION, chances["6-1"] + step] for step in (-0.001, 0.001)]
    asked = "([it, luck], bot) => bot.choose(it, { temperature: 3, random: () => luck })"
    assert ask(expert, asked, lucks) == ["6-1", "6-4"]
    seeded = ask(
        expert, CHOOSE, [[POSITION, {"temperature": 50, "seed": n % 20}] for n in range(40)]
    )
    assert (seeded[:20], set(seeded)) == (seeded[20:], {"6-1", "6-4"})


def test_mistaken_calls_are_named(expert):
    off_turn = POSITION | {"seat": 0, "hand": POSITION["hand"][1:]}
    mistakes = {
        "unknown bot 'expert-v1': choose from": [POSITION, {"bot": "expert-v1"}],
        "unknown bot 'constructor'": [POSITION, {"bot": "constructor"}],
        "temperature must be a number": [POSITION, {"temperature": -1}],
        "only a network takes a temperature": [POSITION, {"bot": "club", "temperature": 1}],
        "seed must be": [POSITION, {"seed": "one"}],
        "seat 0 has no move to make: it is seat 1's turn": [off_turn, {}],
        "the game is over": [POSITION | {"over": True}, {}],
    }
    for answer, cause in zip(ask(expert, CHOOSE, list(mistakes.values())), mistakes, strict=True):
        assert cause in answer["message"]


@pytest.mark.parametrize(
    "spec", ["casual", "search:rollouts=20", "master:rollouts=20", "expert-v1"]
)
def test_any_built_in_bot_exports_with_its_options(tmp_path, spec):
    require_node()
    assert export_js(spec, tmp_path, "draw").runtime == "Node"
    views = sample_views(Rules(), 40)
    moves = ask(tmp_path, CHOOSE, [[view.to_dict(), {"seed": 2}] for view in views])
    assert moves == [str(python_move(spec, view, 2)) for view in views]
    (verdicts,) = ask(tmp_path, "(it, bot) => bot.analyse(it)", [POSITION])
    assert ("export expert" in verdicts.get("message", "")) != spec.startswith("master")


FIRST_MOVE = """([rules, options], bot) => {
  const game = new bot.Game(rules);
  return game.legalMoves().includes(bot.choose(game.position(game.turn), options));
}"""


def test_an_export_of_one_game_plays_its_house_rules_and_refuses_another(tmp_path):
    require_node()
    export_js("expert", tmp_path, "draw")
    played = [["draw", {}], [{"target": 0}, {}], ["mexican-train", {"bot": "club"}]]
    played += [[{"blocked_score": "opponents", "capicua": 25}, {"bot": "master"}]]
    others = [["block-partnership", {}], ["cross", {"bot": "master"}]]
    *answers, teams, cross = ask(tmp_path, FIRST_MOVE, played + others)
    assert answers == [True] * 4
    assert "players = 2, not 4: export the bot again with --rules" in teams["message"]
    assert cross["error"] == "InvalidPosition"


def test_javascript_follows_the_table_of_expert(expert):
    bot, games = load_bot("expert"), [Rules.preset("cuban", blocked_winner="side")]
    for preset in ("dominican", "block-partnership"):
        for changes in ({"capicua": 0}, {"capicua": 25}, {"blocked_score": "opponents"}):
            games += [Rules.preset(preset, target=target, **changes) for target in (0, 100, 150)]
    games += [route.games[-1] for route in bot.network.routes if route.games]
    games += [Rules.preset(name, hand_size=3) for name in ("mexican-train", "muggins")]
    assert {bot.network.route_for(rules) for rules in games} == set(bot.network.routes)
    views = [sample_views(rules, 3)[-1] for rules in games]
    values = ask(expert, "(it, bot) => bot.probabilities(it)", [view.to_dict() for view in views])
    for view, got in zip(views, values, strict=True):
        wanted = {str(move): chance for move, chance in bot.probabilities(view).items()}
        assert got == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    "architecture",
    [Flat(1752, 51, (8,), (), "tanh", 2), Symmetric(8, 1, 2)],
    ids=["flat", "symmetric"],
)
def test_a_network_that_trained_on_rounds_is_not_told_which_moves_win_the_match(
    tmp_path, architecture
):
    require_node()
    views = last_tiles()
    source = write_random_bot(tmp_path / "a", architecture, views[0].rules.replace(target=0))
    export_js(source, tmp_path / "bot")
    bot, rounds = load_bot(source), [*map(as_round, views)]
    assert [*map(bot.probabilities, views)] == [*map(bot.probabilities, rounds)]
    positions = [view.to_dict() for view in views + rounds]
    logits = ask(tmp_path / "bot", "(it, bot) => bot.evaluate(it).logits", positions)
    assert logits[: len(views)] == logits[len(views) :]


def test_players_changes_each_bots_own_games(capsys, tmp_path):
    require_node()
    draw, cross = (
        write_random_bot(tmp_path / name, Symmetric(8, 1), Rules.preset(name, target=0))
        for name in ("draw", "cross")
    )
    flags = "--players", 3, "--format", "js", "--out", tmp_path / "bot"
    asked = [[{"preset": name, "players": 3}, {"bot": "b"}] for name in ("cross", "muggins")]
    assert "cross with 3 players" in run(capsys, "export", f"a={draw}", f"b={cross}", *flags)[1]
    assert [it is True for it in ask(tmp_path / "bot", FIRST_MOVE, asked)] == [True, False]
    assert "more games" in run(capsys, "export", "b=expert", *flags)[1]
    assert ask(tmp_path / "bot", FIRST_MOVE, asked) == [True, True]


@pytest.mark.parametrize("mixes", [[], [{"rules": "random"}]])
def test_a_trained_bot_plays_the_games_that_it_trained_on(tmp_path, mixes):
    require_node()
    games = [Rules.preset(name, target=0) for name in ("cross", "block")]
    config = {"games": [{"rules": game.to_dict()} for game in games] + mixes}
    source = BotFile.read(write_random_bot(tmp_path / "a", Symmetric(8, 1), *games))
    dataclasses.replace(source, training={"config": config}).write(tmp_path / "a")
    export_js(tmp_path / "a", tmp_path / "bot")
    answers = ask(tmp_path / "bot", FIRST_MOVE, [[name, {}] for name in ("cross", "block", "draw")])
    assert [answer is True for answer in answers] == [True, True, bool(mixes)]


@pytest.mark.parametrize("options", [{"bot": "random"}, {"temperature": 1000}])
def test_one_seed_gives_each_position_luck_of_its_own(expert, options):
    asked = """([options, seed], { Game, choose }) => {
      let [firsts, pairs] = [0, 0];
      for (let deal = 0; pairs < 400; deal++) {
        const game = new Game({ target: 0 }, { seed: deal });
        while (!game.over) {
          const [legal, position] = [game.legalMoves(), game.position(game.turn)];
          const move = game.play(choose(position, { ...options, seed }));
          if (move !== choose(position, { ...options, seed })) return "not repeatable";
          if (legal.length === 2) [firsts, pairs] = [firsts + (move === legal[0]), pairs + 1];
        }
      }
      return firsts / pairs;
    }"""
    shares = ask(expert, asked, [[options, seed] for seed in range(4)])
    assert shares == pytest.approx([0.5] * 4, abs=0.1)


def test_unknown_or_misshapen_options_are_named(expert):
    mistakes = {
        'choose(it, "beginner")': "as in { bot, seed, temperature, random }, not 'beginner'",
        'choose(it, { level: "beginner" })': "unknown option 'level': choose from bot, seed",
        "choose(it, { temprature: 5 })": "unknown option 'temprature'",
        "choose(it, { random: 0.5 })": "random must be a function",
        "choose(it, { temperature: 1, random: () => 7 })": "random must return a number from 0",
        'choose(it, { bot: "club", random: () => 1 })': "random must return a number from 0",
        "choose(it, null)": "options are named",
        'probabilities(it, ["club"])': "options are named",
        "analyse(it, 1)": "as in { seed }, not 1",
        'analyse(it, { bot: "club" })': "unknown option 'bot'",
        "observe(it, 2)": "as in { version, features }, not 2",
        "observe(it, { verison: 2 })": "unknown option 'verison'",
        'evaluate(it, { bot: "club" })': "evaluate takes no options",
        "legalMoves(it, { seat: 0 })": "legalMoves takes no options",
        "Game.fromRecord(new bot.Game().record(), 7)": "as in { seed }, not 7",
        "Game.fromRecord(new bot.Game().record(), { deals: [] })": "unknown option 'deals'",
    }
    calls = [[POSITION, call] for call in mistakes]
    answers = ask(expert, "([it, call], bot) => eval(`bot.${call}`)", calls)
    for answer, cause in zip(answers, mistakes.values(), strict=True):
        assert cause in answer["message"]
    assert ask(expert, "(it, bot) => [it].map(bot.legalMoves)", [POSITION]) == [[["6-1", "6-4"]]]
