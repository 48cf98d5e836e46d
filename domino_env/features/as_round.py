"""Showing a round of a match as a single round, to a network that knows no other."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.features import v1, v2


def match_entries(slices: Mapping[str, slice]) -> NDArray[np.int64]:
    """The entries that tell a match from a single round. Any `is_match` comes first."""
    names = "is_match", "target", "scores", "points_to_go", "rounds_left"
    parts = [slices[name] for name in names if name in slices]
    entries = [entry for part in parts for entry in range(part.start, part.stop)]
    target_amount = [slices["amounts"].start + 2] if "amounts" in slices else []
    return np.array(entries + target_amount, np.int64)


MATCH_ENTRIES = {1: match_entries(v1.slices(0)), 2: match_entries(v2.slices(0, 0))}
_IN_V1, _IN_V2 = MATCH_ENTRIES.values()


@compiled
def hide_score(observations: Buffer, in_v1: bool) -> None:
    """Clear the target and the scores in each row that shows a match."""
    entries = _IN_V1 if in_v1 else _IN_V2
    for seen in observations:
        if seen[entries[0]]:
            for entry in entries:
                seen[entry] = 0
