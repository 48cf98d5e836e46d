"""The table, which is the page of `export --format site`, and the page that describes the API."""

import functools
import hashlib
import threading
from pathlib import PurePosixPath

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from domino_env._util.files import shipped
from domino_env.bots.loading import BUILT_IN, load_bot, own_game
from domino_env.rules.rules import Rules
from domino_env.server.roster import Roster

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",  # or an upgrade would leave old scripts talking to a new server
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES |= {".svg": "image/svg+xml", ".bin": "application/octet-stream"}


def page_routes(roster: Roster, seed: int | None) -> APIRouter:
    """The files are made at the first request for one, since many servers only answer the API."""
    routes, making = APIRouter(include_in_schema=False), threading.Lock()
    files = functools.cache(lambda: _files(roster, seed))

    @routes.get("/docs")
    async def docs() -> Response:
        return RedirectResponse("docs/")

    @routes.api_route("/{path:path}", methods=["GET", "HEAD"])
    def page(path: str, request: Request) -> Response:
        name = f"{path}index.html" if path[-1:] in ("", "/") else path
        with making:
            content = None if name.startswith("api/") else files().get(name)
        if content is None:
            raise HTTPException(404, "there is no such page or route: see /docs/")
        headers = _HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(None, 304, headers)
        return Response(content, 200, headers, _TYPES[PurePosixPath(name).suffix])

    return routes


def _files(roster: Roster, seed: int | None) -> dict[str, bytes]:
    """Built-in bots play in the browser. A user's own never leave the server."""
    from domino_env.export.catalogue import catalogue
    from domino_env.export.javascript import Package
    from domino_env.export.lineup import is_built_in
    from domino_env.export.site import table_files

    own = {name: bot for name, bot in roster.bots.items() if is_built_in(bot)}
    game = own_game([roster.bots[roster.names[0]]])
    offer = catalogue(roster.names, roster.plays, [game], Rules.presets()) | {
        "opponent": next((name for name in roster.names if name not in BUILT_IN), "casual"),
        "served": [name for name in roster.names if name not in own],
        "seed": None if seed is None else str(seed),
        "offline": False,
    }
    files = table_files(Package(own or {"greedy": load_bot("greedy")}, [], for_table=True), offer)
    files |= {f"docs/{path.name}": path.read_bytes() for path in shipped("server/docs").iterdir()}
    return {name: each.encode() if isinstance(each, str) else each for name, each in files.items()}
