"""Asking a bot for a move, or for what each move is worth."""

import math

from domino_env._compiler.jit import compiled
from domino_env.bots.search.workspace import best_of
from domino_env.export.memory import ABSENT, VERDICT_FIELDS, VERDICT_UNIT
from runtime import players
from runtime.entries import Entries, Wide
from runtime.native.game import NONE, has_move
from runtime.shared import set_seed, shared

CALLS = Entries()
_FIELDS = len(VERDICT_FIELDS)


@CALLS.add
def choose(bot: int, seed: Wide) -> int:
    """A bot's move for the seat to move. One seed can serve a whole match."""
    bots = shared().bots
    if not has_move() or not 0 <= bot < len(bots) or bots[bot, 0] == ABSENT:
        return NONE
    set_seed(seed)
    count = players.weigh(bots[bot, 0] + 0, bots[bot, 1] + 0, bots[bot, 2] + 0, bots[bot, 3] + 0)
    temperature = shared().temperature * (bot == 0)
    return players.choice(count, temperature, players.uniform()) if count else NONE


@CALLS.add
def analyse(seed: Wide) -> int:
    """Judge each legal move, and count them. It needs an export of expert or master."""
    record = shared()
    if not has_move() or not record.analyst[0]:
        return NONE
    set_seed(seed)
    count = record.verdict_count = players.analyse(record.analyst[0] + 0, record.analyst[1] + 0)
    top = record.scores[best_of(record.scores, count)]
    for rank in range(count):
        index, row = best_of(record.scores, count), record.verdicts[rank]
        value, record.scores[index] = record.scores[index], -math.inf
        row[0], row[1], row[2] = record.moves[index], _in_units(value), _in_units(top - value)
        row[3], row[4] = _in_units(record.cost_lows[index]), _in_units(record.cost_highs[index])
    return count if count else NONE


@CALLS.add
def verdict(index: int, field: int) -> int:
    """A DOMINO_VERDICT field of a move that analyse has judged. The best has index 0."""
    is_there = 0 <= index < shared().verdict_count and 0 <= field < _FIELDS
    return int(shared().verdicts[index, field] if is_there else NONE)


@compiled
def _in_units(amount: float) -> int:
    return math.floor(amount * VERDICT_UNIT + 0.5)
