"""The Gymnasium vector environment: the single one many times over, with the bots batched too."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.play import REFUSED
from domino_env._engine.rng import streams
from domino_env._engine.state import NOBODY
from domino_env._util.validation import flag, one_of, whole
from domino_env.batch.runner import (
    MAX_SIZE,
    MatchRunner,
    Reward,
    is_for_points,
    read_actions,
    refuse_action,
)
from domino_env.bots.protocol import Rows
from domino_env.envs.common import (
    RESET_OPTIONS,
    CopyableLock,
    Fixed,
    FixedArguments,
    OnIllegal,
    Referee,
    only_pass,
    read_limit,
    read_options,
    seat_space,
    state_box,
)
from domino_env.envs.seating import AgainstBots, Candidates, Opponents, Seating
from domino_env.errors import DominoError
from domino_env.features.observers import Features, observer_for
from domino_env.render import RENDER_FPS, RENDER_MODES, Screen
from domino_env.rules.rules import RulesLike, as_rules

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Infos = dict[str, Any]
Seeds = int | Sequence[int | None] | NDArray[np.integer] | None

_LISTS = list, tuple, range, np.ndarray
_AUTORESET_MODES = {mode.value: mode for mode in (AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP)}


class DominoesVectorEnv(AgainstBots, FixedArguments, VectorEnv[Floats, ArrayLike, NDArray[Any]]):
    """After `reset(seed=[...])`, game i plays what a `DominoesEnv` would with the i-th seed.

    `make_vec` passes on `max_episode_steps`, which acts as its `TimeLimit` does, and
    `disable_env_checker`, though there is no checker here to disable.
    """

    seat = Fixed()
    render_mode = Fixed()
    autoreset_mode = Fixed()
    max_episode_steps = Fixed()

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
        illegal: OnIllegal | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
        observation_version: int | None = None,
        features: Features | None = None,
        **rule_fields: Any,
    ) -> None:
        self.num_envs = self._size = size = whole(num_envs, "num_envs", 1, MAX_SIZE)
        self._rules = rules = as_rules(rules, **rule_fields)
        observer = observer_for(rules, observation_version, features)
        self._max_steps = read_limit(max_episode_steps, "max_episode_steps")
        self._arguments = {
            "reward": reward,
            "illegal": illegal,
            **observer.arguments,
            "seat": seat,
            "partner": partner,
            "skip_forced": skip_forced,
            "render_mode": render_mode,
            "autoreset_mode": _read_autoreset_mode(autoreset_mode),
            "max_episode_steps": max_episode_steps,
        }
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space = seat_space(rules, observer)
        self.single_action_space = spaces.Discrete(rules.action_count)
        self.single_state_space = state_box(observer)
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
            observer=observer,
        )
        self._only_pass = only_pass(rules)
        self._ended = np.zeros(size, np.bool_)  # reported as over, and not yet dealt again
        self._steps = np.zeros(size, np.int64)
        self._rounds = np.zeros(size, np.int32)  # that had ended by the last report
        self._masks = np.zeros((size, rules.action_count), np.int8)
        self._seeded_with = self.np_random
        self._seeded = np.zeros(size, np.bool_)  # by the user
        self._needs_entropy = ~self._seeded
        self._started = False
        self._lock = CopyableLock()  # a step is many calls to the runner, each trusting the last

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Infos]:
        """Start every match anew. `seed` is one number, or a list with one for each game."""
        if unsupported := list(read_options(options, (*RESET_OPTIONS, "reset_mask"))):
            way_out = 'make_vec(..., vectorization_mode="sync")'
            raise DominoError(f"the option {unsupported[0]!r} needs {way_out}")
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

    def states(self) -> Floats:
        """The all-seeing view of each game, as `BatchGame.states` gives it."""
        self._check_started()
        with self._lock:
            return self._runner.states()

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

    def __setstate__(self, state: dict[str, Any]) -> None:
        """In a copy, each game that was never seeded deals its own episodes after this one."""
        vars(self).update(state)
        self._needs_entropy = ~self._seeded

    def _check_started(self) -> None:
        if not self._started:
            raise DominoError("there are no games yet: call reset() first")

    def _reseed(self, seed: Seeds) -> None:
        seeds = game_seeds(seed, self._size)
        if not isinstance(seed, _LISTS):
            super().reset(seed=seeds[0])
        if self.np_random is not self._seeded_with:  # a seed, or an assignment to `np_random`
            self._seeded_with = self.np_random
            spares = self.np_random.integers(2**63, size=self._size).tolist()
            seeds = [spares[row] if each is None else each for row, each in enumerate(seeds)]
        given = np.array([each is not None for each in seeds])
        self._seeded |= given
        if len(rows := np.flatnonzero(given | self._needs_entropy)):
            self._seating.reseed_bots(self._seed_rows(rows, [seeds[row] for row in rows]))
            self._runner.invite(self._seating.bots, self._seating.lineups)

    def _seed_rows(self, rows: Rows, seeds: Sequence[int | None]) -> int:
        """Seed each game as a single environment does, and return a seed for the bots."""
        deals, moves, seats = np.array([streams(seed, 3) for seed in seeds]).T
        self._runner.reseed(rows, deals, moves)
        self._seating.reseed(rows, seats)
        self._needs_entropy[rows] = False
        return int(seats[0])

    def _deal(self, rows: Rows) -> None:
        runner = self._runner
        if len(unseeded := rows[self._needs_entropy[rows]]):
            self._seed_rows(unseeded, [None] * len(unseeded))
        self._seating.draw(rows)
        runner.seat(rows, self._seating.lineups[rows])
        runner.restart(rows)
        runner.rewards[rows] = 0
        self._ended[rows] = False
        self._steps[rows] = self._rounds[rows] = 0

    def _step(self, actions: NDArray[np.int64]) -> tuple[Floats, Floats, Flags, Flags, Infos]:
        runner = self._runner
        illegal, forfeited = self._play(actions)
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
        self._referee.note_finished(int(np.count_nonzero(ended & ~forfeited)))
        finals: Infos = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
            finals = self._finals(ended, terminated, illegal & ended)
            illegal = illegal & ~ended
            self._deal(rows := np.flatnonzero(ended))
            runner.advance(rows)
        observations, infos = self._report(illegal)
        return observations, rewards, terminated, truncated, infos | finals

    def _count_step(self, stepped: Flags) -> Flags:
        """Return which games have now reached `max_episode_steps`."""
        if self._max_steps is None:
            return np.zeros_like(stepped)
        self._steps += stepped
        return self._steps >= self._max_steps

    def _play(self, actions: NDArray[np.int64]) -> tuple[Flags, Flags]:
        """Make the learners' moves. Return which were illegal, and which of those forfeit."""
        runner = self._runner
        moves = runner.judge(runner.rows, actions)
        playing = (runner.waiting != NOBODY) & ~self._ended
        illegal = forfeited = playing & (moves == REFUSED)
        if len(rows := np.flatnonzero(illegal)) and self._referee.replaces:
            moves[rows] = runner.judge(rows, self._seating.random_actions(rows, self._masks[rows]))
            forfeited = np.zeros_like(illegal)
        elif len(rows):
            self._forfeit(rows, actions)
        rows = np.flatnonzero(playing & ~forfeited)
        runner.play_judged(rows, moves[rows])
        return illegal, forfeited

    def _forfeit(self, rows: Rows, actions: NDArray[np.int64]) -> None:
        runner, first = self._runner, int(rows[0])
        error = refuse_action(self._rules, runner.matches[first], first, actions[first])
        self._referee.allow_forfeits(error, len(rows))
        for row, seat in zip(rows.tolist(), self._seating.seats[rows].tolist(), strict=True):
            rewards = self._referee.forfeit_rewards(seat, runner.ledger, row)
            runner.rewards[row, : len(rewards)] += rewards

    def _report(self, illegal: Flags) -> tuple[Floats, Infos]:
        runner, seats = self._runner, self._seating.seats
        observations, masks = runner.observe(runner.rows)
        over = runner.waiting == NOBODY
        idle = np.flatnonzero(over if self._referee.replaces else over | illegal)
        if len(idle):
            observations[idle] = runner.observe_seats(idle, seats[idle])
            masks[idle] = self._only_pass
        self._masks = masks
        if self.render_mode == "human":
            self.render()
        everyone = np.ones(self._size, np.bool_)
        infos = self._infos(everyone, masks.copy(), illegal)
        self._rounds[:] = runner.matches["rounds"]
        return observations, infos

    def _finals(self, ended: Flags, terminated: Flags, illegal: Flags) -> Infos:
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
            "final_info": self._infos(ended, masks, illegal),
            "_final_info": ended.copy(),
        }

    def _infos(self, present: Flags, masks: NDArray[np.int8], illegal: Flags) -> Infos:
        matches = self._runner.matches
        infos = {
            "action_mask": masks,
            "seat": self._seating.seats * present,
            "illegal_move": illegal,
            "scores": matches["table"]["scores"][:, : self._rules.sides] * present[:, None],
            "round_over": (matches["rounds"] > self._rounds) & present,
        }
        return infos | {f"_{name}": present.copy() for name in infos}


def game_seeds(seed: Seeds, size: int) -> list[int | None]:
    """A seed for each of `size` games, from a list of them or from one number.

    The first game takes that number, and the others hashes of it. Counting up from it, as the
    libraries' own vectors do, would give neighbouring seeds all their games but one in common.
    """
    if seed is None:
        return [None] * size
    if not isinstance(seed, _LISTS):
        first = whole(seed, "seed")
        return [first, *(streams(first, size)[1:] >> 1).tolist()]
    seeds = [None if each is None else whole(each, "seed") for each in seed]
    if len(seeds) != size:
        raise DominoError(f"seed must have {size} entries, one per game, not {len(seeds)}")
    return seeds


def _read_autoreset_mode(mode: object) -> AutoresetMode:
    name = one_of(getattr(mode, "value", mode), _AUTORESET_MODES, "autoreset_mode")
    return _AUTORESET_MODES[name]
