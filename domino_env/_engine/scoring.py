"""Who wins a round and the match, and what each side is paid."""

from domino_env._engine.hands import count_pips
from domino_env._engine.jit import compiled
from domino_env._engine.moves import read_play
from domino_env._engine.state import (
    AFTER_ROUNDS,
    ALL,
    AT_ONCE,
    BLOCKED,
    DIFFERENCES,
    DOWN_5,
    EXACTLY,
    LIGHTEST_SEAT,
    MINUS_OWN,
    NEAREST_5,
    NO_AWARD,
    NOBODY,
    OUT,
    PENALTY,
    TARGET,
    TIE_IS_DRAWN,
    TILES,
    WINS,
    Buffer,
    Match,
    Options,
    Table,
)


@compiled
def side_of(rules: Options, seat: int) -> int:
    return seat & 1 if rules.teams else seat


@compiled
def score(table: Table, side: int, points: int) -> int:
    """Add `points` to a side's score, unless they pass an exact target. Return those added."""
    rules = table.rules
    if rules.finish == EXACTLY and 0 < rules.target < table.scores[side] + points:
        return 0
    table.scores[side] += points
    return points


@compiled
def wins_at_once(table: Table, side: int) -> bool:
    """Whether the points that a side has just scored in play end the match."""
    rules = table.rules
    at_once = (rules.finish == AT_ONCE) | (rules.finish == EXACTLY)
    return bool(at_once and 0 < rules.target <= table.scores[side])


@compiled
def end_round(match: Match, ending: int, seat: int, move: int) -> None:
    """Score the round that `seat` has ended with `move`, and see whether that ends the match."""
    table = match.table
    rules = table.rules
    for side in range(rules.sides):
        match.pips[side] = 0
    for each in range(rules.players):
        match.pips[side_of(rules, each)] += count_pips(rules, match.hands[each])
    winner = _lightest_seat(match) if ending == BLOCKED else seat if ending == OUT else NOBODY
    side = NOBODY if winner == NOBODY else side_of(rules, winner)
    match.ending, match.round_winner = ending, winner
    match.rounds += 1
    match.wiped = rules.streak and side != NOBODY and table.scores[1 - side] > 0
    match.award = 0
    for each in range(rules.sides):
        gain = 0
        if rules.count == PENALTY:
            gain = score(table, each, match.pips[each] + 0)
        elif match.wiped:
            gain = score(table, each, -table.scores[each] + 0)
        elif each == side:
            gain = match.award = score(table, each, _award(match, side, move))
        match.gains[each] = gain
    _decide_match(match, side_of(rules, seat) if ending == TARGET else side)


@compiled
def _lightest_seat(match: Match) -> int:
    """The seat that wins a blocked round, if one does. Ties go by the order from the leader."""
    table = match.table
    rules = table.rules
    winner, fewest, tied = NOBODY, 1 << 30, False
    for step in range(rules.sides):
        seat = (table.leader + step) % rules.players
        pips = side_pips = match.pips[side_of(rules, seat)]
        if rules.teams:
            own = count_pips(rules, match.hands[seat])
            seat = seat if 2 * own <= side_pips else seat ^ 2
            pips = min(own, side_pips - own) if rules.blocked_winner == LIGHTEST_SEAT else pips
        if pips < fewest:
            winner, fewest, tied = seat, pips, False
        elif pips == fewest:
            tied = True
    return NOBODY if tied and rules.blocked_tie == TIE_IS_DRAWN else winner


@compiled
def _award(match: Match, side: int, move: int) -> int:
    table = match.table
    rules = table.rules
    scoring = rules.out_score if match.ending == OUT else rules.blocked_score
    if scoring == NO_AWARD:
        return 0
    if rules.count == WINS:
        return 1
    own, award = match.pips[side], 0
    if rules.count == TILES:
        for seat in range(rules.players):
            award += table.hand_sizes[seat] * (side_of(rules, seat) != side)
        return award

    for other in range(rules.sides):
        award += match.pips[other] * (other != side or scoring == ALL)
    if scoring == MINUS_OWN:
        award = max(award - own, 0)
    elif scoring == DIFFERENCES:
        award = max(award - own * (rules.sides - 1), 0)
    if rules.rounding == DOWN_5:
        award = award // 5 * 5
    elif rules.rounding == NEAREST_5:
        award = (award + 2) // 5 * 5
    matched, left_open, _ = read_play(move)
    fitted_both = match.ending == OUT and matched != left_open and table.ends[left_open] == 2
    return int(award + rules.capicua * fitted_both)


@compiled
def _decide_match(match: Match, round_side: int) -> None:
    """`round_side` won the round just scored, or reached the target in it."""
    table = match.table
    rules = table.rules
    sign = -1 if rules.count == PENALTY else 1
    front, best, most = NOBODY, -(1 << 40), 0
    for side in range(rules.sides):
        points = sign * table.scores[side]
        most = max(most, table.scores[side])
        if points >= best:
            front, best = (side if points > best else NOBODY), points
    if match.ending == TARGET or not (rules.target or rules.fives):
        front = round_side
    reached = match.rounds if rules.finish == AFTER_ROUNDS else most
    match.over = rules.target == 0 or (front != NOBODY and reached >= rules.target)
    match.winner = front if match.over else NOBODY


@compiled
def pay(rules: Options, side: int, amount: float, rewards: Buffer) -> None:
    """Add `amount` to the reward of each seat of `side`, at the other sides' equal expense."""
    for seat in range(rules.players):
        rewards[seat] += amount if side_of(rules, seat) == side else -amount / (rules.sides - 1)
