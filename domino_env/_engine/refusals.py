"""Why a move or a position is refused: one table of messages, which every language words.

Compiled code gives a cause as one number: a byte for its message, a byte for a heading to go before
that, and sixteen bits for each of three arguments. 0 is no cause. In a message, `{0}` is the first
argument, `{move}` is the move in question, and any other name is a field of the rules.
"""

from domino_env._compiler.intrinsics import at_least
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import holds
from domino_env._engine.legal import draws_left, is_possible
from domino_env._engine.moves import DOUBLE, DRAW, PASS, PLAIN, TRAIN, make_play, read_play
from domino_env._engine.state import CROSS, NO_DRAW, TRAINS, Hand, Match, Table

# Programs translate by a cause's code, and native ones by its number: so add to the end only.
CODES, MESSAGES = [""], [""]


def _says(code: str, message: str) -> int:
    CODES.append(code)
    MESSAGES.append(message)
    return len(MESSAGES) - 1


@compiled
def cause(message: int, first: int, second: int, third: int) -> int:
    return message | first << 16 | second << 32 | third << 48


@compiled
def under(heading: int, reason: int) -> int:
    """`reason` with the message `heading` in front, unless it is no cause."""
    return reason | heading << 8 if reason else 0


ILLEGAL = _says("", "{move} is illegal: ")
NOT_POSSIBLE = _says("", "{move} is not possible: ")
IN_HAND = _says("", "hand: ")

GAME_OVER = _says("game_over", "the game is over")
NO_MISPLAY = _says("not_a_misplay", "{move} is marked as a misplay, but is legal: drop the !")
ON_TABLE = _says("on_table", "{0:tile} is already on the table")
NOT_HELD = _says("not_held", "seat {1} does not hold {0:tile}")

MUST_OPEN = _says("must_open", "the opening move must be a play")
CAN_PLAY = _says("can_play", "you cannot pass while you can play")
CAN_PLAY_OR_DRAW = _says("can_play_or_draw", "you cannot pass while you can play or draw")
NO_DRAWING = _says("no_drawing", "this game has no drawing")
NO_BONEYARD = _says("no_boneyard", "the boneyard is empty")
ONLY_RESERVE = _says("only_reserve", "the boneyard's last {reserve} tiles are never drawn")
CHAINING = _says(
    "chaining", "a first turn draws no more once it has laid a tile: play on, or pass to end it"
)
DRAW_LIMIT = _says("draw_limit", "you have used this turn's limit of {draw_limit} draws")
NEEDLESS_DRAW = _says("needless_draw", "you cannot draw while you can play")

NO_DOUBLE_YET = _says("no_double_yet", "there is no double to play on yet: drop the *")
OPEN_WITH_DOUBLE = _says("open_with_double", "a cross game opens with a double")
HIGHER_FIRST = _says("higher_first", "an opening action has its higher half first: play {0:tile}")
NOT_HIGHEST = _says(
    "not_highest",
    "the lead must be your highest double, or your heaviest tile if you have no double",
)

TURN_IT = _says("wrong_way_round", "the matching half comes first: write {0:move}")
TRAIN_ENDS = _says("train_ends", "{0:train} ends in {1}")
COVER_DOUBLE = _says("cover_double", "{1}-{1} on {0:train} must be covered first")
OWN_TRAIN_FIRST = _says("own_train_first", "a first turn is played on your own train, @{0}")
NOT_MARKED = _says("not_marked", "{0:train} is not marked, so only its owner may play on it")

_CROSS, _SIDES = "the cross is not complete", "the sides of {0}-{0} must be covered first"
_TURNED = "with that half first ({0}-{1})"
FILL_CROSS = _says("fill_cross", f"{_CROSS}: play {{0:a}}")
FILL_CROSS_TURNED = _says("fill_cross", f"{_CROSS}: play {{0:a}}, {_TURNED}")
COVER_SIDES = _says("cover_sides", f"{_SIDES}: play {{0:a}}")
COVER_SIDES_TURNED = _says("cover_sides", f"{_SIDES}: play {{0:a}}, {_TURNED}")
PLAIN_END = _says("plain_end", "the open {0} is a plain end: drop the *")
ON_DOUBLE = _says("on_double", "the open {0} is on a double: play {0}-{1}*")
NO_SUCH_END = _says("no_such_end", "no end shows {0}: the ends show {1:numbers}")

NOBODY_SKIPPED = _says(
    "nobody_skipped", "due differs from leader only after a free lead in a cross game"
)
ENGINE_LEADS = _says("engine_leads", "with an engine, lead is free and no seat is skipped")
ROUND_OVER = _says("round_over", "the round was over before {move}")
CANNOT_MISPLAY = _says("cannot_misplay", "{move} is marked as a misplay, but cannot be one here")
RULED_OUT = _says(
    "ruled_out", "seat {1} cannot hold {0:tile}: the lead, or its own draw or pass, ruled that out"
)
HAND_SIZE = _says("hand_size", "hand has {0} tiles, but after these moves seat {1} holds {2}")
NO_DEAL = _says(
    "no_deal", "no deal agrees with this position: check the hand, the lead, and each draw and pass"
)
CLOSING_PASSES = _says(
    "closing_passes",
    "nobody can play or draw, so the round was blocked before its last moves: "
    "drop the closing passes",
)

UNREADABLE = _says("unreadable", "a number is out of range, or is no tile or move of this game")
NO_SEARCH = _says("no_search", "searched needs engine_from = hands")
LONG_SEARCH = _says("long_search", "searched is {0}, but the boneyard had only {1} tiles")
NOT_ON_TURN = _says("not_on_turn", "seat {0} has no move to make, so no move can be allowed")
NONE_ALLOWED = _says("none_allowed", "it is empty: list a legal move, or leave the field out")
TWICE_IN_HAND = _says("twice_in_hand", "{0:tile} appears twice")
OTHER_HAND_SIZE = _says("hand_size", "hand has {0} tiles, but hand_sizes gives seat {1} {2}")
TOO_MANY_TILES = _says(
    "too_many_tiles", "the table and hand_sizes come to {0} tiles, but the set has {tile_count}"
)
LACKED = _says("ruled_out", "seat {1} holds {0:tile}, but lacks has one of its numbers")
NO_DEAL_FITS = _says("no_deal", "no deal agrees with this snapshot: check lacks and hand_sizes")
NOT_A_TILE = _says("not_a_tile", "{move} lays no tile: list only the tiles on the table")
NO_TRAINS = _says(
    "no_trains", "marked, first_turn and duty are only for games of trains, and duty for cross too"
)
NO_DUTY = _says("no_duty", "duty names {0:train}, but no double there has to be covered")
TOO_MANY_DRAWS = _says("too_many_draws", "drawn is {0}, but these rules allow {1} in this turn")
LEAD_IS_PAST = _says("lead_is_past", "a snapshot takes lead only while the table is empty")
NOTHING_TO_UNDO = _says("nothing_to_undo", "there is no move to take back")
NOT_ALLOWED = _says("not_allowed", "it is not among the position's allowed moves")
AMBIGUOUS = _says(
    "ambiguous",
    "the table is not in the order of play, and so does not show whether {0}-{0} must be covered: "
    "give duty, as the number of the double that must be, or as null if none must",
)
NOTHING_TO_COVER = _says("no_duty", "duty is {0}, but no {0}-{0} has a side that must be covered")
LAID_BY = _says("unreadable", "laid_by has {0} seats, but the table has {1} tiles")


@compiled
def why_refused(match: Match, move: int) -> int:
    """Why `judge` refused `move`."""
    if match.over:
        return GAME_OVER
    return under(ILLEGAL, why_not(match.table, match.hands[match.table.turn], move))


@compiled
def why_not(table: Table, hand: Hand, move: int) -> int:
    """Why the seat to move, holding `hand`, may not make `move`."""
    if is_possible(table, hand, move):
        return NOT_ALLOWED
    if move >= DRAW:
        return MUST_OPEN if table.bare else _why_not_wait(table, move)
    matched, left_open, _ = read_play(move)
    if holds(table.placed, matched, left_open):
        return cause(ON_TABLE, move, 0, 0)
    if not holds(hand, matched, left_open):
        return cause(NOT_HELD, move, table.turn, 0)
    if table.rules.layout == TRAINS:
        return _why_not_train(table, move)
    return _why_not_lead(table, move) if table.bare else _why_not_fit(table, move)


@compiled
def _why_not_wait(table: Table, move: int) -> int:
    if move == PASS:
        return CAN_PLAY_OR_DRAW if draws_left(table) else CAN_PLAY
    if table.rules.draw == NO_DRAW:
        return NO_DRAWING
    if table.boneyard <= table.rules.reserve:
        return ONLY_RESERVE if table.boneyard else NO_BONEYARD
    if table.chaining:
        return CHAINING
    return NEEDLESS_DRAW if draws_left(table) else DRAW_LIMIT


@compiled
def _why_not_lead(table: Table, move: int) -> int:
    matched, left_open, end = read_play(move)
    if end == DOUBLE:
        return NO_DOUBLE_YET
    if table.rules.layout == CROSS:
        return OPEN_WITH_DOUBLE
    return cause(HIGHER_FIRST, move, 0, 0) if matched < left_open else NOT_HIGHEST


@compiled
def _why_not_train(table: Table, move: int) -> int:
    matched, left_open, end = read_play(move)
    train = end - TRAIN
    if table.open_trains >> train & 1:
        if left_open == table.trains[train]:
            return cause(TURN_IT, make_play(left_open, matched, end), 0, 0)
        return cause(TRAIN_ENDS, train, table.trains[train] + 0, 0)
    if table.duty_sides:
        return cause(COVER_DOUBLE, table.duty_train + 0, table.duty + 0, 0)
    if table.first_turns:
        return cause(OWN_TRAIN_FIRST, table.turn, 0, 0)
    return cause(NOT_MARKED, train, 0, 0)


@compiled
def _why_not_fit(table: Table, move: int) -> int:
    matched, left_open, end = read_play(move)
    if table.duty_sides:
        turned = left_open == table.duty
        if table.opening == 1 << table.duty:
            message = FILL_CROSS_TURNED if turned else FILL_CROSS
        else:
            message = COVER_SIDES_TURNED if turned else COVER_SIDES
        return cause(message, table.duty + 0, matched, 0)
    if end == DOUBLE and table.ends[matched]:
        return cause(PLAIN_END, matched, 0, 0)
    if table.double_ends[matched]:
        return cause(ON_DOUBLE, matched, left_open, 0)
    shown = at_least(table.ends, 1) | at_least(table.double_ends, 1)
    if shown >> left_open & 1:
        return cause(TURN_IT, make_play(left_open, matched, PLAIN), 0, 0)
    return cause(NO_SUCH_END, matched, shown, 0)
