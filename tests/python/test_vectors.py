"""Vectors against NumPy. A test makes all its results before it reads one, to compile little."""

import copy
import operator
import pickle

import numpy as np
import pytest
import scipy.special
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import counting

DTYPES = "f8 f4 i1 i2 i4 i8 u1 u2 u4 u8 ?".split()


def agree(formulas, *arrays, rtol=0.0):
    """Each formula gives the same type and values on vectors as on arrays."""
    vectors = [weft.asvector(array) for array in arrays]
    results = [formula(*vectors) for formula in formulas]
    for number, (formula, result) in enumerate(zip(formulas, results)):
        expected = formula(*arrays)
        assert isinstance(result, weft.Vector), number
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape), number
        if rtol:
            assert_allclose(result.numpy(), expected, rtol, err_msg=str(number))
        else:
            assert_array_equal(result.numpy(), expected, str(number))


@pytest.mark.parametrize("dtype", DTYPES)
def test_elements_come_back_as_they_went(dtype, random):
    array = random.integers(0, 100, 9).astype(dtype)
    for given in (
        array,
        array[::-2],
        array[:0],
        array[0],
        array.astype(array.dtype.newbyteorder()),
    ):
        back = np.asarray(weft.asvector(given))
        assert (back.dtype, back.shape) == (array.dtype, given.shape)
        assert_array_equal(back, given)


def test_operators_on_floats(random):
    a, b = random.uniform(-9, 9, (2, 100))
    b[:10] = a[:10]
    names = "add sub mul truediv floordiv mod lt le gt ge eq ne".split()
    formulas = [
        lambda a, b: 2 - a / 3 + 1.5 / -b * np.float64(2),
        lambda a, b: abs(+a) ** 2 + 7 % b + a % -2,
        lambda a, b: (a > 0) & ~(b > 0) | (a > 5),
        lambda a, b: (a > 0) * b,
        lambda a, b: np.minimum(a, 1) + np.maximum(a, b) + np.fmod(a, b) + np.floor(a) - np.ceil(b),
        lambda a, b: np.arange(100.0) - a,
        lambda a, b: np.isfinite(a * np.inf),
    ]
    agree([getattr(operator, name) for name in names] + formulas, a, b)


def test_operators_on_integers_promote_and_round_as_numpys(random):
    a = random.integers(-100, 100, 100).astype("i4")
    b = random.choice([-7, -2, -1, 1, 3, 50], 100).astype("i1")
    formulas = [
        lambda a, b: a * 0.5,
        lambda a, b: b * b + 1,
        lambda a, b: a ** np.int32(2),
        lambda a, b: a // -3 + 17 % b,
        lambda a, b: a.astype("f4") * b,
        lambda a, b: a.astype(bool),
        lambda a, b: a.astype("u8") // 3 + (2**63 + 1),
    ]
    agree([operator.add, operator.truediv, operator.floordiv, operator.mod, *formulas], a, b)


def test_floor_division_by_zero():
    whole = weft.asvector([1, -1, 0])
    real, quotient, remainder = weft.asvector([1.0, -1.0, 0.0]) // 0, whole // 0, whole % 0
    assert_array_equal(real, [np.inf, -np.inf, np.nan])
    assert list(quotient) == list(remainder) == [0, 0, 0]


def test_floor_division_and_remainders_of_awkward_floats():
    values = np.float32([0, 0.1, 1, 2, 4, 2**23 + 1, 2**24 - 1, 3e38, np.inf, np.nan])
    a, b = (grid.ravel() for grid in np.meshgrid(*[np.r_[values, -values]] * 2))
    x, y = weft.asvector(a), weft.asvector(b)
    with np.errstate(all="ignore"):
        for result, expected in [(x // y, a // b), (x % y, a % b)]:
            assert list(map(str, result)) == list(map(str, expected))  # tells -0 from 0


def test_a_scalar_of_integers_is_not_cut_to_the_vectors_type():
    x = weft.asvector(np.ones(256, "u1"))
    below, moved = x < x.sum(), x + weft.asvector(-1000)
    assert (set(below), set(moved)) == ({True}, {-999})
    moved[below] = x.sum()
    assert set(moved) == {256}


def test_maths(random):
    a, b = random.uniform(0.1, 1.4, (2, 100))
    unary = [np.sqrt, np.exp, np.log, np.sin, np.cos, np.tan, np.tanh, scipy.special.erf]
    formulas = [lambda a, b, f=f: f(a) for f in unary]
    agree([*formulas, np.arctan2, operator.pow, lambda a, b: 2**a], a, b, rtol=2e-15)


def test_reductions(random):
    a, b = random.uniform(-1, 2, (2, 1000))
    formulas = [lambda a, b, f=f: f(a) for f in (np.sum, np.min, np.max, np.argmin, np.argmax)]
    formulas += [
        operator.matmul,
        lambda a, b: (a > 0).sum(),
        lambda a, b: (a > 1.9).any() & ~(a > 2).any() & (a > -1).all() & ~(a > -0.9).all(),
    ]
    agree(formulas, a, b, rtol=1e-13)


def test_scalars_stay_on_the_device_and_take_the_vectors_type(context):
    x = weft.asvector([3, 4], "f4")
    with counting(context) as grown:
        norm = before = x.norm()
        unit = x / norm
        norm += 1
    assert grown.downloads == 0
    assert unit.dtype == "f4"
    assert_array_equal(unit, np.float32([0.6, 0.8]))
    assert (float(before), int(norm), f"{norm:.1f}", norm.shape) == (5.0, 6, "6.0", ())


def test_other_positions(random):
    a, places = random.normal(size=50), random.integers(0, 50, 20)
    x = weft.asvector(a)
    results = [x[places], weft.shift(x, 2, -1), weft.cumsum(weft.arange(50)), x[x > 0]]
    expected = [a[places], np.r_[a[2:], -1, -1], np.cumsum(np.arange(50)), a[a > 0]]
    for result, reference in zip(results, expected):
        assert_array_equal(result, reference)


def test_indices_as_numpy_takes_them():
    a = np.arange(300.0)
    x = weft.asvector(a)
    for places in ([], [-1, 0, -300], np.int8([-1, 5]), np.array(-2)):
        assert_array_equal(x[places], a[places])
    x[weft.asvector(7)] = x[np.array(8)] = a[7] = a[8] = 0
    assert_array_equal(x, a)


def test_where_and_fma():
    i, tiny = weft.arange(4), 2.0**-30
    chosen, exact = weft.where(i % 2, 0.5, 2), weft.fma(weft.full(4, 1 + tiny), 1 - tiny, -1)
    assert list(chosen) == [2, 0.5, 2, 0.5]
    assert list(exact) == [-(tiny**2)] * 4


def test_views_and_assignments():
    def steps(x):
        y = x + 1  # an expression can be written to as well
        earlier, view = x * 2, y[2:-2]
        view += 10
        y[1:] = y[:-1]
        y[-1] = x[3]
        y[y == 13] = -1
        y[4:4] = 99
        x *= x
        return x, y, view, earlier

    for result, expected in zip(steps(weft.arange(9, "f8")), steps(np.arange(9.0))):
        assert_array_equal(result, expected)


def test_64_bit_integers_are_exact():
    x = weft.zeros(2, "i8")
    x[1] = 2**62 + 1
    assert [7, 8][x[0]] == 7 and int(x[-1]) == 2**62 + 1


def test_copies_are_independent():
    x = weft.asvector([1.0, 2.0])
    copies = [x.copy(), copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))]
    x[:] = 0
    assert [list(each) for each in copies] == [[1, 2]] * 4


def test_numpy_does_what_weft_lacks():
    x, total = weft.asvector([1.0, 2.0]), np.ones(2)
    same = total
    total += x
    assert total is same and list(total) == [2, 3]
    assert_array_equal(np.log2(x), [0, 1])
    assert np.mean(x) == 1.5
    assert list(np.add(x, 1, where=weft.asvector([False, True]), out=np.zeros(2))) == [0, 3]
    assert round(weft.asvector(1.26), 1) == 1.3 and weft.zeros(x.shape).shape == (2,)
    assert repr(x).startswith("<weft.Vector [1. 2.] of float64")


@pytest.mark.parametrize(
    "mistake, error, words",
    [
        (lambda x: x + weft.zeros(4, "i1"), ValueError, "length"),
        (lambda x: x.__iadd__(weft.zeros(4, "i1")), ValueError, "length"),
        (lambda x: x.__setitem__(..., [1, 2]), ValueError, "shape"),
        (lambda x: x.__setitem__(0, [1, 2, 3]), ValueError, "shape"),
        (lambda x: x.__setitem__(..., 0.5), TypeError, "astype"),
        (lambda x: x.__setitem__(..., 128), OverflowError, "int8"),
        (lambda x: x.__setitem__([0, 3], 1), IndexError, "out of range"),
        (lambda x: x.__itruediv__(2), TypeError, "astype"),
        (lambda x: x + 2**64, OverflowError, "int8"),
        (lambda x: x + "1", TypeError, "unsupported"),
        (lambda x: x.__iadd__(np.complex128(1)), TypeError, "real"),
        (lambda x: x & 0.5, TypeError, "integers"),
        (lambda x: x[3], IndexError, "out of range"),
        (lambda x: x[[0, 3]], IndexError, "out of range"),
        (lambda x: x[[-4, 0]], IndexError, "out of range"),
        (lambda x: x[[True, False]], IndexError, "mask"),
        (lambda x: x.__setitem__([True, False], 1), IndexError, "mask"),
        (lambda x: x.sum(axis=1), ValueError, "no axis 1"),
        (lambda x: np.max(x, out=np.zeros(())), TypeError, "out"),
        (lambda x: x @ 2, ValueError, "two vectors"),
        (lambda x: weft.zeros((2, 2, 2)), ValueError, "one dimension"),
        (lambda x: weft.zeros(2, context="host"), TypeError, "weft.Context"),
        (lambda x: x[::0], ValueError, "step"),
        (lambda x: x[[0.5]], IndexError, "integers"),
        (lambda x: bool(x), ValueError, "3 elements"),
        (lambda x: x[:0].max(), ValueError, "empty"),
        (lambda x: weft.zeros(-1), ValueError, "size"),
        (lambda x: weft.zeros(2**64 + 1), ValueError, "size"),
        (lambda x: weft.zeros(2**50), MemoryError, "memory"),
        (lambda x: weft.zeros(1, "f2"), TypeError, "float16"),
        (lambda x: weft.asvector([[[1]]]), ValueError, "one dimension"),
        (lambda x: x + weft.zeros(3, context=weft.Context("host")), ValueError, "contexts"),
    ],
)
def test_a_mistake_is_named_and_loses_nothing(mistake, error, words):
    x = weft.asvector([1, 2, 3], "i1")
    with pytest.raises(error, match=words):
        mistake(x)
    assert list(x) == [1, 2, 3]


def test_temporaries_fuse_and_take_no_memory(random, no_collector):
    a, b = random.normal(size=(2, 100_000))
    with weft.Context() as context:
        x, y = weft.asvector(a), weft.asvector(b)
        with counting(context) as grown:
            y += 2 * x * x - x
            total = float((abs(x - y) + (x > 0)).sum())
    assert grown.launches == 1
    assert grown.bytes_in_use + grown.bytes_pooled < a.nbytes / 2
    assert total == pytest.approx((abs(a - (b + 2 * a * a - a)) + (a > 0)).sum(), 1e-12)


def test_bool_adds_and_multiplies_as_logic():
    a, b = np.array([[0, 0, 1, 1], [0, 1, 0, 1]], bool)
    agree([operator.add, operator.mul, operator.matmul, lambda a, b: a + 1 + b], a, b)


def test_integer_powers_are_exact():
    a, b = np.array([3, -3, 0, 7]), np.array([39, 39, 0, 64])
    agree([operator.pow, lambda a, b: a**39 % 10, lambda a, b: (-2) ** b], a, b)
    for exponent in (-1, [1, 1, -1, 1], weft.asvector(-b)):
        with pytest.raises(ValueError, match="negative powers"):
            weft.asvector(a) ** exponent


def test_integers_of_any_types_compare_as_numpys():
    a, b = np.array([2**53 + 1, -1, 2**63 - 1, 5]), np.array([2**53, 2**64 - 1, 2**63, 5], "u8")
    formulas = [lambda a, b: b >= a, lambda a, b: b > -1, lambda a, b: a.astype("i1") < 300]
    agree([operator.gt, operator.eq, lambda a, b: a < np.uint64(2**63), *formulas], a, b)


def test_a_scalar_of_a_wider_type_counts():
    a, b = np.uint8([10, 200]), np.float32([1, 2])
    agree([lambda a, b: a * np.int64(3), lambda a, b: b * np.float64(1e300)], a, b)
    x = weft.asvector(b)
    assert list(x * weft.asvector([1e300]).sum()) == [1e300, 2e300]
    assert (x / np.sqrt(2 * x @ x + 1.0)).dtype == "f4"


def test_64_bit_integers_come_exactly_from_lists_and_numbers():
    x, wanted = weft.full(4, 2**64 - 1, "u8"), [1, 2**63 + 1, 2**53 + 1, 2**64 - 1]
    assert weft.full(1, 2**53 + 1).item() == 2**53 + 1
    x[:2] = wanted[:2]
    x[np.arange(4) == 2] = np.int64(wanted[2])
    assert x.numpy().tolist() == weft.asvector(wanted, "u8").numpy().tolist() == wanted


def test_true_is_a_mask_and_no_index():
    x = weft.asvector([5.0, 6.0])
    with pytest.raises(IndexError, match="mask"):
        x[True]
    x[True], x[False] = 1, 2
    assert list(x) == [1, 1]


def test_masked_elements_are_refused():
    x, masked = weft.asvector([1, 2]), np.ma.array([1, 0], mask=[0, 1])
    uses = [weft.asvector, weft.from_dlpack, x.__add__, x.__getitem__, x.dot, weft.sqrt]
    for use in [*uses, lambda m: x.__setitem__(..., m), lambda m: x * m[1]]:
        with pytest.raises(TypeError, match="masked"):
            use(masked)
    assert list(x + np.ma.array([1, 1])) == [2, 3]
