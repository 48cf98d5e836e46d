"""The calls that `js/` makes. They trust their arguments, and the record: it checks those first."""

import numpy as np

from domino_env._engine import positions, refusals
from domino_env._engine.actions import action_count, action_of, write_mask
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
from domino_env.features.history import log_move
from runtime import players
from runtime.entries import Entries, Wide
from runtime.pointers import fixed
from runtime.shared import (
    address_of,
    details,
    list_moves,
    make,
    matches,
    note,
    position,
    refresh,
    set_seed,
    shared,
    start_match,
    tables,
)

_layouts = fixed(np.zeros(1, LAYOUT), address_of("layout"))
_offsets = fixed(np.zeros(1, OFFSETS), address_of("offsets"))

CALLS = Entries()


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
def set_table(rounds: int, leader: int, due: int, by_highest: int, searched: int) -> Wide:
    shared().past_count = 0
    return positions.set_table(tables(), rounds, leader, due, by_highest != 0, searched)


@CALLS.add
def set_snapshot(rounds: int, plays: int) -> Wide:
    """Set the table from the record's `details`, and so many plays in its `past`."""
    laid, shared().past_count = shared().past[:plays], 0
    cause, shared().culprit = positions.set_snapshot(tables(), rounds, laid, details())
    return cause


@CALLS.add
def replay(move: int) -> Wide:
    note(move)
    log_move(tables()[0], move, shared().log[:])
    return positions.replay(tables(), move)


@CALLS.add
def take_hand(seat: int, count: int) -> Wide:
    match, tiles = shared().match, shared().tiles[:count]
    cause, match.over = positions.take_hand(tables(), seat, tiles, position()[2], match.hands[seat])
    return cause


@CALLS.add
def allow(seat: int, move: int) -> Wide:
    """Add a move to those that are allowed, unless there is a cause not to."""
    match = shared().match
    cause = positions.why_not_allowed(tables(), seat, match.hands[seat], move, match.over)
    if not cause:
        shared().allowed[action_of(match.table, move)] = 1
    return cause


@CALLS.add
def new_match(seed: Wide) -> None:
    start_match(seed)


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
def legal_moves() -> int:
    return list_moves()


@CALLS.add
def observe(seat: int, version: int) -> int:
    """Write the seat's observation, and return its size."""
    return players.observe(seat, version)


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
    """Write the mask of the seat to move, whatever is allowed."""
    write_mask(tables()[0], position()[1], shared().mask[:])


@CALLS.add
def seed(value: Wide) -> None:
    set_seed(value)


@CALLS.add
def uniform() -> float:
    return players.uniform()


@CALLS.add
def weigh(kind: int, setting: int, workspace: int, network: int) -> int:
    return players.weigh(kind, setting, workspace, network)


@CALLS.add
def choice(count: int, temperature: float, sample: float) -> int:
    return players.choice(count, temperature, sample)


@CALLS.add
def analyse(workspace: int, network: int) -> int:
    return players.analyse(workspace, network)


@CALLS.add
def win_reward(workspace: int, for_equity: int) -> float:
    """What the network's last value promises the seat to move, in a match."""
    equity = players.workspace_at(workspace).equity
    refresh(equity)
    return estimate(tables()[0], float(shared().value), equity, for_equity != 0)


@CALLS.add
def match_equity(workspace: int, rounds: int) -> None:
    """Write each side's chance at the table's scores as the first of the record's `scores`."""
    equity = players.workspace_at(workspace).equity
    refresh(equity)
    write_chances(equity, tables(), rounds + 0, shared().scores[: tables()[0].rules.sides])
