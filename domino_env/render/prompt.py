"""All that a seat knows, in plain words, for a language model."""

import dataclasses
from collections.abc import Iterator

from domino_env.game.view import PlayerView
from domino_env.render import words
from domino_env.render.scene import Scene, scene_of
from domino_env.render.text import train_lines, tree_lines
from domino_env.rules.tiles import Move
from domino_env.rules.wording import how_to_play

_UNWRAPPED = 10_000
_NOTATION = "The move 4-6 puts the tile's 4 against an open 4, and leaves its 6 open."
_MARKS = {
    "spinner": "4-6* puts it on the double 4-4 instead.",
    "trains": "4-6@0 puts it on Seat 0's train, and 4-6@m on the public one.",
}


def prompt_of(view: PlayerView) -> str:
    """The rules, the round so far, the table, the hand and the legal moves."""
    scene, seat, rules = scene_of(view), view.seat, view.rules
    opening = f"You are playing dominoes as Seat {seat}. Turns go from Seat 0, the first, upwards."
    parts = {
        "Rules": [f"{topic}: {' '.join(told)}" for topic, told in how_to_play(rules).items()],
        "The match": _match(scene, seat),
        "This round": _round(scene, view),
        "The table": _table(scene),
        "Your hand": [" ".join(map(str, view.hand)) or "It is empty."],
        "Your move": _choices(scene, view),
    }
    sections = ("\n".join([f"## {title}", *filter(None, lines)]) for title, lines in parts.items())
    return "\n\n".join([opening, *sections])


def _match(scene: Scene, seat: int) -> Iterator[str]:
    yield ". ".join(words.facts(scene)) + "."
    for side, points in enumerate(scene.scores):
        yield f"Score of {words.side_name(scene, side)}: {points}"
    held = zip(scene.names, scene.hand_sizes, strict=True)
    yield "Tiles in hand: " + ", ".join(f"{name} holds {size}" for name, size in held)
    if scene.rules.teams:
        yield f"Your partner is {scene.names[seat ^ 2]}."


def _round(scene: Scene, view: PlayerView) -> Iterator[str]:
    position, names = view.to_dict(), scene.names
    yield " ".join(filter(None, (_NOTATION, _MARKS.get(view.rules.layout))))
    if searched := position.get("searched"):
        yield f"Tiles drawn in turn to find the engine: {searched}."
    if view.leader is not None:
        why = ", for holding the highest double or heaviest tile" * (view.lead == "highest")
        yield f"The lead fell to {names[view.leader]}{why}."
    if view.due is not None and view.due != view.leader:
        yield f"It was due to {names[view.due]}, and passed over each seat that held no double."
    for place, (move, mover) in enumerate(zip(scene.moves, scene.movers, strict=True)):
        yield f"{place + 1}. {names[mover]} {_deed(move, scene.in_chain[place])}"
    # A snapshot has these in place of the moves.
    if position.get("table"):
        yield "The order of its moves is not known."
    for play, seat in zip(position.get("table", ()), position.get("laid_by", ()), strict=False):
        yield f"{names[seat]} laid {play}."
    for name, numbers in zip(names, position.get("lacks", ()), strict=False):
        yield f"{name} holds no tile with: {', '.join(map(str, numbers))}." if numbers else ""
    if drawn := position.get("drawn"):
        yield f"Tiles drawn in this turn: {drawn}."


def _deed(move: Move, is_in_chain: bool) -> str:
    if move == Move.PASS:
        return "ended the first turn" if is_in_chain else "passed"
    if move.misplay:
        return f"misplayed {move.tile}, took it back and lost the turn"
    return "drew a tile" if move == Move.DRAW else f"played {move}"


def _table(scene: Scene) -> Iterator[str]:
    if scene.trains:
        yield from train_lines(scene, _UNWRAPPED)
    elif scene.tiles:
        yield "Each arm hangs from the tile above it. A bare number is an open side of that tile."
        yield from tree_lines(scene, _UNWRAPPED)
        yield "Ends: " + ", ".join(map(str, sorted(end.number for end in scene.ends)))
    else:
        yield "It is empty."
    yield from (words.total(scene), words.duty(scene))


def _choices(scene: Scene, view: PlayerView) -> Iterator[str]:
    if not (legal := view.legal_moves()):
        yield words.caption(scene) if view.over else f"Wait: {scene.names[view.turn]} is to move."
        return
    names = tuple(words.YOU if seat == view.seat else it for seat, it in enumerate(scene.names))
    yours = dataclasses.replace(scene, names=names)
    if scene.first_turn:
        yield "This is your first turn of the round."
    yield "The legal moves are:"
    for move in legal:
        told = words.worded(yours, move)
        yield (
            f"- {move}" if told == str(move) else f"- {move} ({told.removeprefix(f'{move.tile} ')})"
        )
    yield "End your reply with the move that you choose, written as in this list."
