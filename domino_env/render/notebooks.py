"""Importing this lets notebooks draw games and views, which themselves know nothing of pictures."""

from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.render import to_svg

Game._repr_svg_ = PlayerView._repr_svg_ = to_svg  # type: ignore[attr-defined]
