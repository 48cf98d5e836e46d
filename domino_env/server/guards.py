"""What the server refuses before it does any work."""

import asyncio
from collections.abc import Collection
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from domino_env._util.parsing import decode, parse
from domino_env._util.validation import short_repr
from domino_env.play.advice import MAX_REQUEST_BYTES, TOO_LARGE

LOOPBACK = ("127.0.0.1", "localhost", "::1")
UPLOAD_SECONDS = 30


async def read_json(request: Request) -> Any:
    """The request's body. Reading stops as soon as it passes the limit."""
    body = bytearray()
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise HTTPException(413, TOO_LARGE)
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise HTTPException(413, TOO_LARGE)
    except TimeoutError:
        problem = f"the body did not arrive within {UPLOAD_SECONDS} seconds"
        raise HTTPException(408, problem, {"Connection": "close"}) from None
    except ClientDisconnect:
        raise HTTPException(400, "the upload was broken off") from None
    return parse(decode(bytes(body)))


class Doorman:
    """Keeps out pages of other sites, which a browser would let reach even a loopback port."""

    def __init__(self, host: str, origins: Collection[str]) -> None:
        self._private = host in LOOPBACK
        self._origins = origins

    async def __call__(self, request: Request) -> None:
        if self._private and request.url.hostname not in LOOPBACK:
            raise HTTPException(403, "this server answers only as localhost: see serve --host")
        origin = request.headers.get("origin")
        if origin is None or origin.partition("://")[2] == request.url.netloc:
            return
        if origin not in self._origins and "*" not in self._origins:
            raise HTTPException(403, f"pages from {short_repr(origin)} need serve --allow-origin")
