"""`domino-env convert`."""


def convert() -> None:
    """Not built yet."""
    raise NotImplementedError
