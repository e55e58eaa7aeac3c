"""Solvers for A x = b."""

from __future__ import annotations

import ctypes
import math
import sys
import warnings
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._callbacks import Monitor, Operator, Stopped, Watch, operator_of, preconditioner_of
from ._context import Context, context_or_default
from ._errors import AccuracyWarning, InvalidError, NotConvergedError, SolveError
from ._functions import widened
from ._hints import Hints, Vectors
from ._import import context_beside, in_kind_of
from ._libraries import library_of
from ._library import CALL_MONITOR, Handle, c_count, choice, lib, solve_with_callbacks
from ._linop import Callback, FunctionOperator, LinearOperator
from ._matrix import LinearMap, Matrix
from ._options import MethodName, Options, ToleranceOptions, Tolerances
from ._pattern import is_matrix
from ._preconditioners import PRECONDITIONERS
from ._result import Description, Result
from ._terms import perform
from ._types import (
    SINGLES,
    DType,
    complex_type,
    dtype_of,
    in_kind,
    matrix_type,
    problem_type,
    real_array,
    working_type,
)
from ._vector import Operand, Vector, asvector, context_of

_METHODS = [method.name.lower() for method in _abi.Method]

# For a rough count of the elements that a step reads.
_VECTORS_OF_CG, _VECTORS_OF_GMRES = 8, 30
_ENTRIES_A_ROW_OF_AN_OPERATOR = 64


class Solver:
    """Solves A x = b again and again, with the same kernels and memory.

    `A` is a weft.Matrix or what makes one, an operator of weft's or SciPy's, or a Solver.
    `preconditioner` is a name in weft.PRECONDITIONERS (which an operator, with no entries, goes
    without), None, a weft.Preconditioner or its kin, a Solver, a function of a vector, any matrix
    or operator that approximates the inverse of A, or the factors from SciPy's spilu or splu.
    "auto" starts with Jacobi, and changes to another where that would be sooner. With the method
    "auto", that may be the method "direct".

    Multigrid takes hints, which are copied. `coordinates` are the nodes' points, as nodes x
    dimensions, and give elasticity its rigid-body modes. `block_size` is the rows that a node has.
    A nearly maps the vectors of `near_nullspace` to zero, and those of `nullspace` exactly. Each of
    these two is one vector, an array of rows x k, or a list of vectors.

    "schur" is for saddle points, and takes those hints too. It finds the constraints by itself, or
    takes `fields`: a number for each row, which is highest for the constraints.

    A solve is in single precision if A and b both are, and else in double. It is complex if A, b,
    x0 or the preconditioner is. A real operator or preconditioner gets each part in turn.

    A solve ends when |b - A x| <= max(rtol |b|, atol), and the same holds with the rows
    equilibrated. By default rtol is 1e-8 (1e-4 in float32), or what rounding allows, and the solve
    goes on until the result's `error` is small, or else gives an AccuracyWarning. maxiter is 10 times
    the rows, and GMRES's restart is 30. monitor(iteration, residual) is called at each multiple of
    `monitor_every` and at the end, and may raise StopIteration to end early.
    """

    def __init__(
        self,
        A: Any,
        *,
        method: MethodName = "auto",
        preconditioner: Any = "auto",
        rtol: float | None = None,
        atol: float = 0.0,
        maxiter: int | None = None,
        restart: int | None = None,
        monitor: Monitor | None = None,
        monitor_every: int = 1,
        coordinates: Vectors | None = None,
        block_size: int | None = None,
        near_nullspace: Vectors | None = None,
        nullspace: Vectors | None = None,
        fields: Operand | None = None,
        context: Context | None = None,
    ) -> None:
        self.context: Context = context_or_default(context or _context_in(A) or context_beside(A))
        self._system = _system_of(A, self.context)
        self._size: int = self._system.shape[0]
        self._dtype: DType = self._system.dtype
        self._over = self._system if isinstance(self._system, Matrix) else self._system._over
        self._tolerances = Tolerances().replaced(rtol, atol, maxiter)
        self._watch = Watch(monitor, monitor_every, self.context)
        self._options = _abi.SolverOptions(
            method=choice("method", _METHODS, method),
            tolerance=self._tolerances.relative,
            absolute_tolerance=self._tolerances.absolute,
            max_iterations=self._tolerances.iterations,
            restart=0 if restart is None else c_count("restart", restart, 1, bits=31),
            monitor=CALL_MONITOR,
            monitor_user=self._watch,
        )
        self._preconditioner: LinearOperator | None = None
        self._handles: dict[DType, Handle] = {}
        self._solving = False
        self._last_dtype = self._dtype
        self._ended_with: Vector | None = None
        hints = coordinates, block_size, near_nullspace, nullspace, fields
        with self._system._together():
            self._hints = Hints(self._size, *hints)
            self._precondition(preconditioner)
            self._options.monitor_every = self._watch.interval(self._work_a_step())
            self.context._perform([], lambda: self._handle(self._dtype))  # refuses a wrong option

    @overload
    def solve(  # type: ignore[overload-overlap]
        self,
        b: Vector,
        x0: Operand | None = None,
        *,
        out: Vector | None = None,
        **tolerances: Unpack[ToleranceOptions],
    ) -> Result[Vector]: ...
    @overload
    def solve(
        self,
        b: ArrayLike,
        x0: Operand | None = None,
        *,
        out: Vector,
        **tolerances: Unpack[ToleranceOptions],
    ) -> Result[Vector]: ...
    @overload
    def solve(
        self, b: ArrayLike, x0: Operand | None = None, **tolerances: Unpack[ToleranceOptions]
    ) -> Result[NDArray[Any]]: ...
    def solve(
        self,
        b: Operand,
        x0: Operand | None = None,
        *,
        out: Vector | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        maxiter: int | None = None,
    ) -> Result[Any]:
        """Solves from zero or from `x0`, into a new vector or into `out`, which may be b or x0.

        `rtol`, `atol` and `maxiter` stand in for the solver's own in this solve. The columns of a b
        of two dimensions are several right-hand sides, each with its own stopping test.

        Raises NotConvergedError or BreakdownError short of the tolerance, with the best iterate in
        the result and in `out`. When the monitor raises, or Ctrl-C strikes between steps, `out`
        holds the last iterate. A refusal, or an exception from an operator, leaves it as it was.
        """
        with self._system._together():
            result = self._result_for(b, x0, out, self._tolerances.replaced(rtol, atol, maxiter))
        _warn_of_error(result)
        return result

    def _result_for(
        self, b: Operand, x0: Operand | None, out: Vector | None, tolerances: Tolerances
    ) -> Result[Any]:
        given = b if isinstance(b, Vector) else real_array(b)
        dtype = problem_type(self._dtype, dtype_of(given))
        if _is_complex(self._preconditioner) or _is_complex(x0):
            dtype = complex_type(dtype)
        columns = (given.shape[1],) if given.ndim == 2 and given.shape[1] > 1 else ()
        right = self._vector_of("b", given, dtype, columns)
        start = None if x0 is None else self._vector_of("x0", x0, dtype, columns)
        if out is not None:
            x = self._own(out, dtype, columns)
        elif start is not None and (self._over is None or not self._over._space):
            x = start = start.copy()
        else:
            x = widened(self._system._zeros(dtype), columns)
        told = _abi.SolveResult()

        def result() -> Result[Any]:
            return Result._of(
                x if isinstance(b, Vector) or out is not None else in_kind_of(b, x),
                told,
                self._told_of_columns(x),
            )

        try:
            perform([right, x], lambda: self._solve(right, start, x, tolerances, told))
        except Stopped:
            pass
        except SolveError as error:
            if not hasattr(error, "result"):  # else it is that of a solve inside a callback
                error.result = result()
            raise
        return result()

    def _told_of_columns(self, x: Vector) -> list[_abi.SolveResult]:
        each = [_abi.SolveResult() for _ in range(x._columns if x._columns > 1 else 0)]
        for column, told in enumerate(each):
            lib.weft_solver_get_result(self._handle(self._last_dtype), column, told)
        return each

    def iterate(self) -> Vector:
        """For the monitor: a copy of the present x. GMRES gives that of its last restart."""
        if self._ended_with is not None:
            return self._ended_with.copy()
        x, handle = self._system._zeros(self._last_dtype), self._handle(self._last_dtype)
        x._perform(lambda: lib.weft_solver_get_iterate(handle, x._handle))
        return x

    def describe(self) -> Description:
        """What the solver chose and why, multigrid's levels, and the times of the last solve."""

        def ask() -> Description:
            info = _abi.SolverInfo()
            lib.weft_solver_describe(self._handle(self._last_dtype), info)
            return Description(
                _METHODS[info.method],
                info.preconditioner.decode(),
                info.summary.levels,
                info.summary.operator_complexity,
                info.summary.bytes,
                info.setup_seconds,
                info.solve_seconds,
                info.explanation.decode().rstrip(),
            )

        return self.context._perform([], ask)

    def as_operator(self, steps: int | None = None) -> LinearOperator:
        """The solver as an approximate inverse of its A.

        Applying it is a whole solve from zero, which gives its best x if it does not converge. With
        `steps`, it is that many steps of any method but GMRES, which fall idle at `rtol`. They
        call no monitor and do not wait, and are recordable if the solver's own operators are.
        """
        if steps is None:
            return WholeSolve(self)
        return FixedSteps(self, c_count("steps", steps, 1, bits=31))

    def _solve(
        self,
        b: Vector,
        start: Vector | None,
        x: Vector,
        tolerances: Tolerances,
        told: _abi.SolveResult,
    ) -> None:
        handle = self._prepare(x.dtype, tolerances)
        lib.weft_solver_set_start_from_x(handle, start is not None)
        # C starts from its x, and `out` must stay as it is unless there is a verdict.
        iterate = x if start is None or start is x else start.copy()
        try:
            self._iterate(handle, b, iterate, told)
        finally:
            if iterate is not x and told.reason != _abi.Reason.NONE:
                x[...] = iterate

    def _iterate(self, handle: Handle, b: Vector, x: Vector, told: _abi.SolveResult) -> None:
        self.context._follow_others()  # recorded callbacks may read shared memory
        try:
            self._solving, self._watch.untold = True, None
            solve_with_callbacks(handle, b._handle, x._handle, told)
        except SolveError:
            if told.reason != _abi.Reason.NONE:  # else it is that of a solve inside a callback
                self._tell_of_end(x)
            raise
        finally:
            self._solving = False
        self._tell_of_end(x)

    def _tell_of_end(self, x: Vector) -> None:
        """The monitor's last call, where C's came between two of its turns."""
        try:
            self._ended_with = x
            self._watch.tell()
        finally:
            self._ended_with = None

    def _prepare(self, dtype: DType, tolerances: Tolerances) -> Handle:
        """C's solver, with these tolerances, and with Python's part of its operators up to date."""
        if self._solving:
            raise InvalidError("a solver cannot be used from its own callback")
        handle, self._last_dtype = self._handle(dtype), dtype
        try:
            self._solving = True
            if isinstance(self._system, Matrix):
                self._system._packed.of_type(dtype)  # its copy in float64 may be out of date
            else:
                self._system._prepare(in_kind(self._dtype, dtype))
            if self._preconditioner is not None:
                self._preconditioner._prepare(in_kind(self._preconditioner.dtype, dtype))
        finally:
            self._solving = False
        lib.weft_solver_set_tolerances(
            handle, tolerances.relative, tolerances.absolute, tolerances.iterations
        )
        return handle

    def _handle(self, dtype: DType) -> Handle:
        dtype = in_kind(self._dtype, dtype)  # one serves a real and a complex b
        if dtype not in self._handles:
            self._handles[dtype] = self._create(dtype)
        return self._handles[dtype]

    def _create(self, dtype: DType) -> Handle:
        if self._preconditioner is not None:
            self._options.preconditioner_linop = self._preconditioner._handle(dtype).address
        if not isinstance(self._system, Matrix):
            return lib.weft_solver_create_linop(self._system._handle(dtype), self._options)
        with self._hints.for_c(self.context, dtype) as hints:
            self._options.hints = ctypes.addressof(hints) if self._hints else None
            return lib.weft_solver_create(self._system._packed.of_type(dtype), self._options)

    def _take_builtin(self, name: str) -> None:
        self._options.precond = choice("preconditioner", PRECONDITIONERS, name)
        if name != "auto":
            self._hints.check_suits(name)
        if not isinstance(self._system, Matrix):
            self._hints.refuse("that needs A as a sparse matrix, not as an operator")
            if name == "amg":
                raise InvalidError("multigrid needs A as a sparse matrix, not as an operator")
            if name == "schur":
                raise InvalidError('"schur" needs A as a sparse matrix, not as an operator')

    def _precondition(self, given: Any) -> None:
        if given is None or isinstance(given, str):
            self._take_builtin("none" if given is None else given)
            return
        self._hints.refuse(
            'the preconditioner is your own: give hints to BuiltinPreconditioner(A, "amg") itself'
        )
        if _context_in(given) not in (None, self.context):
            raise InvalidError("the preconditioner belongs to another context than the solver")
        own = given.as_operator() if isinstance(given, Solver) else given
        if library_of(own):  # a matrix that need not leave the device
            own = Matrix(own, matrix_type(working_type(own), self._dtype), context=self.context)
        if not isinstance(own, LinearOperator):
            own = FunctionOperator(
                preconditioner_of(own, self._size, self._dtype), self.context, self._over
            )
        elif self._dtype in SINGLES and own.dtype not in SINGLES:  # a function's result is rounded
            rounded = Operator(own.matvec, own.shape[0], own.dtype, own.recordable)
            own = FunctionOperator(rounded, self.context, self._over)
        if own.shape[0] != self._size:
            raise InvalidError(f"the preconditioner has size {own.shape[0]}, and A {self._size}")
        self._preconditioner = own

    def _work_a_step(self) -> int:
        cg = self._options.method == _abi.Method.CG
        vectors = _VECTORS_OF_CG if cg else max(self._options.restart, _VECTORS_OF_GMRES)
        rows, entries = (self._size, 0) if self._over is None else self._over._size_on_a_rank()
        if not isinstance(self._system, Matrix):
            entries = _ENTRIES_A_ROW_OF_AN_OPERATOR * rows
        return entries + vectors * rows + 1

    def _vector_of(self, name: str, values: Any, dtype: DType, columns: tuple[int, ...]) -> Vector:
        if isinstance(values, Vector) and values.context is not self.context:
            raise InvalidError(f"{name} belongs to another context than the solver")
        values = values if isinstance(values, Vector) else real_array(values)
        shape = tuple(values.shape)
        if shape == (self._size, 1) and not columns:  # as SciPy's solvers allow
            values = values[:, 0]
        elif shape != (self._size, *columns):
            raise InvalidError(f"{name} must have shape {(self._size, *columns)}, not {shape}")
        return asvector(values, dtype, context=self.context)

    def _own(self, out: Vector, dtype: DType, columns: tuple[int, ...]) -> Vector:
        if not isinstance(out, Vector) or out.dtype != dtype:
            raise TypeError(f"out must be a weft.Vector of {dtype}, as A and b make the solution")
        self._vector_of("out", out, dtype, columns)._check_writable()
        out._variable()
        return out


class WholeSolve(LinearOperator):
    """It goes through Solver.solve and not C's own, for the monitor's last call and its stop."""

    def __init__(self, solver: Solver) -> None:
        super().__init__(solver.context, solver._size, solver._dtype)
        self._solver, self._over = solver, solver._over
        self._callbacks: dict[DType, Callback] = {}

    def _create(self, dtype: DType) -> Handle:
        solver = self._solver

        def action(b: Vector, x: Vector) -> None:
            try:
                solver.solve(b, out=x)
            except NotConvergedError as error:
                if error.result.x is not x:  # that of a solve inside a callback
                    raise

        self._callbacks[dtype] = Callback(self, dtype, action)
        return self._callbacks[dtype].handle

    def _prepare(self, dtype: DType) -> None:
        """Each solve prepares itself."""


class FixedSteps(LinearOperator):
    def __init__(self, solver: Solver, steps: int) -> None:
        super().__init__(solver.context, solver._size, solver._dtype)
        self._solver, self._steps, self._over = solver, steps, solver._over
        self.recordable = self.context._perform([], lambda: self._describe(self.dtype).recordable)

    def _create(self, dtype: DType) -> Handle:
        return lib.weft_linop_from_solver(self._solver._handle(dtype), self._steps)

    def _prepare(self, dtype: DType) -> None:
        self._solver._prepare(dtype, self._solver._tolerances)


@overload
def solve(  # type: ignore[overload-overlap]
    A: Any,
    b: Vector,
    x0: Operand | None = None,
    *,
    out: Vector | None = None,
    **options: Unpack[Options],
) -> Result[Vector]: ...
@overload
def solve(
    A: Any, b: ArrayLike, x0: Operand | None = None, *, out: Vector, **options: Unpack[Options]
) -> Result[Vector]: ...
@overload
def solve(
    A: Any, b: ArrayLike, x0: Operand | None = None, **options: Unpack[Options]
) -> Result[NDArray[Any]]: ...
def solve(
    A: Any,
    b: Any,
    x0: Operand | None = None,
    *,
    out: Vector | None = None,
    **options: Unpack[Options],
) -> Result[Any]:
    """Solves A x = b once. See Solver, and Solver.solve. `A` may also be a function of a vector."""
    options["context"] = options.get("context") or _context_in(A) or context_of([b, out, x0, A])
    if callable(A) and not hasattr(A, "shape"):
        A = Operator(A, len(b), working_type(b))
    elif is_matrix(A):  # packed once, in the problem's type
        given = b if isinstance(b, Vector) else real_array(b)
        A = Matrix(A, matrix_type(working_type(A), dtype_of(given)), context=options["context"])
    return Solver(A, **options).solve(b, x0, out=out)


def _warn_of_error(result: Result[Any]) -> None:
    if result.reason == "ill_conditioned":
        message = f"the matrix is nearly singular: x may be off by {result.error:.0e} of its size"
    elif result.converged and math.isinf(result.error):
        message = "the matrix is singular: x is one of many solutions"
    else:
        return
    is_from_solve = sys._getframe(2).f_globals is globals()
    warnings.warn(message, AccuracyWarning, stacklevel=4 if is_from_solve else 3)


def _is_complex(given: Any) -> bool:
    plain = real_array(given) if isinstance(given, list | tuple) else given
    return np.dtype(dtype_of(plain)).kind == "c"


def _context_in(given: Any) -> Context | None:
    return given.context if isinstance(given, LinearMap | LinearOperator | Solver) else None


def _system_of(A: Any, context: Context) -> Matrix | LinearOperator:
    if _context_in(A) not in (None, context):
        raise InvalidError("the matrix belongs to another context than the solver")
    if isinstance(A, Matrix | LinearOperator):
        return A
    if isinstance(A, Solver):
        return A.as_operator()
    own = None if is_matrix(A) else operator_of(A)
    return FunctionOperator(own, context) if own else Matrix(A, context=context)
