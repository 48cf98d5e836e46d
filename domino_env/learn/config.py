"""`TrainingConfig`: every setting of a run, and how it is read from a file."""

import dataclasses
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from domino_env._io.files import PathLike, read_data, shipped
from domino_env._values import (
    check_format,
    fields_of,
    flag,
    fold,
    listed,
    located,
    one_of,
    real,
    shown,
    whole,
)
from domino_env.bots.loading import is_code
from domino_env.errors import InvalidConfig
from domino_env.rules import Rules, RulesLike, as_rules

FORMAT = 1
PAST = "past"  # among the opponents, it stands for earlier snapshots of the learner
RANDOM = "random"  # as a game's rules, it stands for random mixes of options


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
            if not (isinstance(self.rules, str) and self.rules.strip().lower() == RANDOM):
                object.__setattr__(self, "rules", as_rules(self.rules))
            object.__setattr__(self, "matches", flag(self.matches, "matches"))
            object.__setattr__(self, "weight", real(self.weight, "weight", 1e-6, 1e6))
        if self.matches and isinstance(self.rules, Rules) and self.rules.target == 0:
            raise InvalidConfig("matches need a target above 0")

    @property
    def played(self) -> Rules | None:
        """The rules as the tables play them, unless they are random."""
        if not isinstance(self.rules, Rules):
            return None
        return self.rules if self.matches else self.rules.replace(target=0)


def _setting(default: Any, read: Callable[..., Any], *limits: Any) -> Any:
    return field(default=default, metadata={"read": lambda value, name: read(value, name, *limits)})


def _text(value: object, name: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InvalidConfig(f"{name} must be text, not {shown(value)}")
    return str(value)


def _texts(value: object, name: str) -> tuple[str, ...]:
    items = value.split() if isinstance(value, str) else listed(value, name, 100)
    return tuple(_text(item, f"each of {name}") for item in items)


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
    """Learner processes on this machine. 0 means one a core, up to 8."""
    device: str = _setting("cpu", _text)

    width: int = _setting(32, whole, 1, 1024)
    layers: int = _setting(2, whole, 0, 32)
    start_from: str = _setting("", _text)
    """A symmetric bot whose weights, width and layers the run starts with."""

    opponents: tuple[str, ...] = _setting((), _texts)
    """Bots to play against, besides itself. `past` is its own earlier snapshots."""
    opponent_share: float = _setting(0.25, real, 0, 1)
    """The share of episodes played against `opponents`, if there are any."""

    tables: int = _setting(1024, whole, 1, 65_536)
    """Games that each worker plays at once."""
    steps: int = _setting(16, whole, 8, 1024)
    """Decisions at each table between updates. Forced moves do not count."""
    minibatches: int = _setting(8, whole, 1, 1024)
    learning_rate: float = _setting(3e-3, real)
    """Adam's rate. Both rates fall to 0 over the run."""
    muon_rate: float = _setting(0.012, real)
    """The rate for the hidden layers' matrices. With 0, Adam trains those too."""
    entropy: float = _setting(0.04, real)
    final_entropy: float = _setting(0.004, real)
    gae_lambda: float = _setting(0.7, real, 0, 1)
    clip: float = _setting(0.2, real)
    value_weight: float = _setting(0.5, real)

    save_seconds: float = _setting(30.0, real)
    """The time between checkpoints. Each comes with an evaluation."""
    evaluate_against: str = _setting("heuristic", _text)
    evaluate_rounds: int = _setting(4000, whole, 0)
    """Rounds in each evaluation, shared among the games."""

    def __post_init__(self) -> None:
        with located("", InvalidConfig):
            for each in dataclasses.fields(self):
                value = each.metadata["read"](getattr(self, each.name), each.name)
                object.__setattr__(self, each.name, value)
        if self.tables * self.steps > 2**20:
            raise InvalidConfig("tables times steps may be at most 1,048,576: lower one of them")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Settings by name. `rules` and `matches` are short for `games` with one entry."""
        with located("", InvalidConfig):
            names = [each.name for each in dataclasses.fields(cls)]
            fields = fields_of(data, (*names, "rules", "matches", "format"))
            check_format(fields.pop("format", FORMAT), FORMAT)
            if game := {name: fields.pop(name) for name in ("rules", "matches") if name in fields}:
                if "games" in fields:
                    raise InvalidConfig("give rules and matches inside games, or leave games out")
                fields["games"] = [TrainingGame(**game)]
            return cls(**fields)

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        """Settings from a TOML or JSON file, or from the name of a config that is shipped."""
        if isinstance(path, str) and path.replace("-", "_").isidentifier():
            files = sorted((shipped("configs") / "training").glob("*.toml"))
            with located("", InvalidConfig):
                path = {f.stem: f for f in files}[one_of(path, [f.stem for f in files], "config")]
        data = read_data(path, InvalidConfig)
        with located(path):
            config = cls.from_dict(data)
            config.refuse_code()
            return config

    def refuse_code(self, but: Collection[str] = ()) -> None:
        """Refuse any `module:factory` that came from a file, `but` for the settings named."""
        for name in {"opponents", "start_from", "evaluate_against"}.difference(map(fold, but)):
            specs = getattr(self, name)
            for spec in [specs] if isinstance(specs, str) else specs:
                if is_code(spec):
                    raise InvalidConfig(
                        f"{name} names the code {shown(spec)}, and files may not run code: "
                        f"if you trust it, pass it yourself, as in --with {name}=..."
                    )

    def replace(self, **settings: Any) -> Self:
        """This config with some settings changed."""
        with located("", InvalidConfig):
            names = [each.name for each in dataclasses.fields(self)]
            return dataclasses.replace(self, **fields_of(settings, names))

    def to_dict(self) -> dict[str, Any]:
        """Every setting by name, ready for JSON."""
        settings = dataclasses.asdict(self)
        for game, written in zip(self.games, settings["games"], strict=True):
            if isinstance(game.rules, Rules):
                written["rules"] = game.rules.to_dict()
        return {"format": FORMAT, **settings}
