"""`start_from`: the weights that a run begins with."""

from torch import nn

from domino_env._util.validation import located
from domino_env.bots.loading import load_bot
from domino_env.errors import InvalidConfig
from domino_env.export.modules import tensors_of
from domino_env.learn.config import TrainingConfig
from domino_env.learn.runs import RunFolder
from domino_env.learn.symmetric import SymmetricNetwork
from domino_env.networks.files import BotFile
from domino_env.networks.router import router_of
from domino_env.networks.symmetric import Symmetric


def sized_to_start(config: TrainingConfig) -> TrainingConfig:
    """`config` with the size of the symmetric bot that it starts from, if it does."""
    if config.network or not config.start_from:
        return config
    shape = _symmetric_bot(config).architecture
    version = max(shape.observation_version, config.version_read)
    return config.replace(**vars(shape) | {"observation_version": version})


def first_weights(config: TrainingConfig, module: nn.Module) -> None:
    """Give `module` the weights of a symmetric bot, or of an earlier run of a user's network."""
    if isinstance(module, SymmetricNetwork) and not config.network:
        module.load_weights(_symmetric_bot(config).weights)
        return
    with located("start_from", InvalidConfig):
        earlier = RunFolder(config.start_from)
        if not earlier.checkpoint.is_file():
            raise InvalidConfig(
                f"{config.start_from} has no checkpoint: with a network of your own, name the "
                "folder of an earlier run of it, or load its weights in its __init__"
            )
        checkpoint = earlier.read()
        if checkpoint.config.features_read != config.features_read:
            raise InvalidConfig(f"{config.start_from} read other features: give this run the same")
        checkpoint.fill({f"weights.{name}": each for name, each in tensors_of(module).items()})


def _symmetric_bot(config: TrainingConfig) -> BotFile:
    with located("start_from", InvalidConfig):
        router = router_of(load_bot(config.start_from))
        if not router or not isinstance(router.general.architecture, Symmetric):
            raise InvalidConfig(f"{config.start_from} is not a symmetric network")
        return router.network_for(game.played for game in config.games)
