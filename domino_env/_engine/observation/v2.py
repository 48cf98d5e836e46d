"""Version 2 of the observation, which shows every game.

It has the parts of version 1 with eight seats, then trains and the later options, and at its end
facts about each legal move that take the rules to work out. So a network needs only tensors.
A feature that version 1 has too keeps its name and its scale.
"""

import numpy as np

from domino_env._engine.actions import action_of, write_mask
from domino_env._engine.chains import NO_CHAIN, PER_TILE, Chain, chain_after, find_chain
from domino_env._engine.foresight import (
    HINTS,
    POINTS_UNIT,
    look_ahead,
    share_of_unseen,
)
from domino_env._engine.hands import unseen_in_suit
from domino_env._engine.inference import ABOVE_LEAD
from domino_env._engine.intrinsics import (
    CEILING,
    LANES,
    count_bits,
    scratch_copy,
    write_bits,
    write_counts,
)
from domino_env._engine.jit import compiled
from domino_env._engine.layouts.placing import place
from domino_env._engine.layouts.spinner import points_for, sum_of_ends
from domino_env._engine.legal import list_legal
from domino_env._engine.moves import DOUBLE, DRAW, PASS, TRAIN, read_play
from domino_env._engine.observation import v1
from domino_env._engine.observation.sections import Section, slices_of
from domino_env._engine.scoring import score, side_of
from domino_env._engine.state import AFTER_ROUNDS, MAX_ACTIONS, TRAINS, Buffer, Hand, Match, Table
from domino_env._engine.winning import has_won

SEATS = 8
RULE_FLAGS = (
    *v1.RULE_FLAGS,
    ("layout", "trains"),
    ("branching", "foot"),
    ("count", "penalty"),
    ("count", "wins"),
    ("blocked_score", "none"),
    ("finish", "rounds"),
    ("finish", "exact"),
    ("engine", True),
    ("first_turn", "chain"),
    ("spinners", "none"),
    ("spinners", "all"),
    ("threes", True),
    ("blocked_winner", "seat"),
    ("blocked_tie", "leader"),
    ("streak", True),
)

_values, _rows, _facts = Section(), Section(), Section()

for _name in v1.COMMON_VALUES:
    _values.add(_name)
SEATED = _values.add("seated", SEATS)
TURN = _values.add("turn", SEATS)
LEADER = _values.add("leader", SEATS)
PASSED = _values.add("passed", SEATS)
DREW = _values.add("drew", SEATS)
HAND_SIZES = _values.add("hand_sizes", SEATS)
MAY_HOLD_ABOVE_LEAD = _values.add("may_hold_above_lead", SEATS)
SCORES = _values.add("scores", SEATS)
POINTS_TO_GO = _values.add("points_to_go", SEATS)
MISPLAYED = _values.add("misplayed", SEATS)
MARKED = _values.add("marked", SEATS)
FIRST_TURNS = _values.add("first_turns")
CHAINING = _values.add("chaining")
CHAIN = _values.add("chain", 2)
ROUNDS_LEFT = _values.add("rounds_left")
IS_MATCH = _values.add("is_match")
for _name in ("target", "max_pip", "dealt", "draw_limit"):
    _values.add(_name)
AMOUNTS = _values.add("amounts", 7)
RULES = _values.add("rules", len(RULE_FLAGS))
VALUES = len(_values)

for _name in v1.COMMON_ROWS:
    _rows.add(_name)
MAY_HOLD = _rows.add("may_hold", SEATS)
MATCHED = _rows.add("matched", SEATS)
LEFT_OPEN = _rows.add("left_open", SEATS)
LAST_PLAY = _rows.add("last_play", SEATS)
TRAIN_ENDS = _rows.add("train_ends", SEATS)
PUBLIC_END = _rows.add("public_end")
ROWS = len(_rows)

# Each fact has an entry for each action. The first four are whole numbers, to look things up by.
MOVE_MATCHED = _facts.add("move_matched")
MOVE_LEFT_OPEN = _facts.add("move_left_open")
MOVE_KIND = _facts.add("move_kind")
MOVE_SUM = _facts.add("move_sum")
MOVE_HINTS = _facts.add("move_hints", HINTS)
MOVE_POINTS = _facts.add("move_points")
MOVE_WINS = _facts.add("move_wins")
MOVE_FOLLOWS = _facts.add("move_follows")
MOVE_REPLIES = _facts.add("move_replies")
MOVE_OWN_TRAIN = _facts.add("move_own_train")
MOVE_PUBLIC_TRAIN = _facts.add("move_public_train")
MOVE_OWNER_TILES = _facts.add("move_owner_tiles")
MOVE_CHAIN = _facts.add("move_chain", 2)
FACTS = len(_facts)

INDEX_UNIT, HINT_UNIT = 4, 8  # numbers and kinds are divided by the one, and hints by the other
# The kinds of move: a plain tile or a double, onto a plain end or a double; a draw; a pass.
DRAW_KIND, PASS_KIND, KINDS = 4, 5, 6
HIDDEN_PLANES = SEATS

_FLAGS = len(RULE_FLAGS)
_SCRATCH = np.zeros(1, np.dtype([("hints", "f4", HINTS), ("moves", "i2", MAX_ACTIONS)], align=True))


def slices(max_pip: int, actions: int) -> dict[str, slice]:
    """Where each named feature lies."""
    numbers = max_pip + 1
    return slices_of((_values, 1), (_rows, numbers), (v1.PLANES, numbers**2), (_facts, actions))


@compiled
def observe(table: Table, hand: Hand, seat: int, out: Buffer) -> None:
    """Write the observation of `seat`, which holds `hand`. `out` may have room for more actions."""
    for index in range(len(out)):
        out[index] = 0
    numbers = table.rules.numbers & 15
    planes = VALUES + ROWS * numbers
    v1.write_tiles(table, hand, numbers, VALUES, planes, out)
    v1.write_layout(table, numbers, VALUES, out)
    _write_rules(table, out)
    for other in range(table.rules.players):
        _write_seat(table, other, (other - seat) % table.rules.players, out)
    chain = scratch_copy(NO_CHAIN[0])
    if table.rules.layout == TRAINS:
        find_chain(hand, table.trains[seat] & 15, chain)
        _write_trains(table, seat, chain, out)
    if seat == table.turn:
        _write_moves(table, hand, chain, out, out[planes + 2 * numbers * numbers :])


@compiled
def observe_one(tables: Buffer, hand: Hand, seat: int, out: Buffer) -> None:
    observe(tables[0], hand, seat, out)


@compiled
def observe_mover(tables: Buffer, hand: Hand, seat: int, out: Buffer, mask: Buffer) -> None:
    observe(tables[0], hand, seat, out)
    write_mask(tables[0], hand, mask)


@compiled
def observe_rows(matches: Buffer, rows: Buffer, seats: Buffer, observations: Buffer) -> None:
    for index, row in enumerate(rows):
        match = matches[row]
        observe(match.table, match.hands[seats[index]], seats[index], observations[index])


@compiled
def reveal(match: Match, observer: int, out: Buffer) -> None:
    v1.write_hidden(match, observer, HIDDEN_PLANES, out)


@compiled
def kind_of(move: int) -> int:
    if move >= DRAW:
        return PASS_KIND if move == PASS else DRAW_KIND
    matched, left_open, end = read_play(move)
    return (matched == left_open) + 2 * (end == DOUBLE)


@compiled
def _write_rules(table: Table, out: Buffer) -> None:
    rules = table.rules
    v1.write_sizes(rules, IS_MATCH, out)
    if rules.finish == AFTER_ROUNDS and rules.target:
        out[ROUNDS_LEFT] = min(max(rules.target - table.round, 1) / 8, CEILING)
    # Unlike a cap, this keeps every amount apart.
    out[AMOUNTS] = rules.hand_size / (rules.hand_size + 8)
    out[AMOUNTS + 1] = rules.draw_limit / (rules.draw_limit + 4)
    out[AMOUNTS + 2] = rules.target / (rules.target + 256)
    out[AMOUNTS + 3] = rules.reserve / (rules.reserve + 4)
    out[AMOUNTS + 4] = rules.double_blank / (rules.double_blank + 32)
    out[AMOUNTS + 5] = rules.capicua / (rules.capicua + 32)
    out[AMOUNTS + 6] = rules.pass_bonus / (rules.pass_bonus + 32)
    for first in range(0, _FLAGS, LANES):
        write_bits(out, RULES + first, min(LANES, _FLAGS - first), rules.flags >> first)


@compiled
def _write_seat(table: Table, seat: int, place: int, out: Buffer) -> None:
    """`place` counts the seats from the observer's."""
    rules, numbers = table.rules, table.rules.numbers & 15
    points, tiles = table.scores[side_of(rules, seat)], table.hand_sizes[seat]
    per_tile = v1.ONE_OVER[tiles & 127]
    out[SEATED + place] = 1
    out[TURN + place] = seat == table.turn
    out[LEADER + place] = seat == table.leader
    out[PASSED + place] = table.passed[seat]
    out[DREW + place] = min(table.drew[seat] / 4, CEILING)
    out[HAND_SIZES + place] = min(tiles / 8, CEILING)
    out[MAY_HOLD_ABOVE_LEAD + place] = np.float32(table.may_hold[seat, ABOVE_LEAD]) * per_tile
    if rules.finish == AFTER_ROUNDS and rules.target:
        out[SCORES + place] = min(points / 256, CEILING)
    else:
        out[SCORES + place] = min(points / (rules.target or 128), CEILING)
        out[POINTS_TO_GO + place] = min(max(rules.target - points, 0) / 128, CEILING)
    out[MISPLAYED + place] = table.misplayed >> seat & 1
    out[MARKED + place] = table.marked >> seat & 1

    row = VALUES + place * numbers
    write_counts(out, row + MAY_HOLD * numbers, numbers, table.may_hold[seat], per_tile)
    write_counts(out, row + MATCHED * numbers, numbers, table.matched[seat], 1 / 2)
    write_counts(out, row + LEFT_OPEN * numbers, numbers, table.left_open[seat], 1 / 2)
    if table.last_matched[seat] >= 0:
        out[row + LAST_PLAY * numbers + table.last_matched[seat]] = 0.5
        out[row + LAST_PLAY * numbers + table.last_left_open[seat]] = 1


@compiled
def _write_trains(table: Table, observer: int, chain: Chain, out: Buffer) -> None:
    players, numbers = table.rules.players, table.rules.numbers
    for seat in range(players):
        out[VALUES + (TRAIN_ENDS + (seat - observer) % players) * numbers + table.trains[seat]] = 1
    out[VALUES + PUBLIC_END * numbers + table.trains[players]] = 1
    out[FIRST_TURNS] = table.first_turns > 0
    out[CHAINING] = table.chaining
    _write_chain(chain.size, out[CHAIN:], 1)


@compiled
def _write_chain(size: int, out: Buffer, stride: int) -> None:
    out[0] = min(size // PER_TILE / 8, CEILING)
    out[stride] = min(size % PER_TILE / 96, CEILING)


@compiled
def _write_moves(table: Table, hand: Hand, chain: Chain, out: Buffer, facts: Buffer) -> None:
    rules, scratch, stride = table.rules, scratch_copy(_SCRATCH[0]), len(facts) // FACTS
    room = out[VALUES + (MAY_HOLD + 1) * rules.numbers :]
    share = share_of_unseen(table, hand, room, 8.0 * out[HAND_SIZES + 1]) if rules.fives else 0.0
    for index in range(list_legal(table, hand, scratch.moves)):
        move = scratch.moves[index] + 0
        own = facts[action_of(table, move) :]  # its facts lie `stride` apart
        if rules.layout == TRAINS:
            _write_chain(chain_after(table, hand, chain, move), own[MOVE_CHAIN * stride :], stride)
        own[MOVE_KIND * stride] = kind_of(move) / INDEX_UNIT
        if move >= DRAW:
            continue
        after = scratch_copy(table)
        place(after, move)
        _write_play(after, hand, move, own, stride)
        if rules.fives:
            look_ahead(after, hand, room, share, scratch.hints)
            for hint in range(HINTS):
                own[(MOVE_HINTS + hint) * stride] = min(scratch.hints[hint] / HINT_UNIT, CEILING)


@compiled
def _write_play(after: Table, hand: Hand, play: int, facts: Buffer, stride: int) -> None:
    rules, seat, side = after.rules, after.turn, side_of(after.rules, after.turn)
    matched, left_open, end = read_play(play)
    facts[MOVE_MATCHED * stride] = matched / INDEX_UNIT
    facts[MOVE_LEFT_OPEN * stride] = left_open / INDEX_UNIT
    points = 0
    if rules.fives:
        total = sum_of_ends(after)
        points = score(after, side, points_for(rules, total))
        facts[MOVE_SUM * stride] = min(total / v1.SUM_UNIT, CEILING)
        facts[MOVE_POINTS * stride] = min(points / POINTS_UNIT, CEILING)
    facts[MOVE_WINS * stride] = has_won(after, hand, play, points)

    playable = after.open_ends | after.open_doubles
    if end >= TRAIN:
        playable, train = 1 << left_open, end - TRAIN
        facts[MOVE_OWN_TRAIN * stride] = train == seat
        facts[MOVE_PUBLIC_TRAIN * stride] = train == rules.players
        if train < rules.players:
            facts[MOVE_OWNER_TILES * stride] = min(after.hand_sizes[train] / 8, CEILING)
    follows = replies = 0
    for number in range(rules.numbers):
        if playable >> number & 1:
            uncounted = ~(playable & ((1 << number) - 1))  # a tile may fit two ends
            follows += count_bits(hand[number] & ~after.placed[number] & uncounted)
            replies += count_bits(unseen_in_suit(after, hand, number) & uncounted)
    facts[MOVE_FOLLOWS * stride] = min(follows / 4, CEILING)
    facts[MOVE_REPLIES * stride] = min(replies / 8, CEILING)
