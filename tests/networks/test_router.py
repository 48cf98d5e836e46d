import re
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, TABLES

from domino_env import DominoError, Game, Rules, load_bot
from domino_env.batch.runner import MatchRunner
from domino_env.bots import NetworkBot
from domino_env.export.checking import inputs_of, sample_views
from domino_env.game.view import known_in
from domino_env.networks.files import BotFile
from domino_env.networks.network import Known
from domino_env.networks.router import Route, Router
from domino_env.networks.symmetric import Symmetric

ROUND = Rules.preset("draw", target=0)


def network(seed, *rules):
    shape, random = Symmetric(4, 1), np.random.default_rng(seed)
    weights = {name: random.normal(size=size) for name, size in shape.shapes().items()}
    return BotFile(shape, {name: each.astype(np.float32) for name, each in weights.items()}, rules)


GENERAL, SPECIALIST = network(0), network(1, ROUND, Rules.preset("block-partnership"))
PANEL = Router([Route(SPECIALIST, SPECIALIST.rules), Route(GENERAL)])


def test_a_specialist_plays_only_the_rules_that_it_trained_on():
    assert PANEL.network_for(SPECIALIST.rules) is SPECIALIST
    assert PANEL.network_for([ROUND, None]) is GENERAL
    for change in ({"target": 50}, {"players": 3}, {"hand_size": 6}, {"count": "tiles"}):
        assert PANEL.network_for([ROUND.replace(**change)]) is GENERAL


def test_each_game_of_a_mixed_runner_goes_to_its_own_network():
    games = [*SPECIALIST.rules, Rules.preset("draw"), Rules.preset("block", 4)] * 10
    runner = MatchRunner(games, len(games), [NetworkBot(PANEL, "panel")], seed=0, viewed=True)
    runner.restart(runner.rows)
    for _ in range(4):
        actions = runner.suggest(0, runner.rows)
        for row, rules in enumerate(games):
            view = runner.view(row, int(runner.matches["table"]["turn"][row]))
            player = SPECIALIST if rules in SPECIALIST.rules else GENERAL
            assert actions[row] == player.evaluate(*inputs_of([view]))[0].argmax()
        runner.play(runner.rows, actions)


def test_a_house_rule_keeps_the_specialist_even_if_only_version_2_shows_it():
    expert, usual = load_bot("expert"), Rules.preset("block-partnership")
    router = expert.network
    specialist = router.network_for([usual])
    assert router.network_for([usual.replace(first_lead="highest")]) is specialist
    assert specialist is not router.network_for([usual.replace(hand_size=6)])
    views = [Game(rules, 1).view(0) for rules in (usual, usual.replace(capicua=25))]
    first, second = map(expert.probabilities, views)
    assert first == pytest.approx(second, abs=1e-4)


def test_expert_v1_gives_house_rules_to_its_general_network():
    router = load_bot("expert-v1").network
    rules = Rules.preset("block-partnership", first_lead="highest")
    assert router.network_for([rules]) is router.general
    assert "version 1" in router.misfit(Rules.preset("chicken-foot"))


@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_a_network_reads_a_table_as_it_reads_the_observation(preset, players):
    rules = Rules.preset(preset, players)
    network = load_bot("expert").network.player_of(rules)
    for view in sample_views(rules, 12):
        seen, masks = inputs_of([view], network.observation_version)
        tables, hand = known_in(view)
        found = network.evaluate_known(rules, Known(rules.max_pip, tables, hand[None], masks))
        assert all(map(np.array_equal, found, network.evaluate(seen, masks)))


@pytest.mark.parametrize("shape", [(3,), (1, 3), (2, 400)])
def test_a_batch_of_the_wrong_shape_is_refused(shape):
    mask = Game(seed=0).view(0).action_mask()[None]
    with pytest.raises(DominoError, match="no game has observations"):
        GENERAL.evaluate(np.zeros(shape), mask)


def test_the_expert_needs_more_than_observations():
    with pytest.raises(DominoError, match="bot_actions"):
        load_bot("expert").choose_batch(*inputs_of([Game(seed=0).view(0)]))


def test_the_first_of_two_specialists_takes_the_game_that_they_share():
    narrow = network(2, ROUND)
    router = Router([Route(narrow, narrow.rules), *PANEL.routes])
    assert [router.network_for([rules]) for rules in SPECIALIST.rules] == [narrow, SPECIALIST]


def test_expert_v1_gives_each_game_to_its_narrowest_specialist_and_uses_them_all():
    router = load_bot("expert-v1").network
    specialists, players = [route.network for route in router.routes if route.games], set()
    for rules in {rules for each in specialists for rules in each.rules}:
        players.add(player := router.player_of(rules))
        rivals = [each for each in specialists if rules in each.rules and each is not player]
        assert rules in player.rules
        assert all(len(player.rules) < len(rival.rules) for rival in rivals)
    assert players == set(specialists) != set()
    assert all(set(route.games) <= set(route.network.rules) for route in router.routes)


@pytest.mark.parametrize(
    ("preset", "changes", "file"),
    [
        ("dominican", {"blocked_score": "opponents"}, "expert-caribbean"),
        ("block-partnership", {"capicua": 25}, "expert-partnership"),  # the nearer of two rows
        ("cuban", {"blocked_winner": "side"}, "expert"),  # version 1 shows it
        ("cross", {"players": 4, "rounding": "down5"}, "expert-cross-4"),
        ("mexican-train", {"hand_size": 7}, "general-trains"),
        ("muggins", {"hand_size": 3}, "general-mixes"),
    ],
)
def test_the_table_of_expert_says_which_file_plays(preset, changes, file):
    route = load_bot("expert").network.route_for(Rules.preset(preset, **changes))
    assert Path(route.file).stem == file


def test_every_shipped_network_is_in_a_table_and_plays_some_preset():
    files = {path.relative_to(ROOT / "checkpoints") for path in ROOT.glob("checkpoints/**/*.safe*")}
    games = [Rules.preset(*table) for table in TABLES] + [Rules(players=5, hand_size=4)]
    routers = [load_bot(name).network for name in ("expert", "expert-v1")]
    routes = [router.route_for(rules) for router in routers for rules in games]
    assert {Path(route.file) for route in routes if route} == files


def test_the_manual_lists_the_files_of_experts_table():
    page = (ROOT / "docs" / "bots.md").read_text().split("## `expert`\n")[1].split("\n#")[0]
    listed = re.findall(r"^\| `([\w-]+)` \|.*\| (yes|no) \|$", page, re.M)
    routes = load_bot("expert").network.routes
    wanted = [(Path(it.file).stem, "yes" if it.network.reads_score else "no") for it in routes]
    assert listed == wanted
