"""A bot as a package of ES modules: those in `runtime/js`, and the data that is written here."""

import base64
import hashlib
import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from domino_env._util.files import PathLike, shipped
from domino_env._util.validation import short_repr
from domino_env._util.version import __version__
from domino_env.bots.loading import BotSpec, load_bot
from domino_env.bots.network import NetworkBot
from domino_env.bots.protocol import Player
from domino_env.errors import InvalidBot
from domino_env.export.checking import (
    POSITIONS,
    SEARCHED_POSITIONS,
    STAMP,
    Exported,
    Files,
    check_moves,
    difference,
    filled_in,
    has_room,
    run_in_node,
    sample_views,
    stamped,
    write_files,
)
from domino_env.export.constants import CODES, constants, rules_type, union
from domino_env.export.lineup import Entrant, Lineup, Repertoire, default_name
from domino_env.export.memory import KEPT_EQUITIES, Segment
from domino_env.game.view import PlayerView, known_in
from domino_env.networks.files import BotFile, Flat
from domino_env.networks.network import Known
from domino_env.networks.onnx import defining_fields
from domino_env.networks.router import Router
from domino_env.rules.options import MAX_PIP, OPTIONS
from domino_env.rules.rules import Rules, RulesLike, as_rules, preset_tables

NETWORK_FILE = re.compile(r"network-[0-9a-f]{16}\.bin")
_DATA = ("constants.mjs", "weights.mjs", "binary.mjs")

_CHECK = """
import { choose, evaluate, legalMoves, load } from "./bot.mjs";
globalThis.fetch = async (url) => new Response(readFileSync(url));
async function answer({ position, bot }) {
  await load(position.rules, bot ? { bot } : {});
  if (!bot) return evaluate(position);
  return { moves: legalMoves(position), move: choose(position, { bot, seed: 1, temperature: 0 }) };
}
"""


def export_js(
    bot: BotSpec,
    out: PathLike,
    rules: RulesLike | Sequence[RulesLike] | None = None,
    *,
    name: str | None = None,
    others: Mapping[str, BotSpec] | None = None,
) -> Exported:
    """Write a package whose `bot.mjs` has the game and plays as `bot` does, in browsers and Node.

    With `rules`, one game or a list of them, it holds only the networks that play those. Without
    them a trained bot plays its own games, and a built-in bot every game. The package offers any
    `others` by their names, and `bot` by `name` as well as by default.
    """
    has_room(Path(out), "bot.mjs")
    package = Package(by_name(bot, name, others or {}), read_games(rules))
    return write_files(Path(out), package.files, package.check, package.games)


class Package:
    """The files of a package of `bots` for `games`, by name.

    One `for_table` can always analyse, and has each network in a file of its own, to `load`.
    """

    def __init__(
        self, bots: Mapping[str, Player], games: Sequence[Rules], *, for_table: bool = False
    ) -> None:
        self.lineup = lineup = Lineup(bots, games, with_expert=for_table, equities=KEPT_EQUITIES)
        fitting = {each: games or _games_that_fit(lineup.repertoires.get(each)) for each in bots}
        self._tried = {each: [g for g in fitting[each] if lineup.plays(each, g)] for each in bots}
        self.games = {each: lineup.games_of(each) for each in bots}
        self._for_table, self._file_names = for_table, dict[BotFile, str]()
        self.files: Files = {}
        binary = base64.b64encode(shipped("export/built/web.wasm").read_bytes()).decode()
        data = constants(), _bots(lineup, self._tried, self._place), {"BINARY": binary}
        texts = dict(zip(_DATA, map(module_of, data), strict=True))
        blanks = _blanks(lineup, self._tried[lineup.name][0])
        for path in sorted(shipped("runtime/js").iterdir()):
            texts[path.name] = filled_in(path.read_text("utf-8"), blanks)
        self.files |= {name: stamped(name, text) for name, text in texts.items()}
        self.files["package.json"] = json.dumps(_manifest(), indent=2) + "\n"

    def file_for(self, rules: Rules) -> str | None:
        """The file of the default bot's network for `rules`, if that has one."""
        repertoire = self.lineup.repertoires.get(self.lineup.name)
        route = repertoire.router.route_for(rules) if repertoire else None
        return self._file_names.get(route.network) if route else None

    def check(self) -> tuple[int, float]:
        """Compare the files with Python. Return how many positions, and the largest difference."""
        checked = [_check_bot(self.files, self.lineup, *each) for each in self._tried.items()]
        return sum(count for count, _ in checked), max(largest for _, largest in checked)

    def _place(self, network: BotFile) -> dict[str, Any]:
        segment = self.lineup.place(network)
        if not self._for_table:
            return _segment(segment)
        name = f"network-{hashlib.sha256(segment.data).hexdigest()[:16]}.bin"
        self.files[name], self._file_names[network] = segment.data, name
        return {"address": segment.address, "file": name, "size": len(segment.data)}


def read_games(rules: RulesLike | Sequence[RulesLike] | None) -> list[Rules]:
    """One game, several or none, as a list."""
    listed = rules if isinstance(rules, list | tuple) else [] if rules is None else [rules]
    return list(dict.fromkeys(map(as_rules, listed)))  # type: ignore[arg-type]


def by_name(bot: BotSpec, name: str | None, others: Mapping[str, BotSpec]) -> dict[str, Player]:
    """The bots of an export, the default one first."""
    first = load_bot(bot)
    name = default_name(first) if name is None else name
    for each in (name, *others):
        if not (isinstance(each, str) and re.fullmatch(r"[^\W_][\w -]*", each)):
            raise InvalidBot(f"{short_repr(each)} is no name for a bot: use letters, digits and -")
    if name in others:
        raise InvalidBot(f"two bots are called {name!r}: give one another name, as in other=BOT")
    return {name: first} | {each: load_bot(spec) for each, spec in others.items()}


def _games_that_fit(repertoire: Repertoire | None) -> list[Rules]:
    """Rules that between them try all that a bot plays. The first is its usual game."""
    if repertoire and repertoire.games:
        return list(repertoire.games)
    presets = [Rules.preset(name) for name in sorted(Rules.presets(), key=len)]
    tables = [each for name in ("draw", "cross") for each in preset_tables(name).values()]
    sets = [
        Rules(max_pip=max_pip, hand_size=max_pip, layout=layout)
        for max_pip in range(2, MAX_PIP + 1)
        for layout in ("line", "spinner")
    ]
    known = dict.fromkeys([*presets, *tables, *sets])
    if games := [rules for rules in known if not repertoire or repertoire.plays(rules)]:
        return games
    raise InvalidBot("the bot fits no preset: name its rules")


def _bots(
    lineup: Lineup, games: Mapping[str, list[Rules]], place: Callable[[BotFile], dict[str, Any]]
) -> dict[str, Any]:
    """The exports of `weights.mjs`. Each network is there once, whichever bots play it."""
    networks: dict[BotFile, dict[str, Any]] = {}
    tables: list[dict[str, Any]] = []

    def number(network: BotFile) -> int:
        if network not in networks:
            networks[network] = {"objectives": network.objectives} | place(network)
        return list(networks).index(network)

    def routes(repertoire: Repertoire, game: Rules | None = None) -> dict[str, Any]:
        """The whole table, in which the networks that its games do not need are left out."""
        router, only = repertoire
        needed = {rules: (router.route_for(rules) or router.routes[0]).network for rules in only}
        rows = [
            {"network": number(network) if not only or network in needed.values() else None}
            | {"games": [each.to_dict() for each in games], "layout": layout, "version": version}
            for network, games, layout, version, _ in router.routes
        ]
        if (table := {"routes": rows, "houseRules": sorted(router.house_rules)}) not in tables:
            tables.append(table)
        is_sized = game and not only and isinstance(router.general.architecture, Flat)
        return {
            "table": tables.index(table),
            "games": [[defining_fields(rules), number(needed[rules])] for rules in only],
            "shape": game and is_sized and {"max_pip": game.max_pip, "actions": game.action_count},
        }

    routers = {
        name: routes(each, games[name][0] if name in games else None)
        for name, each in lineup.repertoires.items()
    }
    room = lineup.analysis_workspace()
    exports = {
        "EXPORTED": lineup.name,
        "BOTS": {name: _player(each, routers.get(name)) for name, each in lineup.players.items()},
        "NETWORK": _player(lineup.raw_network(), routers.get(lineup.name)),
        "ANALYSIS": room
        and lineup.analyst
        and {"workspace": _segment(room), "router": routes(lineup.analyst)},
        "NETWORKS": list(networks.values()),
        "TABLES": tables,
    }
    return exports | {"PAGES": lineup.memory.pages}


def _player(player: Entrant, router: dict[str, Any] | None) -> dict[str, Any]:
    fields = {name: value for name, value in player._asdict().items() if value is not None}
    return fields | {"workspace": _segment(player.workspace), "router": router}


def _segment(segment: Segment) -> dict[str, Any]:
    return {"address": segment.address, "data": base64.b64encode(segment.data).decode()}


def module_of(exports: dict[str, Any]) -> str:
    """An ES module of constants."""
    return "".join(f"export const {name} = {json.dumps(each)};\n" for name, each in exports.items())


def _blanks(lineup: Lineup, game: Rules) -> dict[str, str]:
    """What the files of `runtime/js` leave to be filled in."""
    return {
        "options": rules_type(),
        "codes": union(CODES),
        "presets": union(Rules.presets()),
        "bots": union(lineup.players),
        "names": ", ".join(f"`{name}`" for name in lineup.players if name != lineup.name),
        "exported": f"`{lineup.name}`",
        "bot": json.dumps("master" if lineup.name == "expert" else lineup.name),
        "rules": json.dumps(_shortest(game)),
    }


def _shortest(rules: Rules) -> object:
    """`rules` as a person would write them."""
    for name in Rules.presets():
        if preset_tables(name).get(rules.players) == rules:
            return {"preset": name, "players": rules.players}
    return {
        name: value for name, value in rules.to_dict().items() if value != OPTIONS[name].default
    }


def _manifest() -> dict[str, Any]:
    return {
        "name": "domino-env-bot",
        "version": __version__,
        "description": f"Dominoes and its bots. {STAMP}",
        "type": "module",
        "main": "./bot.mjs",
        "types": "./bot.d.mts",
        "exports": {".": {"types": "./bot.d.mts", "default": "./bot.mjs"}, "./*": "./*"},
        "engines": {"node": ">=18"},
    }


def _check_bot(files: Files, lineup: Lineup, name: str, games: list[Rules]) -> tuple[int, float]:
    """The default bot's network is checked by its outputs, and any other bot by its moves."""
    repertoire = lineup.repertoires.get(name) if name == lineup.name else None
    count = (
        POSITIONS
        if name == lineup.name or not lineup.players[name].searches
        else SEARCHED_POSITIONS
    )
    views = [view for game in games for view in sample_views(game, math.ceil(count / len(games)))]
    questions = [
        {"position": view.to_dict(), "bot": None if repertoire else name} for view in views
    ]
    answers, largest = run_in_node(files, _CHECK, questions), 0.0
    for view, answer in zip(views, answers, strict=True):
        if answer["moves"] != list(map(str, view.legal_moves())):
            raise InvalidBot(f"the export's legal moves differ from the engine's in {view}")
        if repertoire:
            got = [*answer["logits"], answer["value"] or 0]
            largest = max(largest, difference(got, _outputs(repertoire.router, view), "outputs"))
    if not repertoire:
        chosen = [str(lineup.python_move(name, view, 1)) for view in views]
        check_moves([answer["move"] for answer in answers], chosen)
    return len(views), largest


def _outputs(router: Router, view: PlayerView) -> list[float]:
    """The logits and the value that `evaluate` should give, with 0 where there is no value."""
    network = router.player_of(view.rules)
    (tables, hand), objectives = known_in(view), network.objectives
    known = Known(view.rules.max_pip, tables, hand[None], view.action_mask()[None])
    logits, (value,) = network.evaluate_known(view.rules, known)
    if view.rules.target and objectives and "win" not in objectives:
        value = NetworkBot(router, "").value(view)
    elif objectives == ("equity",):
        value = 0
    return [*logits[0, list(map(view.action, view.legal_moves()))], value]
