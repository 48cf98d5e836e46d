"""`domino-env bench`."""


def bench() -> None:
    """Not built yet."""
    raise NotImplementedError
