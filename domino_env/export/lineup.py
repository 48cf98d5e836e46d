"""The bots of an export: the games that they are for, and their places in a module's memory."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from domino_env._engine.moves import decode
from domino_env._engine.rng import streams
from domino_env.bots.builtin import STRATEGIES, CompiledBot, expert_router
from domino_env.bots.equity import EQUITY
from domino_env.bots.heuristics import pick_one
from domino_env.bots.loading import BUILT_IN, load_bot, own_game
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Player
from domino_env.bots.search import analysis
from domino_env.bots.search.evaluator import LANES, Evaluator
from domino_env.bots.search.workspace import mix_in_view, new_workspace
from domino_env.bots.searchers import MasterBot, SearchBot
from domino_env.errors import InvalidBot, InvalidRules
from domino_env.export import memory
from domino_env.export.memory import FlatNetwork, Head, Memory, Segment
from domino_env.game.view import PlayerView, known_in, options_in, past_in
from domino_env.networks.files import BotFile, Flat
from domino_env.networks.forward import INPUTS, new_space
from domino_env.networks.router import Router, router_of
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS
from domino_env.rules.rules import Rules, RulesLike, as_rules, nearest_preset, preset_tables
from domino_env.rules.tiles import Move

TRAINED = "trained"  # a user's bot is named by its path, which an export should not give away


class Entrant(NamedTuple):
    """A bot as `runtime.players.weigh` takes it, less the network for the game."""

    kind: int
    setting: int
    workspace: Segment
    temperature: float | None = None  # only a network has one

    @property
    def searches(self) -> bool:
        return self.kind in (memory.SEARCH, memory.MASTER)


class Repertoire(NamedTuple):
    """A bot's networks. With any `games` it holds only the networks that play those."""

    router: Router
    games: dict[Rules, BotFile]

    def plays(self, rules: Rules) -> bool:
        return rules in self.games if self.games else not self.router.misfit(rules)


class Lineup:
    """The exported `bots`, the first being the default, and the built-in ones that they bring.

    Their networks are for `games`. Without any, each bot keeps to the games that it was made for.
    """

    def __init__(
        self,
        bots: Mapping[str, Player],
        games: Sequence[Rules],
        *,
        with_expert: bool = False,
        equities: int = 1,
    ) -> None:
        for bot in bots.values():
            if reason := _why_not_exportable(bot):
                raise InvalidBot(f"{bot.name} {reason}")
        self.memory = Memory()
        self._workspaces: dict[int, Segment] = {}
        self._equity = np.zeros(equities, EQUITY)
        self._evaluator: Evaluator | None = None
        self.name, self._games = next(iter(bots)), games
        self.has_expert = with_expert or any(map(_is_expert, bots.values()))
        others = [*STRATEGIES, "search", *("expert", "master") * self.has_expert]
        self._bots = {name: load_bot(name) for name in others} | dict(bots)
        guides = {name: _guide(bot) for name, bot in self._bots.items()}
        self.repertoires = {name: _repertoire(it, games) for name, it in guides.items() if it}
        for game in games:
            if not any(self.plays(name, game) for name in bots):
                bots[self.name].check_fit(game)
        self.players = {name: self._player(bot) for name, bot in self._bots.items()}
        self.analyst = _repertoire(load_bot("expert"), games) if self.has_expert else None

    def plays(self, name: str, rules: Rules) -> bool:
        """Whether the export's bot of this name plays `rules`."""
        return name not in self.repertoires or self.repertoires[name].plays(rules)

    def games_of(self, name: str) -> tuple[Rules, ...]:
        """The games that the export is for, as one bot plays it. With none it is for all."""
        return tuple(self.repertoires[name].games if name in self.repertoires else self._games)

    def python_move(self, name: str, view: PlayerView, seed: int) -> Move:
        """The move that a call with `seed` should get from a bot, at no temperature."""
        bot, (kind, setting, *_) = self._bots[name], self.players[name]
        if kind == memory.STRATEGY:
            return strategy_move(setting, view, seed)
        if isinstance(bot, MasterBot):
            return MasterBot(seed, setting, bot.guide).choose(view)
        if kind == memory.SEARCH:
            return SearchBot(seed, setting).choose(view)
        router = self.repertoires[name].router
        return NetworkBot(router, name, takes_wins=bool(setting)).choose(view)

    def raw_network(self, bot: Player | None = None) -> Entrant:
        """The entrant whose logits are the network's own, of `bot` or else of the default one."""
        router = router_of(_guide(bot or self._bots[self.name]))
        is_flat = router and isinstance(router.general.architecture, Flat)
        return Entrant(memory.FLAT if is_flat else memory.SYMMETRIC, 0, self._workspace(1))

    def analysis_workspace(self) -> Segment | None:
        """The room that `analyse` needs, if the export has the network that it uses."""
        return self._workspace(analysis.ROLLOUTS) if self.has_expert else None

    def place(self, network: BotFile) -> Segment:
        """Lay a network out in memory."""
        shape, version = network.architecture, network.shown
        if isinstance(shape, Flat):
            policy, value = (_head(network, name, it[1:]) for name, it in shape.widths().items())
            space = np.zeros((2, max(*policy.widths, *value.widths)), np.float32)
            uses_tanh = shape.activation == "tanh"
            flat = FlatNetwork(version, network.reads_score, uses_tanh, policy, value, space)
            return self.memory.lay_out(flat, *policy, *value)
        layers = network.layers
        self._evaluator = self._evaluator or memory.largest_evaluator(layers, version)
        space = new_space(layers, MAX_PIP + 1, LANES)  # the networks share the rest of the room
        units = ("points" in network.objectives) | ("equity" in network.objectives) << 1
        evaluator = self._evaluator._replace(
            layers=layers,
            at=INPUTS[version],
            reads_score=network.reads_score,
            has_value=units,
            space=space,
        )
        return self.memory.lay_out(evaluator, *layers)

    def _player(self, bot: Player) -> Entrant:
        if bot.strategy is not None:
            return Entrant(memory.STRATEGY, bot.strategy, self._workspace(1))
        if isinstance(bot, SearchBot):
            kind = memory.MASTER if isinstance(bot, MasterBot) else memory.SEARCH
            return Entrant(kind, bot.rollouts, self._workspace(bot.rollouts))
        assert isinstance(bot, NetworkBot)
        return self.raw_network(bot)._replace(
            setting=int(bot.takes_wins), temperature=bot.temperature
        )

    def _workspace(self, rollouts: int) -> Segment:
        if rollouts not in self._workspaces:
            workspace = new_workspace(MAX_PLAYERS, rollouts, self._equity)
            self._workspaces[rollouts] = self.memory.lay_out(workspace)
        return self._workspaces[rollouts]


def default_name(bot: Player) -> str:
    """What an export calls a bot that was given no name."""
    return bot.name if bot.name in BUILT_IN else TRAINED


def is_built_in(bot: Player) -> bool:
    """Whether an export of `expert` has all that `bot` needs."""
    return not _why_not_exportable(bot) and (not _guide(bot) or _is_expert(bot))


def game_for(bot: Player, rules: RulesLike | None) -> Rules:
    """The game to export for: `rules`, or else the bot's own, or else the draw game."""
    return own_game([bot]) if rules is None else as_rules(rules)


def own_games(bot: Player) -> tuple[Rules, ...]:
    """The games that a trained bot was made for. One that is for every game has none."""
    network: Any = getattr(_guide(bot), "network", None)
    with suppress(AttributeError, LookupError, TypeError):
        if any(isinstance(game["rules"], str) for game in network.training["config"]["games"]):
            return ()  # it trained on random mixes too
    return (own_game([bot]), *network.rules) if network and bot.own_rules else ()


def games_with(bot: Player, fields: Mapping[str, Any]) -> list[Rules]:
    """Each game that `bot` is for, with `fields` changed, if that makes a game that it fits."""
    presets = sorted(Rules.presets(), key=len)
    games = []
    for game in own_games(bot) or (it for name in presets for it in preset_tables(name).values()):
        preset, differing = nearest_preset(game)  # so that `players` brings its own hand size
        kept = {name: getattr(game, name) for name in ("players", *differing) if name != "target"}
        with suppress(InvalidRules, InvalidBot):
            bot.check_fit(changed := as_rules(preset, **kept | dict(fields)))
            games.append(changed)
    with suppress(InvalidRules, InvalidBot) if games else nullcontext():  # else it names the cause
        bot.check_fit(usual := own_game([bot], **fields))
        games.insert(0, usual)
    return games


def _guide(bot: Player) -> NetworkBot | None:
    """The bot whose networks `bot` needs, if it needs any."""
    guide = bot.guide if isinstance(bot, MasterBot) else bot
    return guide if isinstance(guide, NetworkBot) else None


def _is_expert(bot: Player) -> bool:
    return router_of(_guide(bot)) is expert_router()


def _why_not_exportable(bot: Player) -> str | None:
    """Why the compiled engine cannot play as `bot` does, if it cannot."""
    teach = "teach it to a built-in network with train --teacher"
    if bot.blank_memory is not None:
        return (
            "has a memory, and this format answers each position by itself: export a torch module "
            "with an initial_state as ONNX, which carries its state"
        )
    if type(bot) not in (NetworkBot, CompiledBot, SearchBot, MasterBot):
        return (
            "is Python code, which cannot be exported: export a built-in or a trained bot, "
            f"{teach}, or use the bot or serve command"
        )
    if isinstance(bot, MasterBot) and bot.model:
        return "has a model of the other sides, which only Python can ask: leave model out"
    if (guide := _guide(bot)) and not router_of(guide):
        return (
            "is already an export, or a network of your own design: use the bot file that it came "
            f"from, {teach}, or run it as ONNX"
        )
    return None


def _repertoire(guide: NetworkBot, games: Sequence[Rules]) -> Repertoire:
    router = router_of(guide)
    assert router
    fitting = [game for game in games or own_games(guide) if not router.misfit(game)]
    if games and not fitting:
        guide.check_fit(games[0])
    if fitting and len(router.routes) == 1:  # a trained bot is a specialist, as those of `expert`
        route = router.routes[0]._replace(games=tuple(fitting))
        router = Router([route], expert_router().house_rules)
    return Repertoire(router, {game: router.player_of(game) for game in fitting})


def strategy_move(strategy: int, view: PlayerView, seed: int) -> Move:
    """An export is seeded anew for each move, so it stirs the position into the seed."""
    (tables, hand), rng = known_in(view), streams(seed, 1)
    mix_in_view(hand, past_in(view), rng)
    move = pick_one(strategy, tables, hand, options_in(view).astype(np.int16), rng)
    return decode(view.rules.players, move)


def _head(network: BotFile, name: str, widths: tuple[int, ...]) -> Head:
    parts = [
        network.weights[f"{name}.{layer}.{part}"].T.ravel()
        for layer in range(len(widths))
        for part in ("weight", "bias")
    ]
    return Head(np.array(widths, np.int32), np.concatenate(parts))
