"""What the browser is sent. It knows no rules and no geometry, so both come worked out."""

import dataclasses
from typing import Any

from domino_env._options.table import OPTIONS
from domino_env.play.session import Session
from domino_env.render.faces import PIP_COLOURS, PIP_RADII, PIPS
from domino_env.render.geometry import Box, End
from domino_env.render.layout import Layout
from domino_env.render.scene import Scene
from domino_env.rules import Rules, preset_tables
from domino_env.tiles import Move

Json = dict[str, Any]


def describe_setup(bots: list[str]) -> Json:
    """All that the page needs to offer a game and to draw a tile."""
    presets = {}
    for name, description in Rules.presets().items():
        tables = {size: dataclasses.asdict(rules) for size, rules in preset_tables(name).items()}
        presets[name] = {"description": description, "tables": tables}
    faces = [
        {"pips": list(map(_point, pips)), "radius": radius, "colour": colour}
        for pips, radius, colour in zip(PIPS, PIP_RADII, PIP_COLOURS, strict=True)
    ]
    options = {
        name: {"label": each.label, "choices": each.choices, "limits": each.limits}
        for name, each in OPTIONS.items()
    }
    return {"bots": bots, "presets": presets, "options": options, "faces": faces}


def describe_session(key: str, session: Session) -> Json:
    """A live game as its player sees it, with the moves that they may make."""
    scene = session.scene
    layout = scene.layout
    legal = session.your_view().legal_moves() if session.waits_for == "you" else []
    return {
        "id": key,
        "you": session.seat,
        "waits_for": session.waits_for,
        "finished_rounds": session.finished_rounds,
        "scene": describe_scene(scene),
        "legal": [_option(move, layout) for move in legal],
    }


def describe_scene(scene: Scene) -> Json:
    """The seats, the table and the news."""
    layout, result = scene.layout, scene.result
    return {
        "round": scene.round,
        "target": scene.rules.target,
        "teams": scene.rules.teams,
        "boneyard": scene.boneyard,
        "turn": scene.turn,
        "caption": scene.caption(),
        "result": result and {"winner": result.winner, "award": result.award},
        "seats": [_seat(scene, seat) for seat in range(scene.rules.players)],
        "tiles": [
            {
                "numbers": tile.numbers,
                "centres": list(map(_point, tile.centres)),
                "bridge": tile.bridge and list(map(_point, tile.bridge)),
            }
            for tile in layout.tiles
        ],
        "ends": [{"number": end.number, "at": _point(_marker(end, layout))} for end in layout.ends],
    }


def _seat(scene: Scene, seat: int) -> Json:
    hand = scene.hands.get(seat)
    return {
        "name": scene.names[seat],
        "score": scene.scores[scene.rules.side_of(seat)],
        "did": scene.latest_turn(seat),
        "size": scene.hand_sizes[seat],
        "hand": None if hand is None else list(map(str, hand)),
        "pips": None if hand is None else sum(tile.pips for tile in hand),
    }


def _option(move: Move, layout: Layout) -> Json:
    ends = [
        {"end": end.name, "number": end.number, "at": _point(_marker(end, layout))}
        for end in (layout.ends_for(move) if move.tile else [])
    ]
    return {"move": str(move), "tile": move.tile and str(move.tile), "ends": ends}


def _marker(end: End, layout: Layout) -> complex:
    """A free square beside the end, straight ahead if that is one."""
    for turn in (1, 1j, -1j):
        spot = end.at + 2 * end.heading * turn
        if not any(Box.around([spot], 1).overlap(tile.box) for tile in layout.tiles):
            return spot
    return end.ahead


def _point(point: complex) -> tuple[float, float]:
    return round(point.real, 3), round(point.imag, 3)
