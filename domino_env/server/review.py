"""A match to review. The page holds it and sends it with each request, so it takes no table."""

from typing import Any

from domino_env._engine.state import MAX_TILES
from domino_env._util.validation import fields_of, listed, located, whole
from domino_env.errors import DominoError
from domino_env.game.game import MAX_ROUNDS
from domino_env.game.view import PlayerView
from domino_env.play.session import Session
from domino_env.render import words
from domino_env.render.replay import Replay
from domino_env.render.scene import Scene
from domino_env.rules.options import MAX_PLAYERS
from domino_env.server.display import Json, describe_move, describe_scene


def review_of_session(session: Session) -> Json:
    """The finished rounds of a live game. Until the match ends, the last is the one to look at."""
    record = session.record()
    aims = [list(each.items()) for each in session.aims]
    return {
        "match": {"record": record, "names": session.names, "aims": aims},
        "lengths": [len(item["moves"]) for item in record["rounds"]],
        "seat": session.seat or 0,
        "round": None if session.waits_for == "nobody" else session.finished_rounds,
    }


def review_of_record(record: Any) -> Json:
    """A record from a file, which knows neither names nor which of two equal ends was chosen."""
    replay = Replay(record)
    match = {"record": record, "names": replay.names, "aims": []}
    return {"match": match, "lengths": replay.lengths, "seat": 0, "round": None}


def describe_step(match: Any, number: int, step: int, seat: int) -> Json:
    """The table after `step` moves of a round, and the move that was made next."""
    replay = _replay_of(match)
    steps = replay.steps(number, step)
    scene, view = next(steps)
    shown = {"scene": describe_scene(scene, seat), "story": words.caption(scene)}
    if step == replay.lengths[number - 1]:
        return shown
    move = replay.moves(number)[step]
    played = describe_move(scene, move)
    if played["ends"] and not move.misplay:
        covered = next(steps)[0].layout.tiles[-1].covers
        played["ends"] = [covered and covered.name]
    return shown | {
        "story": f"{scene.names[view.seat]} {words.chosen(scene, move)}.",
        "played": played,
        "decision": _decision(scene, view, str(move)),
    }


def describe_decisions(match: Any, number: int, seat: int) -> list[Json]:
    """Each turn of a round in which `seat` had a choice."""
    replay = _replay_of(match)
    return [
        decision
        for (scene, view), move in zip(replay.steps(number), replay.moves(number), strict=False)
        if view.seat == seat and (decision := _decision(scene, view, str(move)))
    ]


def _decision(scene: Scene, view: PlayerView, played: str) -> Json | None:
    moves = [describe_move(scene, move) for move in view.legal_moves()]
    if len(moves) < 2 or all(move["move"] != played for move in moves):
        return None
    place = {"round": scene.round, "step": len(scene.moves)}
    return place | {"position": view.to_dict(), "played": played, "moves": moves}


def _replay_of(match: Any) -> Replay:
    fields = fields_of(match, ("record", "names", "aims"), ("record", "names", "aims"))
    with located("aims"):
        aims = [
            dict(map(_aim, listed(each, "a round", MAX_TILES)))
            for each in listed(fields["aims"], "it", MAX_ROUNDS)
        ]
    names = [str(name) for name in listed(fields["names"], "names", MAX_PLAYERS)]
    replay = Replay(fields["record"], names, aims)
    if len(replay.names) != replay.rules.players:
        raise DominoError(f"names must have one name for each of the {replay.rules.players} seats")
    return replay


def _aim(pair: Any) -> tuple[int, int]:
    numbers = [whole(number, "each number") for number in listed(pair, "an aim", 2)]
    if len(numbers) < 2:
        raise DominoError("an aim is a tile's place and an end")
    return numbers[0], numbers[1]
