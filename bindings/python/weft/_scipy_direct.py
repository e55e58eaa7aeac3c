"""The direct method for the right-hand sides that SciPy's takes: complex, several, or sparse."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import scipy.sparse

from ._context import Context
from ._errors import AccuracyWarning, InvalidError, NotConvergedError
from ._import import in_kind_of
from ._libraries import library_of
from ._matrix import Matrix
from ._pattern import is_matrix
from ._solve import Solver
from ._types import FLOAT32, FLOAT64, DType, check_unmasked, dtype_of, in_kind
from ._vector import asvector


class Factors:
    """A copy of A in double precision, which its first solve factors."""

    def __init__(self, A: Any, context: Context | None = None) -> None:
        if not isinstance(A, Matrix) and not is_matrix(A):
            A = np.atleast_2d(A)
        if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
            raise InvalidError(f"expected 2-D and square A, not one of shape {tuple(A.shape)}")
        self.size: int = A.shape[0]
        self._dtype = np.result_type(dtype_of(A), FLOAT32)
        if not isinstance(A, Matrix):
            A = Matrix(A, in_kind(self._dtype, FLOAT64), context=context)
        self._solver = Solver(A, method="direct")

    def type_for(self, b: Any) -> DType:
        return np.result_type(self._dtype, dtype_of(b))

    def checked(self, b: Any) -> Any:
        """b as an array or a sparse matrix of the right height."""
        check_unmasked(b)
        if (library := library_of(b)) and library.is_sparse(b):
            raise TypeError("a sparse right-hand side must be SciPy's; make this one dense")
        b = b if library or scipy.sparse.issparse(b) else np.asarray(b)
        if b.ndim not in (1, 2) or b.shape[0] != self.size:
            raise InvalidError(f"the matrix has {self.size} rows, and b has shape {tuple(b.shape)}")
        return b

    def solve(self, b: Any) -> Any:
        """x in the shape and the kind of a dense b. Raises BreakdownError if there is none."""
        dtype, library = self.type_for(b), library_of(b)
        x = library.empty(tuple(b.shape), dtype, b) if library else np.empty(b.shape, dtype)
        if b.ndim == 1:
            x[:] = self._solve_column(b)
        else:
            for column in range(b.shape[1]):
                x[:, column] = self._solve_column(b[:, column])
        return x

    def solve_sparse(self, b: Any) -> Any:
        """x as a csc_array. One column at a time is dense."""
        b = scipy.sparse.csc_array(b)
        columns = [
            scipy.sparse.csc_array(self.solve(b[:, [j]].toarray())) for j in range(b.shape[1])
        ]
        empty = scipy.sparse.csc_array((self.size, 0), dtype=self.type_for(b))
        return scipy.sparse.hstack([empty, *columns], format="csc")

    def _solve_column(self, b: Any) -> Any:
        given = asvector(b, in_kind(self.type_for(b), FLOAT64), context=self._solver.context)
        try:
            x = self._solver.solve(given).x
        except NotConvergedError as error:  # SciPy returns whatever its factors give
            warnings.warn(str(error), AccuracyWarning, stacklevel=4)
            x = error.result.x
        return in_kind_of(b, x)
