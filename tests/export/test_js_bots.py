"""The bots of a JavaScript export."""

import pytest
from exporting import ask, require_node
from test_js_positions import POSITION

from domino_env import PlayerView, Rules, load_bot
from domino_env.bots import analyse
from domino_env.bots.loading import BUILT_IN
from domino_env.export import export_js
from domino_env.export.checking import sample_views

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
    wanted = [str(load_bot(name, seed).choose(view)) for seed, view in enumerate(views)]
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


def test_expert_takes_a_win_and_evaluate_is_the_networks_own(expert):
    position = {"rules": "all-fives", "seat": 1, "scores": [245, 245], "leader": 0, "lead": "free"}
    position |= {"hand": ["6-0", "5-5", "5-4", "4-1", "4-0"]}
    position |= {"moves": ["3-2", "3-0", "2-6", "6-5", "5-1"]}
    ((move, raw),) = ask(expert, "(it, bot) => [bot.choose(it), bot.evaluate(it)]", [position])
    view = PlayerView.from_dict(position)
    logits, values = load_bot("expert").evaluate(view.observation()[None], view.action_mask()[None])
    assert move == "0-4"
    wanted = [*logits[0, list(map(view.action, raw["moves"]))], values[0]]
    assert [*raw["logits"], raw["value"]] == pytest.approx(wanted, abs=1e-4)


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
        "unknown bot 'expert-v1': did you mean 'expert'?": [POSITION, {"bot": "expert-v1"}],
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
    assert moves == [str(load_bot(spec, 2).choose(view)) for view in views]
    (verdicts,) = ask(tmp_path, "(it, bot) => bot.analyse(it)", [POSITION])
    assert ("export expert" in verdicts.get("message", "")) != spec.startswith("master")


def test_an_export_of_one_game_warns_once_of_another(tmp_path):
    require_node()
    export_js("expert", tmp_path, "draw")
    asked = """([rules, options], bot) => {
      const [game, warnings] = [new bot.Game(rules), []];
      console.warn = (text) => warnings.push(text);
      bot.choose(game.position(game.turn), options);
      return warnings;
    }"""
    quiet = [["draw", {}], [{"target": 0}, {}], ["mexican-train", {"bot": "club"}]]
    others = [["block-partnership", {}], ["block", {}], ["cross", {}]]
    *none, (warning,), again, refused = ask(tmp_path, asked, quiet + others)
    assert (none, again) == ([[], [], []], [])
    assert "may play badly with players = 4" in warning
    assert "only max_pip = 6, with layout = line or cross" in refused["message"]
