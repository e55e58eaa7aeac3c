"""weft.lstsq, against NumPy's."""

import numpy as np
import pytest
import scipy.sparse
import weft
from numpy.testing import assert_allclose


def system(random, rows, cols):
    A = scipy.sparse.random(rows, cols, 0.3, "csr", random_state=random)
    return A, random.standard_normal(rows)


def numpys(A, b):
    return np.linalg.lstsq(A.toarray(), b, rcond=None)[0]


@pytest.mark.parametrize("shape", [(50, 20), (20, 50)])
def test_x_is_numpys_whatever_the_rank_and_the_scales(random, shape):
    A, b = system(random, *shape)
    twice = scipy.sparse.hstack([A, A[:, :3]])
    for M in A, twice, twice @ scipy.sparse.diags(np.geomspace(1, 1e3, twice.shape[1])):
        result, x = weft.lstsq(M, b), numpys(M, b)
        assert (result.converged, result.method) == (True, "lsmr")
        assert np.linalg.norm(result.x - x) <= 1e-10 * np.linalg.norm(x)
        assert_allclose(result.residual, np.linalg.norm(b - M @ x) / np.linalg.norm(b), atol=1e-10)


def test_each_column_of_b_is_fitted(random):
    A, _ = system(random, 30, 10)
    B = random.standard_normal((30, 3)) * [0, 1, 1e20]
    assert_allclose(weft.lstsq(A, B).x, numpys(A, B), rtol=1e-9)
    with pytest.raises(weft.NotConvergedError, match="right-hand side 2 ") as caught:
        weft.lstsq(A, B, maxiter=2)
    assert caught.value.result.x[:, 2].any()

    def stop(iteration, residual):
        raise StopIteration

    stopped = weft.lstsq(A, B, monitor=stop)
    assert stopped.reason == "monitor" and not stopped.x[:, 2].any()
    B[0, 2] = np.nan
    with pytest.raises(weft.InvalidError, match="right-hand side 3 .*NaN"):
        weft.lstsq(A, B)


def test_the_kinds_of_a_and_b(random):
    A, b = system(random, 30, 10)
    x = numpys(A, b)
    assert_allclose(weft.lstsq(A.toarray(), list(b)).x, x)
    assert_allclose(weft.lstsq(weft.Matrix(A.T).T, b[:, None]).x, x)
    lazy = weft.lstsq(weft.Matrix(A), weft.asvector(b)).x
    assert isinstance(lazy, weft.Vector)
    assert_allclose(np.asarray(lazy), x)
    single = weft.lstsq(A.astype("f4"), b.astype("f4")).x
    assert single.dtype == np.float32
    assert_allclose(single, x, atol=1e-4)
    assert weft.lstsq(A.astype("f4"), b).x.dtype == np.float64


def test_the_options(random):
    A, b = system(random, 30, 10)
    normal = (A.T @ A).toarray() + 4 * np.eye(10)
    assert_allclose(weft.lstsq(A, b, damp=2).x, np.linalg.solve(normal, A.T @ b))
    assert weft.lstsq(A, b, rtol=0.05).iterations < weft.lstsq(A, b).iterations
    with pytest.raises(weft.NotConvergedError, match="maxiter") as raised:
        weft.lstsq(A, b, maxiter=2)
    assert np.linalg.norm(b - A @ raised.value.result.x) < np.linalg.norm(b)


def test_a_monitor_may_stop_it(random):
    A, b = system(random, 30, 10)

    def stop(iteration, residual):
        raise StopIteration

    result = weft.lstsq(A, b, monitor=stop, monitor_every=3)
    assert (result.reason, result.iterations, result.converged) == ("monitor", 3, False)
    with pytest.raises(ZeroDivisionError):
        weft.lstsq(A, b, monitor=lambda *_: 1 / 0)


def test_an_x_that_cannot_be_trusted_warns():
    with pytest.warns(weft.AccuracyWarning, match="ill-conditioned"):
        weft.lstsq(np.array([[1, 1], [1, 1 + 1e-12], [1, 1]]), [1, 5, 3])
    with pytest.warns(weft.AccuracyWarning, match="not the shortest"):
        weft.lstsq(np.array([[1, 2, 0], [0, 0, 1e-30], [1, 2, 0], [1, 2, 0]]), [1, 2, 3, 4])


def test_refusals(random):
    A, b = system(random, 6, 3)
    with pytest.raises(weft.InvalidError, match=r"shape \(6,\) or \(6, k\), not \(3,\)"):
        weft.lstsq(A, b[:3])
    with pytest.raises(weft.InvalidError, match="damp must be"):
        weft.lstsq(A, b, damp=-1)
    with pytest.raises(TypeError, match="not as an operator"):
        weft.lstsq(lambda x: x, b)
