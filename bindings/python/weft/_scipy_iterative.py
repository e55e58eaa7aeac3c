"""The arguments of SciPy's iterative solvers as a system of weft's, and its verdicts as theirs."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator as SciPyOperator
from scipy.sparse.linalg import aslinearoperator

from ._callbacks import Operator, operator_of
from ._context import Context
from ._distributed import DistributedMatrix
from ._errors import InvalidError, SolveError
from ._functions import zeros
from ._import import in_kind_of
from ._libraries import cupy_of_operator, library_of
from ._library import lib
from ._linop import LinearOperator
from ._matrix import LinearMap, Matrix, summed
from ._options import MethodName
from ._pattern import is_matrix
from ._preconditioners import BuiltinPreconditioner
from ._result import Result
from ._solve import Solver
from ._types import FLOAT64, DType, check_unmasked, dtype_of, in_kind
from ._vector import Vector, asvector, context_of

# After each iteration, with the solver and the relative residual.
Report = Callable[[Solver, float], object]

# How a method ends on a system that is not of its kind.
_UNSUITED = ("indefinite", "breakdown", "divergence")


class _CallbackStopped(Exception):
    """Carries a callback's StopIteration past the solver, which would take it for a request."""


class System:
    """A, b, the start and M on a device, with the tolerances."""

    def __init__(
        self, A: Any, b: Any, x0: Any, M: Any, rtol: float, atol: Any, shift: float = 0.0
    ) -> None:
        if atol is None or isinstance(atol, str) or not atol >= 0:
            raise InvalidError(f"atol must be a number that is not negative, not {atol!r}")
        largest = float(np.finfo(FLOAT64).max)  # C takes no Inf
        self.rtol, self.atol = min(max(float(rtol), 0.0), largest), min(float(atol), largest)
        A, M = _maps_of(A, M)
        self.size: int = A.shape[0]
        self._like = b = _column("b", b, self.size)
        kind = np.complex64 if _float_type(M).kind == "c" else np.float32
        self._dtype: DType = np.result_type(_float_type(A), _float_type(b), kind)
        self._context = _context_for(A, M, b)
        self.A = self._shifted(self._map(A), shift)
        self.M = M if M is None or isinstance(M, str) else self._map(M)
        self.b = self._vector(b)
        self.start = self._start(x0)
        self.report_every = 1

    def for_caller(self, x: Vector | None) -> Any:
        """In the kind of array that b came in. None is zero."""
        x = self._zeros() if x is None else x
        return x if isinstance(self._like, Vector) else in_kind_of(self._like, x)

    def solver(self, method: MethodName, report: Report | None, restart: int | None) -> Solver:
        def monitor(_: int, residual: float) -> None:
            try:
                if report:
                    report(this, residual)
            except StopIteration as stop:
                raise _CallbackStopped from stop

        solver = Solver(
            self.A,
            method=method,
            preconditioner=self.M,
            rtol=self.rtol,
            atol=self.atol,
            restart=restart,
            monitor=monitor if report else None,
            monitor_every=self.report_every,
            context=self._context,
        )
        this = weakref.proxy(solver)  # a cycle would hold device memory until a collection
        return solver

    def attempt(self, solver: Solver, start: Vector | None, steps: int) -> Result[Vector]:
        """The result, whatever the verdict."""
        x = self._zeros()
        try:
            return solver.solve(self.b, start, out=x, maxiter=min(steps, 1 << 62))
        except SolveError as error:
            if error.result.x is not x:  # that of a solve inside a callback
                raise
            return error.result
        except _CallbackStopped as carrier:
            raise carrier.__cause__ or carrier from None

    def solve(
        self, method: MethodName, steps: int, report: Report | None, restart: int | None = None
    ) -> Result[Vector]:
        """Where the method does not suit the system, weft's choice takes the steps that are left.

        SciPy's CG and MINRES look at neither symmetry nor signs, and often converge regardless.
        """
        needs_symmetry = method in ("cg", "minres")
        try:
            result = self.attempt(self.solver(method, report, restart), self.start, steps)
        except InvalidError as error:
            if not needs_symmetry or 'method="auto"' not in str(error):
                raise
            return self.solve("auto", steps, report)
        left = steps - result.iterations
        if needs_symmetry and result.reason in _UNSUITED and left and not self.is_solved(result):
            return self.attempt(self.solver("auto", report, None), result.x, left)
        return result

    def is_solved(self, result: Result[Vector]) -> bool:
        """By SciPy's test. weft's own also asks for the residual of the equilibrated rows."""
        if result.converged or result.residual <= self.rtol:
            return True
        return bool(self.atol and result.residual * np.linalg.norm(self.b.numpy()) <= self.atol)

    def is_down_to_rounding(self, result: Result[Vector]) -> bool:
        """SciPy's short recurrences then succeed, since they never look at the true residual."""
        return result.reason == "rounding" and bool(self.rtol or self.atol)

    def is_least_squares(self, x: Vector) -> bool:
        """MINRES's own tests: |r| <= rtol |A| |x|, or |A r| <= rtol |A| |r| for a singular A."""
        norm, probe = np.linalg.norm, self._noise()
        for _ in range(4):  # power steps, which approach |A| from below
            probe = self._times(self.A, probe / (norm(probe) or 1))
        bound = self.rtol * norm(probe)
        r = self.b.numpy() - self._times(self.A, x.numpy())
        return bool(
            norm(r) <= bound * norm(x.numpy()) or norm(self._times(self.A, r)) <= bound * norm(r)
        )

    def check_symmetry(self) -> None:
        """|A u|^2 = u . A A u, within the cube root of the rounding."""
        u, slack = self._noise(), np.finfo(self._dtype).eps ** (1 / 3)
        for name, given in ("matrix", self.A), ("preconditioner", self.M):
            if given is not None and not isinstance(given, str):
                v = self._times(given, u)
                square = np.vdot(v, v).real
                if abs(square - np.vdot(u, self._times(given, v))) > slack * square:
                    raise InvalidError(f"non-symmetric {name}")

    def _map(self, given: Any) -> Any:
        if not is_matrix(given):
            return given
        return Matrix(given, in_kind(_float_type(given), self._dtype), context=self._context)

    def _shifted(self, A: Any, shift: float) -> Any:
        if not shift:
            return A
        size = self.size
        if isinstance(A, Matrix):
            index = np.arange(size)
            identity = np.ones(size, A.dtype), (index, index)
            return summed(1, A, -shift, Matrix(identity, shape=A.shape, context=self._context))
        return Operator(lambda x: _product(A, x) - float(shift) * x, size, self._dtype)

    def _vector(self, array: Any) -> Vector:
        return asvector(array, self._dtype, context=self._context)

    def _start(self, x0: Any) -> Vector | None:
        if not isinstance(x0, str):
            return None if x0 is None else self._vector(_column("x0", x0, self.size))
        if x0 != "Mb":
            raise InvalidError(f'x0 is an array, "Mb" or None, not {x0!r}')
        if self.M is None:
            return self.b.copy()
        M = BuiltinPreconditioner(self.A, self.M) if isinstance(self.M, str) else self.M
        return _product(M, self.b)

    def _zeros(self) -> Vector:
        return zeros(self.b.size, self._dtype, context=self._context)

    def _noise(self) -> NDArray[Any]:
        return np.random.default_rng(0).standard_normal(self.b.size).astype(self._dtype)

    def _times(self, A: Any, x: NDArray[Any]) -> NDArray[Any]:
        return _product(A, asvector(x, self._dtype, context=self._context)).numpy()


def _product(A: Any, x: Vector) -> Vector:
    operator = operator_of(A)
    assert operator
    y = A.matvec(x) if isinstance(A, LinearOperator) else operator.apply(x)
    product = asvector(y, x.dtype, context=x.context)
    product._perform(lambda: lib.weft_flush(x.context._handle))  # so that it fuses with no more
    return product


def _maps_of(A: Any, M: Any) -> tuple[Any, Any]:
    if isinstance(A, DistributedMatrix):
        raise TypeError("weft.scipy is for one process; weft.solve takes a DistributedMatrix")
    psolve, A = getattr(A, "psolve", None), _map_of(A)
    if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
        raise InvalidError(f"expected 2-D and square A, not one of shape {tuple(A.shape)}")
    if M is None and psolve:
        return A, SciPyOperator(A.shape, psolve, dtype=_float_type(A))
    if M is None or isinstance(M, str):
        return A, M
    M = _map_of(M)
    if tuple(M.shape) != tuple(A.shape):
        raise InvalidError(f"A has shape {tuple(A.shape)}, and M {tuple(M.shape)}")
    return A, M


def _map_of(given: Any) -> Any:
    if isinstance(given, Solver):
        return given.as_operator()
    is_known = isinstance(given, LinearMap | LinearOperator) or cupy_of_operator(given)
    return given if is_known or is_matrix(given) else aslinearoperator(given)


def _column(name: str, given: Any, size: int) -> Any:
    check_unmasked(given)
    array = given if isinstance(given, Vector) or library_of(given) else np.asarray(given)
    if tuple(array.shape) not in ((size,), (size, 1)):
        raise InvalidError(f"{name} must have shape ({size},), not {tuple(array.shape)}")
    return array if array.ndim == 1 else array[:, 0]


def _float_type(given: Any) -> DType:
    """SciPy counts any type but these four as float64."""
    dtype = np.dtype(dtype_of(given))
    return np.dtype(dtype.char) if dtype.char in "fdFD" else FLOAT64


def _context_for(A: Any, M: Any, b: Any) -> Context:
    for given in A, M:
        if isinstance(given, LinearMap | LinearOperator):
            return given.context
    return context_of([b, A, M])
