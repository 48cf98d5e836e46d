"""The Gymnasium environment: one seat against bots."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from domino_env._core.chance import streams
from domino_env._core.features import observation_size
from domino_env._core.single import list_one, mask_one, observe_one
from domino_env._core.state import MAX_ACTIONS, SEATS
from domino_env._values import flag, whole
from domino_env.batch import Reward, is_for_points
from domino_env.bots._compiled.autoplay import roll_rows
from domino_env.bots._compiled.strategies import pick_one
from domino_env.bots.base import Bot, ask
from domino_env.bots.network import NetworkBot
from domino_env.bots.simple import CompiledBot
from domino_env.envs.common import OnIllegal, Referee, observation_box, read_action
from domino_env.envs.seating import Candidates, Opponents, Seating
from domino_env.errors import DominoError, IllegalMove
from domino_env.game import Game
from domino_env.render import RENDER_FPS, RENDER_MODES, Screen
from domino_env.rules import RulesLike, as_rules
from domino_env.tiles import Move, all_moves

Observation = NDArray[np.float32]

_THE_ROW = np.zeros(1, np.int64)


class DominoesEnv(gymnasium.Env[Observation, Any]):
    """One match an episode. A step is the learner's move, and then the bots' until its next.

    A match can end before the learner has moved. Its episode is then one step long: the mask
    offers a pass, and any action collects the reward. Dealing again instead would bias returns.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        rules: RulesLike = "draw",
        opponents: Opponents = "heuristic",
        seat: int | None = None,
        *,
        partner: Candidates | None = None,
        skip_forced: bool = False,
        reward: Reward = "win",
        illegal: OnIllegal = "forfeit",
        render_mode: str | None = None,
        **rule_fields: Any,
    ) -> None:
        self.rules = rules = as_rules(rules, **rule_fields)
        self.render_mode = render_mode
        self.observation_space: spaces.Space[Any] = observation_box(rules)
        self.action_space = spaces.Discrete(rules.action_count)
        self._screen = Screen(render_mode)
        self._for_points = is_for_points(reward)
        self._referee = Referee(rules, self._for_points, illegal)
        self._skip_forced = flag(skip_forced, "skip_forced")
        self._seating = Seating(rules, 1, opponents, partner, seat)
        self._dice = np.zeros((1, 1), np.uint64)
        self._legal = np.zeros(MAX_ACTIONS, np.int16)
        self._unpaid = np.zeros(SEATS, np.float32)
        self._game: Game | None = None
        self._ended = False

    @property
    def game(self) -> Game:
        """The match being played. It shows every hand, so keep it from the learner."""
        if self._game is None:
            raise DominoError("there is no game yet: call reset() first")
        return self._game

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return int(self._seating.seats[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a match. With a seed it is `Game(rules, seed)`; `options["deals"]` fixes deals."""
        seed = None if seed is None else whole(seed, "seed")
        super().reset(seed=seed)
        deals = (options or {}).get("deals")
        if seed is None and self._game is not None:
            self._game = _Rematch(self._game, deals)
        else:
            seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._game = Game(self.rules, seed, deals)
            _, self._dice[0], seats = streams(seed, 3)[:, None]
            self._seating.reseed(_THE_ROW, seats)
        self._seating.draw(_THE_ROW)
        self._unpaid[:] = 0
        self._ended = False
        self._play_others()
        return self._report(forfeited=False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play `action`. The reward is all that the seat was paid since its last reward."""
        game, forfeited = self.game, False
        if self._ended:
            raise DominoError("the episode is over: call reset()")
        number = read_action(action, self.rules)
        try:
            if not game.over:
                self._play(number)
        except IllegalMove as error:
            self._unpaid[: self.rules.players] += self._referee.forfeit(self.seat, error)
            forfeited = True
        else:
            self._play_others()
        reward = float(self._unpaid[self.seat])
        self._unpaid[:] = 0
        self._ended = forfeited or game.over
        observation, info = self._report(forfeited)
        return observation, reward, self._ended, False, info

    def action_masks(self) -> NDArray[np.int8]:
        """1 at each legal action. It is never empty: with nothing to play, it offers a pass."""
        mask = np.zeros(self.rules.action_count, np.int8)
        if self._ended or self.game.over:
            mask[Move.PASS.to_action(self.rules)] = 1
        else:
            mask_one(*self.game._known_to(self.seat), mask)
        return mask

    def set_opponents(self, opponents: Opponents) -> None:
        """Play against `opponents` from the next episode on."""
        self._seating.set_opponents(opponents)

    def render(self) -> Any:
        """The table as the learner sees it, in the form that `render_mode` names."""
        return self._screen.show(self.game.view(self.seat))

    def close(self) -> None:
        """Finish with the screen."""
        self._screen.close()

    def _play(self, action: int) -> None:
        self.game._play(all_moves(self.rules.max_pip)[action], self._unpaid, self._for_points)

    def _play_others(self) -> None:
        """Play until the match is over or the learner is to be asked."""
        game, seat = self.game, self.seat
        bots, lineup = self._seating.bots, self._seating.lineups[0]
        while not game.over:
            turn = game.turn
            if turn == seat and not self._skip_forced:
                return
            legal = self._legal[: list_one(*game._known_to(turn), self._legal)]
            if turn == seat and len(legal) > 1:
                return
            self._play(legal[0] if turn == seat else self._answer(bots[lineup[turn]], turn, legal))

    def _answer(self, bot: Bot, seat: int, legal: NDArray[np.int16]) -> int:
        """The bot's action. It rolls the dice just as in a `Room`, so vector environments agree."""
        if isinstance(bot, CompiledBot):
            return pick_one(bot.strategy, *self.game._known_to(seat), legal, self._dice[0])
        view = self.game.view(seat)
        if not isinstance(bot, NetworkBot):
            return ask(bot, view).to_action(self.rules)
        if len(legal) == 1:
            return int(legal[0])
        luck = np.empty(1)
        roll_rows(self._dice, _THE_ROW, luck)
        return int(bot.act(view.observation()[None], view.action_mask()[None], luck)[0])

    def _report(self, forfeited: bool) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        seat = self.seat
        observation = np.empty(observation_size(self.rules.max_pip), np.float32)
        observe_one(*self.game._known_to(seat), seat, observation)
        # TorchRL needs a dtype on each value, and Gymnasium batches NumPy's lone bools as objects.
        numbers = {"seat": np.int64(seat), "illegal_move": np.array(forfeited)}
        return observation, {"action_mask": self.action_masks(), **numbers}


class _Rematch(Game):
    """A game that shuffles on from where `previous` stopped, as a row of a `Room` does."""

    def __init__(self, previous: Game, deals: Sequence[Sequence[object]] | None) -> None:
        self._shuffler = previous._match["shuffler"].copy()
        super().__init__(previous.rules, 0, deals)

    def _deal(self) -> None:
        if not self._rounds:
            self._match["shuffler"] = self._shuffler
        super()._deal()
