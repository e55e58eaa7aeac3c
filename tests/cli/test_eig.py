"""weft eig, against LAPACK."""

import numpy as np
import scipy.io
import scipy.linalg
from program import Weft, read_matrix, real_matrix, write_matrix


def test_the_lowest_modes_of_a_real_matrix(weft: Weft) -> None:
    path = real_matrix("nos3")
    matrix = read_matrix(path).toarray()
    report = weft.report("eig", path, "--count", 5, "-o", "modes.mtx")
    expected = scipy.linalg.eigvalsh(matrix, subset_by_index=(0, 4))
    np.testing.assert_allclose(report["values"], expected, rtol=1e-10)
    modes = scipy.io.mmread("modes.mtx")
    np.testing.assert_allclose(matrix @ modes, modes * expected, atol=1e-7)
    np.testing.assert_allclose(modes.T @ modes, np.eye(5), atol=1e-12)
    assert (
        "--max-iters"
        in weft.report("eig", path, "--count", 5, "--max-iters", 1, status=3)["message"]
    )


def test_a_pencil_and_its_refusals(weft: Weft) -> None:
    stiffness, mass = np.diag([2.0, 6, -3]), np.diag([1.0, 2, 3])
    scipy.io.mmwrite("mass.mtx", mass)
    scipy.io.mmwrite("indefinite.mtx", stiffness)
    call = "eig", write_matrix(stiffness.tolist()), "--mass"
    np.testing.assert_allclose(weft.report(*call, "mass.mtx")["values"], [-1, 2, 3])
    shown = weft.run(*call, "mass.mtx", "--largest", "--count", 1).stdout
    assert shown.split()[-2:] == ["values", "3"]
    assert "B is not positive definite" in weft.refusal(*call, "indefinite.mtx")
    assert "the matrix has 3 rows" in weft.refusal(*call, "mass.mtx", "--count", 4)
    assert "overwrite the mass" in weft.refusal(*call, "mass.mtx", "-o", "mass.mtx", status=2)
    assert "A is not symmetric" in weft.refusal("eig", write_matrix([[1, 2], [0, 1]]))
