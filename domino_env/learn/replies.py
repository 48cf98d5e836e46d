"""The replies to a play when fives score, in torch. The compiled `replies` explains them."""

import torch
from torch import Tensor

from domino_env._core import features as at
from domino_env.bots._compiled.network.replies import POINTS_UNIT


def count_replies(observations: Tensor, numbers: int, row: Tensor, actions: Tensor) -> Tensor:
    """The totals for each of `actions`, which are rows of the action table, in its `row`."""
    rows = observations[:, at.VALUES :].view(len(observations), -1, numbers)
    own, placed = rows[:, at.ROWS :].chunk(2, 1)
    may_hold = rows[:, at.MAY_HOLD + 1] > 0
    possible = (1 - own - placed) * may_hold[:, None] * may_hold[:, :, None]
    share = 2 * 8 * observations[:, at.HAND_SIZES + 1] / possible.sum((1, 2)).clamp(min=1)
    held = torch.stack((own, possible * share[:, None, None]), 1)[row]

    pips = torch.arange(numbers, device=rows.device)
    ends = 2 * rows[:, [at.ENDS, at.DOUBLE_ENDS]]
    others = at.SUM_UNIT * rows[:, [at.SUM_WITHOUT_END, at.SUM_WITHOUT_DOUBLE]]
    before = torch.maximum(others[:, 0] + pips * (ends[:, 0] > 0), others[:, 1]).amax(1)

    matched, left_open, _, sum_row, adds = actions.unbind(1)
    move = torch.arange(len(row), device=rows.device)
    covered = move, sum_row - at.SUM_WITHOUT_END, matched
    ends, others = ends[row], others[row]
    ends[covered] -= 1
    held[move, 0, matched, left_open] = held[move, 0, left_open, matched] = 0
    rest = others[covered]
    others += (rest + adds - before[row])[:, None, None]
    # The new end is a third sort, after the plain ends and the doubles.
    is_open = torch.cat((ends > 0, (pips == left_open[:, None])[:, None]), 1)
    others = torch.cat((others, rest[:, None, None].expand(-1, 1, numbers)), 1)

    move, sort, end = is_open.nonzero(as_tuple=True)
    totals = others[move, sort, end, None] + pips * (1 + (pips == end[:, None]))
    points = totals * (totals % 5 == 0)
    counted = torch.stack((torch.ones_like(points), points > 0, points / POINTS_UNIT), 2)
    replies = (held[move, :, end] @ counted).flatten(1)
    return replies.new_zeros(len(row), replies.shape[1]).index_add_(0, move, replies)
