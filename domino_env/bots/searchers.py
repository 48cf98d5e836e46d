"""The bots that try each move on deals that they sample, and solve the endgame."""

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.moves import decode
from domino_env._engine.refusals import NO_DEAL
from domino_env._engine.rng import streams
from domino_env._engine.state import MAX_MOVES, Buffer, Hand
from domino_env._util.validation import whole
from domino_env.bots.builtin import CompiledBot, expert_router
from domino_env.bots.matches import equity_of
from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import (
    Answers,
    Chances,
    Player,
    Turns,
    certainties,
    check_on_turn,
    turns_at,
)
from domino_env.bots.search.evaluator import LANES, Evaluator, new_evaluator, note_answers
from domino_env.bots.search.master import master
from domino_env.bots.search.plain import search
from domino_env.bots.search.workspace import Workspace, new_workspace
from domino_env.errors import InvalidBot
from domino_env.features.history import new_logs
from domino_env.features.observers import observer_of
from domino_env.game.refusals import check_possible
from domino_env.game.view import PlayerView, known_in, laid_in, log_in, past_in
from domino_env.networks.router import Router, router_of
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

MAX_ROLLOUTS = 200_000
_LEAST_CHANCE = 1e-30


class SearchBot(Player):
    """Starts from a prior about each move, and lets up to `rollouts` rollouts overrule it.

    Its move depends on its seed and the view alone, and not on what it was asked before.
    """

    name = "search"
    guide: Player = CompiledBot("heuristic", 0)
    """The bot whose move it makes unless search finds a better one."""

    def __init__(self, seed: int | None = None, rollouts: int = 400) -> None:
        self.rollouts = whole(rollouts, "rollouts", 1, MAX_ROLLOUTS)
        self._seed = streams(seed, 1)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        return self.opinion(view)[0]

    def opinion(self, view: PlayerView) -> tuple[Move, dict[Move, float]]:
        chances = self.probabilities(view)
        return max(chances, key=chances.__getitem__), chances

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """How strongly the bot prefers each legal move. It plays the likeliest."""
        check_on_turn(view)
        self.check_fit(view.rules)
        if len(legal := view.legal_moves()) == 1:
            return {legal[0]: 1.0}
        work = workspace_for(view, self.rollouts)
        moves = moves_in(view, work, self._search(view, work))
        scores = work.scores[: len(moves)]
        odds = np.exp(scores - scores.max())
        return dict(zip(moves, (odds / odds.sum()).tolist(), strict=True))

    def answer(self, turns: Turns, weighed: bool = False) -> Answers:
        chances = np.zeros(turns.known.masks.shape)
        for place, view in enumerate(map(turns.view, range(len(turns)))):
            for move, chance in self.probabilities(view).items():
                chances[place, view.action(move)] = chance
        return Answers(chances.argmax(1), chances)

    def policy(self, turns: Turns, tries: int | None = None) -> Chances:
        return super().policy(turns, 1)

    def _search(self, view: PlayerView, work: Workspace) -> int:
        return search(*position_in(view), self._seed.copy(), self.rollouts, work)


def workspace_for(view: PlayerView, rollouts: int) -> Workspace:
    """Room to search among the moves of `view`."""
    return new_workspace(view.rules.players, rollouts, equity_of(view.rules))


def position_in(view: PlayerView) -> tuple[Buffer, Hand, NDArray[np.int64]]:
    """The first arguments of search's entry points."""
    return *known_in(view), past_in(view)


def moves_in(view: PlayerView, work: Workspace, count: int) -> list[Move]:
    """The legal moves, from what an entry point has returned."""
    if not count:
        check_possible(NO_DEAL, view.rules)
    return [decode(view.rules.players, move) for move in work.moves[:count].tolist()]


class MasterBot(SearchBot):
    """Plays a network's move unless search finds a better one. In a match it plays to win.

    `guide` has the network, which must be symmetric. The other sides are expected to play as it
    does, or else as the `model` does.
    """

    name = "master"

    def __init__(
        self, seed: int | None, rollouts: int, guide: Player, model: Player | None = None
    ) -> None:
        super().__init__(seed, rollouts)
        self.guide, self.model = guide, model
        self.is_ours = guide.is_ours and (model is None or model.is_ours)
        if not (router := symmetric_networks(guide)):
            raise InvalidBot(
                f"master searches with a symmetric network, and {guide.name} has none: "
                "name a run that trained the default network, or a student from train --teacher"
            )
        self._router = router
        if model and any(member.blank_memory is not None for member in members_of(model)):
            raise InvalidBot(
                f"search asks its model about games that were never played, and {model.name} has "
                "a memory of its own game: name a model without one"
            )

    @property
    def own_rules(self) -> Rules | None:
        return self.guide.own_rules or (self.model.own_rules if self.model else None)

    def check_fit(self, rules: Rules) -> None:
        for bot in filter(None, (self.guide, self.model)):
            bot.check_fit(rules)

    def _search(self, view: PlayerView, work: Workspace) -> int:
        evaluator, rng = evaluator_for(view.rules, self._router), self._seed.copy()
        model = OtherSides(self.model, view, self._seed) if self.model else None
        return master(*position_in(view), rng, self.rollouts, work, evaluator, model)


class OtherSides:
    """A bot that answers for the other sides in search, in place of the network."""

    def __init__(self, bot: Player, view: PlayerView, seed: Buffer) -> None:
        self._bot, self._view, self._seed = bot, view, seed
        self.logs = new_logs(LANES, MAX_MOVES)  # of each lane's round
        past = log_in(view)
        self.logs[:, : len(past)] = past
        self._laid = b"" if len(past) else np.array(laid_in(view), past.dtype).tobytes()

    def answer(self, evaluator: Evaluator, count: int, past: Buffer) -> int:
        """Answer those of the waiting lanes that are its to play. Return how many still wait."""
        rules, matches, waiting = self._view.rules, evaluator.matches, evaluator.waiting[:count]
        is_ours = matches["table"]["turn"][waiting] % rules.sides == rules.side_of(self._view.seat)
        ours, lanes = waiting[is_ours], waiting[~is_ours]
        waiting[: len(ours)] = ours
        if not len(lanes):
            return count
        likings = np.full((len(lanes), rules.action_count), _LEAST_CHANCE)
        for bot, share in zip(members_of(self._bot), shares_of(self._bot), strict=True):
            turns = turns_at(rules, matches, lanes, self.logs, bot.moves_read(rules), self._laid)
            turns.luck = self._seed ^ evaluator.lanes["path"][lanes, None].view(np.uint64)
            turns.luck += turns.known.hands.view(np.uint64).sum(1, keepdims=True)
            # A belief needs how well it likes the move that was made, and a rollout its own move.
            actions, chances = bot.answer(turns, weighed=len(past) > 0)
            likings += share * (chances if len(past) else certainties(actions, rules.action_count))
        values = np.zeros(len(lanes), np.float32)  # only those of the searching seat are read
        logits = np.log(likings).astype(np.float32)
        note_answers(matches, evaluator.lanes, lanes, past, logits, values, evaluator.memo)
        return len(ours)


def symmetric_networks(bot: Player) -> Router | None:
    """The networks of a bot that search can run."""
    router = router_of(bot)
    return router if router and isinstance(router.general.architecture, Symmetric) else None


def evaluator_for(rules: Rules, router: Router | None = None) -> Evaluator:
    """The network for `rules`, by default the expert's, with memory of its own."""
    network = (router or expert_router()).player_of(rules)
    version = network.shown
    sizes = rules.max_pip + 1, observer_of(version, rules.max_pip, 0).size, rules.action_count
    evaluator = new_evaluator(network.layers, version, network.reads_score, rules.players, *sizes)
    unit = "equity" if rules.target and network.reads_score else "points"
    return evaluator._replace(has_value=int(unit in network.objectives))
