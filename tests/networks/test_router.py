import numpy as np
import pytest
from helpers import V1_PRESETS

from domino_env import DominoError, Game, Rules, load_bot
from domino_env._networks.files import BotFile
from domino_env._networks.router import SpecialistRouter, signature
from domino_env._networks.symmetric import Symmetric
from domino_env.export.checking import inputs_of, sample_views

ROUND = Rules.preset("draw", target=0)


def network(seed, *rules):
    shape, random = Symmetric(4, 1), np.random.default_rng(seed)
    weights = {name: random.normal(size=size) for name, size in shape.shapes().items()}
    return BotFile(shape, {name: each.astype(np.float32) for name, each in weights.items()}, rules)


GENERAL, SPECIALIST = network(0), network(1, ROUND, Rules.preset("block-partnership"))
PANEL = SpecialistRouter(GENERAL, (SPECIALIST,))


def test_a_specialist_plays_only_the_rules_that_it_trained_on():
    assert PANEL.network_for(SPECIALIST.rules) is SPECIALIST
    assert PANEL.network_for([ROUND, None]) is GENERAL
    for change in ({"target": 50}, {"players": 3}, {"hand_size": 6}, {"count": "tiles"}):
        assert PANEL.network_for([ROUND.replace(**change)]) is GENERAL


def test_each_row_of_a_mixed_batch_goes_to_its_own_network():
    games = [*SPECIALIST.rules, Rules.preset("draw"), Rules.preset("block", 4)]
    views = [view for rules in games for view in sample_views(rules, 40)]
    views = [views[index] for index in np.random.default_rng(0).permutation(len(views))]
    logits, values = PANEL.evaluate(*inputs_of(views))
    for row, view in enumerate(views):
        player = SPECIALIST if view.rules in SPECIALIST.rules else GENERAL
        for found in ((logits[row], values[row]), PANEL.evaluate(*inputs_of([view]))):
            for ours, wanted in zip(found, player.evaluate(*inputs_of([view])), strict=True):
                assert np.array_equal(np.ravel(ours), wanted.ravel())


def test_the_presets_can_be_told_apart():
    presets = {Rules.preset(name, 4, target=target) for name in V1_PRESETS for target in (0, 9)}
    assert len({signature(rules).tobytes() for rules in presets}) == len(presets)


@pytest.mark.parametrize("shape", [(3,), (1, 3), (2, 400)])
def test_a_batch_of_the_wrong_shape_is_refused(shape):
    mask = Game(seed=0).view(0).action_mask()[None]
    with pytest.raises(DominoError, match="no game has observations"):
        PANEL.evaluate(np.zeros(shape), mask)


def test_the_first_of_two_specialists_takes_the_game_that_they_share():
    narrow = network(2, ROUND)
    router = SpecialistRouter(GENERAL, (narrow, SPECIALIST))
    assert [router.network_for([rules]) for rules in SPECIALIST.rules] == [narrow, SPECIALIST]


def test_the_expert_gives_each_game_to_its_narrowest_specialist_and_uses_them_all():
    router = load_bot("expert").network
    players = set()
    for rules in {rules for each in router.specialists for rules in each.rules}:
        players.add(player := router.network_for([rules]))
        rivals = [each for each in router.specialists if rules in each.rules and each is not player]
        assert all(len(player.rules) < len(rival.rules) for rival in rivals)
    assert players == set(router.specialists) != set()
