"""Complex vectors and matrices, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import weft

RNG = np.random.default_rng(5)
Z, W = RNG.normal(size=(2, 40, 2)).view(complex)[..., 0]
R = RNG.normal(size=40)
DENSE = RNG.normal(size=(40, 40, 2)).view(complex)[..., 0] * (RNG.random((40, 40)) < 0.2)
S = scipy.sparse.csr_array(DENSE)


def close(got, expected):
    got = got.to_scipy().toarray() if isinstance(got, weft.Matrix) else np.asarray(got)
    assert got.dtype == expected.dtype
    np.testing.assert_allclose(got, expected, rtol=0, atol=300 * np.finfo(got.dtype).eps)


@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_expressions_have_the_values_and_types_of_numpy(dtype):
    def mixed(z, w, r):
        waves = np.exp(1j * r) * z.conj() - np.sqrt(w) / (2 + 1j) + z**2 + abs(w) * z.imag
        return waves / abs(z).sum() + (z == w) - w[::-1] * z.mean()

    arrays = Z.astype(dtype), W.astype(dtype), R.astype(Z.astype(dtype).real.dtype)
    close(mixed(*map(weft.asvector, arrays)), mixed(*arrays))


def test_reductions():
    z = weft.asvector(Z)
    got = [z @ W, np.vdot(z, W), z.norm(), z.var(), weft.cumsum(z)[7], weft.angle(z)[3]]
    expected = [Z @ W, np.vdot(Z, W), np.linalg.norm(Z), Z.var(), Z[:8].sum(), np.angle(Z[3])]
    np.testing.assert_allclose(list(map(complex, got)), expected, rtol=1e-13)


def test_parts_are_set_through_the_whole():
    z = weft.full(40, 1j)
    z.real = R
    z.imag = 2 * z.imag
    z[3] = 5 - 1j
    close(z, np.where(np.arange(40) == 3, 5 - 1j, R + 2j))
    with pytest.raises(weft.InvalidError, match="read-only"):
        z.real[:] = 0


def test_no_imaginary_part_is_dropped():
    z, real = weft.asvector(Z), weft.Matrix(S.real)
    for call in [
        lambda: z.astype(float),
        lambda: weft.asvector(Z, float),
        lambda: weft.zeros(40).__iadd__(z),
        lambda: weft.zeros(40).__setitem__(0, np.complex64(1j)),
        lambda: weft.Matrix(S, np.float64),
        lambda: real.update(S),
        lambda: real.update(S.data),
    ]:
        with pytest.raises(TypeError, match="imaginary"):
            call()
    for call in [z.max, z.argmin, lambda: z < 1, lambda: z % 2, lambda: np.floor(z)]:
        with pytest.raises(weft.InvalidError, match="complex"):
            call()


def test_a_function_of_the_user():
    turn = weft.Function(
        "weft_c128 turn(weft_c128 z, double by) { return weft_cmake(-z.im * by, z.re * by); }"
    )
    close(turn(Z, R), 1j * Z * R)


def test_dlpack_shares_both_ways():
    array, host = Z.astype(np.complex64), weft.Context("host")
    shared = weft.from_dlpack(array, context=host)
    shared *= 1j
    close(np.from_dlpack(shared), (1j * Z).astype(np.complex64))
    assert np.shares_memory(np.from_dlpack(shared), array)


def test_products_and_transposes():
    A, z = weft.Matrix(S), weft.asvector(Z)
    close(A @ R, S @ R)
    close(z @ A, Z @ S)
    close(A.H @ z, S.conj().T @ Z)
    close(A.rmatvec(Z), S.conj().T @ Z)
    close(A.conj() @ z, S.conj() @ Z)
    close(A.diagonal(), S.diagonal())
    real = weft.Matrix(S.real)
    close(real @ z, S.real @ Z)
    assert real.dtype == np.float64


def test_each_source_and_update(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", S, precision=17)
    arrays = weft.Matrix((S.data, S.indices, S.indptr), shape=S.shape)
    for A in [weft.Matrix(tmp_path / "a.mtx"), weft.Matrix(DENSE), arrays]:
        close(A, DENSE)
        A.update(1j * S.data)
        close(A, 1j * DENSE)
    single = weft.Matrix(S.astype(np.complex64))
    for new in [S, 1j * S.tocsc(), 2 * DENSE, S.real]:
        single.update(new)
        close(single @ Z, new.astype(np.complex64) @ Z)


def test_algebra():
    A, K = weft.Matrix(S), weft.Matrix(S.real)
    close(A.H @ A - K / 2j, DENSE.conj().T @ DENSE - DENSE.real / 2j)
    close(weft.algebra.add(K, A.conj(), 2, -1j), 2 * DENSE.real - 1j * DENSE.conj())
    close(weft.algebra.scale(A, R, W), R[:, None] * DENSE * W)
