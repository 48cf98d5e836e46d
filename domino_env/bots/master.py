"""The bot `master`: search, with the expert as its adviser."""

import functools

from domino_env._kernels.network.forward import Layers
from domino_env._kernels.search.adviser import Adviser, new_adviser
from domino_env._kernels.search.master import master
from domino_env._kernels.search.workspace import Workspace
from domino_env._networks.router import router_of
from domino_env._networks.symmetric import Symmetric
from domino_env._observations import observer_for
from domino_env.bots.search import SearchBot, position_in
from domino_env.bots.shipped import load_expert
from domino_env.rules import Rules
from domino_env.view import PlayerView


class MasterBot(SearchBot):
    """Plays the expert's move unless search finds a better one. In a match it plays to win."""

    name = "master"

    def __init__(self, seed: int | None = None, rollouts: int = 8000) -> None:
        super().__init__(seed, rollouts)

    def _search(self, view: PlayerView, work: Workspace) -> int:
        adviser = adviser_for(view.rules)
        return master(*position_in(view), self._seed.copy(), self.rollouts, work, adviser)


def adviser_for(rules: Rules) -> Adviser:
    """The expert's network for `rules`, with memory of its own."""
    layers, version = _packed_expert(rules)
    sizes = rules.max_pip + 1, observer_for(rules, version).size, rules.action_count
    return new_adviser(layers, version, rules.players, *sizes)


@functools.lru_cache(maxsize=16)
def _packed_expert(rules: Rules) -> tuple[Layers, int]:
    router = router_of(load_expert(0))
    assert router is not None
    network = router.network_for([rules])
    assert isinstance(network.architecture, Symmetric)
    return network.architecture.pack(network.weights), network.observation_version
