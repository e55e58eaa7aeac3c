"""Times weft.solve with no options beside SciPy's spsolve, on the CPU. Run it with scripts/bench.

A system is a Matrix Market file, a folder of them, KIND or KIND:SIDE. With none named, each kind
runs. The exit status is 1 if weft's x is wrong where spsolve's is right, or its estimate is.
"""

from __future__ import annotations

import argparse
import json
import math
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
import weft
from elements import KINDS, Array, Sparse

RIGHT_FOR_SPSOLVE, RIGHT_FOR_WEFT, MOST_UNDERESTIMATE = 1e-7, 1e-5, 100
MOST_ROUNDS, SECONDS_A_SIDE = 7, 1.0


@dataclass
class Outcome:
    seconds: float
    error: float = math.inf
    estimate: float = math.inf
    method: str = "failed"


def systems(names: list[str]) -> Iterator[tuple[str, Sparse]]:
    """A file that holds no square sparse matrix is left out."""
    for name in names:
        kind, _, side = name.partition(":")
        if kind in KINDS and not Path(name).exists():
            make, usual_side = KINDS[kind]
            yield name, make(int(side or usual_side))
            continue
        given = Path(name)
        for path in sorted(given.glob("*.mtx*")) if given.is_dir() else [given]:
            rows, cols, _, form, field, _ = scipy.io.mminfo(path)
            if rows == cols and form == "coordinate":
                matrix = scipy.sparse.csr_matrix(
                    scipy.io.mmread(path), dtype=complex if field == "complex" else float
                )
                yield path.name.partition(".mtx")[0], matrix


def by_weft(matrix: Sparse, b: Array) -> tuple[Array, float, str]:
    """What weft.solve does, with the solver at hand to say what it took."""
    solver = weft.Solver(matrix)
    result = solver.solve(b)
    helper = "" if result.method == "direct" else f", {solver.describe().preconditioner}"
    return result.x, result.error, result.method + helper


def by_spsolve(matrix: Sparse, b: Array) -> tuple[Array, float, str]:
    with warnings.catch_warnings(action="ignore"):
        return scipy.sparse.linalg.spsolve(matrix, b), math.inf, "spsolve"


def measure(solve: Callable[[Sparse, Array], Any], name: str, matrix: Sparse) -> Outcome:
    """The fastest of a few whole calls. None keeps anything of the matrix from the last."""
    real, imaginary = np.random.default_rng(1).normal(size=(2, matrix.shape[0]))
    known = real + 1j * imaginary if np.iscomplexobj(matrix) else real
    b = matrix @ known
    times: list[float] = []
    while len(times) < MOST_ROUNDS and sum(times) < SECONDS_A_SIDE:
        start = time.perf_counter()
        try:
            x, estimate, method = solve(matrix, b)
        except (weft.Error, RuntimeError, MemoryError):
            return Outcome(time.perf_counter() - start)
        times.append(time.perf_counter() - start)
    miss = x - known
    if name.startswith("neumann"):
        miss -= miss.mean()
    error = float(np.linalg.norm(miss) / np.linalg.norm(known))
    return Outcome(min(times), math.inf if math.isnan(error) else error, estimate, method)


def faults_of(ours: Outcome) -> list[str]:
    checks = {
        "x is wrong": ours.error > RIGHT_FOR_WEFT,
        "the estimate is too low": ours.error > MOST_UNDERESTIMATE * ours.estimate,
    }
    return [fault for fault, is_so in checks.items() if is_so]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Kinds: {', '.join(KINDS)}.")
    parser.add_argument("--json", type=argparse.FileType("w"), help="one object for each system")
    parser.add_argument("systems", nargs="*", default=list(KINDS))
    arguments = parser.parse_args()
    by_weft(KINDS["poisson"][0](8), np.ones(49))

    print("| system | rows | weft took | ms | error | estimate | spsolve, ms | error | speed-up |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    speedups: dict[str, float] = {}
    faults: list[str] = []
    for name, matrix in systems(arguments.systems):
        ours, peer = measure(by_weft, name, matrix), measure(by_spsolve, name, matrix)
        if peer.error <= RIGHT_FOR_SPSOLVE:
            speedups[name] = peer.seconds / ours.seconds
            faults += [f"FAILED: {name}: {fault}" for fault in faults_of(ours)]
        print(
            f"| {name} | {matrix.shape[0]:,} | {ours.method} | {ours.seconds * 1e3:,.2f} "
            f"| {ours.error:.0e} | {ours.estimate:.0e} | {peer.seconds * 1e3:,.2f} "
            f"| {peer.error:.0e} | {f'{speedups[name]:.2f}' if name in speedups else ''} |",
            flush=True,
        )
        if arguments.json:
            record = {"system": name, "weft": asdict(ours), "spsolve": asdict(peer)}
            print(json.dumps(record), file=arguments.json, flush=True)
    if speedups:
        worst = min(speedups, key=speedups.__getitem__)
        print(
            f"\nOn the {len(speedups)} systems that spsolve gets right, weft is "
            f"{statistics.geometric_mean(speedups.values()):.2f} times as fast as a geometric "
            f"mean, and {speedups[worst]:.2f} times at the least, on {worst}."
        )
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        with weft.Context("host"):
            sys.exit(main())
    except (OSError, ValueError, weft.Error) as error:
        sys.exit(str(error))
