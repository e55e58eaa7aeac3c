"""The matrices and arrays of CuPy and PyTorch, given to weft as they are.

With --device cuda they are on the GPU. On host, PyTorch's are on the CPU, and a mock of CuPy runs too.
"""

import sys
from contextlib import contextmanager, nullcontext

import mock_cupy
import numpy as np
import pytest
import scipy.sparse
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import poisson
from weft import _base, _libraries

pytestmark = pytest.mark.filterwarnings("ignore")

SIZE = 60
S = scipy.sparse.csr_matrix(poisson(SIZE) + scipy.sparse.eye(SIZE, k=2) / 4)  # unsymmetric
X = np.linspace(1, 2, SIZE)
B = S @ X


class CuPy:
    def __init__(self, context):
        if not context.device.startswith("cuda"):
            pytest.skip("CuPy needs --device cuda")
        self.cupy = pytest.importorskip("cupy")
        self.sparse = pytest.importorskip("cupyx.scipy.sparse")
        self.linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")
        self.many = 1 << 24

    def array(self, values):
        return self.cupy.asarray(values)

    def zeros(self, size):
        return self.cupy.zeros(size)

    def read(self, array):
        assert isinstance(array, self.cupy.ndarray)
        return array.get()

    def matrix(self, source, index="i4", values=None):
        """The constructors may narrow indices and copy views, so the arrays are set afterwards."""
        names = ("row", "col") if source.format == "coo" else ("indices", "indptr")
        data = self.array(source.data) if values is None else values
        pair = tuple(self.array(getattr(source, name)) for name in names)
        arrays = (data, pair) if source.format == "coo" else (data, *pair)
        made = getattr(self.sparse, f"{source.format}_matrix")(arrays, shape=source.shape)
        made.data = data
        for name in names:
            setattr(made, name, self.array(getattr(source, name).astype(index)))
        return made

    def other_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)


class MockCuPy(CuPy):
    def __init__(self, context):
        self.cupy, self.sparse, self.linalg = mock_cupy.MODULES.values()
        self.many = 1000


class PyTorch:
    def __init__(self, context):
        self.torch = pytest.importorskip("torch")
        self.on_gpu = context.device.startswith("cuda")
        if self.on_gpu and not self.torch.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")
        if not self.on_gpu and context.device != "host":
            pytest.skip(f"PyTorch cannot use {context.device}")
        self.place, self.many = (context.device, 1 << 24) if self.on_gpu else ("cpu", 1000)

    def array(self, values):
        return self.torch.tensor(values, device=self.place)

    def zeros(self, size):
        return self.torch.zeros(size, dtype=self.torch.float64, device=self.place)

    def read(self, array):
        assert isinstance(array, self.torch.Tensor) and str(array.device) == self.place
        return array.cpu().numpy()

    def matrix(self, source, index="i4", values=None):
        data = self.array(source.data) if values is None else values
        if source.format == "coo":  # which has only int64
            indices = self.array(np.array([source.row, source.col], "i8"))
            return self.torch.sparse_coo_tensor(indices, data, source.shape)
        pair = (self.array(a.astype(index)) for a in (source.indptr, source.indices))
        return getattr(self.torch, f"sparse_{source.format}_tensor")(*pair, data, source.shape)

    def other_stream(self):
        cuda = self.torch.cuda
        return cuda.stream(cuda.Stream()) if self.on_gpu else nullcontext()


@pytest.fixture(params=[CuPy, MockCuPy, PyTorch])
def other(request, context, monkeypatch):
    if request.param is MockCuPy:
        if context.device != "host":
            pytest.skip("the mock runs on host")
        monkeypatch.setattr(context, "device", mock_cupy.DEVICE)
        for name, module in mock_cupy.MODULES.items():
            monkeypatch.setitem(sys.modules, name, module)
    return request.param(context)


def only(*kinds):
    return pytest.mark.parametrize("other", kinds, indirect=True)


@contextmanager
def off_the_host():
    """Each way by which the package takes an array through the host fails."""
    with pytest.MonkeyPatch.context() as patch:
        for owner, name in [
            *((kind, "to_host") for kind in (_libraries.CuPy, _libraries.PyTorch)),
            *((kind, "from_host") for kind in (_libraries.CuPy, _libraries.PyTorch)),
            (_base.VectorBase, "_download"),
            (_base.VectorBase, "_upload"),
        ]:
            patch.setattr(owner, name, lambda *_, name=name: pytest.fail(f"{name} was called"))
        yield


def dense_of(A):
    return A.to_scipy().toarray()


def reversed_rows(source):
    """The same CSR matrix, with each row's entries from right to left."""
    order = np.lexsort((-source.indices, source.tocoo().row))
    return scipy.sparse.csr_matrix((source.data[order], source.indices[order], source.indptr))


@pytest.mark.parametrize("index", ["i4", "i8"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_each_format_goes_in_and_takes_new_values(other, form, index, context):
    source = S[:50].asformat(form)
    with off_the_host():
        A = weft.Matrix(other.matrix(source, index))
    assert A.context is context and (A.shape, A.dtype) == ((50, SIZE), "f8")
    assert_array_equal(dense_of(A), source.toarray())
    for factor, new in [(3, other.array(3 * source.data)), (2, other.matrix(2 * source, index))]:
        with off_the_host():
            A.update(new)
        assert_array_equal(dense_of(A), factor * source.toarray())


@pytest.mark.parametrize(("dtype", "error"), [("f8", 1e-6), ("f4", 1e-2)])
def test_a_solve_gives_the_kind_of_array_that_b_is(other, dtype, error):
    A, b = other.matrix(S.astype(dtype)), other.array(B.astype(dtype))
    start = other.array(np.ones((SIZE, 1), dtype))
    with off_the_host():
        x = weft.solve(A, b, start).x
    assert other.read(x).dtype == dtype
    assert_allclose(other.read(x), X, rtol=error)
    assert_array_equal(other.read(start), 1)
    assert_array_equal(other.read(b), B.astype(dtype))


def test_a_block_stays_on_the_device(other):
    A, b = other.matrix(S), other.array(np.outer(B, [1, -2]))
    assert_allclose(other.read(weft.solve(A, b).x), np.outer(X, [1, -2]), rtol=1e-6)


def test_kinds_and_devices_mix(other):
    x = weft.solve(other.matrix(S), B).x
    assert isinstance(x, np.ndarray)
    assert_allclose(x, X, rtol=1e-6)
    assert_allclose(other.read(weft.solve(S, other.array(B)).x), X, rtol=1e-6)
    with weft.Context("host") as host:
        x = weft.solve(other.matrix(S.tocsc()), other.array(B), context=host).x
    assert_allclose(other.read(x), X, rtol=1e-6)


def test_a_failed_solve_gives_that_kind_too(other):
    with pytest.raises(weft.NotConvergedError) as caught:
        weft.solve(other.matrix(S), other.array(B), method="bicgstab", maxiter=1)
    x = other.read(caught.value.result.x)
    assert_allclose(np.linalg.norm(B - S @ x) / np.linalg.norm(B), caught.value.result.residual)


def test_a_dense_array_is_a_matrix(other):
    with off_the_host():
        A = weft.Matrix(other.array(S.T.toarray()).T)
        A.update(other.array(2 * S.toarray()))
    assert A.nnz == S.nnz
    assert_array_equal(dense_of(A), 2 * S.toarray())
    A.update(other.array(np.eye(SIZE)))
    assert_array_equal(dense_of(A), np.eye(SIZE))


def test_products_and_vectors(other):
    A, block = weft.Matrix(S), np.array([X, X**2]).T.copy()
    M, columns = weft.BuiltinPreconditioner(A, "jacobi"), other.array(block)
    with off_the_host():
        products = A @ columns[:, 0], A @ columns, M @ columns[:, 0]
        vector = weft.asvector(columns[:, 1])
    for product, expected in zip(products, (B, S @ block, X / S.diagonal())):
        assert_allclose(other.read(product), expected, rtol=1e-13)
    columns += 1
    assert_array_equal(vector.numpy(), X**2)


def test_new_values_in_another_order_or_from_scipy(other):
    A = weft.Matrix(other.matrix(S.tocsc()))
    for factor, new in [(2, other.matrix(2 * S)), (3, 3 * S), (4, other.matrix(4 * S.tocoo()))]:
        A.update(new)
        assert_array_equal(dense_of(A), factor * S.toarray())
    with pytest.raises(weft.InvalidError, match=r"lacks the entry \(0, 2\)"):
        A.update(other.matrix(poisson(SIZE).tocsc()))
    assert_array_equal(dense_of(A), 4 * S.toarray())


def test_duplicates_add_and_a_matrix_may_be_empty(other):
    twice = scipy.sparse.coo_matrix(([1.0, 2.0, 4.0], ([1, 0, 1], [0, 1, 0])), (2, 2))
    assert dense_of(weft.Matrix(other.matrix(twice))).tolist() == [[0, 2], [5, 0]]
    assert weft.Matrix(other.matrix(scipy.sparse.csr_matrix((2, 3)))).nnz == 0


def test_a_preconditioner_in_the_others_terms(other):
    inverse = other.matrix(scipy.sparse.csr_matrix(np.linalg.inv(S.toarray())))
    A, b = other.matrix(S), other.array(B)
    with off_the_host():
        result = weft.solve(A, b, method="bicgstab", preconditioner=inverse)
    assert result.iterations == 1
    assert_allclose(other.read(result.x), X, rtol=1e-10)


@pytest.mark.parametrize("on_default_stream", [True, False])
def test_weft_comes_between_the_work_before_and_after(other, on_default_stream):
    """Slow work on a long array makes both A and b, and spoils them as soon as weft returns."""
    identity = scipy.sparse.eye(SIZE, format="csr")
    with nullcontext() if on_default_stream else other.other_stream():
        array = other.zeros(other.many)
        source = other.matrix(identity, values=array[:SIZE])

        def count_up():
            nonlocal array
            for _ in range(50):
                array += 1

        count_up()
        A = weft.Matrix(source)
        count_up()
        first = weft.solve(A, array[-SIZE:]).x
        count_up()
        A.update(array[:SIZE])
        count_up()
        second = A @ array[-SIZE:]
        count_up()
        assert_allclose(other.read(first), 100 / 50)
        assert_array_equal(other.read(second), 150 * 200)


def test_the_calls_with_scipys_signatures(other):
    A, b, seen = other.matrix(S), other.array(B), []
    with off_the_host():
        x, info = weft.scipy.bicgstab(A, b, rtol=1e-10, callback=seen.append)
    assert info == 0
    for found in x, seen[-1]:
        assert_allclose(other.read(found), X, rtol=1e-8)
    x, _ = weft.scipy.bicgstab(other.matrix((1 + 0.1j) * S), b, rtol=1e-10)
    assert_allclose(other.read(x), X / (1 + 0.1j), rtol=1e-8)


def test_spsolve(other):
    x = weft.scipy.spsolve(other.matrix(S), other.array(np.array([B, 2 * B]).T.copy()))
    assert_allclose(other.read(x), np.array([X, 2 * X]).T, rtol=1e-12)


def test_mistakes_are_named(other):
    A = other.matrix(S)
    for error, words, mistake in [
        (TypeError, "real", lambda: weft.asvector(other.array(1j * B), float)),
        (TypeError, "real", lambda: weft.Matrix(other.matrix(1j * S), float)),
        (TypeError, "dense", lambda: weft.solve(A, A)),
        (TypeError, "two dimensions", lambda: weft.Matrix(other.array(B))),
        (weft.InvalidError, "must have shape", lambda: weft.solve(A, other.array(B[1:]))),
        (weft.InvalidError, "values", lambda: weft.Matrix(A).update(other.array(B))),
    ]:
        with pytest.raises(error, match=words):
            mistake()


@only(CuPy, MockCuPy)
def test_bare_values_are_refused_once_cupy_has_reordered_them(other):
    source = other.matrix(reversed_rows(S))
    A = weft.Matrix(source)
    A.update(source.data)
    source.sort_indices()
    with pytest.raises(weft.InvalidError, match="reordered"):
        A.update(source.data)
    A.update(source)
    assert_array_equal(dense_of(A), S.toarray())


@only(CuPy, MockCuPy)
def test_cupys_linear_operator(other):
    diagonal, b = other.array(S.diagonal()), other.array(B)
    D = other.linalg.LinearOperator(S.shape, matvec=lambda x: diagonal * x, dtype=np.dtype("f8"))
    with off_the_host():
        x = weft.solve(D, b, method="cg").x
    assert_allclose(other.read(x), B / S.diagonal(), rtol=1e-6)


@only(PyTorch)
def test_gradients_are_not_dropped_unnoticed(other):
    b = other.array(B).requires_grad_()
    with pytest.raises(TypeError, match="gradients"):
        weft.solve(S, b)
    with other.torch.no_grad():
        assert_allclose(other.read(weft.solve(S, b).x), X, rtol=1e-6)


@only(PyTorch)
def test_a_pending_negation_is_not_lost(other):
    b = other.array(B)
    negated = other.torch.complex(b, b).conj().imag
    assert_array_equal(weft.from_dlpack(negated), -B)


@only(PyTorch)
def test_tensors_in_blocks_in_half_precision_and_on_the_cpu(other):
    torch = other.torch
    blocks = other.matrix(S.tobsr((2, 2)))
    assert_array_equal(dense_of(weft.Matrix(blocks)), S.toarray())
    half = weft.asvector(other.array(np.arange(4.0)).to(torch.bfloat16))
    assert half.dtype == "f4" and list(half) == [0, 1, 2, 3]
    x = weft.solve(other.matrix(S).cpu(), torch.tensor(B)).x
    assert_allclose(x.numpy(), X, rtol=1e-6)
