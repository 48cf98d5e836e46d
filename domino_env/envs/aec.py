"""The PettingZoo environment: every seat is an agent."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from domino_env._util.validation import whole
from domino_env.batch.runner import Reward, is_for_points, ledger_for
from domino_env.bots.matches import EquityLedger
from domino_env.envs.common import (
    NO_GAME,
    OVER,
    Fixed,
    OneTable,
    OnIllegal,
    Referee,
    observation_box,
    read_action,
    read_limit,
    read_options,
    start_game,
    state_box,
)
from domino_env.errors import DominoError, IllegalMove
from domino_env.features.observers import Features, observer_for
from domino_env.game.game import Game, live_match
from domino_env.game.match import LiveMatch
from domino_env.render import RENDER_FPS, RENDER_MODES
from domino_env.rules.rules import RulesLike, as_rules

Observation = dict[str, NDArray[Any]]


class _SetByReset:
    """Stands in for an attribute until `reset` sets it. `__getattr__` would slow the others."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: object, owner: type) -> Any:
        if env is None:
            return self
        raise AttributeError(f"{self._name} cannot be accessed before reset: call reset() first")


class DominoesAECEnv(OneTable, AECEnv[str, Observation, int]):  # type: ignore[misc]
    """One match an episode. Draws and passes are steps like any other.

    `max_cycles` truncates a match after that many steps for each player.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "dominoes_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }
    max_cycles = Fixed()
    agent_selection: Any = _SetByReset()
    rewards: Any = _SetByReset()
    terminations: Any = _SetByReset()
    truncations: Any = _SetByReset()
    infos: Any = _SetByReset()

    def __init__(
        self,
        rules: RulesLike = "draw",
        reward: Reward = "win",
        illegal: OnIllegal | None = None,
        render_mode: str | None = None,
        *,
        max_cycles: int | None = None,
        observation_version: int | None = None,
        features: Features | None = None,
        **rule_fields: Any,
    ) -> None:
        super().__init__()
        self._rules = rules = as_rules(rules, **rule_fields)
        self._observer = observer = observer_for(rules, observation_version, features)
        self._max_steps = (read_limit(max_cycles, "max_cycles") or math.inf) * rules.players
        self._arguments = {
            "reward": reward,
            "illegal": illegal,
            **observer.arguments,
            "max_cycles": max_cycles,
        }
        self.render_mode = render_mode
        self._for_points = is_for_points(reward)
        self._referee = Referee(rules, self._for_points, illegal)
        self._names = tuple(f"player_{seat}" for seat in range(rules.players))
        self._seats = {name: seat for seat, name in enumerate(self._names)}
        self.possible_agents = list(self._names)
        self.action_spaces = {agent: spaces.Discrete(rules.action_count) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(observer),
                action_mask=spaces.Box(0, 1, (rules.action_count,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = state_box(observer)
        self._start_unseeded()
        self._actions = rules.action_count
        self._paid = np.zeros(rules.players, np.float32)  # all zeros between steps
        self._unpaid = dict.fromkeys(self._names, 0.0)
        self._game: Game | None = None
        self._live: LiveMatch | None = None
        self._ledger: EquityLedger | None = None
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
        self._ledger = ledger_for(self.reward, self._rules, self._live.matches)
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
        if self._screen.mode == "human":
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
        live = live_match(self.game)
        logs = live.log()[None] if self._observer.moves else None
        return self._observer.states(live.matches, np.zeros(1, np.int64), logs).ravel()

    def step(self, action: Any) -> None:
        """Play the selected agent's action. Once the match is over, each agent steps `None`."""
        live, names = self._live or live_match(self.game), self._names
        self._stepped = True
        if not self.agents:
            raise DominoError(OVER)
        if self._ended:
            self._was_dead_step(action)
            return
        agent, illegal = self.agent_selection, False
        number = read_action(action, self._actions)
        try:
            ends = live.step(number, self._paid, self._for_points)
        except IllegalMove as error:
            ends, illegal = self._replace_or_forfeit(live, error), True

        self._cumulative_rewards[agent] = 0.0
        if ledger := self._ledger:
            ledger.settle(live.matches, self._paid[None])
        if (ends or ledger or self._for_points) and any(paid := self._paid.tolist()):
            self._paid[:] = 0
            self.rewards = dict(zip(names, paid, strict=True))
            self._accumulate_rewards()
        else:
            self.rewards = self._unpaid.copy()
        self.infos = infos = {}
        for each in names:  # a comprehension would add a twentieth to the step
            infos[each] = {"illegal_move": illegal and each == agent}
        self.agent_selection = names[live.turn]
        self._steps += 1
        if ends or self._steps >= self._max_steps:
            self._ended = True
            self.terminations = dict.fromkeys(names, ends)
            self.truncations = dict.fromkeys(names, not ends)
            if not illegal:
                self._referee.note_finished()
        if self._screen.mode == "human":
            self.render()

    def render(self) -> str | NDArray[np.uint8] | None:
        """The whole table, with every hand, in the form that `render_mode` names."""
        return self._screen.show(self.game)

    def close(self) -> None:
        """Close the window, if one is open."""
        self._screen.close()

    def _replace_or_forfeit(self, live: LiveMatch, error: IllegalMove) -> bool:
        """Return whether the episode is over."""
        if self._referee.replaces:
            action = self.np_random.choice(np.flatnonzero(live.mask(live.turn)))
            return live.step(action, self._paid, self._for_points)
        self._referee.allow_forfeits(error)
        self._paid[:] = self._referee.forfeit_rewards(live.turn, self._ledger)
        return True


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


env = DominoesAECEnv  # PettingZoo's name. It checks order and range itself, so it has no wrappers
