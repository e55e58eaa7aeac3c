"""What a solver calls back: the user's operators, and a monitor, which is also how Ctrl-C gets in.

callbacks.c makes the calls, and passes their exceptions on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import Context
from ._errors import InvalidError
from ._import import in_kind_of
from ._libraries import cupy_of_operator
from ._library import c_count
from ._matrix import LinearMap
from ._types import FLOAT32, SINGLES, DType, working_type
from ._vector import Operand, Vector

Monitor: TypeAlias = Callable[[int, float], object]

# Python sees a signal only when the solve calls back, and each call costs a wait for the device.
# So there is one for about this many elements read, which take a tenth of a second or less.
_WORK_BETWEEN_LOOKS, _WORK_ON_A_GPU = 1 << 26, 1 << 32
_MOST_STEPS_BETWEEN_LOOKS = 1024


@dataclass(frozen=True)
class Operator:
    """Your own operator or preconditioner: `apply` takes a vector and returns a vector or an array.

    A `recordable` one only uses weft's lazy operations, the same each time. It is called a few
    times in a solver's life, fused with the solver's own steps, and replayed on the device.
    One with a real `dtype` gets each part of a complex vector in turn.
    """

    apply: Callable[[Vector], Operand]
    size: int
    dtype: DTypeLike = np.float64
    recordable: bool = False


def operator_of(given: Any) -> Operator | None:
    """An operator for anything that has a shape, and multiplies with `matvec` or @."""
    if isinstance(given, Operator):
        return given
    if not hasattr(given, "shape"):
        return None
    if len(given.shape) != 2 or given.shape[0] != given.shape[1]:
        raise InvalidError(f"an operator must be square, and this has shape {given.shape}")
    if isinstance(given, LinearMap):
        return Operator(given.matvec, given.shape[0], given.dtype, not given._flipped)
    if cupy := cupy_of_operator(given):
        like = cupy.empty(0)
        return Operator(
            lambda x: given.matvec(in_kind_of(like, x)), given.shape[0], working_type(given)
        )
    multiply = getattr(given, "matvec", None) or getattr(given, "__matmul__", None)
    if multiply is None:
        raise TypeError(f"this {type(given).__name__} has neither matvec nor @")
    return _on_arrays(multiply, given.shape[0], working_type(given))


def preconditioner_of(given: Any, size: int, dtype: DType) -> Operator:
    """Also takes a function of `dtype`, and factors such as spilu gives, or their `solve`."""
    factors = getattr(given, "__self__", given)
    if hasattr(factors, "shape") and hasattr(factors, "solve"):
        if factors is given or given == factors.solve:
            return _solving(factors)
    own = operator_of(given) or Operator(given, size, dtype)
    if not callable(own.apply):
        raise TypeError(f"this {type(given).__name__} is no preconditioner")
    return own


def _solving(factors: Any) -> Operator:
    """SciPy's factors in single precision refuse double, and show their type only by a solve."""
    size = factors.shape[0]
    dtype = working_type(factors.solve(np.zeros(size, FLOAT32)))

    def solve(r: NDArray[Any]) -> Any:
        if dtype not in SINGLES or r.dtype in SINGLES:
            return factors.solve(r)
        scale = np.abs(r).max(initial=0) or 1.0  # into float32's range
        return factors.solve((r / scale).astype(dtype)).astype(r.dtype) * scale

    return _on_arrays(solve, size, dtype)


def _on_arrays(apply: Callable[[NDArray[Any]], Any], size: int, dtype: DType) -> Operator:
    """The result is flattened, since that of an np.matrix is a row."""
    return Operator(lambda x: np.ravel(apply(x.numpy())), size, dtype)


class Stopped(Exception):
    """The monitor's StopIteration, as opposed to one from an operator."""


class Watch:
    """The monitor that C calls, which may be more often than the user's wants to be."""

    def __init__(self, monitor: Monitor | None, every: int, context: Context) -> None:
        self._monitor, self._every = monitor, c_count("monitor_every", every, 1)
        self._context = context
        self.untold: tuple[int, float] | None = None

    def interval(self, work_a_step: int) -> int:
        """A power of two, which suits the solver's rounds; or a divisor of the user's interval."""
        steps = (_WORK_ON_A_GPU if self._context._is_cuda else _WORK_BETWEEN_LOOKS) // work_a_step
        most = min(1 << max(steps.bit_length() - 1, 0), _MOST_STEPS_BETWEEN_LOOKS)
        if self._monitor is None:
            return most
        return next(n for n in range(most, 0, -1) if self._every % n == 0)

    def __call__(self, iteration: int, residual: float) -> None:
        self.untold = iteration, residual
        if iteration % self._every == 0:
            self.tell()

    def tell(self) -> None:
        news, self.untold, monitor = self.untold, None, self._monitor
        try:
            if news and monitor:
                self._context._call_back(set(), lambda: monitor(*news))
        except StopIteration:
            raise Stopped from None
