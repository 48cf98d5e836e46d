"""Bots over HTTP, and the table to play them at. It needs FastAPI."""

__all__: list[str] = []
