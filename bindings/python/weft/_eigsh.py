"""Eigenvalues of Hermitian matrices."""

from __future__ import annotations

import ctypes
from contextlib import nullcontext
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _abi
from ._callbacks import Monitor, Stopped, Watch
from ._context import Context, Memory
from ._dense import gram_of
from ._errors import Error, InvalidError, SolveError
from ._hints import HintOptions, Hints
from ._library import CALL_MONITOR, c_count, choice, eigsh_with_callbacks, lib
from ._matrix import LinearMap, Matrix
from ._packed import describe
from ._pattern import is_matrix
from ._terms import perform
from ._types import CODES, DType, matrix_type, problem_type, real_type, working_type
from ._vector import Operand, Vector, asvector, context_of

_ENDS = {"smallest": False, "SA": False, "largest": True, "LA": True}
_PRECONDITIONERS = [member.name.lower() for member in _abi.Precond]


class Eigenpairs(tuple[NDArray[Any], NDArray[Any]]):
    """(values, vectors), which also says how they were found."""

    converged: bool
    reason: str
    iterations: int
    residual: float  # the greatest backward error of a pair
    seconds: float
    preconditioner: str
    shift: float

    @property
    def values(self) -> NDArray[Any]:
        return self[0]

    @property
    def vectors(self) -> NDArray[Any]:
        return self[1]

    @classmethod
    def _of(cls, values: NDArray[Any], vectors: NDArray[Any], told: _abi.EigResult) -> Eigenpairs:
        pairs = cls((values, vectors))
        for name in "converged", "iterations", "residual", "seconds", "shift":
            setattr(pairs, name, getattr(told, name))
        pairs.reason = _abi.Reason(told.reason).name.lower()
        pairs.preconditioner = told.preconditioner.decode()
        return pairs


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    *,
    which: Literal["smallest", "largest", "SA", "LA"] = "smallest",
    rtol: float | None = None,
    maxiter: int | None = None,
    preconditioner: str = "auto",
    monitor: Monitor | None = None,
    context: Context | None = None,
    **hints: Unpack[HintOptions],
) -> Eigenpairs:
    """The k smallest or largest solutions of A x = value M x: `values, vectors = eigsh(A, k)`.

    `A` is Hermitian, and `M` Hermitian and positive definite or None for the identity. Each is a
    weft.Matrix or what makes one. The values rise, and come as often as they are repeated. Column j
    of `vectors` belongs to values[j], and the columns are orthonormal in M's inner product. Both
    are NumPy's arrays; over ranks, `vectors` has this rank's rows.

    With `rtol`, a pair is found when |A x - value M x| <= rtol |value| |M x|. At `maxiter` it raises
    NotConvergedError, with the pairs so far as its `result`. monitor(iteration, residual) may raise
    StopIteration to end early. The other keywords are multigrid's, such as `coordinates`.
    """
    with A._together() if isinstance(A, Matrix) else nullcontext():
        if which not in _ENDS:
            raise InvalidError(f'which is "smallest" or "largest", not {which!r}')
        options = _abi.EigOptions(
            largest=_ENDS[which],
            tolerance=0.0 if rtol is None else float(rtol),
            max_iterations=0 if maxiter is None else c_count("maxiter", maxiter, 1),
            precond=choice("preconditioner", _PRECONDITIONERS, preconditioner),
        )
        given = {"A": A} if M is None else {"A": A, "M": M}
        dtype = problem_type(*(working_type(matrix) for matrix in (A, A if M is None else M)))
        home = context or context_of(list(given.values()))
        matrices = [_matrix_of(name, matrix, dtype, home) for name, matrix in given.items()]
        known = Hints(matrices[0].shape[0], **hints)
        known.check_suits("amg" if preconditioner == "auto" else preconditioner)
        watch = Watch(monitor, 1, matrices[0].context)
        with known.for_c(matrices[0].context, real_type(dtype)) as c_hints:
            options.hints = ctypes.addressof(c_hints) if known else None
            return _solve(matrices, dtype, c_count("k", k, 1), options, watch)


def gram(X: Operand, Y: Operand | None = None) -> Vector:
    """X.conj().T @ Y, for blocks with the same rows. Y is X by default.

    Over ranks it is collective, and every rank gets the whole result.
    """
    x = X if isinstance(X, Vector) else asvector(X, context=context_of([Y]))
    product: Vector = gram_of(x, x if Y is None else Y)
    return product


def _matrix_of(name: str, given: Any, dtype: DType, context: Context | None) -> LinearMap:
    if isinstance(given, LinearMap):
        if context not in (None, given.context):
            raise InvalidError(f"{name} belongs to another context")
        return given
    if not is_matrix(given) and (callable(given) or hasattr(given, "matvec")):
        raise TypeError(f"eigsh needs {name} as a matrix, not as an operator")
    return Matrix(given, matrix_type(working_type(given), dtype), context=context)


def _solve(
    matrices: list[LinearMap], dtype: DType, k: int, options: _abi.EigOptions, watch: Watch
) -> Eigenpairs:
    context, rows, told = matrices[0].context, matrices[0].shape[0], _abi.EigResult()
    a, *b = context._perform([], lambda: [matrix._operand(dtype) for matrix in matrices])
    room = min(k, context._perform([], lambda: describe(a)).rows)  # C refuses a greater k
    flat = context._perform(
        [], lambda: lib.weft_vec_zeros(context._handle, CODES[dtype], rows * room)
    )
    values, vectors = np.zeros(room), Vector(context, flat, memory=Memory())
    options.b = b[0].address if b else None
    # Also without a monitor of the user's, its calls let Ctrl-C in.
    options.monitor, options.monitor_user = CALL_MONITOR, watch

    def result() -> Eigenpairs:
        columns = vectors.numpy().reshape(rows, k)
        return Eigenpairs._of(values.astype(real_type(dtype)), columns, told)

    def call() -> None:
        eigsh_with_callbacks(a, values.ctypes.data, k, vectors._handle, options, told)

    try:
        perform([vectors], call)
    except Stopped:
        pass
    except SolveError as error:
        if not hasattr(error, "result") and told.reason != _abi.Reason.NONE:
            error.result = result()  # type: ignore[assignment]
        raise
    except Error as error:
        if type(error) is not Error or told.reason != _abi.Reason.MONITOR:
            raise  # else another rank's monitor has stopped it
    return result()
