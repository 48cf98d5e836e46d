"""`load_bot`: from a name, a path, `module:factory` or a table of weights to a bot."""

import importlib
import inspect
import operator
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, Protocol, overload

from domino_env._util.files import PathLike
from domino_env._util.parsing import parse
from domino_env._util.processes import Processes, can_fork
from domino_env._util.validation import fields_of, located, one_of, short_repr, whole
from domino_env.bots.adapters import METHODS, adapt
from domino_env.bots.builtin import STRATEGIES, CompiledBot, load_expert, load_expert_v1
from domino_env.bots.mixtures import Mixture, members_of, read_shares
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import FAULTS, Bot, Player, described, name_of
from domino_env.bots.searchers import MasterBot, SearchBot
from domino_env.errors import DominoError, InvalidBot, InvalidRules
from domino_env.game.view import PlayerView
from domino_env.networks.files import BotFile
from domino_env.rules.rules import Rules, as_rules, name_of_game, nearest_preset, varied

BOT_FILE_NAME = "bot.safetensors"
ONNX_FILE_NAME = "bot.onnx"  # in its place, from a run of a user's own network


class BatchBot(Protocol):
    """A player of many positions at once. It may name its `features` or `observation_version`."""

    def choose_batch(self, *arrays: Any, **named: Any) -> Any:
        """A legal action for each row of `observations` and `masks`, and any new `states`."""


class SlowBot(Protocol):
    """A player whose calls can overlap."""

    def choose_many(self, views: list[PlayerView]) -> Sequence[object]:
        """A move for each view."""


class Starter(Protocol):
    """A bot with a memory."""

    def start(self, rules: Rules, seat: int) -> Bot:
        """A new player for that seat and one episode."""


BotSpec = Bot | BatchBot | SlowBot | Starter | PathLike | Mapping[Any, float]
Maker = Callable[..., Player]

_OPTIONS = re.compile(r"(.+):([^:=/\\]+=[^:/\\]*)")
_OPTIONS_OF_NAME = re.compile(r"([\w\s-]+):([^:=/\\]+=.*)")  # whose values may be paths or bots
_NEXT_OPTION = re.compile(r",(?=[\w\s-]+=)")
_FACTORY = re.compile(r"([^\W\d][\w.]+|[^\W\d]):([^\W\d][\w.]*)")


def _compiled(name: str) -> Maker:
    return lambda seed: CompiledBot(name, seed)


def _master(
    seed: int | None,
    rollouts: int = 8000,
    network: BotSpec = "expert",
    model: BotSpec | None = None,
) -> Player:
    others = None if model is None else load_bot(model, seed)
    return MasterBot(seed, rollouts, load_bot(network, 0), others)


# Each maker takes the seed, and then the bot's options by name.
BUILT_IN: dict[str, Maker] = {name: _compiled(name) for name in STRATEGIES}
BUILT_IN |= {"search": SearchBot, "expert": load_expert, "master": _master}
BUILT_IN |= {"expert-v1": load_expert_v1}


@overload
def load_bot(
    spec: Literal["expert", "expert-v1"] | os.PathLike[str], seed: int | None = None, **options: Any
) -> NetworkBot: ...
@overload
def load_bot(spec: BotSpec, seed: int | None = None, **options: Any) -> Player: ...
def load_bot(spec: BotSpec, seed: int | None = None, **options: Any) -> Player:
    """A bot from a built-in name, a bot file, a run folder or `module:factory`.

    Options go in keywords or after a colon, as in `expert:temperature=1`.
    An object of your own gains `choose` if it lacks that, and its answers are checked.
    A table from bots to weights is a mixture, which draws one of them for each episode.
    """
    if not options and (bot := adapt(spec)) is not None:
        return bot
    if (weights := _weights_in(spec)) is not None:
        if options:
            raise InvalidBot("a mixture takes no options: give them to its members")
        return _mixture(weights, seed)
    if not isinstance(spec, str | os.PathLike):
        raise InvalidBot(
            f"{short_repr(spec)} is not a bot: give a name, a path, "
            f"a table of weights, or an object with {METHODS}"
        )
    with located("", InvalidBot):
        seed = None if seed is None else whole(seed, "seed")
        name, written = _split_options(os.fspath(spec))
        options = written | options
        make = _find(name, may_be_built_in=isinstance(spec, str))
        known = list(inspect.signature(make).parameters)[1:]
        if options and not known:
            raise InvalidBot(f"{name} takes no options")
        with located(name):
            options = fields_of(options, known)
        return make(seed, **options)


def spec_name(spec: BotSpec) -> str:
    """What results call a bot, before it is loaded."""
    if isinstance(spec, Mapping):
        return "{" + ", ".join(f"{spec_name(bot)}={weight}" for bot, weight in spec.items()) + "}"
    return os.fspath(spec) if isinstance(spec, str | os.PathLike) else name_of(spec)


def parts_of(spec: BotSpec) -> Iterator[BotSpec]:
    """All that `spec` may load: a mixture's members, or itself and what its options name."""
    inner = spec.specs if isinstance(spec, Mixture) else _weights_in(spec)
    if inner is None:
        yield spec
        inner = [*_split_options(spec)[1].values()] if isinstance(spec, str) else []
    for each in inner:
        yield from parts_of(each)


def is_code(spec: BotSpec) -> bool:
    """Whether loading `spec` might import and call a user's `module:factory`."""
    return any(isinstance(part, str) and _FACTORY.fullmatch(part) for part in parts_of(spec))


def factory_modules(spec: BotSpec) -> list[str]:
    """The module of each `module:factory` that loading `spec` imports."""
    names = (part for part in parts_of(spec) if isinstance(part, str) and not _exists(part))
    return [match[1] for match in map(_FACTORY.fullmatch, names) if match]


def import_named(spec: str) -> Any:
    """What `module:attribute` names. Importing runs the user's code, which may raise anything."""
    # The `domino-env` command, unlike `python -m`, does not look in the current folder.
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module, _, attribute = spec.partition(":")
    return operator.attrgetter(attribute)(importlib.import_module(module))


def _split_options(text: str) -> tuple[str, dict[str, str]]:
    """A bot's name or path, and the options that are written after it."""
    match = _OPTIONS_OF_NAME.fullmatch(text)
    if not (match and match[1].strip().lower() in BUILT_IN):
        match = _OPTIONS.fullmatch(text)
    if not match or _exists(text):
        return text, {}
    pairs = (pair.partition("=") for pair in _NEXT_OPTION.split(match[2]))
    return match[1], {key: value for key, _, value in pairs}


def _weights_in(spec: object) -> Mapping[Any, Any] | None:
    """A mixture's table, which a command gives as JSON or TOML. Any other bot has none."""
    if not isinstance(spec, str) or not spec.lstrip().startswith("{") or _exists(spec):
        return spec if isinstance(spec, Mapping) else None
    with suppress(DominoError):
        return dict(parse(spec))
    with suppress(DominoError):
        return dict(parse(f"weights = {spec}", toml=True)["weights"])
    raise InvalidBot(
        f"{short_repr(spec)} is not a table of weights in JSON or TOML: "
        """quote each path, as in '{expert = 3, "runs/a" = 1}'"""
    )


def _mixture(weights: Mapping[Any, Any], seed: int | None) -> Mixture:
    with located("", InvalidBot):
        shares = read_shares((spec_name(spec), weight) for spec, weight in weights.items())
    bots = [load_bot(spec, seed) for spec in weights]
    return Mixture(spec_name(weights), zip(weights, bots, shares, strict=True))


def _find(name: str, may_be_built_in: bool) -> Maker:
    if may_be_built_in and name.strip().lower() in BUILT_IN:
        return BUILT_IN[name.strip().lower()]
    if may_be_built_in and not _exists(name) and (match := _FACTORY.fullmatch(name)):
        return lambda seed: _from_factory(match[1], match[2], seed)
    if may_be_built_in and not (_exists(name) or Path(name).suffix or len(Path(name).parts) > 1):
        try:
            one_of(name, BUILT_IN, "bot")
        except ValueError as error:
            raise InvalidBot(f"{error}, a bot file, a run folder or module:factory") from None
    return lambda seed, temperature=0.0: _from_path(Path(name), temperature, seed)


def _exists(name: PathLike) -> bool:
    return os.path.exists(name)  # noqa: PTH110 unlike Path.exists, it never raises


def _from_path(path: Path, temperature: float, seed: int | None) -> Player:
    file = path
    if os.path.isdir(path):  # noqa: PTH112
        only_onnx = _exists(path / ONNX_FILE_NAME) and not _exists(path / BOT_FILE_NAME)
        file = path / (ONNX_FILE_NAME if only_onnx else BOT_FILE_NAME)
    if file.suffix.lower() == ".onnx":
        from domino_env.networks.onnx import read_onnx

        return NetworkBot(read_onnx(file), str(path), temperature, seed)
    return NetworkBot(BotFile.read(file), str(path), temperature, seed)


def _from_factory(module: str, attribute: str, seed: int | None) -> Player:
    """Call a user's function or class, with the seed if it takes one."""
    try:
        factory = import_named(f"{module}:{attribute}")
        takes_seed = "seed" in inspect.signature(factory).parameters
        bot = factory(seed=seed) if takes_seed else factory()
    except FAULTS as error:
        problem = described(error)
        raise InvalidBot(f"cannot make a bot from {module}:{attribute}: {problem}") from error
    if (player := adapt(bot)) is None:
        raise InvalidBot(
            f"{module}:{attribute} gave {short_repr(bot)}, which has no {METHODS} method"
        )
    return player


def own_game(bots: Iterable[BotSpec], /, **fields: Any) -> Rules:
    """The game of those `bots` that have one, or else `draw`, with any `fields` changed."""
    owners: dict[Rules, str] = {}
    for spec in bots:
        for name, rules in _games_of(spec):
            owners.setdefault(varied(_with_target(rules), **fields), name)
    if len(owners) > 1:
        (first, one), (second, other), *_ = owners.items()
        raise InvalidRules(
            f"{one} was trained for {_named(first)}, and {other} for {_named(second)}: "
            "name the game with --rules, or rules= in Python"
        )
    return next(iter(owners), None) or as_rules("draw", **fields)


def is_yet_to_run(modules: Iterable[str]) -> bool:
    """Whether a fork could import them afresh. A thread could belong to a module that they use."""
    imported = any(module.partition(".")[0] in sys.modules for module in modules)
    return can_fork() and not imported and threading.active_count() == 1


def _games_of(spec: BotSpec) -> list[tuple[str, Rules]]:
    """The name and the game of each trained bot in `spec`."""

    def look(_: object) -> list[tuple[str, Rules]]:
        members = members_of(load_bot(spec))
        return [(bot.name, rules) for bot in members if (rules := bot.own_rules)]

    if (modules := factory_modules(spec)) and is_yet_to_run(modules):
        # The arena could not fork its workers once a user's module had run in this process.
        with closing(Processes(lambda: look, 1)) as child:
            return next(child.map([None]))
    return look(None)


def _with_target(rules: Rules) -> Rules:
    """Some files keep only the single rounds that the bot trained on, so a preset's is restored."""
    preset, differing = nearest_preset(rules)
    is_preset = rules.target == 0 and differing == ["target"]
    return Rules.preset(preset, rules.players) if is_preset else rules


def _named(rules: Rules) -> str:
    return f"{name_of_game(rules)} with {rules.players} players and a target of {rules.target}"
