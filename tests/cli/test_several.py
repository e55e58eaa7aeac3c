"""--rhs with several columns."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from program import Weft, write_matrix

A = 4 * np.eye(9) - np.eye(9, k=1) - 2 * np.eye(9, k=-1)
X = np.random.default_rng(1).normal(size=(9, 3)) * [1, 0, 1e20]
FORMS = {
    "array.mtx": scipy.io.mmwrite,
    "coordinate.mtx": lambda name, b: scipy.io.mmwrite(name, scipy.sparse.coo_matrix(b)),
    "b.npy": np.save,
    "blanks.txt": np.savetxt,
    "blanks.txt.gz": np.savetxt,
    "commas.csv": lambda name, b: np.savetxt(name, b, delimiter=","),
    "headed.txt": lambda name, b: np.savetxt(name, b, header="wind snow ice", comments=""),
    "pandas.csv": lambda name, b: np.savetxt(
        name, np.c_[np.arange(9), b], ["%d"] + 3 * ["%.17g"], ",", header=",0,1,2", comments=""
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_column_is_solved_for(weft: Weft, name) -> None:
    FORMS[name](name, A @ X)
    report = weft.report("solve", write_matrix(A), "--rhs", name, "-o", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), X, rtol=1e-9)
    assert [each["converged"] for each in report["right_hand_sides"]] == [True] * 3


def test_columns_that_do_not_fit_are_refused(weft: Weft) -> None:
    matrix = write_matrix(A)
    for b, options, words in [
        (X[:8], (), "holds 8 rows, but the matrix has 9"),
        (np.ones((9, 257)), (), "1 to 256 columns"),
        (X * [1e-60, 1, 1], ("--type", "f32"), "outside float's range"),
    ]:
        np.save("b.npy", b)
        assert words in weft.refusal("solve", matrix, "--rhs", "b.npy", *options)
    for b, delimiter, words in [
        (X[:8], " ", "holds 8 rows, but the matrix has 9"),
        (np.ones((9, 257)), ",", "1 to 256 columns"),
        (np.c_[np.arange(9), X], " ", "may be an index"),
        (np.c_[10 * np.arange(9), X[:, 0]], ",", "may be an index"),
        (np.c_[np.arange(9)[::-1], X[:, 0]], ",", "may be an index"),
    ]:
        np.savetxt("b.txt", b, delimiter=delimiter)
        assert words in weft.refusal("solve", matrix, "--rhs", "b.txt")


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_two_columns_are_two_vectors_unless_the_first_counts(weft: Weft, delimiter) -> None:
    b = A @ X[:, 0]
    for table, columns in [(np.eye(9, 2), np.eye(9, 2)), (np.c_[np.arange(9), b], b[:, None])]:
        np.savetxt("b.txt", table, delimiter=delimiter)
        weft.report("solve", write_matrix(A), "--rhs", "b.txt", "-o", "x.mtx")
        np.testing.assert_allclose(scipy.io.mmread("x.mtx"), np.linalg.solve(A, columns))


def test_a_list_that_wraps_stays_one_vector(weft: Weft) -> None:
    np.savetxt("b.txt", (A @ X[:, 0]).reshape(3, 3))
    weft.report("solve", write_matrix(A), "--rhs", "b.txt", "-o", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), X[:, :1])


def test_least_squares_takes_complex_columns(weft: Weft) -> None:
    b = X + 1j * X[::-1]
    np.savetxt("b.txt", b)
    weft.report("lstsq", write_matrix(A[:, :5]), "--rhs", "b.txt", "-o", "x.mtx")
    expected = np.linalg.lstsq(A[:, :5], b, rcond=None)[0]
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), expected, rtol=1e-9)
