"""Writing an export that is a folder. Its files are stamped, so that it replaces only its own."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from domino_env._util.files import write_atomically
from domino_env._util.validation import located
from domino_env.errors import DominoError
from domino_env.export.checking import Exported, earlier_output, has_node

Files = dict[str, str | bytes]

STAMP = "Written by domino-env export."
_COMMENTS = {".css": "/* {} */"} | dict.fromkeys((".html", ".md", ".svg"), "<!-- {} -->")
_OPTIONAL = ("package.json", "README.md")  # a folder that has its own keeps them


def stamped(name: str, text: str) -> str:
    """`text`, under a comment that says where it came from."""
    return _COMMENTS.get(Path(name).suffix, "// {}").format(STAMP) + "\n" + text


def filled_in(text: str, blanks: Mapping[str, str]) -> str:
    """`text`, with each `/* blank */` filled in."""
    return re.sub(r"/\* (\w+) \*/", lambda blank: blanks[blank[1]], text)


def has_room(folder: Path, name: str) -> bool:
    """Whether to write a file. An earlier export's may be replaced, but no other."""
    with located(f"cannot export into {folder}"):
        earlier = earlier_output(folder / name)
    if not earlier or STAMP.encode() in earlier[:500]:
        return True
    if name in _OPTIONAL:
        return False
    raise DominoError(f"{folder} has a {name} of its own: export into another folder")


def write_files(folder: Path, files: Files, check: Callable[[], tuple[int, float]]) -> Exported:
    """Write `files`, if all have room and `check` passes. Binary ones are named by a hash."""
    names = [name for name in files if isinstance(files[name], bytes) or has_room(folder, name)]
    positions, largest = check() if has_node() else (0, 0.0)
    for name in names:
        write_atomically(folder / name, files[name])
    paths = tuple(folder / name for name in sorted(names))
    return Exported(paths, "Node" if positions else None, positions, largest)
