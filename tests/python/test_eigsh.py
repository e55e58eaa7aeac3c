"""weft.eigsh, against LAPACK. tests/eig has the closed forms."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import weft

K = 5  # the width of block that tests/eig has compiled


def line(n):
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (n, n), format="csr")


def free_truss(side):
    """A plane truss on a grid with diagonals, which has three rigid-body modes."""
    points = np.array([(x, y) for x in range(side) for y in range(side)], float)
    near = np.linalg.norm(points[:, None] - points, axis=2) < 1.5
    first, second = np.nonzero(np.triu(near, 1))
    along = points[first] - points[second]
    columns = np.c_[2 * first, 2 * first + 1, 2 * second, 2 * second + 1]
    strains = sp.csr_matrix(
        (np.c_[along, -along].ravel(), columns.ravel(), 4 * np.arange(len(first) + 1))
    )
    return (strains.T @ strains).tocsr(), points


def check(A, k=K, M=None, **options):
    pairs = weft.eigsh(A, k, M, **options)
    values, vectors = pairs
    B = sp.eye(A.shape[0]) if M is None else M
    expected = scipy.linalg.eigvalsh(A.toarray(), B.toarray())
    size = abs(expected).max()
    expected = expected[-k:] if options.get("which") == "largest" else expected[:k]
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-12 * size)
    np.testing.assert_allclose(A @ vectors, B @ vectors * values, atol=1e-8 * size)
    np.testing.assert_allclose(vectors.conj().T @ B @ vectors, np.eye(k), atol=1e-11)
    return pairs


def test_rigid_body_modes():
    A, _ = free_truss(9)
    pairs = check(A, M=sp.diags(np.linspace(1, 3, A.shape[0])))
    assert pairs.converged and abs(pairs.values[:3]).max() < 1e-12 < pairs.values[3]


def test_dense_products_of_blocks():
    random = np.random.default_rng(1)
    x, y, c = (random.normal(size=shape) for shape in [(50, 3), (50, 5), (3, 5)])
    X, Y = weft.asvector(x), weft.asvector(y)
    for ours, expected in [
        (weft.gram(X), x.T @ x),
        (weft.gram(1j * X, Y), -1j * x.T @ y),
        (X.T @ Y, x.T @ y),
        (X @ c, x @ c),
        (Y @ weft.asvector(c).T, y @ c.T),
        (X @ c[:, 0], x @ c[:, 0]),
        (X[:, 0] @ Y, x[:, 0] @ y),
    ]:
        assert isinstance(ours, weft.Vector) and ours.shape == expected.shape
        np.testing.assert_allclose(ours, expected, atol=1e-13)
    with pytest.raises(weft.InvalidError, match="do not fit"):
        X @ Y


def test_an_eigenvalue_far_below_the_others_is_not_missed():
    A = line(200).tolil()
    A[70, 71] = A[71, 70] = -3
    assert check(A.tocsr()).values[0] < -1


def test_more_copies_of_an_eigenvalue_than_a_block_has_columns():
    check(sp.block_diag([line(9)] * 15, "csr"))
    check(sp.eye(150, format="csr"), which="largest")
    check(sp.csr_matrix((150, 150)))
    few = np.random.default_rng(0).normal(size=(300, 3))
    check(sp.csr_matrix(few @ few.T))


def test_a_diagonal_that_the_first_shift_cancels_hides_nothing():
    check(sp.block_diag([-20 * sp.eye(30), [[1e-14]], 8 * line(150) - 30 * sp.eye(150)], "csr"))


def test_a_wide_cluster_beside_a_far_outlier():
    near = sp.eye(200) + 1e-8 * line(200)
    assert check(sp.block_diag([[[-5000.0]], near, 3 * sp.eye(9)], "csr")).iterations < 200
    assert check(sp.block_diag([line(12)] * 20, "csr"), which="largest").iterations < 200


def test_penalty_rows_cost_no_accuracy():
    for n in 20, 200:
        A = line(n) + sp.diags(np.r_[1e30, np.zeros(n - 2), 1e30])
        expected = 2 - 2 * np.cos(np.pi * np.arange(1, K + 1) / (n - 1))
        np.testing.assert_allclose(weft.eigsh(A, K).values, expected, rtol=1e-10)


def test_penalty_rows_beside_a_consistent_mass_in_a_tiny_matrix():
    A, M = line(20) + sp.diags(np.r_[1e30, np.zeros(18), 1e30]), sp.eye(20) - line(20) / 6
    free = 2 - 2 * np.cos(np.pi * np.arange(1, K + 1) / 19)
    np.testing.assert_allclose(weft.eigsh(A, K, M).values, free / (1 - free / 6), rtol=1e-10)


def test_a_soft_mode_that_multigrid_does_not_know():
    tied = [[1e9 + 0.01, 1e9], [1e9, 1e9 + 0.01]]
    A = sp.block_diag([sp.kronsum(line(16), line(16)), tied], "csr")
    assert weft.eigsh(A, K, preconditioner="amg").values[0] == pytest.approx(0.01, rel=1e-3)


def test_a_limit_raises_with_the_pairs_so_far():
    with pytest.raises(weft.NotConvergedError, match="maxiter") as caught:
        weft.eigsh(line(200), K, maxiter=1)
    assert caught.value.result.vectors.shape == (200, K)


def test_wrong_calls_are_named():
    for words, call in {
        "not symmetric": lambda: weft.eigsh(sp.triu(line(9)), K),
        "not positive definite": lambda: weft.eigsh(line(9), K, -line(9)),
        "from 1 to": lambda: weft.eigsh(line(9), 10**12),
        "square": lambda: weft.eigsh(line(9)[:8], K),
        "which": lambda: weft.eigsh(line(9), K, which="SM"),
    }.items():
        with pytest.raises(weft.InvalidError, match=words):
            call()
