"""Random numbers, slices with steps, statistics, arange and out=, as NumPy's users write them."""

import numpy as np
import pytest
import scipy.stats
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import counting


def test_random_numbers_are_the_generators_and_take_no_memory(context):
    published = np.array([0xE169C58D6627E8D5, 0x9B00DBD8BC57AC4C], "u8")
    assert_array_equal(weft.random(0, 2), (published >> np.uint64(11)) / 2**53)
    assert_array_equal(weft.random(0, 1, start=1), np.asarray(weft.random(0, 2))[1:])
    x, y = weft.random(1, 10**5), weft.random(2, 10**5)
    assert float((x * x + y * y < 1).mean()) == pytest.approx(np.pi / 4, abs=0.005)
    with counting(context) as grown:
        x, y = weft.random(3, 10**5), weft.random(4, 10**5)
        share = (x * x + y * y < 1).mean()
    assert grown.launches == 1 and grown.bytes_in_use < 10**5 and share.shape == ()
    x[0] = 7
    assert x.max() == 7 and x[1] == weft.random(3, 2)[1]


def test_random_numbers_have_their_distributions():
    count = 50000
    normal = np.asarray(weft.random_normal(5, count))
    assert scipy.stats.kstest(normal, "norm").pvalue > 0.01
    assert abs(np.corrcoef(normal[::2] ** 2, normal[1::2] ** 2)[0, 1]) < 0.02
    assert abs(np.corrcoef(normal, np.asarray(weft.random(5, count)))[0, 1]) < 0.02
    dice = np.asarray(weft.random_integers(weft.asvector(5), count, 1, 7, "u1"))
    assert dice.dtype == "u1" and (dice.min(), dice.max()) == (1, 6)
    assert scipy.stats.chisquare(np.bincount(dice)[1:]).pvalue > 0.01


def test_slices_with_steps_are_views():
    x, expected = weft.asvector(np.arange(11.0)), np.arange(11.0)
    for each in (x, expected):
        each[::-1] = each
        each[1::2] += each[-2::-2]
        each[8:1:-3][::-1] = [1, 2, 3]
        each[5:2] = each[2:5:-1]
    assert_array_equal(x, expected)
    assert x[::-2][1] == expected[::-2][1]


def test_numpy_shares_a_slice_with_a_step(host):
    x = weft.asvector(np.arange(8.0), context=host)
    shared = x[1:][::-2][1:].numpy(copy=False)
    assert list(shared) == [5, 3, 1] and list(np.from_dlpack(x[1:6:2])) == [1, 3, 5]
    with pytest.raises(BufferError, match="negative step"):
        np.from_dlpack(x[5::-2])
    shared[0] = -1
    x[3] = -2
    assert x[5] == -1 and shared[1] == -2


def test_a_system_is_solved_from_and_into_slices():
    A, both = weft.Matrix("poisson7:4"), weft.zeros(128)
    both[::-2] = A @ weft.arange(64.0)
    weft.solve(A, both[::-2], out=both[::2], rtol=1e-12)
    assert_allclose(both[::2], np.arange(64), atol=1e-8)
    assert_allclose(A @ both[::2], both[::-2], atol=1e-8)


def test_statistics_stay_on_the_device(random):
    array = 1e9 + random.normal(size=100)
    x = weft.asvector(array)
    for got, expected in [
        (np.mean(x), array.mean()),
        (x.var(), (array - 1e9).var()),
        (np.std(x, ddof=1), (array - 1e9).std(ddof=1)),
    ]:
        assert isinstance(got, weft.Vector) and float(got) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    "given, dtype",
    [
        ((2, 11, 3), None),
        ((5, -4, -2), "i1"),
        ((3, 3), None),
        ((-2,), None),
        ((2**62, 2**62 + 3), None),
        ((1, 1.3, 0.1), None),
        ((0.1, 9, 0.7), "f4"),
        ((2.5,), None),
        ((0, 1, np.inf), None),
    ],
)
def test_arange_is_numpys(given, dtype):
    got, expected = weft.arange(*given, dtype=dtype), np.arange(*given, dtype=dtype)
    assert got.dtype == expected.dtype
    assert_array_equal(got, expected)


def test_arange_takes_a_type_after_a_size_and_refuses_what_does_not_fit():
    assert weft.arange(3, "f4").dtype == weft.arange(3, np.float32).dtype == "f4"
    with pytest.raises(OverflowError, match="int8"):
        weft.arange(100, 200, 30, "i1")
    with pytest.raises(ValueError, match="step"):
        weft.arange(0, 3, 0)


def test_where_stays_on_the_device_and_its_indices_select():
    x = weft.asvector(np.float32([1, -2, 3]))
    chosen = np.where(x > 0, x, np.zeros(3, "f4"))
    assert isinstance(chosen, weft.Vector) and chosen.dtype == "f4" and list(chosen) == [1, 0, 3]
    assert list(np.where(x > 0, "up", "down")) == ["up", "down", "up"]
    assert list(np.where(x > 0, x, [7])) == [1, 7, 3]
    assert list(x[np.where(x > 0)]) == [1, 3]
    x[np.nonzero(x < 0)] = 5
    assert list(np.flip(x)) == [3, 5, 1]
    x[[0, 2], None] = [[6], [7]]
    x[None, 1] = 8
    x[::2, None] += 1
    assert list(x) == [7, 8, 8]


def test_out_is_written_in_place():
    x, total = weft.asvector([1.0, 2.0, 4.0]), weft.asvector(0.0)
    assert np.log2(x, out=x) is x and list(x) == [0, 1, 2]
    assert np.add(x, np.ones(3), out=x[::-1]).shape == (3,) and list(x) == [3, 2, 1]
    assert np.multiply(x, 10, out=x, where=x < 3) is x and list(x) == [3, 20, 10]
    assert np.sum(x, out=total) is total and total == 33
    with pytest.raises(TypeError, match="astype"):
        np.sqrt(x, out=weft.zeros(3, int))


def test_a_function_has_many_results():
    split = weft.Function(
        "void split(int64_t n, int64_t *h, int64_t *m, float *s)"
        "{ *h = n / 3600; *m = n / 60 % 60; *s = n % 60; }"
    )
    assert [list(part) for part in split([3725, 59])] == [[1, 0], [2, 0], [5, 59]]
