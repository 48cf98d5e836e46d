"""The bots that try each move on deals that they sample, and solve the endgame."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.moves import decode
from domino_env._engine.refusals import NO_DEAL
from domino_env._engine.rng import streams
from domino_env._engine.state import Buffer, Hand
from domino_env._util.validation import whole
from domino_env.bots.expert import expert_router
from domino_env.bots.matches import equity_of
from domino_env.bots.protocol import check_fit, check_on_turn, name_of
from domino_env.bots.search.evaluator import Evaluator, new_evaluator
from domino_env.bots.search.master import master
from domino_env.bots.search.plain import search
from domino_env.bots.search.workspace import Workspace, new_workspace
from domino_env.errors import InvalidBot
from domino_env.features.observers import observer_of
from domino_env.game.refusals import check_possible
from domino_env.game.view import PlayerView, history_in, known_in
from domino_env.networks.router import SpecialistRouter, router_of
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

if TYPE_CHECKING:
    from domino_env.bots.loading import BotSpec

MAX_ROLLOUTS = 200_000


class SearchBot:
    """Starts from a prior about each move, and lets up to `rollouts` rollouts overrule it.

    Its move depends on its seed and the view alone, and not on what it was asked before.
    """

    name = "search"

    def __init__(self, seed: int | None = None, rollouts: int = 400) -> None:
        self.rollouts = whole(rollouts, "rollouts", 1, MAX_ROLLOUTS)
        self._seed = streams(seed, 1)
        self._latest: tuple[PlayerView | None, dict[Move, float]] = None, {}

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        chances = self.probabilities(view)
        return max(chances, key=chances.__getitem__)

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """How strongly the bot prefers each legal move. It plays the likeliest."""
        check_on_turn(view)
        asked, chances = self._latest  # front ends ask for the move and then its probabilities
        if asked is not view:
            chances = self._weigh(view)
            self._latest = view, chances
        return dict(chances)

    def _weigh(self, view: PlayerView) -> dict[Move, float]:
        if len(legal := view.legal_moves()) == 1:
            return {legal[0]: 1.0}
        work = workspace_for(view, self.rollouts)
        moves = moves_in(view, work, self._search(view, work))
        scores = work.scores[: len(moves)]
        odds = np.exp(scores - scores.max())
        return dict(zip(moves, (odds / odds.sum()).tolist(), strict=True))

    def _search(self, view: PlayerView, work: Workspace) -> int:
        return search(*position_in(view), self._seed.copy(), self.rollouts, work)

    def __repr__(self) -> str:
        return f"<bot {self.name}>"


def workspace_for(view: PlayerView, rollouts: int) -> Workspace:
    """Room to search among the moves of `view`."""
    work = new_workspace(view.rules.players, rollouts, equity_of(view.rules))
    work.allowed[: view.rules.action_count] = view.action_mask()
    return work


def position_in(view: PlayerView) -> tuple[Buffer, Hand, NDArray[np.int64]]:
    """The first arguments of search's entry points."""
    return *known_in(view), history_in(view).moves


def moves_in(view: PlayerView, work: Workspace, count: int) -> list[Move]:
    """The legal moves, from what an entry point has returned."""
    if not count:
        check_possible(NO_DEAL, view.rules)
    return [decode(view.rules.players, move) for move in work.moves[:count].tolist()]


class MasterBot(SearchBot):
    """Plays a network's move unless search finds a better one. In a match it plays to win.

    `network` is `expert`, or any bot with a symmetric network.
    """

    name = "master"

    def __init__(
        self, seed: int | None = None, rollouts: int = 8000, network: "BotSpec" = "expert"
    ) -> None:
        from domino_env.bots.loading import load_bot  # which also loads this bot

        super().__init__(seed, rollouts)
        self.guide = load_bot(network, 0)
        router = router_of(self.guide)
        if not (router and isinstance(router.general.architecture, Symmetric)):
            raise InvalidBot(
                f"master searches with a symmetric network, and {name_of(self.guide)} has none: "
                "name a run that trained the default network, or a student from train --teacher"
            )
        self._router = router

    def check_fit(self, rules: Rules) -> None:
        """Raise `InvalidBot` if the network cannot play `rules`."""
        check_fit(self.guide, rules)

    def _search(self, view: PlayerView, work: Workspace) -> int:
        self.check_fit(view.rules)
        evaluator = evaluator_for(view.rules, self._router)
        return master(*position_in(view), self._seed.copy(), self.rollouts, work, evaluator)


def evaluator_for(rules: Rules, router: SpecialistRouter | None = None) -> Evaluator:
    """The network for `rules`, by default the expert's, with memory of its own."""
    network = (router or expert_router()).player_of(rules)
    version = network.observation_version
    sizes = rules.max_pip + 1, observer_of(version, rules.max_pip, 0).size, rules.action_count
    evaluator = new_evaluator(network.layers, version, network.reads_score, rules.players, *sizes)
    unit = "equity" if rules.target and network.reads_score else "points"
    return evaluator._replace(has_value=int(unit in network.objectives))
