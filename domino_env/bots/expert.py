"""The trained bots that come with the package."""

import dataclasses
import functools

from domino_env._util.files import shipped
from domino_env.bots.network import NetworkBot
from domino_env.networks.files import BotFile
from domino_env.networks.router import SpecialistRouter

# A specialist still plays better than a general network when only these differ from its own game.
HOUSE_RULES = frozenset({
    "first_lead", "next_lead", "out_score", "blocked_score", "rounding", "target", "misplay",
    "reserve", "double_blank", "blocked_winner", "blocked_tie", "capicua", "pass_bonus",
    "engine_from", "last_double",
})  # fmt: skip


def load_expert(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert`."""
    return NetworkBot(expert_router(), "expert", temperature, seed, takes_wins=True)


def load_expert_v1(seed: int | None, temperature: float = 0.0) -> NetworkBot:
    """The bot `expert-v1`. It never changes, so that published results stay comparable."""
    return NetworkBot(_first_router(), "expert-v1", temperature, seed)


@functools.cache
def _first_router() -> SpecialistRouter:
    general = BotFile.read(shipped("checkpoints") / "expert.safetensors")
    return SpecialistRouter(general, _networks("expert-*.safetensors"))


@functools.cache
def expert_router() -> SpecialistRouter:
    """The networks of `expert-v1` play on wherever no later one has taken over."""
    first = _first_router()
    specialists = (*_networks("expert/expert-*.safetensors"), *first.specialists)
    fallbacks = _networks("expert/general-*.safetensors")
    (general,) = _without_win(first.general)
    return SpecialistRouter(
        general, _without_win(*specialists), _without_win(*fallbacks), HOUSE_RULES
    )


def _without_win(*networks: BotFile) -> tuple[BotFile, ...]:
    """A match's one reward taught these too little: they play better with the score hidden."""
    return tuple(
        dataclasses.replace(each, objectives=("points",)) if "win" in each.objectives else each
        for each in networks
    )


def _networks(pattern: str) -> tuple[BotFile, ...]:
    """Those that trained on the fewest games come first."""
    networks = map(BotFile.read, sorted(shipped("checkpoints").glob(pattern)))
    return tuple(sorted(networks, key=lambda network: len(network.rules)))
