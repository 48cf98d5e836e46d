"""`master` is meant to grow stronger, but the release's sample digests its moves with the others'.

So this stands in for it there: the release's settings and networks, on today's search.
"""

import numpy as np

from domino_env import load_bot
from domino_env._kernels.search.plain import Style, overrule
from domino_env._kernels.search.workspace import list_options
from domino_env.bots.search import SearchBot, position_in


class FirstMaster(SearchBot):
    def _search(self, view, work):
        tables, hand, past = position_in(view)
        count, mask = list_options(tables, hand, work.moves, work.scores), view.action_mask()
        logits, _ = load_bot("expert-v1").evaluate(view.observation()[None], mask[None])
        work.scores[:count] += logits[0, np.flatnonzero(mask)]
        style = Style(0.3, 0.005 * min(view.hand_sizes) ** 2, 4.0, 1.3, 40, view.rules.target > 0)
        return overrule(tables, hand, past, self._seed.copy(), self.rollouts, work, count, style)
