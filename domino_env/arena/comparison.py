"""`compare` and `crossplay`: bots against each other, on the same deals from every seat."""

import itertools
import json
import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from domino_env._util.console import progress_bar
from domino_env._util.files import PathLike
from domino_env._util.validation import listed, one_of, whole
from domino_env.arena.dealer import Batch, Dealer, Failure, Play, spread
from domino_env.arena.records import Keeper, games_file, record_folder
from domino_env.arena.results import Comparison, ComparisonFailed, CrossPlay, Interrupted
from domino_env.arena.schedule import seat_lineup, seat_pairs, seat_partners
from domino_env.arena.tally import CrossTally, Tally
from domino_env.bots.loading import BotSpec, load_bot, own_game, spec_name
from domino_env.bots.matches import check_match_length, match_length
from domino_env.bots.mixtures import members_of, shares_of
from domino_env.bots.protocol import MANY, Player
from domino_env.errors import DominoError
from domino_env.game.game import Game
from domino_env.rules.rules import Rules, RulesLike, as_rules

MAX_BOTS = 32
MAX_GAMES = 10**12
_TIMED_MOVES = 40
_LONGEST_USUAL_MATCH = 100  # rounds

Bots = Sequence[BotSpec] | Mapping[str, BotSpec]
Results = TypeVar("Results", Comparison, CrossPlay)


@dataclass(frozen=True)
class _Run:
    """How to play, as the caller of `compare` or `crossplay` gave it."""

    seed: int | None
    illegal: str
    records: PathLike | None
    max_records: int
    games: PathLike | None
    workers: int | None
    progress: bool


def compare(
    bots: Bots,
    rules: RulesLike | None = None,
    *,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    lineup: bool = False,
    sequential: bool = False,
    illegal: Literal["raise", "replace"] = "raise",
    records: PathLike | None = None,
    max_records: int = 100,
    games: PathLike | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Play every pair of `bots` for so many single `rounds` or whole `matches`.

    A bot is anything that `load_bot` takes, and a mapping gives them names. A `lineup` seats them
    all at one table instead. A `sequential` run stops each table as soon as its verdicts are in.
    Without `rules`, they play the game that they were trained for, or else `draw`.
    The first `max_records` games of each table are saved in the folder `records`, and the CSV file
    `games` gets a row for every game. A bot that raises, or that plays illegally unless `illegal`
    is `replace`, raises `ComparisonFailed`, with the results so far.
    """
    names, specs = read_bots(bots)
    if len(specs) < 2:
        raise DominoError("a comparison needs at least two bots: add one, such as greedy")
    rules, count = read_games(
        own_game(specs) if rules is None else as_rules(rules), rounds, matches
    )
    tally = Tally(rules, (seat_lineup if lineup else seat_pairs)(names, rules), sequential)
    run = _Run(seed, illegal, records, max_records, games, workers, progress)
    return _play_tables(names, specs, tally, count, run, lambda dealer: _results(dealer, tally))


def crossplay(
    bots: Bots,
    rules: RulesLike | None = None,
    *,
    against: BotSpec,
    rounds: int | None = None,
    matches: int | None = None,
    seed: int | None = None,
    sequential: bool = False,
    illegal: Literal["raise", "replace"] = "raise",
    records: PathLike | None = None,
    max_records: int = 100,
    games: PathLike | None = None,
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
    rules, count = read_games(
        own_game(specs) if rules is None else as_rules(rules), rounds, matches
    )
    tally = CrossTally(rules, seat_partners(names, rules), sequential)
    run = _Run(seed, illegal, records, max_records, games, workers, progress)
    return _play_tables(names, specs, tally, count, run, lambda by: _cross_results(tally, by.seed))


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
        if all(each.is_stateless for each in members_of(bot))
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


def _time_alone(bot: Player, rules: Rules) -> float:
    """The median time to `choose` among moves, for a bot that the arena never asks that way."""
    seeds, times = itertools.count(), []
    game = Game(rules, next(seeds))
    for _ in range(_TIMED_MOVES * 25):  # under some rules every move is forced
        game = Game(rules, next(seeds)) if game.over else game
        view = game.view(game.turn)
        move, *others = view.legal_moves()
        if others:
            began = time.perf_counter()
            move = bot.choose(view)
            times.append(time.perf_counter() - began)
        if len(times) == _TIMED_MOVES:
            break
        game.play(move)
    return float(np.median(times or 0))


def _cross_results(tally: CrossTally, seed: int) -> CrossPlay:
    *names, against = tally.names
    places = range(len(names))
    pairs = {
        (bot, partner): tally.pair(at)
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


def _play_tables(
    names: Sequence[str],
    specs: Sequence[BotSpec],
    tally: Tally,
    count: int,
    run: _Run,
    read: Callable[[Dealer], Results],
) -> Results:
    """Play `count` games at each table of `tally`, and `read` the results, even of a part."""
    rules, tables = tally.rules, tally.tables
    seed = secrets.randbits(32) if run.seed is None else whole(run.seed, "seed")
    forgiving = one_of(run.illegal, ("raise", "replace"), "value for illegal") == "replace"
    most = 0 if run.records is None else whole(run.max_records, "max_records", 1)
    # A bot that meets or partners itself may play copies, which are not saved.
    repeats = len(set(names)) < len(names) or any(
        len({rotation.tobytes() for rotation in table}) < len(table) for table in tables
    )
    recorded = most * (rules.players if repeats else 1)

    def make_dealer() -> Dealer:
        loaded = [load_bot(spec, seed) for spec in specs]
        for bot in loaded:
            bot.check_fit(rules)
        return Dealer(rules, specs, loaded, tables, seed, recorded, forgiving)

    def so_far(dealer: Dealer) -> Results | None:
        return read(dealer) if tally.deals else None

    with ExitStack() as stack:
        dealer, play = stack.enter_context(spread(make_dealer, specs, run.workers))
        keepers: list[Keeper] = []
        if run.records is not None:
            keepers.append(stack.enter_context(record_folder(run.records, names, tally, most)))
        if run.games is not None:
            keepers.append(stack.enter_context(games_file(run.games, tally)))
        try:
            deals = -(-count // len(tables[0]))
            failure = _run(dealer, play, tally, deals, keepers, run.progress)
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
    keepers: list[Keeper],
    progress: bool,
) -> Failure | None:
    """Play into `tally` until the deals run out, every verdict is in, or a bot fails."""
    playing = set(range(len(dealer.tables)))
    batches = (Batch(each, tuple(sorted(playing))) for each in _split(deals, dealer))
    with (
        progress_bar("comparing", progress) as report,
        closing(play(batches)) as outcomes,
    ):
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                return outcome
            # Workers run ahead, so they may have played at a table that has since stopped.
            played = {table: games for table, games in outcome.items() if table in playing}
            for keep, (table, games) in itertools.product(keepers, played.items()):
                keep(table, games)
            tally.add(played)
            report(tally.deals / deals, f"{tally.deals * len(dealer.tables[0]):,} games")
            if tally.sequential:
                playing &= tally.undecided()
                if not playing:
                    break
    return None


def _split(deals: int, dealer: Dealer) -> Iterator[range]:
    """Batches grow with the run, so that slow bots report early and fast ones waste no time."""
    at_once = min(bot.at_once for bot in members_of(*dealer.bots))
    sizes = at_once, 8 * MANY if at_once == MANY else MANY
    # Ctrl-C waits for the batches that threads are playing.
    fewest, most = (max(size // times_too_long(dealer.rules), 1) for size in sizes)
    start = 0
    while start < deals:
        stop = min(start + min(max(start // 8, fewest), most), deals)
        yield range(start, stop)
        start = stop


def _blame(failure: Failure, name: str, results: Comparison | CrossPlay | None) -> ComparisonFailed:
    message = f"{name} {failure.problem}, in this position: {json.dumps(failure.position)}"
    error = ComparisonFailed(message, results, name, failure.position)
    if failure.trace:
        error.add_note(failure.trace)
    return error
