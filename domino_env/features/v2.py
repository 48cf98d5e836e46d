"""Version 2 of the observation: a fixed list of slices, with eight seats at any table.

It has the parts of version 1, with trains and the later options among them, and at its end the
facts about each action.
"""

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine import state
from domino_env._engine.actions import action_count
from domino_env._engine.state import Buffer, Hand, Table
from domino_env.features import catalogue
from domino_env.features.catalogue import Axes, clear, offsets_of, slices_of
from domino_env.features.lookahead import NO_CHAIN, Chain
from domino_env.features.move_facts import write_facts
from domino_env.features.position import write_basics, write_extras
from domino_env.rules.options import MAX_PIP

SEATS = 8
RULE_FLAGS = state.RULE_FLAGS[:36]
NAMES = tuple(catalogue.VALUES | catalogue.ROWS | catalogue.PLANES | catalogue.FACTS)


def axes(max_pip: int, actions: int) -> Axes:
    """The lengths that its slices are made of."""
    return Axes(SEATS, max_pip + 1, len(RULE_FLAGS), actions=actions)


def slices(max_pip: int, actions: int) -> dict[str, slice]:
    """Where each named feature lies."""
    return slices_of(NAMES, axes(max_pip, actions))


# With one number, each row is one entry.
STARTS = {name: part.start for name, part in slices(0, 0).items()}
VALUES: int = STARTS["number"]
ROWS: int = STARTS["hand"] - VALUES
SCORES, RULES = STARTS["scores"], STARTS["rules"]

_BY_MAX_PIP = np.concatenate([offsets_of(NAMES, axes(top, 1), 2) for top in range(MAX_PIP + 1)])


@compiled
def observe(table: Table, hand: Hand, seat: int, out: Buffer) -> None:
    """Write every entry of the observation of `seat`, which holds `hand`."""
    chain, at = scratch_copy(NO_CHAIN[0]), scratch_copy(_BY_MAX_PIP[table.rules.max_pip])
    write_position(table, hand, seat, chain, out)
    at.actions, first = action_count(table.rules), at.facts[0] + 0
    for index in range(len(at.facts)):
        at.facts[index] = first + (at.facts[index] - first) * at.actions
    if seat == table.turn:
        write_facts(table, hand, at, chain, out)


@compiled
def write_position(table: Table, hand: Hand, seat: int, chain: Chain, out: Buffer) -> None:
    """Write all but the facts about moves, and clear the rest of `out`. Find the seat's `chain`."""
    rules, at = table.rules, _BY_MAX_PIP[table.rules.max_pip & 15]
    clear(out)
    write_basics(table, hand, seat, at, rules.numbers & 15, rules.players & 15, out)
    write_extras(table, hand, seat, at, chain, out)
