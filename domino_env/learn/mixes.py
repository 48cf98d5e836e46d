"""Random mixes of options, so that a network meets more than the presets."""

import json
import zlib

import numpy as np

from domino_env._engine.observation import v1
from domino_env._options.table import CHOICES, MAX_PIP
from domino_env.errors import InvalidRules
from domino_env.rules import Rules

_V1_CHOICES = {
    name: shown
    for name, values in CHOICES.items()
    if len(shown := [value for value in values if v1.shows(name, value)]) > 1
}


def random_max_pip(random: np.random.Generator) -> int:
    """The size of a set, with the two common ones the likeliest."""
    return int(random.choice([*range(2, MAX_PIP + 1), 6, 6, 6, 9, 9]))


def random_rules(
    random: np.random.Generator, max_pip: int, *, matches: bool, held_out: bool = False
) -> Rules:
    """Valid rules at random. One mix in eight is `held_out`: training never plays those."""
    while True:
        players = int(random.integers(2, 5))
        most = (max_pip + 1) * (max_pip + 2) // 2 // players
        if random.random() < 0.9:
            most = min(most, max_pip + 4)
        fields = {
            name: values[random.integers(len(values))] for name, values in _V1_CHOICES.items()
        }
        cross, spinner = fields["layout"] == "cross", fields["layout"] == "spinner"
        by_pips = max_pip >= 6 and fields["count"] == "pips"
        fields |= {} if cross else {"branching": "off"}
        fields |= {} if by_pips else {"rounding": "exact"}
        round_award = max_pip * 4 if fields["count"] == "pips" else 4
        try:
            rules = Rules.from_dict(
                fields,
                players=players,
                max_pip=max_pip,
                hand_size=random.integers(max(most // 3, 1), most + 1),
                teams=players == 4 and random.random() < 0.5,
                fives=spinner and random.random() < 0.6,
                draw_limit=0 if fields["draw"] == "none" else max(random.integers(-3, 5), 0),
                target=random.integers(round_award, 8 * round_award) if matches else 0,
            )
        except InvalidRules:
            continue
        options = json.dumps(rules.to_dict() | {"target": 0})
        if (zlib.crc32(options.encode()) % 8 == 0) == held_out:
            return rules
