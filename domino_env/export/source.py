"""The weights behind a bot that is to be exported."""

from domino_env.bots.files import BotFile
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot
from domino_env.errors import InvalidBot
from domino_env.rules import Rules


def read_source(spec: BotSpec, rules: Rules | None) -> tuple[NetworkBot, BotFile]:
    """The bot, and the network with which it plays `rules`."""
    bot = load_bot(spec)
    if not isinstance(bot, NetworkBot):
        raise InvalidBot(
            f"{getattr(bot, 'name', type(bot).__name__)} is not a plain network, so it cannot be "
            "exported: export expert or a trained bot, or use the bot or serve command"
        )
    if not isinstance(bot.network, BotFile):
        raise InvalidBot(f"{bot.name} is already an export: use the bot file that it came from")
    if rules is not None:
        bot.check_fit(rules)
    return bot, bot.network
