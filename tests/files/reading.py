"""What weft reads from a file, through show.c, and the samples that the tests save."""

import os
import subprocess
from pathlib import Path

import numpy as np
import scipy.sparse

SHOW = Path(os.environ.get("WEFT_SHOW", Path(__file__).parents[2] / "build/tests/show_file"))


def run(way, path, *more, **how):
    command = [SHOW.resolve(), way, path, *map(str, more)]
    return subprocess.run(command, capture_output=True, timeout=300, check=False, **how)


def numbers(way, path, *more, **how):
    done = run(way, path, *more, **how)
    assert (done.returncode, done.stderr) == (0, b"")
    sizes, _, rest = done.stdout.partition(b"\n")
    return tuple(map(int, sizes.split())), np.array(rest.split(), dtype=float)


def matrix(path, way="matrix", **how):
    shape, values = numbers(way, path, **how)
    row, col, data = values.reshape(-1, 3).T
    return scipy.sparse.coo_matrix((data, (row.astype(int), col.astype(int))), shape)


def vector(path, *most, **how):
    return numbers("vector", path, *most, **how)[1]


def points(path):
    shape, values = numbers("points", path)
    return values.reshape(shape)


def refusal(way, path, *more, **how):
    """The status and the message, which is one line and all that is printed."""
    done = run(way, path, *more, **how)
    assert done.returncode == 1 and done.stderr.count(b"\n") == 1, done
    assert way.endswith("scan") or not done.stdout
    return done.stderr.decode("ascii")


def same(got, expected):
    got, expected = (a.toarray() if scipy.sparse.issparse(a) else a for a in (got, expected))
    np.testing.assert_array_equal(got, np.asarray(expected, dtype=float), strict=True)


def saved(data, name="file"):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def sample(rows=12, cols=9):
    """Unsymmetric, with all of a double's digits, and an empty row and column in the middle."""
    rng = np.random.default_rng(1)
    dense = rng.normal(size=(rows, cols)) * 10.0 ** rng.integers(-30, 30, (rows, cols))
    dense[rng.random((rows, cols)) < 0.6] = 0
    dense[3] = dense[:, 4] = 0
    dense[0, 0], dense[-1, -1] = -2.5e-120, 7
    return scipy.sparse.csr_matrix(dense)


A = sample()
B = np.random.default_rng(2).normal(size=12)
