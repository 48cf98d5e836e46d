"""Sets of tiles, kept as one bit mask per number."""

import functools

import numpy as np

from domino_env._compiler.intrinsics import count_bits, lowest_bit
from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer, Hand, Options, Table
from domino_env.rules.tiles import Tile

DOUBLES_RANK = 1000  # every double ranks above this, and no other tile does


@compiled
def holds(hand: Hand, first: int, second: int) -> bool:
    return bool(hand[first] >> second & 1)


@compiled
def add_tile(hand: Hand, first: int, second: int) -> None:
    hand[first] |= 1 << second
    hand[second] |= 1 << first


@compiled
def remove_tile(hand: Hand, first: int, second: int) -> None:
    hand[first] &= ~(1 << second)
    hand[second] &= ~(1 << first)


@compiled
def count_pips(rules: Options, hand: Hand) -> int:
    """What a hand counts, if the round ends now."""
    pips = rules.double_blank * (hand[0] & 1)
    for number in range(rules.numbers):
        pips += number * (count_bits(hand[number]) + holds(hand, number, number))
    return int(pips)


@compiled
def unseen_in_suit(table: Table, hand: Hand, number: int) -> int:
    """A bit for the other half of each tile of this suit that is neither in `hand` nor played."""
    return int(((1 << table.rules.numbers) - 1) & ~(hand[number] | table.placed[number]))


@compiled
def rank(first: int, second: int) -> int:
    """Orders tiles for the lead: doubles first, then by weight, then by the higher half."""
    if first == second:
        return DOUBLES_RANK + 1 + first
    return (first + second) * 16 + max(first, second)


@compiled
def top_rank(rules: Options, hand: Hand) -> int:
    """The rank of the tile that this hand would lead as its highest."""
    top = 0
    for first in range(rules.numbers):
        seconds = hand[first] + 0
        while seconds:
            top = max(top, rank(first, lowest_bit(seconds)))
            seconds &= seconds - 1
    return top


def tiles_of(hand: Hand) -> tuple[Tile, ...]:
    """The tiles in `hand`, highest first."""
    tiles: tuple[Tile, ...] = ()
    for high, row in enumerate(hand.tolist()):
        if row:
            tiles = _suit(high, row & (2 << high) - 1) + tiles
    return tiles


@functools.cache
def _suit(high: int, lows: int) -> tuple[Tile, ...]:
    return tuple(Tile(high, low) for low in range(high, -1, -1) if lows >> low & 1)


def pack_deal(deal: list[Tile]) -> Buffer:
    """Tiles as `Match.deal` stores them."""
    return np.array([tile.high * 16 + tile.low for tile in deal], np.uint8)


def unpack_deal(deal: Buffer) -> list[Tile]:
    """The reverse of `pack_deal`."""
    return [Tile(*divmod(packed, 16)) for packed in deal.tolist()]
