"""The replies to a play when fives score, in ONNX. The compiled `replies` explains them."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto

from domino_env._core import features as at
from domino_env._core.machine import CEILING
from domino_env.bots._compiled.network.replies import POINTS_UNIT, REPLIES
from domino_env.bots.symmetric import action_table
from domino_env.export.builder import Graph
from domino_env.rules import Rules


def count_replies(graph: Graph, rules: Rules) -> str:
    """The totals for every action. Arrays are (batch, action, end, tile's half)."""
    add, numbers = graph.add, rules.max_pip + 1
    matched, left_open, _, sum_row, adds = action_table(numbers)[: rules.action_count].T
    pips, is_at = np.arange(numbers), np.eye(numbers)[:, :, None]

    def row(index: int, unit: float = 1.0) -> str:
        return add("Mul", graph.features(at.VALUES + index * numbers, 1, numbers, 1), unit)

    def positive(values: str) -> str:
        return add("Relu", add("Sign", values))

    ends = [row(at.ENDS, 2.0), row(at.DOUBLE_ENDS, 2.0)]
    sum_rows = at.SUM_WITHOUT_END, at.SUM_WITHOUT_DOUBLE
    others = [row(index, float(at.SUM_UNIT)) for index in sum_rows]
    covered = [is_at[matched] * (sum_row == index)[:, None, None] for index in sum_rows]
    with_plain = add("Add", others[0], add("Mul", positive(ends[0]), pips[:, None] * 1.0))
    before = add("ReduceMax", add("Max", with_plain, others[1]), axes=[2])
    picked = (add("Mul", *pair) for pair in zip(others, covered, strict=True))
    rest = add("ReduceSum", add("Add", *picked), [2])
    change = add("Sub", add("Add", rest, adds[:, None, None] * 1.0), before)

    # Illegal actions can give totals below 0, which count from the end of this table.
    points = np.arange(4 * CEILING * at.SUM_UNIT)
    points *= points % 5 == 0
    by_total = np.stack((np.ones_like(points), points > 0, points / POINTS_UNIT), 1)

    def count(is_open: ArrayLike, sums: str) -> str:
        totals = add("Cast", add("Add", sums, pips * (1 + np.eye(numbers))), to=TensorProto.INT64)
        return add("Mul", add("Gather", by_total, totals), add("Unsqueeze", is_open, [-1]))

    counted = count(is_at[left_open], rest)
    for end, sums, cover in zip(ends, others, covered, strict=True):
        old_ends = count(positive(add("Sub", end, cover)), add("Add", sums, change))
        counted = add("Add", counted, old_ends)
    counted = add("Reshape", counted, [0, 0, numbers**2, 3])

    planes = at.VALUES + at.ROWS * numbers
    own, placed = (graph.features(planes + skip, 1, 1, numbers**2) for skip in (0, numbers**2))
    played = is_at[matched] * is_at[left_open].mT
    kept = add("Mul", own, 1 - np.maximum(played, played.mT).reshape(-1, 1, numbers**2))
    may_hold = positive(row(at.MAY_HOLD + 1))
    both = add("Mul", may_hold, add("Transpose", may_hold, perm=[0, 1, 3, 2]))
    unseen = add("Sub", add("Sub", 1.0, own), placed)
    possible = add("Mul", unseen, add("Reshape", both, [0, 1, 1, numbers**2]))
    halves = add("Mul", graph.features(at.HAND_SIZES + 1, 1, 1, 1), 2.0 * 8)
    share = add("Div", halves, add("Max", add("ReduceSum", possible, [3]), 1.0))
    totals = (add("MatMul", held, counted) for held in (kept, add("Mul", possible, share)))
    return add("Reshape", add("Concat", *totals, axis=3), [0, 0, REPLIES])
