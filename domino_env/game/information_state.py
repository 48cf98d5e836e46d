"""All that a seat has seen of a match, as text: the key of its information set."""

import functools
import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from domino_env._engine.hands import unpack_deal
from domino_env._engine.retracing import history_of
from domino_env._engine.state import Buffer
from domino_env._engine.turns import engine_number, searcher
from domino_env.game.match import LiveMatch
from domino_env.game.view import view_of
from domino_env.rules.option import written
from domino_env.rules.options import OPTIONS
from domino_env.rules.rules import Rules, counts_rounds
from domino_env.rules.tiles import Tile


def information_state(live: LiveMatch, seat: int) -> str:
    """A line for the seat and the rules, and then one for each round."""
    lines = [f"seat {seat}; rules{_changed_fields(live.rules)}"]
    with live.lock:
        for index in range(len(live.rounds)):
            ended = index < len(live.results)
            table = live.final_tables[index] if ended else live.tables.tobytes()
            tables = np.frombuffer(bytearray(table), live.tables.dtype)
            parts = list(_round_parts(live, index, seat, tables))
            if ended:
                parts.append("left " + " / ".join(map(_spaced, live.results[index].hands)))
            lines.append("; ".join(parts))
    return "\n".join(lines)


def _round_parts(live: LiveMatch, number: int, seat: int, tables: Buffer) -> Iterator[str]:
    rules, (deal, moves) = live.rules, live.rounds[number]
    table, tiles, size = tables[0], unpack_deal(deal), rules.hand_size
    if counts_rounds(rules):
        yield f"round {table['round'] + 1}"
    if table["is_snapshot"]:
        start = live.rewound()
        tables, view = start.tables, view_of(start, seat)
        yield f"snapshot {view.to_dict() | {'rules': None}}"
        boneyard = tiles[len(tiles) - rules.engine - view.boneyard :]
    else:
        if rules.engine and rules.engine_from == "aside":
            tiles.remove(Tile(*[engine_number(table)] * 2))
        yield "dealt " + _spaced(sorted(tiles[seat * size : (seat + 1) * size], reverse=True))
        boneyard = tiles[rules.players * size :]
        if searched := int(table["searched"]):
            own = (tile if searcher(table, at) == seat else "?" for at, tile in enumerate(boneyard))
            yield "searched " + _spaced(itertools.islice(own, searched))
            del boneyard[:searched]
        why = "highest" if table["led_by_highest"] else f"due {table['due']}"
        yield f"leader {table['leader']} ({why})"

    seen = list(map(str, moves))
    if draws := [index for index, move in enumerate(moves) if move.kind == "draw"]:
        movers = history_of(rules, tables, tuple(moves)).movers
        for index, tile in zip(draws, boneyard, strict=False):
            if movers[index] == seat:
                seen[index] = f"draw({tile})"
    yield _spaced(["moves", *seen])
    yield "scores " + _spaced(table["scores"][: rules.sides].tolist())


@functools.lru_cache(maxsize=1024)
def _changed_fields(rules: Rules) -> str:
    fields = rules.to_dict().items()
    changed = ((name, value) for name, value in fields if value != OPTIONS[name].default)
    return "".join(f" {name}={written(value)}" for name, value in changed) or " default"


def _spaced(items: Iterable[object]) -> str:
    return " ".join(map(str, items))
