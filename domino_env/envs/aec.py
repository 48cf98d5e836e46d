"""The PettingZoo environment: every seat is an agent."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from domino_env._live import LiveMatch
from domino_env._observations import observer_for
from domino_env._runner.arguments import Reward, is_for_points
from domino_env._values import whole
from domino_env.envs.common import (
    NO_GAME,
    OVER,
    FixedRules,
    OnIllegal,
    Referee,
    observation_box,
    read_action,
    read_limit,
    read_options,
)
from domino_env.envs.starts import start_game
from domino_env.errors import DominoError, IllegalMove
from domino_env.game import Game, live_match
from domino_env.render import RENDER_FPS, RENDER_MODES, Screen
from domino_env.rules import RulesLike, as_rules

Observation = dict[str, NDArray[Any]]


class _SetByReset:
    """Stands in for an attribute until `reset` sets it. `__getattr__` would slow the others."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: object, owner: type) -> Any:
        if env is None:
            return self
        raise AttributeError(f"{self._name} cannot be accessed before reset: call reset() first")


class DominoesAECEnv(FixedRules, AECEnv[str, Observation, int]):  # type: ignore[misc]
    """One match an episode. Draws and passes are steps like any other.

    `max_cycles` truncates a match after that many steps for each player.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "dominoes_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }
    agent_selection: Any = _SetByReset()
    rewards: Any = _SetByReset()
    terminations: Any = _SetByReset()
    truncations: Any = _SetByReset()
    infos: Any = _SetByReset()

    def __init__(
        self,
        rules: RulesLike = "draw",
        reward: Reward = "win",
        illegal: OnIllegal = "forfeit",
        render_mode: str | None = None,
        *,
        max_cycles: int | None = None,
        observation_version: int | None = None,
        **rule_fields: Any,
    ) -> None:
        super().__init__()
        self._rules = rules = as_rules(rules, **rule_fields)
        self._observer = observer = observer_for(rules, observation_version)
        self._max_steps = (read_limit(max_cycles, "max_cycles") or math.inf) * rules.players
        self.render_mode = render_mode
        self._screen = Screen(render_mode)
        self._for_points = is_for_points(reward)
        self._referee = Referee(rules, self._for_points, illegal)
        self._names = tuple(f"player_{seat}" for seat in range(rules.players))
        self._seats = {name: seat for seat, name in enumerate(self._names)}
        self.possible_agents = list(self._names)
        self.action_spaces = {agent: spaces.Discrete(rules.action_count) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(observer.size),
                action_mask=spaces.Box(0, 1, (rules.action_count,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = observation_box(observer.size + observer.hidden_size)
        self.np_random = np.random.default_rng()
        self._actions = rules.action_count
        self._paid = np.zeros(rules.players, np.float32)  # all zeros between steps
        self._unpaid = dict.fromkeys(self._names, 0.0)
        self._game: Game | None = None
        self._live: LiveMatch | None = None
        self.agents: list[str] = []

    @property
    def game(self) -> Game:
        """The match being played."""
        if self._game is None:
            raise DominoError(NO_GAME)
        return self._game

    def observation_space(self, agent: str) -> spaces.Dict:
        """The flat observation, and the action mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Every play, then draw and pass."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a match. With a seed it is `Game(rules, seed)`.

        `options` may give `deals` to use first, or a `record` or a `position` to go on from.
        """
        start = read_options(options)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        else:
            self.np_random = np.random.default_rng(whole(seed, "seed"))
        self._game, _ = start_game(self._rules, seed, start)
        self._live = live_match(self._game)
        self.agents = list(self._names)
        self.agent_selection = self._names[self._game.turn]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_move": False} for agent in self.agents}
        self._skip_agent_selection = None
        self._steps = 0
        self._ended = False
        self._stepped = True
        if self.render_mode == "human":
            self.render()

    def agent_iter(self, max_iter: int = 2**63) -> "_Turns":
        """Each agent as it comes to act. The loop must call `step` or `reset` every time round."""
        if self._game is None:
            raise DominoError(NO_GAME)
        return _Turns(self, max_iter)

    def last(
        self, observe: bool = True
    ) -> tuple[Observation | None, float, bool, bool, dict[str, Any]]:
        """The selected agent's observation, reward since it acted, two flags and info."""
        if not self.agents:
            raise DominoError(NO_GAME if self._game is None else OVER)
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def observe(self, agent: str) -> Observation:
        """What `agent` knows. Off turn its mask is empty, as the mover's would leak tiles."""
        seat, live = self._seats[agent], self._live or live_match(self.game)
        if agent == self.agent_selection and not self._ended:
            seen, mask = live.observation_and_mask(seat, self._observer)
        else:
            seen, mask = live.observation(seat, self._observer), np.zeros(self._actions, np.int8)
        return {"observation": seen, "action_mask": mask}

    def state(self) -> NDArray[np.float32]:
        """The observation of `player_0`, then the other hands and the boneyard's order."""
        hidden = live_match(self.game).hidden(0, self._observer)
        return np.concatenate((self.observe("player_0")["observation"], hidden))

    def step(self, action: Any) -> None:
        """Play the selected agent's action. Once the match is over, each agent steps `None`."""
        live, names = self._live or live_match(self.game), self._names
        self._stepped = True
        if not self.agents:
            raise DominoError(OVER)
        if self._ended:
            self._was_dead_step(action)
            return
        agent, forfeited = self.agent_selection, False
        number = read_action(action, self._actions)
        try:
            ends = live.step(number, self._paid, self._for_points)
        except IllegalMove as error:
            self._paid[:] = self._referee.forfeit(self._seats[agent], error)
            ends = forfeited = True

        self._cumulative_rewards[agent] = 0.0
        if (ends or self._for_points) and any(paid := self._paid.tolist()):
            self._paid[:] = 0
            self.rewards = dict(zip(names, paid, strict=True))
            self._accumulate_rewards()
        else:
            self.rewards = self._unpaid.copy()
        self.infos = infos = {}
        for each in names:  # a comprehension would add a twentieth to the step
            infos[each] = {"illegal_move": forfeited and each == agent}
        self.agent_selection = names[live.turn]
        self._steps += 1
        if ends:
            self._ended = True
            self.terminations = dict.fromkeys(names, True)
        elif self._steps >= self._max_steps:
            self._ended = True
            self.truncations = dict.fromkeys(names, True)
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | NDArray[np.uint8] | None:
        """The whole table, with every hand, in the form that `render_mode` names."""
        return self._screen.show(self.game)

    def close(self) -> None:
        """Close the window, if one is open."""
        self._screen.close()


@dataclass
class _Turns:
    env: DominoesAECEnv
    most: int

    def __iter__(self) -> Iterator[str]:
        env, left = self.env, self.most
        env._stepped = True
        while env.agents and left > 0:
            if not env._stepped:
                raise DominoError("need to call step() or reset() in a loop over agent_iter()")
            env._stepped = False
            left -= 1
            yield env.agent_selection


def env(
    rules: RulesLike = "draw",
    reward: Reward = "win",
    illegal: OnIllegal = "forfeit",
    render_mode: str | None = None,
    *,
    max_cycles: int | None = None,
    observation_version: int | None = None,
    **rule_fields: Any,
) -> DominoesAECEnv:
    """The PettingZoo environment. It checks order and range itself, so it needs no wrappers."""
    return DominoesAECEnv(
        rules,
        reward,
        illegal,
        render_mode,
        max_cycles=max_cycles,
        observation_version=observation_version,
        **rule_fields,
    )
