"""`domino-env bot`."""


def bot() -> None:
    """Not built yet."""
    raise NotImplementedError
