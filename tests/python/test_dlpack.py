"""Sharing memory with NumPy."""

import ctypes
import gc
import itertools
import sys
import threading
import weakref

import numpy as np
import pytest
import weft
from numpy.testing import assert_allclose, assert_array_equal
from support import counting, poisson
from weft import _capsule

# Before 2.1, NumPy has no word in DLPack for read-only; before 1.25, none for bool.
VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
DTYPES = "f8 f4 i1 i2 i4 i8 u1 u2 u4 u8".split() + ["?"] * VERSIONED

pytestmark = pytest.mark.usefixtures("host", "no_collector")


class Offering:
    """A source with one capsule, from before DLPack had versions."""

    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, stream=None):
        return self.capsule


def exported():
    x = weft.asvector([1.0, 2.0, 3.0])
    return x, x.numpy(copy=False)


def imported():
    array = np.array([1.0, 2.0, 3.0])
    return weft.from_dlpack(array), array


@pytest.mark.parametrize("dtype", DTYPES)
def test_neither_way_copies(dtype, host):
    array = np.arange(5).astype(dtype)
    for given in (array, array[2:], array[1:2].reshape(())):
        with counting(host) as grown:
            back = np.from_dlpack(weft.from_dlpack(given, copy=False))
        assert (back.ctypes.data, back.dtype, back.shape) == (given.ctypes.data, dtype, given.shape)
        assert grown.launches == grown.uploads == grown.downloads == 0
    assert np.from_dlpack(weft.from_dlpack(array[:0])).shape == (0,)


def test_an_export_comes_after_all_that_is_pending():
    x = weft.asvector([1.0, 2.0, 3.0])
    x += 1
    before = x * 2
    array = x.numpy(copy=False)
    assert list(array) == [2, 3, 4]
    array[0] = 100
    assert list(before) == list(np.from_dlpack(before)) == [4, 6, 8]


@pytest.mark.parametrize("share", [exported, imported])
def test_laziness_never_shows(share):
    x, array = share()
    view, first = x[1:], x[0]
    doubled, part = x * 2, view * 2
    array[:] = 10, 20, 30
    assert (list(doubled), list(part), float(first), float(x[0])) == ([2, 4, 6], [4, 6], 1, 10)
    view += 1
    assert list(array) == [10, 21, 31]


def test_products_updates_and_solves_keep_to_that(random):
    S, (b, x) = poisson(200), random.normal(size=(2, 200))
    A, expected = weft.Matrix(S), S @ x
    product = A @ weft.from_dlpack(x)
    x[:] = 0
    assert_allclose(product, expected, atol=1e-14)
    weft.solve(A, weft.from_dlpack(b), out=weft.from_dlpack(x))
    assert_allclose(S @ x, b, atol=1e-6)


def test_a_vector_is_lazy_again_once_the_array_has_gone(host):
    x, array = exported()
    launches = host.counters().launches
    x += 1
    assert host.counters().launches == launches + 1
    del array
    x += 1
    assert host.counters().launches == launches + 1
    assert list(x) == [3, 4, 5]


def interrupted(action, calls):
    """Says whether Ctrl-C, which Python notices as a call ends, came after so many of them."""
    count = itertools.count()

    def profile(frame, event, _):
        if event == "c_return" and next(count) == calls:
            raise KeyboardInterrupt

    try:
        sys.setprofile(profile)
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


def test_it_is_lazy_again_wherever_ctrl_c_strikes(host):
    x, calls = weft.zeros(3), 0
    while interrupted(lambda: (x.numpy(copy=False).size, host.wait()), calls):
        calls += 1
    launches = host.counters().launches
    x += 1
    assert calls > 5 and host.counters().launches == launches


def test_shared_vectors_fuse_in_a_deferred_block(host):
    x, array = imported()
    with counting(host) as grown:
        with host.deferred():
            x += x * x - 2 * x
        assert list(array) == [0, 2, 6]
    assert grown.launches == 1


def test_an_import_keeps_its_source_for_as_long_as_any_view_or_export():
    x, array = imported()
    source, view = weakref.ref(array), x[1:]
    del x, array
    back = np.from_dlpack(view)
    del view
    assert source() is not None and list(back) == [2, 3]
    del back
    assert source() is None


def test_an_export_outlives_its_vector_and_its_context():
    expected = np.arange(100_000.0)  # enough for pages of its own, which would be unmapped
    with weft.Context("host"):
        array = np.from_dlpack(weft.asvector(expected))
    gc.collect()
    assert_array_equal(array, expected)


def test_a_capsule_that_nobody_takes_lets_go_during_an_exception(host):
    with counting(host) as grown, pytest.raises(ZeroDivisionError):
        print(weft.zeros(1000).__dlpack__(max_version=(1, 0)), 1 / 0)
    assert grown.bytes_in_use == 0


def test_the_deleter_runs_on_another_thread_without_pythons_lock(host):
    with counting(host) as grown:
        capsule = weft.zeros(1000).__dlpack__()
        managed = ctypes.addressof(_capsule.contents(capsule))
        ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), b"used_dltensor")
        after_manager = managed + ctypes.sizeof(_capsule.Tensor) + 8
        deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p).from_address(after_manager)
        assert host.counters().bytes_in_use >= 8000
        thread = threading.Thread(target=deleter, args=[managed])
        thread.start()
        thread.join()
    assert grown.bytes_in_use == 0


def test_strided_elements_are_copied_unless_that_is_forbidden():
    array = np.arange(10.0)
    for given in (array[1::3], array[::-2], np.lib.stride_tricks.as_strided(array[4:], [3], [0])):
        assert_array_equal(weft.from_dlpack(given), given)
        with pytest.raises(BufferError, match="stride"):
            weft.from_dlpack(given, copy=False)


def test_copies_on_request():
    x, array = imported()
    copies = weft.from_dlpack(array, copy=True), weft.from_dlpack(Offering(x.__dlpack__(copy=True)))
    array[0] = 9
    assert [list(each) for each in copies] == [[1, 2, 3]] * 2


@pytest.mark.skipif(not VERSIONED, reason="NumPy before 2.1 has only the first form of DLPack")
def test_read_only_and_copied_memory_is_marked():
    array = np.arange(3.0)
    array.flags.writeable = False
    x = weft.from_dlpack(array)
    for write in (lambda: x.__iadd__(1), lambda: x[1:].__setitem__(0, 1)):
        with pytest.raises(ValueError, match="read-only"):
            write()
    assert not np.from_dlpack(x).flags.writeable and not x.copy().readonly
    with pytest.raises(BufferError):
        x.__dlpack__()
    capsule = x.__dlpack__(max_version=(1, 0), copy=True)
    assert _capsule.contents(capsule).flags == 2

    y = weft.zeros(2)
    np.from_dlpack(y)[1] = 5
    assert list(y) == [0, 5]


@pytest.mark.parametrize("device", ["emu", "opencl"])
def test_other_devices_take_host_memory_by_copy(device):
    try:
        context = weft.Context(device)
    except weft.NoDeviceError as absent:
        pytest.skip(str(absent))
    array = np.arange(3.0)
    x = weft.from_dlpack(array, context=context)
    array[0] = 9
    assert list(np.from_dlpack(Offering(x.__dlpack__(dl_device=(1, 0))))) == [0, 1, 2]
    with pytest.raises(BufferError, match="only by copy"):
        weft.from_dlpack(array, context=context, copy=False)


@pytest.mark.parametrize(
    "mistake, error, words",
    [
        (lambda: weft.from_dlpack([1.0]), TypeError, "asvector"),
        (lambda: weft.from_dlpack(np.ones((2, 2, 2))), BufferError, "one dimension"),
        (lambda: weft.from_dlpack(np.zeros(2, np.float16)), BufferError, "no type"),
        (lambda: weft.from_dlpack(np.zeros(17, "u1")[1:].view("f8")), ValueError, "aligned"),
        (lambda: weft.zeros(1).__dlpack__(stream=5), ValueError, "no streams"),
        (lambda: weft.zeros(1).__dlpack__(dl_device=(2, 0)), BufferError, "cannot be shared"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()
