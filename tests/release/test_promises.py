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

SEEDS = json.loads((DATA / "formats" / "seeds-1.json").read_text())
MANUALS = {path.stem: json.loads(path.read_text()) for path in DATA.glob("formats/manual-*.json")}
each_manual = pytest.mark.parametrize("manual", sorted(MANUALS))


@each_manual
def test_every_name_in_the_manual_is_exported(manual):
    for package, names in MANUALS[manual]["names"].items():
        assert set(names) <= set(importlib.import_module(package).__all__)


@each_manual
def test_every_flag_in_the_manual_is_taken_unless_the_changelog_says_that_it_is_gone(manual):
    commands = typer.main.get_command(app).commands
    gone = re.findall(r"`(--[a-z-]+)` is gone", (ROOT / "CHANGELOG.md").read_text())
    for name, flags in MANUALS[manual]["flags"].items():
        options = commands[name].params
        taken = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        assert set(flags) - taken <= set(gone)


@pytest.mark.parametrize("game", SEEDS)
def test_the_same_seeds_give_the_same_deals_observations_and_moves(game):
    (preset, players), digests = game.split(), dict(SEEDS[game])
    assert Rules.preset(preset, int(players)) == Rules.from_dict(digests.pop("rules"))
    assert snapshot.seeded(preset, int(players)) == digests
