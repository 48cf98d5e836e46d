"""What a release's manual shows is still there, and its seeds give what they gave."""

import importlib
import json

import pytest
import snapshot
import typer
from helpers import DATA

from domino_env import Rules
from domino_env.cli import app

MANUAL, SEEDS = (
    json.loads((DATA / "formats" / name).read_text()) for name in ("manual-1.json", "seeds-1.json")
)


@pytest.mark.parametrize(("package", "names"), MANUAL["names"].items(), ids=MANUAL["names"])
def test_every_name_in_the_manual_is_exported(package, names):
    assert set(names) <= set(importlib.import_module(package).__all__)


def test_every_flag_in_the_manual_is_taken():
    commands = typer.main.get_command(app).commands
    for name, flags in MANUAL["flags"].items():
        assert set(flags) <= {flag for option in commands[name].params for flag in option.opts}


@pytest.mark.parametrize("game", SEEDS)
def test_the_same_seeds_give_the_same_deals_observations_and_moves(game):
    (preset, players), digests = game.split(), dict(SEEDS[game])
    assert Rules.preset(preset, int(players)) == Rules.from_dict(digests.pop("rules"))
    assert snapshot.seeded(preset, int(players)) == digests
