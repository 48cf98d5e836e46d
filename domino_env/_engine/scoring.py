"""Who wins a round and the match, and what each side is paid."""

from domino_env._compiler.jit import compiled
from domino_env._engine.hands import count_pips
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
def ends_streak(table: Table, side: int) -> bool:
    """Whether the scores are wiped if `side` wins the round."""
    return bool(table.rules.streak and table.scores[1 - side] > 0)


@compiled
def standing(rules: Options, points: int) -> int:
    """`points`, with their sign turned where the lowest score wins."""
    return -points if rules.count == PENALTY else points


@compiled
def match_winner(table: Table, rounds: int) -> int:
    """The side that has won on these scores once so many `rounds` are finished, or `NOBODY`."""
    rules = table.rules
    front, best, most = NOBODY, -(1 << 40), 0
    for side in range(rules.sides):
        points = standing(rules, table.scores[side])
        most = max(most, table.scores[side])
        front = side if points > best else NOBODY if points == best else front
        best = max(best, points)
    reached = rounds if rules.finish == AFTER_ROUNDS else most
    return front if reached >= rules.target else NOBODY


@compiled
def end_round(match: Match, ending: int, seat: int, move: int) -> None:
    """Score the round that `seat` has ended with `move`, and see whether that ends the match."""
    table = match.table
    rules = table.rules
    if table.leader == NOBODY:
        table.leader = table.due
    for side in range(rules.sides):
        match.pips[side] = 0
    for each in range(rules.players):
        match.pips[side_of(rules, each)] += count_pips(rules, match.hands[each])
    winner = _lightest_seat(match) if ending == BLOCKED else seat if ending == OUT else NOBODY
    side = NOBODY if winner == NOBODY else side_of(rules, winner)
    match.ending, match.round_winner = ending, winner
    match.rounds += 1
    match.wiped = side != NOBODY and ends_streak(table, side)
    match.award = 0
    for each in range(rules.sides):
        gain = 0
        if rules.count == PENALTY:
            gain = score(table, each, match.pips[each] + 0)
        elif match.wiped:
            gain = score(table, each, -table.scores[each] + 0)
        elif each == side:
            match.earned = _award(match, side, move)
            gain = match.award = score(table, each, match.earned + 0)
        match.gains[each], match.banked[each] = gain, table.scores[each]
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
def has_award(match: Match) -> bool:
    """Whether the winner of the round just ended gets one."""
    return bool(match.ending == OUT or match.table.rules.blocked_score != NO_AWARD)


@compiled
def _award(match: Match, side: int, move: int) -> int:
    """What the winning `side` has earned. The match keeps the figures that make it up."""
    table = match.table
    rules = table.rules
    if not has_award(match):
        return 0
    if rules.count == WINS:
        return 1
    scoring = rules.out_score if match.ending == OUT else rules.blocked_score
    award = 0
    for each in range(rules.sides):
        if rules.count == TILES:
            tiles = table.hand_sizes[each] + (table.hand_sizes[each ^ 2] if rules.teams else 0)
            match.counted[each] = tiles * (each != side)
        else:
            match.counted[each] = match.pips[each] * (each != side or scoring == ALL)
        award += match.counted[each]
    times = 1 if scoring == MINUS_OWN else rules.sides - 1 if scoring == DIFFERENCES else 0
    match.deducted = min(match.pips[side] * times * (rules.count != TILES), award)
    award -= match.deducted
    match.rounded_by = 0
    if rules.rounding == DOWN_5:
        match.rounded_by = award // 5 * 5 - award
    elif rules.rounding == NEAREST_5:
        match.rounded_by = (award + 2) // 5 * 5 - award
    match.bonus = rules.capicua * (match.ending == OUT and fitted_both_ends(table, move))
    return int(award + match.rounded_by + match.bonus)


@compiled
def fitted_both_ends(after: Table, play: int) -> bool:
    """Whether `play`, which left a line as `after`, is a capicua if it was a last tile."""
    matched, left_open, _ = read_play(play)
    return bool(matched != left_open and after.ends[left_open] == 2)


@compiled
def _decide_match(match: Match, round_side: int) -> None:
    """`round_side` won the round just scored, or reached the target in it."""
    rules = match.table.rules
    by_round = match.ending == TARGET or not (rules.target or rules.fives)
    match.winner = round_side if by_round else match_winner(match.table, match.rounds)
    match.over = rules.target == 0 or match.winner != NOBODY


@compiled
def pay(rules: Options, side: int, amount: float, rewards: Buffer) -> None:
    """Add `amount` to the reward of each seat of `side`, at the other sides' equal expense."""
    for seat in range(rules.players):
        rewards[seat] += amount if side_of(rules, seat) == side else -amount / (rules.sides - 1)
