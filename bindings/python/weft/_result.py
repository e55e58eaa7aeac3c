"""What a solve gives, or raises with, and what a solver says of itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from . import _abi

X = TypeVar("X")


@dataclass(frozen=True, eq=False)
class Result(Generic[X]):
    """The end of a solve. `x` is a weft.Vector if b or `out` was one, and else b's kind of array."""

    x: X
    converged: bool
    iterations: int
    residual: float  # |b - A x| / |b|, recomputed from x
    method: str
    first_method: str  # differs from `method` when "auto" had to go on with another
    seconds: float
    equilibrated_residual: float  # `residual`, with each row divided by its scale
    reason: str  # why it ended: "tolerance", "rounding", "singular", "stagnation" and so on
    error: float  # an estimate of |x - solution| / |x|, which errs on the high side

    # For several right-hand sides, the result of each. The fields above then have the worst.
    columns: tuple[Result[Any], ...] = field(default=(), repr=False)

    @staticmethod
    def _of(x: Any, told: _abi.SolveResult, each: Sequence[_abi.SolveResult] = ()) -> Result[Any]:
        """From C's result."""
        return Result(
            x,
            told.converged,
            told.iterations,
            told.residual,
            _abi.Method(told.method).name.lower(),
            _abi.Method(told.first_method).name.lower(),
            told.seconds,
            told.equilibrated_residual,
            _abi.Reason(told.reason).name.lower(),
            told.error,
            tuple(Result._of(x[:, column], one) for column, one in enumerate(each)),
        )


@dataclass(frozen=True)
class Description:
    """A solver as its last solve left it. str() gives the explanation."""

    method: str  # that ended the solve; "auto" before the first
    preconditioner: str  # in use: a name in weft.PRECONDITIONERS other than "auto", or "own"
    levels: int  # of multigrid, and else 0
    operator_complexity: float  # the entries of all levels, over the matrix's
    bytes: int  # of device memory that the preconditioner holds
    setup_seconds: float  # setting the preconditioner up, or updating it
    solve_seconds: float  # all the rest
    explanation: str = field(repr=False)  # all of the above, with the reasons and each level

    def __str__(self) -> str:
        return self.explanation
