"""C's linear operators, of which each of Python's has one for each type that it meets."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._callbacks import Operator
from ._context import Context, Memory
from ._errors import InvalidError
from ._functions import arange, widened, zeros
from ._library import (
    CALL_OPERATOR,
    Handle,
    apply_with_callbacks,
    c_count,
    lib,
    update_with_callbacks,
)
from ._matrix import Matrix
from ._products import times_array
from ._terms import perform
from ._types import CODES, DType, element_type, in_kind, problem_type
from ._vector import Operand, Vector, asvector

Action: TypeAlias = Callable[[Vector, Vector], object]  # overwrites the second vector

# The operators that a recordable callback applies, while it is being rehearsed.
_applied: ContextVar[list[tuple[LinearOperator, DType]] | None] = ContextVar(
    "weft_applied", default=None
)


class LinearOperator:
    """A square operator on a device: a solver's A or preconditioner, or SciPy's `M`."""

    __array_ufunc__ = None  # so that NumPy does not take it for a number
    ndim = 2
    recordable = False
    _over: Matrix | None = None  # its vectors are laid out as this one's rows

    def __init__(self, context: Context, size: int, dtype: DType) -> None:
        self.context, self.shape, self.dtype = context, (size, size), dtype
        self._handles: dict[DType, Handle] = {}

    @overload
    def matvec(self, x: Vector) -> Vector: ...  # type: ignore[overload-overlap]
    @overload
    def matvec(self, x: ArrayLike) -> NDArray[Any]: ...
    def matvec(self, x: Operand) -> Vector | NDArray[Any]:
        """M @ x. A vector gives a vector; an array, of one or two dimensions, its like."""
        if not isinstance(x, Vector):
            return times_array(self, self.matvec, x)
        if x.context is not self.context:
            raise InvalidError("the vector belongs to another context than the operator")
        if x.shape[:1] != self.shape[1:]:
            raise InvalidError(f"an operator of shape {self.shape} cannot multiply {x.shape}")
        return perform([x], lambda: self._times(asvector(x, problem_type(self.dtype, x.dtype))))

    __matmul__ = matmat = matvec

    def _times(self, x: Vector) -> Vector:
        if (applied := _applied.get()) is not None:
            applied.append((self, x.dtype))
        if not self.context._recording:
            self._update(x.dtype)
        elif not self.recordable:
            raise InvalidError("a recordable operator cannot apply one that is not recordable")
        stored = x if x._memory.writable else x.copy()  # C takes no expression
        product = widened(self._zeros(x.dtype), x.shape[1:])
        apply_with_callbacks(self._handle(x.dtype), stored._handle, product._variable())
        return product

    def _zeros(self, dtype: DType) -> Vector:
        if self._over is None:
            return zeros(self.shape[0], dtype, context=self.context)
        return self._over._zeros(dtype)

    def _together(self) -> AbstractContextManager[None]:
        return nullcontext() if self._over is None else self._over._together()

    def _handle(self, dtype: DType) -> Handle:
        """For vectors of this type. C applies a real operator to each part of complex ones."""
        dtype = in_kind(self.dtype, dtype)
        if dtype not in self._handles:
            self._handles[dtype] = self._create(dtype)
        return self._handles[dtype]

    def _update(self, dtype: DType) -> int:
        """Does what a solve would before it applies the operator. Returns C's revision."""
        handle = self._handle(dtype)
        self._prepare(in_kind(self.dtype, dtype))
        update_with_callbacks(handle)
        return self._describe(dtype).revision

    def _describe(self, dtype: DType) -> _abi.LinopInfo:
        info = _abi.LinopInfo()
        lib.weft_linop_describe(self._handle(dtype), info)
        return info

    def _create(self, dtype: DType) -> Handle:
        raise NotImplementedError

    def _prepare(self, dtype: DType) -> None:
        """Python's part of an update, which comes before C's."""
        raise NotImplementedError


class Callback:
    """C's operator of one type that calls Python, and what its recordings depend on."""

    def __init__(
        self, owner: LinearOperator, dtype: DType, action: Action, divisor: Vector | None = None
    ) -> None:
        context, size = owner.context, owner.shape[0]
        recorded: set[Memory] = set()

        def view(borrowed: int, readonly: bool) -> Vector:
            """With a handle of Python's own, in case the user holds on to it."""
            handle = lib.weft_vec_view(borrowed, 0, size)
            return Vector(context, handle, memory=Memory(), readonly=readonly)

        def call(given: int, wanted: int) -> None:
            context._call_back(recorded, lambda: action(view(given, True), view(wanted, False)))

        self._spec = _abi.LinopSpec(  # which keeps `call` alive
            context=context._handle.address,
            space=None if owner._over is None else owner._over._space,
            length=size,
            type=CODES[dtype],
            recordable=owner.recordable,
            user=call,
            apply=CALL_OPERATOR,
            divisor=divisor._variable().address if divisor is not None else None,
        )
        self.handle: Handle = lib.weft_linop_create(self._spec)
        self._context, self._dtype, self._recorded = context, dtype, recorded
        self._version: int | None = None
        self._inner: list[tuple[LinearOperator, DType]] = []
        self._revisions: list[int] = []

    def prepare(self, apply: Callable[[Vector], object], version: int = 0) -> None:
        """Has solvers record again if `apply` has a new version, or what it uses has changed."""
        if not self._spec.recordable:
            return
        if version != self._version:
            self._rehearse(apply)
        revisions = [inner._update(dtype) for inner, dtype in self._inner]
        has_moved = any(memory.left for memory in self._recorded)
        if has_moved or (version, revisions) != (self._version, self._revisions):
            lib.weft_linop_setup(self.handle)
            self._recorded.clear()
            self._version, self._revisions = version, revisions

    def _rehearse(self, apply: Callable[[Vector], object]) -> None:
        """One call outside a recording, which shows the operators that it applies.

        It also makes what a recording cannot: their set-up, a transpose, a copy in float64.
        """
        inner: list[tuple[LinearOperator, DType]] = []
        token = _applied.set(inner)
        try:
            apply(0 * arange(self._spec.length, self._dtype, context=self._context))
        finally:
            _applied.reset(token)
        self._inner = list(dict.fromkeys(inner))


def action_of(apply: Callable[[Vector], Operand]) -> Action:
    def action(given: Vector, wanted: Vector) -> None:
        value = apply(given)
        if np.shape(value) != wanted.shape:
            raise InvalidError(
                f"an operator must return shape {wanted.shape}, not {np.shape(value)}"
            )
        wanted[...] = value

    return action


class FunctionOperator(LinearOperator):
    """A weft.Operator in a context."""

    def __init__(self, own: Operator, context: Context, over: Matrix | None = None) -> None:
        super().__init__(context, c_count("size", own.size), element_type(own.dtype))
        self._apply, self.recordable, self._over = own.apply, own.recordable, over
        self._callbacks: dict[DType, Callback] = {}

    def _create(self, dtype: DType) -> Handle:
        self._callbacks[dtype] = Callback(self, dtype, action_of(self._apply))
        return self._callbacks[dtype].handle

    def _prepare(self, dtype: DType) -> None:
        self._callbacks[dtype].prepare(self._apply)
