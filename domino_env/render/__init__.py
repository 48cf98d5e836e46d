"""Pictures of a game."""

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2


class Screen:
    def __init__(self, mode):
        self.mode = mode

    def show(self, subject):
        return repr(subject)

    def close(self):
        pass
