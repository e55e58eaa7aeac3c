"""weft's solvers with the signatures, results and callbacks of scipy.sparse.linalg's.

>>> from weft.scipy import cg  # in place of scipy.sparse.linalg
>>> x, info = cg(A, b, rtol=1e-8)

A, M and b may also be weft's, CuPy's or PyTorch's, and x is of b's kind. M may be a name in
weft.PRECONDITIONERS.
"""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import MatrixRankWarning

from ._errors import BreakdownError, InvalidError
from ._import import context_beside
from ._libraries import library_of
from ._options import MethodName
from ._result import Result
from ._scipy_direct import Factors
from ._scipy_iterative import Report, System
from ._solve import Solver
from ._vector import Vector

__all__ = ["bicgstab", "cg", "factorized", "gmres", "minres", "spsolve"]

Callback = Callable[[Any], object]

_BREAKDOWN = -10  # SciPy's `info` for it
_RESTART, _LONGEST_RESTART = 20, 1000  # SciPy's default, and weft's limit


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """Conjugate gradients, for a Hermitian positive definite A.

    Returns x and `info`, which is 0 once |b - A x| <= max(rtol |b|, atol), and else `maxiter`. That
    is 10 times the rows by default. `x0` may be "Mb". callback(xk) follows each iteration.
    """
    system = System(A, b, x0, M, rtol, atol)
    if maxiter is None or maxiter <= 0:
        return _solve("cg", system, maxiter, callback)
    return _solve_truncated(system, _count(maxiter, 0), callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
) -> tuple[Any, int]:
    """BiCGSTAB, for any square A. As cg, but `info` is negative after a breakdown."""
    return _solve("bicgstab", System(A, b, x0, M, rtol, atol), maxiter, callback)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Any, int]:
    """MINRES for (A - shift I) x = b, with a Hermitian A that may be indefinite or singular.

    As cg, but `maxiter` is 5 times the rows by default. `show` prints a summary, and `check` raises
    ValueError unless A and M are symmetric.
    """
    system = System(A, b, x0, M, rtol, 0.0, shift)
    if check:
        system.check_symmetry()
    steps = _count(maxiter, 5 * system.size)
    if steps <= 0:
        return system.for_caller(system.start), 0
    result = system.solve("minres", steps, _iterates_to(callback, system))
    if show:
        print(
            f"{result.method} on {system.size} rows: {result.iterations} iterations, a relative "
            f"residual of {result.residual:.2e}, ended by {result.reason}"
        )
    is_solved = _has_converged(system, result) or system.is_least_squares(result.x)
    return system.for_caller(result.x), 0 if is_solved else steps


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback | None = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:
    """Restarted GMRES, for any square A. As cg, but `maxiter` counts cycles of `restart` steps.

    `callback_type` "x" gives the callback x after each cycle, and "pr_norm" the relative residual
    after each step. So does "legacy", the default, with which `maxiter` counts steps.
    """
    kind = _callback_type(callback, callback_type)
    system = System(A, b, x0, M, rtol, atol)
    limit, length = _count(maxiter, 10 * system.size), min(_count(restart, _RESTART), system.size)
    if limit <= 0:
        return system.for_caller(system.start), 0
    if length < 1 <= system.size:
        raise InvalidError(f"restart must be at least 1, not {restart}")
    held = min(length, _LONGEST_RESTART)
    if callback and kind == "x":
        result = _solve_by_cycles(system, limit, length, held, callback)
    else:
        report = (lambda _, residual: callback(np.float64(residual))) if callback else None
        result = system.solve("gmres", limit if kind == "legacy" else limit * length, report, held)
    return system.for_caller(result.x), 0 if system.is_solved(result) else limit


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves A x = b by the direct method, for a vector b or for each column of a matrix.

    A sparse b of several columns gives a sparse x. If A is singular and b is not in its range, x is
    all NaN, with a MatrixRankWarning. `permc_spec` and `use_umfpack` have no effect.
    """
    factors = Factors(A, context_beside(A, b))
    b = factors.checked(b)
    is_vector = b.ndim == 1 or b.shape[1] == 1
    if is_vector:
        b = (b.toarray() if scipy.sparse.issparse(b) else b).reshape(-1)
    try:
        if not scipy.sparse.issparse(b):
            return factors.solve(b)
        is_compressed = scipy.sparse.issparse(A) and A.format in ("csr", "csc")
        return (type(A) if is_compressed else scipy.sparse.csc_array)(factors.solve_sparse(b))
    except BreakdownError as error:
        if scipy.sparse.issparse(b):
            raise _singular(error) from None
        warnings.warn(f"Matrix is exactly singular: {error}", MatrixRankWarning, stacklevel=2)
    nothing, library = np.full(tuple(b.shape), np.nan, factors.type_for(b)), library_of(b)
    return library.from_host(nothing, b) if library else nothing


def factorized(A: Any) -> Callable[[Any], Any]:
    """A function that solves A x = b, for a vector or an array b, with factors that it keeps.

    It raises RuntimeError if A is singular and b is not in its range.
    """
    factors = Factors(A)

    def solve(b: Any) -> Any:
        try:
            return factors.solve(factors.checked(b.toarray() if scipy.sparse.issparse(b) else b))
        except BreakdownError as error:
            raise _singular(error) from None

    return solve


def _singular(error: BreakdownError) -> RuntimeError:
    return RuntimeError(f"Factor is exactly singular: {error}")


def _solve(
    method: MethodName, system: System, maxiter: int | None, callback: Callback | None
) -> tuple[Any, int]:
    steps = _count(maxiter, 10 * system.size)
    if steps <= 0:
        return system.for_caller(system.start), 0
    result = system.solve(method, steps, _iterates_to(callback, system))
    failure = _BREAKDOWN if method == "bicgstab" and result.reason == "breakdown" else steps
    return system.for_caller(result.x), 0 if _has_converged(system, result) else failure


def _solve_truncated(system: System, steps: int, callback: Callback | None) -> tuple[Any, int]:
    """CG's last iterate has the least error in A's norm, even while its residual is above the
    start's. Programs that cut CG short, as Newton-CG does, would stall on the start."""
    tell, last = _iterates_to(callback, system), None
    system.report_every = 1 if callback else min(steps, 1 << 62)

    def report(solver: Solver, residual: float) -> None:
        nonlocal last
        last = solver.iterate()
        if tell:
            tell(solver, residual)

    result = system.solve("cg", steps, report)
    if _has_converged(system, result):
        return system.for_caller(result.x), 0
    is_cut_short = result.method == "cg" and result.iterations == steps and last is not None
    return system.for_caller(last if is_cut_short else result.x), steps


def _solve_by_cycles(
    system: System, cycles: int, length: int, held: int, callback: Callback
) -> Result[Vector]:
    solver, x = system.solver("gmres", None, held), system.start
    for _ in range(cycles):
        result = system.attempt(solver, x, length)
        x = result.x
        if result.iterations:
            callback(system.for_caller(x))
        if system.is_solved(result) or result.iterations < length:
            break
    return result


def _has_converged(system: System, result: Result[Vector]) -> bool:
    return system.is_solved(result) or system.is_down_to_rounding(result)


def _iterates_to(callback: Callback | None, system: System) -> Report | None:
    return (lambda solver, _: callback(system.for_caller(solver.iterate()))) if callback else None


def _count(given: int | None, default: int) -> int:
    return default if given is None else operator.index(given)


def _callback_type(callback: Callback | None, given: str | None) -> str | None:
    if given not in (None, "x", "pr_norm", "legacy"):
        raise InvalidError(f'callback_type is "x", "pr_norm" or "legacy", not {given!r}')
    if callback is not None and given is None:
        warnings.warn(
            "gmres was called without specifying `callback_type`, and so takes it as 'legacy'",
            DeprecationWarning,
            stacklevel=3,
        )
    return None if callback is None else given or "legacy"
