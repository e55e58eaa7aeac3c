"""A solver's keywords."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from ._callbacks import Monitor
from ._context import Context
from ._errors import InvalidError
from ._hints import HintOptions
from ._library import c_count

MethodName: TypeAlias = Literal["auto", "cg", "bicgstab", "gmres", "minres", "direct", "cocg"]


class ToleranceOptions(TypedDict, total=False):
    """The keywords that one solve can change."""

    rtol: float | None
    atol: float | None
    maxiter: int | None


class Options(HintOptions, total=False):
    """Solver's keywords."""

    method: MethodName
    preconditioner: Any
    rtol: float | None
    atol: float
    maxiter: int | None
    restart: int | None
    monitor: Monitor | None
    monitor_every: int
    context: Context | None


@dataclass(frozen=True)
class Tolerances:
    """As C takes them, with zero for the default."""

    relative: float = 0.0
    absolute: float = 0.0
    iterations: int = 0

    def replaced(self, rtol: float | None, atol: float | None, maxiter: int | None) -> Tolerances:
        if rtol is not None and rtol < 0:
            raise InvalidError("rtol is negative")
        return Tolerances(
            self.relative if rtol is None else float(rtol) or -1.0,
            self.absolute if atol is None else float(atol),
            self.iterations if maxiter is None else c_count("maxiter", maxiter, 1),
        )
