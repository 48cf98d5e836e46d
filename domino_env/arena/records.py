"""Saving games as records, one file each."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from domino_env._io.files import PathLike, write_atomically
from domino_env._io.locks import claim
from domino_env.arena.seating import Table


class RecordFolder:
    """Records have no field for the players, so each file's name lists them, seat by seat."""

    def __init__(self, path: PathLike, names: Sequence[str]) -> None:
        self._path = Path(path)
        self._labels = [re.sub(r"[\W_]+", "-", name, flags=re.A)[-40:].strip("-") for name in names]
        self._saved = 0

    def save(self, table: Table, records: Sequence[dict[str, Any]]) -> None:
        """Write the records of a batch, which go through the table's rotations in turn."""
        for game, record in enumerate(records):
            self._saved += 1
            seats = "_".join(self._labels[bot] for bot in table[game % len(table)])
            write_atomically(self._path / f"{self._saved:06}_{seats}.json", json.dumps(record))


@contextmanager
def record_folder(path: PathLike, names: Sequence[str]) -> Iterator[RecordFolder]:
    """An empty folder that no other comparison can write in meanwhile."""
    with claim(Path(path), if_used="name a new folder for the records"):
        yield RecordFolder(path, names)
