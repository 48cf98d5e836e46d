"""`crossplay`: whether bots that trained apart can play together."""

import dataclasses
import itertools

from domino_env._util.files import PathLike
from domino_env.arena.comparing import Bots, read_bots, read_games
from domino_env.arena.results import CrossPlay
from domino_env.arena.running import Options, play_tables
from domino_env.arena.seating import seat_partners
from domino_env.arena.tally import CrossTally
from domino_env.bots.loading import BotSpec, own_game, spec_name
from domino_env.errors import DominoError
from domino_env.rules.rules import RulesLike, as_rules


def crossplay(
    bots: Bots,
    rules: RulesLike | None = None,
    *,
    against: BotSpec,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    sequential: bool = False,
    records: PathLike | None = None,
    max_records: int = 100,
    workers: int | None = None,
    progress: bool = True,
) -> CrossPlay:
    """Play every pair of `bots` as partners, and each with itself, against two of `against`.

    All pairs get the same deals, from every seat. The options are those of `compare`, but a
    `sequential` run stops when the gap between self-play and cross-play is told apart from 0.
    """
    names, specs = read_bots(bots)
    if len(specs) < 2:
        raise DominoError("cross-play needs at least two bots to be partners: add one")
    names, specs = [*names, spec_name(against)], [*specs, against]
    rules, games = read_games(
        own_game(specs) if rules is None else as_rules(rules), rounds, matches
    )
    tally = CrossTally(rules, seat_partners(names, rules), sequential)
    options = Options(seed, records, max_records, workers, progress)
    return play_tables(names, specs, tally, games, options, lambda by: _results(tally, by.seed))


def _results(tally: CrossTally, seed: int) -> CrossPlay:
    *names, against = tally.names
    places = range(len(names))
    pairs = {
        (bot, partner): dataclasses.replace(tally.pair(at), bot=f"{names[bot]} & {names[partner]}")
        for at, (bot, partner) in enumerate(itertools.combinations_with_replacement(places, 2))
    }
    table = [[pairs[min(row, column), max(row, column)] for column in places] for row in places]
    gap, gap_ci = tally.gap()
    return CrossPlay(
        rules=tally.rules,
        seed=seed,
        sequential=tally.sequential,
        bots=tuple(names),
        against=against,
        points=[[pair.points for pair in row] for row in table],
        points_ci=[[pair.points_ci for pair in row] for row in table],
        gap=gap,
        gap_ci=gap_ci,
        pairs=tuple(pairs.values()),
    )
