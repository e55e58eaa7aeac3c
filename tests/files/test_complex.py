"""Complex values in each form."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from reading import A, B, matrix, numbers, refusal, same, saved, vector
from test_boeing import small
from test_petsc import view

RNG = np.random.default_rng(3)
SQUARE = (RNG.normal(size=(9, 9)) + 1j * RNG.normal(size=(9, 9))) * (RNG.random((9, 9)) < 0.5)
SQUARE[0, 1] = 2j
WIDE = np.hstack([SQUARE, SQUARE[:, :3]])
Z = B + 1j * B[::-1]
LINE = scipy.sparse.diags([-1.0, 4, -1], [-1, 0, 1], (9, 9), format="csr")


def check_matrix(path, expected):
    for way in ["complex-matrix", "complex-scan"]:
        shape, values = numbers(way, path)
        row, col, re, im = values.reshape(-1, 4).T
        got = scipy.sparse.coo_matrix((re + 1j * im, (row.astype(int), col.astype(int))), shape)
        np.testing.assert_array_equal(got.toarray(), expected)


def check_vector(path, expected):
    np.testing.assert_array_equal(numbers("complex-vector", path)[1].view(complex), expected)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_matrix])
@pytest.mark.parametrize(
    ("symmetry", "a"),
    [
        ("general", WIDE),
        ("symmetric", SQUARE + SQUARE.T),
        ("skew-symmetric", SQUARE - SQUARE.T),
        ("hermitian", SQUARE + SQUARE.conj().T),
    ],
)
def test_matrix_market(form, symmetry, a):
    if form is np.array and symmetry == "skew-symmetric":  # SciPy may write a diagonal too
        lower = (f"{z.real:.17g} {z.imag:.17g}\n" for z in a.T[np.triu_indices(9, 1)])
        saved("%%MatrixMarket matrix array complex skew-symmetric\n9 9\n" + "".join(lower), "a.mtx")
    else:
        scipy.io.mmwrite("a.mtx", form(a), symmetry=symmetry, precision=17)
    check_matrix("a.mtx", a)
    assert "line 1: complex values" in refusal("matrix", "a.mtx")


def test_vectors_and_faults_of_matrix_market():
    for form in [np.array, scipy.sparse.coo_matrix]:
        scipy.io.mmwrite("b.mtx", form(Z[:, None]), precision=17)
        check_vector("b.mtx", Z)
    banner = "%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n"
    check_matrix(saved(banner + "1 1 4 1e-17\n1 2 1 2\n"), [[4, 1 + 2j], [1 - 2j, 0]])
    for text, cause in [
        (banner + "1 1 4 1\n2 1 1 2\n", "line 3: a Hermitian matrix has a real diagonal"),
        (banner + "1 1 4 0\n2 1 1\n", "line 4: the entry lacks its imaginary part"),
        (banner + "1 2 0 1\n2 1 0 -1\n", "lists both"),
        ("%%MatrixMarket matrix array complex hermitian\n2 2\n1 0\n2 1\n3 1\n", "real diagonal"),
    ]:
        for way in ["complex-matrix", "complex-scan"]:
            assert cause in refusal(way, saved(text))


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipy(form):
    scipy.sparse.save_npz("a.npz", scipy.sparse.coo_matrix(WIDE).asformat(form))
    check_matrix("a.npz", WIDE)


def test_numpy():
    for a in [WIDE, np.asfortranarray(WIDE), WIDE.astype(">c8")]:
        np.save("a.npy", a)
        check_matrix("a.npy", a)
    np.savez_compressed("system.npz", a=SQUARE, b=Z)
    check_matrix("system.npz", SQUARE)
    check_vector("system.npz", Z)
    assert "complex values" in refusal("points", "system.npz:b")


@pytest.mark.parametrize("how", [{}, {"do_compression": True}, {"format": "4"}])
def test_matlab(how):
    parts = {"s": scipy.sparse.csc_matrix(WIDE), "d": WIDE.astype(np.complex64), "b": Z}
    scipy.io.savemat("a.mat", parts, **how)
    check_matrix("a.mat:s", WIDE)
    check_matrix("a.mat:d", parts["d"])
    check_vector("a.mat", Z)
    scipy.io.savemat("a.mat", parts, format="4")
    check_matrix("a.mat:s", WIDE)
    check_matrix("a.mat:d", parts["d"])


def test_boeing():
    lines = "1 3 4\n1 2 2\n4.0 0.0 -1.0\n2.0 5.0 0.0\n"
    check_matrix(small("CUA", lines), [[4, 0], [-1 + 2j, 5]])
    check_matrix(small("csa", lines), [[4, -1 + 2j], [-1 + 2j, 5]])
    check_matrix(small("CHA", lines), [[4, -1 - 2j], [-1 + 2j, 5]])
    header = "title\n6 1 1 2 2\nCUA 2 2 3 0\n(3I2) (3I2) (3F5.1) (3F5.1)\nF 1 0\n"
    check_vector(saved(header + lines + "1.0 2.0 3.0\n4.0\n"), [1 + 2j, 3 + 4j])


def test_text():
    np.savetxt("b.txt", Z)
    check_vector("b.txt", Z)
    assert "complex values" in refusal("vector", "b.txt")
    expected = [1.5 - 100j, 2, 3e-5j, -1e3 - 2j]
    check_vector(saved("1.5-100i\n2+0i\n0+3e-05i\n-1e+03+-2i\n"), expected)
    check_vector(saved(",0\n0,(1.5-100j)\n1,(2+0j)\n2,3e-05j\n3,(-1000-2j)\n"), expected)
    check_vector(saved("1.5-100i,2,3e-5i,-1000-2i\n"), expected)
    check_matrix(saved("i,j,value\n1,1,2\n2,1,(1+2j)\n2,2,5\n"), [[2, 0], [1 + 2j, 5]])


@pytest.mark.parametrize("scalar", [">c8", ">c16"])
def test_petsc(scalar):
    a, z = WIDE.astype(scalar), Z.astype(scalar)
    saved(view(scipy.sparse.csr_matrix(a.astype(complex)), z, scalar=scalar))
    check_matrix("file", a)
    check_vector("file", z)
    assert "complex values" in refusal("matrix", "file")
    upper = scipy.sparse.triu(LINE + 2j * scipy.sparse.eye(9, k=1), format="csr")
    saved(view(upper, scalar=scalar))
    check_matrix("file:complex,hermitian", (upper + scipy.sparse.triu(upper, 1).conj().T).toarray())


@pytest.mark.parametrize("shift", [0, 0.5j, 2j, 0.3 + 0.01j, 1j / 3])
@pytest.mark.parametrize("scale", [1, 1 / 3, 1e4])
def test_complex_floats_of_petsc_never_pass_for_doubles(shift, scale):
    a = (scale * (LINE + shift * scipy.sparse.eye(9))).astype(np.complex64)
    assert "complex" in refusal("matrix", saved(view(a, scalar=">c8")))
    check_matrix("file:complex", a.toarray())


@pytest.mark.parametrize("unit", [1, 1j, 1 + 1j, np.exp(0.3j)])
def test_nor_do_a_few_of_them(unit):
    few = [[1], [3], [0.5], [10], [0.1], [np.pi], [2, -1], [4, -1], [1, 2, 3], [-37, 53, 58]]
    for values in [*few, np.arange(100)]:
        z = (unit * np.resize(values, 200)).astype(np.complex64)
        assert "complex" in refusal("vector", saved(view(z, scalar=">c8")))
    check_vector("file:complex", z)


def test_doubles_that_are_round_floats_need_a_word():
    assert "FILE:real or FILE:complex" in refusal("matrix", saved(view(LINE / 128)))
    same(matrix("file:real"), LINE / 128)


def test_doubles_of_petsc_stay_doubles():
    noise = RNG.normal(size=(40, 12))
    usual = [np.arange(3e4), 2.0 ** np.arange(-20, 20), 0.1 * np.arange(50), np.full(5, 0.01)]
    usual += [np.ones(5), np.zeros(5), np.full(5, 2.0), np.array([2.0, -1])]
    for b in [*usual, *noise, *noise.astype(np.float32), np.round(1e6 * noise[0])]:
        same(vector(saved(view(b.astype(float)))), b)
    for scale in [1, 1 / 3, 0.01, 100, 1e4, 1e30]:
        same(matrix(saved(view(scale * LINE))), scale * LINE)
    saved(view(A))
    same(matrix("file:real"), A)


def test_quadruples_of_petsc_are_refused():
    for values in [LINE.data, B]:
        bits = values.view(np.uint64).astype(object)
        quads = [b >> 63 << 127 | (b % 2**63 + (15360 << 52)) << 60 for b in bits]
        data = view(values)[:8] + b"".join(q.to_bytes(16, "big") for q in quads)
        assert "quadruple" in refusal("complex-vector", saved(data))
