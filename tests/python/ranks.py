"""What each rank of test_mpi.py runs. A failed assertion ends them all."""

import numpy as np
import pytest
import scipy.sparse
import weft
from mpi4py import MPI
from numpy.testing import assert_allclose
from support import poisson

SIZE = 90
WORLD = MPI.COMM_WORLD
S, X = poisson(SIZE), np.linspace(1, 2, SIZE)
B = S @ X
ENDS = [SIZE * rank**2 // WORLD.size**2 for rank in range(WORLD.size + 1)]  # an uneven split
OWN = slice(*ENDS[WORLD.rank : WORLD.rank + 2])


def products_and_norms():
    for rows in S[OWN], S[OWN].tocsc(), S[OWN].toarray():
        A = weft.DistributedMatrix(rows)
        assert (A.global_shape, A.nnz) == (S.shape, S.nnz)
        assert A.rows == A.cols == range(SIZE)[OWN]
        assert_allclose(A @ X[OWN], B[OWN])
    assert_allclose(float(A.distribute(X[OWN]).norm()), np.linalg.norm(X))
    wide = scipy.sparse.hstack([S, S], format="csr")
    A = weft.DistributedMatrix(wide[OWN])
    assert_allclose(A @ np.tile(X, 2)[A.cols], 2 * B[OWN])


def solves_and_new_values():
    A = weft.DistributedMatrix(S[OWN], values_change=True)
    solver = weft.Solver(A, rtol=1e-10)
    assert_allclose(solver.solve(B[OWN]).x, X[OWN], rtol=1e-8)
    A.update(2 * S[OWN])
    x = solver.solve(A.distribute(B[OWN]), X[OWN]).x
    assert_allclose(float(x.norm()), np.linalg.norm(X) / 2, rtol=1e-8)
    with pytest.raises(weft.NotConvergedError):
        solver.solve(B[OWN], maxiter=1)
    block = np.linalg.inv(S[OWN, OWN].toarray())
    for M in block, weft.BuiltinPreconditioner(A, "jacobi"):
        x = weft.solve(A, B[OWN], method="cg", preconditioner=M).x
        assert_allclose(x, X[OWN] / 2, rtol=1e-6)


def complex_values():
    C = S + 1j * scipy.sparse.eye(SIZE, k=2)
    A = weft.DistributedMatrix(C.tocsr()[OWN], values_change=True)
    A.update(2j * C.tocsr()[OWN])
    assert_allclose(A @ X[OWN], 2j * (C @ X)[OWN])
    with pytest.raises(weft.InvalidError, match="different arguments"):
        weft.DistributedMatrix(S[OWN] * (1j if WORLD.rank == 0 else 1))


def a_generator_and_a_matrix_of_one_rank():
    whole, A = weft.Matrix("poisson7:4").to_scipy(), weft.DistributedMatrix("poisson7:4")
    x = np.arange(64.0)
    assert WORLD.allreduce(len(A.rows)) == 64
    assert_allclose(weft.solve(A, (whole @ x)[A.rows]).x, x[A.rows], atol=1e-5)
    assert_allclose(weft.solve(S, WORLD.rank * B).x, WORLD.rank * X, rtol=1e-6)


def one_ranks_mistake_reaches_all():
    A, is_last = weft.DistributedMatrix(S[OWN]), WORLD.rank == WORLD.size - 1
    with pytest.raises(weft.InvalidError, match="b must have shape") as caught:
        weft.solve(A, B if is_last else B[OWN])
    assert is_last or f"rank {WORLD.size - 1}: " in str(caught.value)


if __name__ == "__main__":
    for check in (
        products_and_norms,
        solves_and_new_values,
        complex_values,
        a_generator_and_a_matrix_of_one_rank,
        one_ranks_mistake_reaches_all,
    ):
        with weft.Context("host", comm=WORLD):
            check()
    with pytest.raises(weft.InvalidError, match="intracommunicator"):
        weft.Context("host", comm=MPI.COMM_NULL)
    left_open = weft.DistributedMatrix(S[OWN], context=weft.Context("host", comm=WORLD))
    print("done")
