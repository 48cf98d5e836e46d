"""`Terminal`: a session played by typing."""

import string
import time
from collections.abc import Iterator, Mapping

from rich.console import Console

from domino_env.bots.protocol import Bot, BotFailure, ask
from domino_env.errors import DominoError, IllegalMove
from domino_env.game.view import PlayerView
from domino_env.play.protocol import answer, complaint
from domino_env.play.session import Session
from domino_env.render.scene import Scene
from domino_env.render.text import print_scene
from domino_env.render.words import prompt, worded
from domino_env.rules.tiles import Move

_PAUSE = 0.6  # seconds to read the table before a bot moves
_SHORTHAND = {"d": "draw", "p": "pass", "h": "hint", "?": "hint", "q": "quit", "exit": "quit"}


class Terminal:
    """Shows the table, and asks the person and the `bots` for their moves."""

    def __init__(self, session: Session, bots: Mapping[str, Bot], evaluator: Bot) -> None:
        self._session, self._bots, self._evaluator = session, bots, evaluator
        self._console = Console()

    def rounds(self) -> Iterator[None]:
        """Play until the match ends or the person leaves, and yield as each round finishes."""
        session = self._session
        try:
            while True:
                print_scene(session.scene, self._console)
                if session.waits_for == "you":
                    self._your_move()
                elif session.waits_for == "bot":
                    self._bot_move()
                else:
                    yield
                    if session.waits_for == "nobody":
                        return
                    if session.seat is not None or self._console.is_terminal:
                        _read("Press Enter for the next round")
                    session.deal()
        except (EOFError, KeyboardInterrupt):
            print("\nYou left the table.")

    def _bot_move(self) -> None:
        view = self._session.mover()
        name = str(self._session.players[view.seat])
        goes_on = view.movers[-1:] == (view.seat,)
        time.sleep(_PAUSE / (3 if goes_on else 1) if self._console.is_terminal else 0)
        try:
            self._session.play(ask(self._bots[name], view))
        except BotFailure as failure:
            raise DominoError(f"{name} {failure}") from None

    def _your_move(self) -> None:
        view, scene = self._session.your_view(), self._session.scene
        print(prompt(scene, view.legal_moves()))
        options = dict.fromkeys(str(move.tile or move) for move in view.legal_moves())
        while True:
            typed = _read(f"Your move ({', '.join(options)}, hint, quit)")
            try:
                if typed == "hint":
                    self._hint(view, scene)
                elif typed:
                    return self._session.play(_meant(Move.parse(typed), view, scene))
            except DominoError as error:
                print(complaint(error)["error"])

    def _hint(self, view: PlayerView, scene: Scene) -> None:
        advice = answer(self._evaluator, view)
        for move, chance in advice["probabilities"].items():
            pointer = ">" if move == advice["move"] else " "
            print(f"{pointer} {chance:4.0%}  {worded(scene, Move.parse(move))}")


def _meant(typed: Move, view: PlayerView, scene: Scene) -> Move:
    """The legal move with the typed tile. The person is asked only if there are several."""
    if typed.tile is None:
        return typed
    fits = [
        move
        for move in view.legal_moves()
        if move.tile == typed.tile
        and (move.on_double or not typed.on_double)
        and typed.train in (None, move.train)
    ]
    if not fits and view.trains and typed.train is None:
        raise IllegalMove(f"you hold no {typed.tile} that fits a train that is open to you")
    if len(fits) <= 1:
        return fits[0] if fits else typed  # the game says why not, or counts a misplay
    # Letters, because a number could be taken for the end's. The others have their own meanings.
    letters = (letter for letter in string.ascii_lowercase if letter not in _SHORTHAND)
    by_letter = dict(zip(letters, fits, strict=False))
    menu = ", ".join(f"{letter}) {worded(scene, move)}" for letter, move in by_letter.items())
    reply = _read(f"Which end? {menu}")
    picked = [move for key, move in by_letter.items() if reply in (key, str(move.matched))]
    if len(picked) != 1:
        raise IllegalMove(f"nothing was played: answer with {' or '.join(by_letter)}")
    return picked[0]


def _read(question: str) -> str:
    typed = input(f"{question}: ").strip().lower()
    typed = _SHORTHAND.get(typed, typed)
    if typed == "quit":
        raise EOFError
    return typed
