"""Measure sections of docs/results.md again: python benchmarks/results.py [SECTION...]

Each section's script prints Markdown, which goes between that section's markers with the version
and the machine. A script that fails or is stopped leaves the page as it was.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from domino_env import __version__
from domino_env._util.files import write_atomically

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "results.md"
SECTIONS = {
    **{
        name: f"strength.py {name}"
        for name in ("greedy", "frozen", "presets", "mixes", "levels", "known", "exploit")
    },
    **{
        name: f"{name}.py"
        for name in ("master", "alphabeta", "snapshots", "analysis", "calibration", "beliefs")
    },
    "training": "training.py",
    "exploitability": "exploitability.py runs/learners",
    "speed": "side_by_side.py",
}


def machine() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    processor = model[1] if model else platform.machine()
    python = ".".join(platform.python_version_tuple()[:2])
    return f"{os.cpu_count()} cores of {processor}, with {platform.system()} and Python {python}"


def filled(page: str, section: str, tables: str) -> str:
    """`page`, with `tables` in place of what stood between the section's markers."""
    start, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    before, rest = page.split(start)
    stamp = f"Measured with version {__version__} on {machine()}."
    return f"{before}{start}\n{tables.strip()}\n\n{stamp}\n{end}{rest.split(end)[1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)}; by default, all")
    sections = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}: choose from {', '.join(SECTIONS)}")
    for section in sections:
        command = [sys.executable, *f"benchmarks/{SECTIONS[section]}".split()]
        print(f"Measuring {section}...", flush=True)
        done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(f"{SECTIONS[section]} failed, so its section is unchanged")
        write_atomically(PAGE, filled(PAGE.read_text(encoding="utf-8"), section, done.stdout))


if __name__ == "__main__":
    main()
