"""Comparing bots, with statistics that say whether a difference is real; and datasets."""

from domino_env.arena.comparison import compare, crossplay
from domino_env.arena.datasets import collect
from domino_env.arena.exploitability import Exploitation, exploit
from domino_env.arena.results import Comparison, ComparisonFailed, CrossPlay, Pair, Standing

__all__ = [
    "Comparison",
    "ComparisonFailed",
    "CrossPlay",
    "Exploitation",
    "Pair",
    "Standing",
    "collect",
    "compare",
    "crossplay",
    "exploit",
]
