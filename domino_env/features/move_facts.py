"""Facts about each legal move that take the rules to work out, so that a network needs none."""

import itertools

import numpy as np

from domino_env._compiler.intrinsics import CEILING, LANES, count_bits, scratch_copy, write_counts
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of
from domino_env._engine.hands import unseen_in_suit
from domino_env._engine.layouts import place, points_for, sum_of_ends
from domino_env._engine.legal import list_possible
from domino_env._engine.moves import DOUBLE, DRAW, PASS, TRAIN, read_play
from domino_env._engine.scoring import score, side_of
from domino_env._engine.state import MAX_ACTIONS, TRAINS, Buffer, Hand, Table
from domino_env._engine.winning import has_won
from domino_env.features import catalogue
from domino_env.features.catalogue import ABSENT, Offsets, put
from domino_env.features.lookahead import (
    POINTS_UNIT,
    Chain,
    chain_after,
    find_chain,
    look_ahead,
    share_of_unseen,
)
from domino_env.features.position import ONE_OVER, SUM_UNIT, write_chain

_COUNTS = [feature.entries for feature in catalogue.FACTS.values()]

# Where each slice starts among the facts. The first four are whole numbers, to look things up by.
(
    MOVE_MATCHED,
    MOVE_LEFT_OPEN,
    MOVE_KIND,
    MOVE_SUM,
    MOVE_HINTS,
    MOVE_POINTS,
    MOVE_WINS,
    MOVE_FOLLOWS,
    MOVE_REPLIES,
    MOVE_OWN_TRAIN,
    MOVE_PUBLIC_TRAIN,
    MOVE_OWNER_TILES,
    MOVE_CHAIN,
    FACTS,
) = itertools.accumulate(_COUNTS, initial=0)

INDEX_UNIT, HINT_UNIT = 4, 8  # numbers and kinds are divided by the one, and hints by the other
UNITS = np.ones(FACTS, np.float32)  # what each fact is divided by
UNITS[:MOVE_SUM], UNITS[MOVE_SUM] = INDEX_UNIT, SUM_UNIT
UNITS[MOVE_HINTS:MOVE_POINTS] = HINT_UNIT
# The kinds of move: a plain tile or a double, onto a plain end or a double; a draw; a pass.
DRAW_KIND, PASS_KIND, KINDS = 4, 5, 6

# By fact: its slice, and its row within that.
_SLICES = np.repeat(np.arange(len(_COUNTS)), _COUNTS).astype(np.uint8)
_ROWS = np.concatenate([np.arange(count) for count in _COUNTS]).astype(np.uint8)
_HINTS_SLICE = int(_SLICES[MOVE_HINTS])
_SHARES = 1 / UNITS  # exact, as the units are powers of two
NO_ROOM = np.zeros(1, np.dtype([("room", "f4", LANES)]))  # to copy, for `find_room`
_SCRATCH = np.zeros(1, np.dtype([("facts", "f4", FACTS), ("moves", "i2", MAX_ACTIONS)], align=True))


@compiled
def write_facts(table: Table, hand: Hand, at: Offsets, chain: Chain, out: Buffer) -> None:
    """Write the wanted facts for the seat to move. `chain` is as `write_extras` left it."""
    scratch, room = scratch_copy(_SCRATCH[0]), scratch_copy(NO_ROOM[0]).room[:]
    if table.rules.layout == TRAINS and at.chain == ABSENT:
        find_chain(hand, table.trains[table.turn] & 15, chain)
    share = find_room(table, hand, room)
    room = room[: LANES * (at.facts[_HINTS_SLICE] != ABSENT)]
    for index in range(list_possible(table, hand, scratch.moves)):
        move = scratch.moves[index] + 0
        describe_move(table, hand, chain, move, room, share, scratch.facts)
        action = action_of(table, move)
        for fact in range(FACTS):
            if scratch.facts[fact]:  # in any one game, about half are always 0
                entry = _ROWS[fact] * at.actions + action
                put(out, at.facts[_SLICES[fact]], entry, scratch.facts[fact] * _SHARES[fact])


@compiled
def find_room(table: Table, hand: Hand, room: Buffer) -> float:
    """Where fives score, give `room` the next seat's row of `may_hold`. Return `next_share`."""
    if table.rules.fives:
        seat = (table.turn + 1) % table.rules.players
        write_counts(room, 0, LANES, table.may_hold[seat], ONE_OVER[table.hand_sizes[seat] & 127])
    return next_share(table, hand, room)


@compiled
def next_share(table: Table, hand: Hand, room: Buffer) -> float:
    """`share_of_unseen` for the next seat, whose row of `may_hold` is `room`, where fives score."""
    if not table.rules.fives:
        return 0.0
    tiles = min(table.hand_sizes[(table.turn + 1) % table.rules.players], 8 * CEILING)
    return share_of_unseen(table, hand, room, tiles)


@compiled
def describe_plainly(
    table: Table, hand: Hand, move: int, room: Buffer, share: float, facts: Buffer
) -> None:
    """Write the facts up to the hints, which are all that a network for version 1 reads."""
    _name_move(move, facts)
    if table.rules.fives and move < DRAW:
        after = scratch_copy(table)
        place(after, move)
        facts[MOVE_SUM] = sum_of_ends(after)
        look_ahead(after, hand, room, share, facts[MOVE_HINTS:])


@compiled
def describe_move(
    table: Table, hand: Hand, chain: Chain, move: int, room: Buffer, share: float, facts: Buffer
) -> None:
    """Write all the facts about a legal move, not yet divided by their `UNITS`.

    With an empty `room` it leaves out the hints, which cost the most.
    """
    _name_move(move, facts)
    if table.rules.layout == TRAINS:
        write_chain(chain_after(table, hand, chain, move), facts[MOVE_CHAIN:])
    if move >= DRAW:
        return
    after, points = scratch_copy(table), 0
    place(after, move)
    if table.rules.fives:
        total = sum_of_ends(after)
        facts[MOVE_SUM] = min(total, CEILING * SUM_UNIT)
        if len(room):
            look_ahead(after, hand, room, share, facts[MOVE_HINTS:])
        for fact in range(MOVE_HINTS, MOVE_POINTS):
            facts[fact] = min(facts[fact], np.float32(CEILING * HINT_UNIT))
        points = score(after, side_of(after.rules, after.turn), points_for(after.rules, total))
    facts[MOVE_POINTS] = min(points / POINTS_UNIT, CEILING)
    facts[MOVE_WINS] = has_won(after, hand, move, points)
    _describe_ends(after, hand, move, facts)


@compiled
def _name_move(move: int, facts: Buffer) -> None:
    for fact in range(FACTS):
        facts[fact] = 0
    matched, left_open, end = read_play(move)
    facts[MOVE_MATCHED], facts[MOVE_LEFT_OPEN] = matched, left_open
    if move < DRAW:
        facts[MOVE_KIND] = (matched == left_open) + 2 * (end == DOUBLE)
    else:
        facts[MOVE_KIND] = PASS_KIND if move == PASS else DRAW_KIND


@compiled
def _describe_ends(after: Table, hand: Hand, play: int, facts: Buffer) -> None:
    rules, (_, left_open, end) = after.rules, read_play(play)
    playable = after.open_ends | after.open_doubles
    if end >= TRAIN:
        playable, train = 1 << left_open, end - TRAIN
        facts[MOVE_OWN_TRAIN] = train == after.turn
        facts[MOVE_PUBLIC_TRAIN] = train == rules.players
        if train < rules.players:
            facts[MOVE_OWNER_TILES] = min(after.hand_sizes[train] / 8, CEILING)
    follows = replies = 0
    for number in range(rules.numbers):
        # A tile may fit two ends, and counts at the lower.
        uncounted = ~(playable & ((1 << number) - 1)) * (playable >> number & 1)
        follows += count_bits(hand[number] & ~after.placed[number] & uncounted)
        replies += count_bits(unseen_in_suit(after, hand, number) & uncounted)
    facts[MOVE_FOLLOWS] = min(follows / 4, CEILING)
    facts[MOVE_REPLIES] = min(replies / 8, CEILING)
