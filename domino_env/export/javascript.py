"""A bot as a package of ES modules: those in `runtime/js`, and the data that is written here."""

import base64
import dataclasses
import json
import math
import re
from pathlib import Path
from typing import Any

from domino_env._io.files import PathLike, shipped, write_atomically
from domino_env._networks.files import BotFile
from domino_env._networks.flat import Flat
from domino_env._networks.router import SpecialistRouter
from domino_env._options.table import MAX_PIP, OPTIONS
from domino_env._values import located
from domino_env._version import __version__
from domino_env.bots.loading import BotSpec
from domino_env.errors import DominoError, InvalidBot
from domino_env.export.checking import (
    POSITIONS,
    Exported,
    check_moves,
    difference,
    earlier_output,
    has_node,
    inputs_of,
    run_in_node,
    sample_views,
)
from domino_env.export.constants import constants, rules_type, union
from domino_env.export.lineup import Lineup, Player
from domino_env.export.memory import Segment
from domino_env.rules import Rules, RulesLike, as_rules, preset_tables

_STAMP = "Written by domino-env export."
_STAMP_LINES = {".html": f"<!-- {_STAMP} -->", ".md": f"<!-- {_STAMP} -->"}
_DATA = ("constants.mjs", "weights.mjs", "binary.mjs")
# The first release stamped only its data, and so owned these files too.
_ONCE_UNSTAMPED = ("bot.mjs", "bot.d.mts", "example.html", "position.mjs", "values.mjs")
_OPTIONAL = ("package.json", "README.md")  # a folder that has its own keeps them

_CHECK = """
import { choose, evaluate, legalMoves } from "./bot.mjs";
function answer({ position, network }) {
  if (network) return evaluate(position);
  return { moves: legalMoves(position), move: choose(position, { seed: 1 }) };
}
"""


def export_js(bot: BotSpec, out: PathLike, rules: RulesLike | None = None) -> Exported:
    """Write a package whose `bot.mjs` has the game and plays as `bot` does, in browsers and Node.

    With `rules` it holds one network, which plays only games with their set and number of actions.
    """
    chosen, folder = None if rules is None else as_rules(rules), Path(out)
    code = {path.name: path.read_text("utf-8") for path in sorted(shipped("runtime/js").iterdir())}
    names = [name for name in (*_DATA, *code, "package.json") if _has_room(folder, name)]
    lineup = Lineup(bot, chosen)
    games = [chosen] if chosen else _games_of(lineup.router)
    binary = base64.b64encode(shipped("export/built/web.wasm").read_bytes()).decode()
    data = constants(), _bots(lineup, games[0], is_chosen=bool(chosen)), {"BINARY": binary}
    files = dict(zip(_DATA, map(_module, data), strict=True)) | _filled_in(code, lineup, games[0])
    files = {name: _stamped(name, text) for name, text in files.items()}
    files["package.json"] = json.dumps(_package(), indent=2) + "\n"
    positions, largest = _check(files, lineup, games) if has_node() else (0, 0.0)
    for name in names:
        write_atomically(folder / name, files[name])
    paths = tuple(folder / name for name in sorted(names))
    return Exported(paths, "Node" if positions else None, positions, largest)


def _games_of(router: SpecialistRouter | None) -> list[Rules]:
    """Rules that between them try all that a bot plays. The first is its usual game."""
    own = router.general.rules[:1] if router and not router.specialists else ()
    presets = [Rules.preset(name) for name in sorted(Rules.presets(), key=len)]
    tables = [each for name in ("draw", "cross") for each in preset_tables(name).values()]
    sets = [
        Rules(max_pip=max_pip, hand_size=max_pip, layout=layout)
        for max_pip in range(2, MAX_PIP + 1)
        for layout in ("line", "spinner")
    ]
    known = dict.fromkeys([*own, *presets, *tables, *sets])
    if games := [rules for rules in known if not (router and router.misfit(rules))]:
        return games
    raise InvalidBot("the bot fits no preset: name its rules")


def _bots(lineup: Lineup, game: Rules, *, is_chosen: bool) -> dict[str, Any]:
    """The exports of `weights.mjs`."""
    router = lineup.router
    is_flat = router and isinstance(router.general.architecture, Flat)
    knows_one = router and not router.specialists and router.general.rules == (game,)
    exports = {
        "EXPORTED": lineup.name,
        "BOTS": {name: _player(player) for name, player in lineup.players.items()},
        "NETWORK": _player(lineup.raw_network()),
        "ANALYSIS": (room := lineup.analysis_workspace()) and _segment(room),
        "SHAPE": _shape(game) if is_chosen or is_flat else None,
        "HOME": dataclasses.asdict(game) if is_chosen or knows_one else None,
        "ROUTER": router and _router(lineup, router),
    }
    return exports | {"PAGES": lineup.memory.pages}


def _player(player: Player) -> dict[str, Any]:
    fields = {name: value for name, value in player._asdict().items() if value is not None}
    return fields | {"workspace": _segment(player.workspace), "usesNetwork": player.uses_network}


def _router(lineup: Lineup, router: SpecialistRouter) -> dict[str, Any]:
    def describe(network: BotFile) -> dict[str, Any]:
        rules = [dataclasses.asdict(each) for each in network.rules] if router.specialists else []
        return {"version": network.observation_version, "rules": rules} | _segment(
            lineup.place(network)
        )

    return {
        "houseRules": sorted(router.house_rules),
        "general": describe(router.general),
        "fallbacks": list(map(describe, router.fallbacks)),
        "specialists": list(map(describe, router.specialists)),
    }


def _segment(segment: Segment) -> dict[str, Any]:
    return {"address": segment.address, "data": base64.b64encode(segment.data).decode()}


def _shape(rules: Rules) -> dict[str, Any]:
    """The games whose observations and actions have the sizes of those of `rules`."""
    layouts = {"spinner": "spinner", "trains": f"trains and players = {rules.players}"}
    games = f"max_pip = {rules.max_pip}, with layout = {layouts.get(rules.layout, 'line or cross')}"
    return {"max_pip": rules.max_pip, "actions": rules.action_count, "games": games}


def _module(exports: dict[str, Any]) -> str:
    return "".join(f"export const {name} = {json.dumps(each)};\n" for name, each in exports.items())


def _filled_in(code: dict[str, str], lineup: Lineup, game: Rules) -> dict[str, str]:
    """The files of `runtime/js`, with each `/* blank */` filled in."""
    blanks = {
        "options": rules_type(),
        "presets": union(Rules.presets()),
        "bots": union(lineup.players),
        "names": ", ".join(f"`{name}`" for name in lineup.players if name != lineup.name),
        "exported": f"`{lineup.name}`",
        "bot": json.dumps("master" if lineup.has_expert else lineup.name),
        "rules": json.dumps(_shortest(game)),
    }
    return {
        name: re.sub(r"/\* (\w+) \*/", lambda blank: blanks[blank[1]], text)
        for name, text in code.items()
    }


def _shortest(rules: Rules) -> object:
    """`rules` as a person would write them."""
    for name in Rules.presets():
        if preset_tables(name).get(rules.players) == rules:
            return {"preset": name, "players": rules.players}
    return {
        name: value for name, value in rules.to_dict().items() if value != OPTIONS[name].default
    }


def _stamped(name: str, text: str) -> str:
    return _STAMP_LINES.get(Path(name).suffix, f"// {_STAMP}") + "\n" + text


def _package() -> dict[str, Any]:
    return {
        "name": "domino-env-bot",
        "version": __version__,
        "description": f"Dominoes and its bots. {_STAMP}",
        "type": "module",
        "main": "./bot.mjs",
        "types": "./bot.d.mts",
        "exports": {".": {"types": "./bot.d.mts", "default": "./bot.mjs"}, "./*": "./*"},
        "engines": {"node": ">=18"},
    }


def _has_room(folder: Path, name: str) -> bool:
    """Whether to write a file. An earlier export's may be replaced, but no other."""

    def is_stamped(name: str) -> bool:
        return _STAMP.encode() in earlier_output(folder / name)[:500]

    with located(f"cannot export into {folder}"):
        if not earlier_output(folder / name) or is_stamped(name):
            return True
        if name in _ONCE_UNSTAMPED and any(map(is_stamped, _DATA)):
            return True
    if name in _OPTIONAL:
        return False
    raise DominoError(f"{folder} has a {name} of its own: export into another folder")


def _check(files: dict[str, str], lineup: Lineup, games: list[Rules]) -> tuple[int, float]:
    """Compare the export with Python. Return how many positions, and the largest difference."""
    samples = [sample_views(each, math.ceil(POSITIONS / len(games))) for each in games]
    every_view, router = [view for views in samples for view in views], lineup.router
    questions = [{"position": view.to_dict(), "network": bool(router)} for view in every_view]
    answers, largest = run_in_node(files, _CHECK, questions), 0.0
    for view, answer in zip(every_view, answers, strict=True):
        if answer["moves"] != list(map(str, view.legal_moves())):
            raise InvalidBot(f"the export's legal moves differ from the engine's in {view}")
        if router:
            logits, values = router.evaluate(*inputs_of([view], router.observation_version))
            wanted = [*logits[0, list(map(view.action, view.legal_moves()))], values[0]]
            gap = difference([*answer["logits"], answer["value"]], wanted, "outputs")
            largest = max(largest, gap)
    if not router:
        chosen = [str(lineup.twin(1).choose(view)) for view in every_view]
        check_moves([answer["move"] for answer in answers], chosen)
    return len(every_view), largest
