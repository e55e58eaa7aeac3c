"""Reductions of a block along either axis, or both."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from ._errors import InvalidError
from ._indexing import assign
from ._library import lib
from ._terms import apply, choose
from ._types import BOOL, INT64, counting

F = TypeVar("F", bound=Callable[..., Any])

_NOWHERE = np.iinfo(np.int64).max


def over_axes(method: F) -> F:
    """Lets a vector's reduction take a block. Left to itself, it reduces each column of that."""
    name = method.__name__

    @wraps(method)
    def reduce(self: Any, **options: Any) -> Any:
        if not self._columns:
            return method(self, **options)
        axis, out = options.pop("axis", None), options.pop("out", None)
        dtype = options.pop("dtype", None)
        if axis in (0, -2):
            total = method(self, **options)
        elif axis in (1, -1):
            total = _of_each_row(self, name, **options)
        elif axis is None:
            total = _of_all(self, method, **options)
        else:
            raise InvalidError(f"a block has two dimensions, and so no axis {axis}")
        total = total if dtype is None else total.astype(dtype)
        if out is None:
            return total
        assign(out, total)
        return out

    return cast(F, reduce)


def _across(call: Callable[..., Any], block: Any, dtype: Any) -> Any:
    return type(block)(block._context, apply(call, [block], dtype), is_bool=dtype == BOOL)


def _first_place(values: Any, best: Any, places: Any) -> Any:
    """The places where the values are the best. A NaN beats any number."""
    return choose((values == best) | (values != values), [places, _NOWHERE], INT64)


def _numbers_of_columns(block: Any) -> Any:
    return block._upload(np.arange(block._columns), INT64, block._context)


def _of_each_row(block: Any, name: str, ddof: int = 0) -> Any:
    if name in ("min", "max"):
        call = lib.weft_min_across if name == "min" else lib.weft_max_across
        return _across(call, block, block.dtype)
    if name in ("any", "all"):
        return _of_each_row(block.astype(BOOL), "max" if name == "any" else "min")
    if name in ("argmin", "argmax"):
        best = _of_each_row(block, name[3:])[:, None]
        return _first_place(block, best, _numbers_of_columns(block)).min(axis=1)
    if name in ("var", "std"):
        distance = (block - block.mean(axis=1)[:, None]).norm(axis=1)
        spread = distance / max(block._columns - ddof, 0) ** 0.5
        return spread if name == "std" else spread * spread
    call = lib.weft_norm_across if name == "norm" else lib.weft_sum_across
    total = _across(call, block, counting(block.dtype))
    total = total / block._columns if name == "mean" else total
    if block.dtype.kind not in "fc":
        return total
    return total.astype(block.real.dtype if name == "norm" else block.dtype)


def _of_all(block: Any, method: Callable[..., Any], ddof: int = 0) -> Any:
    """From the columns' results, which are over all ranks."""
    name = method.__name__
    if name in ("argmin", "argmax"):
        reduce = getattr(type(block), name[3:])
        values = reduce(block, axis=0)
        places = method(block) * block._columns + _numbers_of_columns(block)
        return _first_place(values, reduce(values), places).min()
    if name in ("var", "std"):
        variance = block.var(axis=0).mean() + block.mean(axis=0).var()
        if ddof:
            count = (block.astype(BOOL) | True).sum()
            variance = variance * (count / (count - ddof))
        return variance if name == "var" else np.sqrt(variance)
    return method(method(block))
