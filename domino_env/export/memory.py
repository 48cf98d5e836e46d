"""The memory of the WebAssembly modules, as both their build and an export see it.

First come a module's stack and constants, then one `SHARED` record through which it talks to its
host, and then whatever an export lays out: the networks' weights, and the room that bots work in.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np

from domino_env._engine.events import LOG_SHAPE
from domino_env._engine.geometry.plans import PLAN_SHAPE
from domino_env._engine.geometry.shapes import LAYOUT
from domino_env._engine.positions import DETAILS
from domino_env._engine.state import LARGE_MATCH, MAX_ACTIONS, MAX_MOVES, RULES, Buffer
from domino_env.bots.search.evaluator import Evaluator, new_evaluator
from domino_env.features.catalogue import FEATURES, HISTORY, OFFSETS
from domino_env.features.observers import NEWEST, observer_of
from domino_env.networks.forward import Layers
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS

PAGE = 1 << 16
SHARED_AT = 8 * PAGE
_ALIGNMENT = 64
_EVERY_FEATURE = tuple(f"{name}:{MAX_MOVES}" if name == HISTORY else name for name in FEATURES)
_LONGEST_OBSERVATION = observer_of(_EVERY_FEATURE, MAX_PIP, MAX_ACTIONS, MAX_PLAYERS).size

# A bot is one of these kinds and a setting: a strategy, its rollouts, or whether it takes wins.
ABSENT, STRATEGY, SEARCH, MASTER, SYMMETRIC, FLAT = range(6)
# What a native game passes to `choose`, from 1 up. Add to the end only. 0 is the exported bot.
NUMBERED_BOTS = (
    "random", "greedy", "heuristic", "search", "beginner", "casual", "club", "expert", "master",
)  # fmt: skip
# What a native game can ask of a move that was analysed. Amounts are multiplied by the unit.
VERDICT_FIELDS, VERDICT_UNIT = ("move", "value", "cost", "cost_low", "cost_high"), 10_000

KEPT_EQUITIES = 4  # for JavaScript, which may be asked about several games in turn

SHARED = np.dtype(
    [
        ("match", LARGE_MATCH),  # a position uses only its table and one hand
        ("rng", "u8", (1,)),
        ("past", "i8", MAX_MOVES),  # the round's moves
        ("past_count", "i4"),
        ("log", "i4", MAX_MOVES),  # and their log
        ("details", DETAILS, (1,)),  # of a position
        ("events", "i4", LOG_SHAPE),  # those of the last deal or move
        ("event_count", "i4"),
        ("layout", LAYOUT, (1,)),
        ("plan", "f8", PLAN_SHAPE),
        ("moves", "i2", MAX_ACTIONS),
        ("scores", "f8", MAX_ACTIONS),  # these three go with `moves`, as in a `Workspace`
        ("cost_lows", "f8", MAX_ACTIONS),
        ("cost_highs", "f8", MAX_ACTIONS),
        ("value", "f4"),
        # For each of the workspaces' equities: the rules that it is for, and when it was last used
        ("equity_rules", "u1", (KEPT_EQUITIES, RULES.itemsize)),
        ("equity_uses", "i8", KEPT_EQUITIES),
        ("offsets", "u2", OFFSETS.itemsize // 2),
        ("observation", "f4", _LONGEST_OBSERVATION),
        ("mask", "i1", MAX_ACTIONS),
        # For a native game: each bot's kind, setting, workspace and network
        ("bots", "i4", (1 + len(NUMBERED_BOTS), 4)),
        ("temperature", "f8"),  # of bot 0
        ("analyst", "i4", 2),  # the workspace and network of `analyse`, or zeros
        ("verdicts", "i4", (MAX_ACTIONS, len(VERDICT_FIELDS))),
        ("verdict_count", "i4"),
        ("stage", "i4"),
        ("is_faulty", "i4"),  # a piece of the position being given could not be used
    ],
    align=True,
)


class Head(NamedTuple):
    """One half of a flat network. Each layer's weights are a row for each input, and its bias."""

    widths: Buffer
    weights: Buffer


class FlatNetwork(NamedTuple):
    version: int
    reads_score: int
    uses_tanh: int
    policy: Head
    value: Head
    space: Buffer  # two rows, as wide as any layer


def largest_evaluator(layers: Layers, version: int) -> Evaluator:
    """An evaluator with room for any game. The module narrows it to the one in hand."""
    sizes = MAX_PLAYERS, MAX_PIP + 1, observer_of(NEWEST, MAX_PIP, 0).size, MAX_ACTIONS
    return new_evaluator(layers, version, True, *sizes)


class Segment(NamedTuple):
    """Bytes that must lie at an address."""

    address: int
    data: bytes


class Memory:
    """Hands out the addresses after the shared record. All of it starts as zeros."""

    def __init__(self) -> None:
        self._end = SHARED_AT + SHARED.itemsize
        self._arrays: dict[int, tuple[int, Buffer]] = {}  # by id, so they are kept alive too

    @property
    def pages(self) -> int:
        """How large the module's memory must be."""
        return -(-self._end // PAGE)

    def lay_out(self, value: tuple[Any, ...], *filled: Buffer) -> Segment:
        """A description of a tuple for `runtime.pointers`, and after it the `filled` arrays.

        Other arrays in it only get room, which they keep if they come up again.
        """
        leaves = _leaves(value)
        size = sum(1 + leaf.ndim if isinstance(leaf, np.ndarray) else 1 for leaf in leaves)
        start = self._take(4 * size)
        places = [self._address(array) - start for array in filled]
        data = bytearray(self._end - start)
        for place, array in zip(places, filled, strict=True):
            data[place : place + array.nbytes] = array.astype(
                array.dtype.newbyteorder("<")
            ).tobytes()
        words = itertools.chain.from_iterable(
            (self._address(leaf), *leaf.shape) if isinstance(leaf, np.ndarray) else (leaf,)
            for leaf in leaves
        )
        data[: 4 * size] = np.fromiter(words, "<i4").tobytes()
        return Segment(start, bytes(data))

    def _address(self, array: Buffer) -> int:
        if id(array) not in self._arrays:
            self._arrays[id(array)] = self._take(array.nbytes), array
        return self._arrays[id(array)][0]

    def _take(self, size: int) -> int:
        start = -(-self._end // _ALIGNMENT) * _ALIGNMENT
        self._end = start + size
        return start


def _leaves(value: object) -> list[Any]:
    return (
        [leaf for part in value for leaf in _leaves(part)] if isinstance(value, tuple) else [value]
    )
