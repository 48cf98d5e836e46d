"""Our use of Numba and a user's own leave each other alone."""

import os
import subprocess
import sys

OURS = """
import numpy as np
from domino_env._compiler.intrinsics import count_bits
from domino_env._compiler.jit import compilable, compiled

@compilable
def larger(first, second):
    return max(first, second)

@compiled
def ours(values):
    return larger(count_bits(values[0]), values.argmax())

assert ours(np.array([7, 9])) == 3
"""
SETTINGS = """
import gc, numba
from numba.core import bytecode, event

def settings():
    listeners = {kind: list(each) for kind, each in event._registered.items() if each}
    counter = bytecode.FunctionIdentity._unique_ids
    return counter, numba.types.Record.__repr__, listeners, numba.config.DISABLE_JIT, gc.isenabled()
"""


def run(script, **variables):
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_numba_is_as_it_was_after_we_import_and_compile():
    done = run(f"{SETTINGS}\nbefore = settings()\n{OURS}\nassert settings() == before")
    assert done.stderr.count("compiling the engine") == 1


def test_disabling_the_jit_disables_only_the_users_own():
    theirs = "import numba; print(type(numba.njit(lambda: 1)).__name__)"
    assert run(f"{OURS}\n{theirs}", NUMBA_DISABLE_JIT="1").stdout == "function\n"
