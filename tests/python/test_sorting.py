"""Sorting, grouping and assignment at indices, against NumPy on the host."""

import numpy as np
import pytest
import weft


def same(got, expected):
    assert isinstance(got, weft.Vector)
    assert got.dtype == np.asarray(expected).dtype
    np.testing.assert_array_equal(got.numpy(), expected)


@pytest.fixture
def keys(random):
    values = random.integers(-9, 9, 300) / 2
    values[random.integers(0, 300, 9)] = np.nan
    return values


def test_numpy_sorts_and_searches_on_the_device(keys):
    x = weft.asvector(keys)
    same(np.sort(x), np.sort(keys))
    same(np.argsort(x, kind="stable"), np.argsort(keys, kind="stable"))
    table = np.sort(keys)
    same(np.searchsorted(table, x, side="right"), np.searchsorted(table, keys, side="right"))
    assert int(np.searchsorted(np.sort(x), 0.25)) == np.searchsorted(table, 0.25)
    ordered = np.sort(x)
    ordered[0] = 7
    assert (float(ordered[0]), float(x[0])) == (7, keys[0])
    same(x.argsort(), keys.argsort(kind="stable"))
    x.sort()
    same(x, table)


def test_unique_gives_all_that_numpy_does(keys):
    x = weft.asvector(keys)
    same(np.unique(x), np.unique(keys))
    for flags in (True, True, True), (False, False, True):
        for got, expected in zip(np.unique(x, *flags), np.unique(keys, *flags), strict=True):
            same(got, expected)


def test_the_rest_of_numpy_still_works_on_copies(keys):
    x = weft.asvector(keys)
    np.testing.assert_array_equal(np.concatenate([x, [1.0]]), np.append(keys, 1))
    assert len(np.unique(x, equal_nan=False)) == len(np.unique(keys, equal_nan=False))
    assert isinstance(np.sum(x), weft.Vector)
    with pytest.raises(ValueError, match="axis 1"):
        np.sort(x, axis=1)


def test_bincount_counts_and_weighs(random):
    indices, weights = random.integers(0, 9, 200), random.integers(-5, 5, 200) / 4
    at = weft.asvector(indices)
    same(np.bincount(at, minlength=12), np.bincount(indices, minlength=12))
    same(np.bincount(at, weights), np.bincount(indices, weights))
    same(np.bincount(at[:0]), np.bincount(indices[:0]))
    with pytest.raises(ValueError, match="negative"):
        np.bincount(weft.asvector([3, -2]))


def test_assignment_at_indices_and_through_masks(random):
    host, indices = random.integers(0, 9, 9) / 2, random.integers(0, 9, 200)
    values = random.integers(0, 9, 200) / 2
    x = weft.asvector(host)
    for vector, at in (x, weft.asvector(indices)), (host, indices):
        vector[at] = values
        np.add.at(vector, at, values)
        vector[[-1, 0]] = [5.0, 6.0]
        vector[vector > 40] += 1
        vector[vector > 1e9] += 1
        np.multiply.at(vector, [1, 1], 2)
    same(x, host)


def test_complex_values_are_scattered_and_numpy_orders_them():
    host = np.array([3, 1 + 2j, 2 - 1j])
    z = weft.asvector(host)
    for vector in z, host:
        np.add.at(vector, [0, 2, 0], [1j, 2, 3j])
        np.maximum.at(vector, [1, 2], 2)
    same(z, host)
    np.testing.assert_array_equal(np.sort(z), np.sort(host))


@pytest.mark.parametrize("shape", [(4, 3), (4, 1), (2, 300), (2, 2, 2), (0, 3)])
def test_indices_may_have_more_dimensions(random, shape):
    places = random.integers(0, 9, shape)
    is_block = places.ndim == 2 and shape[1] <= 256
    for key in [places, weft.asvector(places)] if is_block else [places]:
        for value in 7.5, random.random(shape), random.random(shape[-1]), np.ones((1, 1)):
            x, y = np.arange(9.0), weft.arange(9.0)
            x[places], y[key] = value, value
            np.add.at(x, places, np.broadcast_to(value, shape))
            np.add.at(y, key, value)
            np.testing.assert_allclose(y.numpy(), x)
        with pytest.raises(ValueError, match="shape"):
            y[key] = np.ones(5)


def test_a_bad_assignment_leaves_the_vector_as_it_was():
    x = weft.asvector([1.0, 2.0, 3.0])
    for index in 3, -1:
        with pytest.raises(IndexError, match=f"index {index} is out of range for 3"):
            x[weft.asvector([0, index])] = 0.0
    with pytest.raises(IndexError, match="index 3"):
        np.add.at(x, [0, 3], 1.0)
    with pytest.raises(weft.InvalidError, match="index 3"):
        x[weft.asvector([0, 3])] += 1
    with pytest.raises(ValueError, match="to 2 elements"):
        x[x > 1] = [1.0, 2.0, 3.0]
    with pytest.raises(IndexError, match="integers"):
        x[x] = 0.0
    same(x, [1.0, 2.0, 3.0])


def test_keys_carry_and_group_their_values(keys):
    order = np.argsort(keys, kind="stable")
    ordered, moved = weft.sort_by_key(keys, np.arange(300))
    same(moved, order)
    distinct, first = np.unique(keys, return_index=True)
    for got, expected in zip(weft.reduce_by_key(ordered, moved, "min"), (distinct, first)):
        same(got, expected)
    same(weft.top_k(keys, 5, largest=False)[1], order[:5])
    assert np.isnan(float(weft.sort(keys, descending=True)[0]))
    same(weft.histogram(keys, 4, (-2, 2)), np.histogram(keys, 4, (-2, 2))[0])


def test_elements_on_a_histogram_s_edges_go_where_numpy_puts_them():
    for bins, high in (2, 98), (3, 147), (100, 1), (7, 0.3), (39, 1911):
        edges = np.linspace(0, high, bins + 1)
        a = np.concatenate([edges, np.nextafter(edges, -1), np.arange(100) / 100])
        same(weft.histogram(a, bins, (0, high)), np.histogram(a, bins, (0, high))[0])
