"""Who wins a round and the match, and what each side is paid."""

from domino_env._engine.hands import count_pips
from domino_env._engine.jit import compiled
from domino_env._engine.state import (
    ALL,
    BLOCKED,
    DIFFERENCES,
    DOWN_5,
    MINUS_OWN,
    NEAREST_5,
    NOBODY,
    OUT,
    TARGET,
    TILES,
    Buffer,
    Match,
    Options,
    Table,
)


@compiled
def side_of(rules: Options, seat: int) -> int:
    return seat & 1 if rules.teams else seat


@compiled
def end_round(match: Match, ending: int, seat: int) -> None:
    """Score the round that the move of `seat` has ended, and see whether that ends the match."""
    table = match.table
    rules = table.rules
    winner = _lightest_seat(match) if ending == BLOCKED else seat if ending == OUT else NOBODY
    match.ending = ending
    match.round_winner = winner
    match.rounds += 1
    match.award = 0
    winning_side = NOBODY
    if winner != NOBODY:
        winning_side = side_of(rules, winner)
        match.award = _award(match, winning_side)
        table.scores[winning_side] += match.award

    if ending == TARGET:
        winning_side = side_of(rules, seat)
    elif rules.target or rules.fives:
        winning_side = _side_in_front(table)
    match.over = rules.target == 0 or (
        winning_side != NOBODY and table.scores[winning_side] >= rules.target
    )
    match.winner = winning_side if match.over else NOBODY


@compiled
def _side_pips(match: Match, side: int) -> int:
    rules = match.table.rules
    pips = count_pips(rules, match.hands[side])
    return pips + count_pips(rules, match.hands[side + 2]) if rules.teams else pips


@compiled
def _lightest_seat(match: Match) -> int:
    """The seat that wins a blocked round, if one does."""
    table = match.table
    rules = table.rules
    winner, fewest = NOBODY, 1 << 30
    for side in range(rules.sides):
        pips = _side_pips(match, side)
        if pips <= fewest:
            winner, fewest = (side if pips < fewest else NOBODY), pips
    if winner == NOBODY or not rules.teams:
        return winner
    first = (table.leader + (side_of(rules, table.leader + 0) != winner)) % 4
    return int(first if 2 * count_pips(rules, match.hands[first]) <= fewest else first ^ 2)


@compiled
def _award(match: Match, side: int) -> int:
    table = match.table
    rules = table.rules
    own = others = tiles = 0
    for seat in range(rules.players):
        pips = count_pips(rules, match.hands[seat])
        if side_of(rules, seat) == side:
            own += pips
        else:
            others += pips
            tiles += table.hand_sizes[seat]
    if rules.count == TILES:
        return tiles

    award = others
    scoring = rules.out_score if match.ending == OUT else rules.blocked_score
    if scoring == ALL:
        award += own
    elif scoring == MINUS_OWN:
        award -= own
    elif scoring == DIFFERENCES:
        award -= own * (rules.sides - 1)
    if rules.rounding == DOWN_5:
        return award // 5 * 5
    if rules.rounding == NEAREST_5:
        return (award + 2) // 5 * 5
    return award


@compiled
def _side_in_front(table: Table) -> int:
    """The side that stands alone in first place, if one does."""
    front, most = NOBODY, -1
    for side in range(table.rules.sides):
        if table.scores[side] >= most:
            front, most = (side if table.scores[side] > most else NOBODY), table.scores[side]
    return front


@compiled
def pay(rules: Options, side: int, amount: float, rewards: Buffer) -> None:
    """Add `amount` to the reward of each seat of `side`, at the other sides' equal expense."""
    for seat in range(rules.players):
        rewards[seat] += amount if side_of(rules, seat) == side else -amount / (rules.sides - 1)
