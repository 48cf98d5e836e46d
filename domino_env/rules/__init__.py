"""The game as data: the table of options, `Rules` and its presets, tiles and moves."""

from domino_env.rules.rules import Rules

__all__ = ["Rules"]
