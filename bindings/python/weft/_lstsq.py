"""Least squares."""

from __future__ import annotations

import warnings
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypedDict, Unpack, overload

from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._callbacks import Monitor, Stopped, Watch
from ._context import Context, Memory
from ._errors import AccuracyWarning, Error, InvalidError, SolveError
from ._import import in_kind_of
from ._library import CALL_MONITOR, Handle, c_count, lib, lstsq_with_callbacks
from ._matrix import LinearMap, Matrix
from ._packed import describe
from ._pattern import is_matrix
from ._result import Result
from ._terms import perform
from ._types import CODES, DType, dtype_of, matrix_type, problem_type, real_array, working_type
from ._vector import Vector, asvector, context_of


class Options(TypedDict, total=False):
    """lstsq's keywords."""

    rtol: float | None
    maxiter: int | None
    damp: float
    monitor: Monitor | None
    monitor_every: int
    context: Context | None


@overload
def lstsq(A: Any, b: Vector, **options: Unpack[Options]) -> Result[Vector]: ...  # type: ignore[overload-overlap]
@overload
def lstsq(A: Any, b: ArrayLike, **options: Unpack[Options]) -> Result[NDArray[Any]]: ...
def lstsq(
    A: Any,
    b: Any,
    *,
    rtol: float | None = None,
    maxiter: int | None = None,
    damp: float = 0.0,
    monitor: Monitor | None = None,
    monitor_every: int = 1,
    context: Context | None = None,
) -> Result[Any]:
    """The x that minimises |b - A x|^2 + damp^2 |x|^2, and the shortest where many do.

    `A` is a weft.Matrix, its transpose, or what makes one, of any shape and rank. The work is in
    single precision if A and b both are, and else in double. Either may be complex. The columns of
    a b with two dimensions are fitted in turn, and the result has the worst of each field.

    By default LSMR goes as far as rounding allows. With `rtol`, it ends when the residual r has
    |r| <= rtol |b| or |A.H r| <= rtol |A| |r|. At `maxiter` it raises NotConvergedError, with the
    last iterate in the result. An AccuracyWarning says that x has few correct digits, or that it is
    a minimiser but not the shortest. monitor(iteration, residual) is called at each multiple of
    `monitor_every`, and may raise StopIteration to end early.
    """
    with A._together() if isinstance(A, Matrix) else nullcontext():
        options = _abi.LstsqOptions(
            tolerance=0.0 if rtol is None else float(rtol),
            max_iterations=0 if maxiter is None else c_count("maxiter", maxiter, 1),
            damping=float(damp),
        )
        given = b if isinstance(b, Vector) else real_array(b)
        matrix = _matrix_of(A, dtype_of(given), context or context_of([b, A]))
        if context not in (None, matrix.context):
            raise InvalidError("the matrix belongs to another context")
        watch = Watch(monitor, monitor_every, matrix.context)
        result = _solve(matrix, _right_hand_side(matrix, given), options, watch, b)
    if result.reason == "ill_conditioned":
        message = f"the matrix is ill-conditioned: x may be off by {result.error:.0e} of its size"
        warnings.warn(message, AccuracyWarning, stacklevel=2)
    elif result.reason == "singular":
        message = (
            "the matrix is rank-deficient and badly scaled: x is a minimiser, not the shortest"
        )
        warnings.warn(message, AccuracyWarning, stacklevel=2)
    return result


def _matrix_of(A: Any, type_of_b: DType, context: Context | None) -> LinearMap:
    if isinstance(A, LinearMap):
        return A
    if not is_matrix(A) and (callable(A) or hasattr(A, "matvec")):
        raise TypeError("lstsq needs A as a matrix, not as an operator")
    return Matrix(A, matrix_type(working_type(A), type_of_b), context=context)


def _right_hand_side(matrix: LinearMap, b: Any) -> Vector:
    rows, shape = matrix.shape[0], tuple(b.shape)
    if isinstance(b, Vector) and b.context is not matrix.context:
        raise InvalidError("b belongs to another context than the matrix")
    if shape[:1] != (rows,) or len(shape) > 2:
        raise InvalidError(f"b must have shape ({rows},) or ({rows}, k), not {shape}")
    dtype = problem_type(matrix.dtype, dtype_of(b))
    return asvector(b[:, 0] if shape[1:] == (1,) else b, dtype, context=matrix.context)


def _unknowns(context: Context, info: _abi.MatrixInfo, b: Vector) -> Handle:
    code, columns = CODES[b.dtype], max(b._columns, 1)
    if info.col_space:
        return lib.weft_block_zeros_in(info.col_space, code, columns)
    return lib.weft_block_zeros(context._handle, code, info.cols, columns)


def _solve(
    matrix: LinearMap, b: Vector, options: _abi.LstsqOptions, watch: Watch, like: Any
) -> Result[Any]:
    context, told = matrix.context, _abi.SolveResult()
    handle = context._perform([], lambda: matrix._operand(b.dtype))
    info = context._perform([], lambda: describe(handle))
    unknowns = context._perform([], lambda: _unknowns(context, info, b))
    # Also without a monitor of the user's, these calls let Ctrl-C in.
    options.monitor, options.monitor_user = CALL_MONITOR, watch
    options.monitor_every = watch.interval(2 * info.entries + 4 * (info.rows + info.cols) + 1)
    x = Vector(context, unknowns, memory=Memory())

    def result() -> Result[Any]:
        found = Result._of(x if isinstance(like, Vector) else in_kind_of(like, x), told)
        return replace(found, method="lsmr", first_method="lsmr")

    try:
        perform([b, x], lambda: lstsq_with_callbacks(handle, b._handle, x._handle, options, told))
    except Stopped:
        pass
    except SolveError as error:
        if not hasattr(error, "result"):  # else it is that of a solve inside the monitor
            error.result = result()
        raise
    except Error as error:
        if type(error) is not Error or told.reason != _abi.Reason.MONITOR:
            raise  # else another rank's monitor has stopped it
    return result()
