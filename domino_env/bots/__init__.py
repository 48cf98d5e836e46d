"""Players: built-in, trained and your own."""

from domino_env.bots.analysis import analyse, beliefs
from domino_env.bots.loading import load_bot
from domino_env.bots.matches import match_equity
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Bot
from domino_env.game.sampling import sample_games

__all__ = ["Bot", "NetworkBot", "analyse", "beliefs", "load_bot", "match_equity", "sample_games"]
