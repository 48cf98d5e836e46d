"""The exact best response to a bot, for one hand of a game of two players with no drawing.

Against a known bot, a seat plays a game of one player with hidden state. Every hand that the bot
may hold is followed down the tree of public moves. At the bot's turn the hands split by its answer,
weighted by its chances. At the responder's, the best move for all the hands that are left is taken.
The tree is taken a level at a time, so that the bot is asked about many positions at once.
"""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of
from domino_env._engine.dealing import due_to_lead, reset_match, start_round
from domino_env._engine.hands import pack_deal, unseen_in_suit
from domino_env._engine.legal import NO_MOVES, list_legal
from domino_env._engine.moves import PASS
from domino_env._engine.play import play
from domino_env._engine.scoring import standing
from domino_env._engine.state import BLANK, PLAYING, Buffer, Match, new_matches
from domino_env.batch.runner import MatchRunner
from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import Chances, Player, Rows, Turns, turns_at
from domino_env.errors import InvalidRules
from domino_env.features.history import log_move, new_logs
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import all_tiles

MAX_HANDS = 1_000_000  # that the bot may hold
_LEVEL_ROWS = 1 << 15  # a level with more is solved in halves, which bounds the memory
_ASKED_AT_ONCE = 2048
_PROBED_GAMES = 64
_OWN_HAND = -1

# One of the bot's hands in a node, the member of a mixture that holds it, and how likely that is.
_ROW = np.dtype([("hand", "i4"), ("member", "i4"), ("weight", "f8")])
# A position to put to a member, and the row of `chances` for its answer.
_QUESTION = np.dtype([(name, "i4") for name in ("node", "hand", "member", "row")])
# A move from a node. `points` come from the hands with which it ends the round.
_EDGE = np.dtype([("node", "i4"), ("action", "i4"), ("child", "i8"), ("points", "f8")])


class _Level(NamedTuple):
    """Some nodes of the tree. Node i has the `rows` from `starts[i]` up to the next start."""

    matches: Buffer  # the bot's hand in each means nothing
    logs: Buffer
    starts: Rows
    rows: Buffer

    def part(self, first: int, last: int) -> Self:
        starts = self.starts[first : last + 1]
        nodes = self.matches[first:last], self.logs[first:last]
        return type(self)(*nodes, starts - starts[0], self.rows[starts[0] : starts[-1]])


def check_solvable(rules: Rules) -> None:
    """Refuse a game that has no exact method."""
    if rules.players != 2 or rules.draw != "none":
        problem = "needs two players and no drawing, as in block"
    elif rules.target:
        problem = "is for single rounds"
    elif (hands := math.comb(rules.tile_count - rules.hand_size, rules.hand_size)) > MAX_HANDS:
        problem = f"would try {hands:,} hands for the bot, and the limit is {MAX_HANDS:,}"
    else:
        return
    raise InvalidRules(f"the exact method {problem}: use the method search for this game")


class Solver:
    """Solves hands against the one of `bots`."""

    def __init__(self, bot: Player, rules: Rules) -> None:
        self.bots, self._rules = [bot], rules
        self._members, self._shares = members_of(bot), np.array(shares_of(bot))
        self._policies = [_policy_of(member, rules) for member in self._members]
        longest_round = 4 * rules.hand_size  # at most one pass for each tile
        self._logged = min(max(each.moves_kept(rules) for each in self._members), longest_round)

    def play(self, task: tuple[int, tuple[int, ...]]) -> list[float]:
        """What a best response scores in a seat with these tiles, less what the bot itself would.

        Over all hands and both seats the bot scores 0, so that takes away luck and nothing else.
        """
        seat, own = task
        hands, root = self._deal(seat, own)
        best, *itself = self._solve(root, seat, hands).sum(0)
        return [float(best - self._shares @ itself)]

    def _deal(self, seat: int, own: tuple[int, ...]) -> tuple[Buffer, _Level]:
        """Every hand of the bot, and a node for each seat that may lead."""
        rules, tiles = self._rules, pack_deal(list(all_tiles(self._rules.max_pip)))
        others = np.array(list(itertools.combinations(np.delete(tiles, own), rules.hand_size)))
        ours = np.broadcast_to(tiles[list(own)], others.shape)
        matches = new_matches(rules, rules.players)
        hands = np.empty((len(others), *matches["hands"].shape[2:]), np.int16)
        leaders = np.empty(len(others), np.int64)
        _start(np.hstack((others, ours) if seat else (ours, others)), seat, matches, hands, leaders)

        rows = np.empty((len(others), len(self._shares)), _ROW)
        rows["hand"], rows["member"] = leaders.argsort()[:, None], range(len(self._shares))
        rows["weight"] = self._shares / len(others)
        leading, counts = np.unique(leaders, return_counts=True)
        starts = np.r_[0, counts.cumsum()] * len(self._shares)
        logs = new_logs(len(leading), self._logged)
        return hands, _Level(matches[leading], logs, starts, rows.ravel())

    def _solve(self, level: _Level, seat: int, hands: Buffer) -> NDArray[np.float64]:
        """By node: the weighted points of the best response, and then those of each member."""
        nodes, members = len(level.matches), len(self._members)
        if nodes > 1 and len(level.rows) > _LEVEL_ROWS:
            half = int(np.clip(level.starts.searchsorted(len(level.rows) // 2), 1, nodes - 1))
            parts = level.part(0, half), level.part(half, nodes)
            return np.concatenate([self._solve(part, seat, hands) for part in parts])
        edges, odds, below = self._branch(level, seat, hands)
        points = np.repeat(edges["points"][:, None], 1 + members, 1)
        if len(below.matches):
            points[edges["child"] >= 0] += self._solve(below, seat, hands)
        firsts = np.flatnonzero(np.diff(edges["node"], prepend=-1))
        is_ours = level.matches["table"]["turn"] == seat
        points[:, 1:] *= np.where(is_ours[edges["node"], None], odds, 1)
        values = np.add.reduceat(points, firsts)
        values[is_ours, 0] = np.maximum.reduceat(points[:, 0], firsts)[is_ours]
        return np.asarray(values)

    def _branch(self, level: _Level, seat: int, hands: Buffer) -> tuple[Buffer, Chances, _Level]:
        """The edges of `level`, each member's chance of taking ours, and the level below."""
        rows, members = len(level.rows), len(self._members)
        # A row for each of the level's, and then for each node and member in the responder's seat.
        chances = np.zeros((rows + len(level.matches) * members, self._rules.action_count), "f4")
        questions = np.empty(len(chances), _QUESTION)
        count, most = _list_questions(*level[::2], level.rows, hands, seat, chances, questions)
        for index, policy in enumerate(self._policies):
            own = questions[:count][questions["member"][:count] == index]
            for start in range(0, len(own), _ASKED_AT_ONCE):
                some = own[start : start + _ASKED_AT_ONCE]
                chances[some["row"]] = policy(self._pose(level, hands, some, self._members[index]))

        edges, matches = np.empty(most, _EDGE), np.empty(most, level.matches.dtype)
        room = _Level(
            matches,
            new_logs(most, self._logged),
            np.zeros(most + 1, np.int64),
            np.empty(most, _ROW),
        )
        count, nodes = _follow(*level, hands, seat, chances, edges, *room)
        own_rows = rows + edges["node"][:count, None] * members + np.arange(members)
        return edges[:count], chances[own_rows, edges["action"][:count, None]], room.part(0, nodes)

    def _pose(self, level: _Level, hands: Buffer, questions: Buffer, member: Player) -> Turns:
        matches, rows = np.empty(len(questions), level.matches.dtype), np.arange(len(questions))
        _copy_posed(level.matches, hands, questions, matches)
        logs = level.logs[questions["node"]]
        return turns_at(self._rules, matches, rows, logs, member.moves_read(self._rules))


def _policy_of(bot: Player, rules: Rules) -> Callable[[Turns], Chances]:
    """The quickest way to the bot's true chances. A user's bot is watched first, to find it."""
    if bot.is_ours:
        return bot.policy
    runner, watched = MatchRunner(rules, _PROBED_GAMES, seed=0, skip_forced=True, viewed=True), []
    runner.restart(runner.rows)
    runner.advance()
    while len(rows := np.flatnonzero(runner.waiting >= 0)):
        turns = turns_at(rules, runner.matches, rows, runner.logs, bot.moves_read(rules))
        watched.append((bot.policy(turns), bot.stated_policy(turns)))
        runner.play(rows, bot.answer(turns).actions)
        runner.advance()
    if all((seen.max(1) == 1).all() for seen, _ in watched):
        return partial(bot.policy, tries=1)
    is_frank = all(np.abs(seen - said).max() < 0.2 for seen, said in watched)
    return bot.stated_policy if is_frank and hasattr(bot, "probabilities") else bot.policy


@compiled
def _start(deals: Buffer, seat: int, matches: Buffer, hands: Buffer, leaders: Buffer) -> None:
    """Find the bot's hand and the leader in each deal. `matches` get a start for each leader."""
    for row in range(len(deals)):
        match = scratch_copy(matches[0])
        reset_match(match)
        for place in range(deals.shape[1]):
            match.deal[place] = deals[row, place]
        start_round(match, due_to_lead(match))
        leaders[row], matches[match.table.leader] = match.table.leader, match
        for number in range(hands.shape[1]):
            hands[row, number] = match.hands[1 - seat, number]


@compiled
def _give(match: Match, seat: int, dealt: Buffer) -> None:
    """Let `seat` hold what is left of the hand `dealt`."""
    for number in range(len(dealt)):
        match.hands[seat, number] = dealt[number] & ~match.table.placed[number]


@compiled
def _list_questions(
    matches: Buffer,
    starts: Buffer,
    rows: Buffer,
    hands: Buffer,
    seat: int,
    chances: Buffer,
    questions: Buffer,
) -> tuple[int, int]:
    """Fill in the `chances` of forced moves. Count the `questions`, and the rows to come."""
    legal, count, most = scratch_copy(NO_MOVES[0]).moves, 0, 0
    members = (len(chances) - len(rows)) // len(matches)
    for node in range(len(matches)):
        match = scratch_copy(matches[node])
        table, first, last = match.table, starts[node], starts[node + 1]
        is_ours = table.turn == seat
        for index in range(members if is_ours else last - first):
            row, hand, member = len(rows) + node * members + index, _OWN_HAND, index
            if not is_ours:
                row, hand, member = (
                    first + index,
                    rows[first + index].hand,
                    rows[first + index].member,
                )
                _give(match, table.turn, hands[hand])
            options = list_legal(table, match.hands[table.turn], legal)
            most += options * ((last - first) * (index == 0) if is_ours else 1)
            if options == 1:
                chances[row, action_of(table, legal[0] + 0)] = 1
            else:
                question, count = questions[count], count + 1
                question.node, question.hand, question.member = node, hand, member
                question.row = row
    return count, most


@compiled
def _copy_posed(nodes: Buffer, hands: Buffer, questions: Buffer, matches: Buffer) -> None:
    for index, question in enumerate(questions):
        matches[index] = nodes[question.node]
        if question.hand != _OWN_HAND:
            _give(matches[index], matches[index].table.turn, hands[question.hand])


@compiled
def _list_moves(match: Match, seat: int, moves: Buffer) -> int:
    """The responder's legal moves, or all that any hand could give the bot."""
    table, own = scratch_copy(match.table), match.hands[seat]
    if table.turn == seat:
        return list_legal(table, own, moves)
    unseen, table.led_by_highest = scratch_copy(BLANK[0]).hands[0], False
    for number in range(table.rules.numbers):
        unseen[number] = unseen_in_suit(table, own, number)
    count = list_legal(table, unseen, moves)
    moves[count] = PASS
    return int(count + (moves[0] != PASS))


@compiled
def _follow(
    matches: Buffer,
    logs: Buffer,
    starts: Buffer,
    rows: Buffer,
    hands: Buffer,
    seat: int,
    chances: Buffer,
    edges: Buffer,
    new_matches: Buffer,
    new_logs: Buffer,
    new_starts: Buffer,
    new_rows: Buffer,
) -> tuple[int, int]:
    """Make each move with each hand that may make it. Count the `edges`, and the new nodes."""
    moves, count, nodes, kept = scratch_copy(NO_MOVES[0]).moves, 0, 0, 0
    for node in range(len(matches)):
        table = matches[node].table
        for move in moves[: _list_moves(matches[node], seat, moves)]:
            action, points, is_made = action_of(table, move + 0), 0.0, False
            for row in range(starts[node], starts[node + 1]):
                weight = rows[row].weight * (1 if table.turn == seat else chances[row, action])
                if weight == 0:
                    continue
                after, is_made = scratch_copy(matches[node]), True
                _give(after, 1 - seat, hands[rows[row].hand])
                play(after, move + 0)
                if after.ending != PLAYING:
                    lead = after.table.scores[seat] - after.table.scores[1 - seat]
                    points += weight * standing(table.rules, lead)
                    continue
                if kept == new_starts[nodes]:
                    new_matches[nodes] = after
                new_rows[kept] = rows[row]
                new_rows[kept].weight, kept = weight, kept + 1
            if is_made:
                edge, count = edges[count], count + 1
                edge.node, edge.action, edge.points, edge.child = node, action, points, -1
                if kept > new_starts[nodes]:
                    for place in range(logs.shape[1]):
                        new_logs[nodes, place] = logs[node, place]
                    log_move(table, move + 0, new_logs[nodes])
                    edge.child, nodes = nodes, nodes + 1
                    new_starts[nodes] = kept
    return count, nodes
