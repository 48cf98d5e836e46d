"""`Terminal`: a session played by typing."""

import dataclasses
import string
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from rich.console import Console

from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import Player
from domino_env.errors import DominoError, IllegalMove
from domino_env.game.game import Game
from domino_env.game.view import PlayerView
from domino_env.play.advice import answer
from domino_env.render.scene import Scene, scene_after, scene_of
from domino_env.render.text import print_scene
from domino_env.render.words import YOU, prompt, worded
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move

_PAUSE = 0.6  # seconds to read the table before a bot moves
_SHORTHAND = {"d": "draw", "p": "pass", "h": "hint", "?": "hint", "q": "quit", "exit": "quit"}


class Session:
    """`players` has a bot's name for each seat, or `None` for the person, who may just watch.

    Unlike a `Game`, it stops after each round so that the hands can be counted.
    """

    def __init__(self, rules: Rules, players: Sequence[str | None], seed: int | None) -> None:
        self.players = list(players)
        if len(players) != rules.players or self.players.count(None) > 1:
            raise DominoError(
                f"there are {rules.players} seats to fill, all or all but one by bots"
            )
        self.seat = self.players.index(None) if None in players else None
        self._game = Game(rules, seed)
        self.names = tuple(
            YOU if name is None else f"{name} {seat}" if players.count(name) > 1 else name
            for seat, name in enumerate(players)
        )
        self._scene: Scene
        self.deal()

    @property
    def waits_for(self) -> Literal["you", "bot", "deal", "nobody"]:
        """What must happen next."""
        if self._game.over:
            return "nobody"
        if self._scene.result:
            return "deal"
        return "you" if self._game.turn == self.seat else "bot"

    @property
    def scene(self) -> Scene:
        """What the person may see."""
        return self._scene.seen_from(self.seat)

    @property
    def finished_rounds(self) -> int:
        return len(self._game.results)

    def mover(self) -> PlayerView:
        """The view of the seat to move."""
        return self._game.view(self._game.turn)

    def your_view(self) -> PlayerView:
        """The person's view, if the move is theirs."""
        if self.waits_for != "you":
            raise IllegalMove("it is not your turn")
        return self.mover()

    def play(self, move: Move | str) -> None:
        """Move for the seat on turn."""
        self._scene = scene_after(self._scene, self._game, move)

    def deal(self) -> None:
        """Clear the counted round away, and show the next."""
        self._scene = dataclasses.replace(scene_of(self._game), names=self.names)

    def record(self) -> dict[str, Any]:
        """The finished rounds. A live round's deal would show every hand."""
        if not self.finished_rounds:
            raise DominoError("no round has finished yet, so there is no record")
        record = self._game.record()
        return record | {"rounds": record["rounds"][: self.finished_rounds]}


class Terminal:
    """Shows the table, and asks the person and the `bots` for their moves.

    Each seat gets a player of its own. Of a mixture, one member plays the whole match.
    """

    def __init__(
        self, session: Session, bots: Mapping[str, Player], evaluator: Player, seed: int | None
    ) -> None:
        rules, rng = session.scene.rules, np.random.default_rng(seed)
        evaluator.check_fit(rules)
        evaluator.check_lone()
        drawn = {
            name: members_of(bot)[rng.choice(len(shares_of(bot)), p=shares_of(bot))]
            for name, bot in bots.items()
        }
        seats = ((seat, name) for seat, name in enumerate(session.players) if name is not None)
        self._players = {seat: drawn[name].start(rules, seat) for seat, name in seats}
        self._session, self._evaluator = session, evaluator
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
        goes_on = view.movers[-1:] == (view.seat,)
        time.sleep(_PAUSE / (3 if goes_on else 1) if self._console.is_terminal else 0)
        self._session.play(self._players[view.seat].choose(view))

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
                print(error)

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
