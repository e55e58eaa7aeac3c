"""Monte Carlo sums in weft and in NumPy, from Python. random/main.c has the same beside cuRAND.

NumPy runs the same lines, and then a tuned form: its fastest generator, in place, on pieces that
fit the cache.
"""

import argparse
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import weft

SAMPLES, PIECE, ROUNDS = 1 << 24, 1 << 14, 5
EXACT = {"integral": 1 / 3, "pi": math.pi / 4, "option": 0.10986396449700786}


def in_weft(work: str, context: weft.Context) -> float:
    if work == "option":
        z = weft.random_normal(1, SAMPLES, context=context)
        return float(weft.maximum(weft.exp(0.03 + 0.2 * z) - 1, 0).sum())
    x, y = weft.random(1, SAMPLES, context=context), weft.random(2, SAMPLES, context=context)
    return float((x * x if work == "integral" else x * x + y * y < 1).sum())


def as_written(work: str) -> float:
    random = np.random.default_rng(1)
    if work == "option":
        return float(np.maximum(np.exp(0.03 + 0.2 * random.standard_normal(SAMPLES)) - 1, 0).sum())
    x = random.random(SAMPLES)
    return float((x * x if work == "integral" else x * x + random.random(SAMPLES) ** 2 < 1).sum())


def one_piece(work: str, random: np.random.Generator, x: Any, y: Any) -> float:
    if work == "option":
        random.standard_normal(out=x)
        x *= 0.2
        x += 0.03
        return float(np.maximum(np.exp(x, out=x), 1, out=x).sum() - x.size)
    random.random(out=x)
    if work == "integral":
        return float(x @ x)
    x *= x
    x += np.square(random.random(out=y), out=y)
    return float(np.count_nonzero(x < 1))


def in_pieces(work: str) -> float:
    random, x, y = np.random.Generator(np.random.SFC64(1)), np.empty(PIECE), np.empty(PIECE)
    return sum(one_piece(work, random, x, y) for _ in range(SAMPLES // PIECE))


def least_time(work: str, call: Callable[[], float]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        mean = call() / SAMPLES
        times.append(time.perf_counter() - start)
        if not abs(mean - EXACT[work]) < 2 / math.sqrt(SAMPLES):
            sys.exit(f"FAILED: the mean of {work} is {mean}, not {EXACT[work]}")
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="host")
    context = weft.Context(parser.parse_args().device)
    print("| work | weft, ms | ratio to NumPy as written | to NumPy in pieces |\n|---|---|---|---|")
    for work in EXACT:
        ours = least_time(work, partial(in_weft, work, context))
        plain, tuned = (least_time(work, partial(peer, work)) for peer in (as_written, in_pieces))
        print(f"| {work} | {1e3 * ours:.2f} | {plain / ours:.1f} | {tuned / ours:.1f} |")


if __name__ == "__main__":
    main()
