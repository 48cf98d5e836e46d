"""A learner process that `followers` starts, with the arguments MEETING RANK SIZE."""

import pickle
import sys
import threading
import traceback
from pathlib import Path

from domino_env.bots.protocol import described
from domino_env.errors import DominoError
from domino_env.learn.followers import end_with_leader, tell_leader
from domino_env.learn.ppo import Diverged
from domino_env.learn.process_group import Deserted, join
from domino_env.learn.trainer import work_for


def main() -> None:
    """Do a share of the run, and then wait: the leader takes any exit for a failure."""
    meeting, rank, size = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    end_with_leader(meeting)
    with join(meeting, rank, size) as group:
        try:
            work_for(group, pickle.loads(group.from_leader()))  # from the process that started it
        except (Deserted, Diverged):
            pass  # the leader meets the same error, and reports it
        except DominoError as error:
            tell_leader(meeting, rank, str(error))
        except Exception as error:
            traceback.print_exc()
            tell_leader(meeting, rank, described(error))
        sys.stdout.flush()
        threading.Event().wait()
