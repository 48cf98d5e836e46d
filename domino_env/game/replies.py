"""Finding the move in an ordinary chatty reply."""

import re
from collections.abc import Sequence

from domino_env._util.validation import short_repr
from domino_env.errors import IllegalMove
from domino_env.rules.tiles import Move

_MENTION = re.compile(
    r"""
    \b(?P<wait>draw|pass)(?P<inflected>s|es|ing)?\b
    | (?P<italic>\*)? (?<![\d.]) (?<!\d-)
      (?P<first>\d\d?) [ ]?[-|:\u2010-\u2015\u2212][ ]? (?P<second>\d\d?) (?!-?\d) \]?
      (?P<star>\*)?
      (?: [ ]?@[ ]?(?P<train>m|\d)\b
        | [ (]+(?:on|onto|to)[ ](?:the[ ])?
          (?: (?P<public>public|mexican) | (?P<own>my|your) | seat[ ](?P<seat>\d)
            | (?P<on_double>double[ ])? (?:open[ ])? (?P<end>\d\d?) (?!-?\d) ) )?
    """,
    re.VERBOSE,
)


def find_move(text: object, legal: Sequence[Move], seat: int) -> Move:
    """The last of the `legal` moves of `seat` that `text` names.

    A tile that fits several ends needs one of them named, then or where it was named before.
    """
    if not isinstance(text, str):
        raise IllegalMove(f"a reply must be text, not {short_repr(text)}")
    plain = text.lower().replace("\\", "").replace("**", "")  # Markdown's escapes and bold
    doubt: list[Move] = []
    for mention in reversed(list(_MENTION.finditer(plain))):
        meant = _meant(mention, doubt or legal, seat)
        if len(meant) == 1:
            return meant[0]
        doubt = doubt or meant
    choices = ", ".join(map(str, doubt or legal))
    if doubt:
        raise IllegalMove(
            f"the reply does not say where {doubt[0].tile} goes: choose from {choices}"
        )
    advice = f"choose from {choices}" if legal else "the seat has no move to make"
    raise IllegalMove(f"the reply {short_repr(text[-80:])} names no legal move: {advice}")


def _meant(mention: re.Match[str], legal: Sequence[Move], seat: int) -> list[Move]:
    """The moves that a mention could stand for."""
    if mention["inflected"] and len(legal) > 1:  # as in "6-4, instead of drawing"
        return []
    if mention["wait"]:
        return [move for move in legal if move.kind == mention["wait"]]
    first, second = int(mention["first"]), int(mention["second"])
    moves = [move for move in legal if move.tile == (max(first, second), min(first, second))]
    train = "m" if mention["public"] else mention["train"] or mention["seat"]
    if train := str(seat) if mention["own"] else train:
        moves = [move for move in moves if move.train is None or str(move.train) == train]
    # Which way round it is written, and any star, only choose among a tile's moves.
    matched = int(mention["end"] or first)
    on_double = bool(mention["on_double"] or (mention["star"] and not mention["italic"]))
    moves = [move for move in moves if move.matched == matched] or moves
    return [move for move in moves if move.on_double == on_double] or moves
