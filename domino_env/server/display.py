"""What the browser is sent. It knows no rules and no geometry, so both come worked out."""

import functools
from typing import Any

from domino_env.play.session import Session
from domino_env.render import lanes, words
from domino_env.render.geometry import End, Train
from domino_env.render.scene import Scene
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import Rules, nearest_preset
from domino_env.rules.tiles import Move

Json = dict[str, Any]


def describe_session(key: str, session: Session, advisers: list[str]) -> Json:
    """A live game as its player sees it, with the moves that they may make."""
    scene = session.scene
    legal = session.your_view().legal_moves() if session.waits_for == "you" else []
    return {
        "id": key,
        "setup": {"rules": scene.rules.to_dict(), "seats": session.players},
        "clauses": _clauses(scene.rules),
        "advisers": advisers,
        "you": session.seat,
        "waits_for": session.waits_for,
        "finished_rounds": session.finished_rounds,
        "headline": _headline(scene, session.seat),
        "prompt": words.prompt(scene, legal) if legal else "",
        "chaining": scene.standing.chaining,
        "scene": describe_scene(scene, session.seat),
        "legal": [describe_move(scene, move) for move in legal],
    }


def describe_scene(scene: Scene, you: int | None) -> Json:
    """The seats, the table and the news, for the person in seat `you`."""
    layout, rules = scene.layout, scene.rules
    score = scene.scored.get(len(scene.moves) - 1)
    starts = lanes.starts(rules) if rules.layout == "trains" else {}
    return {
        "game": _name_of(rules),
        "max_pip": rules.max_pip,
        "teams": rules.teams,
        "lowest_wins": rules.lowest_wins,
        "round": scene.round,
        "step": len(scene.moves),
        "turn": scene.turn,
        "counted": scene.result is not None,
        "facts": words.facts(scene),
        "caption": words.caption(scene),
        "duty": words.duty(scene),
        "total": scene.standing.total,
        "scored": score and score.points,
        "seats": [_seat(scene, seat) for seat in range(rules.players)],
        "tiles": [
            {"numbers": tile.numbers, "halves": list(map(point, tile.halves))}
            for tile in layout.tiles
        ],
        "fresh": _fresh(scene, you),
        "lines": [list(map(point, line)) for line in lanes.tracks(layout) + layout.bridges],
        "trains": [
            _train(scene, train, you) | {"start": point(at)} for train, at in starts.items()
        ],
        "ends": [_end(scene, end, you) for end in layout.ends],
    }


def describe_move(scene: Scene, move: Move) -> Json:
    """A move of the seat on turn, with the ends that it may cover."""
    return {
        "move": str(move),
        "words": words.worded(scene, move),
        "tile": move.tile and str(move.tile),
        "ends": [end.name for end in scene.layout.ends_for(move)] if move.tile else [],
    }


def title_of(preset: str) -> str:
    """A preset's name as a heading has it."""
    titled = preset.replace("-", " ").title()
    return titled.replace(" And ", " and ").replace(" Us", " US").replace("Round5", "Round 5")


def point(at: complex) -> tuple[float, float]:
    return round(at.real, 3), round(at.imag, 3)


def _seat(scene: Scene, seat: int) -> Json:
    hand, side = scene.hands.get(seat), scene.rules.side_of(seat)
    did, score = words.latest_turn(scene, seat, brief=True), scene.scored.get(len(scene.moves) - 1)
    change = score.points if score and score.side == side else 0
    if scene.result:
        did = f"{scene.pips_of(seat)} pips" if hand else "went out"
        change += scene.gains[side]
    return {
        "name": scene.names[seat],
        "score": scene.scores[side],
        "change": change,
        "did": did,
        "size": scene.hand_sizes[seat],
        "hand": None if hand is None else list(map(str, hand)),
        "won": scene.winner == side if scene.over else scene.result and scene.result.winner == seat,
        "marked": seat in scene.standing.marked,
    }


def _train(scene: Scene, train: Train, you: int | None) -> Json:
    return {
        "label": words.train_label(scene, train),
        "marked": train in scene.standing.marked,
        "yours": train == you,
        "open": _is_open(scene, train, you),
    }


def _end(scene: Scene, end: End, you: int | None) -> Json:
    where = "" if end.train is None else f" on {words.train_name(scene, end.train)}"
    return {
        "id": end.name,
        "number": end.number,
        "label": f"An open {end.number}{where}",
        "at": point(end.ahead),
        "heading": point(end.heading / abs(end.heading)),
        "due": scene.is_due(end),
        "shut": end.train is not None and not _is_open(scene, end.train, you),
    }


def _is_open(scene: Scene, train: Train, you: int | None) -> bool:
    """Whether the person could add to a train, duties and first turns aside."""
    return you is None or train in ("m", you, *scene.standing.marked)


def _fresh(scene: Scene, you: int | None) -> int:
    """How many tiles to pick out: those laid since the person last did, and at least one."""
    plays = [seat for seat, move in zip(scene.movers, scene.moves, strict=True) if move.tile]
    if you is None or you not in scene.movers:
        return min(len(plays), 1)
    since = scene.moves[len(scene.movers) - scene.movers[::-1].index(you) :]
    return max(sum(bool(move.tile) for move in since), min(len(plays), 1))


def _headline(scene: Scene, you: int | None) -> str:
    if scene.result is None:
        return ""
    rules, seat = scene.rules, scene.result.winner
    what = "the match" if scene.over else "the round"
    side = scene.winner if scene.over else None if seat is None else rules.side_of(seat)
    if side is None:
        return f"Nobody won {what}"
    if you is not None and rules.teams:
        return f"{'Your team' if side == rules.side_of(you) else 'The other team'} won {what}"
    return f"{words.side_name(scene, side)} won {what}"


@functools.lru_cache(maxsize=256)
def _name_of(rules: Rules) -> str:
    """The title of the preset that is most like these rules."""
    return title_of(nearest_preset(rules)[0])


@functools.lru_cache(maxsize=256)
def _clauses(rules: Rules) -> list[str]:
    """The options that say how this game is played: the main ones, and any that is unusual."""
    main = ("max_pip", "hand_size", "layout", "draw", "count", "finish")
    return [
        f"{option.label}: {value}." if option.limits else f"{option.meaning(value).capitalize()}."
        for name, option in OPTIONS.items()
        if (value := getattr(rules, name)) != option.default or name in main
        if name not in ("players", "target")  # the table shows these
    ]
