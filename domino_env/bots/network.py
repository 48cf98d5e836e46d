"""`NetworkBot`: a trained network as a player, without torch."""

import functools
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.packing import pack_rules
from domino_env._engine.winning import may_win
from domino_env._kernels.search.worth import unit_of
from domino_env._networks.symmetric import Floats
from domino_env._networks.winning import winning_masks
from domino_env._values import located, real
from domino_env.bots.base import check_on_turn
from domino_env.errors import InvalidBot
from domino_env.rules import Rules
from domino_env.tiles import Move
from domino_env.view import PlayerView, known_in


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
        network: Network,
        name: str,
        temperature: float = 0.0,
        seed: int | None = None,
        *,
        takes_wins: bool = False,
    ) -> None:
        if not all(hasattr(network, method) for method in ("evaluate", "misfit")):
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
        return getattr(self.network, "observation_version", None)  # a user's need not say

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        observations, masks = self._read(view)
        if self.temperature:
            return view.move(self.choose_batch(observations, masks).item())
        logits, _ = self.evaluate(observations, masks)
        (legal,) = self._wanted(observations, masks, view)[0].nonzero()
        return view.move(legal.item(logits.take(legal).argmax()))

    def choose_batch(self, observations: Floats, masks: NDArray[np.int8]) -> NDArray[np.int64]:
        """A legal action for each row."""
        return self.act(observations, masks, self._random.random(len(observations)))

    def choose_by_luck(
        self, observations: Floats, masks: NDArray[np.int8], luck: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        """`act`, under a name that no other bot would have by chance."""
        return self.act(observations, masks, luck)

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """The policy's probability for each legal move, at the bot's temperature if it has one."""
        observations, masks = self._read(view)
        logits, _ = self.evaluate(observations, masks)
        return self._chances(view, logits, masks, self._wanted(observations, masks, view))

    def choose_and_weigh(self, view: PlayerView) -> tuple[Move, dict[Move, float]]:
        """`choose` and `probabilities`, for at most one run of the network."""
        (observations, masks), luck = self._read(view), self._random.random(1)
        if np.count_nonzero(masks) == 1:
            (move,) = view.legal_moves()
            return move, {move: 1.0}
        logits, _ = self.evaluate(observations, masks)
        wanted = self._wanted(observations, masks, view)
        move = view.move(self._pick(logits, wanted, luck).item())
        return move, self._chances(view, logits, masks, wanted)

    def value(self, view: PlayerView) -> float:
        """What the seat to move expects: net points to come in a round, or a match's win reward."""
        value, objectives = self.evaluate(*self._read(view))[1][0], self.network.objectives
        for_win = "win" in objectives and (view.rules.target > 0 or "points" not in objectives)
        if for_win:
            return float(np.clip(value, -1, 1))
        return float(value * points_unit(view.rules) if objectives else value)

    def check_fit(self, rules: Rules) -> None:
        """Raise `InvalidBot` if the bot cannot play `rules`."""
        if reason := self.network.misfit(rules):
            raise InvalidBot(f"{self.name} does not fit the rules: {reason}")

    def evaluate(self, observations: Floats, masks: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """Logits and raw values for a batch. Illegal actions get a huge negative logit."""
        return self.network.evaluate(observations, masks)

    def act(
        self, observations: Floats, masks: NDArray[np.int8], luck: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        """An action for each row. `luck`, from 0 up to 1, picks it if there is a temperature."""
        logits, _ = self.evaluate(observations, masks)
        return self._pick(logits, self._wanted(observations, masks), luck)

    def _chances(
        self, view: PlayerView, logits: Floats, masks: NDArray[np.int8], wanted: NDArray[np.int8]
    ) -> dict[Move, float]:
        (chances,) = _softmax(logits, wanted, self.temperature or 1.0).tolist()
        return {view.move(action): chances[action] for action in masks[0].nonzero()[0].tolist()}

    def _pick(
        self, logits: Floats, masks: NDArray[np.int8], luck: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        if not self.temperature:
            return np.asarray(np.where(masks, logits, -np.inf).argmax(1))
        totals = _softmax(logits, masks, self.temperature).cumsum(1)
        return np.asarray((totals > luck[:, None] * totals[:, -1:]).argmax(1))

    def _wanted(
        self, observations: Floats, masks: NDArray[np.int8], view: PlayerView | None = None
    ) -> NDArray[np.int8]:
        """The moves to choose among. A `view` can mostly tell at a glance that none wins."""
        if self.takes_wins and (view is None or may_win(known_in(view)[0])):
            return winning_masks(observations, masks)
        return masks

    def _read(self, view: PlayerView) -> tuple[Floats, NDArray[np.int8]]:
        check_on_turn(view)
        self.check_fit(view.rules)
        return view.observation(self.observation_version)[None], view.action_mask()[None]

    def __repr__(self) -> str:
        return f"<bot {self.name}>"


@functools.lru_cache(maxsize=1024)
def points_unit(rules: Rules) -> float:
    """Roughly the size of a round's award. Networks count points in this unit."""
    return unit_of(pack_rules(rules)[()])


def _softmax(logits: Floats, masks: NDArray[np.int8], temperature: float) -> NDArray[np.float64]:
    legal = np.where(masks, logits.astype(np.float64), -np.inf)
    odds = np.exp((legal - legal.max(1, keepdims=True)) / temperature)
    return np.asarray(odds / odds.sum(1, keepdims=True))
