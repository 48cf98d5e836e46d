"""Shuffling, dealing, and choosing who leads."""

from domino_env._compiler.intrinsics import LANES
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import DOUBLES_RANK, add_tile, remove_tile, top_rank
from domino_env._engine.rng import roll
from domino_env._engine.state import (
    CROSS,
    FIRST_SEAT_LEADS,
    FROM_HANDS,
    LEAD_ROTATES,
    NOBODY,
    PLAYING,
    SET_ASIDE,
    WINNER_LEADS,
    Match,
)
from domino_env._engine.turns import clear_table, engine_number


@compiled
def reset_match(match: Match) -> None:
    """Wipe the scores. The first round has yet to be dealt."""
    for side in range(match.table.rules.sides):
        match.table.scores[side] = 0
    match.rounds = 0
    match.over = match.wiped = False
    match.winner = NOBODY


@compiled
def deal_round(match: Match) -> None:
    """Shuffle and start the next round."""
    due = due_to_lead(match)
    while True:
        _shuffle(match)
        if start_round(match, due):
            return


@compiled
def due_to_lead(match: Match) -> int:
    """The seat due to lead the next round, or `NOBODY` if the highest tile decides."""
    rules = match.table.rules
    lead = rules.next_lead if match.rounds else rules.first_lead
    if match.wiped:
        return NOBODY
    if lead == WINNER_LEADS and (match.round_winner != NOBODY or not rules.engine):
        return int(match.round_winner)
    if lead in (WINNER_LEADS, LEAD_ROTATES):
        return int((match.table.leader + 1) % rules.players)
    return 0 if lead == FIRST_SEAT_LEADS else NOBODY


@compiled
def start_round(match: Match, due: int) -> bool:
    """Hand out `match.deal` and find the leader. Return False if the deal is void."""
    rules = match.table.rules
    match.table.round = match.rounds * rules.counts_rounds
    match.set_aside, match.table.searched = rules.tiles, 0
    if rules.engine_from == SET_ASIDE:
        _set_engine_aside(match)
    for seat in range(rules.players):
        hand = match.hands[seat]
        for number in range(LANES):
            hand[number] = 0
        for index in range(seat * rules.hand_size, (seat + 1) * rules.hand_size):
            tile = dealt_tile(match, index)
            add_tile(hand, tile >> 4, tile & 15)
    if rules.engine_from == FROM_HANDS:
        due = _search_for_engine(match, due)

    leader = due
    if due == NOBODY or (rules.layout == CROSS and not rules.engine):
        best = DOUBLES_RANK if rules.layout == CROSS else 0
        leader = NOBODY
        for step in range(rules.players):
            seat = (max(due, 0) + step) % rules.players
            top = top_rank(rules, match.hands[seat])
            if top > best and (due == NOBODY or leader == NOBODY):
                leader, best = seat, top
        if leader == NOBODY:
            return False
    clear_table(match.table, leader, leader if due == NOBODY else due, due == NOBODY)
    match.ending = PLAYING
    return True


@compiled
def _set_engine_aside(match: Match) -> None:
    for index in range(match.table.rules.tiles * match.table.rules.engine):
        if match.deal[index] == engine_number(match.table) * 0x11:
            match.set_aside = index


@compiled
def _search_for_engine(match: Match, due: int) -> int:
    """Draw in turn from `due` until some seat has the engine. Take it, and return that seat."""
    table, rules = match.table, match.table.rules
    _set_engine_aside(match)
    dealt, seat = rules.players * rules.hand_size, match.set_aside // rules.hand_size
    table.searched = max(match.set_aside + 1 - dealt, 0)
    for draw in range(table.searched):
        seat, tile = (due + draw) % rules.players, match.deal[dealt + draw]
        add_tile(match.hands[seat], tile >> 4, tile & 15)
    remove_tile(match.hands[seat], engine_number(table), engine_number(table))
    return int(seat)


@compiled
def deal_snapshot(match: Match) -> None:
    """Hand out `match.deal` at a table that a snapshot has set.

    Such a deal has each hand, then the tiles laid, then the boneyard, and last any engine.
    """
    table, place = match.table, 0
    match.set_aside, match.ending = table.rules.tiles, PLAYING
    for seat in range(table.rules.players):
        for number in range(LANES):
            match.hands[seat, number] = 0
        for _ in range(table.hand_sizes[seat]):
            add_tile(match.hands[seat], match.deal[place] >> 4, match.deal[place] & 15)
            place += 1


@compiled
def dealt_tile(match: Match, index: int) -> int:
    """The tile at this place in the deal, once any engine is set aside."""
    return int(match.deal[index + (index >= match.set_aside)])


@compiled
def _shuffle(match: Match) -> None:
    deal = match.deal
    count = 0
    for high in range(match.table.rules.numbers):
        for low in range(high + 1):
            place = roll(match.shuffler, count + 1) & 127  # spares a check for a minus sign
            deal[count] = deal[place]
            deal[place] = high << 4 | low
            count += 1
