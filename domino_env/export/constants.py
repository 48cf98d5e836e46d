"""All that the JavaScript knows of options, presets, messages and records, as data."""

import json
from typing import Any

import numpy as np

from domino_env._compiler.intrinsics import LANES
from domino_env._engine import events, moves, refusals
from domino_env._engine.geometry import plans, shapes
from domino_env._engine.positions import MAX_ROUND, MAX_SCORE, NO_DUTY, PARTS
from domino_env._engine.state import MAX_ACTIONS, MAX_MOVES, MAX_TILES, RULES, code_of
from domino_env.export.memory import SHARED, SHARED_AT
from domino_env.features import catalogue, v1, v2
from domino_env.features.observers import NEWEST
from domino_env.game import game, positions
from domino_env.game.match import ENDINGS
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS, OPTIONS, Option
from domino_env.rules.rules import FORMAT, TOO_FEW_TILES, Rules, preset_fields

# Every `code` of JavaScript's errors. The last is the one that the engine does not give.
CODES = (*dict.fromkeys(filter(None, refusals.CODES)), "other_game")
_ARRAYS = {"b": "Uint", "u": "Uint", "i": "Int", "f": "Float"}
_PLAN_COLUMNS = (
    "X", "Y", "ANGLE", "TILE", "PARENT", "SET_APART", "COVERS",
    "PLAY", "ID", "COUNTS", "OPEN", "DUE",
)  # fmt: skip


def constants() -> dict[str, Any]:
    """The exports of `constants.mjs`."""
    return {
        "FORMATS": {
            "rules": FORMAT,
            "position": positions.FORMAT,
            "record": game.RECORD_FORMAT,
            "recordWithStart": game.FORMAT_WITH_START,
            "recordWithSnapshot": game.FORMAT_WITH_SNAPSHOT,
        },
        "OBSERVATION_VERSION": NEWEST,
        "LIMITS": {
            "pip": MAX_PIP,
            "players": MAX_PLAYERS,
            "tiles": MAX_TILES,
            "moves": MAX_MOVES,
            "actions": MAX_ACTIONS,
            "score": MAX_SCORE,
            "round": MAX_ROUND,
            "rounds": game.MAX_ROUNDS,
        },
        "OPTIONS": {name: _describe(name, option) for name, option in OPTIONS.items()},
        "TOO_FEW_TILES": TOO_FEW_TILES,
        "PRESETS": {name: preset_fields(name) for name in Rules.presets()},
        "FLAGS": v2.RULE_FLAGS,
        "MOVES": {
            name: getattr(moves, name) for name in ("DRAW", "PASS", "MISPLAY", "DOUBLE", "TRAIN")
        },
        "ENDINGS": ENDINGS,
        "FIELDS": {
            "withMoves": positions.WITH_MOVES,
            "snapshot": positions.SNAPSHOT,
            "table": positions.TABLE_ALONE,
            "mixed": positions.MIXED,
            "parts": PARTS,
            "noDuty": NO_DUTY,
        },
        "MESSAGES": refusals.MESSAGES,
        "CODES": refusals.CODES,
        "CAUSES": {name: getattr(refusals, name) for name in ("NO_DEAL", "NOTHING_TO_UNDO")},
        "EVENTS": {
            "types": list(events.TYPES.items()),
            "reasons": list(events.REASONS.items()),
            "columns": events.COLUMNS,
            "width": events.LOG_SHAPE[1],
        },
        "PLAN": {"width": plans.PLAN_SHAPE[1], "ids": shapes.EVER}
        | {name: getattr(plans, name) for name in _PLAN_COLUMNS},
        "FEATURES": {
            "slices": {name: each._asdict() for name, each in catalogue.FEATURES.items()},
            "axes": catalogue.Axes._fields,
            "absent": catalogue.ABSENT,
        },
        "LANES": LANES,
        "LAYOUT": {
            "match": [SHARED_AT, SHARED["match"].itemsize],
            "records": [_record(*("match", "table", "rules")[:depth]) for depth in range(4)],
            "details": _record("details"),
        },
    }


def rules_type() -> str:
    """The members of the TypeScript interface `Rules`."""

    def values(option: Option) -> str:
        return union(option.choices) or ("number" if option.limits else "boolean")

    return "\n  ".join(
        f"/** {option.summary} */\n  {name}?: {values(option)};" for name, option in OPTIONS.items()
    )


def union(names: Any) -> str:
    """A TypeScript type that is one of these strings."""
    return " | ".join(map(json.dumps, names))


def _describe(name: str, option: Option) -> dict[str, Any]:
    most = int(np.iinfo(RULES[name]).max)
    values = range(most + 1) if option.limits else option.meanings
    shown = [value for value in values if v1.shows(name, value)]
    return {
        "default": option.default,
        "limits": option.limits,
        "codes": {choice: code_of(name, choice) for choice in option.choices} or None,
        "most": most,
        "shown": shown if len(shown) < len(values) else None,  # by version 1 of the observation
        "needs": [
            {
                "field": need.field,
                "allowed": list(need.allowed),
                "when": need.when,
                "says": need.complaint(name),
            }
            for need in option.needs
        ],
    }


def _record(*path: str) -> dict[str, tuple[str, int, int]]:
    """The typed array, the address and the length of each plain field of a part of `SHARED`."""
    record: Any = SHARED
    start, fields = SHARED_AT, {}
    for name in path:
        record, start = record[name].base, start + record.fields[name][1]
    for name, (field, offset) in record.fields.items():
        if kind := _ARRAYS.get(field.base.kind):
            size = field.base.itemsize
            array = f"{'Big' * (size == 8 and kind != 'Float')}{kind}{8 * size}Array"
            fields[name] = array, start + offset, field.itemsize // size
    return fields
