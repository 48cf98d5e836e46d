"""Saving games as records, one file each."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from domino_env._util.files import PathLike, claim, write_atomically
from domino_env.arena.schedule import Table

_NAME_BYTES = 230  # for all the labels. A file's whole name may have 255


class RecordFolder:
    """Records have no field for the players, so each file's name lists them, seat by seat."""

    def __init__(self, path: PathLike, names: Sequence[str], most: int) -> None:
        self._path, self._names, self._most = Path(path), names, most
        self._saved: Counter[bytes] = Counter()  # by table

    def save(self, table: Table, records: Sequence[dict[str, Any]]) -> None:
        """Write the records of a batch, which go through the table's rotations in turn.

        A bot that meets itself may play a deal alike in each rotation. That game is saved once.
        """
        seen = set()
        for game, record in enumerate(records):
            deal, rotation = divmod(game, len(table))
            text, bots = json.dumps(record), table[rotation]
            identity = deal, text, *(self._names[bot] for bot in bots)
            if identity not in seen and self._saved[table.tobytes()] < self._most:
                seen.add(identity)
                self._saved[table.tobytes()] += 1
                seats = "_".join(_label(self._names[bot], _NAME_BYTES // len(bots)) for bot in bots)
                write_atomically(self._path / f"{self._saved.total():06}_{seats}.json", text)


@contextmanager
def record_folder(path: PathLike, names: Sequence[str], most: int) -> Iterator[RecordFolder]:
    """An empty folder that no other comparison can write in meanwhile."""
    with claim(Path(path), if_used="name a new folder for the records"):
        yield RecordFolder(path, names, most)


def _label(name: str, most_bytes: int) -> str:
    """The end of a bot's name, with only its letters, their accents and its digits."""
    kept = "".join(each if unicodedata.category(each)[0] in "LMN" else "-" for each in name)
    label = re.sub("-+", "-", kept)[-40:]
    return label.encode()[-most_bytes:].decode(errors="ignore").strip("-")
