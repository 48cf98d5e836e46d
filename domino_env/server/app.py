"""The HTTP server: the bots' API, the table's page, and the page that describes the API."""

import asyncio
import functools
import hashlib
import logging
import threading
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from domino_env._util.files import shipped
from domino_env._util.parsing import decode, parse
from domino_env._util.validation import fields_of, short_repr
from domino_env._util.version import __version__
from domino_env.bots.loading import BUILT_IN, load_bot, own_game
from domino_env.bots.protocol import Bot
from domino_env.errors import DominoError
from domino_env.game.view import PlayerView
from domino_env.play.advice import MAX_REQUEST_BYTES, TOO_LARGE, analysis, complaint
from domino_env.rules.rules import Rules
from domino_env.server.roster import Queue, ServedBots
from domino_env.server.schema import STATUSES, openapi, position_schema

LOOPBACK = ("127.0.0.1", "localhost", "::1")
UPLOAD_SECONDS = 30

_REFUSAL_HEADERS = {"timeout": {"Connection": "close"}, "busy": {"Retry-After": "1"}}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache",  # or an upgrade would leave old scripts talking to a new server
}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES |= {".svg": "image/svg+xml", ".bin": "application/octet-stream"}

_log = logging.getLogger("uvicorn.error")


def make_app(
    bots: Mapping[str, Bot],
    *,
    host: str = "127.0.0.1",
    origins: Collection[str] = (),
    seed: int | None = None,
) -> Starlette:
    """The server for `bots`, by name. `origins` are other sites whose pages may call it."""
    roster, analyst = ServedBots(bots), Queue("an analysis")

    async def move(request: Request) -> Response:
        bot = fields_of(request.query_params, ["bot"]).get("bot")
        return JSONResponse(await roster.answer(bot, await _read_position(request)))

    async def analyse(request: Request) -> Response:
        fields_of(request.query_params, [])
        view = await _read_position(request)
        return JSONResponse(await analyst.run(lambda: analysis(view)))

    api = [
        Route("/move", move, methods=["POST"]),
        Route("/analyse", analyse, methods=["POST"]),
        _fixed("/health", {"ready": True, "version": __version__}),
        _fixed("/bots", roster.names),
        _fixed("/position.schema.json", position_schema()),
    ]
    return Starlette(
        routes=[
            Mount("/api", routes=api),
            _fixed("/openapi.json", openapi()),
            Route("/docs", lambda _: RedirectResponse("docs/")),
            _pages(lambda: _files(roster, seed)),
        ],
        middleware=[
            Middleware(CORSMiddleware, allow_origins=list(origins), allow_methods=["GET", "POST"]),
            Middleware(_Door, is_private=host in LOOPBACK, origins=origins),
        ],
        exception_handlers={404: _no_such_route, 405: _wrong_method},
    )


def _fixed(path: str, content: object) -> Route:
    async def endpoint(_: Request) -> Response:
        return JSONResponse(content)

    return Route(path, endpoint)


async def _read_position(request: Request) -> PlayerView:
    """Reading stops as soon as the body passes the limit."""
    body = bytearray()
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise DominoError(TOO_LARGE, code="too_large")
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise DominoError(TOO_LARGE, code="too_large")
    except TimeoutError:
        problem = f"the body did not arrive within {UPLOAD_SECONDS} seconds"
        raise DominoError(problem, code="timeout") from None
    except ClientDisconnect:
        raise DominoError("the upload was broken off") from None
    return PlayerView.from_dict(parse(decode(bytes(body))))


class _Door:
    """Keeps out the pages of other sites, and answers whatever goes wrong inside with its cause.

    Starlette's own handlers would miss a shutdown, and reply to a fault without the CORS headers.
    """

    def __init__(self, app: ASGIApp, is_private: bool, origins: Collection[str]) -> None:
        self._app, self._is_private, self._origins = app, is_private, origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_replied = False

        async def watched(message: Message) -> None:
            nonlocal has_replied
            has_replied = True
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            self._admit(Request(scope))
            return await self._app(scope, receive, watched)
        except DominoError as error:
            refusal = _refusal(error)
        except asyncio.CancelledError:
            refusal = _refusal(DominoError("the server is shutting down", code="shutting_down"))
        except Exception:
            _log.exception("A request failed")
            problem = "the server failed: its log has the cause"
            refusal = _refusal(DominoError(problem, code="server_failed"))
        return None if has_replied else await refusal(scope, receive, send)

    def _admit(self, request: Request) -> None:
        """A browser would let any site's page reach even a loopback port."""
        if self._is_private and request.url.hostname not in LOOPBACK:
            problem = "this server answers only as localhost: see serve --host"
            raise DominoError(problem, code="forbidden")
        origin = request.headers.get("origin")
        if origin is None or origin.partition("://")[2] == request.url.netloc:
            return
        if origin not in self._origins and "*" not in self._origins:
            problem = f"pages from {short_repr(origin)} need serve --allow-origin"
            raise DominoError(problem, code="forbidden")


def _refusal(error: DominoError) -> Response:
    headers = _REFUSAL_HEADERS.get(error.code)
    return JSONResponse(complaint(error), STATUSES.get(error.code, 400), headers)


async def _no_such_route(*_: object) -> Response:
    return _refusal(DominoError("there is no such page or route: see /docs/", code="no_such_route"))


async def _wrong_method(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException) and error.headers
    advice = "POST a position here" if error.headers["Allow"] == "POST" else "only GET works here"
    refusal = _refusal(DominoError(f"{advice}: see /docs/", code="wrong_method"))
    refusal.headers.update(error.headers)
    return refusal


def _pages(make_files: Callable[[], dict[str, bytes]]) -> Route:
    """The files are made at the first request for one, since many servers only answer the API."""
    files, making = functools.cache(make_files), threading.Lock()

    def page(request: Request) -> Response:
        path = request.path_params["path"]
        name = f"{path}index.html" if path[-1:] in ("", "/") else path
        with making:
            content = files().get(name)
        if content is None:
            raise HTTPException(404)
        headers = _PAGE_HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(None, 304, headers)
        return Response(content, 200, headers, _TYPES[PurePosixPath(name).suffix])

    return Route("/{path:path}", page)


def _files(roster: ServedBots, seed: int | None) -> dict[str, bytes]:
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
