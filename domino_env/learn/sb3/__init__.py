"""Training with Stable-Baselines3, and turning its models into bots."""

from domino_env.learn.sb3.conversion import convert
from domino_env.learn.sb3.policy import SymmetricPolicy
from domino_env.learn.sb3.self_play import SelfPlay
from domino_env.learn.sb3.vec_env import DominoesVecEnv

__all__ = ["DominoesVecEnv", "SelfPlay", "SymmetricPolicy", "convert"]
