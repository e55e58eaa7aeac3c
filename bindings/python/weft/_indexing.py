"""x[key], and assignment to it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from types import EllipsisType
from typing import Any

import numpy as np

from ._base import MAX_COLUMNS, VectorBase
from ._errors import InvalidError
from ._library import lib
from ._terms import V, broadcast, choose, converted, perform, reduction, term_of
from ._types import (
    BOOL,
    CODES,
    INT64,
    UINT64,
    check_unmasked,
    counting,
)


def get_item(vector: V, key: Any) -> V:
    if isinstance(key, slice | EllipsisType):
        return _view(vector, key)
    if _selects(key):
        return _select(vector, _key_on_device(vector, key))
    return vector._perform(lambda: _element(vector, key).copy())


def set_item(vector: VectorBase, key: Any, value: Any) -> None:
    if isinstance(key, slice | EllipsisType):
        assign(_view(vector, key), value)
    elif not _selects(key) or _is_one_index(key):
        assign(_element(vector, key), value)
    elif _fits_no_block(key):
        set_item(vector, np.ravel(key), _spread(value, np.shape(key)))
    else:
        places = _key_on_device(vector, key)
        if places.dtype == BOOL:
            vector._perform(lambda: assign_where(vector, places, value))
        else:
            _scatter(lib.weft_scatter, vector, places, value, _was_checked(key))


def apply_at(ufunc: np.ufunc, vector: VectorBase, key: Any, *values: Any) -> None:
    """ufunc.at, which meets an element as often as its index occurs."""
    if _fits_no_block(key) and not vector._columns:
        key, values = np.ravel(key), tuple(_spread(each, np.shape(key)) for each in values)
    name = "maximum" if ufunc is np.add and vector._dtype == BOOL else ufunc.__name__
    selects = _selects(key) and np.ndim(key) > 0 and not vector._columns
    places = _key_on_device(vector, key) if selects else None
    is_on_device = name == "add" or (name in _SCATTERS and vector._dtype.kind != "c")
    if not is_on_device or places is None or places.dtype == BOOL:
        elements = vector._download()
        on_host = [np.asarray(a) if isinstance(a, VectorBase) else a for a in (key, *values)]
        ufunc.at(elements, *on_host)
        assign(vector, elements)
    else:
        _scatter(_SCATTERS[name], vector, places, values[0], _was_checked(key))


def greatest_index(indices: VectorBase) -> int:
    """Or a negative one, if there is one; -1 of none. It waits."""
    if indices.size == 0:
        return -1
    greatest = indices._perform(lambda: lib.weft_max(lib.weft_cast(indices._handle, CODES[UINT64])))
    bits: int = VectorBase(indices._context, greatest, is_scalar=True).item()
    return bits - (bits >> 63 << 64) if indices.dtype.kind == "i" else bits


def assign(vector: VectorBase, value: Any) -> None:
    """Checks all that it can first, since an assignment that fails in C spoils the vector."""
    vector._check_writable()
    if vector._dtype.kind in "iu" and _lists_integers(value):
        value = vector._upload(value, vector._dtype, vector._context)
    source = term_of(value, type(vector), vector._context)
    if isinstance(source, VectorBase) and source.shape not in ((), vector.shape):
        if not vector._columns or not _stretches(source.shape, vector.shape):
            raise InvalidError(f"cannot assign shape {source.shape} to shape {vector.shape}")
        source = broadcast([vector, source])[1]
    perform(
        [vector, source],
        lambda: lib.weft_assign(vector._variable(), converted(source, vector._dtype)),
    )


def _scatter(
    call: Callable[..., None], vector: VectorBase, places: VectorBase, value: Any, is_checked: bool
) -> None:
    """It waits to check the indices, since a bad one would spoil the vector."""
    vector._check_writable()
    _check_selection(vector, places)
    if not is_checked and places.size and not vector._context._recording:
        index = greatest_index(places.ravel())
        if not 0 <= index < len(vector):
            raise IndexError(f"index {index} is out of range for {len(vector)} elements")
    if places._columns:
        value, places = _laid_out_as(places, vector, value), places.ravel()
    source = _values_for(vector, value, places.size)
    perform(
        [vector, places, source],
        lambda: call(vector._variable(), places._handle, converted(source, vector._dtype)),
    )


def _laid_out_as(places: VectorBase, vector: VectorBase, value: Any) -> Any:
    """A number, or a value for each of the places in two dimensions, in the order of their ravel."""
    if np.ndim(value) == 0:
        return value
    values = _select(vector, places).copy()
    assign(values, value)
    return values.ravel()


_SCATTERS: dict[str, Callable[..., None]] = {
    "add": lib.weft_scatter_add,
    "minimum": lib.weft_scatter_min,
    "maximum": lib.weft_scatter_max,
}


def _values_for(vector: VectorBase, value: Any, count: int) -> Any:
    """A number, a scalar or `count` elements."""
    if vector._dtype.kind in "iu" and _lists_integers(value):
        value = vector._upload(value, vector._dtype, vector._context)
    source = term_of(value, type(vector), vector._context)
    if not isinstance(source, VectorBase) or source.shape in ((), (count,)):
        return source
    if source.shape == (1,):
        return get_item(source, 0)
    raise InvalidError(f"cannot assign shape {source.shape} to {count} elements")


def _stretches(shape: tuple[int, ...], to: tuple[int, ...]) -> bool:
    return all(given in (1, wanted) for given, wanted in zip(shape[::-1], to[::-1]))


def assign_where(vector: VectorBase, mask: VectorBase, value: Any) -> None:
    if not mask._is_scalar:
        _check_mask(vector, mask)
    if np.ndim(value) == 0:
        source = term_of(value, type(vector), vector._context)
    elif mask._is_scalar:
        source = _values_for(vector, value, vector.size)
    else:
        count = int(reduction(lib.weft_sum, counting, [mask]))
        source = _values_for(vector, value, count)
        if count == 0:
            return
        if not source._is_scalar:  # each element takes the value of its rank among the chosen
            rank = lib.weft_prefix_sum(converted(mask, INT64))
            place = lib.weft_maximum(lib.weft_sub(rank, converted(1, INT64)), converted(0, INT64))
            source = source._like(lib.weft_gather(source._handle, place), False)
    assign(vector, choose(mask, [source, vector], vector._dtype))


def _view(vector: V, key: slice | EllipsisType) -> V:
    if isinstance(key, EllipsisType):
        return vector
    places = range(len(vector))[key]
    if places == range(vector.size):
        return vector
    first, step = places.start if places else 0, places.step if len(places) > 1 else 1
    handle = lib.weft_vec_slice(vector._variable(), first, len(places), step)
    view = vector._like(handle, False, vector._memory)
    whole, start, stride = vector._slice_of or (vector, 0, 1)
    if step * stride != 1:
        view._slice_of = whole, start + first * stride, step * stride
    return view


def _element(vector: V, key: Any) -> V:
    check_unmasked(key)
    index = operator.index(key)
    _check_index(vector, index)
    return vector._element(index % vector.size)


def _check_selection(vector: VectorBase, key: VectorBase) -> None:
    if key.dtype.kind not in "biu":
        raise IndexError(f"indices are integers or bool, not {key.dtype}")
    if vector._is_scalar:
        raise IndexError("a scalar has no indices")


def _select(vector: V, key: V) -> V:
    _check_selection(vector, key)
    if key.dtype == BOOL:
        _check_mask(vector, key)
    elif key._columns:
        return _select(vector, key.ravel()).reshape(key.shape)
    call = lib.weft_filter if key.dtype == BOOL else lib.weft_gather
    return perform(
        [vector, key], lambda: vector._like(call(vector._handle, key._handle), key._is_scalar)
    )


def _key_on_device(vector: V, key: Any) -> V:
    """Indices from the host are checked at once, and may count from the end."""
    if isinstance(key, VectorBase):
        return _beside(vector, key)
    check_unmasked(key)
    places = np.asarray(key)
    if places.size == 0 and places.dtype != BOOL:
        places = places.astype(np.int64)  # [] is an array of floats
    elif places.dtype.kind in "iu":
        least, greatest = int(places.min()), int(places.max())
        _check_index(vector, least)
        _check_index(vector, greatest)
        places = places.astype(np.int64) % len(vector) if least < 0 else places
    return _beside(vector, places)


def _was_checked(key: object) -> bool:
    return not isinstance(key, VectorBase)


def _beside(vector: V, key: Any) -> V:
    """The key in the vector's context."""
    if isinstance(key, type(vector)) and key._context is vector._context:
        return key
    return vector._upload(key, None, vector._context)


def _check_index(vector: VectorBase, index: int) -> None:
    if not -len(vector) <= index < len(vector):
        raise IndexError(f"index {index} is out of range for {len(vector)} elements")


def _check_mask(vector: VectorBase, mask: VectorBase) -> None:
    if mask.shape != vector.shape:
        raise IndexError(f"a mask of shape {mask.shape} does not fit shape {vector.shape}")


def _selects(key: object) -> bool:
    """True and False are masks, and not the indices 1 and 0."""
    return isinstance(key, VectorBase | np.ndarray | list | bool | np.bool_)


def _fits_no_block(key: Any) -> bool:
    """Whether indices on the host have a shape that the device lacks."""
    if not isinstance(key, np.ndarray | list) or np.ndim(key) < 2 or np.asarray(key).dtype == BOOL:
        return False
    return np.ndim(key) > 2 or not 1 <= np.shape(key)[1] <= MAX_COLUMNS


def _spread(value: Any, shape: tuple[int, ...]) -> Any:
    return np.broadcast_to(np.asarray(value), shape).ravel() if np.ndim(value) else value


def _is_one_index(key: object) -> bool:
    return isinstance(key, VectorBase | np.ndarray) and key.ndim == 0 and key.dtype.kind in "iu"


def _lists_integers(values: object) -> bool:
    """NumPy converts those one by one. As an array, [1, 2**63] would be floats."""
    return isinstance(values, list | tuple) and all(isinstance(v, int | np.integer) for v in values)
