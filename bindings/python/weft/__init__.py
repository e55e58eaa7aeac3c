"""Fused array and sparse computations on CPUs, NVIDIA GPUs and OpenCL devices.

>>> A = weft.Matrix("poisson7:50")  # or a SciPy sparse matrix
>>> b = weft.full(A.shape[0], 1.0)
>>> x = weft.solve(A, b).x
>>> float((b - A @ x).norm())  # one kernel
"""

import importlib as _importlib
from types import ModuleType as _Module

from . import algebra
from ._callbacks import Operator
from ._context import Context, Counters, default_context
from ._distributed import DistributedMatrix
from ._dlpack import from_dlpack
from ._eigsh import Eigenpairs, eigsh, gram
from ._errors import (
    AccuracyWarning,
    BreakdownError,
    CompileError,
    DeviceError,
    Error,
    FileError,
    InvalidError,
    NoDeviceError,
    NotConvergedError,
    OutOfMemoryError,
    SolveError,
    UnsupportedError,
)
from ._functions import (
    angle,
    arange,
    arctan2,
    ceil,
    conj,
    cos,
    cumsum,
    erf,
    exp,
    floor,
    fma,
    fmod,
    full,
    isfinite,
    log,
    maximum,
    minimum,
    shift,
    sin,
    sqrt,
    tan,
    tanh,
    vdot,
    where,
    zeros,
)
from ._library import lib as _lib
from ._linop import LinearOperator
from ._lstsq import lstsq
from ._matrix import Matrix
from ._preconditioners import (
    PRECONDITIONERS,
    BuiltinPreconditioner,
    DiagonalPreconditioner,
    Inverse,
    Preconditioner,
)
from ._random import random, random_integers, random_normal
from ._result import Description, Result
from ._solve import Solver, solve
from ._sorting import argsort, histogram, reduce_by_key, sort, sort_by_key, top_k
from ._user import Function
from ._vector import Vector, asvector

__version__: str = _lib.weft_version().decode()


def __getattr__(name: str) -> _Module:
    """weft.scipy is imported at its first use, since SciPy is optional and slow to load."""
    if name != "scipy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(".scipy", __name__)


__all__ = [
    "PRECONDITIONERS",
    "AccuracyWarning",
    "BreakdownError",
    "BuiltinPreconditioner",
    "CompileError",
    "Context",
    "Counters",
    "Description",
    "DeviceError",
    "DiagonalPreconditioner",
    "DistributedMatrix",
    "Error",
    "FileError",
    "Function",
    "InvalidError",
    "Inverse",
    "LinearOperator",
    "Matrix",
    "NoDeviceError",
    "NotConvergedError",
    "Operator",
    "OutOfMemoryError",
    "Preconditioner",
    "Result",
    "SolveError",
    "Solver",
    "UnsupportedError",
    "Vector",
    "algebra",
    "angle",
    "arange",
    "arctan2",
    "argsort",
    "asvector",
    "ceil",
    "conj",
    "cos",
    "cumsum",
    "default_context",
    "erf",
    "exp",
    "floor",
    "fma",
    "fmod",
    "from_dlpack",
    "full",
    "histogram",
    "isfinite",
    "log",
    "lstsq",
    "eigsh",
    "gram",
    "Eigenpairs",
    "maximum",
    "minimum",
    "random",
    "random_integers",
    "random_normal",
    "reduce_by_key",
    "shift",
    "sin",
    "solve",
    "sort",
    "sort_by_key",
    "sqrt",
    "tan",
    "tanh",
    "top_k",
    "vdot",
    "where",
    "zeros",
]
