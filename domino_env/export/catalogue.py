"""All that the table's page needs to offer a game, to explain it, and to draw a tile."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from domino_env.bots.loading import BUILT_IN
from domino_env.render.picture import PIP_COLOURS, PIP_RADII, PIPS
from domino_env.render.words import CAPTIONS
from domino_env.rules.options import OPTIONS, Option, written
from domino_env.rules.rules import Rules, nearest_preset, preset_tables
from domino_env.rules.wording import SENTENCES

Json = dict[str, Any]
Plays = Callable[[str, Rules], bool]  # whether the bot of a name is one to offer for a game

LEVELS = ("beginner", "casual", "club", "expert", "master")
_FAMILIES = {
    "Draw and block": "Match an end of the line. The first to go out scores the others' pips.",
    "Partnerships": "Match an end of the line, and help the seat opposite to go out.",
    "Trains and feet": "A set-aside double starts each round. Pips left in hand count against you.",
    "Scoring the ends": "Add up the open ends after every tile: the right totals score at once.",
    "Cross": "Four arms grow from the opening double. The first to go out wins the round.",
}
# A player does not know the seats by number.
_AT_THE_TABLE = {
    "seats 0 and 2 play against 1 and 3": "partners sit opposite each other, and score together",
    "Seats 0 and 2 play against 1 and 3": "Partners sit opposite each other",
    "seat 0": "the first seat",
}


def catalogue(
    bots: Sequence[str], plays: Plays, games: Sequence[Rules], presets: Collection[str]
) -> Json:
    """The form offers `presets`, and starts on the first of `games`, with their house rules."""
    kinds = {
        "Your bots": [name for name in bots if name not in BUILT_IN],
        "Levels, easiest first": [name for name in LEVELS if name in bots],
        "Baselines": [name for name in bots if name in BUILT_IN and name not in LEVELS],
    }
    faces = [
        {"pips": [(round(at.real, 3), round(at.imag, 3)) for at in pips], "radius": r, "colour": c}
        for pips, r, c in zip(PIPS, PIP_RADII, PIP_COLOURS, strict=True)
    ]
    return {
        "bots": bots,
        "kinds": kinds,
        "games": list(map(_game, games)),
        "families": _FAMILIES,
        "presets": {
            name: _preset(name, bots, plays) | {"offered": name in presets}
            for name in Rules.presets()
        },
        "defaults": {name: option.default for name, option in OPTIONS.items()},
        "options": {name: _option(name, OPTIONS[name]) for name in OPTIONS if name != "players"},
        "sentences": SENTENCES,
        "captions": CAPTIONS,
        "faces": faces,
    }


def _game(rules: Rules) -> Json:
    preset, differing = nearest_preset(rules)
    house = {name: getattr(rules, name) for name in differing if name not in ("players", "misplay")}
    return {"preset": preset, "players": rules.players, "house": house}


def _preset(name: str, bots: Sequence[str], plays: Plays) -> Json:
    def table(rules: Rules) -> Json:
        fields = {key: value for key, value in rules.to_dict().items() if key in OPTIONS}
        unusual = {key: value for key, value in fields.items() if value != OPTIONS[key].default}
        return {"rules": unusual, "bots": [bot for bot in bots if plays(bot, rules)]}

    usual, title = Rules.preset(name), name.replace("-", " ").title()
    return {
        "title": title.replace(" And ", " and ").replace(" Us", " US").replace("d5", "d 5"),
        "description": Rules.presets()[name],
        "family": _family(usual),
        "players": usual.players,
        "tables": {size: table(rules) for size, rules in preset_tables(name).items()},
    }


def _family(rules: Rules) -> str:
    plain, partners, trains, scoring, cross = _FAMILIES
    if rules.engine:
        return trains
    if rules.layout == "line":
        return partners if rules.teams else plain
    return cross if rules.layout == "cross" else scoring


def _option(name: str, option: Option) -> Json:
    return {
        "label": option.label,
        "summary": _for_a_player(option.summary),
        "offered": name != "misplay",  # the table lets nobody make one
        "limits": option.limits,
        "choices": None if option.limits else list(option.meanings),
        "meanings": {
            "other" if value is ... else written(value): _for_a_player(meaning)
            for value, meaning in option.meanings.items()
        },
        "needs": [
            (need.field, list(need.allowed))
            for need in option.needs
            if not need.when and need.field in OPTIONS
        ],
    }


def _for_a_player(text: str) -> str:
    for numbered, plain in _AT_THE_TABLE.items():
        text = text.replace(numbered, plain)
    return text
