"""The progress bar of long work. It goes to standard error, so that results can be piped."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

Report = Callable[[float, str], None]

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Report]:
    """Yield a function to call with the share done and a note. A log file gets a line at times."""
    console = Console(stderr=True)
    last_line = time.monotonic()
    text = [
        TextColumn(f"{{task.{name}}}", markup=False) for name in ("description", "fields[note]")
    ]
    columns = text[0], BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), text[1]
    live = shown and console.is_terminal
    with Progress(*columns, console=console, disable=not live, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=1.0, note="")

        def report(done: float, note: str) -> None:
            nonlocal last_line
            bar.update(task, completed=done, note=note)
            if shown and not live and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                console.print(f"{title} {done:4.0%} {note}", markup=False, soft_wrap=True)

        yield report
