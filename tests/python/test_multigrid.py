"""Multigrid, its hints, and a solver's description. Each b is made from a known x."""

import itertools
import signal

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
import weft


def laplacian(side, floating=False):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side), format="lil")
    if floating:
        line[0, 0] = line[-1, -1] = 1
    return scipy.sparse.kronsum(line, line, format="csr")


def truss(length=60, height=6):
    """A plane cantilever of springs along a grid's edges and diagonals, and its nodes' points."""
    points = np.array(list(itertools.product(range(length), range(height))), float)
    offsets = points[:, None] - points
    i, j = np.nonzero(np.triu(abs(offsets).max(2) == 1))
    ways = offsets[i, j] / (offsets[i, j] ** 2).sum(1, keepdims=True)
    columns = np.column_stack([2 * i, 2 * i + 1, 2 * j, 2 * j + 1])
    strain = scipy.sparse.csr_matrix(
        (np.hstack([ways, -ways]).ravel(), columns.ravel(), 4 * np.arange(len(i) + 1))
    )
    return (strain.T @ strain + scipy.sparse.diags(np.repeat(points[:, 0] == 0, 2) * 1.0)), points


def rigid_modes(points):
    ones, zeros = np.ones(len(points)), np.zeros(len(points))
    pairs = (ones, zeros), (zeros, ones), (-points[:, 1], points[:, 0])
    return np.column_stack([np.column_stack(pair).ravel() for pair in pairs])


def known(S):
    rows = S.shape[0]
    return np.sin(5 * np.arange(rows) / rows) + np.random.default_rng(1).uniform(-0.5, 0.5, rows)


def steps(S, **options):
    x = known(S)
    result = weft.solve(S, S @ x, rtol=1e-12, **options)
    np.testing.assert_allclose(result.x, x, atol=1e-6)
    return result.iterations


def test_multigrid_takes_few_steps():
    S = laplacian(60)
    assert steps(S, preconditioner="amg") < 40 < 200 < steps(S, preconditioner="jacobi")


def test_each_form_of_a_hint_gives_the_rigid_body_modes():
    S, points = truss()
    modes = rigid_modes(points)
    without = steps(S, preconditioner="amg", block_size=2)
    x, y = map(weft.asvector, points.T)
    forms = [
        {"coordinates": points},
        {"coordinates": np.asfortranarray(points).astype(int)},
        {"coordinates": points.tolist()},
        {"coordinates": points.T},
        {"coordinates": [x, 1 * y]},
        {"coordinates": weft.asvector(points.ravel()), "block_size": 2},
    ]
    (count,) = {steps(S, preconditioner="amg", **form) for form in forms}
    assert count < 0.7 * without
    forms = [modes, modes.T, list(modes.T), [weft.asvector(mode) for mode in modes.T]]
    (count,) = {steps(S, preconditioner="amg", block_size=2, near_nullspace=f) for f in forms}
    assert count < 0.7 * without


@pytest.mark.parametrize("form", [np.asarray, weft.asvector, lambda v: v[:, None], lambda v: [v]])
def test_x_has_no_part_along_a_null_space(form):
    S = laplacian(30, floating=True)
    x = known(S) - known(S).mean()
    solver = weft.Solver(S, nullspace=form(np.ones(900)), rtol=1e-12)
    np.testing.assert_allclose(solver.solve(S @ x).x, x, atol=1e-8)
    assert solver.describe().preconditioner == "amg"


def test_hints_are_copied_and_serve_both_types():
    S, points = truss()
    S = S.astype("f4")
    x = known(S)
    expected = steps(S.astype("f8"), preconditioner="amg", coordinates=points)
    solver = weft.Solver(S, preconditioner="amg", coordinates=points, rtol=1e-12)
    points[:] = np.nan
    result = solver.solve(S @ x)
    np.testing.assert_allclose(result.x, x, atol=1e-6)
    assert result.iterations == expected
    assert "rigid-body" in str(solver.describe())


def test_multigrid_in_full_precision_is_linear_to_rounding():
    S, _ = truss()
    u, v = np.random.default_rng(1).random((2, S.shape[0]))
    M = weft.BuiltinPreconditioner(S, "amg", full_precision=True)
    of_u, of_v, of_sum = (np.asarray(M @ r) for r in (u, v, u + v))
    assert np.linalg.norm(of_u + of_v - of_sum) < 1e-12 * np.linalg.norm(of_sum)


def test_multigrid_as_an_object_takes_hints_and_follows_updates():
    S, points = truss()
    A, x = weft.Matrix(S), known(S)
    M = weft.BuiltinPreconditioner(A, "amg", coordinates=points)
    expected = steps(S, preconditioner="amg", coordinates=points)
    solver = weft.Solver(A, preconditioner=M, rtol=1e-12)
    for factor in 1, 4:
        A.update(factor * S)
        result = solver.solve(factor * S @ x)
        np.testing.assert_allclose(result.x, x, atol=1e-6)
        assert result.iterations <= expected + 2
    assert solver.describe().preconditioner == "own"
    assert solver.describe().levels > 1


def test_a_solver_describes_itself():
    S = laplacian(40)
    solver = weft.Solver(S, preconditioner="amg")
    assert (solver.describe().method, solver.describe().levels) == ("auto", 0)
    result = solver.solve(S @ known(S))
    told = solver.describe()
    assert (told.method, told.preconditioner) == ("cg", "amg")
    assert told.setup_seconds > 0 and told.bytes > 0
    assert told.setup_seconds + told.solve_seconds == pytest.approx(result.seconds)
    table = [line.split() for line in str(told).splitlines() if line.split()[0].isdigit()]
    assert len(table) == told.levels > 1
    assert table[0][:3] == ["0", "1600", str(S.nnz)]
    assert told.operator_complexity == pytest.approx(sum(int(row[2]) for row in table) / S.nnz)


SMALL = laplacian(4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"preconditioner": "jacobi", "block_size": 2}, 'multigrid uses block_size.*"jacobi"'),
        ({"preconditioner": None, "nullspace": np.ones(16)}, 'multigrid uses nullspace.*"none"'),
        ({"preconditioner": lambda r: r, "coordinates": np.ones((8, 2))}, "your own"),
        ({"coordinates": np.ones(16)}, "need block_size"),
        ({"coordinates": np.ones(17), "block_size": 2}, "nodes x 1, 2 or 3"),
        ({"coordinates": np.ones((8, 4))}, "nodes x 1, 2 or 3"),
        ({"coordinates": np.ones((5, 2))}, "do not fit 16 rows"),
        ({"coordinates": np.ones((8, 2)), "block_size": 4}, "as block_size says"),
        ({"coordinates": np.full((8, 2), np.inf)}, "NaN or an Inf"),
        ({"block_size": 0}, "block_size"),
        ({"block_size": 3}, "cannot have 3 rows"),
        ({"near_nullspace": np.ones(32)}, r"shape \(16,\) or \(16, k\)"),
        ({"near_nullspace": np.ones((16, 17))}, "1 to 16 vectors"),
        ({"near_nullspace": [np.ones(16), np.ones(15)]}, "no table"),
        ({"nullspace": np.ones((16, 2))}, "combination"),
    ],
)
def test_wrong_hints_are_refused(options, words):
    with pytest.raises(weft.InvalidError, match=words):
        weft.Solver(SMALL, **options)


def test_multigrid_is_refused_where_it_cannot_serve():
    operator = scipy.sparse.linalg.aslinearoperator(SMALL)
    for options in {"block_size": 2}, {"preconditioner": "amg"}:
        with pytest.raises(weft.InvalidError, match="sparse matrix"):
            weft.Solver(operator, **options)
    with pytest.raises(weft.InvalidError, match='"jacobi", not "amg"'):
        weft.BuiltinPreconditioner(weft.Matrix(SMALL), block_size=2)
    with pytest.raises(TypeError, match="imaginary parts"):
        weft.Solver(SMALL, nullspace=np.full(16, 1j))


CHAIN = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (20000, 20000), format="csr")


def test_a_monitor_sees_each_step_through_the_change_to_multigrid():
    seen = []
    count = steps(CHAIN, monitor=lambda iteration, residual: seen.append(iteration))
    assert count < 2000  # Jacobi takes 20,000
    assert seen == list(range(1, count + 1))


def test_ctrl_c_strikes_on_either_side_of_the_change():
    x, used = known(CHAIN), {}

    def note(iteration, residual):
        used[iteration] = solver.describe().preconditioner
        if iteration == strike:
            signal.default_int_handler(signal.SIGINT, None)

    strike, solver = None, weft.Solver(CHAIN, rtol=1e-12, monitor=note)
    solver.solve(CHAIN @ x)
    change = min(iteration for iteration, name in used.items() if name == "amg")
    assert change > 1
    for strike in change - 1, change:
        solver, out = weft.Solver(CHAIN, rtol=1e-12, monitor=note), weft.zeros(len(x))
        with pytest.raises(KeyboardInterrupt):
            solver.solve(CHAIN @ x, out=out)
        assert 0 < np.linalg.norm(CHAIN @ (out.numpy() - x)) < 0.01 * np.linalg.norm(CHAIN @ x)
        strike = None
        np.testing.assert_allclose(solver.solve(CHAIN @ x, out, out=out).x.numpy(), x, atol=1e-6)


def test_identity_rows_whose_columns_stay_leave_the_smoother_its_weight():
    K, points = truss()
    is_held = np.repeat(points[:, 0] == 0, 2)
    S = scipy.sparse.diags(2e11 * ~is_held) @ K + scipy.sparse.diags(1.0 * is_held)
    x = known(S)
    result = weft.solve(S, S @ x, preconditioner="amg", coordinates=points, maxiter=100)
    np.testing.assert_allclose(result.x, x, atol=1e-5)
