"""What the user tells a preconditioner, from NumPy's shapes to C's flat vectors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._context import Context
from ._errors import InvalidError
from ._library import c_count
from ._types import FLOAT64, DType, check_keeps_imaginary, host_array, real_type
from ._vector import Operand, Vector, asvector

Vectors: TypeAlias = "Operand | Sequence[Operand]"

_MOST_DIMENSIONS = 3


class HintOptions(TypedDict, total=False):
    """The keywords for multigrid and for saddle points."""

    coordinates: Vectors | None
    block_size: int | None
    near_nullspace: Vectors | None
    nullspace: Vectors | None
    fields: Operand | None


class Hints:
    """They are copied to the host, since C takes them again for each type that it meets."""

    def __init__(
        self,
        rows: int,
        coordinates: Vectors | None = None,
        block_size: int | None = None,
        near_nullspace: Vectors | None = None,
        nullspace: Vectors | None = None,
        fields: Operand | None = None,
        full_precision: bool = False,
    ) -> None:
        self._full_precision = bool(full_precision)
        self._block = 0 if block_size is None else c_count("block_size", block_size, 1, bits=31)
        self._tables: dict[str, NDArray[Any]] = {}  # by C's field, with a point or a vector a row
        if coordinates is not None:
            self._tables["coordinates"] = _points_of(coordinates, rows, self._block)
        for name, given in ("near_nullspace", near_nullspace), ("nullspace", nullspace):
            if given is not None:
                self._tables[name] = _vectors_of(name, given, rows)
        if fields is not None:
            self._tables["fields"] = _fields_of(fields, rows)

    def __bool__(self) -> bool:
        return bool(self._tables or self._block or self._full_precision)

    def refuse(self, why: str) -> None:
        """Raises if there are any."""
        if "fields" in self._tables:
            raise InvalidError(f'only "schur" uses fields, and {why}')
        if self:
            name = next(iter(self._tables), "block_size" if self._block else "full_precision")
            raise InvalidError(f"only multigrid uses {name}, and {why}")

    def check_suits(self, name: str) -> None:
        """Raises unless the built-in preconditioner of that name takes them all."""
        if name != "schur" and "fields" in self._tables:
            self.refuse(f'the preconditioner is "{name}"')
        if name not in ("amg", "schur"):
            self.refuse(f'the preconditioner is "{name}", not "amg" or "schur"')

    @contextmanager
    def for_c(self, context: Context, dtype: DType) -> Iterator[_abi.Hints]:
        """C's struct, whose vectors last through the block."""
        vectors = {
            name: asvector(table.ravel(), real_type(dtype), context=context)
            for name, table in self._tables.items()
        }
        points = self._tables.get("coordinates")
        yield _abi.Hints(
            block_size=self._block,
            full_precision=self._full_precision,
            dimensions=0 if points is None else points.shape[1],
            **{name: vector._variable().address for name, vector in vectors.items()},
        )


def _array_of(name: str, given: Any) -> NDArray[Any]:
    """A copy, in which each item of a list is a row."""
    if isinstance(given, list | tuple) and any(isinstance(item, Vector) for item in given):
        given = [np.asarray(item) for item in given]
    try:
        array = host_array(given.numpy() if isinstance(given, Vector) else given)
    except ValueError as error:
        raise InvalidError(f"{name} is no table of numbers: {error}") from None
    check_keeps_imaginary(array.dtype, FLOAT64)
    return np.array(array, FLOAT64)


def _points_of(given: Vectors, rows: int, block: int) -> NDArray[Any]:
    points = _array_of("coordinates", given)
    shape = points.shape
    if points.ndim == 1 and block:
        nodes = max(rows // block, 1)
        points = points.reshape(nodes, -1) if points.size % nodes == 0 else points
    elif points.ndim == 1:  # 3 n numbers may be n points in space, or 3 n on a line
        raise InvalidError("flat coordinates need block_size: or give them as nodes x dimensions")
    elif points.ndim == 2 and shape[1] > _MOST_DIMENSIONS:
        points = points.T
    if points.ndim != 2 or not 1 <= points.shape[1] <= _MOST_DIMENSIONS:
        raise InvalidError(
            f"coordinates must be nodes x 1, 2 or 3 dimensions, and have shape {shape}"
        )
    return points


def _fields_of(given: Operand, rows: int) -> NDArray[Any]:
    fields = _array_of("fields", given)
    if fields.shape != (rows,):
        raise InvalidError(f"fields must have shape ({rows},), a number a row, not {fields.shape}")
    return fields


def _vectors_of(name: str, given: Vectors, rows: int) -> NDArray[Any]:
    array = _array_of(name, given)
    if array.shape == (rows,):
        return array[None]
    if array.ndim != 2 or rows not in array.shape:
        raise InvalidError(f"{name} must have shape ({rows},) or ({rows}, k), not {array.shape}")
    are_rows = array.shape[1] == rows and (isinstance(given, list | tuple) or len(array) != rows)
    return array if are_rows else array.T
