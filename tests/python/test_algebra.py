"""Sparse algebra against NumPy's dense one, on whole numbers, so that every order of sums agrees."""

import numpy as np
import pytest
import scipy.sparse
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import poisson
from weft import algebra


@pytest.fixture
def pair(random):
    """Makes a dense array and the same as a matrix."""

    def make(rows, cols, dtype="f8"):
        dense = random.integers(1, 9, (rows, cols)) * (random.random((rows, cols)) < 0.4)
        return dense.astype(dtype), weft.Matrix(scipy.sparse.csr_array(dense), dtype)

    return make


def assert_holds(matrix, expected):
    assert isinstance(matrix, weft.Matrix)
    assert (matrix.shape, matrix.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(matrix.to_scipy().toarray(), expected)


@pytest.mark.parametrize("types", [("f8", "f8"), ("f4", "f4"), ("f4", "f8")])
def test_operators(pair, types):
    (a, A), (b, B) = pair(7, 5, types[0]), pair(7, 5, types[1])
    assert_holds(A + B, a + b)
    assert_holds(A - B, a - b)
    assert_holds(-A, -a)
    assert_holds(2 * A, 2 * a)
    assert_holds(np.float32(3) * A * 0.5 / 4, 0.375 * a)
    with pytest.raises(weft.InvalidError, match="reciprocal"):
        A / 1e-310
    assert_holds(A @ B.T, a @ b.T)
    assert_holds(A.T.dot(B) + B.T @ A, a.T @ b + b.T @ a)
    assert (A - A).nnz == A.nnz


def test_a_result_has_values_of_its_own(pair):
    a, A = pair(6, 6)
    doubled, square = 2 * A, A.T @ A
    A.update(scipy.sparse.csr_array(3 * a))
    assert_holds(doubled, 2 * a)
    assert_holds(square, a.T @ a)
    assert_holds(A.T @ A, 9 * a.T @ a)
    del A
    doubled.update(np.ones(doubled.nnz))
    assert_array_equal(doubled @ np.ones(6), (a != 0).sum(axis=1))
    doubled.update(scipy.sparse.coo_array(a))
    assert_holds(doubled, a)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_out_takes_new_values(pair, dtype):
    (a, A), (p, P) = pair(8, 8, dtype), pair(8, 3)
    left, rows = np.arange(8, dtype=dtype), [5, 0, 5]
    calls = [
        (lambda k, **out: algebra.add(A, A.T, k, -1, **out), lambda k: k * k * a - k * a.T),
        (lambda k, **out: algebra.multiply(A, P, **out), lambda k: k * a @ p),
        (lambda k, **out: algebra.galerkin(P.T, A, P, **out), lambda k: k * p.T @ a @ p),
        (lambda k, **out: algebra.transpose(A, **out), lambda k: k * a.T),
        (lambda k, **out: algebra.scale(A, left, k, **out), lambda k: k * k * left[:, None] * a),
        (lambda k, **out: algebra.select(A, rows, **out), lambda k: k * a[rows]),
    ]
    results = [call(1) for call, _ in calls]
    for k in (2, 3):
        A.update(scipy.sparse.csr_array(k * a))
        for (call, expected), result in zip(calls, results):
            assert call(k, out=result) is result
            assert_holds(result, expected(k))
            assert_array_equal(result @ np.ones(result.shape[1]), expected(k).sum(axis=1))


def test_a_solver_follows_its_matrix():
    stiffness, mass = poisson(30), scipy.sparse.identity(30, format="csr")
    K, M = weft.Matrix(stiffness), weft.Matrix(mass)
    system, x = M + K, np.linspace(1, 2, 30)
    solver = weft.Solver(system, rtol=1e-12)
    for step in (1, 5):
        algebra.add(M, K, 1, step, out=system)
        assert_allclose(solver.solve((mass + step * stiffness) @ x).x, x, rtol=1e-9)


def test_selections_and_scales_from_vectors(pair):
    a, A = pair(6, 4)
    order = np.array([3, 1, 0, 2], "u2")
    assert_holds(algebra.select(A, weft.arange(3) * 2, order), a[::2][:, order])
    assert_holds(algebra.select(A, cols=[]), a[:, :0])
    assert_holds(algebra.scale(A, right=weft.arange(4)), a * np.arange(4))
    assert_holds(algebra.scale(A, weft.arange(4).sum()), 6 * a)


def test_what_is_refused(pair):
    (a, A), (_, B) = pair(4, 3), pair(4, 3)
    for wrong in (lambda: A * B, lambda: A + 1, lambda: A * a, lambda: a + A):
        with pytest.raises(TypeError):
            wrong()
    with pytest.raises(TypeError, match="weft.Matrix"):
        algebra.multiply(A, scipy.sparse.csr_array(a.T))
    with pytest.raises(TypeError, match="weft.Matrix"):
        algebra.transpose(A, out=A.T)
    with pytest.raises(ValueError, match="4 x 3 by a 4 x 3"):
        A @ B
    with pytest.raises(ValueError, match="not below the matrix's 4"):
        algebra.select(A, [4])
    with pytest.raises(ValueError, match="list of integers"):
        algebra.select(A, a[:, 0] > 0)
    with pytest.raises(ValueError, match="3 columns"):
        algebra.scale(A, right=np.ones(4))
    with weft.Context("host") as other, pytest.raises(ValueError, match="different contexts"):
        A + weft.Matrix(scipy.sparse.csr_array(a), context=other)
    doubled = A + A
    with pytest.raises(ValueError, match="from these matrices"):
        algebra.add(A, B, out=doubled)
    assert_holds(doubled, 2 * a)


def shuffled_plane(side, random):
    line = scipy.sparse.diags([-1, 2.01, -1], [-1, 0, 1], (side, side))
    shuffle = random.permutation(side * side)
    return scipy.sparse.kronsum(line, line, "csr")[shuffle][:, shuffle]


def test_ordering_finds_the_band(random):
    a = weft.Matrix(shuffled_plane(20, random))
    order = algebra.ordering(a)
    assert_array_equal(np.sort(np.asarray(order)), np.arange(400, dtype="i4"))
    banded = algebra.select(a, order, order).to_scipy().tocoo()
    assert abs(banded.row - banded.col).max() <= 40
    with pytest.raises(weft.InvalidError, match="square"):
        algebra.ordering(algebra.select(a, [0]))


def test_a_solve_renumbers_a_large_shuffled_grid(random, host):
    source = shuffled_plane(400, random)
    exact = random.standard_normal(source.shape[0])
    a = weft.Matrix(source, context=host)
    assert not a.is_renumbered
    assert_allclose(weft.solve(a, source @ exact, rtol=1e-10).x, exact, atol=1e-6)
    assert a.is_renumbered
