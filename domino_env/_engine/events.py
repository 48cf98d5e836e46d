"""What happens in a match, as rows of numbers that each language turns into objects.

A row is written from what `play` did and from the figures that the scoring kept, so nothing is
counted twice. It hides nothing: whoever reads it for a seat leaves out the others' tiles.
"""

from domino_env._compiler.jit import compiled
from domino_env._engine.dealing import dealt_tile
from domino_env._engine.hands import count_pips
from domino_env._engine.layouts import free_long_sides, points_for, sum_of_ends
from domino_env._engine.moves import DRAW, MISPLAY, PASS, read_play
from domino_env._engine.play import play
from domino_env._engine.scoring import has_award, side_of
from domino_env._engine.state import NOBODY, PENALTY, PLAYING, TILES, WINS, Buffer, Match, Table
from domino_env._engine.turns import engine_number

# Each type of event and each reason for a score, with what it tells. Native programs know these and
# the columns by number, so add to the end only. A name that is no column is the event's list of
# figures, except that `hand` and `hands` are read from the match.
TYPES = {
    "deal": ("leader", "engine", "searched", "hand_sizes", "hand"),
    "play": ("seat", "move", "tile"),
    "draw": ("seat", "tile"),
    "pass": ("seat",),
    "misplay": ("seat", "move", "tile"),
    "mark": ("seat",),
    "unmark": ("seat",),
    "score": ("side", "points", "reason"),
    "round_end": ("ending", "winner", "award", "pips", "hands"),
    "match_end": ("winner", "scores"),
}
REASONS = {
    "start": (),
    "ends": ("ends", "total", "overshoot"),
    "pass_bonus": (),
    "pips": ("counted", "deducted", "rounding"),
    "tiles": ("counted",),
    "win": ("overshoot",),
    "capicua": (),
    "penalty": (),
    "streak": (),
}
COLUMNS = (
    "type", "seat", "move", "tile", "side", "points", "reason", "total", "overshoot", "deducted",
    "rounding", "ending", "winner", "award", "leader", "engine", "searched", "figures",
)  # fmt: skip
(
    _TYPE, _SEAT, _MOVE, _TILE, _SIDE, _POINTS, _REASON, _TOTAL, _OVERSHOOT, _DEDUCTED,
    _ROUNDING, _ENDING, _WINNER, _AWARD, _LEADER, _ENGINE, _SEARCHED, FIGURES,
) = range(len(COLUMNS))  # fmt: skip
_DEAL, _PLAY, _DRAW, _PASS, _MISPLAY, _MARK, _UNMARK, _SCORE, _ROUND_END, _MATCH_END = range(10)
_START, _ENDS, _PASS_BONUS, _PIPS, _TILES, _WIN, _CAPICUA, _PENALTY, _STREAK = range(9)

# The events of one deal or one move. `FIGURES` counts those that follow it: at most 28 ends.
LOG_SHAPE = 16, len(COLUMNS) + 28


@compiled
def tell_deal(matches: Buffer, is_first: bool, log: Buffer) -> int:
    """Write the events of a round just dealt, and count them. A first may bring scores with it."""
    table = matches[0].table
    row, count = _begin(log[0], _DEAL, NOBODY), 1
    row[_LEADER], row[_SEARCHED] = table.leader, table.searched
    row[_ENGINE] = engine_number(table) * 0x11 if table.rules.engine else NOBODY
    for seat in range(table.rules.players):
        _add_figure(row, table.hand_sizes[seat])
    for side in range(table.rules.sides if is_first else 0):
        if table.scores[side]:
            _score(log[count], side, table.scores[side], _START)
            count += 1
    return count


@compiled
def play_and_tell(matches: Buffer, move: int, log: Buffer) -> int:
    """Make a move that `judge` allows. Write its events, and count them."""
    match = matches[0]
    table = match.table
    rules, seat, marked = table.rules, table.turn, table.marked
    if move == DRAW:
        tile = dealt_tile(match, rules.tiles - rules.engine - table.boneyard)
        _begin(log[0], _DRAW, seat)[_TILE] = tile
    elif move == PASS:
        _begin(log[0], _PASS, seat)
    else:
        matched, left_open, _ = read_play(move)
        row = _begin(log[0], _MISPLAY if move >= MISPLAY else _PLAY, seat)
        row[_MOVE], row[_TILE] = move, max(matched, left_open) << 4 | min(matched, left_open)

    (side, points), count = play(match, move), 1
    if table.marked != marked:
        _begin(log[count], _MARK if table.marked > marked else _UNMARK, seat)
        count += 1
    if move < DRAW and rules.fives:
        count += _tell_ends(table, side, points, log[count])
    elif points:
        _score(log[count], side, points, _PASS_BONUS)
        count += 1
    if match.ending != PLAYING:
        count += _tell_gains(match, log[count:])
        count += _tell_ending(match, log[count:])
    return count


@compiled
def _tell_ends(table: Table, side: int, points: int, row: Buffer) -> int:
    _score(row, side, points, _ENDS)
    row[_TOTAL] = sum_of_ends(table)
    row[_OVERSHOOT] = points_for(table.rules, sum_of_ends(table)) - points
    for number in range(table.rules.numbers):
        for _ in range(table.ends[number]):
            _add_figure(row, number)
        if free_long_sides(table, number):
            _add_figure(row, 2 * number)
    return int(points + row[_OVERSHOOT] > 0)


@compiled
def _tell_gains(match: Match, log: Buffer) -> int:
    rules, count = match.table.rules, 0
    if rules.count == PENALTY or match.wiped:
        for side in range(rules.sides):
            _score(log[count], side, match.gains[side], _STREAK if match.wiped else _PENALTY)
            count += match.gains[side] != 0
        return count
    if match.round_winner == NOBODY or not has_award(match):
        return 0
    side = side_of(rules, match.round_winner + 0)
    if rules.count == WINS:
        _score(log[0], side, match.award, _WIN)[_OVERSHOOT] = match.earned - match.award
        return 1
    row = _score(log[0], side, match.award - match.bonus, _TILES if rules.count == TILES else _PIPS)
    row[_DEDUCTED], row[_ROUNDING] = match.deducted, match.rounded_by
    for each in range(rules.sides):
        _add_figure(row, match.counted[each])
    _score(log[1], side, match.bonus, _CAPICUA)
    return 2 if match.bonus else 1


@compiled
def _tell_ending(match: Match, log: Buffer) -> int:
    rules, row = match.table.rules, _begin(log[0], _ROUND_END, NOBODY)
    row[_ENDING], row[_WINNER], row[_AWARD] = match.ending, match.round_winner, match.award
    for seat in range(rules.players):
        _add_figure(row, count_pips(rules, match.hands[seat]))
    row = _begin(log[1], _MATCH_END, NOBODY)
    row[_WINNER] = match.winner
    for side in range(rules.sides):
        _add_figure(row, match.table.scores[side])
    return 2 if match.over else 1


@compiled
def _begin(row: Buffer, kind: int, seat: int) -> Buffer:
    for column in range(FIGURES):
        row[column] = NOBODY
    row[_TYPE], row[_SEAT], row[FIGURES] = kind, seat, 0
    return row


@compiled
def _score(row: Buffer, side: int, points: int, reason: int) -> Buffer:
    _begin(row, _SCORE, NOBODY)
    row[_SIDE], row[_POINTS], row[_REASON] = side, points, reason
    return row


@compiled
def _add_figure(row: Buffer, figure: int) -> None:
    row[FIGURES] += 1
    row[FIGURES + row[FIGURES]] = figure
