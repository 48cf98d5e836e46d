"""The calls of `export --format wasm`, which `docs/exporting.md` describes. They stay for good.

Each takes and gives only numbers, and answers any argument that it cannot use with `NONE`.
"""

from domino_env._engine.actions import action_count, action_of, move_of
from domino_env._engine.dealing import deal_round
from domino_env._engine.hands import holds
from domino_env._engine.jit import compiled
from domino_env._engine.play import REFUSED, judge
from domino_env._engine.play import play as make_move
from domino_env._engine.rng import roll
from domino_env._engine.state import PLAYING, TRAINS
from domino_env.export.memory import ABSENT
from runtime.entries import Entries, Wide
from runtime.players import choice, weigh
from runtime.shared import list_moves, note, shared, sow, start_match, tables

CALLS = Entries()
NONE = -1


@CALLS.add
def new_game(seed: Wide) -> None:
    start_match(seed)
    _deal()


@CALLS.add
def next_round() -> int:
    if shared().match.over or shared().match.ending == PLAYING:
        return NONE
    _deal()
    return int(shared().match.rounds)


@CALLS.add
def turn() -> int:
    return int(tables()[0].turn if shared().match.ending == PLAYING else NONE)


@CALLS.add
def legal_move(index: int) -> int:
    count = 0 if turn() == NONE else list_moves()
    return int(shared().moves[index] if 0 <= index < count else NONE)


@CALLS.add
def play(move: int) -> int:
    table = tables()[0]
    action = action_of(table, move)
    if not 0 <= action < action_count(table.rules) or move_of(table, action) != move:
        return NONE
    made = judge(shared().match, move)
    if made == REFUSED:
        return NONE
    make_move(shared().match, made)
    note(made)
    return made


@CALLS.add
def choose(bot: int, seed: Wide) -> int:
    bots = shared().bots
    if turn() == NONE or not 0 <= bot < len(bots) or bots[bot, 0] == ABSENT:
        return NONE
    sow(seed)
    count = weigh(bots[bot, 0] + 0, bots[bot, 1] + 0, bots[bot, 2] + 0, bots[bot, 3] + 0)
    luck = roll(shared().rng[:], 1 << 24) / (1 << 24)
    return choice(count, shared().temperature * (bot == 0), luck) if count else NONE


@CALLS.add
def tile(seat: int, index: int) -> int:
    rules = tables()[0].rules
    for high in range(rules.max_pip if 0 <= seat < rules.players else -1, -1, -1):
        for low in range(high, -1, -1):
            if holds(shared().match.hands[seat], high, low):
                if index == 0:
                    return high << 4 | low
                index -= 1
    return NONE


@CALLS.add
def open_end(index: int) -> int:
    table = tables()[0]
    if table.rules.layout == TRAINS:
        return int(table.trains[index] if 0 <= index <= table.rules.players else NONE)
    for number in range(table.rules.numbers if index >= 0 else 0):
        index -= table.ends[number] + table.double_ends[number]
        if index < 0:
            return number
    return NONE


@CALLS.add
def marked(seat: int) -> int:
    return int(tables()[0].marked >> seat & 1 if 0 <= seat < tables()[0].rules.players else NONE)


@CALLS.add
def boneyard() -> int:
    return int(tables()[0].boneyard)


@CALLS.add
def score(side: int) -> int:
    return int(tables()[0].scores[side] if 0 <= side < tables()[0].rules.sides else NONE)


@CALLS.add
def winner() -> int:
    return int(shared().match.winner)


@compiled
def _deal() -> None:
    deal_round(shared().match)
    shared().past_count = 0
