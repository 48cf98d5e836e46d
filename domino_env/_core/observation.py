"""A seat's observation, written from the public table and its own hand alone."""

from domino_env._core import features as at
from domino_env._core.hands import rank
from domino_env._core.inference import ABOVE_LEAD
from domino_env._core.jit import compiled
from domino_env._core.layout import lost_by_covering, sum_of_ends
from domino_env._core.legal import draws_left
from domino_env._core.machine import CEILING, LANES, count_bits, write_bits, write_counts
from domino_env._core.scoring import side_of
from domino_env._core.state import RULE_FLAGS, SEATS, Buffer, Hand, Match, Table

_FLAGS = len(RULE_FLAGS)


@compiled
def observe(table: Table, hand: Hand, seat: int, out: Buffer) -> None:
    """Write every entry of the observation of `seat`, which holds `hand`."""
    _write_rules(table, out)
    _write_seats(table, seat, out)
    _write_tiles(table, hand, out)
    _write_layout(table, out)


@compiled
def _write_rules(table: Table, out: Buffer) -> None:
    rules = table.rules
    out[at.IS_MATCH] = rules.target > 0
    out[at.TARGET] = min(rules.target * (1 / 256), CEILING)
    out[at.MAX_PIP] = rules.max_pip * (1 / 8)
    out[at.DEALT] = min(rules.hand_size * (1 / 8), CEILING)
    out[at.DRAW_LIMIT] = min(rules.draw_limit * (1 / 4), CEILING)
    write_bits(out, at.RULES, LANES, rules.flags)
    write_bits(out, at.RULES + LANES, _FLAGS - LANES, rules.flags >> LANES)


@compiled
def _write_seats(table: Table, observer: int, out: Buffer) -> None:
    rules = table.rules
    numbers = rules.numbers
    per_point = 1 / (rules.target if rules.target else 128)
    for start in range(at.SEATED, at.IS_MATCH, LANES):
        write_bits(out, start, min(LANES, at.IS_MATCH - start), 0)
    for place in range(SEATS):
        row = at.VALUES + place * numbers
        last_play = row + at.LAST_PLAY * numbers
        write_bits(out, last_play, numbers, 0)
        if place >= rules.players:
            for feature in (at.MAY_HOLD, at.MATCHED, at.LEFT_OPEN):
                write_bits(out, row + feature * numbers, numbers, 0)
            continue

        seat = observer + place
        seat -= rules.players if seat >= rules.players else 0
        score = table.scores[side_of(rules, seat)]
        per_tile = 1 / max(table.hand_sizes[seat], 1)
        out[at.SEATED + place] = 1
        out[at.TURN + place] = seat == table.turn
        out[at.LEADER + place] = seat == table.leader
        out[at.PASSED + place] = table.passed[seat]
        out[at.DREW + place] = min(table.drew[seat] * (1 / 4), CEILING)
        out[at.HAND_SIZES + place] = min(table.hand_sizes[seat] * (1 / 8), CEILING)
        out[at.MAY_HOLD_ABOVE_LEAD + place] = table.may_hold[seat, ABOVE_LEAD] * per_tile
        out[at.SCORES + place] = min(score * per_point, CEILING)
        out[at.POINTS_TO_GO + place] = min(max(rules.target - score, 0) * (1 / 128), CEILING)
        write_counts(out, row + at.MAY_HOLD * numbers, numbers, table.may_hold[seat], per_tile)
        write_counts(out, row + at.MATCHED * numbers, numbers, table.matched[seat], 1 / 2)
        write_counts(out, row + at.LEFT_OPEN * numbers, numbers, table.left_open[seat], 1 / 2)
        if table.last_matched[seat] >= 0:
            out[last_play + table.last_matched[seat]] = 0.5
            out[last_play + table.last_left_open[seat]] = 1


@compiled
def _write_tiles(table: Table, hand: Hand, out: Buffer) -> None:
    numbers = table.rules.numbers
    planes = at.VALUES + at.ROWS * numbers
    per_number = 1 / table.rules.max_pip
    pips = unseen_pips = doubles = unseen_doubles = above_lead = 0
    for number in range(numbers):
        own, placed = hand[number], table.placed[number]
        unseen = ((1 << numbers) - 1) & ~(own | placed)
        write_bits(out, planes + number * numbers, numbers, own)
        write_bits(out, planes + (numbers + number) * numbers, numbers, placed)
        out[at.VALUES + at.NUMBER * numbers + number] = number * per_number
        out[at.VALUES + at.IN_HAND * numbers + number] = count_bits(own) * (1 / 4)
        out[at.VALUES + at.UNSEEN * numbers + number] = count_bits(unseen) * (1 / 4)
        pips += number * (count_bits(own) + (own >> number & 1))
        unseen_pips += number * (count_bits(unseen) + (unseen >> number & 1))
        doubles |= own & 1 << number
        unseen_doubles |= unseen & 1 << number
        above_lead |= (rank(number, number) > table.lead_rank) << number
    write_bits(out, at.VALUES + at.DOUBLE_IN_HAND * numbers, numbers, doubles)
    write_bits(out, at.VALUES + at.DOUBLE_UNSEEN * numbers, numbers, unseen_doubles)
    write_bits(out, at.VALUES + at.DOUBLE_ABOVE_LEAD * numbers, numbers, above_lead)
    out[at.PIPS] = min(pips * per_number * (1 / 8), CEILING)
    out[at.UNSEEN_PIPS] = unseen_pips * per_number * (1 / 32)
    out[at.BONEYARD] = min(table.boneyard * (1 / 16), CEILING)
    out[at.DRAWS_LEFT] = min(draws_left(table), 4) * (1 / 4)


@compiled
def _write_layout(table: Table, out: Buffer) -> None:
    numbers = table.rules.numbers
    out[at.OPENING_MOVE] = table.moves == 0
    out[at.LED_BY_HIGHEST] = table.led_by_highest
    playable = table.open_ends | table.open_doubles
    spinner = 1 << table.spinner if table.spinner >= 0 else 0
    write_bits(out, at.VALUES + at.OPENING_TILE * numbers, numbers, table.opening)
    write_bits(out, at.VALUES + at.PLAYABLE * numbers, numbers, playable)
    write_counts(out, at.VALUES + at.ENDS * numbers, numbers, table.ends, 1 / 2)
    write_bits(out, at.VALUES + at.DUTY * numbers, numbers, 0)
    out[at.VALUES + at.DUTY * numbers + table.duty] = table.duty_sides * (1 / 2)
    write_counts(out, at.VALUES + at.DOUBLE_ENDS * numbers, numbers, table.double_ends, 1 / 2)
    write_bits(out, at.VALUES + at.SPINNER * numbers, numbers, spinner)
    write_bits(out, at.VALUES + at.SUM_WITHOUT_END * numbers, numbers, 0)
    write_bits(out, at.VALUES + at.SUM_WITHOUT_DOUBLE * numbers, numbers, 0)
    if table.rules.fives:
        _write_sums(table, out)


@compiled
def _write_sums(table: Table, out: Buffer) -> None:
    """What the other ends would add up to, for each end that a tile could cover."""
    numbers = table.rules.numbers
    total = sum_of_ends(table)
    for on_double in (False, True):
        row = at.VALUES + (at.SUM_WITHOUT_END + on_double) * numbers
        playable = table.open_doubles if on_double else table.open_ends
        for number in range(numbers):
            if playable >> number & 1:
                rest = total - lost_by_covering(table, number, on_double)
                out[row + number] = rest / at.SUM_UNIT


@compiled
def reveal(match: Match, observer: int, out: Buffer) -> None:
    """Write what `observer` cannot see: the other hands, then how soon each tile is drawn."""
    table = match.table
    rules = table.rules
    numbers = rules.numbers
    for plane in range(at.HIDDEN_PLANES):
        hand = match.hands[(observer + 1 + plane) % rules.players]
        for number in range(numbers):
            held = hand[number] * (plane + 1 < rules.players)
            write_bits(out, (plane * numbers + number) * numbers, numbers, held)
    boneyard = (at.HIDDEN_PLANES - 1) * numbers * numbers
    for wait in range(table.boneyard):
        tile = match.deal[rules.tiles - table.boneyard + wait]
        out[boneyard + (tile >> 4) * numbers + (tile & 15)] = 1 / (1 + wait)
        out[boneyard + (tile & 15) * numbers + (tile >> 4)] = 1 / (1 + wait)
