"""The Gymnasium environment: one seat against bots."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from domino_env._engine.play import REFUSED
from domino_env._engine.rng import streams
from domino_env._engine.state import MAX_MOVES, NOBODY
from domino_env._util.validation import flag, whole
from domino_env.batch.kernels import ASK_ALWAYS, ASK_CHOICES, step_alone
from domino_env.batch.players import Seated
from domino_env.batch.runner import Reward, is_for_points, ledger_for
from domino_env.bots.matches import EquityLedger
from domino_env.envs.common import (
    NO_GAME,
    OVER,
    CopyableLock,
    OneTable,
    OnIllegal,
    Referee,
    only_pass,
    read_action,
    read_options,
    seat_space,
    start_game,
)
from domino_env.envs.seating import AgainstBots, Candidates, Opponents, Seating
from domino_env.errors import DominoError, IllegalMove, InvalidPosition
from domino_env.features.history import new_logs
from domino_env.features.observers import Features, observer_for
from domino_env.game.game import Game, game_of, live_match, read_deals
from domino_env.game.match import LiveMatch
from domino_env.render import RENDER_FPS, RENDER_MODES
from domino_env.rules.options import MAX_PLAYERS
from domino_env.rules.rules import RulesLike, as_rules

Observation = NDArray[np.float32]

_SEATS = tuple(np.arange(MAX_PLAYERS))
_THE_ROW = np.zeros(1, np.int64)


class DominoesEnv(AgainstBots, OneTable, gymnasium.Env[Observation, Any]):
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
        illegal: OnIllegal | None = None,
        render_mode: str | None = None,
        observation_version: int | None = None,
        features: Features | None = None,
        **rule_fields: Any,
    ) -> None:
        if "autoreset_mode" in rule_fields:
            raise DominoError(
                "autoreset_mode= is for the native vector environment. Gymnasium's sync and async "
                'ones take vector_kwargs={"autoreset_mode": ...}'
            )
        self._rules = rules = as_rules(rules, **rule_fields)
        self._observer = observer_for(rules, observation_version, features)
        self._arguments = {
            "reward": reward,
            "illegal": illegal,
            **self._observer.arguments,
            "partner": partner,
            "skip_forced": skip_forced,
        }
        self.render_mode = render_mode
        self.metadata = dict(self.metadata)  # older Gymnasium vectors write their mode into it
        self.observation_space: spaces.Space[Any] = seat_space(rules, self._observer)
        self.action_space = spaces.Discrete(rules.action_count)
        self._for_points = is_for_points(reward)
        self._referee = Referee(rules, self._for_points, illegal)
        self._skip_forced = flag(skip_forced, "skip_forced")
        self._seating = Seating(rules, 1, opponents, partner, seat)
        self._seat = 0
        self._seated: list[Seated | None] = []  # by seat
        self._strategies = np.empty(rules.players, np.int64)
        self._log = new_logs(1, MAX_MOVES)[0]
        self._round_over = False  # since the last report
        self._luck = np.zeros(1, np.uint64)  # the bots' generator
        self._unpaid = np.zeros(rules.players, np.float32)
        self._actions = rules.action_count
        self._game: Game | None = None
        self._live: LiveMatch
        self._ledger: EquityLedger | None = None
        self._start_unseeded()
        self._seeded_with: np.random.Generator | None = None
        self._lock = CopyableLock()  # a bot's move must still be legal when it is played
        self._ended = False

    @property
    def game(self) -> Game:
        """The match being played. It shows every hand, so keep it from the learner."""
        if self._game is None:
            raise DominoError(NO_GAME)
        return self._game

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        return self._seat

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a match. With a seed it is `Game(rules, seed)`.

        `options` may give `deals` to use first, or a `record` or a `position` to go on from. Unless
        its seat is fixed, the learner then takes the position's seat, or the record's next to move.
        """
        seed = None if seed is None else whole(seed, "seed")
        start = read_options(options)
        with self._lock:
            super().reset(seed=seed)
            if self.np_random is self._seeded_with and start.keys() <= {"deals"}:
                # Shuffle on from where the last match stopped, as a row of a runner does.
                shuffler = self._live.match["shuffler"]
                deals = read_deals(start.get("deals", []), self._rules)
                self._game = game_of(LiveMatch.start(self._rules, shuffler, deals))
                self._seating.draw(_THE_ROW)
            else:  # the first reset, a seed, an assignment to `np_random`, a record or a position
                self._start(int(self.np_random.integers(2**63)) if seed is None else seed, start)
            self._live = live = live_match(self.game)
            self._ledger = ledger_for(self.reward, self._rules, live.matches)
            self._unpaid[:] = 0
            self._ended = self._round_over = False
            self._take_seats()
            self._play(NOBODY)
            return self._report(illegal=False)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Play `action`. The reward is all that the seat was paid since its last reward."""
        with self._lock:
            if self._game is None or self._ended:
                raise DominoError(OVER if self._ended else NO_GAME)
            number, illegal = read_action(action, self._actions), False
            try:
                self._ended = self._play(number)
            except IllegalMove as error:
                self._replace_or_forfeit(error)
                illegal = True
            if self._ended and self._live.over:
                self._referee.note_finished()
            reward = self._unpaid.item(self._seat)
            self._unpaid.fill(0)
            observation, info = self._report(illegal)
            return observation, reward, self._ended, False, info

    def action_masks(self) -> NDArray[np.int8]:
        """1 at each legal action. It is never empty: with nothing to play, it offers a pass."""
        if self._ended or self.game.over:
            return only_pass(self._rules)
        return self._live.mask(self.seat)

    def set_opponents(self, opponents: Opponents) -> None:
        """Play against `opponents` from the next episode on."""
        with self._lock:
            self._seating.set_opponents(opponents)

    def render(self) -> Any:
        """The table as the learner sees it, in the form that `render_mode` names."""
        return self._screen.show(self.game.view(self.seat))

    def close(self) -> None:
        """Finish with the screen."""
        self._screen.close()

    def _start(self, seed: int, start: dict[str, Any]) -> None:
        game, seat = start_game(self._rules, seed, start)
        if seat is not None and self._seating.fixed_seat not in (None, seat):
            raise InvalidPosition(
                f"the position is seat {seat}'s, but the learner is fixed in seat "
                f"{self._seating.fixed_seat}: make the environment without seat="
            )
        self._game, self._seeded_with = game, self.np_random
        _, self._luck[:], seats = streams(seed, 3)[:, None]
        self._seating.reseed(_THE_ROW, seats)
        self._seating.reseed_bots(int(seats[0]))
        self._seating.draw(_THE_ROW, game.turn if "record" in start else seat)

    def _replace_or_forfeit(self, error: IllegalMove) -> None:
        if self._referee.replaces:
            (action,) = self._seating.random_actions(_THE_ROW, self.action_masks()[None])
            self._ended = self._play(int(action))
        else:
            self._referee.allow_forfeits(error)
            self._unpaid += self._referee.forfeit_rewards(self.seat, self._ledger)
            self._ended = True

    def _take_seats(self) -> None:
        """Seat the episode's bots. None remembers an earlier one."""
        self._seat, players = int(self._seating.seats[0]), self._rules.players
        self._seated = [
            None if seat == self._seat else Seated(self._seating.player_at(0, seat), 1, players)
            for seat in range(players)
        ]
        own = ASK_CHOICES if self._skip_forced else ASK_ALWAYS
        self._strategies[:] = [each.strategy if each else own for each in self._seated]

    def _play(self, action: int) -> bool:
        """Take the learner's action, if any, and play on until its next. Say if the match ends."""
        live, log, paid = self._live, self._log, self._unpaid
        with live.lock:
            over = live.over
            while not over:
                start, stop, ending, turn = step_alone(
                    live.matches, action, self._strategies, self._luck, self._for_points, paid, log
                )
                if stop == REFUSED:
                    live.step(action, paid, self._for_points)  # which raises, and says why
                live.note_moves(log[start:stop].tobytes(), ending)
                if ending:
                    action, over, self._round_over = NOBODY, live.over, True
                elif bot := self._seated[turn]:
                    action = bot.answer_alone(live, self._luck[None])
                else:
                    break
        if self._ledger:
            self._ledger.settle(live.matches, paid[None])
        return over

    def _report(self, illegal: bool) -> tuple[Observation, dict[str, Any]]:
        if self._screen.mode == "human":
            self.render()
        live, seat = self._live, self._seat
        if self._ended or live.over:
            observation, mask = live.observation(seat, self._observer), only_pass(self._rules)
        else:
            observation, mask = live.observation_and_mask(seat, self._observer)
        round_over, self._round_over = self._round_over, False
        # TorchRL needs a dtype on each value, and Gymnasium batches NumPy's lone bools as objects.
        return observation, {
            "action_mask": mask,
            "seat": _SEATS[seat],
            "illegal_move": np.array(illegal),
            "scores": live.tables["scores"][0, : self._rules.sides].copy(),
            "round_over": np.array(round_over),
        }
