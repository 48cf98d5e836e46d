"""The HTTP server: the bots' API, the table's API, and the pages."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from domino_env._values import fields_of
from domino_env._version import __version__
from domino_env.bots.base import Bot, BotFailure
from domino_env.errors import DominoError
from domino_env.play.protocol import answer, complaint
from domino_env.server.guards import Doorman, read_json
from domino_env.server.lobby import Lobby
from domino_env.server.roster import Roster
from domino_env.server.schema import position_schema
from domino_env.server.table import table_routes
from domino_env.view import PlayerView

_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",  # or an upgrade would leave old scripts talking to a new server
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
    app.mount("/", _Pages(directory=Path(__file__).with_name("static"), html=True))
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    for kind in (DominoError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    return app


def _bot_routes(roster: Roster) -> APIRouter:
    routes = APIRouter(prefix="/api")
    schema = position_schema()
    content = {"application/json": {"schema": schema, "example": schema["examples"][0]}}
    refusals = {
        400: "The position is unreadable, impossible, off turn or not one that the bot plays.",
        404: "No such bot was named at start-up.",
        413: "The body is too large.",
        500: "The bot raised an error, or chose an illegal move.",
        503: "Too many requests are waiting for the bot.",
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
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_PAGE_HEADERS)
        return response


async def _refuse(_: Request, error: Exception) -> JSONResponse:
    """Every refusal has the same form, whoever made it."""
    if isinstance(error, DominoError):
        return JSONResponse(complaint(error), 500 if isinstance(error, BotFailure) else 400)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    assert isinstance(error, RequestValidationError)
    problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    return JSONResponse({"error": "; ".join(problems)}, 400)
