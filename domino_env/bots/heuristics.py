"""The bots that follow rules of thumb, inside the engine. Each sees the table and its own hand.

The weights were fitted by self-play on a mix of presets, and rounded.
"""

import math

import numpy as np

from domino_env._compiler.intrinsics import (
    EVERY_LANE,
    LANES,
    count_bits,
    lowest_bit,
    scale_and_add,
    scratch_copy,
)
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of, keep_masked
from domino_env._engine.hands import add_tile, count_pips, remove_tile, unseen_in_suit
from domino_env._engine.layouts import place, points_for, sum_of_ends
from domino_env._engine.legal import NO_MOVES, list_legal, to_draw
from domino_env._engine.moves import DRAW, TRAIN, read_play
from domino_env._engine.rng import roll
from domino_env._engine.scoring import score as add_points
from domino_env._engine.scoring import side_of
from domino_env._engine.state import PENALTY, TRAINS, WINS, Buffer, Hand, Table
from domino_env._engine.winning import keep_wins
from domino_env.features.lookahead import NO_CHAIN, PER_TILE, find_chain

SHED_PIPS = 0.55  # for a tile as heavy as the set's highest number
SHED_PENALTY = 1.5  # the same, where every seat pays for its own pips
SHED_DOUBLE = 1.1
COVER_UNSEEN = 0.39  # for each unseen tile that carries the number covered
OPPONENTS_NUMBER = -0.45  # for each time that the next seat has left the number open
PARTNERS_NUMBER = 0.4  # the same for the partner
FIVES = 0.3  # for each point
FIVES_FOR_WINS = 2.0  # the same, where points are few or a round's award is small
ENDS_HELD = 0.55  # for being able to follow on every end
DOUBLE_READY = 0.35  # for each double in hand that fits an end
REPLIES = -1.0  # times the square root of how many unseen tiles fit
SHUT_OUT = -2.8  # if every reply would leave us stuck
STOP_NEXT_SEAT = 7.5  # if it is sure to be stuck, divided by the tiles that it holds
LOCK = 4.6  # for each highest number's worth of pips by which we are lighter, up to two
NEEDLESS_DRAW = -1000.0

# On trains, a practised player keeps a chain for their own, and sheds the rest elsewhere.
CHAINED_TILE = 1.0  # for each tile that the chain keeps
CHAINED_PIPS = 0.15  # these and the next are for as many pips as the set's highest number
SHED_ON_TRAINS = 0.45
OWN_TRAIN = 0.3
UNMARK = 1.0
DOUBLE_COVERED = 0.5
NOT_A_PLAY = -1000.0


@compiled
def merit(table: Table, hand: Hand, move: int) -> float:
    """How good a legal `move` looks to the seat to move, when it has a choice."""
    rules = table.rules
    if rules.layout == TRAINS:
        return merit_on_trains(table, hand, move)
    if move >= DRAW:
        return NEEDLESS_DRAW
    matched, left_open, _ = read_play(move)
    after = scratch_copy(table)
    place(after, move)

    shed = SHED_PENALTY if rules.count == PENALTY else SHED_PIPS
    score = shed * (matched + left_open or rules.double_blank) / rules.max_pip
    score += SHED_DOUBLE * (matched == left_open)
    score += COVER_UNSEEN * count_bits(unseen_in_suit(after, hand, matched))
    # Players leave their own long suits open, so those are what to cover, or to keep for a partner.
    favoured = table.left_open[_next_seat(table)]
    score += OPPONENTS_NUMBER * (favoured[left_open] - favoured[matched])
    if rules.teams:
        favoured = table.left_open[table.turn ^ 2]
        score += PARTNERS_NUMBER * (favoured[left_open] - favoured[matched])
    if rules.fives:
        points = add_points(
            after, side_of(rules, table.turn), points_for(rules, sum_of_ends(after))
        )
        score += (FIVES_FOR_WINS if rules.threes or rules.count == WINS else FIVES) * points
    return float(score + _merit_of_ends(after, hand))


@compiled
def _merit_of_ends(after: Table, hand: Hand) -> float:
    """How well the ends suit us, and how badly the others. `hand` still has the tile played."""
    ends = repeated = suits = doubles = 0  # each has a bit for each number
    for number in range(LANES):
        copies = after.ends[number] + after.double_ends[number]
        kept = hand[number] & ~after.placed[number]
        ends |= (copies > 0) << number
        repeated |= (copies > 1) << number
        suits |= kept
        doubles |= kept & 1 << number

    replies = shutting = counted = 0
    playable = after.open_ends | after.open_doubles
    while counted != playable:
        number = lowest_bit(playable & ~counted)
        unseen = unseen_in_suit(after, hand, number)
        replies += count_bits(unseen & ~counted)
        if not suits & (ends & ~(1 << number) | repeated):
            shutting += count_bits(unseen & ~suits)
        counted |= 1 << number

    following = count_bits(suits & ends)
    stopped = _chance_stuck(after, hand, _next_seat(after))
    score = ENDS_HELD * following / count_bits(ends) + DOUBLE_READY * count_bits(doubles & ends)
    score += REPLIES * math.sqrt(replies)
    score += SHUT_OUT * (min(shutting / replies, 1.0) if replies else following == 0)
    score += STOP_NEXT_SEAT * stopped / after.hand_sizes[_next_seat(after)]
    if following == 0 and (replies == 0 or (after.rules.players == 2 and not to_draw(after))):
        score += LOCK * stopped * max(-2.0, min(2.0, _pips_lighter(after, hand)))
    return float(score)


@compiled
def _chance_stuck(after: Table, hand: Hand, seat: int) -> float:
    """Roughly how likely `seat` is to hold no tile that fits, given what it has shown it lacks."""
    may_hold = after.may_hold[seat]
    suits = pool = 0
    for number in range(LANES):
        suits |= (may_hold[number] > 0) << number
    for high in range(after.rules.numbers):
        lows = suits & ((2 << high) - 1)
        pool += (suits >> high & 1) * count_bits(unseen_in_suit(after, hand, high) & lows)

    chance = 1.0
    playable = (after.open_ends | after.open_doubles) & suits
    while playable:
        number = lowest_bit(playable)
        fitting = count_bits(unseen_in_suit(after, hand, number) & suits)
        misses = ways = 1.0
        for taken in range(may_hold[number] if fitting else 0):
            misses *= max(pool - fitting - taken, 0)
            ways *= max(pool - taken, 1)
        chance *= misses / ways
        pool -= fitting
        suits &= ~(1 << number)
        playable &= suits
    return chance


@compiled
def _pips_lighter(after: Table, hand: Hand) -> float:
    """By how much we expect to win a blocked round, in units of the set's highest number."""
    rules, seat = after.rules, after.turn
    own = count_pips(rules, hand) - rules.double_blank * (hand[0] & after.placed[0] & 1)
    pips = halves = 0
    for number in range(rules.numbers):
        played, unseen = hand[number] & after.placed[number], unseen_in_suit(after, hand, number)
        own -= number * (count_bits(played) + (played >> number & 1))
        showing = count_bits(unseen) + (unseen >> number & 1)
        pips += number * showing
        halves += showing

    # The next seat has to draw whatever is left. With more sides, the smallest hand is the rival.
    tiles = after.hand_sizes[_next_seat(after)] + to_draw(after)
    if rules.teams:
        tiles += after.hand_sizes[_next_seat(after) ^ 2] - after.hand_sizes[seat ^ 2]
    else:
        for step in range(2, rules.players):
            tiles = min(tiles, after.hand_sizes[(seat + step) % rules.players])
    return float((2 * tiles * pips / halves - own) / rules.max_pip)


@compiled
def _next_seat(table: Table) -> int:
    return int(table.turn + 1 if table.turn + 1 < table.rules.players else 0)


@compiled
def merit_on_trains(table: Table, hand: Hand, move: int) -> float:
    """How good a legal `move` looks to the seat to move."""
    if move >= DRAW:
        return NOT_A_PLAY
    rules, seat = table.rules, table.turn
    matched, left_open, end = read_play(move)
    on_own = end == TRAIN + seat
    rest, chain = scratch_copy(NO_CHAIN[0]).tiles, scratch_copy(NO_CHAIN[0])
    for number in range(LANES):
        rest[number] = hand[number]
    remove_tile(rest, matched, left_open)
    find_chain(rest, left_open if on_own else table.trains[seat] & 15, chain)

    score = CHAINED_TILE * (chain.size // PER_TILE)
    score += CHAINED_PIPS * (chain.size % PER_TILE) / rules.max_pip
    shed = (
        CHAINED_PIPS if table.first_turns else SHED_ON_TRAINS
    )  # a first turn lays its whole chain
    score += shed * (matched + left_open or rules.double_blank) / rules.max_pip
    score += on_own * (OWN_TRAIN + UNMARK * (table.marked >> seat & 1))
    if matched == left_open and rest[matched] and not table.first_turns:
        score += DOUBLE_COVERED
    return float(score)


RANDOM, GREEDY, HEURISTIC, BEGINNER, CASUAL, CLUB = range(6)

_TRIES = 8
_SPARE = np.zeros(1, np.dtype([("rng", "u8", (1,))]))
_HAND = np.zeros(1, np.dtype([("tiles", "i2", LANES)]))

# How many times in a hundred a level has each thing in mind as it moves.
_PASSES, _CHOICES, _PLAYED_TILE, _OWN_TILE, _SUM = range(5)
ATTENTION = np.array(
    [
        (0, 0, 0, 0, 40),  # beginner
        (55, 20, 55, 60, 75),  # casual
        (95, 80, 90, 94, 100),  # club
    ]
)


@compiled
def pick(strategy: int, table: Table, hand: Hand, legal: Buffer, rng: Buffer) -> int:
    """The move that `strategy` takes among the `legal` ones. Ties are broken at random.

    `legal` may be left in another order.
    """
    if len(legal) == 1:
        return int(legal[0])
    if strategy == RANDOM:
        return int(legal[roll(rng, len(legal))])
    count = _count_wanted(strategy, table, hand, legal)
    held = scratch_copy(_HAND[0]).tiles
    for number in range(LANES):
        held[number] = hand[number]
    if strategy >= BEGINNER:
        table = scratch_copy(table)
        lose_track(strategy - BEGINNER, table, held, legal, rng)
    best, most, ties = int(legal[0]), -math.inf, 0
    for index in range(count):
        move = int(legal[index])
        score = _preference(strategy, table, held, move)
        ties = 1 if score > most else ties + (score == most)
        if score > most or (score == most and roll(rng, ties) == 0):
            best, most = move, score
    return best


@compiled
def _count_wanted(strategy: int, table: Table, hand: Hand, legal: Buffer) -> int:
    return len(legal) if strategy <= GREEDY else keep_wins(table, hand, legal)


@compiled
def _preference(strategy: int, table: Table, hand: Hand, move: int) -> float:
    if strategy > GREEDY:
        return merit(table, hand, move)
    matched, left_open, _ = read_play(move)
    return matched + left_open if move < DRAW else -1.0


@compiled
def pick_tables(
    strategy: int,
    tables: Buffer,
    hands: Buffer,
    masks: Buffer,
    luck: Buffer,
    actions: Buffer,
    chances: Buffer,
) -> None:
    """`pick` at each table. Unless they are empty, `chances` get how often it makes each move.

    `luck` has a generator for each table, or one for all.
    """
    moves = scratch_copy(NO_MOVES[0]).moves
    for row in range(len(tables)):
        table, hand, rng = tables[row], hands[row], luck[row % len(luck)]
        legal = moves[: keep_masked(table, masks[row], moves[: list_legal(table, hand, moves)])]
        actions[row] = action_of(table, pick(strategy, table, hand, legal, rng))
        if chances.shape[1] and strategy < BEGINNER:
            _share_among_best(strategy, table, hand, legal, chances[row])
        elif chances.shape[1]:  # what a level overlooks is a matter of luck, so it is tried
            spare = scratch_copy(_SPARE[0]).rng
            spare[0], chances[row, actions[row]] = ~rng[0], 1 / _TRIES
            for _ in range(_TRIES - 1):
                move = pick(strategy, table, hand, legal, spare)
                chances[row, action_of(table, move)] += 1 / _TRIES


@compiled
def _share_among_best(
    strategy: int, table: Table, hand: Hand, legal: Buffer, chances: Buffer
) -> None:
    most, ties = -math.inf, 0
    for index in range(_count_wanted(strategy, table, hand, legal)):
        move = legal[index] + 0
        is_free = strategy == RANDOM or len(legal) == 1
        score = 0.0 if is_free else _preference(strategy, table, hand, move)
        if score >= most:
            ties = ties * (score == most) + 1
            most, legal[ties - 1] = score, move
    for index in range(ties):
        chances[action_of(table, legal[index] + 0)] = 1 / ties


@compiled
def pick_one(strategy: int, tables: Buffer, hand: Hand, legal: Buffer, rng: Buffer) -> int:
    """`pick` for Python, which passes its table as `_engine.play` explains."""
    return pick(strategy, tables[0], hand, legal, rng)


@compiled
def lose_track(level: int, table: Table, hand: Hand, legal: Buffer, rng: Buffer) -> None:
    """Leave in copies of a `table` and a `hand` only what a player of this level has in mind.

    The levels err as people do: they have the heuristic's habits, but lose track of things.
    """
    rules, attention = table.rules, ATTENTION[level]
    rules.fives = rules.fives and _recalls(rng, attention[_SUM])
    for seat in range(rules.players):
        if not _recalls(rng, attention[_CHOICES]):
            scale_and_add(table.left_open[seat], EVERY_LANE, 0, 0)
        if not _recalls(rng, attention[_PASSES]):
            scale_and_add(table.may_hold[seat], EVERY_LANE, 0, table.hand_sizes[seat])
    for high in range(rules.numbers):
        for low in range(high + 1):
            if table.placed[high] >> low & 1 and not _recalls(rng, attention[_PLAYED_TILE]):
                remove_tile(table.placed, high, low)
            elif hand[high] >> low & 1 and not _recalls(rng, attention[_OWN_TILE]):
                remove_tile(hand, high, low)
    for move in legal:  # nobody overlooks a tile that fits
        if move < DRAW:
            matched, left_open, _ = read_play(move + 0)
            add_tile(hand, matched, left_open)


@compiled
def _recalls(rng: Buffer, percent: int) -> bool:
    return roll(rng, 100) < percent
