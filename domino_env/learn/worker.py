"""A learner process that `process_group.assemble` starts: `python -m ... MEETING RANK SIZE`."""

import os
import sys
import threading

from domino_env.errors import DominoError
from domino_env.learn.ppo import Diverged
from domino_env.learn.process_group import Deserted, join
from domino_env.learn.training import work_for


def _leave_with_leader() -> None:
    """The leader holds our standard input open, so it closes however the leader dies."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_leave_with_leader, daemon=True).start()
    try:
        with join(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])) as group:
            work_for(group)
    except (Deserted, Diverged):
        sys.exit(2)  # the leader meets the same error, and reports it
    except DominoError as error:
        sys.exit(f"error in learner process {sys.argv[2]}: {error}")
