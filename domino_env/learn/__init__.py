"""Training. This is the only part of the package that imports torch."""

from domino_env.arena import Exploitation
from domino_env.learn.config import TrainingConfig, TrainingGame
from domino_env.learn.exploitation import exploit
from domino_env.learn.models import NetworkSpec
from domino_env.learn.trainer import resume, train
from domino_env.networks.torch import SymmetricNetwork

__all__ = [
    "Exploitation",
    "NetworkSpec",
    "SymmetricNetwork",
    "TrainingConfig",
    "TrainingGame",
    "exploit",
    "resume",
    "train",
]
