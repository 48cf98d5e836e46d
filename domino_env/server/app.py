"""The HTTP server: the bots' API, and the pages."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from domino_env._util.validation import fields_of
from domino_env._util.version import __version__
from domino_env.bots.protocol import Bot
from domino_env.game.view import PlayerView
from domino_env.play.advice import analysis, answer
from domino_env.server.guards import Doorman, read_json
from domino_env.server.pages import page_routes
from domino_env.server.refusals import EXPECTED, LastResort, refuse
from domino_env.server.roster import Queue, Roster
from domino_env.server.schema import position_schema


class Answer(BaseModel):
    """A bot's choice."""

    move: str = Field(description="The move to make, such as 6-4, draw or pass.")
    probabilities: dict[str, float] = Field(description="Each legal move, the likeliest first.")


class Verdict(BaseModel):
    """What one move is worth."""

    value: float = Field(description="Net points to come, or the chance of winning the match.")
    cost: float = Field(description="How far that is behind the best move's.")
    cost_ci: tuple[float, float] = Field(description="A 95% interval. From 0: too close to call.")


class Analysis(BaseModel):
    """What each legal move is worth."""

    unit: Literal["points", "win_chance"] = Field(description="points if the target is 0.")
    best: str = Field(description="The move with the highest value.")
    moves: dict[str, Verdict] = Field(description="Each legal move, the best first.")


class Health(BaseModel):
    """The server's state."""

    ready: bool = Field(description="Always true: it answers only once its bots are loaded.")
    version: str = Field(description="The version of domino-env.")


class Problem(BaseModel):
    """Why a request was refused."""

    error: str = Field(description="The cause, in plain words.")


def make_app(
    bots: Mapping[str, Bot],
    *,
    host: str = "127.0.0.1",
    origins: Sequence[str] = (),
    seed: int | None = None,
) -> FastAPI:
    """The server for `bots`, by name. `origins` are other sites whose pages may call it."""
    doorman = Doorman(host, origins)
    app = FastAPI(
        title="domino-env",
        summary="Send a position, and get a bot's move.",
        version=__version__,
        dependencies=[Depends(doorman)],
        # FastAPI's own pages load their scripts from another host, so /docs is one of ours.
        docs_url=None,
        redoc_url=None,
    )
    roster = Roster(bots)
    app.include_router(_bot_routes(roster, doorman))
    app.include_router(page_routes(roster, seed))
    app.add_middleware(LastResort)
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"])
    for kind in EXPECTED:
        app.add_exception_handler(kind, refuse)
    return app


def _bot_routes(roster: Roster, doorman: Doorman) -> APIRouter:
    routes = APIRouter(prefix="/api")
    schema, analyst = position_schema(), Queue("an analysis")
    content = {"application/json": {"schema": schema, "example": schema["examples"][0]}}
    refusals = {
        400: "The position is unreadable, impossible, off turn or not one that the bot plays.",
        404: "No such bot was named at start-up.",
        408: "The body did not arrive in time.",
        413: "The body is too large.",
        500: "The bot raised an error, or chose an illegal move.",
        503: "Too many requests are waiting, or the server is shutting down.",
    }

    def takes_position(*unused: int) -> dict[str, Any]:
        texts = {code: text for code, text in refusals.items() if code not in unused}
        return {
            "responses": {
                code: {"model": Problem, "description": text}
                for code, text in (texts | {"4XX": "Any other mistake in the request."}).items()
            },
            "openapi_extra": {"requestBody": {"required": True, "content": content}},
        }

    async def move(
        request: Request,
        bot: Annotated[str | None, Query(description="A bot's name. Default: the first.")] = None,
    ) -> Response:
        """Choose a move for the seat of a position."""
        await doorman(request)
        bot = fields_of(request.query_params, ["bot"]).get("bot")
        view = PlayerView.from_dict(await read_json(request))
        return JSONResponse(await roster.consult(bot, view, answer))

    routes.add_api_route(
        "/move",
        move,
        methods=["POST"],
        route_class_override=_DirectRoute,
        response_model=Answer,
        response_description="The move, and the probability of each legal move.",
        **takes_position(),
    )

    @routes.post(
        "/analyse",
        response_model=Analysis,
        response_description="The value and the cost of each legal move.",
        **takes_position(404, 500),
    )
    async def analyse(request: Request) -> dict[str, Any]:
        """Judge each legal move of a position, by what its seat could know."""
        fields_of(request.query_params, [])
        view = PlayerView.from_dict(await read_json(request))
        return await analyst.run(lambda: analysis(view))

    @routes.get("/health")
    async def health() -> Health:
        """Say whether the server is ready."""
        return Health(ready=True, version=__version__)

    @routes.get("/analyse", include_in_schema=False)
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


class _DirectRoute(APIRoute):
    """Documented as any route is, but its function gets only the request, and must do all checks.

    FastAPI's dependencies and validation would take longer than a bot's move.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint
