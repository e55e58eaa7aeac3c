"""weft spmv and weft solve under mpirun."""

import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from program import (
    BANNER,
    Weft,
    Word,
    poisson7,
    read_matrix,
    read_vector,
    real_matrix,
    write_list,
    write_matrix,
    write_truss,
)

pytestmark = pytest.mark.on_ranks


class Launched(Weft):
    ranks = 2

    def command(self, *words: Word) -> list[str | bytes]:
        return [os.environ["WEFT_MPIEXEC"], "-n", str(self.ranks), *super().command(*words)]

    def environment(self) -> dict[str, str]:
        # MPI itself loses memory.
        return {**super().environment(), "ASAN_OPTIONS": "detect_leaks=0"}


@pytest.fixture
def launched(weft: Weft) -> Launched:
    if "WEFT_MPIEXEC" not in os.environ:
        pytest.skip("WEFT_MPIEXEC names no launcher")
    return Launched(weft.device)


def test_solve_gives_one_report_and_one_file(launched: Launched) -> None:
    launched.ranks = 4
    path = real_matrix("nos3")
    matrix = read_matrix(path)
    b = matrix @ np.ones(matrix.shape[1])
    report = launched.report("solve", path, "-o", "x.mtx", "--plot", "x.svg")
    assert (report["ranks"], report["entries"], report["method"]) == (4, matrix.nnz, "cg")
    assert np.linalg.norm(b - matrix @ read_vector("x.mtx")) <= 1e-8 * np.linalg.norm(b)
    assert sorted(os.listdir()) == ["x.mtx", "x.svg"]

    done = launched.run("solve", path, "--max-iters", 3, "-o", "early.mtx", status=3)
    assert done.stdout.count("not converged after 3") == done.stderr.count("weft: ") == 1
    assert len(read_vector("early.mtx")) == len(b)


def test_a_system_in_one_mat_file(launched: Launched) -> None:
    x = np.arange(64.0)
    scipy.io.savemat("s.mat", {"K": poisson7(4), "M": np.eye(64), "f": poisson7(4) @ x})
    launched.run("solve", "s.mat:K", "--rhs", "s.mat", "-o", "x.mtx")
    np.testing.assert_allclose(read_vector("x.mtx"), x, atol=1e-5)


def test_several_right_hand_sides(launched: Launched) -> None:
    x = np.arange(128.0).reshape(64, 2)
    np.save("b.npy", poisson7(4) @ x)
    launched.run("solve", "poisson7:4", "--rhs", "b.npy", "-o", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), x, atol=1e-4)


def test_eigenvectors_over_ranks(launched: Launched) -> None:
    matrix = poisson7(3).toarray()
    values = launched.report("eig", "poisson7:3", "--count", 4, "-o", "modes.mtx")["values"]
    np.testing.assert_allclose(values, np.linalg.eigvalsh(matrix)[:4])
    modes = scipy.io.mmread("modes.mtx")
    np.testing.assert_allclose(matrix @ modes, modes * values, atol=1e-12)
    np.testing.assert_allclose(modes.T @ modes, np.eye(4), atol=1e-12)


def test_multigrid_over_ranks(launched: Launched) -> None:
    words = ("solve", "poisson7:14", "--precond", "amg")
    report = launched.report(*words, "-o", "x.mtx")
    assert report["precond"] == "amg" and report["levels"] > 1 and report["iterations"] < 25
    np.testing.assert_allclose(read_vector("x.mtx"), 1, atol=1e-6)
    done = launched.run(*words, "--coordinates", write_list([0.5]), status=1)
    assert done.stderr.count("each node needs a point") == 1


def test_coordinates_save_steps_over_ranks(launched: Launched) -> None:
    points = write_list(write_truss())
    words = ("solve", "a.mtx", "--precond", "amg", "--tol", "1e-12", "-o", "x.mtx")
    without = launched.report(*words)["iterations"]
    assert launched.report(*words, "--coordinates", points)["iterations"] < 0.9 * without
    np.testing.assert_allclose(read_vector("x.mtx"), 1, atol=1e-6)
    write_matrix(scipy.sparse.eye(35))
    done = launched.run(*words, "--coordinates", write_list([0.5] * 5), status=1)
    assert done.stderr.count("would cut nodes of 7 rows") == 1


def test_each_way_solves_a_saddle_point(launched: Weft) -> None:
    ties = np.eye(20, 40) - np.eye(20, 40, 20)
    springs = 3 * np.eye(40) - np.eye(40, k=1) - np.eye(40, k=-1)
    matrix = write_matrix(np.block([[springs, ties.T], [ties, np.zeros((20, 20))]]))
    fields = write_list([0] * 40 + [1] * 20)
    for way in ("--method", "minres"), ("--method", "direct"), ("--fields", fields):
        launched.report("solve", matrix, *way, "-o", "x.mtx")
        np.testing.assert_allclose(read_vector("x.mtx"), 1, atol=1e-6)


def test_product_from_standard_input_on_a_cold_cache(
    launched: Launched, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("WEFT_CACHE", str(Path("cache").resolve()))
    launched.ranks = 3
    rows = np.array([[1, 2, 0, 4, 5], [0, 7, 8, 0, 9]])
    x = [1, -2, 3, 4, 0.5]
    text = Path(write_matrix(rows)).read_text()
    launched.run("spmv", "-", "--x", write_list(x), "-o", "y.mtx", input=text)
    assert list(read_vector("y.mtx")) == list(rows @ x)


def test_a_product_in_float(launched: Launched) -> None:
    rows, x = np.array([[1, 2, 0], [0, 7, 8], [4, 0, 9]]), [1, -2, 0.5]
    launched.run("spmv", write_matrix(rows), "--type", "f32", "--x", write_list(x), "-o", "y.mtx")
    assert list(read_vector("y.mtx")) == list(rows @ x)


def test_float_loses_an_element_of_b(launched: Launched) -> None:
    words = ("solve", write_matrix(np.diag([1, 1e-30])), "--type", "f32", "-o", "x.mtx")
    done = launched.run(*words, "--rhs", write_list([1e-20, 1e-50]), status=1)
    assert done.stderr.count("weft: ") == done.stderr.count("x depends on it") == 1
    launched.run(*words, "--rhs", write_list([1, 1e-50]))
    assert read_vector("x.mtx") == pytest.approx([1, 0], abs=1e-6)


def test_a_bad_line_after_others_were_dealt_out(launched: Launched) -> None:
    Path("a.mtx").write_text(BANNER + "9 9 300001\n" + "5 1 1.0\n" * 300000 + "5 10 1.0\n")
    done = launched.run("solve", "a.mtx", "-o", "x.mtx", status=1)
    assert done.stderr.count("weft: ") == done.stderr.count("300003") == 1
    assert not done.stdout
    assert not Path("x.mtx").exists()


def test_ranks_with_different_commands_are_refused(launched: Launched) -> None:
    others = [":", "-n", "1", os.environ["WEFT_PROGRAM"], "solve", "poisson7:2"]
    done = launched.run("info", "poisson7:2", *others, status=2)
    assert done.stderr.count("different command lines") == 1


def test_a_wrong_call_is_named_once(launched: Launched) -> None:
    assert launched.run("solve", "poisson7:x", status=2).stderr.count("weft: ") == 1
    assert launched.run("solve", "--tol", status=2).stderr.count("weft: ") == 1


def test_a_huge_claim_is_refused_once(launched: Launched) -> None:
    done = launched.run("solve", "-", input=f"{BANNER}2000000000 2000000000 1\n1 1 1\n", status=1)
    assert done.stderr.count("weft: ") == done.stderr.count("line 2: 2000000000 rows are past") == 1


def test_ambiguous_files_are_refused_on_ranks(launched: Launched) -> None:
    Path("a.mtx").write_text(BANNER.replace("general", "symmetric") + "2 2 2\n2 1 3\n1 2 3\n")
    assert "lists both (2, 1) and (1, 2)" in launched.run("spmv", "a.mtx", status=1).stderr
    table = write_list([[k, 0.5] for k in range(4)])
    done = launched.run("solve", "poisson7:2", "--rhs", table, status=1)
    assert "a table of index and value" in done.stderr
