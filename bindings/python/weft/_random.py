"""Random numbers, each of which is a function of a seed and its index."""

from collections.abc import Callable
from typing import SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ._context import Context, context_or_default
from ._functions import Size, arange, length_of
from ._library import Handle, c_count, lib
from ._terms import perform
from ._types import CODES, element_type
from ._vector import Vector, terms_of

Seed: TypeAlias = SupportsIndex | Vector


def _draw(
    call: Callable[..., Handle],
    seed: Seed,
    size: Size,
    dtype: DTypeLike,
    start: SupportsIndex,
    context: Context | None,
    *limits: int,
) -> Vector:
    wanted, first = element_type(dtype), c_count("start", start)
    if wanted.kind == "b":
        raise TypeError("random numbers are not of bool; compare them")
    home = context or (seed.context if isinstance(seed, Vector) else context_or_default(None))
    index = arange(first, first + length_of(size), context=home)
    if isinstance(seed, Vector):
        terms, key = terms_of(index, seed), seed._handle
    else:
        terms, key = [index], lib.weft_literal_uint(c_count("seed", seed, bits=64))
    return Vector(home, perform(terms, lambda: call(index._handle, key, CODES[wanted], *limits)))


def random(
    seed: Seed,
    length: Size,
    dtype: DTypeLike = np.float64,
    *,
    start: SupportsIndex = 0,
    context: Context | None = None,
) -> Vector:
    """Uniform in [0, 1), and the same on every device: the seed's numbers from `start` on."""
    return _draw(lib.weft_random_uniform, seed, length, dtype, start, context)


def random_normal(
    seed: Seed,
    length: Size,
    dtype: DTypeLike = np.float64,
    *,
    start: SupportsIndex = 0,
    context: Context | None = None,
) -> Vector:
    """Normal with mean 0 and variance 1."""
    return _draw(lib.weft_random_normal, seed, length, dtype, start, context)


def random_integers(
    seed: Seed,
    length: Size,
    low: SupportsIndex,
    high: SupportsIndex,
    dtype: DTypeLike = np.int64,
    *,
    start: SupportsIndex = 0,
    context: Context | None = None,
) -> Vector:
    """Uniform from `low` to `high` - 1, and the same on every device."""
    limits = c_count("low", low, least=-(1 << 63)), c_count("high", high, least=-(1 << 63))
    return _draw(lib.weft_random_integers, seed, length, dtype, start, context, *limits)
