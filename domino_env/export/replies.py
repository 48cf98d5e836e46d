"""The hints of `_engine.foresight` in ONNX, for version 1 of the observation, which lacks them.

A graph cannot call the engine, so this lays tiles itself. A spinner's layout has four arms at most,
and the last two open only at the tips. Arrays are (batch, action, reply, arm).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto

from domino_env._engine.foresight import DRAWN, HINTS, POINTS_UNIT, SCORING_ODDS
from domino_env._engine.observation import v1 as at
from domino_env._kernels.network.facts import plain_facts
from domino_env.export.builder import Graph
from domino_env.rules import Rules

_ARMS = 4
_TIPS = np.array([0.0, 0, 1, 1])


class _Layout(NamedTuple):
    is_open: ArrayLike
    number: ArrayLike
    is_double: ArrayLike
    is_side: ArrayLike  # a long side of the spinner
    worth: ArrayLike  # what leaves the total when the arm's end is covered
    total: ArrayLike  # this and the next have one entry for all the arms
    has_spinner: ArrayLike


def count_replies(graph: Graph, rules: Rules) -> str:
    """The hints for every action, as (batch, action, hint)."""
    add, numbers = graph.add, rules.max_pip + 1
    matched, left_open, kind = plain_facts(numbers)[: rules.action_count].T
    table = _after_each_play(graph, numbers, matched, left_open, kind // 2 == 1)
    played = np.eye(numbers)[matched, :, None] * np.eye(numbers)[left_open, None]
    own, unseen, likely = _read_tiles(graph, numbers)
    kept = add("Mul", own, 1 - np.maximum(played, played.mT)[:, None])
    replies = _ARMS * numbers

    points = add("Reshape", _points(graph, numbers, table), [0, 0, replies, 1])
    ends = add("Mul", _ends(graph, numbers, table, 1), _shares(graph, numbers, table))
    own_plays, possible, held = (
        _fitting(graph, ends, tiles, replies, 1) for tiles in (kept, unseen, likely)
    )
    later = _after_each_reply(graph, numbers, table)
    follows = _fitting(graph, _ends(graph, numbers, later, replies), kept, replies, replies)
    follow_points = add("Reshape", _points(graph, numbers, later), [0, 0, replies, replies])
    best = add("ReduceMax", add("Mul", follows, follow_points), axes=[3])
    can_follow = add("ReduceMax", follows, axes=[3])

    scores = add("Sign", points)
    keenness = _choose(graph, scores, SCORING_ODDS, 1.0)
    odds = add("Add", add("Mul", held, keenness), add("Mul", possible, DRAWN))
    chances = add("Div", odds, add("Max", add("ReduceSum", odds, [2]), DRAWN))
    tallies = add("Concat", add("Max", scores, 1.0), scores, points, axis=3)
    outcomes = add("Concat", points, best, can_follow, axis=3)
    pairs = (own_plays, tallies), (held, tallies), (chances, outcomes)
    hints = add("Concat", *(add("Mul", *pair) for pair in pairs), axis=3)
    return add("Reshape", add("ReduceSum", hints, [2]), [0, 0, HINTS])


def _read_tiles(graph: Graph, numbers: int) -> tuple[str, str, str]:
    """Three planes: own tiles, unseen ones, and the chance that the next seat holds each."""
    add, planes = graph.add, at.VALUES + at.ROWS * numbers
    own, placed = (
        graph.features(planes + skip, 1, 1, numbers, numbers) for skip in (0, numbers**2)
    )
    unseen = add("Sub", add("Sub", 1.0, own), placed)
    row = at.VALUES + (at.MAY_HOLD + 1) * numbers
    may_hold = (graph.features(row, 1, 1, *shape) for shape in ((numbers, 1), (1, numbers)))
    room = add("Mul", unseen, add("Min", *may_hold))
    all_room = add("ReduceSum", add("Mul", room, np.tri(numbers)), [3, 4])
    tiles = add("Mul", graph.features(at.HAND_SIZES + 1, 1, 1, 1, 1), 8.0)
    return own, unseen, add("Mul", room, add("Div", tiles, add("Max", all_room, 1.0)))


def _after_each_play(
    graph: Graph, numbers: int, matched: ArrayLike, left_open: ArrayLike, on_double: ArrayLike
) -> _Layout:
    add = graph.add
    table, first_arms = _read_layout(graph, numbers)
    end = np.asarray(matched) + numbers * np.asarray(on_double)
    arm = _look_up(graph, add("Gather", first_arms, end, axis=1), np.eye(_ARMS + 1, _ARMS))
    first, second = (np.asarray(half, float)[:, None, None] for half in (matched, left_open))
    is_double = (first == second) * 1.0
    later = _cover(graph, table, arm, second, is_double)

    halves, sides = np.dstack((first, second, 0 * first, 0 * first)), is_double * (1 - _TIPS)
    lead = 1 - _TIPS, halves, sides, sides, halves * (1 - is_double), first + second, is_double
    opening = graph.features(at.OPENING_MOVE, 1, 1, 1)
    return _Layout(*(_choose(graph, opening, *pair) for pair in zip(lead, later, strict=True)))


def _after_each_reply(graph: Graph, numbers: int, table: _Layout) -> _Layout:
    arm, half = np.divmod(np.arange(_ARMS * numbers), numbers)
    covered, laid = np.eye(_ARMS)[arm], half[:, None] * 1.0
    is_double = _equal(graph, _pick(graph, covered, table.number), laid)
    return _cover(graph, table, covered, laid, is_double)


def _read_layout(graph: Graph, numbers: int) -> tuple[_Layout, str]:
    """The layout in the observation, and the first arm with each end: plain ones, then doubles."""
    add, ends = graph.add, 2 * numbers
    pips, doubles = np.arange(ends) % numbers * 1.0, np.arange(ends) // numbers * 1.0

    def rows(index: int, count: int, unit: float) -> str:
        return add("Mul", graph.features(at.VALUES + index * numbers, 1, 1, count * numbers), unit)

    counts = add("Concat", rows(at.ENDS, 1, 2.0), rows(at.DOUBLE_ENDS, 1, 2.0), axis=3)
    spinner = add("MatMul", rows(at.SPINNER, 1, 1.0), np.eye(numbers, ends, numbers))
    tips = add("Mul", spinner, _positive(graph, add("Sub", add("ReduceSum", counts, [3]), 2.0)))
    crosswise = _choose(graph, tips, 0.0, add("Sign", counts))
    total = _pick(graph, _choose(graph, doubles, crosswise, counts), pips * (1 + doubles))
    worth = add("Sub", total, rows(at.SUM_WITHOUT_END, 2, float(at.SUM_UNIT)))

    # The ends take the arms in order, each as many as it has.
    first = add("MatMul", counts, np.tri(ends, k=-1).T)
    past, each_arm = add("Add", first, counts), np.arange(_ARMS)[:, None] * 1.0
    taken = add("Sub", *(_positive(graph, add("Sub", edge, each_arm)) for edge in (past, first)))
    by_end = np.ones(ends), pips, doubles, add("Sub", spinner, tips), worth
    by_arm = (add("Reshape", _pick(graph, taken, each), [0, 1, 1, _ARMS]) for each in by_end)
    layout = _Layout._make((*by_arm, total, add("ReduceSum", spinner, [3])))
    return layout, add("Reshape", first, [0, ends, 1])


def _cover(
    graph: Graph, table: _Layout, arm: ArrayLike, left_open: ArrayLike, is_double: ArrayLike
) -> _Layout:
    """The layout once a tile is laid on the flagged `arm`."""
    add = graph.add
    adds = add("Mul", left_open, add("Add", is_double, 1.0))
    sides_left = _choose(graph, arm, 0.0, table.is_side)
    was_last = add("Sub", 1.0, add("ReduceSum", sides_left, [3]))
    tips = add("Mul", add("Mul", _pick(graph, arm, table.is_side), was_last), _TIPS)
    number = _choose(graph, tips, _pick(graph, arm, table.number), table.number)
    worth = _choose(graph, sides_left, add("Mul", table.number, 2.0), table.worth)
    return _Layout(
        is_open=add("Add", table.is_open, tips),
        number=_choose(graph, arm, left_open, number),
        is_double=_choose(graph, arm, is_double, add("Add", table.is_double, tips)),
        is_side=_choose(
            graph, arm, add("Relu", add("Sub", is_double, table.has_spinner)), sides_left
        ),
        worth=_choose(graph, arm, adds, worth),
        total=add("Add", add("Sub", table.total, _pick(graph, arm, table.worth)), adds),
        has_spinner=add("Max", table.has_spinner, is_double),
    )


def _points(graph: Graph, numbers: int, table: _Layout) -> str:
    """What a tile would score on each arm, by the number that it leaves open."""
    add = graph.add
    # Two plays, legal or not, leave the other ends with less than six doubles' worth.
    rest, end, half = np.ogrid[: 12 * numbers, :numbers, :numbers]
    totals = (rest + half * (1 + (half == end))).reshape(-1, numbers)
    others = add("Relu", add("Sub", table.total, table.worth))
    index = add("Add", add("Mul", others, float(numbers)), table.number)
    return _look_up(graph, index, totals * (totals % 5 == 0) / POINTS_UNIT)


def _fitting(graph: Graph, ends: str, tiles: str, *shape: int) -> str:
    """The entries of the plane `tiles` that fit `ends`, in this shape after batch and action."""
    return graph.add("Reshape", graph.add("MatMul", ends, tiles), [0, 0, *shape])


def _ends(graph: Graph, numbers: int, table: _Layout, replies: int) -> str:
    """A row for each arm of each reply, with a flag at its number if it is open."""
    index = graph.add("Mul", graph.add("Add", table.number, 1.0), table.is_open)
    index = graph.add("Reshape", index, [0, 0, 1, replies * _ARMS])
    return _look_up(graph, index, np.eye(numbers + 1, numbers, -1))


def _shares(graph: Graph, numbers: int, table: _Layout) -> str:
    """Open arms that end alike offer the same plays, so they share a weight of 1."""
    add = graph.add
    end = add("Add", add("Mul", table.is_double, float(numbers)), table.number)
    alike = _equal(graph, end, add("Transpose", end, perm=[0, 1, 3, 2]))
    count = add("Max", add("MatMul", table.is_open, alike), 1.0)
    return add("Unsqueeze", add("Div", 1.0, count), [-1])


def _choose(graph: Graph, flag: ArrayLike, if_set: ArrayLike, otherwise: ArrayLike) -> str:
    return graph.add("Where", graph.add("Cast", flag, to=TensorProto.BOOL), if_set, otherwise)


def _pick(graph: Graph, flags: ArrayLike, values: ArrayLike) -> str:
    return graph.add("ReduceSum", graph.add("Mul", flags, values), [3])


def _look_up(graph: Graph, index: ArrayLike, rows: ArrayLike) -> str:
    return graph.add("Gather", rows, graph.add("Cast", index, to=TensorProto.INT64))


def _equal(graph: Graph, first: ArrayLike, second: ArrayLike) -> str:
    return _choose(graph, graph.add("Sub", first, second), 0.0, 1.0)


def _positive(graph: Graph, values: str) -> str:
    return graph.add("Relu", graph.add("Sign", values))
