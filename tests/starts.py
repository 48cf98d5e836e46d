"""Every kind of position that a game can be taken up from."""

from helpers import random_play

from domino_env import Game, Rules

FOOT = {
    "rules": "chicken-foot",
    "seat": 0,
    "hand": ["8-2", "6-1"],
    "hand_sizes": [2, 5, 5, 5],
    "table": ["9-3", "3-3", "3-4", "3-0", "9-5", "5-3", "3-7", "9-8", "9-1"],
}
# Both ends show a blank, and every blank is on the table.
DEAD = {
    "rules": "block",
    "seat": 0,
    "hand": ["6-6", "5-4"],
    "hand_sizes": [2, 2],
    "table": ["0-0", "0-1", "1-2", "2-0", "0-3", "3-4", "4-0", "0-5", "5-6", "6-0"],
}


def view_in_round(rules, rounds, moves, choices=1):
    """The mover's view after so many rounds and at least so many moves, with enough choices."""
    for game in random_play(rules, 3):
        view = game.view(game.turn)
        if (
            len(game.results) >= rounds
            and len(view.moves) >= moves
            and len(view.legal_moves()) >= choices
        ):
            return game, view
    raise AssertionError("the match ended first")


def _starts():
    game, fives = view_in_round(Rules.preset("all-fives"), 1, 4, 3)
    _, trains = view_in_round(Rules.preset("mexican-train", 2), 4, 12, 2)
    waiting, cross = game.view(1 - game.turn), Game("cross", seed=1)
    movers = [seat for move, seat in zip(fives.moves, fives.movers, strict=True) if move.tile]

    def narrowed(view):
        return {"allowed": list(map(str, view.legal_moves()[1:]))}

    return {
        "position": fives.to_dict(),
        "off turn": waiting.to_dict(),
        "allowed": fives.to_dict() | narrowed(fives),
        "round 5": trains.to_dict() | narrowed(trains),
        "snapshot": fives.snapshot(),
        "snapshot off turn": waiting.snapshot(),
        "snapshot of round 5": trains.snapshot() | narrowed(trains),
        "laid_by": fives.snapshot() | {"laid_by": movers} | narrowed(fives),
        "before the lead": cross.view(1 - cross.turn).snapshot(),
        "duty": FOOT | {"duty": 3},
        "no duty": FOOT | {"duty": None},
        "closing pass": DEAD,
    }


STARTS = _starts()
