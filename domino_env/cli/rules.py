"""`domino-env rules`: list the presets, or explain one game."""

import json
from typing import Annotated

import typer

from domino_env.cli.options import JsonOption, PlayersOption, RulesOption, SetOption, read_rules
from domino_env.rules import Rules

_MEANINGS: dict[str, dict[object, str]] = {
    "players": {...: "seats, taking turns clockwise"},
    "max_pip": {...: "the set runs from 0-0 to {0}-{0}"},
    "hand_size": {...: "tiles dealt to each seat"},
    "teams": {True: "seats 0 and 2 play against 1 and 3", False: "each seat plays for itself"},
    "layout": {
        "line": "the tiles form one line",
        "cross": "all four sides of the opening double are covered first",
        "spinner": "the first double's tips open once its long sides are covered",
    },
    "branching": {
        "off": "later doubles do not branch",
        "optional": "every later double opens two branches",
        "required": "every later double opens two branches, which must be covered at once",
    },
    "fives": {True: "ends that add up to a multiple of five score", False: "the ends never score"},
    "draw": {
        "forced": "draw only when stuck",
        "free": "draw whenever you like",
        "none": "never draw",
    },
    "draw_limit": {0: "no limit on draws in a turn", ...: "the most draws in one turn"},
    "first_lead": {
        "highest": "the highest double, or else the heaviest tile, leads round 1",
        "first_seat": "seat 0 leads round 1",
    },
    "next_lead": {
        "highest": "the highest double, or else the heaviest tile, leads later rounds",
        "winner": "the last round's winner leads",
        "rotate": "the lead moves on one seat each round",
        "first_seat": "seat 0 leads later rounds",
    },
    "count": {"pips": "the winner scores pips", "tiles": "the winner scores the others' tiles"},
    "out_score": {
        "opponents": "going out scores the other sides' pips",
        "all": "going out scores every pip left, a partner's too",
    },
    "blocked_score": {
        "minus_own": "a block scores the others' pips, less the winner's once",
        "differences": "a block scores the others' pips, less the winner's once per side",
        "opponents": "a block scores the other sides' pips",
        "all": "a block scores every pip left",
    },
    "rounding": {
        "exact": "awards are not rounded",
        "down5": "awards are rounded down to a multiple of five",
        "nearest5": "awards are rounded to the nearest five",
    },
    "target": {0: "the match is a single round", ...: "points that win the match"},
    "finish": {
        "round_end": "the match ends only between rounds",
        "at_once": "the match ends on the play that reaches the target",
    },
    "misplay": {
        "take_back": "an illegal move is refused",
        "forced_pass": "a tile put where it may not go costs the turn",
    },
}


def rules(
    name: Annotated[str | None, typer.Argument(help="A preset or a rules file to explain.")] = None,
    rules: RulesOption = None,
    players: PlayersOption = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the presets, or explain one game."""
    if not (name or rules or settings) and players is None:
        presets = Rules.presets()
        lines = (f"{preset:26}{description}" for preset, description in presets.items())
        print(json.dumps(presets, indent=2) if as_json else "\n".join(lines))
        return
    fields = read_rules(name or rules, players, settings).to_dict()
    if as_json:
        print(json.dumps(fields, indent=2))
        return
    for field, value in fields.items():
        meaning = _MEANINGS[field].get(value) or _MEANINGS[field][...]
        print(f"{field:15}{str(value).lower():13}{meaning.format(value)}")
