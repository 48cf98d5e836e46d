"""The HTTP server: the bots' API, the table's API, and the pages."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from domino_env._io.files import PathLike, shipped
from domino_env._values import fields_of
from domino_env._version import __version__
from domino_env.bots.base import Bot
from domino_env.play.protocol import answer
from domino_env.server.guards import Doorman, read_json
from domino_env.server.lobby import Lobby
from domino_env.server.refusals import EXPECTED, LastResort, refuse
from domino_env.server.roster import Roster
from domino_env.server.schema import position_schema
from domino_env.server.table import table_routes
from domino_env.view import PlayerView

_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",  # or an upgrade would leave old scripts talking to a new server
}
# Starlette would ask the system, and Windows often calls a script plain text.
_PAGE_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}


class Answer(BaseModel):
    """A bot's choice."""

    move: str = Field(description="The move to make, such as 6-4, draw or pass.")
    probabilities: dict[str, float] = Field(description="Each legal move, the likeliest first.")


class Problem(BaseModel):
    """Why a request was refused."""

    error: str = Field(description="The cause, in plain words.")


def make_app(
    bots: Mapping[str, Bot],
    *,
    host: str = "127.0.0.1",
    origins: Sequence[str] = (),
    max_games: int,
    seed: int | None = None,
) -> FastAPI:
    """The server for `bots`, by name. `origins` are other sites whose pages may call it."""
    app = FastAPI(
        title="domino-env",
        summary="Send a position, and get a bot's move.",
        version=__version__,
        dependencies=[Depends(Doorman(host, origins))],
        # FastAPI's own pages load their scripts from another host, so /docs is one of ours.
        docs_url=None,
        redoc_url=None,
    )
    roster = Roster(bots)
    app.include_router(_bot_routes(roster))
    app.include_router(table_routes(roster, Lobby(max_games, seed)), include_in_schema=False)
    app.mount("/", _Pages(directory=shipped("server/static"), html=True))
    app.add_middleware(LastResort)
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    for kind in EXPECTED:
        app.add_exception_handler(kind, refuse)
    return app


def _bot_routes(roster: Roster) -> APIRouter:
    routes = APIRouter(prefix="/api")
    schema = position_schema()
    content = {"application/json": {"schema": schema, "example": schema["examples"][0]}}
    refusals = {
        400: "The position is unreadable, impossible, off turn or not one that the bot plays.",
        404: "No such bot was named at start-up.",
        408: "The body did not arrive in time.",
        413: "The body is too large.",
        500: "The bot raised an error, or chose an illegal move.",
        503: "Too many requests are waiting for the bot, or the server is shutting down.",
    }

    @routes.post(
        "/move",
        response_model=Answer,
        response_description="The move, and the probability of each legal move.",
        responses={
            code: {"model": Problem, "description": text}
            for code, text in (refusals | {"4XX": "Any other mistake in the request."}).items()
        },
        openapi_extra={"requestBody": {"required": True, "content": content}},
    )
    async def move(
        request: Request,
        bot: Annotated[str | None, Query(description="A bot's name. Default: the first.")] = None,
    ) -> dict[str, Any]:
        """Choose a move for the seat of a position."""
        fields_of(request.query_params, ["bot"])
        return await roster.consult(bot, PlayerView.from_dict(await read_json(request)), answer)

    @routes.get("/move", include_in_schema=False)
    async def wrong_method() -> None:
        raise HTTPException(405, "POST a position here: see /docs/", {"Allow": "POST"})

    @routes.get("/bots")
    async def bots() -> list[str]:
        """List the bots that were named at start-up."""
        return roster.names

    @routes.get("/position.schema.json")
    async def position() -> dict[str, Any]:
        """Get the JSON Schema of a position."""
        return schema

    return routes


class _Pages(StaticFiles):
    def file_response(self, full_path: PathLike, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(full_path, *args, **kwargs)
        response.headers.update(_PAGE_HEADERS)
        if kind := _PAGE_TYPES.get(Path(full_path).suffix):
            response.headers["Content-Type"] = kind
        return response
