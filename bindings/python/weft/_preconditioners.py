"""Preconditioners that are built from a matrix, and follow its updates."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from itertools import count, takewhile
from typing import Any, Unpack

import numpy as np

from . import _abi
from ._errors import InvalidError
from ._functions import isfinite
from ._hints import HintOptions, Hints
from ._library import Handle, choice, lib
from ._linop import Callback, LinearOperator, action_of
from ._matrix import Matrix
from ._types import DType
from ._vector import Operand, Vector, asvector

# In the order of C's registry, so that a name's position is its weft_precond.
PRECONDITIONERS: tuple[str, ...] = tuple(
    name.decode() for name in takewhile(bool, map(lib.weft_precond_name, count()))
)


class MatrixOperator(LinearOperator):
    """`A` is a weft.Matrix, whose updates it follows, or what makes one."""

    def __init__(self, A: Any) -> None:
        A = A if isinstance(A, Matrix) else Matrix(A)
        if A.shape[0] != A.shape[1]:
            raise InvalidError(f"the matrix must be square, and this has shape {A.shape}")
        super().__init__(A.context, A.shape[0], A.dtype)
        self.matrix: Matrix = A
        self._over = A


class BuiltinPreconditioner(MatrixOperator):
    """One of weft.PRECONDITIONERS as an object, to apply with @ or to share among solvers.

    "amg" is one V-cycle, and "schur" is for saddle points. Both take the same hints as Solver.
    Their cycles work in float32, or with `full_precision` in the type of A.
    """

    def __init__(
        self,
        A: Any,
        name: str = "jacobi",
        *,
        full_precision: bool = False,
        **hints: Unpack[HintOptions],
    ) -> None:
        super().__init__(A)
        self._code = choice("preconditioner", PRECONDITIONERS, name)
        self._hints = Hints(self.shape[0], full_precision=full_precision, **hints)
        self._hints.check_suits(name)
        self.recordable = self.context._perform([], lambda: self._describe(self.dtype).recordable)

    def _create(self, dtype: DType) -> Handle:
        matrix = self.matrix._packed.of_type(dtype)
        if not self._hints:
            return lib.weft_linop_preconditioner(matrix, self._code)
        with self._hints.for_c(self.context, dtype) as hints:
            if self._code == _abi.Precond.SCHUR:
                return lib.weft_linop_schur(matrix, hints)
            return lib.weft_linop_amg(matrix, hints)

    def _prepare(self, dtype: DType) -> None:
        self.matrix._packed.of_type(dtype)  # its copy in float64 may be out of date


class Inverse(MatrixOperator):
    """A's inverse, by sparse direct factors: `Inverse(A) @ b` is x, with no refinement.

    A is factored at the first use, and again after each A.update, with the same ordering.
    """

    def _create(self, dtype: DType) -> Handle:
        return lib.weft_linop_direct(self.matrix._packed.of_type(dtype))

    def _prepare(self, dtype: DType) -> None:
        self.matrix._packed.of_type(dtype)  # its copy in float64 may be out of date


class Preconditioner(MatrixOperator):
    """The base of your own preconditioner for `self.matrix`. Define at least `apply`.

    Set `recordable` as for a weft.Operator. Solvers record `apply` again after each `update`,
    unless `updates_in_place` promises that it goes on using the same vectors and numbers.
    """

    updates_in_place = False

    def __init__(self, A: Any) -> None:
        super().__init__(A)
        # The phases run here and not in C, which would run them once for each type.
        self._callbacks: dict[DType, Callback] = {}
        self._is_set_up = False
        self._updated_at: int | None = None

    def setup(self) -> None:
        """The symbolic phase, which depends on the pattern alone. Runs before the first use."""

    def update(self) -> None:
        """The numeric phase. Runs after `setup`, and before the first use after each A.update."""

    def apply(self, r: Vector) -> Operand:
        """An approximation of A's inverse times r, as a vector or an array."""
        raise NotImplementedError(f"{type(self).__name__} does not define apply")

    def _create(self, dtype: DType) -> Handle:
        this = weakref.proxy(self)  # a cycle would hold device memory until a collection
        self._callbacks[dtype] = Callback(self, dtype, action_of(lambda r: this.apply(r)))
        return self._callbacks[dtype].handle

    def _prepare(self, dtype: DType) -> None:
        if not self._is_set_up:
            self.setup()
            self._is_set_up = True
        updates = self.matrix._packed.updates
        if self._updated_at != updates:
            self.update()
            self._updated_at = updates
        self._callbacks[dtype].prepare(self.apply, 0 if self.updates_in_place else updates)


class DiagonalPreconditioner(MatrixOperator):
    """Divides by a vector, inside a solver's own kernels, and so runs as fast as Jacobi.

    `divisor` is a function of A that gives the vector, and is called again after each A.update.
    Or it is the values themselves, which are copied.
    """

    recordable = True

    def __init__(self, A: Any, divisor: Callable[[Matrix], Operand] | Operand) -> None:
        super().__init__(A)
        self._divisor = (
            divisor if callable(divisor) else asvector(divisor, context=self.context).copy()
        )
        self._typed: dict[DType, tuple[Vector, Callback]] = {}
        self._updated_at: dict[DType, int] = {}

    def _create(self, dtype: DType) -> Handle:
        stored = self._zeros(dtype)
        callback = Callback(self, dtype, action_of(lambda r: r / stored), stored)
        self._typed[dtype] = stored, callback
        return callback.handle

    def _prepare(self, dtype: DType) -> None:
        updates = self.matrix._packed.updates
        if self._updated_at.get(dtype) == updates:
            return
        values = self._divisor(self.matrix) if callable(self._divisor) else self._divisor
        stored, _ = self._typed[dtype]
        if np.shape(values) != stored.shape:
            raise InvalidError(
                f"the divisor must have shape {stored.shape}, not {np.shape(values)}"
            )
        stored[...] = values
        unfit = (stored == 0) | ~isfinite(stored)
        if stored.size and unfit.any():
            row = int(unfit.argmax())
            raise InvalidError(f"the divisor is {stored[row].item()} at index {row}")
        self._updated_at[dtype] = updates
