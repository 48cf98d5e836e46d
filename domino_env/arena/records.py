"""The files that keep a comparison's games: records, and a table with a row for each game."""

import csv
import io
import json
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from domino_env._util.files import PathLike, check_writable, claim, write_atomically
from domino_env.arena.dealer import Played
from domino_env.arena.results import as_cell
from domino_env.arena.tally import Tally, net_points

_NAME_BYTES = 230  # for all the labels. A file's whole name may have 255


# Takes the games that a table has just played, before the tally does.
Keeper = Callable[[int, Played], None]


@contextmanager
def record_folder(
    path: PathLike, names: Sequence[str], tally: Tally, most: int
) -> Iterator[Keeper]:
    """Save the first games of each table in an empty folder, which no one else can use meanwhile.

    Records have no field for the players, so each file's name lists them, seat by seat. A bot that
    meets itself may play a deal alike in each rotation. That game is saved once.
    """
    saved: Counter[int] = Counter()

    def keep(table: int, games: Played) -> None:
        seen, rotations = set(), tally.tables[table]
        for game, record in enumerate(games.records):
            deal, rotation = divmod(game, len(rotations))
            text, bots = json.dumps(record), [names[bot] for bot in rotations[rotation]]
            if (identity := (deal, text, *bots)) not in seen and saved[table] < most:
                seen.add(identity)
                saved[table] += 1
                seats = "_".join(_label(bot, _NAME_BYTES // len(bots)) for bot in bots)
                write_atomically(Path(path, f"{saved.total():06}_{seats}.json"), text)

    with claim(Path(path), if_used="name a new folder for the records"):
        yield keep


@contextmanager
def games_file(path: PathLike, tally: Tally) -> Iterator[Keeper]:
    """Write a CSV file with a row for each game of each pair, however the run ends."""
    check_writable(path)

    def keep(table: int, games: Played) -> None:
        deals, rotations = np.indices(games.winners.shape).reshape(2, -1)
        for contest in (each for each in tally.contests if each.table == table):
            names = [*map(as_cell, tally.names_in(contest))]
            winners, points = games.winners.ravel(), net_points(contest, games, tally.rules).ravel()
            won = contest.ours[rotations, winners] & (winners >= 0)
            columns = deals + tally.deals, rotations, points + 0, won.astype(int)
            rows.writerows(
                [*names, *row] for row in zip(*map(np.ndarray.tolist, columns), strict=True)
            )

    with tempfile.TemporaryFile() as file, io.TextIOWrapper(file, "utf-8", newline="") as draft:
        rows = csv.writer(draft, lineterminator="\n")
        rows.writerow(("bot", "opponent", "deal", "rotation", "points", "won"))
        try:
            yield keep
        finally:
            if tally.deals:
                draft.seek(0)
                write_atomically(path, file)


def _label(name: str, most_bytes: int) -> str:
    """The end of a bot's name, with only its letters, their accents and its digits."""
    kept = "".join(each if unicodedata.category(each)[0] in "LMN" else "-" for each in name)
    label = re.sub("-+", "-", kept)[-40:]
    return label.encode()[-most_bytes:].decode(errors="ignore").strip("-")
