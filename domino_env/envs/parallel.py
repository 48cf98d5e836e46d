"""PettingZoo's parallel API: every seat answers each step, and the one on turn is heard."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from domino_env._util.validation import short_repr
from domino_env.envs.aec import DominoesAECEnv, Observation
from domino_env.envs.common import NO_GAME, OVER, FixedArguments, only_pass, read_limit
from domino_env.errors import DominoError, IllegalMove
from domino_env.game.game import Game

Observations = dict[str, Observation]
Flags = dict[str, bool]
Infos = dict[str, dict[str, Any]]


class DominoesParallelEnv(FixedArguments, ParallelEnv[str, Observation, int]):  # type: ignore[misc]
    """One match an episode, and one move a step. `max_cycles` truncates after that many steps.

    A waiting seat's mask offers only a pass, because an empty one turns masked logits into NaN.
    Its action is ignored, and may be left out. `info["on_turn"]` tells the two kinds apart.
    """

    metadata: ClassVar[dict[str, Any]] = DominoesAECEnv.metadata

    def __init__(self, *arguments: Any, max_cycles: int | None = None, **options: Any) -> None:
        """It takes the arguments of the turn-based environment."""
        self._turns = turns = DominoesAECEnv(*arguments, **options)
        self._rules, self._arguments = turns.rules, turns._arguments
        self._steps = 0
        self.max_cycles = read_limit(max_cycles, "max_cycles")
        self.possible_agents = list(turns.possible_agents)
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.state_space = turns.state_space
        self.agents: list[str] = []

    @property
    def game(self) -> Game:
        """The match being played."""
        return self._turns.game

    @property
    def np_random(self) -> np.random.Generator:
        """Seeds each `reset` that is given no seed."""
        return cast(np.random.Generator, self._turns.np_random)

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._turns.np_random = generator

    @property
    def render_mode(self) -> str | None:
        """What `render` gives."""
        return self._turns.render_mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._turns.render_mode = mode

    def observation_space(self, agent: str) -> spaces.Dict:
        """The flat observation, and the action mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Every play, then draw and pass."""
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        """Start a match, as the turn-based environment does."""
        self._turns.reset(seed, options)
        self._steps = 0
        self.agents = list(self._turns.agents)
        return self._report()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], Flags, Flags, Infos]:
        """Play the action of the seat on turn. The rewards are those of that one move."""
        turns = self._turns
        if not self.agents:
            raise DominoError(OVER if turns.agents else NO_GAME)
        mover = turns.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise IllegalMove(
                f"actions must be a dict with one for {mover}, not {short_repr(actions)}"
            )
        turns.step(actions[mover])
        self._steps += 1
        terminated = turns.terminations[mover]
        truncated = not terminated and self._steps >= (self.max_cycles or math.inf)
        if terminated or truncated:
            self.agents = []
        observations, infos = self._report()
        terminations, truncations = dict(turns.terminations), dict.fromkeys(infos, truncated)
        return observations, turns.rewards, terminations, truncations, infos

    def state(self) -> NDArray[np.float32]:
        """The observation of `player_0`, then the other hands and the boneyard's order."""
        return self._turns.state()

    def render(self) -> str | NDArray[np.uint8] | None:
        """The whole table, with every hand, in the form that `render_mode` names."""
        return self._turns.render()

    def close(self) -> None:
        """Close the window, if one is open."""
        self._turns.close()

    def _report(self) -> tuple[Observations, Infos]:
        observations, infos = {}, {}
        for agent in self._turns.agents:
            observations[agent] = seen = self._turns.observe(agent)
            on_turn = bool(seen["action_mask"].any())
            if not on_turn:
                seen["action_mask"] = only_pass(self._rules)
            infos[agent] = self._turns.infos[agent] | {"on_turn": on_turn}
        return observations, infos


parallel_env = DominoesParallelEnv  # PettingZoo's name
