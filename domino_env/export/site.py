"""The table as static files: those in `runtime/table`, on a JavaScript package of their own."""

import base64
import hashlib
import json
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from domino_env._util.files import PathLike, shipped
from domino_env.bots.loading import BUILT_IN, BotSpec
from domino_env.export.catalogue import Json, catalogue
from domino_env.export.checking import STAMP, Exported, Files, has_room, stamped, write_files
from domino_env.export.javascript import NETWORK_FILE, Package, by_name, module_of, read_games
from domino_env.export.lineup import game_for
from domino_env.rules.rules import Rules, RulesLike, nearest_preset

_PACKAGE = "bot/"
_PAGE, _WORKER = "index.html", "offline.js"
_VERSION = "table-" + "[0-9a-f]" * 16  # as a glob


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
    has_room(folder := Path(out), _PAGE)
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
    files = _versioned(files, package.file_for(games[0]))
    exported = write_files(folder, files, package.check, package.games)
    _clear_earlier_exports(folder, exported.files)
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


def _versioned(files: Files, first_network: str | None) -> Files:
    """The files where no cache can mix two exports: all but the page are named by a hash.

    The page comes last, so that it never names a file that is still to be written.
    """
    networks = {name: each for name, each in files.items() if isinstance(each, bytes)}
    texts = {name: each for name, each in files.items() if isinstance(each, str)}
    version = f"table-{hashlib.sha256(repr(texts).encode()).hexdigest()[:16]}/"
    page = re.sub(r' (href|src)="', rf"\g<0>{version}", texts.pop(_PAGE))
    # Networks stay outside, so that those which have not changed are not fetched again.
    own = {
        version + name: NETWORK_FILE.sub(rf"../../{_PACKAGE}\g<0>", text)
        for name, text in texts.items()
    }
    first, later = dict.fromkeys(own, ""), dict[str, str]()
    for name, content in networks.items():
        digest = base64.b64encode(hashlib.sha256(content).digest()).decode()
        (first if name == f"{_PACKAGE}{first_network}" else later)[name] = f"sha256-{digest}"
    listed = json.dumps({"about": STAMP, "first": first, "later": later})
    worker = stamped(_WORKER, shipped(f"runtime/table/{_WORKER}").read_text("utf-8"))
    return {**networks, **own, f"{version}files.json": listed, _WORKER: worker, _PAGE: page}


def _clear_earlier_exports(folder: Path, written: Collection[Path]) -> None:
    for path in (folder / _PACKAGE).iterdir():
        if NETWORK_FILE.fullmatch(path.name) and path not in written:
            path.unlink()
    for version in folder.glob(_VERSION):
        if version / "files.json" not in written:
            shutil.rmtree(version)
