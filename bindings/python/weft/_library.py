"""The C calls. Each raises when it fails, and what it makes comes back as a Handle."""

import ctypes
import operator
import os
import re
import sys
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_int
from ctypes import c_void_p as pointer
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, SupportsIndex

from . import _abi
from ._errors import EXCEPTIONS, Error, FileError, InvalidError

_KEYWORDS = {
    "method": "method",
    "precond": "preconditioner",
    "tolerance": "rtol",
    "absolute_tolerance": "atol",
    "max_iterations": "maxiter",
    "restart": "restart",
    "damping": "damp",
}


def path_of(name: str) -> Path | None:
    """After `pip install -e`, binaries are in another of the package's folders than this file."""
    paths = (Path(folder, name) for folder in sys.modules[__name__.rpartition(".")[0]].__path__)
    return next(filter(Path.exists, paths), None)


def _load() -> ctypes.CDLL:
    if path := path_of("libweft.so"):
        return ctypes.CDLL(str(path))
    raise ImportError("this folder has weft's source but not its library; use `pip install`")


lib = _load()
ctypes.PYFUNCTYPE(None)(("weft_python_guard_exit", lib))()


class Finalised:
    """An object whose __del__ is a C callable of its own.

    A __del__ written in Python would run signal handlers and drop what they raise, so a loop that
    makes temporaries would now and then ignore Ctrl-C.
    """

    __slots__ = ("__del__",)
    __del__: Callable[[], object]


class Handle(Finalised):
    """Owns one of weft's objects. They may be released in any order, also after a fork."""

    __slots__ = ("_as_parameter_",)

    def __init__(self, address: int, release: Callable[[pointer], None]) -> None:
        self._as_parameter_ = pointer(address)
        self.__del__ = partial(release, self._as_parameter_)

    def release(self) -> None:
        """Does not wait for the last reference, which a traceback may hold."""
        release, self.__del__, self._as_parameter_ = self.__del__, object, pointer()
        release()

    def abandon(self) -> None:
        """For an object that it is too late to release."""
        self.__del__ = object

    def __reduce__(self) -> NoReturn:
        raise TypeError("an object on a device cannot be pickled or copied")

    @property
    def address(self) -> int:
        return self._as_parameter_.value or 0


def _with_keywords(message: str) -> str:
    """C's names for a solver's options, as Python's."""
    for in_c, keyword in _KEYWORDS.items():
        message = message.replace(f"`{in_c}`", keyword)
    return re.sub(
        r"WEFT_(METHOD|PRECOND)_([A-Z]+)",
        lambda found: f'{_KEYWORDS[found[1].lower()]}="{found[2].lower()}"',
        message,
    )


def failure() -> Error:
    """The calling thread's last failure."""
    message = lib.weft_error().decode(errors="replace")
    kind = EXCEPTIONS.get(lib.weft_error_status(), Error)
    return kind(message if kind is FileError else _with_keywords(message))


def c_text(text: str | os.PathLike[str]) -> bytes:
    """A string for C, which would end it unnoticed at a zero."""
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError(f"{text!r} holds a null character")
    return encoded


def c_count(name: str, value: SupportsIndex, least: int = 0, bits: int = 63) -> int:
    """An integer for C, which ctypes would wrap round unnoticed."""
    count = operator.index(value)
    if not least <= count < 1 << bits:
        raise InvalidError(f"{name} must be from {least} to {(1 << bits) - 1}, not {count}")
    return count


def choice(option: str, names: Sequence[str], name: str) -> int:
    """The constant for C, from the names of an enum that counts from zero."""
    if name not in names:
        raise InvalidError(f"{option} is one of {', '.join(names)}, not {name!r}")
    return names.index(name)


def _check_status(status: int, *_: Any) -> None:
    if status:
        raise failure()


def _check_pointer(address: Any, *_: Any) -> Any:
    if not address:
        raise failure()
    return address


def _owned(release: Callable[[pointer], None], address: int, *_: Any) -> Handle:
    return Handle(_check_pointer(address), release)


def _kept(expression: int, *_: Any) -> Handle:
    """Every expression is kept. One that is released before its kernel starts is never stored."""
    return Handle(lib.weft_keep(_check_pointer(expression)), lib.weft_vec_release)


def declare_owned(function: Any, parameters: list[Any], release: Any) -> None:
    """For a call of another module's that makes one of weft's objects."""
    function.restype, function.argtypes = pointer, parameters
    function.errcheck = partial(_owned, release)


def _declare(prototypes: dict[str, list[Any]], check: Any = None) -> None:
    for name, (result, *parameters) in prototypes.items():
        function = getattr(lib, name)
        function.restype, function.argtypes = result, parameters
        if name in _abi.RELEASES:
            function.errcheck = partial(check, getattr(lib, _abi.RELEASES[name]))
        elif check:
            function.errcheck = check


_declare(_abi.PLAIN_CALLS)
_declare(_abi.STATUS_CALLS, _check_status)
_declare(_abi.BORROWED_CALLS, _check_pointer)
_declare(_abi.OWNED_CALLS, _owned)
_declare(_abi.EXPRESSION_CALLS, _kept)


def _calling_back(name: str, *parameters: Any) -> Callable[..., None]:
    """A call from callbacks.c. It raises what a callback raised, or else its own failure."""
    function: Any = ctypes.PYFUNCTYPE(c_int, *parameters)((name, lib))
    function.errcheck = _check_status
    return function


CALL_MONITOR = ctypes.cast(lib.weft_python_monitor, pointer)
CALL_OPERATOR = ctypes.cast(lib.weft_python_apply, pointer)
tell_other_ranks = ctypes.CFUNCTYPE(None, pointer, ctypes.c_char_p)(("weft_python_fail", lib))
solve_with_callbacks = _calling_back(
    "weft_python_solve", pointer, pointer, pointer, POINTER(_abi.SolveResult)
)
lstsq_with_callbacks = _calling_back(
    "weft_python_lstsq",
    pointer,
    pointer,
    pointer,
    POINTER(_abi.LstsqOptions),
    POINTER(_abi.SolveResult),
)
eigsh_with_callbacks = _calling_back(
    "weft_python_eigsh",
    pointer,
    pointer,
    ctypes.c_int64,
    pointer,
    POINTER(_abi.EigOptions),
    POINTER(_abi.EigResult),
)
update_with_callbacks = _calling_back("weft_python_linop_update", pointer)
apply_with_callbacks = _calling_back("weft_python_linop_apply", pointer, pointer, pointer)
