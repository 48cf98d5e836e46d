"""The PettingZoo environment: every seat is an agent."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from domino_env._engine.features import hidden_size
from domino_env._observations import observer_for
from domino_env._values import whole
from domino_env.batch import Reward, is_for_points
from domino_env.envs.common import OnIllegal, Referee, observation_box, read_action
from domino_env.errors import DominoError, IllegalMove
from domino_env.game import Game, live_match
from domino_env.render import RENDER_FPS, RENDER_MODES, Screen
from domino_env.rules import RulesLike, as_rules

Observation = dict[str, NDArray[Any]]


class DominoesAECEnv(AECEnv[str, Observation, int]):  # type: ignore[misc]
    """One match an episode. Draws and passes are steps like any other."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "dominoes_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: RulesLike = "draw",
        reward: Reward = "win",
        illegal: OnIllegal = "forfeit",
        render_mode: str | None = None,
        **rule_fields: Any,
    ) -> None:
        super().__init__()
        self.rules = rules = as_rules(rules, **rule_fields)
        self.render_mode = render_mode
        self._screen = Screen(render_mode)
        self._for_points = is_for_points(reward)
        self._referee = Referee(rules, self._for_points, illegal)
        self._seats = {f"player_{seat}": seat for seat in range(rules.players)}
        self.possible_agents = list(self._seats)
        self.action_spaces = {agent: spaces.Discrete(rules.action_count) for agent in self._seats}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(rules),
                action_mask=spaces.Box(0, 1, (rules.action_count,), np.int8),
            )
            for agent in self._seats
        }
        self.state_space = observation_box(rules, hidden_size(rules.max_pip))
        self._observer = observer_for(rules)
        self._random = np.random.default_rng()
        self._game: Game | None = None
        self.agents: list[str] = []

    @property
    def game(self) -> Game:
        """The match being played."""
        if self._game is None:
            raise DominoError("there is no game yet: call reset() first")
        return self._game

    def observation_space(self, agent: str) -> spaces.Dict:
        """The flat observation, and the action mask."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Every play, then draw and pass."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a match. With a seed it is `Game(rules, seed)`; `options["deals"]` fixes deals."""
        if seed is None:
            seed = int(self._random.integers(2**63))
        else:
            self._random = np.random.default_rng(whole(seed, "seed"))
        self._game = Game(self.rules, seed, (options or {}).get("deals"))
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[self._game.turn]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal_move": False} for agent in self.agents}
        self._skip_agent_selection = None
        self._ended = False
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Observation:
        """What `agent` knows. Off turn its mask is empty, as the mover's would leak tiles."""
        seat, live = self._seats[agent], live_match(self.game)
        on_turn = agent == self.agent_selection and not self._ended
        mask = live.mask(seat) if on_turn else np.zeros(self.rules.action_count, np.int8)
        return {"observation": live.observation(seat, self._observer), "action_mask": mask}

    def state(self) -> NDArray[np.float32]:
        """The observation of `player_0`, then the other hands and the boneyard's order."""
        hidden = live_match(self.game).hidden(0, self._observer)
        return np.concatenate((self.observe("player_0")["observation"], hidden))

    def step(self, action: Any) -> None:
        """Play the selected agent's action. Once the match is over, each agent steps `None`."""
        game = self.game
        if not self.agents:
            raise DominoError("the episode is over: call reset()")
        if self._ended:
            self._was_dead_step(action)
            return
        agent, forfeited = self.agent_selection, False
        number = read_action(action, self.rules)
        rewards = np.zeros(len(self.agents), np.float32)
        try:
            live_match(game).step(number, rewards, self._for_points)
        except IllegalMove as error:
            rewards, forfeited = self._referee.forfeit(self._seats[agent], error), True

        self.rewards = dict(zip(self.agents, rewards.tolist(), strict=True))
        self._cumulative_rewards[agent] = 0.0
        self._accumulate_rewards()
        self.infos = {each: {"illegal_move": forfeited and each == agent} for each in self.agents}
        self.agent_selection = self.agents[game.turn]
        if forfeited or game.over:
            self._ended = True
            self.terminations = dict.fromkeys(self.agents, True)
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | NDArray[np.uint8] | None:
        """The whole table, with every hand, in the form that `render_mode` names."""
        return self._screen.show(self.game)

    def close(self) -> None:
        """Close the window, if one is open."""
        self._screen.close()


def env(
    rules: RulesLike = "draw",
    reward: Reward = "win",
    illegal: OnIllegal = "forfeit",
    render_mode: str | None = None,
    **rule_fields: Any,
) -> DominoesAECEnv:
    """The PettingZoo environment. It checks order and range itself, so it needs no wrappers."""
    return DominoesAECEnv(rules, reward, illegal, render_mode, **rule_fields)
