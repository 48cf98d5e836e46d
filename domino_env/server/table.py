"""The routes behind the table's page. They change with the page, so they are not public.

Games are touched only on the event loop, so they need no locks.
"""

from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.responses import JSONResponse

from domino_env._util.validation import fields_of, listed, whole
from domino_env.bots.base import ask
from domino_env.play.protocol import answer
from domino_env.rules.options import MAX_PLAYERS
from domino_env.rules.rules import Rules
from domino_env.server import review
from domino_env.server.catalogue import describe_catalogue
from domino_env.server.display import Json, describe_session
from domino_env.server.guards import read_json
from domino_env.server.lobby import Lobby
from domino_env.server.roster import Queue, Roster

Body = Annotated[Any, Depends(read_json)]


def table_routes(roster: Roster, lobby: Lobby) -> APIRouter:
    """Start a game, play it, and review a record."""
    routes = APIRouter(prefix="/api")
    reviewer = Queue("a review")

    def short_repr(key: str) -> Json:
        session = lobby.find(key)
        return describe_session(key, session, roster.able(session.scene.rules))

    @routes.get("/setup")
    async def setup() -> Json:
        return describe_catalogue(roster)

    @routes.post("/games", status_code=201)
    async def start(body: Body) -> Json:
        fields = fields_of(body, ("rules", "seats"), ("rules", "seats"))
        rules, seats = (
            Rules.from_dict(fields["rules"]),
            listed(fields["seats"], "seats", MAX_PLAYERS),
        )
        players = [None if name is None else roster.pick(name, rules) for name in seats]
        return short_repr(lobby.open(rules, players))

    @routes.get("/games/{key}")
    async def look(key: str) -> Json:
        return short_repr(key)

    @routes.delete("/games/{key}", status_code=204)
    async def leave(key: str) -> None:
        lobby.close(key)

    @routes.post("/games/{key}/play")
    async def play(key: str, body: Body) -> Json:
        fields, session = fields_of(body, ("move", "end"), ("move",)), lobby.find(key)
        session.your_view()
        session.play(
            fields["move"], whole(fields["end"], "end", 0, 10_000) if "end" in fields else None
        )
        return short_repr(key)

    @routes.post("/games/{key}/bot")
    async def let_bot_move(key: str) -> Json:
        session = lobby.find(key)
        if session.waits_for == "bot":
            view = session.mover()
            move = await roster.consult(session.players[view.seat], view, ask)
            if session.waits_for == "bot" and session.mover() == view:  # a second tab may be first
                session.play(move)
        return short_repr(key)

    @routes.post("/games/{key}/deal")
    async def deal(key: str) -> Json:
        if (session := lobby.find(key)).waits_for == "deal":
            session.deal()
        return short_repr(key)

    @routes.get("/games/{key}/hint")
    async def hint(key: str, bot: str | None = None) -> Json:
        return await roster.consult(bot, lobby.find(key).your_view(), answer)

    @routes.get("/games/{key}/record")
    async def record(key: str) -> JSONResponse:
        as_file = {"Content-Disposition": 'attachment; filename="dominoes.json"'}
        return JSONResponse(lobby.find(key).record(), headers=as_file)

    @routes.get("/games/{key}/review")
    async def review_game(key: str) -> Json:
        return review.review_of_session(lobby.find(key))

    @routes.post("/review")
    async def review_record(body: Body) -> Any:
        return await reviewer.run(lambda: review.review_of_record(body))

    @routes.post("/review/step")
    async def review_step(body: Body, round: int, step: int, seat: int) -> Any:
        return await reviewer.run(lambda: review.describe_step(body, round, step, seat))

    @routes.post("/review/decisions")
    async def review_decisions(body: Body, round: int, seat: int) -> Any:
        return await reviewer.run(lambda: review.describe_decisions(body, round, seat))

    return routes
