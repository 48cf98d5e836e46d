"""Version 1 of the observation does not say which plays win, so a table is read back from it."""

import numpy as np

from domino_env._engine.actions import action_count, action_of, move_of
from domino_env._engine.intrinsics import scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.observation import v1
from domino_env._engine.packing import new_matches
from domino_env._engine.state import Buffer, Match, Options, code_of
from domino_env._engine.winning import keep_wins
from domino_env._kernels.strategies import NO_MOVES
from domino_env._options.table import OPTIONS
from domino_env.rules import Rules

_BLANK = new_matches(Rules(), 1)


def _codes(option: str) -> Buffer:
    """The option's code if each flag is set, or -1 for another option's flag. Last, its default."""
    by_flag = [code_of(name, value) if name == option else -1 for name, value in v1.RULE_FLAGS]
    return np.array([*by_flag, code_of(option, OPTIONS[option].default)])


_TEAMS, _LAYOUT, _BRANCHING, _FIVES, _DRAW = map(
    _codes, ("teams", "layout", "branching", "fives", "draw")
)
_COUNT, _OUT, _BLOCKED, _ROUNDING, _FINISH = map(
    _codes, ("count", "out_score", "blocked_score", "rounding", "finish")
)


@compiled
def mask_wins(observations: Buffer, numbers: int, masks: Buffer) -> None:
    """Where a row has plays that win its match, clear its mask of all other moves."""
    for row, seen in enumerate(observations):
        if not seen[v1.IS_MATCH]:
            continue
        match, legal, count = scratch_copy(_BLANK[0]), scratch_copy(NO_MOVES[0]).moves, 0
        table = match.table
        _read_rules(seen, numbers, table.rules)
        _read_seats(seen, match)
        _read_tiles(seen, match)
        for action in range(min(action_count(table.rules), masks.shape[1])):
            if masks[row, action]:
                legal[count] = move_of(table, action)
                count += 1
        for index in range(keep_wins(table, match.hands[0], legal[:count]), count):
            masks[row, action_of(table, legal[index] + 0)] = 0


@compiled
def _read_rules(seen: Buffer, numbers: int, rules: Options) -> None:
    """Read the options that bear on the end of a round."""
    rules.numbers, rules.max_pip = numbers, numbers - 1
    rules.teams, rules.fives = _option(seen, _TEAMS), _option(seen, _FIVES)
    rules.layout, rules.branching = _option(seen, _LAYOUT), _option(seen, _BRANCHING)
    rules.draw, rules.count = _option(seen, _DRAW), _option(seen, _COUNT)
    rules.out_score, rules.blocked_score = _option(seen, _OUT), _option(seen, _BLOCKED)
    rules.rounding, rules.finish = _option(seen, _ROUNDING), _option(seen, _FINISH)
    rules.target = 256 * seen[v1.IS_MATCH + 1]
    rules.players = 2 + (seen[v1.SEATED + 2] > 0) + (seen[v1.SEATED + 3] > 0)
    rules.sides = 2 if rules.teams else rules.players


@compiled
def _option(seen: Buffer, codes: Buffer) -> int:
    for flag in range(len(codes) - 1):
        if codes[flag] >= 0 and seen[v1.RULES + flag]:
            return int(codes[flag])
    return int(codes[-1])


@compiled
def _read_seats(seen: Buffer, match: Match) -> None:
    """The observer becomes seat 0."""
    table = match.table
    target, numbers = table.rules.target, table.rules.numbers
    table.boneyard = 16 * seen[v1.BONEYARD]
    for seat in range(table.rules.players):
        table.hand_sizes[seat] = 8 * seen[v1.HAND_SIZES + seat]
        to_go = 128 * seen[v1.POINTS_TO_GO + seat]  # true even where the target shown is capped
        table.scores[seat] = target - to_go if to_go else seen[v1.SCORES + seat] * target + 0.5
        for number in range(numbers):
            table.may_hold[seat, number] = (
                seen[v1.VALUES + (v1.MAY_HOLD + seat) * numbers + number] > 0
            )


@compiled
def _read_tiles(seen: Buffer, match: Match) -> None:
    table, hand, arms = match.table, match.hands[0], 0
    numbers, rows = table.rules.numbers, seen[v1.VALUES :]
    table.bare = seen[v1.OPENING_MOVE] > 0
    for number in range(numbers):
        table.ends[number] = 2 * rows[v1.ENDS * numbers + number]
        table.double_ends[number] = 2 * rows[v1.DOUBLE_ENDS * numbers + number]
        table.spinners |= (rows[v1.SPINNER * numbers + number] > 0) << number
        if rows[v1.DUTY * numbers + number]:
            table.duty, table.duty_sides = number, 2 * rows[v1.DUTY * numbers + number]
        arms += table.ends[number] + table.double_ends[number]
        planes = rows[(v1.ROWS + number) * numbers :]
        for other in range(numbers):
            hand[number] |= (planes[other] > 0) << other
            table.placed[number] |= (planes[numbers * numbers + other] > 0) << other
    table.tips_open = table.spinners * (arms > 2)
