"""Every mistake in a user's input raises one of these, and all are `ValueError`s."""


class DominoError(ValueError):
    """Input that the package cannot use. The message names the cause.

    `code` is a fixed word for it, to translate by. Input of the wrong form is all `unreadable`.
    """

    code = "unreadable"

    def __init__(self, *message: object, code: str | None = None) -> None:
        super().__init__(*message)
        if code:
            self.code = code


class IllegalMove(DominoError):
    """A move that cannot be read, or that the rules refuse."""


class InvalidRules(DominoError):
    """Rules that describe no playable game."""


class InvalidRecord(DominoError):
    """A record or a deal that does not replay."""


class InvalidPosition(DominoError):
    """A position that no game could have reached."""


class InvalidBot(DominoError):
    """A bot that cannot be loaded, or that does not fit the rules."""


class InvalidConfig(DominoError):
    """Training settings that cannot be used."""
