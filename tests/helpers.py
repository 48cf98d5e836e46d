"""What several test modules share."""

import contextlib
import json
import random
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from domino_env import Game, InvalidRules, Rules
from domino_env.cli import main
from domino_env.features import v1
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import preset_tables

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"


def _cases(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


V1_CASES = _cases("games.jsonl")
CASES = V1_CASES + _cases("more-games.jsonl") + _cases("house-rules.jsonl")
PRESETS = list(Rules.presets())
TABLES = [(name, players) for name in PRESETS for players in preset_tables(name)]
# The games that version 1 of the observation shows.
V1_PRESETS = [name for name in PRESETS if not v1.unshown(Rules.preset(name))]
V1_TABLES = [(name, players) for name, players in TABLES if name in V1_PRESETS and players <= 4]
_AMOUNTS = {
    "draw_limit": st.integers(0, 3),
    "reserve": st.integers(0, 3),
    "double_blank": st.sampled_from([0, 5, 50]),
    "capicua": st.sampled_from([0, 25]),
    "pass_bonus": st.sampled_from([0, 25]),
}


@st.composite
def valid_rules(draw, targets=(0, 1, 30), version=2):
    """Any valid rules that a version of the observation shows, whatever the set and the hands."""
    # Some options need others that cannot be set one at a time, so a preset is the start.
    rules = Rules.preset(draw(st.sampled_from(V1_PRESETS if version == 1 else PRESETS)))
    players = 4 if rules.teams else draw(st.integers(2, 4 if version == 1 else 8))
    max_pip = draw(st.integers(6 if rules.rounding != "exact" else 2 if players < 5 else 3, 12))
    most = ((max_pip + 1) * (max_pip + 2) // 2 - rules.engine) // players
    size = {"players": players, "max_pip": max_pip, "hand_size": draw(st.integers(1, most))}
    rules = rules.replace(**size, target=draw(st.sampled_from(targets)))
    for name in draw(st.permutations([name for name in OPTIONS if name not in (*size, "target")])):
        option = OPTIONS[name]
        value = draw(_AMOUNTS[name] if option.limits else st.sampled_from(list(option.meanings)))
        if version == 2 or v1.shows(name, value):
            with contextlib.suppress(InvalidRules):
                rules = rules.replace(**{name: value})
    # These count rounds or wins, of which thirty would take too long.
    few = rules.finish == "rounds" or (rules.count == "wins" and not rules.fives)
    return rules.replace(target=min(rules.target, 2)) if few else rules


def mixed_rules(count):
    """A list of valid rules, for a test that asks another process about all of them at once."""
    found = []

    @settings(max_examples=count, phases=[Phase.generate])
    @given(valid_rules())
    def collect(rules):
        found.append(rules)

    collect()
    return found


def random_play(rules, seed):
    """Yield one game before each of its random moves, and once more when it is over."""
    game, rng = Game(rules, seed), random.Random(seed)
    while not game.over:
        yield game
        game.play(rng.choice(game.legal_moves()))
    yield game


def run(capsys, *arguments):
    """Run the command in this process. Return its status, standard output and standard error."""
    status = 0
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        status = stop.code or 0
    return status, *capsys.readouterr()
