"""What several test modules share."""

import json
import random
from pathlib import Path

from hypothesis import strategies as st

from domino_env import Game, InvalidRules, Rules
from domino_env.cli import main
from domino_env.rules import CHOICES

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
CASES = [json.loads(line) for line in (DATA / "games.jsonl").read_text().splitlines()]
PRESETS = list(Rules.presets())
TABLES = [
    (name, players)
    for name in PRESETS
    for players in ((4,) if Rules.preset(name).teams else (2, 3, 4))
]


@st.composite
def valid_rules(draw, targets=(0, 1, 30)):
    """Any valid rules, from the smallest set to the largest hands."""
    players, max_pip = draw(st.integers(2, 4)), draw(st.integers(2, 12))
    most = (max_pip + 1) * (max_pip + 2) // 2 // players
    rules = Rules(players=players, max_pip=max_pip, hand_size=draw(st.integers(1, most)))
    changes = {name: draw(st.sampled_from(CHOICES[name])) for name in CHOICES}
    changes |= {"teams": draw(st.booleans()), "fives": draw(st.booleans())}
    changes |= {"draw_limit": draw(st.integers(0, 3)), "target": draw(st.sampled_from(targets))}
    for name, value in changes.items():
        try:
            rules = rules.replace(**{name: value})
        except InvalidRules:
            continue
    return rules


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
