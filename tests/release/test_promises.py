"""What a release's manual shows is still there, and its seeds give what they gave."""

import importlib
import json
import re

import pytest
import snapshot
import typer
from helpers import DATA, ROOT

from domino_env import Rules
from domino_env.cli import app

MANUAL, SEEDS = (
    json.loads((DATA / "formats" / name).read_text()) for name in ("manual-1.json", "seeds-1.json")
)


@pytest.mark.parametrize(("package", "names"), MANUAL["names"].items(), ids=MANUAL["names"])
def test_every_name_in_the_manual_is_exported(package, names):
    assert set(names) <= set(importlib.import_module(package).__all__)


def test_every_flag_in_the_manual_is_taken_unless_the_changelog_says_that_it_is_gone():
    commands = typer.main.get_command(app).commands
    gone = re.findall(r"`(--[a-z-]+)` is gone", (ROOT / "CHANGELOG.md").read_text())
    for name, flags in MANUAL["flags"].items():
        taken = {flag for option in commands[name].params for flag in option.opts}
        assert set(flags) - taken <= set(gone)


@pytest.mark.parametrize("game", SEEDS)
def test_the_same_seeds_give_the_same_deals_observations_and_moves(game):
    (preset, players), digests = game.split(), dict(SEEDS[game])
    assert Rules.preset(preset, int(players)) == Rules.from_dict(digests.pop("rules"))
    assert snapshot.seeded(preset, int(players)) == digests
