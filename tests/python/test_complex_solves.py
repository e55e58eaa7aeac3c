"""Complex systems, each against the x that its b was made from."""

import numpy as np
import pytest
import scipy.sparse
import weft
from numpy.testing import assert_allclose
from scipy.sparse.linalg import aslinearoperator, spilu

K = scipy.sparse.diags([-1.0, 2.5, -1.0], [-1, 0, 1], (40, 40), format="csc")
A = (K + 0.5j * scipy.sparse.eye(40)).tocsc()
Z = np.random.default_rng(2).normal(size=(40, 2)).view(complex)[:, 0]


def finds_z(result, method=None):
    assert result.x.dtype == complex and method in (None, result.method)
    assert_allclose(result.x, Z, atol=1e-6)


def test_any_form_of_a():
    finds_z(weft.solve(A, A @ Z), "direct")
    finds_z(weft.solve(A, A @ Z, preconditioner="jacobi"), "cocg")
    for form in aslinearoperator(A), lambda x: A @ x.numpy():
        finds_z(weft.solve(form, A @ Z))


def test_real_and_complex_meet():
    assert_allclose(A @ weft.solve(A, Z.real).x, Z.real, atol=1e-12)
    solver = weft.Solver(K)
    assert solver.solve(K @ Z.real).x.dtype == float
    finds_z(solver.solve(K @ Z), "direct")
    assert solver.describe().setup_seconds == 0  # the factors are those of the first solve
    assert_allclose(solver.solve(K @ Z.real, Z).x, Z.real, atol=1e-6)


@pytest.mark.parametrize("matrix", [A, K])
def test_preconditioners_of_either_kind(matrix):
    for M in spilu(A), spilu(A.astype("c8")), spilu(K), weft.Inverse(K), lambda r: r / 2:
        finds_z(weft.solve(matrix, matrix @ Z, preconditioner=M, method="bicgstab"))


def test_least_squares():
    tall = scipy.sparse.vstack([A, 1j * K]).tocsr()
    b = np.concatenate([Z, Z.real])
    expected = np.linalg.lstsq(tall.toarray(), b, rcond=None)[0]
    assert_allclose(weft.lstsq(tall, b).x, expected, atol=1e-10)
