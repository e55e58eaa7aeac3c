"""Systems whose plain residual misleads, judged by the error against SciPy's direct solver."""

import numpy as np
import pytest
import scipy.sparse
import weft
from numpy.testing import assert_allclose
from scipy.sparse.linalg import spsolve

SIZE = 200


def rod(conductances):
    """Diffusion along SIZE + 1 links, of which the first and the last lead to the ground."""
    links = -conductances[1:-1]
    diagonals = [links, conductances[:-1] + conductances[1:], links]
    return scipy.sparse.diags(diagonals, [-1, 0, 1], format="csr")


@pytest.mark.parametrize("penalty", [1e10, 1e30])
def test_penalty_rows_do_not_hide_the_others(penalty):
    conductances, b = np.ones(SIZE + 1), np.zeros(SIZE)
    conductances[[0, -1]], b[[0, -1]] = penalty, [penalty, 2 * penalty]
    S = rod(conductances)
    result = weft.solve(S, b)
    assert result.reason == "tolerance"
    assert_allclose(result.x, spsolve(S, b), rtol=1e-5)

    with pytest.raises(weft.NotConvergedError) as caught:
        weft.solve(S, b, maxiter=5)
    early, scale = caught.value.result, S.diagonal()
    wanted = np.linalg.norm((b - S @ early.x) / scale) / np.linalg.norm(b / scale)
    assert early.residual < 1e-8 < wanted == pytest.approx(early.equilibrated_residual)


@pytest.fixture
def floating(random):
    """A rod with no ground, a b in its range, and the solution that is zero at the first node."""
    S = rod(np.r_[0, random.uniform(1, 2, SIZE - 1), 0])
    b = random.normal(size=SIZE)
    b -= b.mean()
    return S, b, np.r_[0, spsolve(S[1:, 1:], b[1:])]


def test_a_consistent_singular_system_is_solved(floating):
    S, b, direct = floating
    x = weft.solve(S, b).x
    assert_allclose(x - x[0], direct, atol=1e-5 * abs(direct).max())


@pytest.mark.parametrize("offset", [1e-6, 1e-4])
def test_an_inconsistent_one_is_named_and_x_stays_bounded(floating, offset):
    S, b, direct = floating
    with pytest.raises(weft.BreakdownError, match="singular") as caught:
        weft.solve(S, b + offset)
    result, size = caught.value.result, abs(direct).max()
    assert result.reason == "singular" and abs(result.x).max() < 10 * size
    assert_allclose(result.x - result.x[0], direct, atol=100 * offset * size)


def test_the_limit_of_rounding_is_a_success_only_under_the_default_tolerance(random):
    jumps = np.where(np.arange(SIZE + 1) // 40 % 2, 1e7, 1)
    S, b = rod(jumps * random.uniform(1, 2, SIZE + 1)), np.ones(SIZE)
    direct, solver = spsolve(S, b), weft.Solver(S)
    assert np.linalg.norm(b - S @ direct) > 1e-8 * np.linalg.norm(b)
    with pytest.raises(weft.NotConvergedError, match="rounding"):
        solver.solve(b, rtol=1e-8)
    result = solver.solve(b)
    assert (result.converged, result.reason) == (True, "rounding")
    assert_allclose(result.x, direct, rtol=1e-4)


def test_the_result_estimates_its_error(floating):
    S, _, _ = floating
    x = np.random.default_rng(1).standard_normal(S.shape[0])
    held = S + 1e-8 * scipy.sparse.identity(len(x))
    for method in ("auto", "direct", "cg"):
        result = weft.solve(held, held @ x, method=method)
        assert np.linalg.norm(result.x - x) / np.linalg.norm(x) < min(100 * result.error, 1e-5)


def test_an_x_that_cannot_be_trusted_is_warned_of():
    hilbert = scipy.sparse.csr_matrix(1 / (1 + np.add.outer(np.arange(11), np.arange(11))))
    with pytest.warns(weft.AccuracyWarning, match="nearly singular") as caught:
        assert weft.solve(hilbert, hilbert @ np.ones(11)).reason == "ill_conditioned"
    assert caught[0].filename == __file__
    with pytest.warns(weft.AccuracyWarning, match="one of many"):
        weft.solve(scipy.sparse.csr_matrix([[1.0, 2], [2, 4]]), [1, 2])


def test_spilu_is_not_taken_for_symmetric():
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (30, 30))
    S = scipy.sparse.kronsum(line, line).tocsc()
    result = weft.solve(S, S @ np.ones(900), preconditioner=scipy.sparse.linalg.spilu(S))
    assert result.first_method == "bicgstab"
    assert_allclose(result.x, 1, atol=1e-6)


def test_messages_name_python_s_keywords():
    swap = scipy.sparse.csr_matrix([[0.0, 1], [1, 0]])
    with pytest.raises(weft.InvalidError, match='choose preconditioner="auto"'):
        weft.solve(swap, [1, 2], preconditioner="jacobi")
    with pytest.raises(weft.InvalidError, match=r"^atol must be"):
        weft.solve(swap, [1, 2], atol=-1)


def floating_inclusions(contrast):
    """Finite volumes on a closed square of 100 x 100 cells, with 25 stiff inclusions."""
    k = contrast ** np.kron(np.ones((5, 5)), np.pad(np.ones((10, 10)), 5)).ravel()
    step, eye = scipy.sparse.diags([-1.0, 1.0], [0, 1], (99, 100)), scipy.sparse.identity(100)
    gradient = scipy.sparse.vstack([scipy.sparse.kron(step, eye), scipy.sparse.kron(eye, step)])
    return (gradient.T @ scipy.sparse.diags(2 / (abs(gradient) @ (1 / k))) @ gradient).tocsr()


@pytest.mark.parametrize("contrast", [1e4, 1e6])
def test_the_null_vector_of_a_closed_body_is_no_part_of_the_error(contrast):
    A = floating_inclusions(contrast)
    x = np.random.default_rng(0).standard_normal(10000) + 3 * np.sin(np.arange(10000) * 7e-4)
    result = weft.solve(A, A @ x)
    error = np.std(result.x - x) / np.std(x)
    assert error < 1e-6
    assert error / 100 < result.error < 1e-4


@pytest.mark.parametrize("options", [{"preconditioner": "amg"}, {"nullspace": np.ones(10000)}])
def test_a_closed_body_ends_at_its_rounding(options):
    A, b = floating_inclusions(1e8), np.zeros(10000)
    b[0], b[-1] = 1, -1
    result = weft.solve(A, b, maxiter=200, **options)
    # Stiffer inclusions change x by about 1 / contrast, and would cost the reference its digits.
    reference = np.r_[0, spsolve(floating_inclusions(1e6)[1:, 1:], b[1:])]
    assert np.std(result.x - reference) < 1e-4 * np.std(reference)
