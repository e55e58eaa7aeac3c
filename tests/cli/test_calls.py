"""The command line, and the failures that come before any work."""

import json
import os
import re
from pathlib import Path

import pytest
from program import BANNER, Weft, read_vector, write_list, write_matrix


def test_help_and_version(weft: Weft) -> None:
    assert re.fullmatch(r"weft \d+\.\d+\.\d+\n", weft.run("--version").stdout)
    assert weft.run(status=2).stderr == weft.run("--help").stdout
    assert weft.run("help", "solve").stdout == weft.run("solve", "-h").stdout
    assert "galerkin R A P" in weft.run("algebra", "--help").stdout
    assert "--max-iters" in weft.run("solve", "--help").stdout


def test_devices(weft: Weft) -> None:
    report = weft.report("devices")
    host = next(device for device in report["devices"] if device["name"] == "host")
    assert "fp64" in host["capabilities"]
    assert min(host[key] for key in ("memory_bytes", "subs", "clusters", "cores")) > 0
    text = weft.run("devices").stdout
    assert host["model"] in text
    assert "cuda" in text
    for absent in report["unavailable"]:
        assert absent["reason"] in text


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            "multiply",
            'devices, spmv, solve, lstsq, eig, info, algebra, compile or check, not "multiply"',
        ),
        ("--json", "name a command"),
        ("solve", "needs a matrix"),
        ("devices extra", "too many"),
        ("info a b", '"b" is an argument too many'),
        ("spmv a --fast", "no option --fast"),
        ("spmv a -q", "no option -q"),
        ("spmv a --x", "--x needs a value"),
        ("spmv a --x=", "--x needs a value"),
        ("spmv a --json=1", "--json takes no value"),
        ("spmv a --tol 1", "spmv does not take --tol"),
        ("spmv a --repeat 0", "whole number"),
        ("spmv a --layout best", "--layout is auto"),
        ("spmv a --type f16", "f64 or f32"),
        ("spmv - --x -", "both be standard input"),
        ("solve a --method lu", "auto, cg, bicgstab, gmres, minres, direct or cocg"),
        ("solve a --tol -1", "--tol takes a number"),
        ("solve a --tol nan", "--tol takes a number"),
        ("solve a --tol 0,1", "--tol takes a number"),
        ("solve a --max-iters 2.5", "whole number"),
        ("solve a -o x --plot x", "the same file"),
        ("solve a -o x --plot ./x", "the same file"),
        ("algebra", "name an operation"),
        ("algebra divide a b", 'add, multiply, galerkin or transpose, not "divide"'),
        ("algebra galerkin r a", "galerkin needs R, A and P"),
        ("algebra transpose a b", '"b" is an argument too many'),
        ("algebra add a b --beta 1,5", "--beta takes a number"),
        ("algebra multiply a b --alpha 2", "only add takes --alpha"),
        ("algebra transpose poisson7:many", "whole number"),
        ("solve poisson7:many", "whole number"),
        ("solve poisson7:2 --device cuda:first", "cuda:first"),
    ],
)
def test_wrong_call(weft: Weft, call: str, cause: str) -> None:
    assert cause in weft.refusal(*call.split(), status=2)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("info absent.mtx", "absent.mtx: No such file"),
        ("info -- -dash.mtx", "-dash.mtx: No such file"),
        ("spmv poisson7:2 --x absent.txt", "absent.txt: No such file"),
        ("spmv poisson7:2 --device cuda:99", "cuda"),
        ("info poisson7:5000", "past the limit"),
    ],
)
def test_failure(weft: Weft, call: str, cause: str) -> None:
    assert cause in weft.refusal(*call.split())


def test_bad_file_names_its_line(weft: Weft) -> None:
    message = weft.refusal("info", "-", input=f"{BANNER}1 1 1\n1 1 0,5\n")
    assert message.startswith('weft: standard input: line 3: "0,5" has a comma')


def test_vector_of_the_wrong_length(weft: Weft) -> None:
    words = ["spmv", write_matrix([[1, 2, 3]]), "--x", write_list([1, 2])]
    assert "list.txt holds 2 numbers, but the matrix has 3 columns" in weft.refusal(*words)
    assert "has 1 rows" in weft.refusal(*words, "--transpose")


def test_the_matrix_is_not_overwritten(weft: Weft) -> None:
    before = Path(write_matrix([[1]])).read_text()
    assert "overwrite" in weft.refusal("solve", "a.mtx", "-o", "./a.mtx", status=2)
    for command in ("solve", "compile"):
        with Path("a.mtx").open() as matrix:
            assert "overwrite" in weft.refusal(command, "-", "-o", "a.mtx", stdin=matrix, status=2)
    assert Path("a.mtx").read_text() == before


def test_a_file_is_not_overwritten_through_its_part(weft: Weft) -> None:
    Path("s").write_text("a,b\n1,2\n")
    for words in (
        ["solve", "s:a"],
        ["spmv", "mesh:1", "--x", "s:b"],
        ["algebra", "add", "mesh:1", "s:a"],
    ):
        assert "overwrite" in weft.refusal(*words, "-o", "s", status=2)


def test_only_a_product_replaces_its_vector(weft: Weft) -> None:
    matrix, vector = write_matrix([[2, 0], [0, 3]]), write_list([5, 7])
    for flag in ("-o", "--plot"):
        assert "overwrite" in weft.refusal("solve", matrix, "--rhs", vector, flag, vector, status=2)
    weft.run("spmv", matrix, "--x", vector, "-o", vector)
    assert list(read_vector(vector)) == [10, 21]


def test_no_file_takes_the_place_of_a_closed_output(weft: Weft, monkeypatch) -> None:
    monkeypatch.setenv("WEFT_TRACE", "trace.json")
    done = weft.run("spmv", "poisson7:2", preexec_fn=lambda: os.close(1), status=1)
    assert "cannot write standard output" in done.stderr
    assert json.loads(Path("trace.json").read_text())
