"""The C header of a WebAssembly export: its numbers by name, and its calls."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from domino_env._engine import events, moves, refusals
from domino_env._util.files import shipped
from domino_env.export.checking import STAMP
from domino_env.export.memory import NUMBERED_BOTS, VERDICT_FIELDS, VERDICT_UNIT
from domino_env.game.match import ENDINGS
from domino_env.rules.rules import Rules, name_of_game

_HEADER = """\
/* {stamp} This module plays {game}.

   Each call is the module's export of that name, less its "domino_". To have the calls defined
   here, first say how to reach an export and what to pass it first. With wasm2c that is:

     #define DOMINO_EXPORT(name) w2c_bot_##name   (older versions have Z_botZ_##name)
     #define DOMINO_INSTANCE (&instance)

   Otherwise they are only declared, and you bind them to your own runtime. */
#ifndef DOMINO_CALLS_H
#define DOMINO_CALLS_H

#include <stdint.h>

/* A tile has its higher half first. A play has the half that matches, and goes on an end. */
#define DOMINO_TILE(high, low) (16 * (high) + (low))
#define DOMINO_PLAY(matched, left_open, end) (256 * (end) + 16 * (matched) + (left_open))
#define DOMINO_MATCHED(play) ((play) >> 4 & 15)
#define DOMINO_LEFT_OPEN(play) ((play) & 15)
#define DOMINO_END(play) ((play) >> 8 & 15)

{numbers}

#ifdef DOMINO_EXPORT
#define DOMINO_CALL(declaration, body) static inline declaration {{ body; }}
#elif defined(__cplusplus)
#define DOMINO_CALL(declaration, body) extern "C" declaration;
#else
#define DOMINO_CALL(declaration, body) declaration;
#endif

{calls}

#undef DOMINO_CALL
#endif
"""


def header_for(rules: Rules) -> str:
    """The header of a module that plays `rules`."""
    sizes = {name: getattr(rules, name) for name in ("players", "sides", "max_pip", "hand_size")}
    ends = {"plain": moves.PLAIN, "double": moves.DOUBLE, "train": moves.TRAIN}
    waits = {"draw": moves.DRAW, "pass": moves.PASS, "misplay": moves.MISPLAY}
    causes = {code: refusals.CODES.index(code) for code in refusals.CODES if code}
    numbers = [
        _enum(
            "The game, and the answer to an argument that a call cannot use.",
            "",
            sizes | {"none": -1},
        ),
        _enum(
            "Ends. A seat's train is DOMINO_ON_TRAIN plus the seat.",
            "on_",
            ends | {"public_train": moves.TRAIN + rules.players},
        ),
        _enum(
            "Moves that lay no tile. A misplay is recorded as its play plus DOMINO_MISPLAY.",
            "",
            waits,
        ),
        _enum("Bots, for choose.", "bot_", _numbered(["exported", *NUMBERED_BOTS])),
        _enum("Causes for refusing a position.", "cause_", causes),
        _enum(
            "The fields of an event. The last is how many figures it has.",
            "field_",
            _numbered(events.COLUMNS),
        ),
        _enum("The types of event.", "event_", _numbered(events.TYPES)),
        _enum("The reasons for a score.", "reason_", _numbered(events.REASONS)),
        _enum("How a round ends.", "ending_", _numbered(ENDINGS, 1)),
        _enum(
            "The fields of a verdict. An amount is to be divided by the unit.",
            "verdict_",
            _numbered(VERDICT_FIELDS) | {"unit": VERDICT_UNIT},
        ),
    ]
    calls = json.loads(shipped("export/built/calls.json").read_text("utf-8"))
    blanks = {"numbers": "\n\n".join(numbers), "calls": "\n\n".join(map(_call, calls))}
    return _HEADER.format(stamp=STAMP, game=f"{name_of_game(rules)}, for {rules.players}", **blanks)


def _numbered(names: Iterable[str], first: int = 0) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, first)}


def _enum(says: str, prefix: str, values: Mapping[str, int]) -> str:
    lines = [f"  DOMINO_{(prefix + name).upper()} = {value}" for name, value in values.items()]
    return f"/* {says} */\nenum {{\n" + ",\n".join(lines) + "\n};"


def _call(call: Mapping[str, Any]) -> str:
    name, gives, takes = call["name"], call["gives"], call["takes"]
    parameters = ", ".join(f"{kind} {each}" for each, kind in takes.items()) or "void"
    body = f"DOMINO_EXPORT({name})({', '.join(['DOMINO_INSTANCE', *takes])})"
    body = body if gives == "void" else f"return ({gives}){body}"
    declaration = f"{gives} domino_{name}({parameters})"
    return f"/* {call['says']} */\nDOMINO_CALL({declaration},\n            {body})"
