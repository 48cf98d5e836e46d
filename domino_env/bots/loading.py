"""`load_bot`: from a name, a path or `module:factory` to a bot."""

import importlib
import inspect
import operator
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, overload

from domino_env._io.files import PathLike
from domino_env._networks.files import BotFile
from domino_env._values import fields_of, located, one_of, shown, whole
from domino_env.bots.base import FAULTS, BatchBot, Bot, FromBatches, described, is_batch_bot
from domino_env.bots.master import MasterBot
from domino_env.bots.network import NetworkBot
from domino_env.bots.search import SearchBot
from domino_env.bots.shipped import load_expert, load_expert_v1
from domino_env.bots.simple import STRATEGIES, CompiledBot
from domino_env.errors import InvalidBot

BOT_FILE_NAME = "bot.safetensors"
ONNX_FILE_NAME = "bot.onnx"  # in its place, from a run of a user's own network

BotSpec = Bot | BatchBot | PathLike
Maker = Callable[..., Bot]

_OPTIONS = re.compile(r"(.+):([^:=/\\]+=[^:/\\]*)")
_FACTORY = re.compile(r"([^\W\d][\w.]+|[^\W\d]):([^\W\d][\w.]*)")


def _compiled(name: str) -> Maker:
    return lambda seed: CompiledBot(name, seed)


# Each maker takes the seed, and then the bot's options by name.
BUILT_IN: dict[str, Maker] = {name: _compiled(name) for name in STRATEGIES}
BUILT_IN |= {"search": SearchBot, "expert": load_expert, "master": MasterBot}
BUILT_IN |= {"expert-v1": load_expert_v1}


@overload
def load_bot(
    spec: Literal["expert", "expert-v1"] | os.PathLike[str], seed: int | None = None, **options: Any
) -> NetworkBot: ...
@overload
def load_bot(spec: BotSpec, seed: int | None = None, **options: Any) -> Bot: ...
def load_bot(spec: BotSpec, seed: int | None = None, **options: Any) -> Bot:
    """A bot from a built-in name, a bot file, a run folder or `module:factory`.

    Options go in keywords or after a colon, as in `expert:temperature=1`.
    An object with `choose` is returned as it is, and one with only `choose_batch` gains `choose`.
    """
    if not options and (bot := _as_bot(spec)) is not None:
        return bot
    if not isinstance(spec, str | os.PathLike):
        raise InvalidBot(
            f"{shown(spec)} is not a bot: give a name, a path, "
            "or an object with choose or choose_batch"
        )
    with located("", InvalidBot):
        seed = None if seed is None else whole(seed, "seed")
        name = os.fspath(spec)
        if not _exists(name) and (match := _OPTIONS.fullmatch(name)):
            name, pairs = match[1], (pair.partition("=") for pair in match[2].split(","))
            options = {key: value for key, _, value in pairs} | options
        make = _find(name, may_be_built_in=isinstance(spec, str))
        known = list(inspect.signature(make).parameters)[1:]
        if options and not known:
            raise InvalidBot(f"{name} takes no options")
        with located(name):
            options = fields_of(options, known)
        return make(seed, **options)


def is_code(spec: str) -> bool:
    """Whether loading `spec` might import and call a user's `module:factory`."""
    return _FACTORY.fullmatch(spec) is not None


def factory_module(spec: BotSpec) -> str | None:
    """The module that loading `spec` imports, if it is a `module:factory`."""
    match = _FACTORY.fullmatch(spec) if isinstance(spec, str) and not _exists(spec) else None
    return match[1] if match else None


def import_named(spec: str) -> Any:
    """What `module:attribute` names. Importing runs the user's code, which may raise anything."""
    # The `domino-env` command, unlike `python -m`, does not look in the current folder.
    if "" not in sys.path and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    module, _, attribute = spec.partition(":")
    return operator.attrgetter(attribute)(importlib.import_module(module))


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


def _from_path(path: Path, temperature: float, seed: int | None) -> Bot:
    file = path
    if os.path.isdir(path):  # noqa: PTH112
        only_onnx = _exists(path / ONNX_FILE_NAME) and not _exists(path / BOT_FILE_NAME)
        file = path / (ONNX_FILE_NAME if only_onnx else BOT_FILE_NAME)
    if file.suffix.lower() == ".onnx":
        from domino_env._networks.onnx import read_onnx

        return NetworkBot(read_onnx(file), str(path), temperature, seed)
    return NetworkBot(BotFile.read(file), str(path), temperature, seed)


def _from_factory(module: str, attribute: str, seed: int | None) -> Bot:
    """Call a user's function or class, with the seed if it takes one."""
    try:
        factory = import_named(f"{module}:{attribute}")
        takes_seed = "seed" in inspect.signature(factory).parameters
        bot = factory(seed=seed) if takes_seed else factory()
    except FAULTS as error:
        problem = described(error)
        raise InvalidBot(f"cannot make a bot from {module}:{attribute}: {problem}") from error
    if (player := _as_bot(bot)) is None:
        raise InvalidBot(
            f"{module}:{attribute} gave {shown(bot)}, which has no choose or choose_batch method"
        )
    return player


def _as_bot(thing: object) -> Bot | None:
    if isinstance(thing, type):
        return None
    if isinstance(thing, Bot):
        return thing
    return FromBatches(thing) if is_batch_bot(thing) else None
