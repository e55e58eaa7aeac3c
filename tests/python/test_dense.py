"""Dense arrays as matrices."""

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import poisson


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, lambda a: a.view(np.matrix)])
@pytest.mark.parametrize(("given", "held"), [("f8", "f8"), ("f4", "f4"), ("i2", "f8"), ("?", "f8")])
def test_its_nonzeros_are_the_entries(convert, given, held, random):
    array = (random.integers(1, 9, (5, 7)) * (random.random((5, 7)) < 0.5)).astype(given)
    A = weft.Matrix(convert(array))
    assert (A.dtype, A.nnz) == (held, np.count_nonzero(array))
    assert_array_equal(A.to_scipy().toarray(), array)


def test_a_solve_has_the_entries_to_choose_by(random):
    array, x = random.normal(size=(80, 80)), random.normal(size=80)
    assert_allclose(weft.solve(array, array @ x).x, x, atol=1e-7)
    assert_allclose(weft.Inverse(array) @ (array @ x), x, atol=1e-7)


@pytest.mark.parametrize("source", [poisson(4), poisson(4).tocsc(), poisson(4).toarray()])
def test_new_values_may_be_zero_but_not_outside_the_pattern(source):
    A, new = weft.Matrix(source), np.triu(3 * poisson(4).toarray())
    A.update(new)
    with pytest.raises(weft.InvalidError, match=r"adds the entry \(0, 2\)"):
        A.update(np.ones((4, 4)))
    with pytest.raises(weft.InvalidError, match="shape"):
        A.update(np.eye(3))
    assert_array_equal(A.to_scipy().toarray(), new)


def test_other_arrays_are_refused():
    for array, words in [
        (np.ones(3), "two dimensions"),
        (np.eye(2).astype(str), "real"),
        (np.ma.masked_less(np.eye(2), 1), "masked"),
    ]:
        with pytest.raises(TypeError, match=words):
            weft.Matrix(array)
