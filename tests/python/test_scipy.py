"""weft.scipy, where SciPy's own tests do not look. Results are held against dense solves."""

import inspect

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
import weft
from numpy.lib import NumpyVersion
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import MatrixRankWarning, aslinearoperator
from support import counting, poisson, run
from weft.scipy import bicgstab, cg, factorized, gmres, minres, spsolve

SIZE = 40
S, IDENTITY = poisson(SIZE), scipy.sparse.eye(SIZE, format="csr")
SKEW = scipy.sparse.diags([-0.1, 0.1], [-1, 1], S.shape, format="csr")
X = np.linspace(1, 2, SIZE)
Z = X + 1j * np.cos(3 * X)
B = S @ X
FLOATING = scipy.sparse.csr_matrix(S - scipy.sparse.diags(S @ np.ones(SIZE)))  # singular

each_solver = pytest.mark.parametrize("solve", [cg, bicgstab, gmres, minres])


def solved(solve, *given, **options):
    x, info = solve(*given, **{"rtol": 1e-10} | options)
    assert info == 0 and type(info) is int
    return x


@pytest.mark.skipif(NumpyVersion(scipy.__version__) < "1.14.0", reason="it has other signatures")
@pytest.mark.parametrize("name", weft.scipy.__all__)
def test_the_signature_is_scipys(name):
    def parameters(module):
        declared = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, each.default) for each in declared]

    assert parameters(weft.scipy) == parameters(scipy.sparse.linalg)


def test_scipy_is_imported_at_the_first_use():
    source = "import sys; print('scipy' in sys.modules, weft.scipy.cg.__name__)"
    assert run(source) == "False cg\n"


@pytest.mark.parametrize(
    ("of_a", "of_b", "of_x"),
    [*zip("ffdfFFd", "fdfFfdF", "fddFFDD"), ("f", "i", "d"), ("i", "f", "d")],
)
def test_types_and_shapes(of_a, of_b, of_x):
    A = scipy.sparse.diags([-1, 4, -1], [-1, 0, 1], S.shape, dtype=of_a)
    whole = np.arange(SIZE)
    x = solved(cg, A, (A @ whole).real.astype(of_b)[:, None], rtol=1e-6)
    assert (type(x), x.dtype, x.shape) == (np.ndarray, of_x, (SIZE,))
    assert_allclose(x, whole, atol=1e-3)


@each_solver
def test_each_kind_of_matrix_and_preconditioner(solve):
    D = scipy.sparse.diags(1 / S.diagonal())
    for A, M in [
        (S.todense(), D.toarray()),
        (aslinearoperator(S), aslinearoperator(D)),
        (weft.Matrix(S), weft.BuiltinPreconditioner(S, "jacobi")),
        (S.tolil(), "jacobi"),
    ]:
        assert_allclose(solved(solve, A, list(B), x0="Mb", M=M), X, rtol=1e-8)


@each_solver
@pytest.mark.parametrize("convert", [scipy.sparse.csc_matrix, aslinearoperator])
def test_complex_systems(solve, convert):
    A = S + 1j * SKEW + (0.5j * IDENTITY if solve in (bicgstab, gmres) else 0 * IDENTITY)
    assert_allclose(solved(solve, convert(A), A @ Z, x0=X), Z, rtol=1e-8)
    M = weft.BuiltinPreconditioner(S, "jacobi")
    assert_allclose(solved(solve, convert(S), S @ Z, M=M), Z, rtol=1e-8)


def test_bicgstab_on_a_system_whose_real_form_is_skew():
    assert_allclose(solved(bicgstab, 1j * S, 1j * S @ Z), Z, rtol=1e-8)


@pytest.mark.parametrize(("solve", "options"), [(bicgstab, {}), (gmres, {"restart": 100})])
def test_helmholtz_takes_no_more_steps_than_in_complex_numbers(solve, options, random):
    """With real coefficients, neither has three digits after 1,000 steps."""
    line = poisson(20, shift=0)
    A = scipy.sparse.kronsum(line, line) - (1 + 0.2j) * scipy.sparse.eye(400)
    z = random.normal(size=400) + 1j
    assert_allclose(solved(solve, A, A @ z, maxiter=2 if options else 300, **options), z, atol=1e-7)


@pytest.mark.parametrize("solve", [bicgstab, gmres])
def test_complex_systems_at_the_edges(solve):
    A = S + 0.5j * IDENTITY
    assert_array_equal(solved(solve, A, 0 * Z, x0=Z), 0)
    assert_allclose(solved(solve, 2j * IDENTITY, Z), Z / 2j)
    assert_allclose(solved(solve, A, A @ Z, M="jacobi"), Z, rtol=1e-8)
    x, info = solve(1j * FLOATING, Z)
    assert info != 0 and np.linalg.norm(Z - 1j * FLOATING @ x) <= np.linalg.norm(Z)
    with pytest.raises(ValueError, match="NaN"):
        solve(A, Z * np.nan)


def krylov_iterates(A, b, steps, norm):
    """The x in each Krylov space whose error is least in the norm of that definite matrix."""
    basis, solution = b[:, None] / np.linalg.norm(b), np.linalg.solve(A, b)
    for _ in range(steps):
        left = basis.conj().T @ norm
        yield basis @ np.linalg.solve(left @ basis, left @ solution)
        basis = np.linalg.qr(np.column_stack([basis, A @ basis[:, -1]]))[0]


@pytest.mark.parametrize(
    ("solve", "A", "x"), [(cg, S, X), (cg, S + 1j * SKEW, Z), (minres, S - 2 * IDENTITY, X)]
)
def test_a_callback_gets_each_iterate(solve, A, x):
    seen, dense = [], A.toarray()
    last, info = solve(A, A @ x, maxiter=5, callback=seen.append)
    expected = krylov_iterates(dense, A @ x, 5, dense if solve is cg else dense @ dense)
    assert_allclose(seen, list(expected), atol=1e-10)
    assert info == 5
    assert_allclose(last, seen[-1], atol=1e-13)


@pytest.mark.parametrize("steps", [1, 4])
def test_cg_that_is_cut_short_gives_its_last_iterate(steps):
    A, b = scipy.sparse.diags([-1.0, 2, -1], [-1, 0, 1], (50, 50)), np.ones(50)
    *_, expected = krylov_iterates(A.toarray(), b, steps, A.toarray())
    assert np.linalg.norm(b - A @ expected) > np.linalg.norm(b)
    x, info = cg(A, b, maxiter=steps)
    assert info == steps
    assert_allclose(x, expected, rtol=1e-10)


@pytest.mark.parametrize("error", [StopIteration, KeyError])
def test_a_callbacks_exception_reaches_the_caller(error):
    def callback(x):
        raise error

    with pytest.raises(error):
        cg(S, B, callback=callback)


def test_gmres_counts_cycles_and_reports_true_residuals():
    A, residuals, iterates = S + SKEW, [], []
    options = {"rtol": 1e-14, "restart": 3, "maxiter": 2}
    x, info = gmres(A, B, callback=residuals.append, callback_type="pr_norm", **options)
    assert (info, len(residuals)) == (2, 6)
    gmres(A, B, callback=iterates.append, callback_type="x", **options)
    true = [np.linalg.norm(B - A @ each) / np.linalg.norm(B) for each in iterates]
    assert_allclose(true, residuals[2::3])
    assert_allclose(iterates[-1], x)


@pytest.mark.parametrize("solve", [cg, minres])
def test_systems_that_scipy_solves_though_they_do_not_suit_the_method(solve):
    held = S.tolil()
    held[0, :2] = 1, 0  # a boundary value, set in the row alone
    for A in -S, held.tocsr(), S - 3 * IDENTITY, aslinearoperator(-S):
        assert_allclose(solved(solve, A, A @ X), X, rtol=1e-6)


@each_solver
def test_an_empty_system(solve):
    x, info = solve(np.zeros((0, 0)), [])
    assert (x.shape, info) == ((0,), 0)


def test_a_tolerance_under_rounding_succeeds_where_scipys_does():
    assert_allclose(solved(cg, S, np.sin(B), rtol=1e-18), spsolve(S, np.sin(B)), rtol=1e-12)
    assert gmres(S, np.sin(B), rtol=1e-18, maxiter=9)[1] == 9


@each_solver
def test_no_iterations_leave_the_start(solve):
    assert_array_equal(solve(S, B, x0=B, maxiter=0)[0], B)
    assert_array_equal(solve(S, B, maxiter=0)[0], 0)


@pytest.mark.parametrize("convert", [scipy.sparse.csr_matrix, aslinearoperator])
def test_minres_shifts(convert):
    b = (S - 2.2 * IDENTITY) @ X
    assert_allclose(solved(minres, convert(S), b, shift=2.2, check=True), X, rtol=1e-6)


def test_minres_gives_least_squares_for_a_singular_system():
    b = FLOATING @ X**2 + 1
    x = solved(minres, FLOATING, b, rtol=1e-5)
    assert_allclose(x - x.mean(), X**2 - np.mean(X**2), atol=1e-2)


def test_minres_checks_and_shows(capsys):
    with pytest.raises(ValueError, match="non-symmetric matrix"):
        minres(S + SKEW, B, check=True)
    with pytest.raises(ValueError, match="non-symmetric preconditioner"):
        minres(S, B, M=IDENTITY + SKEW, check=True)
    minres(S, B, maxiter=3, show=True)
    assert "3 iterations" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: cg(S[:3], B), ValueError, "square"),
        (lambda: cg(S, B[1:]), ValueError, "b must have shape"),
        (lambda: cg(S, B, x0=B[1:]), ValueError, "x0 must have shape"),
        (lambda: cg(S, B, x0="zero"), ValueError, "Mb"),
        (lambda: cg(S, B, M=np.eye(3)), ValueError, "shape"),
        (lambda: cg(S, B * np.nan), ValueError, "NaN"),
        (lambda: cg(S, np.ma.masked_less(B, 1)), TypeError, "masked"),
        (lambda: cg("poisson7:3", B), TypeError, "not understood"),
        (lambda: gmres(S, B, restart=0), ValueError, "restart"),
        (lambda: gmres(S, B, callback_type="r"), ValueError, "pr_norm"),
        (lambda: spsolve(S[:3], B), ValueError, "square"),
        (lambda: spsolve(S, B[1:]), ValueError, "rows"),
        (lambda: factorized(S)(np.ones((SIZE, 1, 1))), ValueError, "shape"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


def test_nothing_is_left_behind(context, no_collector):
    def work():
        cg(S, B, callback=lambda x: None)
        cg(-S, B, maxiter=2)
        gmres(S, B, maxiter=1, restart=2)
        spsolve(S, B)

    work()
    with counting(context) as grown:
        work()
    assert grown.bytes_in_use == 0


# ---- The direct method ----


@pytest.mark.parametrize(("of_a", "of_b"), [*zip("dffFdDDih", "dfdfDdDif")])
@pytest.mark.parametrize("columns", [(), (1,), (3,)])
def test_spsolve_has_scipys_types_and_shapes(of_a, of_b, columns, random):
    def draw(shape, dtype):
        real, imaginary = random.integers(1, 9, (2, *shape))
        return (real + 1j * imaginary if dtype in "FD" else real).astype(dtype)

    dense, b = draw((9, 9), of_a), draw((9, *columns), of_b)
    A = scipy.sparse.csc_matrix(dense)
    x, theirs = spsolve(A, b), scipy.sparse.linalg.spsolve(A, b)
    assert (x.dtype, x.shape) == (theirs.dtype, theirs.shape)
    exact = np.linalg.solve(dense.astype("D"), b).reshape(x.shape)
    assert_allclose(x, exact, atol=1000 * np.finfo(x.dtype).eps)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_array])
def test_a_sparse_right_hand_side(kind):
    A = kind(scipy.sparse.block_diag([S, 1j * S]))
    identity = scipy.sparse.eye(2 * SIZE, format="csc")
    x = spsolve(A, identity[:, :3])
    assert type(x) is kind and x.nnz == 3 * SIZE
    assert_allclose(x.toarray(), np.linalg.inv(A.toarray())[:, :3], atol=1e-14)
    assert_allclose(spsolve(A, identity[:, :1]), x.toarray()[:, 0], atol=1e-14)


def test_factors_serve_many_right_hand_sides_and_keep_their_matrix():
    A = (S + SKEW).tocsc()
    dense, solve = A.toarray(), factorized(A)
    A.data[:] = 0
    for x in X, Z, X[:, None], np.array([X, X**2]).T:
        assert_allclose(solve(dense @ x), x, rtol=1e-13)


def test_singular_matrices():
    for A in FLOATING, scipy.sparse.csr_matrix(S.shape):
        with pytest.warns(MatrixRankWarning):
            assert np.isnan(spsolve(A, X)).all()
        with pytest.raises(RuntimeError, match="singular"):
            factorized(A)(X)
    assert_allclose(spsolve(FLOATING, FLOATING @ X), X - X.mean(), atol=1e-10)
