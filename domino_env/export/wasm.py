"""One game and its bots as a WebAssembly module that imports nothing, with its C header."""

import itertools
import json
import random
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from domino_env._engine import events, moves, refusals
from domino_env._engine.moves import encode
from domino_env._engine.state import NOBODY, OUT, pack_rules
from domino_env._util.files import PathLike, shipped, write_atomically
from domino_env._util.version import __version__
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.errors import DominoError
from domino_env.export.checking import (
    POSITIONS,
    SEARCHED_POSITIONS,
    STAMP,
    Exported,
    check_moves,
    check_replaceable,
    has_node,
    run_in_node,
)
from domino_env.export.lineup import Lineup, default_name, game_for
from domino_env.export.memory import (
    NUMBERED_BOTS,
    SHARED,
    SHARED_AT,
    VERDICT_FIELDS,
    VERDICT_UNIT,
    Segment,
)
from domino_env.game.game import Game
from domino_env.game.match import ENDINGS
from domino_env.rules.rules import Rules, RulesLike, name_of_game

_MAGIC = b"\0asm\1\0\0\0"
_CUSTOM, _MEMORY, _DATA = 0, 5, 11
_SECTION_NAME = b"\x0adomino-env"  # the name of a custom section, which holds the version

_CHECK = """
const game = (await WebAssembly.instantiate(readFileSync("bot.wasm"))).instance.exports;
function answer({ seed, move }) {
  if (seed !== null) game.new_game(BigInt(seed));
  const chosen = game.choose(0, 1n);
  game.play(move);
  game.next_round();
  return chosen;
}
"""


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


def export_wasm(bot: BotSpec, out: PathLike, rules: RulesLike | None = None) -> Exported:
    """Write a module that deals, plays and scores one game, and chooses as `bot` does.

    Without `rules` that is a trained bot's own game, or else the draw game. A C header goes
    beside it: `bot_calls.h` for `bot.wasm`, since wasm2c writes a `bot.h` of its own.
    """
    path = Path(out)
    if path.suffix.lower() != ".wasm":
        raise DominoError(f"{path} does not end in .wasm: name the file so, as in bot.wasm")
    header = path.with_name(f"{path.stem}_calls.h")
    check_replaceable(path, lambda earlier: _SECTION_NAME in earlier[:32])
    check_replaceable(header, lambda earlier: STAMP.encode() in earlier[:200])
    source = load_bot(bot)
    game = game_for(source, rules)
    lineup = Lineup({default_name(source): source}, [game])
    # The bots of one module share one network, if they have any.
    network = [lineup.place(each.games[game]) for each in list(lineup.repertoires.values())[:1]]

    def module(temperature: float) -> bytes:
        rooms = [lineup.analysis_workspace(), *(each.workspace for each in lineup.players.values())]
        start = _start(lineup, game, network[0].address if network else 0, temperature)
        return _with_data(
            [*start, *dict.fromkeys(filter(None, rooms)), *network], lineup.memory.pages
        )

    positions = _check(module(0.0), lineup, game) if has_node() else 0
    write_atomically(path, module(lineup.players[lineup.name].temperature or 0.0))
    write_atomically(header, _c_header(game))
    return Exported(
        (path, header), "Node" if positions else None, positions, 0.0, {lineup.name: (game,)}
    )


def _start(lineup: Lineup, rules: Rules, network: int, temperature: float) -> Iterator[Segment]:
    """The shared record before the first game: the rules, the bots, and a match that is over."""
    shared = np.zeros(1, SHARED)
    match = shared["match"]
    match["table"]["rules"] = pack_rules(rules)
    match["over"], match["ending"], match["winner"] = True, OUT, NOBODY
    for number, name in enumerate((lineup.name, *NUMBERED_BOTS)):
        if player := lineup.players.get(name):
            shared["bots"][0, number] = (
                player.kind,
                player.setting,
                player.workspace.address,
                network,
            )
    shared["temperature"] = temperature
    if room := lineup.analysis_workspace():
        shared["analyst"] = room.address, network
    for name in ("match", "bots", "temperature", "analyst"):
        address = SHARED_AT + shared[name].ctypes.data - shared.ctypes.data
        yield Segment(address, shared[name].tobytes())


def _with_data(segments: list[Segment], pages: int) -> bytes:
    """The built module, stamped, with a memory of this fixed size that starts with `segments`."""
    sections = dict(_sections(shipped("export/built/native.wasm").read_bytes()))
    sections[_MEMORY] = b"\1\1" + 2 * _number(pages)
    count, rest = _read_number(sections[_DATA])
    added = (b"\0\x41" + _number(at) + b"\x0b" + _sized(data) for at, data in segments)
    sections[_DATA] = _number(count + len(segments)) + rest + b"".join(added)
    stamped = {_CUSTOM: _SECTION_NAME + __version__.encode()} | sections
    return _MAGIC + b"".join(bytes([kind]) + _sized(body) for kind, body in stamped.items())


def _sections(module: bytes) -> Iterator[tuple[int, bytes]]:
    """The kind and body of each section but the custom ones."""
    rest = module.removeprefix(_MAGIC)
    while rest:
        kind, (size, rest) = rest[0], _read_number(rest[1:])
        if kind != _CUSTOM:
            yield kind, rest[:size]
        rest = rest[size:]


def _sized(data: bytes) -> bytes:
    return _number(len(data)) + data


def _number(value: int) -> bytes:
    """LEB128 in five bytes, which reads the same as signed or unsigned below 2**31."""
    return bytes(value >> shift & 127 | 128 * (shift < 28) for shift in range(0, 35, 7))


def _read_number(data: bytes) -> tuple[int, bytes]:
    size = 1 + next(index for index, byte in enumerate(data) if byte < 128)
    return sum((byte & 127) << 7 * index for index, byte in enumerate(data[:size])), data[size:]


def _check(module: bytes, lineup: Lineup, rules: Rules) -> int:
    """Compare the module's choices with Python's in some random games, and count them."""

    def turns() -> Iterator[tuple[dict[str, int | None], int]]:
        for seed in itertools.count():
            game, rng, first = Game(rules, seed), random.Random(seed), True
            while not game.over:
                wanted = lineup.python_move(lineup.name, game.view(game.turn), 1)
                move = game.play(rng.choice(game.legal_moves()))
                yield (
                    {"seed": seed if first else None, "move": encode(rules, move)},
                    encode(rules, wanted),
                )
                first = False

    count = SEARCHED_POSITIONS if lineup.players[lineup.name].searches else POSITIONS
    questions, wanted = zip(*itertools.islice(turns(), count), strict=True)
    check_moves(run_in_node({"bot.wasm": module}, _CHECK, questions), wanted)
    return count


def _c_header(rules: Rules) -> str:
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
