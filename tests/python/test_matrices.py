"""Matrices against SciPy's."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import counting, poisson


@pytest.fixture
def dense(random):
    return random.normal(size=(12, 8)) * (random.random((12, 8)) < 0.4)


@pytest.mark.parametrize("kind", ["matrix", "array"])
@pytest.mark.parametrize("form", "csr csc coo bsr dia dok lil".split())
def test_every_format(form, kind, dense):
    A = weft.Matrix(getattr(scipy.sparse, f"{form}_{kind}")(dense))
    assert (A.shape, A.dtype) == (dense.shape, "f8")
    assert_array_equal(A.to_scipy().toarray(), dense)


def test_types_duplicates_and_no_entries():
    twice = scipy.sparse.coo_array(([1, 2, 4], ([0, 1, 0], [1, 0, 1])))
    assert weft.Matrix(twice).to_scipy().toarray().tolist() == [[0, 5], [2, 0]]
    assert weft.Matrix(twice).nnz == 2
    assert weft.Matrix(twice.astype("f4")).dtype == weft.Matrix(twice, "f4").dtype == "f4"
    assert weft.Matrix(scipy.sparse.csr_array((3, 2))).to_scipy().shape == (3, 2)


def test_files_and_generators(dense, tmp_path):
    path = tmp_path / "a b.mtx"
    scipy.io.mmwrite(path, scipy.sparse.coo_matrix(dense), precision=17)
    assert_array_equal(weft.Matrix(path).to_scipy().toarray(), dense)
    scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.csc_matrix(dense))
    scipy.io.savemat(tmp_path / "a.mat", {"K": dense, "M": 2 * dense})
    for name in ("a.npz", "a.mat:K"):
        assert_array_equal(weft.Matrix(tmp_path / name).to_scipy().toarray(), dense)
    assert weft.Matrix("poisson7:3").nnz == 27 + 2 * 3 * 18
    with pytest.raises(OSError, match="absent.mtx"):
        weft.Matrix(tmp_path / "absent.mtx")


def test_products(dense, random):
    A = weft.Matrix(scipy.sparse.csr_array(dense))
    x, y, block = random.normal(size=8), random.normal(size=12), random.normal(size=(8, 3))
    assert isinstance(A @ weft.asvector(x), weft.Vector) and isinstance(A @ x, np.ndarray)
    for result, expected in [
        (A @ weft.asvector(x), dense @ x),
        (A @ block, dense @ block),
        (A.T @ y, dense.T @ y),
        (y @ A, y @ dense),
        (weft.asvector(y) @ A, y @ dense),
        (A.diagonal(), dense.diagonal()),
    ]:
        assert_allclose(result, expected, atol=1e-14)


def test_a_residual_is_one_kernel(context, random):
    S, (a, c) = poisson(200), random.normal(size=(2, 200))
    A, x, b = weft.Matrix(S), weft.asvector(a), weft.asvector(c)
    with counting(context) as grown:
        norm = float((b - A @ x).norm())
    assert grown.launches == 1
    assert norm == pytest.approx(np.linalg.norm(c - S @ a), 1e-13)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_new_values_come_in_the_order_of_the_sources_data(form, dense, random):
    S = scipy.sparse.csr_array(dense).asformat(form)
    A = weft.Matrix(S)
    for convert in (np.asarray, weft.asvector):
        S.data = random.normal(size=S.nnz)
        A.update(convert(S.data))
        assert_array_equal(A.to_scipy().toarray(), S.toarray())


def shuffled(dense, form, random, duplicates):
    """The same matrix, with its entries out of order and perhaps in halves."""
    row, col = (np.tile(indices, 1 + duplicates) for indices in dense.nonzero())
    order = random.permutation(row.size)
    if form != "coo":
        order = order[np.argsort((row if form == "csr" else col)[order], kind="stable")]
    row, col = row[order], col[order]
    data = dense[row, col] / (1 + duplicates)
    if form == "coo":
        return scipy.sparse.coo_matrix((data, (row, col)), dense.shape)
    major, minor, count = (row, col, len(dense)) if form == "csr" else (col, row, len(dense.T))
    starts = np.searchsorted(major, np.arange(count + 1))
    return getattr(scipy.sparse, f"{form}_matrix")((data, minor, starts), dense.shape)


@pytest.mark.parametrize("duplicates", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_new_values_come_from_a_matrix_in_any_format_and_order(form, duplicates, dense, random):
    source = shuffled(dense, form, random, duplicates)
    A, plain = weft.Matrix(source), scipy.sparse.csr_array(dense)
    news = [shuffled(dense, f, random, d) for f in ("csr", "csc", "coo") for d in (False, True)]
    news += [source, plain.tobsr((1, 1)), *map(plain.asformat, ["csr", "dia", "dok", "lil"])]
    for factor, new in enumerate(news, 2):
        A.update(factor * new)
        assert_array_equal(A.to_scipy().toarray(), factor * dense)
    A.update(weft.Matrix(plain))
    assert_array_equal(A.to_scipy().toarray(), dense)


def test_a_generated_matrix_takes_a_matrix():
    A = weft.Matrix("poisson7:2")
    new = scipy.sparse.diags(np.arange(1.0, 9)) @ A.to_scipy()
    A.update(new.tocsc())
    assert_array_equal(A.to_scipy().toarray(), new.toarray())


@pytest.mark.parametrize("duplicates", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_bare_values_are_refused_once_scipy_has_reordered_them(form, duplicates, dense, random):
    S = shuffled(dense, form, random, duplicates)
    A = weft.Matrix(S)
    A.update(2 * S.data)
    (S if form == "coo" or duplicates else S.T).sum_duplicates()  # the transpose shares the arrays
    for values in (S.data, weft.asvector(S.data)):
        with pytest.raises(ValueError, match="reordered"):
            A.update(values)
    assert_array_equal(A.to_scipy().toarray(), 2 * dense)
    A.update(S)
    assert_array_equal(A.to_scipy().toarray(), dense)


@pytest.mark.parametrize("sorted_first", [False, True])
@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_bare_values_are_refused_after_a_matrix_that_scipy_may_sort(
    form, sorted_first, dense, random
):
    source = shuffled(dense, form, random, duplicates=False)
    A, later = weft.Matrix(source), source.copy()
    later.data *= 2
    if sorted_first:
        later.sum_duplicates()
    A.update(later)
    A.update(source)
    later.sum_duplicates()
    with pytest.raises(ValueError, match="ambiguous"):
        A.update(later.data)
    assert_array_equal(A.to_scipy().toarray(), dense)


def test_bare_values_follow_sorted_matrices_of_one_order(dense):
    S = scipy.sparse.csr_array(dense)
    A = weft.Matrix(S)
    A.update(2 * S)
    with pytest.raises(ValueError, match="shape"):
        A.update(S.T)
    A.update(3 * S.data)
    assert_array_equal(A.to_scipy().toarray(), 3 * dense)
    A.update(S.tocsc())
    with pytest.raises(ValueError, match="ambiguous"):
        A.update(S.tocsc().data)


def test_a_float32_matrix_times_float64_is_float64(dense, random):
    S, x = scipy.sparse.csr_array(dense.astype("f4")), 1e-60 * random.normal(size=8)
    A = weft.Matrix(S)
    assert (A @ x.astype("f4")).dtype == "f4"
    for factor in (1, 2):
        exact = factor * S.toarray().astype("f8")
        for result in (A @ x, A @ weft.asvector(x), (A @ x[:, None])[:, 0]):
            assert_allclose(result, exact @ x, atol=1e-74)
        assert_allclose((exact @ x) @ A, exact @ x @ exact, atol=1e-72)
        A.update(2 * S)


def test_stored_floats_solve_in_float64(random):
    S = scipy.sparse.csr_array(poisson(6)) / 3
    A = weft.Matrix(S, stores_float=True)
    x = random.standard_normal(S.shape[0])
    for factor in (1, 7):
        rounded = (factor * S).astype("f4").astype("f8")
        assert_array_equal(A.to_scipy().toarray(), rounded.toarray())
        assert_allclose(A @ x, rounded @ x, rtol=0, atol=1e-13)
        assert_allclose(weft.solve(A, rounded @ x, rtol=1e-13).x, x, rtol=0, atol=1e-10)
        A.update(7 * S)


def test_new_values_are_not_cut_to_float32():
    source = scipy.sparse.identity(2, "f4", "csr")
    wide, narrow = weft.Matrix(source, "f8"), weft.Matrix(source)
    wide.update([0.1, 1e-60])
    assert list(wide.diagonal()) == [0.1, 1e-60]
    for values in ([1, 1e-60], weft.asvector([1e60, 1]), 1e60 * source.astype("f8")):
        with pytest.raises(ValueError, match="does not fit"):
            narrow.update(values)
    assert list(narrow.diagonal()) == [1, 1]
    with pytest.raises(ValueError, match="float"):
        weft.Matrix(source.astype("f8"), "f4").update([1, 1e-60])


def test_scipys_solvers_take_a_matrix(random):
    S, b = poisson(200), random.normal(size=200)
    A = weft.Matrix(S)
    exact = np.linalg.solve(S.toarray(), b)
    for method in (scipy.sparse.linalg.cg, scipy.sparse.linalg.bicg):
        x, status = method(A, b, atol=0)
        assert status == 0
        assert_allclose(x, exact, atol=1e-3)
    operator = scipy.sparse.linalg.aslinearoperator(A)
    assert_allclose((2 * operator.H) @ b[:, None], 2 * S.T @ b[:, None], atol=1e-13)


def damaged(**arrays):
    matrix = scipy.sparse.identity(3, format="csr")
    vars(matrix).update({name: np.array(values) for name, values in arrays.items()})
    return matrix


@pytest.mark.parametrize(
    "mistake, error, words",
    [
        (lambda A: A @ np.ones(4), ValueError, "shape"),
        (lambda A: A @ weft.zeros(4), ValueError, "4"),
        (lambda A: A @ np.array(["a"] * 3), TypeError, "real"),
        (lambda A: A.update([1, 2]), ValueError, "3 values"),
        (lambda A: A.update(weft.zeros(2)), ValueError, "3 values"),
        (lambda A: A.update(damaged() * 1j), TypeError, "real"),
        (lambda A: A.update(damaged(indices=[0, 0, 2])), ValueError, r"adds the entry \(1, 0\)"),
        (
            lambda A: A.update(scipy.sparse.diags([1.0, 0, 1])),
            ValueError,
            r"lacks the entry \(1, 1",
        ),
        (lambda A: A.update(damaged(indices=[0, 1, 3])), ValueError, "column"),
        (lambda A: A.update(scipy.sparse.eye(3, 4)), ValueError, "shape"),
        (lambda A: A.update(np.ma.masked_less([1, 2, 3], 2)), TypeError, "masked"),
        (lambda A: A @ np.ma.masked_less([1, 2, 3], 2), TypeError, "masked"),
        (lambda A: weft.Matrix({}), TypeError, "sparse matrix or an array"),
        (lambda A: weft.Matrix(damaged() * 1j, float), TypeError, "real"),
        (lambda A: weft.Matrix(damaged(), "i4"), ValueError, "double or float"),
        (lambda A: weft.Matrix(damaged(), layout="best"), ValueError, "best"),
        (lambda A: weft.Matrix(damaged(indices=[0, 1, 3])), ValueError, "column"),
        (lambda A: weft.Matrix(damaged(indptr=[0, 3])), ValueError, "disagree"),
        (lambda A: weft.Matrix(damaged(data=[1.0])), ValueError, "disagree"),
        (lambda A: weft.Matrix(damaged(indptr=[0, 1, 2, 9])), ValueError, "9"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(mistake, error, words):
    A = weft.Matrix(damaged())
    with pytest.raises(error, match=words):
        mistake(A)
    assert_array_equal(A.to_scipy().toarray(), np.eye(3))
