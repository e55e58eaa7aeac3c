"""X[rows, columns], and assignment to it."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ._base import VectorBase
from ._indexing import assign, assign_where, get_item, set_item
from ._library import lib
from ._terms import V, converted, perform, term_of
from ._types import BOOL

_ALL = slice(None)


def has_two_axes(vector: VectorBase, key: Any) -> bool:
    """Whether the vector is a block, or the key would make it one."""
    return bool(vector._columns) or (vector.ndim == 1 and (key is None or type(key) is tuple))


def get_part(block: V, key: Any) -> V:
    if not block._columns:
        return _with_new_axis(block, key)
    if _is_mask(block, key):
        mask = term_of(key, type(block), block._context)
        return get_item(block.ravel(), mask.ravel())  # type: ignore[union-attr]
    rows, columns = _pair(key)
    if _is_index(rows) and _is_index(columns):
        return get_item(_view(block, rows, _ALL), columns)
    if _is_view(block, rows, columns):
        return _view(block, rows, columns)
    if _is_run(columns, block._columns) and _is_run(rows, len(block)):
        part = _columns_of(_view(block, rows, _ALL), range(block._columns)[columns])
    elif _is_all(columns) and np.ndim(rows) == 1 and np.asarray(rows[:0]).dtype != BOOL:
        part = get_item(block, rows)
    else:
        places = np.arange(block.size).reshape(block.shape)[_on_host(key)]
        part = get_item(block.ravel(), places.ravel()).reshape(places.shape)
    # NumPy's would be a view, and so pass a write on to the whole.
    part._readonly = all(_is_index(k) or isinstance(k, slice) for k in (rows, columns))
    return part


def set_part(block: VectorBase, key: Any, value: Any) -> None:
    if not block._columns:
        return _set_with_new_axis(block, key, value)
    if _is_mask(block, key) and np.ndim(value) == 0:
        return assign_where(block, term_of(key, type(block), block._context), value)  # type: ignore[arg-type]
    rows, columns = _pair(key)
    if _is_index(rows) and _is_index(columns):
        set_item(_view(block, rows, _ALL), columns, value)
    elif _is_view(block, rows, columns):
        assign(_view(block, rows, columns), value)
    elif _is_run(columns, block._columns) and _is_run(rows, len(block)):
        _assign_columns(_view(block, rows, _ALL), range(block._columns)[columns], value)
    else:
        array = block._download()
        array[_on_host(key)] = _on_host(value)
        assign(block, array)


def _with_new_axis(vector: V, key: Any) -> V:
    parts = key if type(key) is tuple else (key,)
    others = [part for part in parts if part is not None]
    if len(others) > 1 or len(parts) - len(others) > 1:
        raise IndexError("a vector takes one index, and one None for a second axis")
    chosen = get_item(vector, others[0]) if others else vector
    if len(others) == len(parts):
        return chosen
    return chosen.reshape((-1,) if not chosen.ndim else (1, -1) if parts[0] is None else (-1, 1))


def _set_with_new_axis(vector: VectorBase, key: Any, value: Any) -> None:
    """Indices and masks select a copy, so the values go back through set_item."""
    chosen = _with_new_axis(vector, key).copy()
    assign(chosen, value)
    index = next((part for part in (key or ()) if part is not None), _ALL)
    set_item(vector, index, get_item(chosen.ravel(), 0) if _is_index(index) else chosen.ravel())


def _pair(key: Any) -> tuple[Any, Any]:
    parts = list(key) if type(key) is tuple else [key]
    if len(parts) > 2 or any(part is None for part in parts):
        raise IndexError("a block has two dimensions, and takes no more")
    rows, columns = [_ALL if part is Ellipsis else part for part in [*parts, _ALL, _ALL][:2]]
    return rows, columns


def _is_index(key: Any) -> bool:
    return isinstance(key, int | np.integer) and not isinstance(key, bool)


def _is_all(key: Any) -> bool:
    return isinstance(key, slice) and key == _ALL


def _is_run(key: Any, length: int) -> bool:
    return isinstance(key, slice) and range(length)[key].step == 1


def _is_mask(block: VectorBase, key: Any) -> bool:
    is_array = isinstance(key, VectorBase | np.ndarray)
    return is_array and key.dtype == BOOL and key.shape == block.shape


def _is_view(block: VectorBase, rows: Any, columns: Any) -> bool:
    if _is_index(rows) or _is_index(columns):
        return isinstance(rows, slice) or isinstance(columns, slice)
    every = range(block._columns)
    return _is_run(rows, len(block)) and isinstance(columns, slice) and every[columns] == every


def _view(block: V, rows: Any, columns: Any) -> V:
    count = block._columns
    if _is_index(columns):
        column = range(count)[operator.index(columns)]
        return get_item(get_item(block.ravel(), slice(column, None, count)), rows)
    if _is_index(rows):
        first = range(len(block))[operator.index(rows)] * count
        return get_item(get_item(block.ravel(), slice(first, first + count)), columns)
    run = range(len(block))[rows]
    if run == range(len(block)):
        return block
    elements = slice(run.start * count, (run.start + len(run)) * count)
    return get_item(block.ravel(), elements).reshape((len(run), count))


def _columns_of(block: V, run: range) -> V:
    return block._perform(
        lambda: block._like(lib.weft_columns(block._handle, run.start, len(run)), False)
    )


def _assign_columns(block: VectorBase, run: range, value: Any) -> None:
    block._check_writable()
    if not run:
        return
    part = _columns_of(block, run).copy()
    assign(part, value)
    perform(
        [block, part],
        lambda: lib.weft_assign_columns(block._variable(), run.start, converted(part, block.dtype)),
    )


def _on_host(given: Any) -> Any:
    if type(given) is tuple:
        return tuple(map(_on_host, given))
    return given._download() if isinstance(given, VectorBase) else given
