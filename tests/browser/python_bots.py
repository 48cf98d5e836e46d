"""Bots that only a server can run."""

from domino_env import InvalidBot


class LinesOnly:
    def check_fit(self, rules):
        if rules.layout != "line":
            raise InvalidBot("it plays only lines")

    def choose(self, view):
        return view.legal_moves()[-1]


class Flaky:
    """It fails the first time that it is asked about each position with a choice."""

    def __init__(self):
        self.asked = set()

    def choose(self, view):
        if view.moves and len(view.legal_moves()) > 1 and view not in self.asked:
            self.asked.add(view)
            raise RuntimeError("not now")
        return view.legal_moves()[0]
