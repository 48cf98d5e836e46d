"""The plays that win a match at once, for a bot that is given only observations."""

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.observation import v2
from domino_env._kernels.read_back import mask_wins
from domino_env._networks.symmetric import Floats, numbers_in


def winning_masks(observations: Floats, masks: NDArray[np.int8]) -> NDArray[np.int8]:
    """`masks`, less the other moves of each row that has such a play. Their shapes are trusted."""
    seen, wanted = (
        np.ascontiguousarray(observations, np.float32),
        np.array(masks, np.int8, order="C"),
    )
    size, actions = seen.shape[1], wanted.shape[1]
    if numbers := numbers_in(1, size, actions):
        mask_wins(seen, numbers, wanted)
        return wanted
    start = size - (v2.FACTS - v2.MOVE_WINS) * actions
    wins = wanted * (seen[:, start : start + actions] * seen[:, v2.IS_MATCH, None] > 0)
    return np.where(wins.any(1, keepdims=True), wins, wanted)
