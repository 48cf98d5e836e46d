"""`compare` and `crossplay`: bots against each other, on the same deals from every seat."""

import dataclasses
import itertools
import json
import secrets
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import NamedTuple, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from domino_env._util.console import progress_bar
from domino_env._util.files import PathLike
from domino_env._util.processes import usable_cores
from domino_env._util.validation import listed, whole
from domino_env.arena.dealer import Batch, Dealer, Failure, Outcome, Play, spread
from domino_env.arena.records import RecordFolder, record_folder
from domino_env.arena.results import Comparison, ComparisonFailed, CrossPlay, Interrupted
from domino_env.arena.schedule import seat_lineup, seat_pairs, seat_partners
from domino_env.arena.tally import CrossTally, Tally
from domino_env.bots.loading import BotSpec, load_bot, own_game, spec_name
from domino_env.bots.matches import check_match_length, match_length
from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import Bot, check_fit, is_stateless, plays_in_batches
from domino_env.errors import DominoError
from domino_env.game.game import Game
from domino_env.rules.rules import Rules, RulesLike, as_rules

MAX_WORKERS = 256
_LONGEST_USUAL_MATCH = 100  # rounds

Results = TypeVar("Results", Comparison, CrossPlay)


class Options(NamedTuple):
    """How to play, as the caller of `compare` or `crossplay` gave it."""

    seed: int | None
    records: PathLike | None
    max_records: int
    workers: int | None
    progress: bool


def play_tables(
    names: Sequence[str],
    specs: Sequence[BotSpec],
    tally: Tally,
    games: int,
    options: Options,
    read: Callable[[Dealer], Results],
) -> Results:
    """Play so many `games` at each table of `tally`, and `read` the results, even of a part."""
    seed, records, max_records, workers, progress = options
    rules, tables = tally.rules, tally.tables
    seed = secrets.randbits(32) if seed is None else whole(seed, "seed")
    workers = usable_cores() if workers is None else whole(workers, "workers", 1, MAX_WORKERS)
    most = 0 if records is None else whole(max_records, "max_records", 1)
    # A bot that meets or partners itself may play copies, which are not saved.
    repeats = len(set(names)) < len(names) or any(
        len({rotation.tobytes() for rotation in table}) < len(table) for table in tables
    )
    recorded = most * (rules.players if repeats else 1)

    def make_dealer() -> Dealer:
        loaded = [load_bot(spec, seed) for spec in specs]
        for bot in loaded:
            check_fit(bot, rules)
        return Dealer(rules, specs, loaded, tables, seed, recorded)

    def so_far(dealer: Dealer) -> Results | None:
        return read(dealer) if tally.deals else None

    with ExitStack() as stack:
        dealer, play = stack.enter_context(spread(make_dealer, specs, workers))
        folder = None
        if records is not None:
            folder = stack.enter_context(record_folder(records, names, most))
        try:
            with threadpool_limits(1):
                failure = _run(dealer, play, tally, -(-games // len(tables[0])), folder, progress)
        except DominoError as error:
            raise ComparisonFailed(str(error), so_far(dealer)) from None
        except KeyboardInterrupt:
            raise Interrupted(so_far(dealer)) from None
    if failure:
        raise _blame(failure, names[failure.bot], so_far(dealer))
    return read(dealer)


def times_too_long(rules: Rules) -> int:
    """By how much to divide a usual number of matches, so that very long ones take no longer."""
    return -(-match_length(rules) // _LONGEST_USUAL_MATCH)


def _run(
    dealer: Dealer,
    play: Play,
    tally: Tally,
    deals: int,
    folder: RecordFolder | None,
    progress: bool,
) -> Failure | None:
    """Play into `tally` until the deals run out, every verdict is in, or a bot fails."""
    playing = set(range(len(dealer.tables)))
    batches = (Batch(each, tuple(sorted(playing))) for each in _split(deals, dealer))
    with (
        progress_bar("comparing", progress) as report,
        closing(_outcomes(dealer, play, batches)) as outcomes,
    ):
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                return outcome
            # Workers run ahead, so they may have played at a table that has since stopped.
            played = {table: games for table, games in outcome.items() if table in playing}
            tally.add(played)
            if folder:
                for table, games in played.items():
                    folder.save(dealer.tables[table], games.records)
            report(tally.deals / deals, f"{tally.deals * len(dealer.tables[0]):,} games")
            if tally.sequential:
                playing &= tally.undecided()
                if not playing:
                    break
    return None


def _split(deals: int, dealer: Dealer) -> Iterator[range]:
    """Batches grow with the run, so that slow bots report early and fast ones waste no time."""
    sizes = (256, 2048) if all(map(plays_in_batches, members_of(*dealer.bots))) else (1, 256)
    # Ctrl-C waits for the batches that threads are playing.
    fewest, most = (max(size // times_too_long(dealer.rules), 1) for size in sizes)
    start = 0
    while start < deals:
        stop = min(start + min(max(start // 8, fewest), most), deals)
        yield range(start, stop)
        start = stop


def _outcomes(
    dealer: Dealer, play: Play, batches: Iterator[Batch]
) -> Generator[Outcome, None, None]:
    # The first batch is played here, so that workers start with everything compiled.
    yield dealer.play(next(batches))
    yield from play(batches)


def _blame(failure: Failure, name: str, results: Comparison | CrossPlay | None) -> ComparisonFailed:
    message = f"{name} {failure.problem}, in this position: {json.dumps(failure.position)}"
    error = ComparisonFailed(message, results, name, failure.position)
    if failure.trace:
        error.add_note(failure.trace)
    return error


MAX_BOTS = 32
MAX_GAMES = 10**12
_TIMED_MOVES = 40

Bots = Sequence[BotSpec] | Mapping[str, BotSpec]


def compare(
    bots: Bots,
    rules: RulesLike | None = None,
    *,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    lineup: bool = False,
    sequential: bool = False,
    records: PathLike | None = None,
    max_records: int = 100,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Play every pair of `bots` for so many single `rounds` or whole `matches`.

    A bot is anything that `load_bot` takes, and a mapping gives them names. A `lineup` seats them
    all at one table instead. A `sequential` run stops each table as soon as its verdicts are in.
    Without `rules`, they play the game that they were trained for, or else `draw`.
    The first `max_records` games of each table are saved in the folder `records`.
    A bot that raises or plays illegally raises `ComparisonFailed`, with the results so far.
    """
    names, specs = read_bots(bots)
    if len(specs) < 2:
        raise DominoError("a comparison needs at least two bots: add one, such as greedy")
    rules, games = read_games(
        own_game(specs) if rules is None else as_rules(rules), rounds, matches
    )
    tally = Tally(rules, (seat_lineup if lineup else seat_pairs)(names, rules), sequential)
    options = Options(seed, records, max_records, workers, progress)
    return play_tables(names, specs, tally, games, options, lambda dealer: _results(dealer, tally))


def read_games(rules: Rules, rounds: int | None, matches: int | None) -> tuple[Rules, int]:
    """The rules to play by, and how many games."""
    if (rounds is None) == (matches is None):
        raise DominoError("say how much to play, with either rounds or matches but not both")
    if matches is None:
        return rules.replace(target=0), whole(rounds, "rounds", 1, MAX_GAMES)
    check_match_length(rules)
    return rules, whole(matches, "matches", 1, MAX_GAMES)


def read_bots(bots: Bots) -> tuple[list[str], list[BotSpec]]:
    """The bots' names and specs."""
    specs = listed(list(bots.values()) if isinstance(bots, Mapping) else bots, "bots", MAX_BOTS)
    return list(map(str, bots) if isinstance(bots, Mapping) else map(spec_name, specs)), specs


def _results(dealer: Dealer, tally: Tally) -> Comparison:
    seconds_per_move = [
        float(np.dot(shares_of(bot), [_time_alone(each, dealer.rules) for each in members_of(bot)]))
        if all(map(is_stateless, members_of(bot)))
        else seconds / (answers or 1)
        for bot, seconds, answers in zip(
            dealer.bots, tally.seconds.tolist(), tally.answers.tolist(), strict=True
        )
    ]
    pairs = [(contest.opponent, tally.pair(at)) for at, contest in enumerate(tally.contests)]
    return Comparison(
        rules=dealer.rules,
        seed=dealer.seed,
        sequential=tally.sequential,
        pairs=tuple(pair for opponent, pair in pairs if opponent is not None),
        standings=tally.standings(seconds_per_move),
        lineup=tuple(pair for opponent, pair in pairs if opponent is None),
    )


def _time_alone(bot: Bot, rules: Rules) -> float:
    """The median time of `choose`, for a bot that the arena itself never asks that way."""
    seeds, times = itertools.count(), []
    game = Game(rules, next(seeds))
    for _ in range(_TIMED_MOVES):
        game = Game(rules, next(seeds)) if game.over else game
        view = game.view(game.turn)
        began = time.perf_counter()
        move = bot.choose(view)
        times.append(time.perf_counter() - began)
        game.play(move)
    return sorted(times)[_TIMED_MOVES // 2]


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
    return play_tables(
        names, specs, tally, games, options, lambda by: _cross_results(tally, by.seed)
    )


def _cross_results(tally: CrossTally, seed: int) -> CrossPlay:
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
