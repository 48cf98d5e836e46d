"""Whatever goes wrong with a request, the reply is `{"error": "the cause"}`."""

import asyncio
import logging

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from domino_env.bots.protocol import BotFailure
from domino_env.errors import DominoError
from domino_env.play.advice import complaint

EXPECTED = (DominoError, HTTPException, RequestValidationError)

_log = logging.getLogger("uvicorn.error")


async def refuse(_: Request, error: Exception) -> JSONResponse:
    """The reply to one of the `EXPECTED` errors."""
    if isinstance(error, DominoError):
        return JSONResponse(complaint(error), 500 if isinstance(error, BotFailure) else 400)
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    assert isinstance(error, RequestValidationError)
    problems = (f"{problem['loc'][-1]}: {problem['msg']}" for problem in error.errors())
    return JSONResponse({"error": "; ".join(problems)}, 400)


class LastResort:
    """Replies after any other error, and to requests that a shutdown cuts off.

    A handler for `Exception` would miss the second, and its reply would lack the CORS headers.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def watched(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        try:
            return await self._app(scope, receive, watched)
        except asyncio.CancelledError:
            status, cause = 503, "the server is shutting down"
        except Exception:
            _log.exception("A request failed")
            status, cause = 500, "the server failed: its log has the cause"
        if not started:
            await JSONResponse({"error": cause}, status)(scope, receive, send)
        return None
