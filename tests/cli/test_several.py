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
    assert "one column or one row" in weft.refusal("lstsq", matrix, "--rhs", "b.npy")
