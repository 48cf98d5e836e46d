"""The cause of an illegal move. `legal` alone decides that it is one."""

from domino_env._engine import causes
from domino_env._engine.causes import cause, under
from domino_env._engine.hands import holds
from domino_env._engine.intrinsics import at_least
from domino_env._engine.jit import compiled
from domino_env._engine.legal import draws_left
from domino_env._engine.moves import DOUBLE, DRAW, PASS, PLAIN, TRAIN, make_play, read_play
from domino_env._engine.state import CROSS, NO_DRAW, TRAINS, Hand, Match, Table


@compiled
def why_refused(match: Match, move: int) -> int:
    """Why `judge` refused `move`."""
    if match.over:
        return causes.GAME_OVER
    return under(causes.ILLEGAL, why_not(match.table, match.hands[match.table.turn], move))


@compiled
def why_not(table: Table, hand: Hand, move: int) -> int:
    """Why the seat to move, holding `hand`, may not make `move`."""
    if move >= DRAW:
        return causes.MUST_OPEN if table.bare else _why_not_wait(table, move)
    matched, left_open, _ = read_play(move)
    if holds(table.placed, matched, left_open):
        return cause(causes.ON_TABLE, move, 0, 0)
    if not holds(hand, matched, left_open):
        return cause(causes.NOT_HELD, move, table.turn, 0)
    if table.rules.layout == TRAINS:
        return _why_not_train(table, move)
    return _why_not_lead(table, move) if table.bare else _why_not_fit(table, move)


@compiled
def _why_not_wait(table: Table, move: int) -> int:
    if move == PASS:
        return causes.CAN_PLAY_OR_DRAW if draws_left(table) else causes.CAN_PLAY
    if table.rules.draw == NO_DRAW:
        return causes.NO_DRAWING
    if table.boneyard <= table.rules.reserve:
        return causes.ONLY_RESERVE if table.boneyard else causes.NO_BONEYARD
    if table.chaining:
        return causes.CHAINING
    return causes.NEEDLESS_DRAW if draws_left(table) else causes.DRAW_LIMIT


@compiled
def _why_not_lead(table: Table, move: int) -> int:
    matched, left_open, end = read_play(move)
    if end == DOUBLE:
        return causes.NO_DOUBLE_YET
    if table.rules.layout == CROSS:
        return causes.OPEN_WITH_DOUBLE
    return cause(causes.HIGHER_FIRST, move, 0, 0) if matched < left_open else causes.NOT_HIGHEST


@compiled
def _why_not_train(table: Table, move: int) -> int:
    matched, left_open, end = read_play(move)
    train = end - TRAIN
    if table.open_trains >> train & 1:
        if left_open == table.trains[train]:
            return cause(causes.TURN_IT, make_play(left_open, matched, end), 0, 0)
        return cause(causes.TRAIN_ENDS, train, table.trains[train] + 0, 0)
    if table.duty_sides:
        return cause(causes.COVER_DOUBLE, table.duty_train + 0, table.duty + 0, 0)
    if table.first_turns:
        return cause(causes.OWN_TRAIN_FIRST, table.turn, 0, 0)
    return cause(causes.NOT_MARKED, train, 0, 0)


@compiled
def _why_not_fit(table: Table, move: int) -> int:
    matched, left_open, end = read_play(move)
    if table.duty_sides:
        turned = left_open == table.duty
        if table.opening == 1 << table.duty:
            message = causes.FILL_CROSS_TURNED if turned else causes.FILL_CROSS
        else:
            message = causes.COVER_SIDES_TURNED if turned else causes.COVER_SIDES
        return cause(message, table.duty + 0, matched, 0)
    if end == DOUBLE and table.ends[matched]:
        return cause(causes.PLAIN_END, matched, 0, 0)
    if table.double_ends[matched]:
        return cause(causes.ON_DOUBLE, matched, left_open, 0)
    shown = at_least(table.ends, 1) | at_least(table.double_ends, 1)
    if shown >> left_open & 1:
        return cause(causes.TURN_IT, make_play(left_open, matched, PLAIN), 0, 0)
    return cause(causes.NO_SUCH_END, matched, shown, 0)
