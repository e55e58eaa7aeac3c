"""Sorts, histograms and sums by key in weft and in NumPy, from Python.

sorting/main.c has the same beside CUB. Each side starts and ends in its own memory.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import weft

COUNT, ROUNDS, SECONDS = 1 << 24, 7, 1.5
random = np.random.default_rng(1)


def doubles() -> Any:
    return random.random(COUNT)


def normals() -> Any:
    return random.standard_normal(COUNT)


def floats() -> Any:
    return random.random(COUNT, np.float32)


def words() -> Any:
    return random.integers(0, 1 << 32, COUNT, np.uint32)


def below(end: int) -> Callable[[], Any]:
    return lambda: random.integers(0, end, COUNT)


def runs(length: int) -> Callable[[], Any]:
    return lambda: np.cumsum(random.integers(0, length, COUNT) == 0, dtype=np.int32)


def argsort(keys: Any) -> Any:
    return np.argsort(keys, kind="stable")


def histogram(a: Any) -> Any:
    if isinstance(a, weft.Vector):
        return weft.histogram(a, 256, (0, 1))
    return np.histogram(a, 256, (0, 1))[0]


def sum_by_key(keys: Any, values: Any) -> Any:
    if isinstance(keys, weft.Vector):
        return weft.reduce_by_key(keys, values)[1]
    return np.add.reduceat(values, np.r_[0, np.flatnonzero(keys[1:] != keys[:-1]) + 1])


def top_100(keys: Any) -> Any:
    if isinstance(keys, weft.Vector):
        return weft.top_k(keys, 100)[0]
    return np.sort(np.partition(keys, -100)[-100:])[::-1]


# A function of either side's arrays, and what makes them.
WORK: dict[str, tuple[Callable[..., Any], ...]] = {
    "sort-uint32": (np.sort, words),
    "sort-double": (np.sort, doubles),
    "sort-normal": (np.sort, normals),
    "sort-1000-values": (np.sort, below(1000)),
    "argsort-uint32": (argsort, words),
    "argsort-double": (argsort, doubles),
    "top-100": (top_100, doubles),
    "histogram-256": (histogram, floats),
    "bincount-256": (np.bincount, below(256)),
    "reduce-2": (sum_by_key, runs(2), doubles),
    "reduce-16": (sum_by_key, runs(16), doubles),
    "reduce-1000": (sum_by_key, runs(1000), doubles),
    "scatter-add-1M": (np.bincount, below(1 << 20), doubles),
}


def least_time(function: Callable[..., Any], operands: list[Any]) -> tuple[float, Any]:
    times: list[float] = []
    while len(times) < ROUNDS and sum(times) < SECONDS:
        result = None
        start = time.perf_counter()
        result = function(*operands)
        if isinstance(result, weft.Vector):
            result.context.wait()
        times.append(time.perf_counter() - start)
    return min(times), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="host")
    parser.add_argument("work", nargs="*", default=[""], help="the start of a name")
    options = parser.parse_args()
    context = weft.Context(options.device)
    print("| work | weft, ms | NumPy, ms | ratio |\n|---|---|---|---|")
    for name, (function, *makers) in WORK.items():
        if not name.startswith(tuple(options.work)):
            continue
        arrays = [make() for make in makers]
        ours, got = least_time(function, [weft.asvector(a, context=context) for a in arrays])
        theirs, expected = least_time(function, arrays)
        tolerance = 1e-12 if len(arrays) > 1 else 0
        if not np.allclose(got.numpy(), expected, tolerance, 0):
            sys.exit(f"FAILED: {name} differs from NumPy's")
        print(
            f"| {name} | {1e3 * ours:.1f} | {1e3 * theirs:.1f} | {theirs / ours:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
