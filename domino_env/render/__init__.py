"""Pictures of a game. A `Game` shows every hand, and a `PlayerView` only its own.

Every environment imports this package, so each medium is loaded only when it is first drawn in.
"""

import time
import warnings
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from domino_env._util.validation import one_of

if TYPE_CHECKING:
    from domino_env.game.game import Game
    from domino_env.game.view import PlayerView

__all__ = ["to_array", "to_prompt", "to_svg", "to_text"]

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2


def to_text(subject: "Game | PlayerView") -> str:
    """The table in box characters, with no escape codes."""
    from domino_env.render.scene import scene_of
    from domino_env.render.text import text_of

    return text_of(scene_of(subject))


def to_svg(subject: "Game | PlayerView") -> str:
    """The table as an SVG document."""
    from domino_env.render.picture import svg_of
    from domino_env.render.scene import scene_of

    return svg_of(scene_of(subject))


def to_array(subject: "Game | PlayerView") -> NDArray[np.uint8]:
    """The table as RGB pixels, of shape `(720, 960, 3)`."""
    from domino_env.render.raster import image_of
    from domino_env.render.scene import scene_of

    return np.array(image_of(scene_of(subject)))


def to_prompt(view: "PlayerView") -> str:
    """All that the seat knows, with the rules and its legal moves, for a language model."""
    from domino_env.game.view import as_view
    from domino_env.render.prompt import prompt_of

    return prompt_of(as_view(view))


class Screen:
    """What an environment's `render` draws on."""

    def __init__(self, mode: str | None) -> None:
        self.mode = None if mode is None else one_of(mode, RENDER_MODES, "render mode")
        self._last_shown = 0.0

    def show(self, subject: "Game | PlayerView") -> str | NDArray[np.uint8] | None:
        """Text for `ansi` and pixels for `rgb_array`. `human` draws in the terminal."""
        if self.mode == "ansi":
            return to_text(subject)
        if self.mode == "rgb_array":
            return to_array(subject)
        if self.mode == "human":
            self._print(subject)
        else:
            warnings.warn("there is nothing to render: set render_mode", stacklevel=3)
        return None

    def close(self) -> None:
        """Forget the last frame, so that the next one does not wait for it."""
        self._last_shown = 0.0

    def _print(self, subject: "Game | PlayerView") -> None:
        from rich.console import Console

        from domino_env.render.scene import scene_of
        from domino_env.render.text import print_scene

        console = Console()
        if console.is_terminal:  # each frame replaces the last, so leave time to read it
            time.sleep(max(0.0, self._last_shown + 1 / RENDER_FPS - time.monotonic()))
        print_scene(scene_of(subject), console)
        self._last_shown = time.monotonic()
