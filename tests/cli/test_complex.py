"""Complex matrices and vectors in spmv, solve, info and algebra."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from program import Weft, read_vector, write_list, write_matrix

RNG = np.random.default_rng(1)
A = (RNG.normal(size=(30, 30)) + 1j * RNG.normal(size=(30, 30))) * (RNG.random((30, 30)) < 0.2)
X = RNG.normal(size=30) + 1j * RNG.normal(size=30)


def write_complex(a: np.ndarray) -> str:
    scipy.io.mmwrite("c.mtx", scipy.sparse.coo_matrix(a), precision=17)
    return "c.mtx"


@pytest.mark.parametrize(("kind", "word", "error"), [("f64", "c128", 1e-13), ("f32", "c64", 1e-5)])
def test_either_operand_of_a_product_may_be_complex(weft: Weft, kind, word, error) -> None:
    for name, a, x in [(write_complex(A), A, X.real), (write_matrix(A.real), A.real, X)]:
        report = weft.report("spmv", name, "--x", write_list(x), "--type", kind, "-o", "y.mtx")
        assert report["type"] == word
        assert report["norm"] == pytest.approx(np.linalg.norm(a @ x), error)
        np.testing.assert_allclose(read_vector("y.mtx"), a @ x, atol=error)


def test_channels_take_the_parts_in_turn(weft: Weft) -> None:
    report = weft.report("spmv", write_complex(A), "--layout", "channels", "--device", "host")
    assert report["norm"] == pytest.approx(np.linalg.norm(A.sum(1)))


def test_an_overflow_is_refused(weft: Weft) -> None:
    name = write_complex(np.full((2, 2), 3e38j))
    assert "overflows float" in weft.refusal("spmv", name, "--type", "f32")


def test_info_tells_the_symmetries_apart(weft: Weft) -> None:
    for a, expected in [
        (A, (False, False)),
        (A + A.T, (True, False)),
        (A + A.conj().T, (False, True)),
    ]:
        report = weft.report("info", write_complex(a))
        assert (report["symmetric"], report["hermitian"]) == expected
        assert report["diagonal_zeros"] == np.sum(a.diagonal() == 0)


def test_algebra_writes_a_complex_result(weft: Weft) -> None:
    weft.run("algebra", "add", write_complex(A), write_matrix(A.imag.T), "-o", "sum.mtx")
    np.testing.assert_array_equal(scipy.io.mmread("sum.mtx").toarray(), A + A.imag.T)


def test_solve_takes_a_complex_matrix_or_b(weft: Weft) -> None:
    strong = A + 9 * np.eye(30)
    for name, a in (write_complex(strong), strong), (write_matrix(strong.real), strong.real):
        assert weft.report("solve", name, "--rhs", write_list(a @ X), "-o", "x.mtx")["converged"]
        np.testing.assert_allclose(read_vector("x.mtx"), X, atol=1e-12)
