"""The bots that a run plays against, plays beside and learns from."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from domino_env._util.validation import located
from domino_env.batch.runner import CALLER, MatchRunner, Rows
from domino_env.bots.loading import load_bot
from domino_env.bots.mixtures import Mixture, Roster, read_shares
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import (
    MANY,
    Player,
)
from domino_env.errors import InvalidConfig
from domino_env.export.modules import tensors_of
from domino_env.learn.config import PAST, Population, TrainingConfig
from domino_env.learn.models import Model
from domino_env.networks.symmetric import Floats

_SNAPSHOTS = 10
_OPPONENT, _PARTNER = range(2)


class Pool:
    """The config's bots. `past` plays as one of the snapshots spread over the run so far."""

    def __init__(self, config: TrainingConfig, model: Model, random: np.random.Generator) -> None:
        self._config, self._model, self._random = config, model, random
        self._past = NetworkBot(model.player(), PAST, temperature=1.0)
        seed = int(random.integers(2**63))
        opponents = self._load("opponents", config.opponents, seed)
        self._roster = Roster([opponents, self._load("partners", config.partners, seed)])
        with located("teacher"):
            self.teacher = Teacher(load_bot(config.teacher, seed)) if config.teacher else None
        # All of these must be able to play every game. Any teacher comes last.
        self.bots: list[Player] = self._roster.members + (
            [self.teacher.bot] if self.teacher else []
        )
        self._snapshots = {
            name: tensor.cpu().expand(_SNAPSHOTS, *tensor.shape).clone()
            for name, tensor in tensors_of(model.module).items()
            if self._past in self.bots
        }

    def lineups(self, teams: NDArray[np.bool_], sides: NDArray[np.int64], seats: int) -> Rows:
        """Who plays some new episodes, as indices of `bots`. It is mostly the learner everywhere.

        An opponent may take all sides but one, and a partner one of that side's two seats.
        """
        config, random, places = self._config, self._random, np.arange(seats)
        own = random.integers(np.where(teams, 2 * sides, sides))[:, None]
        ours = (places - own) % sides[:, None] == 0
        against, beside = random.random((2, *own.shape))
        lineups = np.full(ours.shape, CALLER)
        if config.opponents:
            lineups[~ours & (against < config.opponent_share)] = _OPPONENT
        if config.partners:
            partnered = teams[:, None] & (beside < config.partner_share)
            lineups[partnered & ours & (places != own)] = _PARTNER
        return self._roster.draw(lineups, random.random((len(lineups), 2)))

    def refresh(self, progress: float) -> None:
        """Keep the learner as the snapshot of this stage of the run, and make `past` any so far."""
        if not self._snapshots:
            return
        stage = min(int(progress * _SNAPSHOTS), _SNAPSHOTS - 1)
        for name, tensor in tensors_of(self._model.module).items():
            self._snapshots[name][stage] = tensor
        chosen = self._random.integers(stage + 1)
        tensors = {name: each[chosen] for name, each in self._snapshots.items()}
        self._past.network = self._model.past(tensors)

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        return {f"past.{name}": snapshots for name, snapshots in self._snapshots.items()}

    def _load(self, name: str, population: Population, seed: int) -> Mixture:
        weights = [*population.values()] if isinstance(population, dict) else [1] * len(population)
        shares = read_shares(zip(population, weights, strict=True)) if population else []
        with located(name):
            bots = [self._past if s.lower() == PAST else load_bot(s, seed) for s in population]
        return Mixture(name, zip(population, bots, shares, strict=True))


class Teacher:
    """A bot without `probabilities` teaches the move that it makes.

    One that `is_slow` is asked about one position at a time.
    """

    def __init__(self, bot: Player) -> None:
        if isinstance(bot, Mixture):
            raise InvalidConfig("the teacher must be one bot, and not a mixture: name a member")
        if bot.blank_memory is not None:
            raise InvalidConfig(
                f"{bot.name} has a memory, and a teacher is asked about only some turns: "
                "write its games with dataset --probabilities, and learn from those"
            )
        self.bot = bot
        self.is_slow = bot.at_once < MANY or (not bot.is_ours and hasattr(bot, "probabilities"))

    def probabilities(self, runner: MatchRunner, index: int, rows: Rows) -> Floats:
        """By row and action, for the seat to move. The teacher is the runner's bot `index`."""
        chances = runner.answer(index, rows, weighed=True).probabilities
        return np.asarray(chances / chances.sum(1, keepdims=True), np.float32)
