"""The calls that `js/` makes. They trust their arguments, and the record: it checks those first."""

import numpy as np

from domino_env._engine import positions, refusals
from domino_env._engine.actions import action_count, write_mask
from domino_env._engine.dealing import deal_round, deal_snapshot, due_to_lead, start_round
from domino_env._engine.events import tell_deal
from domino_env._engine.geometry import plans
from domino_env._engine.geometry.shapes import LAYOUT
from domino_env._engine.play import REFUSED, judge
from domino_env._engine.refusals import why_refused
from domino_env._engine.state import AFTER_ROUNDS
from domino_env.bots.equity import estimate, write_chances
from domino_env.features import catalogue, observers
from domino_env.features.catalogue import OFFSETS
from runtime import players
from runtime.entries import Entries, Wide
from runtime.pointers import fixed
from runtime.shared import (
    address_of,
    begin_position,
    details,
    list_moves,
    make,
    matches,
    position,
    set_seed,
    shared,
    start_match,
    tables,
    take_position,
)

_layouts = fixed(np.zeros(1, LAYOUT), address_of("layout"))
_offsets = fixed(np.zeros(1, OFFSETS), address_of("offsets"))

_AS_THEY_ARE = (
    begin_position, start_match, list_moves, set_seed,
    players.observe, players.uniform, players.weigh, players.choice, players.analyse,
)  # fmt: skip
CALLS = Entries({call.__name__: call for call in _AS_THEY_ARE})


@CALLS.add
def complete_rules() -> None:
    """Work out the fields that follow from the options, as `pack_rules` gives them."""
    rules = tables()[0].rules
    rules.sides = 2 if rules.teams else rules.players
    rules.numbers = rules.max_pip + 1
    rules.tiles = rules.numbers * (rules.numbers + 1) // 2
    rules.counts_rounds = rules.engine != 0 or rules.finish == AFTER_ROUNDS


@CALLS.add
def actions() -> int:
    return action_count(tables()[0].rules)


@CALLS.add
def most_points() -> int:
    return positions.most_points(tables())


@CALLS.add
def end_reading() -> Wide:
    cause = take_position()
    shared().match.over = details()[0].over
    return cause


@CALLS.add
def set_snapshot() -> Wide:
    """Set only the table, for a record's start."""
    laid = shared().past[: shared().past_count]
    return positions.set_snapshot(tables(), details(), laid, shared().log[:])


@CALLS.add
def next_leader() -> int:
    return due_to_lead(shared().match)


@CALLS.add
def use_deal(due: int) -> int:
    """Start a round from the deal in the record, unless that is void."""
    return start_round(shared().match, due)


@CALLS.add
def shuffle() -> None:
    deal_round(shared().match)


@CALLS.add
def use_snapshots_deal() -> None:
    deal_snapshot(shared().match)


@CALLS.add
def note_deal(is_first: int) -> None:
    shared().event_count = tell_deal(matches(), is_first != 0, shared().events[:])


@CALLS.add
def lay_out(plays: int) -> int:
    """Write the plan of so many plays, and count its ends. `past` has them, then their aims."""
    laid, aims = shared().past[:plays], shared().past[plays : 2 * plays]
    layout = _layouts()[0]
    layout.tiles = layout.made = layout.ends.count = layout.ends.tip_count = 0
    return plans.lay_out(tables(), laid, aims, _layouts(), shared().plan[:])[1]


@CALLS.add
def make_move(move: int, marked_as_misplay: int) -> Wide:
    """Return any cause to refuse it. Otherwise the first of the moves is what it came to."""
    match = shared().match
    made = shared().moves[0] = judge(match, move)
    if made == REFUSED:
        return why_refused(match, move)
    if marked_as_misplay and made == move:
        return refusals.NO_MISPLAY
    make(made)
    return 0


@CALLS.add
def observe_features(seat: int, size: int) -> None:
    """Write the slices to which the record's `offsets` give a place."""
    hand, seen = shared().match.hands[seat], shared().observation[:size]
    observers.observe(tables()[0], hand, seat, shared().log[:], _offsets(), seen)


@CALLS.add
def conditions() -> int:
    return catalogue.conditions(tables()[0].rules)


@CALLS.add
def mask() -> None:
    """Write the mask of the seat to move."""
    write_mask(tables()[0], position()[1], shared().mask[:])


@CALLS.add
def win_reward(workspace: int, for_equity: int) -> float:
    """What the network's last value promises the seat to move, in a match."""
    equity = players.with_equity(workspace).equity
    return estimate(tables()[0], float(shared().value), equity, for_equity != 0)


@CALLS.add
def match_equity(workspace: int, rounds: int) -> None:
    """Write each side's chance at the table's scores as the first of the record's `scores`."""
    equity = players.with_equity(workspace).equity
    write_chances(equity, tables(), rounds + 0, shared().scores[: tables()[0].rules.sides])
