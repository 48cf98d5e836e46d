"""The trained bots that come with the package. A table in `checkpoints/` lists each one's files."""

import functools

from domino_env._util.files import shipped
from domino_env.bots.network import NetworkBot
from domino_env.networks.router import Router


def load_expert(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert`."""
    return NetworkBot(expert_router(), "expert", temperature, seed, takes_wins=True)


def load_expert_v1(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert-v1`. It never changes, so that published results stay comparable."""
    return NetworkBot(_shipped_router("expert-v1"), "expert-v1", temperature, seed)


def expert_router() -> Router:
    """The networks of `expert`."""
    return _shipped_router("expert")


@functools.cache
def _shipped_router(name: str) -> Router:
    return Router.read(shipped("checkpoints") / f"{name}.toml")
