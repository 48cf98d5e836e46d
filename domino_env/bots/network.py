"""`NetworkBot`: a trained network as a player, without torch."""

import functools
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.state import pack_rules
from domino_env._engine.winning import mask_wins, may_win
from domino_env._util.validation import located, real
from domino_env.bots.equity import estimate_one, unit_of
from domino_env.bots.matches import equity_of
from domino_env.bots.protocol import check_on_turn
from domino_env.errors import InvalidBot
from domino_env.features.history import log_of
from domino_env.features.observers import observer_for
from domino_env.game.view import PlayerView, history_in, known_in
from domino_env.networks.files import BotFile
from domino_env.networks.known import Known
from domino_env.networks.router import SpecialistRouter
from domino_env.networks.symmetric import Floats
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


class Network(Protocol):
    """What a `NetworkBot` runs, such as a `BotFile`."""

    @property
    def objectives(self) -> tuple[str, ...]: ...

    def misfit(self, rules: Rules) -> str | None: ...

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]: ...


class VersionedNetwork(Network, Protocol):
    """A network that says which observation it reads, as all of ours do."""

    @property
    def observation_version(self) -> int | None: ...


class NetworkBot:
    """Plays its most likely move. A `temperature` above 0 samples instead, which weakens it.

    With `takes_wins` it never declines a play that wins the match at once.
    """

    def __init__(
        self,
        network: Network | SpecialistRouter,
        name: str,
        temperature: float = 0.0,
        seed: int | None = None,
        *,
        takes_wins: bool = False,
    ) -> None:
        if not (isinstance(network, SpecialistRouter) or _is_network(network)):
            raise InvalidBot(
                f"a NetworkBot cannot run a {type(network).__name__}, which lacks evaluate or "
                "misfit: to play a torch module, wrap it in an object with choose_batch"
            )
        self.network = network
        self.name = name
        self.takes_wins = takes_wins
        with located("", InvalidBot):
            self.temperature = real(temperature, "temperature")
        self._random = np.random.default_rng(seed)

    @property
    def observation_version(self) -> int | None:
        """The version that the network reads, or `None` for the default of the rules."""
        return getattr(self.network, "observation_version", None) or None  # a user's need not say

    @property
    def features(self) -> tuple[str, ...] | None:
        """The features that the network reads in place of a version, if it names any."""
        features = getattr(self.network, "features", None)
        return None if callable(features) else features or None

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        known = self._read(view)
        if self.temperature:
            return view.move(self.choose_known(view.rules, known, self._random.random(1)).item())
        logits, _ = self._evaluate(view.rules, known)
        (legal,) = self._wanted(known)[0].nonzero()
        return view.move(legal.item(logits.take(legal).argmax()))

    def choose_known(
        self, rules: Rules, known: Known, uniforms: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        """An action for each row. With a temperature, `uniforms` from 0 up to 1 pick them."""
        return self._pick(self._evaluate(rules, known)[0], self._wanted(known), uniforms)

    def weigh_known(self, rules: Rules, known: Known) -> NDArray[np.float64]:
        """`probabilities`, by row and action."""
        logits, _ = self._evaluate(rules, known)
        return _softmax(logits, self._wanted(known), self.temperature or 1.0)

    def choose_batch(self, observations: Floats, masks: NDArray[np.int8]) -> NDArray[np.int64]:
        """A legal action for each row."""
        logits, _ = self.evaluate(observations, masks)
        return self._pick(logits, masks, self._random.random(len(observations)))

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """The policy's probability for each legal move, at the bot's temperature if it has one."""
        known = self._read(view)
        logits, _ = self._evaluate(view.rules, known)
        return self._chances(view, logits, known.masks, self._wanted(known))

    def chances_known(self, rules: Rules, known: Known) -> NDArray[np.float64]:
        """`probabilities` by row and action."""
        logits, _ = self._evaluate(rules, known)
        return _softmax(logits, self._wanted(known), self.temperature or 1.0)

    def choose_and_weigh(self, view: PlayerView) -> tuple[Move, dict[Move, float]]:
        """`choose` and `probabilities`, for at most one run of the network."""
        known, uniforms = self._read(view), self._random.random(1)
        if np.count_nonzero(known.masks) == 1:
            (move,) = view.legal_moves()
            return move, {move: 1.0}
        (logits, _), wanted = self._evaluate(view.rules, known), self._wanted(known)
        move = view.move(self._pick(logits, wanted, uniforms).item())
        return move, self._chances(view, logits, known.masks, wanted)

    def value(self, view: PlayerView) -> float:
        """What the seat to move expects: net points to come in a round, or a match's win reward."""
        value, rules = float(self._evaluate(view.rules, self._read(view))[1][0]), view.rules
        objectives = self._network_for(rules).objectives
        if not objectives:
            return value
        if "points" in objectives and not rules.target:
            return value * points_unit(rules)
        if "win" in objectives:
            return float(np.clip(value, -1, 1))
        if not rules.target:
            raise InvalidBot(
                f"{self.name} trained only on matches, so it has no value for a single round: "
                "give the rules a target, or train it on rounds too"
            )
        return estimate_one(known_in(view)[0], value, equity_of(rules), "equity" in objectives)

    def check_fit(self, rules: Rules) -> None:
        """Raise `InvalidBot` if the bot cannot play `rules`."""
        if reason := self.network.misfit(rules):
            raise InvalidBot(f"{self.name} does not fit the rules: {reason}")

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """Logits and raw values for a batch. Illegal actions get a huge negative logit."""
        if isinstance(self.network, SpecialistRouter):
            raise InvalidBot(
                f"{self.name} picks its network by the rules, so it needs more than observations: "
                "use choose(view), or BatchGame.bot_actions"
            )
        return self.network.evaluate(observations, masks)

    def _network_for(self, rules: Rules) -> Network:
        network = self.network
        return network.player_of(rules) if isinstance(network, SpecialistRouter) else network

    def _evaluate(self, rules: Rules, known: Known) -> tuple[Floats, Floats]:
        network = self._network_for(rules)
        if isinstance(network, BotFile):
            return network.evaluate_known(known)
        observer = observer_for(rules, self.observation_version, self.features)
        return network.evaluate(known.observations(observer), known.masks)

    def _chances(
        self, view: PlayerView, logits: Floats, masks: NDArray[np.int8], wanted: NDArray[np.int8]
    ) -> dict[Move, float]:
        (chances,) = _softmax(logits, wanted, self.temperature or 1.0).tolist()
        return {view.move(action): chances[action] for action in masks[0].nonzero()[0].tolist()}

    def _pick(
        self, logits: Floats, masks: NDArray[np.int8], uniforms: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        if not self.temperature:
            return np.asarray(np.where(masks, logits, -np.inf).argmax(1))
        totals = _softmax(logits, masks, self.temperature).cumsum(1)
        return np.asarray((totals > uniforms[:, None] * totals[:, -1:]).argmax(1))

    def _wanted(self, known: Known) -> NDArray[np.int8]:
        """The moves to choose among."""
        if not (self.takes_wins and may_win(known.tables)):
            return known.masks
        masks = known.masks.copy()
        mask_wins(known.tables, known.hands, masks)
        return masks

    def _read(self, view: PlayerView) -> Known:
        check_on_turn(view)
        self.check_fit(view.rules)
        tables, hand = known_in(view)
        logs = log_of(history_in(view))[None] if self.features else None
        return Known(view.rules.max_pip, tables, hand[None], view.action_mask()[None], logs)

    def __repr__(self) -> str:
        return f"<bot {self.name}>"


@functools.lru_cache(maxsize=1024)
def points_unit(rules: Rules) -> float:
    """Roughly the size of a round's award. Networks count points in this unit."""
    return unit_of(pack_rules(rules)[()])


def _is_network(thing: object) -> bool:
    return hasattr(thing, "evaluate") and hasattr(thing, "misfit")


def _softmax(logits: Floats, masks: NDArray[np.int8], temperature: float) -> NDArray[np.float64]:
    legal = np.where(masks, logits.astype(np.float64), -np.inf)
    odds = np.exp((legal - legal.max(1, keepdims=True)) / temperature)
    return np.asarray(odds / odds.sum(1, keepdims=True))
