"""The Gymnasium vector environment: the single one many times over, with the bots batched too."""

import warnings
from collections.abc import Sequence
from types import EllipsisType
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.play import REFUSED
from domino_env._engine.rng import streams
from domino_env._engine.state import NOBODY
from domino_env._observations import observer_for
from domino_env._runner.arguments import (
    MAX_SIZE,
    Reward,
    is_for_points,
    read_actions,
    refuse_action,
)
from domino_env._runner.matches import MatchRunner, Rows
from domino_env._values import flag, listed, one_of, whole
from domino_env.envs.common import (
    RESET_OPTIONS,
    CopyableLock,
    FixedRules,
    OnIllegal,
    Referee,
    observation_box,
    only_pass,
    read_limit,
    read_options,
)
from domino_env.envs.seating import Candidates, Opponents, Seating
from domino_env.errors import DominoError
from domino_env.render import RENDER_FPS, RENDER_MODES, Screen
from domino_env.rules import RulesLike, as_rules

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Infos = dict[str, Any]
Seeds = int | Sequence[int | None] | None

_AUTORESET_MODES = {mode.value: mode for mode in (AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP)}
_GYMNASIUM = tuple(map(int, gymnasium.__version__.split(".")[:2]))


class DominoesVectorEnv(FixedRules, VectorEnv[Floats, ArrayLike, NDArray[Any]]):
    """After `reset(seed=s)`, game i plays what a `DominoesEnv` would after `reset(seed=s + i)`.

    `autoreset_mode` is `SAME_STEP` by default. `make_vec` passes on `max_episode_steps`, which acts
    as its `TimeLimit` does, and `disable_env_checker`, though there is no checker here to disable.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "draw",
        opponents: Opponents = "heuristic",
        seat: int | None = None,
        *,
        partner: Candidates | None = None,
        skip_forced: bool = False,
        reward: Reward = "win",
        illegal: OnIllegal = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str | EllipsisType = ...,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        observation_version: int | None = None,
        **rule_fields: Any,
    ) -> None:
        self.num_envs = self._size = size = whole(num_envs, "num_envs", 1, MAX_SIZE)
        self._rules = rules = as_rules(rules, **rule_fields)
        self.render_mode = render_mode
        observer = observer_for(rules, observation_version)
        self._max_steps = read_limit(max_episode_steps, "max_episode_steps")
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": _read_autoreset_mode(autoreset_mode),
        }
        self.single_observation_space = observation_box(observer.size)
        self.single_action_space = spaces.Discrete(rules.action_count)
        self.observation_space = batch_space(self.single_observation_space, size)
        self.action_space = batch_space(self.single_action_space, size)
        self._screen = Screen(render_mode)
        self._referee = Referee(rules, is_for_points(reward), illegal)
        self._seating = Seating(rules, size, opponents, partner, seat)
        self._runner = MatchRunner(
            rules,
            size,
            self._seating.bots,
            reward=reward,
            skip_forced=flag(skip_forced, "skip_forced"),
            viewed=render_mode is not None,
            observation_version=observer.version,
        )
        self._only_pass = only_pass(rules)
        self._ended = np.zeros(size, np.bool_)  # reported as over, and not yet dealt again
        self._steps = np.zeros(size, np.int64)
        self._masks = np.zeros((size, rules.action_count), np.int8)
        self._seeded_with: np.random.Generator | None = None
        self._started = False
        self._lock = CopyableLock()  # a step is many calls to the runner, each trusting the last

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Infos]:
        """Start every match anew. `seed` is one number, or a list with one for each game."""
        if unsupported := list(read_options(options, (*RESET_OPTIONS, "reset_mask"))):
            raise DominoError(
                f'the option {unsupported[0]!r} needs make_vec(..., vectorization_mode="sync"). '
                'That changes the autoreset mode, unless you add vector_kwargs={"autoreset_mode": '
                f"{self.metadata['autoreset_mode']}}}"
            )
        with self._lock:
            self._reseed(seed)
            self._started = True
            self._deal(self._runner.rows)
            self._runner.advance()
            return self._report(np.zeros(self._size, np.bool_))

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Infos]:
        """Play one action in each game. If one of them raises, no game changes."""
        self._check_started()
        with self._lock:
            return self._step(read_actions(actions, self._size))

    def action_masks(self) -> NDArray[np.int8]:
        """1 at each legal action. No row is empty: with nothing to play, it offers a pass."""
        self._check_started()
        return self._masks.copy()

    def set_opponents(self, opponents: Opponents) -> None:
        """Play against `opponents`, in each game from its next episode on."""
        with self._lock:
            self._seating.set_opponents(opponents)
            self._runner.invite(self._seating.bots, self._seating.lineups)

    def render(self) -> tuple[Any, ...]:
        """Each table as its learner sees it, in the form that `render_mode` names."""
        self._check_started()
        with self._lock:
            views = map(self._runner.view, range(self._size), self._seating.seats.tolist())
            return tuple(map(self._screen.show, views))

    def _check_started(self) -> None:
        if not self._started:
            raise DominoError("there are no games yet: call reset() first")

    def _reseed(self, seed: Seeds) -> None:
        size = self._size
        if seed is None or isinstance(seed, list | tuple):
            seeds = [None] * size if seed is None else listed(seed, "seed", size)
            if len(seeds) != size:
                raise DominoError(f"seed must have {size} entries, one per game, not {len(seeds)}")
        else:
            first = whole(seed, "seed")
            super().reset(seed=first)
            seeds = list(range(first, first + size))
        if self.np_random is not self._seeded_with:  # the first reset, or a new generator
            self._seeded_with = self.np_random
            spares = self.np_random.integers(2**63, size=size).tolist()
            seeds = [spares[row] if each is None else each for row, each in enumerate(seeds)]
        rows = np.flatnonzero([each is not None for each in seeds])
        if len(rows):
            deals, luck, seats = np.array([streams(seeds[row], 3) for row in rows]).T
            self._runner.reseed(rows, deals, luck)
            self._seating.reseed(rows, seats)
            self._runner.invite(self._seating.bots, self._seating.lineups)

    def _deal(self, rows: Rows) -> None:
        runner = self._runner
        self._seating.draw(rows)
        runner.seat(rows, self._seating.lineups[rows])
        runner.restart(rows)
        runner.rewards[rows] = 0
        self._ended[rows] = False
        self._steps[rows] = 0

    def _step(self, actions: NDArray[np.int64]) -> tuple[Floats, Floats, Flags, Flags, Infos]:
        runner = self._runner
        forfeited = self._play(actions)
        redealt = self._ended.copy()  # only with next-step autoreset are there any
        if redealt.any():
            self._deal(np.flatnonzero(redealt))
        runner.advance()

        rewards = np.where(redealt, 0, runner.rewards[runner.rows, self._seating.seats])
        runner.rewards[~redealt] = 0
        terminated = ((runner.waiting == NOBODY) | forfeited) & ~redealt
        truncated = self._count_step(~redealt)
        ended = terminated | truncated
        self._ended = ended.copy()
        finals: Infos = {}
        if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP and ended.any():
            finals = self._finals(ended, terminated, forfeited)
            forfeited = np.zeros_like(forfeited)
            self._deal(np.flatnonzero(ended))
            runner.advance()
        observations, infos = self._report(forfeited)
        return observations, rewards, terminated, truncated, infos | finals

    def _count_step(self, stepped: Flags) -> Flags:
        """Return which games have now reached `max_episode_steps`."""
        if self._max_steps is None:
            return np.zeros_like(stepped)
        self._steps += stepped
        return self._steps >= self._max_steps

    def _play(self, actions: NDArray[np.int64]) -> Flags:
        """Make the learners' moves, and return which of them forfeited."""
        runner = self._runner
        moves = runner.judge(runner.rows, actions)
        refused = moves == REFUSED
        playing = (runner.waiting != NOBODY) & ~self._ended
        forfeited: Flags = playing & refused
        for row in np.flatnonzero(forfeited).tolist():
            error = refuse_action(self._rules, runner.matches[row], row, actions[row])
            fines = self._referee.forfeit(self._seating.seats[row], error)
            runner.rewards[row, : len(fines)] += fines
        rows = np.flatnonzero(playing & ~refused)
        runner.play_judged(rows, moves[rows])
        return forfeited

    def _report(self, forfeited: Flags) -> tuple[Floats, Infos]:
        runner, seats = self._runner, self._seating.seats
        observations, masks = runner.observe(runner.rows)
        idle = np.flatnonzero((runner.waiting == NOBODY) | forfeited)
        if len(idle):
            observations[idle] = runner.observe_seats(idle, seats[idle])
            masks[idle] = self._only_pass
        self._masks = masks
        if self.render_mode == "human":
            self.render()
        everyone = np.ones(self._size, np.bool_)
        return observations, _infos(everyone, masks.copy(), seats.copy(), forfeited)

    def _finals(self, ended: Flags, terminated: Flags, forfeited: Flags) -> Infos:
        """The last observations and infos of episodes, as Gymnasium lays them out."""
        rows, seats = np.flatnonzero(ended), self._seating.seats
        observations = np.full(self._size, None, object)
        observations[rows] = np.fromiter(self._runner.observe_seats(rows, seats[rows]), object)
        masks = np.where(terminated[:, None], self._only_pass, np.int8(0))
        if len(cut_short := np.flatnonzero(ended & ~terminated)):
            masks[cut_short] = self._runner.observe(cut_short)[1]
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": _infos(ended, masks, seats * ended, forfeited),
            "_final_info": ended.copy(),
        }


def _read_autoreset_mode(mode: object) -> AutoresetMode:
    if mode is not ...:
        name = one_of(getattr(mode, "value", mode), _AUTORESET_MODES, "autoreset_mode")
        return _AUTORESET_MODES[name]
    if _GYMNASIUM < (1, 4):
        warnings.warn(
            "before Gymnasium 1.4, its vector RecordEpisodeStatistics drops each episode's first "
            "reward under same-step autoreset, the default here. To use it, upgrade or pass "
            "autoreset_mode=AutoresetMode.NEXT_STEP. Passing SAME_STEP silences this warning.",
            stacklevel=1,
        )
    return AutoresetMode.SAME_STEP


def _infos(present: Flags, masks: NDArray[np.int8], seats: Rows, forfeited: Flags) -> Infos:
    infos = {"action_mask": masks, "seat": seats, "illegal_move": forfeited}
    return infos | {f"_{name}": present.copy() for name in infos}
