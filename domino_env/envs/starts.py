"""Where an episode starts: a new match, or the record or the position in `reset`'s options."""

from collections.abc import Mapping
from typing import Any

from domino_env.errors import DominoError, InvalidPosition, InvalidRecord
from domino_env.game.game import Game, live_match
from domino_env.game.sampling import sample_games
from domino_env.game.view import PlayerView, allowed_in
from domino_env.rules.rules import Rules, differences


def start_game(rules: Rules, seed: int, options: Mapping[str, Any]) -> tuple[Game, int | None]:
    """The game that `options` ask for, and the seat of their position, if they give one."""
    if len(options) > 1:
        raise DominoError(f"the options {' and '.join(options)} each set the start: give only one")
    if "record" in options:
        game = Game.from_record(options["record"], seed)
        _check(rules, game, "record", InvalidRecord)
        return game, None
    if "position" in options:
        position = options["position"]
        view = position if isinstance(position, PlayerView) else PlayerView.from_dict(position)
        _check(rules, view, "position", InvalidPosition)
        (game,) = sample_games(view, 1, seed)
        live_match(game).allowed = allowed_in(view)
        return game, view.seat
    return Game(rules, seed, options.get("deals")), None


def _check(rules: Rules, start: Game | PlayerView, what: str, kind: type[DominoError]) -> None:
    if changes := differences(start.rules, rules):
        raise kind(f"the {what} has other rules than the environment: make one with {changes}")
    if start.over:
        raise kind(f"the {what} is of a finished game, so there is nothing left to play")
