"""JavaScript reads a position as Python does, and its networks say the same of it."""

import copy
import itertools
import json
import random

import numpy as np
import pytest
from exporting import ARCHITECTURES, ask, outcome, write_random_bot
from helpers import CASES, TABLES, random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import Game, PlayerView, Rules, load_bot
from domino_env.export import export_js
from domino_env.export.checking import sample_views
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.options import OPTIONS

POSITION = {
    "rules": {"preset": "draw", "players": 2},
    "seat": 1,
    "scores": [12, 0],
    "hand": ["6-4", "6-1", "3-3", "3-0", "2-1", "1-0", "0-0"],
    "leader": 0,
    "lead": "highest",
    "moves": ["6-6"],
}
SEEN = """(position, bot) => {
  const [legal, { observation, mask }] = [bot.legalMoves(position), bot.observe(position)];
  return { legal, observation: digest(observation), mask: digest(mask) };
}"""
SEEN_AND_WEIGHED = f"""(position, bot) => {{
  const seen = ({SEEN})(position, bot);
  return [seen, seen.legal.length ? bot.probabilities(position) : {{}}];
}}"""


def digest(array):
    return int(array.view(np.uint8) @ (1 + np.arange(array.nbytes) % 1009))


def seen(view):
    arrays = {"observation": digest(view.observation()), "mask": digest(view.action_mask())}
    return {"legal": list(map(str, view.legal_moves())), **arrays}


def assert_all_same(folder, views, bot):
    answers = ask(folder, SEEN_AND_WEIGHED, [view.to_dict() for view in views])
    for (got, chances), view in zip(answers, views, strict=True):
        assert got == seen(view), view.to_dict()
        for move, chance in (bot.probabilities(view) if view.legal_moves() else {}).items():
            assert abs(chances[str(move)] - chance) < 1e-4, view.to_dict()


def assert_same_outcomes(folder, positions):
    """Return the messages of those that are refused."""
    answers = ask(folder, SEEN, positions)
    for answer, position in zip(answers, positions, strict=True):
        assert answer == outcome(lambda: seen(PlayerView.from_dict(position))), position  # noqa: B023
    return [answer["message"] for answer in answers if "error" in answer]


def test_ten_thousand_positions_from_all_presets_and_random_mixes_match_python(expert):
    huge = Rules.preset("all-fives", 2, max_pip=12, hand_size=40)
    views = sample_views(huge, 150) + sample_views(huge.replace(threes=True, draw="free"), 150)

    @given(valid_rules(), st.integers(0, 1000))
    def add_mix(rules, seed):
        games = enumerate(itertools.islice(random_play(rules, seed), 120))
        views.extend(game.view(game.turn if step % 8 else 0) for step, game in games)

    add_mix()
    each = max(10_000 - len(views), 5000) // len(TABLES) + 1
    views += [view for table in TABLES for view in sample_views(Rules.preset(*table), each)]
    assert_all_same(expert, views, load_bot("expert"))


def test_house_rules_go_to_the_network_that_python_gives_them(expert):
    changes = [{"reserve": 2}, {"blocked_tie": "leader"}, {"double_blank": 25}, {"target": 0}]
    games = [
        Rules.preset(name).replace(**change)
        for name in ("draw", "cross", "all-fives", "muggins")
        for change in changes
    ]
    games.append(Rules.preset("block-partnership", capicua=25, blocked_winner="seat"))
    views = [view for rules in games for view in sample_views(rules, 10)]
    assert_all_same(expert, views, load_bot("expert"))


def test_misplays_match_python(expert):
    views = []
    for record in (case["record"] for case in CASES if "!" in json.dumps(case["record"])):
        game = Game(record["rules"], deals=[each["deal"] for each in record["rounds"]])
        for move in (move for each in record["rounds"] for move in each["moves"]):
            if game.play(move).misplay:
                views.append(game.view(game.turn))
    assert len(views) > 20
    assert_all_same(expert, views[:200], load_bot("expert"))


def test_presets_and_other_spellings_mean_what_they_do_in_python(expert):
    positions = [
        Game(Rules.preset(name, players), seed=1).view(0).to_dict() | {"rules": rules}
        for name, players in TABLES
        for rules in [{"preset": name, "players": players}]
        + [name] * (players == Rules.preset(name).players)
    ]
    hand = ["4-6", "6|1", "[3|3]", [0, 3], "2 1", ["1", "0"], "0_0"]
    positions.append(POSITION | {"hand": hand, "seat": "1", "moves": ["[6|6]"]})
    positions.append(POSITION | {"rules": {"hand_size": {"2": 7, "3": 5}}})
    assert assert_same_outcomes(expert, positions) == []


def test_an_undefined_field_is_left_out(expert):
    asked = "(it, bot) => bot.legalMoves({ ...it, due: undefined, format: undefined })"
    assert ask(expert, asked, [POSITION]) == [["6-1", "6-4"]]


def test_an_impossible_position_is_refused_with_pythons_cause(expert):
    rng, positions = random.Random(0), []
    for rules in (Rules.preset(*table) for table in TABLES):
        for view in sample_views(rules, 24)[::2]:
            position, number = view.to_dict(), lambda: rng.randrange(rules.max_pip + 1)  # noqa: B023
            tile = rng.choice([f"{number()}-{number()}", str(rng.choice(view.hand))])
            mark = rng.choice(["@0", "@1", "@m"] if view.trains else ["", "", "", "", "*", "!"])
            move = rng.choice(["draw", "pass", *[tile + mark] * 4])
            changes = [{"moves": [*position["moves"], move]}] * 5 + [
                {"moves": [*position["moves"][:-1], move]},
                {"moves": [*position["moves"], *["pass"] * rules.players]},
                {"hand": [tile, *position["hand"][1:]]},
                {"due": 1, "leader": 0},
                {"lead": "highest"},
            ]
            positions.append(position | rng.choice(changes))
    causes = {
        "".join(filter(str.isalpha, each)) for each in assert_same_outcomes(expert, positions)
    }
    assert len(causes) > 30


def test_rules_that_make_no_game_are_refused_with_pythons_cause(expert):
    rng, mixes = random.Random(0), []
    for name, players in TABLES * 5:
        changes = {
            field: rng.choice([0, 1, 4, 40, 200] if option.limits else list(option.meanings))
            for field, option in rng.sample(sorted(OPTIONS.items()), 2)
        }
        mixes.append({"preset": name, "players": players, **changes})
    answers = ask(expert, "(rules, bot) => new bot.Game(rules).record().rules", mixes)
    assert answers == [outcome(lambda: Rules.from_dict(mix).to_dict()) for mix in mixes]  # noqa: B023
    assert len(mixes) / 4 < sum("error" in answer for answer in answers) < len(mixes) * 0.9


def test_junk_is_refused_when_python_refuses_it_and_spoils_no_later_call(expert):
    rng, positions = random.Random(0), []
    junk = [
        -1,
        0,
        1,
        2,
        3,
        1.5,
        1e-9,
        2**40,
        "",
        "x",
        [],
        {},
        True,
        "draw",
        "free",
        "13-0",
        "9" * 999,
    ]
    junk += [
        f"{a}-{b}{mark}" for a in (0, 6) for b in (1, 9) for mark in ("", "*", "!", "@m", "@9")
    ]
    for table in TABLES:
        for view in sample_views(Rules.preset(*table), 8):
            position = copy.deepcopy(view.to_dict())
            part = rng.choice([position, *map(position.get, ("rules", "hand", "moves", "scores"))])
            keys = list(part) if isinstance(part, dict) else range(len(part))
            if keys and rng.random() < 0.2:
                del part[rng.choice(keys)]
            elif keys:
                part[rng.choice(keys)] = rng.choice(junk)
            positions.append(position)
    *answers, last = ask(expert, SEEN_AND_WEIGHED, [*positions, *junk, None, POSITION])
    for answer, position in zip(answers, [*positions, *junk, None], strict=True):
        wanted = outcome(lambda: seen(PlayerView.from_dict(position)))  # noqa: B023
        if "error" in wanted:
            assert "error" in answer and answer["error"] == "InvalidPosition", position
        else:
            assert answer[0] == wanted, position
    assert [last] == ask(expert, SEEN_AND_WEIGHED, [POSITION])


def test_either_version_of_the_observation_can_be_asked_for(expert):
    asked = "([position, version], bot) => digest(bot.observe(position, { version }).observation)"
    trains = Game("mexican-train", 1).view(0).to_dict()
    second, first = ask(expert, asked, [[POSITION, 2], [trains, 1]])
    assert second == digest(PlayerView.from_dict(POSITION).observation(2))
    assert "version 1 cannot show layout = trains" in first["message"]


@pytest.mark.parametrize("architecture", [*ARCHITECTURES, Symmetric(12, 0, 2)], ids=str)
def test_any_bot_file_exports(expert, tmp_path, architecture):
    path = write_random_bot(tmp_path / "my secret.safetensors", architecture)
    exported = export_js(path, tmp_path / "out")
    assert (exported.runtime, exported.positions >= 400) == ("Node", True)
    assert not any(b"my secret" in file.read_bytes() for file in exported.files)
    assert_all_same(tmp_path / "out", sample_views(Rules.preset("block", 3), 30), load_bot(path))
    games = [Rules.preset("cross"), Rules(reserve=2)]
    positions = [sample_views(rules, 1)[0].to_dict() for rules in games]
    cross, reserve = map(str, ask(tmp_path / "out", "(it, bot) => bot.choose(it)", positions))
    assert ("only games with max_pip = 6" in cross) != isinstance(architecture, Symmetric)
    assert ("cannot show reserve = 2" in reserve) == (architecture.observation_version == 1)
