"""NumPy's functions that run on the device when they are given a vector."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np

from ._base import VectorBase

F = TypeVar("F", bound=Callable[..., Any])

# Each takes the arguments of NumPy's, and gives NotImplemented for those that it leaves to NumPy.
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}


def implements(numpy_function: Callable[..., Any]) -> Callable[[F], F]:
    def register(function: F) -> F:
        FUNCTIONS[numpy_function] = function
        return function

    return register


def dispatch(
    function: Callable[..., Any], types: Collection[type], args: Any, options: dict[str, Any]
) -> Any:
    """The body of __array_function__. NumPy does the rest as if there were none."""
    if not all(issubclass(kind, VectorBase | np.ndarray) for kind in types):
        return NotImplemented
    if function in FUNCTIONS:
        has_block = any(getattr(given, "_columns", 0) for given in (*args, *options.values()))
        answer = NotImplemented if has_block else FUNCTIONS[function](*args, **options)
        if answer is not NotImplemented:
            return answer
        args = tuple(map(_on_host, args))
        options = {name: _on_host(given) for name, given in options.items()}
    return np.empty(0).__array_function__(function, (np.ndarray,), args, options)


def _on_host(given: object) -> object:
    return given._download() if isinstance(given, VectorBase) else given
