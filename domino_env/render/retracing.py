"""What the rules make of a round's moves. A picture asks the engine, and knows no rule itself."""

import functools
from typing import NamedTuple

import numpy as np

from domino_env._engine.layouts import sum_of_ends
from domino_env._engine.moves import encode, encode_made
from domino_env._engine.scoring import fitted_both_ends
from domino_env._engine.state import match_dtype, new_matches
from domino_env._engine.turns import clear_table, show_move
from domino_env.game.layout import with_engine
from domino_env.game.match import plays_among
from domino_env.render.geometry import Train
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


class Outset(NamedTuple):
    """The table from which a round's moves are followed, and the plays that it already had."""

    table: bytes
    laid: tuple[Move, ...] = ()


class Duty(NamedTuple):
    """A double that must be covered before anything else is played."""

    number: int
    sides: int
    train: Train | None


class Standing(NamedTuple):
    """The public state of a round."""

    table: bytes
    plays: tuple[Move, ...]  # the engine is the first
    duty: Duty | None
    total: int | None  # what the ends add up to, where that scores
    fitted_both_ends: bool  # the last move did, where that earns a bonus
    marked: tuple[int, ...]
    open_trains: tuple[Train, ...]  # to the seat on turn
    first_turn: bool  # it may lay a chain
    chaining: bool  # and has begun to
    chain_ends: frozenset[int]  # the passes that only ended a chain, by their place in the moves


def trains_of(rules: Rules) -> tuple[Train, ...]:
    """Every train, in the engine's order."""
    return (*range(rules.players), "m") if rules.layout == "trains" else ()


@functools.lru_cache(maxsize=256)
def bare_table(rules: Rules, leader: int, rounds_before: int) -> Outset:
    """The outset of a round that is followed from its deal."""
    tables = new_matches(rules, 1)["table"]
    tables["round"] = rounds_before
    clear_table(tables[0], leader, leader, False)
    return Outset(tables.tobytes())


@functools.lru_cache(maxsize=256)
def retrace(rules: Rules, outset: Outset, moves: tuple[Move, ...]) -> Standing:
    """Go over a round's moves."""
    table = np.frombuffer(bytearray(outset.table), match_dtype(rules.players)["table"])[0]
    plays, chain_ends = with_engine(rules, table, outset.laid + plays_among(moves)), set()
    for index, move in enumerate(moves):
        if move == Move.PASS and table["chaining"]:
            chain_ends.add(index)
        show_move(table, encode_made(rules, move))
    trains, last = trains_of(rules), encode(rules, moves[-1] if moves else Move.PASS)
    on = trains[table["duty_train"]] if trains else None
    return Standing(
        table=table.tobytes(),
        plays=plays,
        duty=Duty(int(table["duty"]), int(table["duty_sides"]), on)
        if table["duty_sides"]
        else None,
        total=sum_of_ends(table) if rules.fives and plays else None,
        fitted_both_ends=fitted_both_ends(table, last) and rules.capicua > 0,
        marked=tuple(seat for seat in range(rules.players) if int(table["marked"]) >> seat & 1),
        open_trains=tuple(
            t for bit, t in enumerate(trains) if int(table["open_trains"]) >> bit & 1
        ),
        first_turn=bool(table["first_turns"]),
        chaining=bool(table["chaining"]),
        chain_ends=frozenset(chain_ends),
    )
