"""Why a move or a position is refused: one table of messages, which every language words.

Compiled code gives a cause as one number: a byte for its message, a byte for a heading to go before
that, and sixteen bits for each of three arguments. 0 is no cause. In a message, `{0}` is the first
argument, `{move}` is the move in question, and any other name is a field of the rules.
"""

from domino_env._engine.jit import compiled

MESSAGES = [""]


def _says(message: str) -> int:
    MESSAGES.append(message)
    return len(MESSAGES) - 1


@compiled
def cause(message: int, first: int, second: int, third: int) -> int:
    return message | first << 16 | second << 32 | third << 48


@compiled
def under(heading: int, reason: int) -> int:
    """`reason` with the message `heading` in front, unless it is no cause."""
    return reason | heading << 8 if reason else 0


ILLEGAL = _says("{move} is illegal: ")
NOT_POSSIBLE = _says("{move} is not possible: ")
IN_HAND = _says("hand: ")

GAME_OVER = _says("the game is over")
NO_MISPLAY = _says("{move} is marked as a misplay, but is legal: drop the !")
ON_TABLE = _says("{0:tile} is already on the table")
NOT_HELD = _says("seat {1} does not hold {0:tile}")

MUST_OPEN = _says("the opening move must be a play")
CAN_PLAY = _says("you cannot pass while you can play")
CAN_PLAY_OR_DRAW = _says("you cannot pass while you can play or draw")
NO_DRAWING = _says("this game has no drawing")
NO_BONEYARD = _says("the boneyard is empty")
ONLY_RESERVE = _says("the boneyard's last {reserve} tiles are never drawn")
CHAINING = _says("a first turn draws no more once it has laid a tile: play on, or pass to end it")
DRAW_LIMIT = _says("you have used this turn's limit of {draw_limit} draws")
NEEDLESS_DRAW = _says("you cannot draw while you can play")

NO_DOUBLE_YET = _says("there is no double to play on yet: drop the *")
OPEN_WITH_DOUBLE = _says("a cross game opens with a double")
HIGHER_FIRST = _says("an opening action has its higher half first: play {0:tile}")
NOT_HIGHEST = _says(
    "the lead must be your highest double, or your heaviest tile if you have no double"
)

TURN_IT = _says("the matching half comes first: write {0:move}")
TRAIN_ENDS = _says("{0:train} ends in {1}")
COVER_DOUBLE = _says("{1}-{1} on {0:train} must be covered first")
OWN_TRAIN_FIRST = _says("a first turn is played on your own train, @{0}")
NOT_MARKED = _says("{0:train} is not marked, so only its owner may play on it")

_CROSS, _SIDES = "the cross is not complete", "the sides of {0}-{0} must be covered first"
_TURNED = "with that half first ({0}-{1})"
FILL_CROSS = _says(f"{_CROSS}: play {{0:a}}")
FILL_CROSS_TURNED = _says(f"{_CROSS}: play {{0:a}}, {_TURNED}")
COVER_SIDES = _says(f"{_SIDES}: play {{0:a}}")
COVER_SIDES_TURNED = _says(f"{_SIDES}: play {{0:a}}, {_TURNED}")
PLAIN_END = _says("the open {0} is a plain end: drop the *")
ON_DOUBLE = _says("the open {0} is on a double: play {0}-{1}*")
NO_SUCH_END = _says("no end shows {0}: the ends show {1:numbers}")

NOBODY_SKIPPED = _says("due differs from leader only after a free lead in a cross game")
ENGINE_LEADS = _says("with an engine, lead is free and no seat is skipped")
ROUND_OVER = _says("the round was over before {move}")
CANNOT_MISPLAY = _says("{move} is marked as a misplay, but cannot be one here")
RULED_OUT = _says(
    "seat {1} cannot hold {0:tile}: the lead, or its own draw or pass, ruled that out"
)
HAND_SIZE = _says("hand has {0} tiles, but after these moves seat {1} holds {2}")
NO_DEAL = _says(
    "no deal agrees with this position: check the hand, the lead, and each draw and pass"
)
CLOSING_PASSES = _says(
    "nobody can play or draw, so the round was blocked before its last moves: "
    "drop the closing passes"
)
