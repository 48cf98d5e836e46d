"""The bots that a run plays against, plays beside and learns from."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from domino_env._util.validation import located
from domino_env.batch.runner import CALLER
from domino_env.bots.loading import load_bot
from domino_env.bots.mixtures import Mixture, Roster, read_shares
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import MANY, Player, Rows
from domino_env.errors import InvalidConfig
from domino_env.export.modules import tensors_of
from domino_env.learn.config import PAST, Population, TrainingConfig
from domino_env.learn.models import Model

_SNAPSHOTS = 10
_OPPONENT, _PARTNER = range(2)


class Pool:
    """The config's bots. `past` plays as one of the snapshots spread over the run so far.

    A snapshot is taken as its tenth of the run begins, so it never changes under an episode.
    """

    def __init__(self, config: TrainingConfig, model: Model, random: np.random.Generator) -> None:
        self._config, self._model, self._random = config, model, random
        network = model.player()
        self._past = [NetworkBot(network, PAST, temperature=1.0) for _ in range(_SNAPSHOTS)]
        seed = int(random.integers(2**63))
        opponents = self._load("opponents", config.opponents, seed)
        self._roster = Roster([opponents, self._load("partners", config.partners, seed)])
        with located("teacher"):
            self.teacher = _teacher(config.teacher, seed) if config.teacher else None
        members = self._roster.members
        self._stands_for_past = [index for index, bot in enumerate(members) if bot in self._past]
        self._past *= bool(self._stands_for_past)
        # All of these must be able to play every game. Any teacher comes last.
        self.bots: list[Player] = [*members, *self._past, *filter(None, [self.teacher])]
        self._snapshots = {
            name: tensor.cpu().expand(_SNAPSHOTS, *tensor.shape).clone()
            for name, tensor in tensors_of(model.module).items()
            if self._past
        }
        self._taken = self._chosen = 0  # how many snapshots there are, and which plays new episodes

    def lineups(
        self,
        teams: NDArray[np.bool_],
        sides: NDArray[np.int64],
        seats: int,
        random: np.random.Generator,
    ) -> Rows:
        """Who plays some new episodes, as indices of `bots`. It is mostly the learner everywhere.

        An opponent may take all sides but one, and a partner one of that side's two seats.
        """
        config, places = self._config, np.arange(seats)
        own = random.integers(np.where(teams, 2 * sides, sides))[:, None]
        ours = (places - own) % sides[:, None] == 0
        against, beside = random.random((2, *own.shape))
        lineups = np.full(ours.shape, CALLER)
        if config.opponents:
            lineups[~ours & (against < config.opponent_share)] = _OPPONENT
        if config.partners:
            partnered = teams[:, None] & (beside < config.partner_share)
            lineups[partnered & ours & (places != own)] = _PARTNER
        lineups = self._roster.draw(lineups, random.random((len(lineups), 2)))
        lineups[np.isin(lineups, self._stands_for_past)] = len(self._roster.members) + self._chosen
        return lineups

    def refresh(self, progress: float) -> None:
        """Take any snapshot that is due, and choose one for the episodes that begin next."""
        due = min(int(progress * _SNAPSHOTS) + 1, len(self._past))
        for index in range(self._taken, due):
            if self._taken or index == due - 1:  # a resumed run has the earlier ones already
                for name, tensor in tensors_of(self._model.module).items():
                    self._snapshots[name][index:] = tensor
            tensors = {name: each[index] for name, each in self._snapshots.items()}
            self._past[index].network = self._model.player(tensors)
        self._taken, self._chosen = due, int(self._random.integers(max(due, 1)))

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint saves and fills."""
        return {f"past.{name}": snapshots for name, snapshots in self._snapshots.items()}

    def _load(self, name: str, population: Population, seed: int) -> Mixture:
        weights = [*population.values()] if isinstance(population, dict) else [1] * len(population)
        shares = read_shares(zip(population, weights, strict=True)) if population else []
        with located(name):
            bots = [self._past[0] if s.lower() == PAST else load_bot(s, seed) for s in population]
        return Mixture(name, zip(population, bots, shares, strict=True))


def _teacher(spec: str, seed: int) -> Player:
    bot = load_bot(spec, seed)
    if isinstance(bot, Mixture):
        raise InvalidConfig("the teacher must be one bot, and not a mixture: name a member")
    if bot.blank_memory is not None:
        raise InvalidConfig(
            f"{bot.name} has a memory, and a teacher is asked about only some turns: "
            "write its games with dataset --probabilities, and learn from those"
        )
    return bot


def is_slow(bot: Player) -> bool:
    """Whether it is asked for its probabilities one position at a time."""
    return bot.at_once < MANY or (not bot.is_ours and hasattr(bot, "probabilities"))
