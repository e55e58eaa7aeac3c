"""MAT-files, as SciPy, matio and MATLAB itself write them."""

import ctypes as ct
import ctypes.util
import gzip
import signal
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from reading import A, B, matrix, points, refusal, run, same, saved, vector

PROBLEM = {
    "title": "a beam",
    "id": 7,
    "A": A,
    "Zeros": A > 0,
    "b": B,
    "x": B[:9],
    "aux": {"coord": B.reshape(4, 3)},
}


class Sparse(ct.Structure):
    _fields_ = [
        ("nzmax", ct.c_uint32),
        ("ir", ct.c_void_p),
        ("nir", ct.c_uint32),
        ("jc", ct.c_void_p),
        ("njc", ct.c_uint32),
        ("ndata", ct.c_uint32),
        ("data", ct.c_void_p),
    ]


def save_7_3(path, variables):
    """SciPy writes no HDF5, so this goes through matio's writer."""
    matio = ct.CDLL(ctypes.util.find_library("matio"))
    for maker in (matio.Mat_CreateVer, matio.Mat_VarCreate, matio.Mat_VarCreateStruct):
        maker.restype = ct.c_void_p

    def create(name, value):
        if isinstance(value, dict):
            names = (ct.c_char_p * len(value))(*(key.encode() for key in value))
            made = matio.Mat_VarCreateStruct(name, 2, (ct.c_size_t * 2)(1, 1), names, len(value))
            for key, field in zip(names, value.values()):
                matio.Mat_VarSetStructFieldByName(
                    ct.c_void_p(made), key, ct.c_size_t(0), create(key, field)
                )
            return ct.c_void_p(made)
        if scipy.sparse.issparse(value):
            a = scipy.sparse.csc_matrix(value, dtype=float)
            ir, jc, data = (array.ctypes.data for array in (a.indices, a.indptr, a.data))
            kind, at = 5, ct.byref(Sparse(a.nnz, ir, a.nnz, jc, len(a.indptr), a.nnz, data))
        else:
            a = np.asfortranarray(np.atleast_2d(value), float)
            kind, at = 6, ct.c_void_p(a.ctypes.data)
        sides = (ct.c_size_t * 2)(*a.shape)
        return ct.c_void_p(matio.Mat_VarCreate(name, kind, 9, 2, sides, at, 0))

    file = ct.c_void_p(matio.Mat_CreateVer(path.encode(), None, 0x200))
    for name, value in variables.items():
        assert matio.Mat_VarWrite(file, create(name.encode(), value), 1) == 0
    assert matio.Mat_Close(file) == 0


def save(version, variables):
    if version == "7.3":
        save_7_3("a.mat", variables)
    elif version == "4":
        scipy.io.savemat("a.mat", variables, format="4")
    else:
        scipy.io.savemat("a.mat", variables, do_compression=version == "7")
    return "a.mat"


@pytest.mark.parametrize("version", ["4", "6", "7", "7.3"])
def test_each_version(version):
    path = save(version, {"K": A, "f": B, "step": 0.5, "nodes": B.reshape(4, 3)})
    same(matrix(path), A)
    same(vector(path), B)
    same(points(path), B.reshape(4, 3))
    same(matrix(save(version, {"K": A.toarray()}), "scan"), A)


@pytest.mark.parametrize("version", ["6", "7", "7.3"])
def test_suitesparse_problem(version):
    path = save(version, {"Problem": PROBLEM | {"title": 0} if version == "7.3" else PROBLEM})
    same(matrix(path), A)
    same(vector(path), B)
    same(vector(f"{path}:Problem.x"), B[:9])
    same(points(path), B.reshape(4, 3))
    path = save(version, {"Problem": {"id": 7, "A": A, "x": B[:9]}})
    assert "this Problem has no right-hand side" in refusal("vector", path)


def test_a_large_field_of_a_compressed_struct():
    large = scipy.sparse.random(300, 300, 0.1, random_state=1)
    path = save("7", {"Problem": PROBLEM | {"A": large}})
    same(matrix(path), large)
    same(vector(path), B)


def test_the_choice_among_variables():
    path = save("7", {"K": A, "M": 2 * A, "name": "beam", "z": A * 1j, "t": np.ones((2, 2, 2))})
    assert 'the matrix could be any of "K", "M", "z": choose' in refusal("matrix", path)
    same(matrix(f"{path}:M"), 2 * A)
    assert 'no variable is a vector: the file has "K", "M", "name"' in refusal("vector", path)
    for name, cause in [("name", "text"), ("z", "complex values"), ("t", "3 dimensions")]:
        assert cause in refusal("matrix", f"{path}:{name}")


def test_version_4_with_entries_by_row_among_other_variables():
    large = scipy.sparse.random(90, 70, 0.5, "csr", random_state=1)
    path = save("4", {"z": B * 1j, "name": "beam", "K": large, "n": np.int16([[-3, 2]])})
    same(matrix(path), large)
    same(vector(f"{path}:n"), np.array([-3.0, 2]))
    assert "text" in refusal("matrix", f"{path}:name")
    whole = bytearray(Path(save("4", {"A": A})).read_bytes())
    whole[22:30] = np.float64(0).tobytes()
    assert "the row 0 of entry 1 is out of range" in refusal("matrix", saved(whole))


def test_other_types():
    for values in (A != 0, np.int16([[-3, 2], [0, 9]]), np.float32([[0.1, 2], [0, 9]])):
        same(matrix(save("6", {"a": values})), values)
    same(matrix(save("6", {"a": scipy.sparse.csc_matrix((3, 2))})), np.zeros((3, 2)))


def test_pipes_and_gzip():
    same(matrix("-", input=gzip.compress(Path(save("7", {"A": A})).read_bytes())), A)
    whole = Path(save("7.3", {"A": A})).read_bytes()
    assert "name the file itself" in refusal("matrix", "-", input=whole)


def test_a_program_that_ignores_its_children():
    path = save("7", {"A": A})
    same(matrix(path, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)), A)


@pytest.mark.parametrize("version", ["4", "6", "7", "7.3"])
def test_a_file_that_is_cut_short(version):
    for variable in (A, A.toarray()):
        whole = Path(save(version, {"A": variable})).read_bytes()
        for length in (len(whole) // 2, len(whole) - 9):
            assert "cut short" in refusal("matrix", saved(whole[:length]))


def test_a_changed_value_fails_its_checksum():
    whole = bytearray(Path(save("7", {"b": B})).read_bytes())
    whole[-20] ^= 1
    assert "damaged" in refusal("vector", saved(whole))


@pytest.mark.parametrize("version", ["6", "7.3"])
def test_damage_gives_a_result_or_a_message(version):
    whole = Path(save(version, {"Problem": {"A": A, "b": B}})).read_bytes()
    rng = np.random.default_rng(1)
    refused = 0
    for _ in range(6):
        damaged = np.frombuffer(whole, "u1").copy()
        damaged[rng.integers(128, len(whole), len(whole) // 200)] = 255
        done = run("matrix", saved(damaged.tobytes()))
        assert done.returncode == done.stderr.count(b"\n") <= 1
        refused += done.returncode
    assert refused > 0


@pytest.mark.parametrize("kind", ["sparse", "sparsefloat", "matrix", "hdf5"])
def test_files_of_matlab_itself(kind):
    """SciPy's own tests have them, from several versions and of both byte orders."""
    folder = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    paths = sorted(folder.glob(f"test{kind}_*.mat"))
    if not paths:
        pytest.skip("SciPy is installed without its tests")
    for path in paths:
        twin = folder / "testdouble_7.4_GLNX86.mat" if kind == "hdf5" else path
        [expected] = (v for k, v in scipy.io.loadmat(twin).items() if not k.startswith("_"))
        same(matrix(path), expected)
