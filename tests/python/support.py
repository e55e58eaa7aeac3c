"""What the tests of the Python package share."""

import subprocess
import sys
import textwrap
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import scipy.sparse


def poisson(size, shift=0.5):
    """A definite tridiagonal matrix, whose diagonal varies."""
    diagonal = 2 + shift * (1 + np.arange(size) / size)
    return scipy.sparse.diags([-1.0, diagonal, -1.0], [-1, 0, 1], (size, size), format="csr")


def command(source):
    return [sys.executable, "-c", "import numpy as np, weft\n" + textwrap.dedent(source)]


def run(source):
    """The output of a program that must end well and say nothing else."""
    done = subprocess.run(command(source), capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, ""), (done.returncode, done.stderr)
    return done.stdout


@contextmanager
def counting(context):
    """Gives an object that has the growth of each counter once the block and its work end."""
    context.wait()
    before, grown = context.counters(), SimpleNamespace()
    yield grown
    context.wait()
    for name, old, new in zip(before._fields, before, context.counters()):
        setattr(grown, name, new - old)
