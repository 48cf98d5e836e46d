"""Comparing bots, with statistics that say whether a difference is real."""

from domino_env.arena.comparing import compare
from domino_env.arena.results import Comparison, ComparisonFailed, Pair, Standing

__all__ = ["Comparison", "ComparisonFailed", "Pair", "Standing", "compare"]
