"""Bots simple enough to run inside the engine. Each sees the table and its own hand alone."""

from domino_env._core.chance import roll
from domino_env._core.jit import compiled
from domino_env._core.legal import is_play, read_play
from domino_env._core.state import Buffer, Hand, Options, Table

RANDOM, GREEDY = range(2)


@compiled
def pick(strategy: int, table: Table, hand: Hand, legal: Buffer, dice: Buffer) -> int:
    """The action that `strategy` takes among the `legal` ones."""
    if len(legal) == 1:
        return int(legal[0])
    if strategy == GREEDY:
        return _heaviest(table.rules, legal, dice)
    return int(legal[roll(dice, len(legal))])


@compiled
def _heaviest(rules: Options, legal: Buffer, dice: Buffer) -> int:
    best, most, ties = 0, -1, 0
    for index in range(len(legal)):
        action = int(legal[index])
        if not is_play(rules, action):
            continue
        matched, left_open, _ = read_play(rules, action)
        pips = matched + left_open
        ties = 1 if pips > most else ties + (pips == most)
        if pips > most or (pips == most and roll(dice, ties) == 0):
            best, most = action, pips
    return best
