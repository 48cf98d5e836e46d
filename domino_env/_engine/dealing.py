"""Shuffling, dealing, and choosing who leads."""

from domino_env._engine.hands import DOUBLES_RANK, add_tile, top_rank
from domino_env._engine.intrinsics import LANES
from domino_env._engine.jit import compiled
from domino_env._engine.rng import roll
from domino_env._engine.state import (
    CROSS,
    FIRST_SEAT_LEADS,
    LEAD_ROTATES,
    NOBODY,
    PLAYING,
    SEATS,
    WINNER_LEADS,
    Match,
)
from domino_env._engine.turns import clear_table


@compiled
def reset_match(match: Match) -> None:
    """Wipe the scores. The first round has yet to be dealt."""
    for side in range(SEATS):
        match.table.scores[side] = 0
    match.rounds = 0
    match.over = False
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
    if lead == WINNER_LEADS:
        return int(match.round_winner)
    if lead == LEAD_ROTATES:
        return int((match.table.leader + 1) % rules.players)
    return 0 if lead == FIRST_SEAT_LEADS else NOBODY


@compiled
def start_round(match: Match, due: int) -> bool:
    """Hand out `match.deal` and find the leader. Return False if the deal is void."""
    rules = match.table.rules
    for seat in range(rules.players):
        hand = match.hands[seat]
        for number in range(LANES):
            hand[number] = 0
        for index in range(seat * rules.hand_size, (seat + 1) * rules.hand_size):
            add_tile(hand, match.deal[index] >> 4, match.deal[index] & 15)

    leader = due
    if due == NOBODY or rules.layout == CROSS:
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
def _shuffle(match: Match) -> None:
    deal = match.deal
    count = 0
    for high in range(match.table.rules.numbers):
        for low in range(high + 1):
            place = roll(match.shuffler, count + 1)
            deal[count] = deal[place]
            deal[place] = high << 4 | low
            count += 1
