"""`NetworkBot`: a trained network as a player, without torch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.rng import roll_rows
from domino_env._engine.winning import mask_wins, may_win
from domino_env._util.validation import located, real
from domino_env.bots.equity import estimate_all
from domino_env.bots.matches import equity_of
from domino_env.bots.protocol import (
    MANY,
    Answers,
    Chances,
    Player,
    Turns,
    by_move,
    certainties,
    draw_actions,
)
from domino_env.errors import InvalidBot
from domino_env.game.view import PlayerView
from domino_env.networks.network import Known, Masks, Network, Outputs, points_unit
from domino_env.networks.symmetric import Floats
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


class NetworkBot(Player):
    """Plays its most likely move. A `temperature` above 0 samples instead, which weakens it.

    With `takes_wins` it never declines a play that wins the match at once.
    """

    at_once = MANY

    def __init__(
        self,
        network: Network,
        name: str,
        temperature: float = 0.0,
        seed: int | None = None,
        *,
        takes_wins: bool = False,
    ) -> None:
        if not isinstance(network, Network):
            raise InvalidBot(
                f"a NetworkBot cannot run a {type(network).__name__}: to play a torch module, "
                "export it as ONNX, or wrap it in an object with choose_batch"
            )
        self.network = network
        self.name = name
        self.is_ours = type(network).__module__.startswith("domino_env.")
        self.initial_state = self.blank_memory = network.initial_state
        self.is_stateless = network.initial_state is None
        self.takes_wins = takes_wins
        with located("", InvalidBot):
            self.temperature = real(temperature, "temperature")
        self._random = np.random.default_rng(seed)

    @property
    def observation_version(self) -> int | None:
        """The version that the network reads, or `None` for the default of the rules."""
        return self.network.observation_version

    @property
    def features(self) -> tuple[str, ...] | None:
        """The features that the network reads in place of a version, if it names any."""
        return self.network.features or None

    @property
    def own_rules(self) -> Rules | None:
        return self.network.own_rules

    def moves_read(self, rules: Rules) -> int:
        return self.network.observer(rules).moves if self.network.features else 0

    def answer(self, turns: Turns, weighed: bool = False) -> Answers:
        (logits, _, *states), wanted = self._evaluate(turns), self._wanted(turns.known)
        if states:
            turns.memories[:] = states[0]
        chances = _softmax(logits, wanted, self.temperature or 1.0) if weighed else None
        uniforms = np.empty(len(logits))
        if turns.luck is not None:  # even if it is not used, so that later bots' luck is the same
            roll_rows(turns.luck, np.arange(len(turns)), uniforms)
        elif self.temperature:
            self._random.random(out=uniforms)
        return Answers(self._pick(logits, wanted, uniforms), chances)

    def choose(self, view: PlayerView) -> Move:
        """A legal move for the seat of `view`."""
        turn = self.turn_of(view)
        if self.temperature or not self.is_stateless:
            return view.move(self.answer(turn).actions.item())
        # Front ends ask for one move at a time, where arrays of one row would add a tenth.
        (legal,) = self._wanted(turn.known)[0].nonzero()
        best = self._evaluate(turn)[0].take(legal).argmax() if len(legal) > 1 else 0
        return view.move(legal.item(best))

    def policy(self, turns: Turns, tries: int | None = None) -> Chances:
        actions, chances = self.answer(turns, weighed=self.temperature > 0)
        return certainties(actions, turns.rules.action_count) if chances is None else chances

    def values(self, turns: Turns) -> NDArray[np.float64]:
        rules, objectives = turns.rules, self.network.player_of(turns.rules).objectives
        if not objectives:
            raise InvalidBot(
                f"{self.name} does not say what its value counts, so it has none in points or "
                "wins: for the network's own numbers, call evaluate(observations, masks)"
            )
        values = self._evaluate(turns)[1].astype(np.float64)
        if "points" in objectives and not rules.target:
            return values * points_unit(rules)
        if "win" in objectives:
            return values.clip(-1, 1)
        if not rules.target:
            raise InvalidBot(
                f"{self.name} trained only on matches, so it has no value for a single round: "
                "give the rules a target, or train it on rounds too"
            )
        estimate_all(turns.known.tables, values, equity_of(rules), "equity" in objectives)
        return values

    def probabilities(self, view: PlayerView) -> dict[Move, float]:
        """The policy's probability for each legal move, at the bot's temperature if it has one."""
        turn = self.turn_of(view)
        turn.luck = np.zeros((1, 1), np.uint64)  # so that asking leaves its own generator alone
        return by_move(turn, self.answer(turn, weighed=True).probabilities)

    def value(self, view: PlayerView) -> float:
        """What the seat to move expects: net points to come in a round, or a match's win reward."""
        return self.values(self.turn_of(view)).item()

    def choose_batch(self, observations: Floats, masks: Masks, *states: Floats) -> Any:
        """A legal action for each row. With an `initial_state` it takes and returns states too."""
        logits, _, *following = self.evaluate(observations, masks, *states)
        actions = self._pick(logits, masks, self._random.random(len(observations)))
        return (actions, *following) if following else actions

    def check_fit(self, rules: Rules) -> None:
        """Raise `InvalidBot` if the bot cannot play `rules`."""
        if reason := self.network.misfit(rules):
            raise InvalidBot(f"{self.name} does not fit the rules: {reason}", code="other_game")

    def evaluate(self, observations: Floats, masks: Masks, *states: Floats) -> Outputs:
        """Logits and raw values for a batch. Illegal actions get a huge negative logit."""
        with located(self.name):
            return self.network.evaluate(observations, masks, *states)

    def _evaluate(self, turns: Turns) -> Outputs:
        states = () if self.blank_memory is None else (self.memories_in(turns),)
        return self.network.evaluate_known(turns.rules, turns.known, *states)

    def _pick(
        self, logits: Floats, masks: Masks, uniforms: NDArray[np.float64]
    ) -> NDArray[np.int64]:
        if not self.temperature:
            return np.asarray(np.where(masks, logits, -np.inf).argmax(1))
        return draw_actions(_softmax(logits, masks, self.temperature), uniforms)

    def _wanted(self, known: Known) -> Masks:
        """The moves to choose among."""
        if not (self.takes_wins and may_win(known.tables)):
            return known.masks
        masks = known.masks.copy()
        mask_wins(known.tables, known.hands, masks)
        return masks


def _softmax(logits: Floats, masks: Masks, temperature: float) -> NDArray[np.float64]:
    legal = np.where(masks, logits.astype(np.float64), -np.inf)
    odds = np.exp((legal - legal.max(1, keepdims=True)) / temperature)
    return np.asarray(odds / odds.sum(1, keepdims=True))
