"""Vectors of two dimensions, against NumPy."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import weft
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def table(random):
    return random.standard_normal((7, 3))


def assert_same(got, wanted):
    assert isinstance(got, weft.Vector)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    assert_allclose(got.numpy(), wanted, rtol=1e-13)


def test_operands_broadcast_as_in_numpy(table):
    def formula(X):
        return (X - X[0]) * X[:, :1] + X[2:3] / X[:, 1][:, None] + np.arange(3)

    assert_same(formula(weft.asvector(table)), formula(table))
    with pytest.raises(weft.InvalidError, match=r"\(7, 3\) and \(7,\)"):
        weft.asvector(table) + weft.zeros(7)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions_take_an_axis(table, axis):
    X = weft.asvector(table)
    names = "sum", "min", "argmax", "mean"
    got = [getattr(X, name)(axis=axis) for name in names]
    got += [X.std(axis=axis, ddof=1), X.norm(axis=axis), (X > 1).any(axis=axis)]
    wanted = [getattr(table, name)(axis=axis) for name in names]
    wanted += [table.std(axis, ddof=1), np.linalg.norm(table, axis=axis), (table > 1).any(axis)]
    for one, other in zip(got, wanted, strict=True):
        assert_same(one, np.asarray(other))


KEYS = [
    np.s_[2],
    np.s_[-1, 1],
    np.s_[1:4],
    np.s_[:, -1],
    np.s_[..., 0],
    np.s_[2:5, 1:],
    np.s_[::-2],
    np.s_[[4, 0], ::2],
]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_parts_are_read_and_assigned(table, key):
    X = weft.asvector(table)
    assert_same(X[key], np.asarray(table[key]))
    X[key] = table[key] = 10 + table[key]
    assert_same(X, table)


def test_views_write_through_and_other_parts_refuse_to(table):
    X = weft.asvector(table)
    for block in X, table:
        column, rows = block[:, 1], block[2:4]
        column[:] = 5
        rows[...] = [1, 2, 3]
        block[block < 0] = 0
    assert_same(X, table)
    with pytest.raises(weft.InvalidError, match="read-only"):
        X[:, 1:][0] = 0


def test_shapes_are_kept_and_changed(table):
    X = weft.asvector(table)
    assert (len(X), X.ndim, X.size) == (7, 2, 21)
    assert_same(pickle.loads(pickle.dumps(X)), table)
    assert_same(X.reshape(-1, 7), table.reshape(-1, 7))
    assert_same(weft.zeros((4, 1)).copy(), np.zeros((4, 1)))
    assert_array_equal(np.sort(X), np.sort(table))
    with pytest.raises(weft.InvalidError, match="1 to 256 columns"):
        weft.zeros((2, 257))


def test_dlpack_shares_rows_and_copies_other_orders(host, table):
    X = weft.from_dlpack(table, context=host)
    X[0, 1] = 9
    assert table[0, 1] == 9
    assert np.shares_memory(np.from_dlpack(X), table)
    assert_array_equal(np.from_dlpack(X[:, 2]), table[:, 2])
    assert_same(weft.from_dlpack(table[::-1].T, context=host), table[::-1].T)
    with pytest.raises(BufferError, match="row-major"):
        weft.from_dlpack(table.T, context=host, copy=False)


def test_matrices_and_preconditioners_take_blocks(table):
    a = sp.diags([-1, 4, -2], [-1, 0, 1], (7, 7), dtype=float)
    A, X = weft.Matrix(a), weft.asvector(table)
    assert_same(A @ X, a @ table)
    assert_same(A.T @ X, a.T @ table)
    assert_same(weft.BuiltinPreconditioner(A, "jacobi") @ X, table / 4)


@pytest.mark.parametrize("factor", [1, 1 + 2j])
def test_a_solve_takes_several_right_hand_sides(table, factor):
    a = sp.diags([-1, 4, -2], [-1, 0, 1], (7, 7), dtype=float)
    wanted = table * [1e-30, 0, factor]
    result = weft.solve(a, a @ wanted)
    assert_allclose(result.x, wanted, rtol=1e-9)
    assert [each.iterations > 0 for each in result.columns] == [True, False, True]
    assert_array_equal(result.columns[2].x, result.x[:, 2])
    with pytest.raises(weft.InvalidError, match=r"x0 must have shape \(7, 3\)"):
        weft.solve(a, wanted, wanted[:, 0])


def test_a_column_that_fails_leaves_the_others_solved():
    a = sp.diags([-1, 4, -1], [-1, 0, 1], (7, 7), dtype=float)
    mode = np.sin(np.arange(1, 8) * np.pi / 8)
    b = np.stack([a @ mode, np.arange(7.0)], axis=1)
    with pytest.raises(weft.NotConvergedError, match="right-hand side 2") as caught:
        weft.solve(a, b, preconditioner="jacobi", maxiter=2)
    assert [each.converged for each in caught.value.result.columns] == [True, False]
    assert_allclose(caught.value.result.x[:, 0], mode)


def test_a_monitor_sees_the_columns_go_together(random):
    steps, a = [], weft.Matrix("fem3:4")
    solver = weft.Solver(a, preconditioner="jacobi", monitor=lambda step, _: steps.append(step))
    result = solver.solve(random.standard_normal((a.shape[0], 6)))
    first, *others = (each.iterations for each in result.columns)
    assert steps[:first] == list(range(1, first + 1))
    assert steps[first:] == list(range(1, max(others) + 1))


def test_sparse_right_hand_sides_are_refused_by_name():
    with pytest.raises(TypeError, match="sparse one"):
        weft.solve(np.eye(3), sp.identity(3))
