"""The trained bots that come with the package."""

import functools

from domino_env._files import shipped
from domino_env.bots.files import BotFile
from domino_env.bots.network import NetworkBot


@functools.cache
def expert_file() -> BotFile:
    """The network of `expert`, which plays any rules."""
    return BotFile.read(shipped("checkpoints") / "expert.safetensors")


def load_expert(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert`."""
    return NetworkBot(expert_file(), "expert", temperature, seed)
