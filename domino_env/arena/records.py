"""Saving games as records, one file each."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from domino_env._io.files import PathLike, write_atomically
from domino_env._io.locks import claim
from domino_env.arena.seating import Table


class RecordFolder:
    """Records have no field for the players, so each file's name lists them, seat by seat."""

    def __init__(self, path: PathLike, names: Sequence[str], most: int) -> None:
        self._path, self._names, self._most = Path(path), names, most
        self._labels = [re.sub(r"[\W_]+", "-", name, flags=re.A)[-40:].strip("-") for name in names]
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
                seats = "_".join(self._labels[bot] for bot in bots)
                write_atomically(self._path / f"{self._saved.total():06}_{seats}.json", text)


@contextmanager
def record_folder(path: PathLike, names: Sequence[str], most: int) -> Iterator[RecordFolder]:
    """An empty folder that no other comparison can write in meanwhile."""
    with claim(Path(path), if_used="name a new folder for the records"):
        yield RecordFolder(path, names, most)
