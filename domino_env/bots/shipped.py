"""The trained bots that come with the package."""

import functools

from domino_env._io.files import shipped
from domino_env._networks.files import BotFile
from domino_env._networks.router import SpecialistRouter
from domino_env.bots.network import NetworkBot

# A specialist still plays better than a general network when only these differ from its own game.
HOUSE_RULES = frozenset({
    "first_lead", "next_lead", "out_score", "blocked_score", "rounding", "target", "misplay",
    "reserve", "double_blank", "blocked_winner", "blocked_tie", "capicua", "pass_bonus",
})  # fmt: skip


def load_expert(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert`."""
    return NetworkBot(_second_router(), "expert", temperature, seed, takes_wins=True)


def load_expert_v1(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The first release's `expert`. It never changes, so that published results stay comparable."""
    return NetworkBot(_first_router(), "expert-v1", temperature, seed)


@functools.cache
def _first_router() -> SpecialistRouter:
    general = BotFile.read(shipped("checkpoints") / "expert.safetensors")
    return SpecialistRouter(general, _networks("expert-*.safetensors"))


@functools.cache
def _second_router() -> SpecialistRouter:
    """The first release's networks play on wherever no later one has taken over."""
    first = _first_router()
    specialists = (*_networks("v2/expert-*.safetensors"), *first.specialists)
    fallbacks = _networks("v2/general-*.safetensors")
    return SpecialistRouter(first.general, specialists, fallbacks, HOUSE_RULES)


def _networks(pattern: str) -> tuple[BotFile, ...]:
    """Those that trained on the fewest games come first."""
    networks = map(BotFile.read, sorted(shipped("checkpoints").glob(pattern)))
    return tuple(sorted(networks, key=lambda network: len(network.rules)))
