"""Bots over HTTP, and the table to play them at. It needs Starlette."""

__all__: list[str] = []
