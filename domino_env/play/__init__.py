"""A person's game against bots. It needs no web server."""

__all__: list[str] = []
