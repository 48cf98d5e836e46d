"""What the rules make of a round's moves. A picture asks the engine, and knows no rule itself."""

import functools
from typing import NamedTuple

from domino_env._engine.layouts.spinner import sum_of_ends
from domino_env._engine.moves import MISPLAY, encode
from domino_env._engine.packing import new_matches
from domino_env._engine.state import Table
from domino_env._engine.turns import clear_table, show_move
from domino_env.render.geometry import Train
from domino_env.rules import Rules
from domino_env.tiles import Move


class Play(NamedTuple):
    """A tile put down, and what came of it."""

    move: Move
    opens: int  # how many ends
    spins: bool  # it is a double whose tips will open later
    duty: bool  # a double must now be covered


class Duty(NamedTuple):
    """A double that must be covered before anything else is played."""

    number: int
    sides: int
    train: Train | None


class Standing(NamedTuple):
    """The public state of a round."""

    plays: tuple[Play, ...]  # the engine is the first
    duty: Duty | None
    total: int | None  # what the ends add up to, where that scores
    marked: tuple[int, ...]
    open_trains: tuple[Train, ...]  # to the seat on turn
    first_turn: bool  # it may lay a chain
    chaining: bool  # and has begun to
    chain_ends: frozenset[int]  # the passes that only ended a chain, by their place in the moves


def trains_of(rules: Rules) -> tuple[Train, ...]:
    """Every train, in the engine's order."""
    return (*range(rules.players), "m") if rules.layout == "trains" else ()


@functools.lru_cache(maxsize=256)
def retrace(rules: Rules, moves: tuple[Move, ...], leader: int, rounds_before: int) -> Standing:
    """Go over a round on a bare table."""
    table = new_matches(rules, 1)[0]["table"]
    table["round"] = rounds_before
    clear_table(table, leader, leader, False)
    plays, chain_ends = [], set()
    if rules.engine:
        engine = int(table["ends"].argmax())
        plays.append(_play(table, Move("play", engine, engine), 0))
    for index, move in enumerate(moves):
        uncovered = max(_count_ends(table) - 1, 0)
        if move == Move.PASS and table["chaining"]:
            chain_ends.add(index)
        show_move(table, encode(rules, move) + MISPLAY * move.misplay)
        if move.tile and not move.misplay:
            plays.append(_play(table, move, uncovered))
    trains = trains_of(rules)
    on = trains[table["duty_train"]] if trains else None
    return Standing(
        plays=tuple(plays),
        duty=Duty(int(table["duty"]), int(table["duty_sides"]), on)
        if table["duty_sides"]
        else None,
        total=sum_of_ends(table) if rules.fives and plays else None,
        marked=tuple(seat for seat in range(rules.players) if int(table["marked"]) >> seat & 1),
        open_trains=tuple(
            t for bit, t in enumerate(trains) if int(table["open_trains"]) >> bit & 1
        ),
        first_turn=bool(table["first_turns"]),
        chaining=bool(table["chaining"]),
        chain_ends=frozenset(chain_ends),
    )


def _play(table: Table, move: Move, uncovered: int) -> Play:
    spins = move.matched == move.left_open and int(table["spinners"]) >> move.matched & 1
    return Play(move, _count_ends(table) - uncovered, bool(spins), bool(table["duty_sides"]))


def _count_ends(table: Table) -> int:
    return int(sum(table["ends"].tolist()) + sum(table["double_ends"].tolist()))
