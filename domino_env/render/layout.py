"""Where each tile lies. Every picture, in any medium, comes from `lay_out`.

Tiles go down one at a time, knowing nothing of those to come, so none ever moves.
"""

import functools
from collections.abc import Mapping, Sequence

from domino_env.render import arms, lanes
from domino_env.render.geometry import Layout
from domino_env.render.retracing import Play
from domino_env.rules import Rules


def lay_out(rules: Rules, plays: Sequence[Play], aims: Mapping[int, int] | None = None) -> Layout:
    """The table after `plays`. `aims` names the end that a player chose, by the tile's place."""
    return _after(rules, tuple((play, (aims or {}).get(at)) for at, play in enumerate(plays)))


@functools.lru_cache(maxsize=4096)
def _after(rules: Rules, plays: tuple[tuple[Play, int | None], ...]) -> Layout:
    if not plays:
        return Layout(rules)
    before, (play, aim) = _after(rules, plays[:-1]), plays[-1]
    return lanes.add(before, play) if rules.layout == "trains" else arms.add(before, play, aim)
