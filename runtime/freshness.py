"""Whether the built modules come from today's sources."""

import hashlib
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_SOURCES = (
    "domino_env/_compiler/*.py",
    "domino_env/_engine/**/*.py",
    "domino_env/bots/equity.py",
    "domino_env/bots/heuristics.py",
    "domino_env/bots/search/*.py",
    "domino_env/features/*.py",
    "domino_env/networks/forward.py",
    "domino_env/rules/options.py",
    "domino_env/export/memory.py",
    "runtime/**/*.py",
    "runtime/requirements.txt",
)
BUILT = _ROOT / "domino_env" / "export" / "built"
CALLS = BUILT / "calls.json"
DIGEST_FILE = BUILT / "sources.sha256"


def digest() -> str:
    """A hash of all that goes into the modules, whatever the line endings of a checkout."""
    total = hashlib.sha256()
    for pattern in _SOURCES:
        for source in sorted(_ROOT.glob(pattern), key=Path.as_posix):
            total.update(source.read_text("utf-8").encode())
    return total.hexdigest()
