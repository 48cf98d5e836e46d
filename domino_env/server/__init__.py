"""Front ends: bots that answer positions, and a table to play them at.

Only `app` and what it builds on need FastAPI, so `domino-env bot` and `play` work without it.
"""

__all__: list[str] = []
