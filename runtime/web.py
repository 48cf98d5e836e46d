"""The calls that `js/` makes. They trust their arguments, and the record: it checks those first."""

from domino_env._engine import causes, positions
from domino_env._engine.actions import action_count, write_mask
from domino_env._engine.dealing import deal_round, due_to_lead, start_round
from domino_env._engine.play import REFUSED, judge, play
from domino_env._engine.refusals import why_refused
from domino_env._engine.rng import roll
from domino_env._engine.state import AFTER_ROUNDS
from domino_env._kernels.search import analysis
from runtime import players
from runtime.entries import Entries, Wide
from runtime.shared import list_moves, note, position, shared, sow, start_match, tables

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
def set_table(rounds: int, leader: int, due: int, by_highest: int) -> Wide:
    shared().past_count = 0
    return positions.set_table(tables(), rounds, leader, due, by_highest != 0)


@CALLS.add
def replay(move: int) -> Wide:
    note(move)
    return positions.replay(tables(), move)


@CALLS.add
def take_hand(seat: int, count: int) -> Wide:
    match, tiles = shared().match, shared().tiles[:count]
    cause, match.over = positions.take_hand(tables(), seat, tiles, position()[2], match.hands[seat])
    return cause


@CALLS.add
def new_match(seed: Wide) -> None:
    start_match(seed)


@CALLS.add
def use_deal() -> int:
    """Start a round from the deal in the record, unless that is void."""
    return start_round(shared().match, due_to_lead(shared().match))


@CALLS.add
def shuffle() -> None:
    deal_round(shared().match)


@CALLS.add
def make_move(move: int, marked_as_misplay: int) -> Wide:
    """Return any cause to refuse it. Otherwise the first of the moves is what it came to."""
    match = shared().match
    made = shared().moves[0] = judge(match, move)
    if made == REFUSED:
        return why_refused(match, move)
    if marked_as_misplay and made == move:
        return causes.NO_MISPLAY
    play(match, made)
    return 0


@CALLS.add
def legal_moves() -> int:
    return list_moves()


@CALLS.add
def observe(seat: int, version: int) -> int:
    """Write the seat's observation, whose size is returned, and the mask of the seat to move."""
    write_mask(tables()[0], position()[1], shared().mask[:])
    return players.observe(seat, version)


@CALLS.add
def seed(value: Wide) -> None:
    sow(value)


@CALLS.add
def luck() -> float:
    return roll(shared().rng[:], 1 << 24) / (1 << 24)


@CALLS.add
def weigh(kind: int, setting: int, workspace: int, network: int) -> int:
    return players.weigh(kind, setting, workspace, network)


@CALLS.add
def choice(count: int, temperature: float, luck: float) -> int:
    return players.choice(count, temperature, luck)


@CALLS.add
def analyse(workspace: int, network: int) -> int:
    work, adviser = players.workspace_at(workspace), players.adviser_at(network)
    count = analysis.analyse(*position(), work, adviser)
    return players.publish(work, count)
