import os
import subprocess
import sys

import pytest

from domino_env._util.console import results_only

NOISY = """
import ctypes, os, subprocess, sys
from domino_env._util.console import results_only

print("before")
with results_only() as results:
    print("python")
    print("held", file=sys.__stdout__)
    os.write(1, b"descriptor\\n")
    ctypes.CDLL(None).puts(b"c")
    subprocess.run(["echo", "child"])
    print("result", file=results)
print("after")
"""


def test_only_results_reach_standard_output():
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", NOISY], capture_output=True, env=buffered)
    assert done.stdout.split() == b"before result after".split()
    assert sorted(done.stderr.split()) == b"c child descriptor held python".split()


def test_a_replaced_standard_output_gets_the_results_and_is_put_back(capsys):
    with pytest.raises(KeyError), results_only() as results:
        print("noise")
        print("result", file=results)
        raise KeyError
    print("after")
    assert capsys.readouterr() == ("result\nafter\n", "noise\n")
