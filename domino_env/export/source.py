"""The weights behind a bot that is to be exported."""

from domino_env._networks.router import SpecialistRouter, router_of
from domino_env.bots.base import name_of
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot
from domino_env.errors import InvalidBot
from domino_env.rules import Rules


def read_source(spec: BotSpec, rules: Rules | None) -> tuple[NetworkBot, SpecialistRouter]:
    """The bot, and its networks. With `rules`, only the one that plays them."""
    bot = load_bot(spec)
    if not isinstance(bot, NetworkBot):
        raise InvalidBot(
            f"{name_of(bot)} is not a plain network, which is all that ONNX holds: export expert "
            "or a trained bot, or use --format js or wasm for any built-in bot"
        )
    if not (router := router_of(bot)):
        raise InvalidBot(
            f"{bot.name} is already an export, or a network of your own design: use the bot file "
            "that it came from, or run it as ONNX"
        )
    if rules is None:
        return bot, router
    bot.check_fit(rules)
    return bot, SpecialistRouter(router.network_for([rules]))
