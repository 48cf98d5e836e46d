"""Players: built-in, trained and your own."""

from domino_env.bots.analysis import analyse
from domino_env.bots.base import Bot
from domino_env.bots.equity.matches import match_equity
from domino_env.bots.hidden_hands import beliefs
from domino_env.bots.loading import load_bot
from domino_env.bots.network import NetworkBot
from domino_env.bots.sampling import sample_games

__all__ = ["Bot", "NetworkBot", "analyse", "beliefs", "load_bot", "match_equity", "sample_games"]
