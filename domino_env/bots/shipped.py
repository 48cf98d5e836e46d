"""The trained bots that come with the package."""

import functools

from domino_env._io.files import shipped
from domino_env._networks.files import BotFile
from domino_env._networks.router import SpecialistRouter
from domino_env.bots.network import NetworkBot


@functools.cache
def _expert_router() -> SpecialistRouter:
    folder = shipped("checkpoints")
    specialists = map(BotFile.read, sorted(folder.glob("expert-*.safetensors")))
    narrowest_first = sorted(specialists, key=lambda specialist: len(specialist.rules))
    return SpecialistRouter(BotFile.read(folder / "expert.safetensors"), tuple(narrowest_first))


def load_expert(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert`."""
    return NetworkBot(_expert_router(), "expert", temperature, seed)
