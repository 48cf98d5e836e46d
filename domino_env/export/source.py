"""The networks behind a bot that is to be exported, and the games that it is for."""

from contextlib import suppress
from typing import Any

from domino_env.bots.loading import BotSpec, load_bot, own_game
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Bot, name_of, own_rules
from domino_env.errors import InvalidBot
from domino_env.networks.router import Route, Router, router_of
from domino_env.rules.rules import Rules, RulesLike, as_rules


def game_for(bot: Bot, rules: RulesLike | None) -> Rules:
    """The game to export for: `rules`, or else the bot's own, or else the draw game."""
    return own_game([bot]) if rules is None else as_rules(rules)


def own_games(bot: Bot) -> tuple[Rules, ...]:
    """The games that a trained bot was made for. One that is for every game has none."""
    network: Any = getattr(bot, "network", None)
    with suppress(AttributeError, LookupError, TypeError):
        if any(isinstance(game["rules"], str) for game in network.training["config"]["games"]):
            return ()  # it trained on random mixes too
    return (own_game([bot]), *network.rules) if own_rules(bot) else ()


def read_source(spec: BotSpec, rules: Rules | None) -> tuple[NetworkBot, Router]:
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
    return bot, Router([Route(router.player_of(rules))])
