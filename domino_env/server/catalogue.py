"""All that the page needs to offer a game and to draw a tile."""

from domino_env.bots.loading import BUILT_IN
from domino_env.render.faces import PIP_COLOURS, PIP_RADII, PIPS
from domino_env.rules.option import Option
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import Rules, nearest_preset, preset_tables
from domino_env.server.display import Json, point, title_of
from domino_env.server.roster import Roster

_LEVELS = ("beginner", "casual", "club", "expert", "master")
_FAMILIES = {
    "Draw and block": "Match an end of the line. The first to go out scores the others' pips.",
    "Partnerships": "Match an end of the line, and help the seat opposite to go out.",
    "Trains and feet": "A set-aside double starts each round. Pips left in hand count against you.",
    "Scoring the ends": "Add up the open ends after every tile: the right totals score at once.",
    "Cross": "Four arms grow from the opening double. The first to go out wins the round.",
}
# The form has its own field for the first, and the table offers only legal moves.
_NOT_HOUSE_RULES = ("players", "misplay")


def describe_catalogue(roster: Roster) -> Json:
    """The bots, the presets, the options and the faces of the tiles."""
    kinds = {
        "Your bots": [name for name in roster.names if name not in BUILT_IN],
        "Levels, easiest first": [name for name in _LEVELS if name in roster.names],
        "Baselines": [name for name in roster.names if name in BUILT_IN and name not in _LEVELS],
    }
    faces = [
        {"pips": list(map(point, pips)), "radius": radius, "colour": colour}
        for pips, radius, colour in zip(PIPS, PIP_RADII, PIP_COLOURS, strict=True)
    ]
    offered = [name for name in OPTIONS if name not in _NOT_HOUSE_RULES]
    return {
        "bots": roster.names,
        "kinds": kinds,
        "opponent": (*kinds["Your bots"], "casual")[0],
        "preset": nearest_preset(roster.own_rules or Rules())[0],
        "families": _FAMILIES,
        "presets": {name: _preset(name, roster) for name in Rules.presets()},
        "defaults": {name: option.default for name, option in OPTIONS.items()},
        "options": {name: _option(OPTIONS[name]) for name in offered},
        "faces": faces,
    }


def _preset(name: str, roster: Roster) -> Json:
    usual = Rules.preset(name)
    return {
        "title": title_of(name),
        "description": Rules.presets()[name],
        "family": _family(usual),
        "players": usual.players,
        "tables": {
            size: {"rules": rules.to_dict(), "bots": roster.able(rules)}
            for size, rules in preset_tables(name).items()
        },
    }


def _family(rules: Rules) -> str:
    plain, partners, trains, scoring, cross = _FAMILIES
    if rules.engine:
        return trains
    if rules.layout == "line":
        return partners if rules.teams else plain
    return cross if rules.layout == "cross" else scoring


def _option(option: Option) -> Json:
    choices = [
        {
            "value": value,
            "text": {True: "yes", False: "no"}.get(value) or value.replace("_", " "),
            "meaning": option.meaning(value),
        }
        for value in (() if option.limits else option.meanings)
    ]
    return {
        "label": option.label,
        "summary": option.summary,
        "limits": option.limits,
        "choices": choices or None,
        "needs": [
            (need.field, list(need.allowed))
            for need in option.needs
            if not need.when and need.field in OPTIONS
        ],
    }
