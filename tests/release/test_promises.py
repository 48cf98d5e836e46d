"""A program written against the first release works the same today. Never edit its sample."""

import json

import pytest
import snapshot
from first_master import FirstMaster
from helpers import DATA

from domino_env.bots.loading import BUILT_IN

RELEASE = json.loads((DATA / "formats" / "release-1.json").read_text())


def test_every_call_that_the_release_took_is_taken():
    today = snapshot.interface()
    for name, released in RELEASE["interface"].items():
        # A parameter that was required may have gained a default.
        required = {parameter for parameter, _, default in released if default is None}
        now = [
            [each, kind, None if each in required else value] for each, kind, value in today[name]
        ]
        added = [each for each in now if each not in released]
        assert [each for each in now if each in released] == released, name
        assert all(default or kind.startswith("VAR_") for _, kind, default in added), name
        positional = [each for each in released if each[1].startswith("POSITIONAL")]
        assert now[: len(positional)] == positional, name


def test_every_command_keeps_its_flags():
    today = snapshot.flags()
    for command, flags in RELEASE["flags"].items():
        assert set(flags) <= set(today[command])


@pytest.mark.parametrize("game", RELEASE["games"])
def test_the_same_seeds_give_the_same_deals_observations_and_moves(game, monkeypatch):
    monkeypatch.setitem(BUILT_IN, "master", FirstMaster)
    preset, players = game.split()
    assert snapshot.seeded(preset, int(players)) == RELEASE["games"][game]
