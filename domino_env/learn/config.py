"""`TrainingConfig`: every setting of a run, and how it is read from a file."""

import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from torch import nn

from domino_env._util.files import PathLike, shipped
from domino_env._util.parsing import read_data
from domino_env._util.validation import (
    check_format,
    fields_of,
    flag,
    fold,
    listed,
    located,
    one_of,
    real,
    short_repr,
    whole,
)
from domino_env.bots.loading import is_code
from domino_env.bots.mixtures import MAX_MEMBERS, read_shares
from domino_env.errors import InvalidConfig
from domino_env.features.catalogue import read_features
from domino_env.features.observers import NEWEST, Observer, observer_for, read_version
from domino_env.rules.rules import Rules, RulesLike, as_rules

FORMAT = 1
PAST = "past"  # among opponents or partners, it stands for earlier snapshots of the learner
RANDOM = "random"  # as a game's rules, it stands for random mixes of options
MAY_NAME_CODE = frozenset(
    {"network", "opponents", "partners", "teacher", "start_from", "evaluate_against"}
)

_MOST_DECISIONS = 2**20  # in one worker's update

Population = tuple[str, ...] | dict[str, float]  # bots that are equally likely, or their weights


@dataclass(frozen=True)
class TrainingGame:
    """One game of a run. `rules` may be `"random"`, for ever-changing mixes of options.

    It is played as single rounds for points, or with `matches` as whole matches for the win.
    `weight` is its share of the tables, relative to the other games.
    """

    rules: RulesLike = "draw"
    matches: bool = False
    weight: float = 1.0

    def __post_init__(self) -> None:
        with located("", InvalidConfig):
            mixed = isinstance(self.rules, str) and self.rules.strip().lower() == RANDOM
            object.__setattr__(self, "rules", RANDOM if mixed else as_rules(self.rules))
            object.__setattr__(self, "matches", flag(self.matches, "matches"))
            object.__setattr__(self, "weight", real(self.weight, "weight", 1e-6, 1e6))
        if self.matches and isinstance(self.rules, Rules) and self.rules.target == 0:
            raise InvalidConfig("matches need a target above 0")

    @functools.cached_property
    def played(self) -> Rules | None:
        """The rules as the tables play them, unless they are random."""
        if not isinstance(self.rules, Rules):
            return None
        return self.rules if self.matches else self.rules.replace(target=0)


def _setting(default: Any, read: Callable[..., Any], *limits: Any) -> Any:
    return field(default=default, metadata={"read": lambda value, name: read(value, name, *limits)})


def _rate(value: object, name: str) -> float | None:
    return None if value is None else real(value, name)


def _text(value: object, name: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InvalidConfig(f"{name} must be text, not {short_repr(value)}")
    return str(value)


def _texts(value: object, name: str) -> tuple[str, ...]:
    items = value.split() if isinstance(value, str) else listed(value, name, 100)
    return tuple(_text(item, f"each of {name}") for item in items)


def _bot(value: object, name: str) -> str:
    """A bot as text, which a mixture's table can be too."""
    return json.dumps(_weights(value, name)) if isinstance(value, Mapping) else _text(value, name)


def _population(value: object, name: str) -> Population:
    if isinstance(value, Mapping):
        return _weights(value, name)
    bots = value.split() if isinstance(value, str) else listed(value, name, MAX_MEMBERS)
    return tuple(_bot(bot, f"each of {name}") for bot in bots)


def _weights(table: Mapping[Any, Any], name: str) -> dict[str, float]:
    with located(name):
        read_shares(table.items())
    return {_text(bot, f"each of {name}"): float(weight) for bot, weight in table.items()}


def _network(value: object, name: str) -> object:
    if isinstance(value, str) and (not value or is_code(value)):
        return value
    if callable(value) and not isinstance(value, nn.Module):
        return value
    raise InvalidConfig(
        f"{name} must be module:Class, or from Python the class itself, not {short_repr(value)}. "
        "Each learner process builds its own, from a spec"
    )


def name_of_network(network: object) -> str:
    """`module:Class` for a config's `network`, which may be that already."""
    if isinstance(network, str):
        return network
    maker: Any = network.func if isinstance(network, functools.partial) else network
    maker = maker if hasattr(maker, "__qualname__") else type(maker)
    return f"{maker.__module__}:{re.sub('[<>]', '', maker.__qualname__)}"


def _games(value: object, name: str) -> tuple[TrainingGame, ...]:
    games = []
    for number, game in enumerate(listed(value, name, 200), 1):
        with located(f"game {number}"):
            if isinstance(game, Mapping):
                game = TrainingGame(**fields_of(game, ("rules", "matches", "weight")))
            games.append(game if isinstance(game, TrainingGame) else TrainingGame(game))
    if not games:
        raise InvalidConfig("games is empty: name at least one")
    return tuple(games)


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The settings of self-play PPO. The defaults suit runs of a few minutes."""

    games: tuple[TrainingGame, ...] = _setting((TrainingGame(),), _games)
    minutes: float = _setting(1.0, real, 1e-6)
    updates: int = _setting(0, whole)
    """If above 0, the run lasts this many updates instead, and repeats exactly."""
    seed: int = _setting(0, whole, 0, 2**63 - 1)
    workers: int = _setting(0, whole, 0, 256)
    """Learner processes on this machine. 0 means one a core, up to 8, or one for a GPU."""
    device: str = _setting("cpu", _text)

    network: str | Callable[..., nn.Module] = _setting("", _network)  # noqa: RUF009 it is a field
    """A user's own network, in place of ours: `module:Class`, or the class itself."""
    width: int = _setting(32, whole, 1, 1024)
    layers: int = _setting(2, whole, 0, 32)
    observation_version: int = _setting(0, whole, 0, NEWEST)
    """0 means the oldest that shows all the games. Random mixes keep to what it shows."""
    features: Sequence[str] = _setting((), _texts)
    """What a user's network reads, by name, in place of a version."""
    start_from: str = _setting("", _text)
    """A symmetric bot whose weights, width and layers the run starts with.

    With `network`, it is the folder of an earlier run of that network."""

    opponents: Population = _setting((), _population)  # noqa: RUF009
    """Bots to play against, besides itself. `past` is its own earlier snapshots."""
    opponent_share: float = _setting(0.25, real, 0, 1)
    """The share of episodes played against `opponents`, if there are any."""
    partners: Population = _setting((), _population)  # noqa: RUF009
    """Bots to play beside in games with teams, besides itself."""
    partner_share: float = _setting(0.5, real, 0, 1)
    """The share of episodes played beside `partners`, if there are any."""
    teacher: str = _setting("", _bot)
    """A bot whose probabilities the network learns, in place of learning from rewards."""

    tables: int = _setting(0, whole, 0, 65_536)
    """Games that each worker plays at once. 0 means 1,024, or for a GPU as many as may be."""
    steps: int = _setting(16, whole, 8, 1024)
    """Decisions at each table between updates. Forced moves do not count."""
    learn_share: float = _setting(0.3, real, 0.01, 1)
    """About this share of the decisions is learnt from, and most often those that teach most."""
    minibatches: int = _setting(8, whole, 1, 1024)
    learning_rate: float | None = _setting(None, _rate)
    """Adam's rate. Both rates fall to 0 over the run."""
    muon_rate: float | None = _setting(None, _rate)
    """The rate for the hidden layers' matrices. With 0, Adam trains those too."""
    entropy: float = _setting(0.04, real)
    final_entropy: float = _setting(0.004, real)
    gae_lambda: float = _setting(0.7, real, 0, 1)
    clip: float = _setting(0.2, real)
    value_weight: float = _setting(0.5, real)
    hidden_weight: float = _setting(1.0, real)
    """The weight of the loss on the hidden tiles, for a network that returns `hidden_logits`."""

    save_seconds: float = _setting(30.0, real)
    """The time between checkpoints. Each comes with an evaluation."""
    evaluate_every: int = _setting(0, whole)
    """If above 0, evaluations come after every so many updates instead, so that runs line up."""
    snapshot_every: int = _setting(0, whole)
    """If above 0, a bot file is kept in the run's `snapshots` after every so many updates."""
    evaluate_against: str = _setting("heuristic", _bot)
    evaluate_rounds: int = _setting(4000, whole, 0)
    """Rounds in each evaluation, shared among the games."""

    def __post_init__(self) -> None:
        with located("", InvalidConfig):
            for each in dataclasses.fields(self):
                value = each.metadata["read"](getattr(self, each.name), each.name)
                object.__setattr__(self, each.name, value)
        if self.tables * self.steps > _MOST_DECISIONS:
            raise InvalidConfig("tables times steps may be at most 1,048,576: lower one of them")
        with located("", InvalidConfig):
            for rules in self.fixed_rules:
                read_version(rules, self.observation_version or None)
            if self.features and self.observation_version:
                raise InvalidConfig("features stands in place of observation_version: give one")
            _ = self.features_read

    @property
    def on_gpu(self) -> bool:
        """Whether the network is on a GPU."""
        return self.device.lower() != "cpu"

    @property
    def tables_played(self) -> int:
        """What `tables` comes to."""
        return self.tables or (min(_MOST_DECISIONS // self.steps, 65_536) if self.on_gpu else 1024)

    @property
    def fixed_rules(self) -> tuple[Rules, ...]:
        """The rules that the tables play, apart from random mixes."""
        return tuple(dict.fromkeys(game.played for game in self.games if game.played))

    @property
    def version_read(self) -> int:
        """The version of the observation that the network reads, or 0 if it reads `features`."""
        if self.observation_version or self.features:
            return self.observation_version
        if not self.start_from and not all(game.played for game in self.games):
            return NEWEST
        return max(map(read_version, self.fixed_rules), default=1)

    @property
    def features_read(self) -> tuple[str, ...]:
        """The names that `features` come to in these games."""
        games = [game.rules for game in self.games if isinstance(game.rules, Rules)]
        return read_features(self.features, *games or [Rules()]) if self.features else ()

    def observer(self, rules: Rules) -> Observer:
        """What the network is shown of `rules`."""
        return observer_for(rules, self.version_read or None, self.features_read or None)

    def checked(self) -> Self:
        """The config as a run stores it, if its settings suit one another.

        That is not asked earlier, since a file may leave its games or its network to the command.
        """
        if self.features and not self.network:
            raise InvalidConfig(
                "features are for a network of your own, and ours reads a version of the "
                "observation: give --network, or leave features out"
            )
        if self.partners and not any(not g.played or g.played.teams for g in self.games):
            raise InvalidConfig(
                "partners need a game with teams, such as block-partnership or dominican"
            )
        adam, muon = self.rates
        return self.replace(features=self.features_read, learning_rate=adam, muon_rate=muon)

    @property
    def rates(self) -> tuple[float, float]:
        """Adam's and Muon's. A new network's usual rates would undo what a trained one knows."""
        adam, muon = (0.00075, 0.003) if self.start_from else (0.003, 0.012)
        return (
            adam if self.learning_rate is None else self.learning_rate,
            muon if self.muon_rate is None else self.muon_rate,
        )

    @property
    def objectives(self) -> tuple[str, ...]:
        """What the value learns to predict."""
        return tuple(sorted({"equity" if game.matches else "points" for game in self.games}))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Settings by name. `rules` and `matches` are short for `games` with one entry."""
        with located("", InvalidConfig):
            names = [each.name for each in dataclasses.fields(cls)]
            fields = fields_of(data, (*names, "rules", "matches", "format", "stages"))
            fields.pop("stages", None)  # a run's `config.json` tells how it went on
            check_format(fields.pop("format", FORMAT), FORMAT)
            if game := {name: fields.pop(name) for name in ("rules", "matches") if name in fields}:
                if "games" in fields:
                    raise InvalidConfig("give rules and matches inside games, or leave games out")
                fields["games"] = [TrainingGame(**game)]
            return cls(**fields)

    @classmethod
    def from_file(cls, path: PathLike, **settings: Any) -> Self:
        """Settings from a TOML or JSON file, or from the name of a config that is shipped.

        `settings` override the file's. Only they may name code.
        """
        if isinstance(path, str) and path.replace("-", "_").isidentifier():
            files = sorted((shipped("configs") / "training").glob("*.toml"))
            with located("", InvalidConfig):
                path = {f.stem: f for f in files}[one_of(path, [f.stem for f in files], "config")]
        data = read_data(path, InvalidConfig)
        with located(path):
            config = cls.from_dict(data)
            config.refuse_code(but=settings)
        return config.replace(**settings)

    def refuse_code(self, but: Collection[str] = ()) -> None:
        """Refuse any `module:factory` that came from a file, `but` for the settings named."""
        for name in sorted(MAY_NAME_CODE.difference(map(fold, but))):
            option = "--network " if name == "network" else f"--with {name}="
            specs = getattr(self, name)
            for spec in specs if isinstance(specs, tuple | dict) else [specs]:
                if isinstance(spec, str) and is_code(spec):
                    raise InvalidConfig(
                        f"{name} names the code {short_repr(spec)}, and files may not run code: "
                        f"if you trust it, pass it yourself, as in {option}..."
                    )

    def replace(self, **settings: Any) -> Self:
        """This config with some settings changed."""
        with located("", InvalidConfig):
            names = [each.name for each in dataclasses.fields(self)]
            return dataclasses.replace(self, **fields_of(settings, names))

    def to_dict(self) -> dict[str, Any]:
        """Every setting by name, ready for JSON."""
        games = [
            {
                "rules": game.rules.to_dict() if isinstance(game.rules, Rules) else game.rules,
                "matches": game.matches,
                "weight": game.weight,
            }
            for game in self.games
        ]
        named = {"games": games, "network": name_of_network(self.network)}
        return {"format": FORMAT, **vars(self), **named}
