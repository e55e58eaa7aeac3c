"""Times weft.eigsh beside SciPy's eigsh with a shift, and its lobpcg with PyAMG.

Run it with scripts/bench. A system is `elasticity[:SIDE]`, `poisson[:SIDE]`, or a folder with the
definite matrix A.mtx or A.npz and, for a solid, its nodes in points.mtx or points.npy. The exit
status is 1 if the sides disagree.
"""

from __future__ import annotations

import argparse
import importlib.util
import multiprocessing
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
import weft
from elements import KINDS, Array, Mesh, Sparse

TOLERANCE = 1e-6  # weft's default, of a residual beside its eigenvalue
AGREEMENT = 1e-7


@dataclass
class Problem:
    matrix: Sparse
    points: Array | None
    count: int
    scale: float = 0  # the last eigenvalue, which a peer's absolute tolerance needs


@dataclass
class Outcome:
    seconds: float
    values: Array
    residual: float
    steps: str


Method = Callable[[Problem], tuple[Array, Array, str]]


def read(folder: Path) -> tuple[Sparse, Array | None]:
    if (folder / "A.npz").exists():
        matrix = scipy.sparse.load_npz(folder / "A.npz")
    else:
        matrix = scipy.io.mmread(folder / "A.mtx")
    if (folder / "points.npy").exists():
        return matrix, np.load(folder / "points.npy")
    has_points = (folder / "points.mtx").exists()
    return matrix, scipy.io.mmread(folder / "points.mtx") if has_points else None


def make(name: str) -> tuple[Sparse, Array | None]:
    kind, _, given = name.partition(":")
    assemble, usual_side = KINDS[kind]
    side = int(given or usual_side)
    points = Mesh(side, 3, length=5).points if kind == "elasticity" else None
    return assemble(side), None if points is None else points[points[:, 0] > 0]


def by_weft(problem: Problem) -> tuple[Array, Array, str]:
    pairs = weft.eigsh(problem.matrix, problem.count, coordinates=problem.points)
    return pairs.values, pairs.vectors, f"{pairs.iterations}, {pairs.preconditioner}"


def by_eigsh(problem: Problem) -> tuple[Array, Array, str]:
    """SuperLU's symmetric mode fills in far less than what eigsh would take by itself."""
    factors = scipy.sparse.linalg.splu(
        problem.matrix.tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True}
    )
    inverse = scipy.sparse.linalg.LinearOperator(factors.shape, factors.solve, dtype=float)
    values, vectors = scipy.sparse.linalg.eigsh(
        problem.matrix, problem.count, sigma=0, OPinv=inverse, tol=TOLERANCE
    )
    return values, vectors, ""


def rigid_body_modes(points: Array) -> Array:
    turns = np.cross(np.eye(3)[:, None], points - points.mean(axis=0))
    return np.hstack([np.tile(np.eye(3), (len(points), 1)), turns.reshape(3, -1).T])


def by_lobpcg(problem: Problem) -> tuple[Array, Array, str]:
    import pyamg

    matrix, modes = problem.matrix, None
    if problem.points is not None:
        matrix, modes = matrix.tobsr((3, 3)), rigid_body_modes(problem.points)
    cycle = pyamg.smoothed_aggregation_solver(matrix, modes, max_coarse=500).aspreconditioner()
    start = np.random.default_rng(1).normal(size=(matrix.shape[0], problem.count))
    values, vectors, history = scipy.sparse.linalg.lobpcg(
        problem.matrix,
        start,
        M=cycle,
        tol=TOLERANCE * problem.scale,
        maxiter=1000,
        largest=False,
        retResidualNormsHistory=True,
    )
    return values, vectors, str(len(history))


PEERS = {"eigsh": by_eigsh, "lobpcg": by_lobpcg}


def measure(method: Method, problem: Problem, is_cpu_time: bool) -> Outcome:
    clock = time.process_time if is_cpu_time else time.perf_counter
    start = clock()
    values, vectors, steps = method(problem)
    seconds = clock() - start
    residuals = np.linalg.norm(problem.matrix @ vectors - vectors * values, axis=0)
    return Outcome(seconds, np.sort(values), float(np.max(residuals / values)), steps)


def show(name: str, side: str, outcome: Outcome, ours: Outcome) -> bool:
    """Returns whether the outcome is right."""
    difference = np.max(abs(outcome.values / ours.values - 1))
    print(
        f"| {name} | {side} | {outcome.seconds:.3f} | {outcome.seconds / ours.seconds:.1f} "
        f"| {outcome.steps} | {outcome.residual:.0e} | {difference:.0e} |",
        flush=True,
    )
    return bool(difference <= AGREEMENT and ours.residual <= 2 * TOLERANCE)


def compare(name: str, options: argparse.Namespace) -> bool:
    matrix, points = read(Path(name)) if Path(name).is_dir() else make(name)
    problem = Problem(scipy.sparse.csr_matrix(matrix), points, options.count)
    rounds = [measure(by_weft, problem, options.cpu_time) for _ in range(options.rounds)]
    ours = min(rounds, key=lambda outcome: outcome.seconds)
    problem.scale = ours.values[-1]
    is_right = show(name, "weft", ours, ours)
    for peer in options.peers:
        # In a process of its own, which can be ended.
        with multiprocessing.get_context("fork").Pool(1) as pool:
            job = pool.apply_async(measure, (PEERS[peer], problem, options.cpu_time))
            try:
                is_right &= show(name, peer, job.get(options.limit), ours)
            except multiprocessing.TimeoutError:
                print(f"| {name} | {peer} | not done in {options.limit:g} s |", flush=True)
            except (MemoryError, RuntimeError, SystemError) as error:
                print(f"| {name} | {peer} | failed: {error!r} |", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=["poisson", "elasticity"])
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=2, help="of weft, whose first may compile")
    parser.add_argument("--limit", type=float, default=1200, help="the seconds that a peer gets")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()
    if "lobpcg" in options.peers and not importlib.util.find_spec("pyamg"):
        print("PyAMG is absent, so lobpcg is left out.")
        options.peers.remove("lobpcg")
    print("| system | by | seconds | over weft's | steps | residual | values differ by |")
    verdicts = [compare(name, options) for name in options.systems]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
