"""Triplets, vectors in CSV, and the names of the forms that are not read."""

import bz2
import csv
import gzip
import lzma
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from reading import A, B, matrix, refusal, same, saved, vector

COO = A.tocoo()
TRIPLETS = np.column_stack([COO.row, COO.col, COO.data])


@pytest.mark.parametrize(
    ("base", "how"),
    [
        (1, {}),
        (0, {"fmt": "%d %d %.17g", "header": "i j value"}),
        (1, {"delimiter": "\t", "newline": "\r\n"}),
        (0, {"delimiter": ",", "header": "from,to,weight", "comments": ""}),
        (1, {"fmt": "%5d, %5d, %25.16E"}),
    ],
)
def test_triplets_of_numpy(base, how):
    np.savetxt("a.txt", TRIPLETS + [base, base, 0], **how)
    same(matrix("a.txt"), A)
    same(matrix("-", "scan", input=gzip.compress(Path("a.txt").read_bytes())), A)


@pytest.mark.parametrize(
    "text",
    [
        "1 2 1.5\n2 1 -20\n2 3 0\n1 1 0\n",
        "1 2 1\n2 1 -20\n1 2 .5\n2 3 0\n",
        "2 3 0\n2\t1   -2D1 % a note\n\n1 2 1.5\n1 1 0",
        "\ufeffsep=;\nRow;Column;Value\n1;2;1,5\n;;\n2;1;-20\n2;3;0\n",
        "value,col,row\n1.5,1,0\n-20,0,1\n0,2,1\n",
        "i,j,unit,value,note\n1,2,,1.5\n2,1,N,-20,held\n2,3,,0\n",
        ",i,j,v\n0,0,1,1.5\n1,1,0,-20\n2,1,2,0\n",
        ",0,1,2\n0,0,1,1.5\n1,1,0,-20\n2,1,2,0\n",
        '"","i","j","x"\n"1",1,2,1.5\n"2",2,1,-20\n"3",2,3,0\n',
    ],
)
def test_triplets_as_people_save_them(text):
    same(matrix(saved(text)), [[0, 1.5, 0], [-20, 0, 0]])


@pytest.mark.parametrize(
    "how",
    [
        {"header": "col,row,value", "delimiter": ","},
        {"header": "col,row,value", "delimiter": ",", "comments": "#"},
        {"header": "stiffness\nj i v"},
        {"header": "Column, Row, Stiffness", "comments": "%"},
    ],
)
def test_names_in_a_comment_give_the_order(how):
    entries = scipy.sparse.coo_matrix(A)
    np.savetxt("a.txt", np.c_[entries.col, entries.row, entries.data], **how)
    same(matrix("a.txt"), A)
    np.savetxt("a.txt", np.c_[entries.row, entries.col, entries.data], header="columns before rows")
    same(matrix("a.txt"), A)


def test_a_table_of_r_with_its_row_names():
    same(matrix(saved('"j" "i" "x"\n"1" 1 1 4.5\n"2" 2 1 -1\n')), np.array([[4.5, -1]]))


def test_indices_with_exponents():
    got = matrix(saved("1e+05 1 2\n1 1.2345670e+06 3\n" + "1 1 0\n" * 15000))
    assert got.shape == (100000, 1234567)
    assert got.tocsr()[99999, 0] == 2 and got.tocsr()[0, 1234566] == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 2 3\n1 1 4\n2 1 1\n2 2 4\n", "line 1: this looks like a size line"),
        ("2 2 4\n1 1 4\n2 1 1\n2 2 4\n", "line 1: this looks like a size line"),
        ("%%Matrix Market\n2 2 2\n0 0 4\n1 1 4\n", "line 2: this looks like a size line"),
        ("2 1 0\n1 2 1\n0 1 2\n", "may be triplets or a dense matrix"),
        ("0\t1\t2\n1\t1\t4.5\n", "pandas' names"),
        ("0,1,2\n1,1,4.5\n", "pandas' names"),
        ("1 1\n2 1\n", "line 1: this line has 2 cells, and not a row, a column and a value"),
        ("1 1 2 0.5\n", "has 4 cells"),
        ("i,j,re,im\n1,1,2,0.5\n", "has 4 cells"),
        ("row,col,value\n1,1,\n", "line 2: a cell is empty"),
        ("row,col,value\n1,1,2\n2,2,4,5\n", "line 3: this line has 4 cells"),
        ("1 1 2\n\n2 2\n", "line 3: this line has 2 cells"),
        ("1,1,2\n2,2,\n", "line 2: this line has 2 cells"),
        ("1 1 2\n2 2 2\n2.5 1 1\n", 'line 3: the row "2.5" is not a whole number'),
        ("4 -1 0\n", 'the column "-1" is out of range'),
        ("1.23457e+06 1 1\n", "has been rounded"),
        ("1 1 N/A\n", '"N/A" is not a number'),
        ("1 3000000000 1\n", "not supported"),
    ],
)
def test_what_may_not_be_triplets(text, cause):
    assert cause in refusal("matrix", saved(text))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_vectors_of_the_csv_module(delimiter):
    values = B.tolist()
    for rows, quoting in [
        ([values], csv.QUOTE_MINIMAL),
        ([["load, in N"], *zip(values)], csv.QUOTE_MINIMAL),
        (enumerate(values), csv.QUOTE_MINIMAL),
        ([("", 0), *enumerate(values)], csv.QUOTE_MINIMAL),
        ([("node", "load"), *enumerate(values, 1)], csv.QUOTE_ALL),
        ([("", *range(12)), (0, *values)], csv.QUOTE_MINIMAL),
    ]:
        with open("b.csv", "w", newline="") as file:
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
        same(vector("b.csv", 12), B)


def test_long_vectors():
    long = np.random.default_rng(1).normal(size=15000)
    np.savetxt("row.csv", [long], delimiter=", ")
    np.savetxt("column.csv.gz", list(enumerate(long)), delimiter=",")
    for path in ("row.csv", "column.csv.gz"):
        same(vector(path), long)
        assert "more numbers than the 99 expected" in refusal("vector", path, 99)


@pytest.mark.parametrize(
    "text",
    [
        "load\n1.5\n0\n-20",
        "Beam 7\n\nload (N)\n--------\n1.5\n0\n-20\n\n",
        "\u8377\u91cd\n1.5\n0\n-20\n",
        "Last\n1,5\n0\n-20\n",
        '"1,5"\n"0"\n"-20"\n',
        "sep=;\nNr;Last\n1;1,5\n2;0\n3;-20\n;\n",
        '"","x"\n"1",1.5\n"2",0\n"3",-20\n',
        '"x"\n"1" 1.5\n"2" 0\n"3" -20\n',
        "index value\n1 1.5\n2 0\n3 -20\n",
        ",1.5,\n,0,\n,-20,\n",
        "1.5,0,-20,\n",
        "1,5;0;-20\n",
    ],
)
def test_vectors_as_people_save_them(text):
    same(vector(saved(text)), [1.5, 0, -20])


def test_a_column_by_its_name():
    saved("node,x,b,note\nA,9,1.5\nB,,0,held\nC,7,-20\n")
    same(vector("file:b"), [1.5, 0, -20])
    assert 'just one of them "c"' in refusal("vector", "file:c")
    assert "line 3: a cell is empty" in refusal("vector", "file:x")
    assert "no part" in refusal("matrix", "file:b")


def test_only_the_expected_length_tells_a_table_from_a_list():
    saved("1 1.5\n2 0\n3 -20\n")
    same(vector("file", 3), [1.5, 0, -20])
    assert "a table of index and value with 3 rows" in refusal("vector", "file", 6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5\n", 'line 1: "1,5" has a comma, and may be one number or two'),
        ("0,5\n1,25\n", "may be one number or two"),
        ("7,5\n-2,25\n0\n", "may be one number or two"),
        ('"x"\n1,5\n2,25\n', "may be one number or two"),
        ('load\n7\n"1,234"\n', "decimals or thousands"),
        ("load\n1.5\n1,234\n", "both points and commas"),
        ("i,b\n0,1.5\n2,4\n", "line 3: the first column must count up"),
        ("re,im\n0.5,1.5\n2,4\n", "line 2: the first column must count up"),
        ("1,2,3\n4,5,6\n", "this has 3 columns"),
        (",0\n0,1.5\n1,\n2,4\n", "line 3: a cell is empty"),
        ('b\n1.5\n""\n4\n', "line 3: a cell is empty"),
        ("1.5,,4\n", "a cell is empty"),
        ("b\n1.5\n4\ntotal\n", 'line 4: "total" is not a number'),
        ("NA\n1.5\n", 'line 1: "NA" is not a number'),
        ("\u22122\n1.5\n", "line 1: "),
        ("*****\n1.5\n", 'line 1: "*****" is not a number'),
        ("1.5x\n1.5\n", 'line 1: "1.5x" is not a number'),
        ("load\nabout 1.5\n4\n", "line 2: this line may be a heading, or a number"),
        ("load\n\uff11\n4\n", "line 2: "),
        ("node,load\n1,\n2,\n", "line 2: a cell is empty"),
        ("b\n1\n2\n3\nend\n", '"end" is not a number'),
        ("load\n", "no row of numbers"),
        ("0\n1.5\n0\n-20\n", "pandas' name for the column"),
    ],
)
def test_what_may_not_be_a_vector(text, cause):
    assert cause in refusal("vector", saved(text), 3)


def test_other_forms_are_named():
    text = b"1 1 2\n"
    with tarfile.open("a.tar.gz", "w:gz") as archive:
        archive.add(saved(text))
    with scipy.io.netcdf_file("a.nc", "w") as file:
        file.createDimension("n", 1)
    for data, name in [
        (Path("a.tar.gz").read_bytes(), "a tar archive"),
        (Path("a.nc").read_bytes(), "NetCDF"),
        (bz2.compress(text), "bzip2"),
        (lzma.compress(text), "xz"),
        (pickle.dumps(A), "pickle"),
        (text.decode().encode("utf-16"), "UTF-16"),
        (np.arange(9.0).tobytes(), "binary data"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        ("Mat Object: 1 MPI process\n  type: seqaij\nrow 0: (0, 2.)\n", "PETSc's ASCII"),
        ("# name: A\n# type: sparse matrix\n# rows: 5\n1 1 2\n", "Octave's text"),
    ]:
        assert name in refusal("matrix", saved(data))
