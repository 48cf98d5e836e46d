"""The table as static files: those in `runtime/table`, on a JavaScript package of their own."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from domino_env._util.files import PathLike, shipped
from domino_env.bots.loading import BUILT_IN, BotSpec
from domino_env.export.catalogue import Json, catalogue
from domino_env.export.checking import Exported
from domino_env.export.folders import Files, filled_in, has_room, stamped, write_files
from domino_env.export.javascript import NETWORK_FILE, Package, by_name, module_of, read_games
from domino_env.export.source import game_for
from domino_env.rules.rules import Rules, RulesLike, nearest_preset

_PACKAGE = "bot/"
_WORKER = "offline.js"


def export_site(
    bot: BotSpec,
    out: PathLike,
    rules: RulesLike | Sequence[RulesLike] | None = None,
    *,
    name: str | None = None,
    others: Mapping[str, BotSpec] | None = None,
) -> Exported:
    """Write a table at which anyone can play `bot`, for any host of static files to serve.

    The arguments are those of `export_js`. With `rules`, the table offers only those games.
    """
    has_room(folder := Path(out), "index.html")
    chosen, bots = read_games(rules), by_name(bot, name, others or {})
    package = Package(bots, chosen, for_table=True)
    lineup, games = package.lineup, chosen or [game_for(next(iter(bots.values())), None)]
    # A bot that has games of its own is offered under the presets that they are nearest to.
    homes = {
        each: {_home_of(game) for game in repertoire.games}
        for each, repertoire in lineup.repertoires.items()
        if repertoire.games
    }

    def plays(each: str, game: Rules) -> bool:
        return _home_of(game) in homes[each] if each in homes else lineup.plays(each, game)

    names = list(dict.fromkeys([*bots, *(each for each in BUILT_IN if each in lineup.players)]))
    presets = [_home_of(game)[0] for game in chosen] or Rules.presets()
    about: Json = {"opponent": lineup.name, "served": [], "seed": None, "offline": True}
    files = table_files(package, catalogue(names, plays, games, presets) | about)
    files[_WORKER] = _offline_worker(files, package.file_for(games[0]))
    exported = write_files(folder, files, package.check)
    for path in set((folder / _PACKAGE).iterdir()).difference(exported.files):
        if NETWORK_FILE.fullmatch(path.name):  # an earlier export's
            path.unlink()
    return exported


def table_files(package: Package, offer: Json) -> Files:
    """The page and the package that it plays on, by path. `offer` is the page's catalogue."""
    files: Files = {}
    for name, content in package.files.items():
        if isinstance(content, bytes):
            files[_PACKAGE + name] = content
        elif name.endswith(".mjs") and not name.startswith("example"):
            # Many hosts do not know .mjs as a script.
            files[_PACKAGE + name.replace(".mjs", ".js")] = content.replace('.mjs"', '.js"')
    page = {path.name: path.read_text("utf-8") for path in shipped("runtime/table").iterdir()}
    page["catalogue.js"] = module_of({"catalogue": offer})
    return files | {name: stamped(name, page[name]) for name in sorted(page) if name != _WORKER}


def _home_of(game: Rules) -> tuple[str, int]:
    return nearest_preset(game)[0], game.players


def _offline_worker(files: Files, first_network: str | None) -> str:
    later = [name for name, content in files.items() if isinstance(content, bytes)]
    later = [name for name in later if name != f"{_PACKAGE}{first_network}"]
    first = [name for name in files if name not in later]
    blanks = {
        "first": first,
        "later": later,
        "version": hashlib.sha256(repr([files[name] for name in first]).encode()).hexdigest(),
    }
    code = shipped(f"runtime/table/{_WORKER}").read_text("utf-8")
    return stamped(_WORKER, filled_in(code, {key: json.dumps(blanks[key]) for key in blanks}))
