"""Gymnasium specs that a release saved. They name import paths and arguments."""

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec
from helpers import DATA

from domino_env import Rules


@pytest.mark.parametrize(
    ("name", "make", "shape"),
    [("observation-2", gymnasium.make, ()), ("vector", gymnasium.make_vec, (3,))],
)
def test_a_saved_spec_opens_and_plays(name, make, shape):
    env = make(EnvSpec.from_json((DATA / "formats" / f"spec-1-{name}.json").read_text()))
    observation, info = env.reset(seed=0)
    assert observation.shape[:-1] == shape
    assert not env.step(info["action_mask"].argmax(-1))[-1]["illegal_move"].any()
    assert env.unwrapped.rules == Rules.preset("mexican-train", 3)
    assert env.unwrapped.observation_version == 2
