"""The modules against the C compiler and the libraries. Nothing here uses their generator."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from program import PROGRAM, ROOT
from project import run

BINDING = ROOT / "bindings" / "fortran"
BUILT = PROGRAM.parent / "bindings" / "fortran"
LIBRARIES = os.environ["WEFT_LIBRARIES"].split(":")
WITH_MPI = len(LIBRARIES) > 1
HEADERS = ["weft", "host", "cuda", "opencl"] + ["mpi"] * WITH_MPI
SOURCE = "".join(
    path.read_text() for path in BINDING.rglob("*.f90") if WITH_MPI or "mpi" not in path.name
).replace("&\n", "")


def structs() -> dict[str, list[str]]:
    """The components of each type that is no handle."""
    types = re.findall(r"type, bind\(c\) :: (\w+)\n(.*?)end type", SOURCE, re.DOTALL)
    found = {name: re.findall(r":: (\w+)", body) for name, body in types}
    return {name: fields for name, fields in found.items() if fields != ["address"]}


def questions() -> list[tuple[str, str]]:
    """Pairs of numbers that must agree, in C and in Fortran. `a_T` is a variable of type T."""
    names = re.findall(r"integer\(c_int\), parameter :: (\w+)", SOURCE)
    pairs = [(name.rstrip("_"), name) for name in names]
    for name, fields in structs().items():
        pairs.append((f"sizeof({name})", f"c_sizeof(a_{name})"))
        pairs += [(f"sizeof({name})", f"a_{name}%size")] * (fields[0] == "size")
        for field in fields:
            offset = f"place(c_loc(a_{name}%{field})) - place(c_loc(a_{name}))"
            pairs.append((f"offsetof({name}, {field})", offset))
            pairs.append((f"sizeof((({name} *)0)->{field})", f"c_sizeof(a_{name}%{field})"))
    return pairs


def answers_of_c(asked: list[str]) -> list[str]:
    includes = "".join(f"#include <weft/{name}.h>\n" for name in HEADERS)
    prints = "".join(f'printf("%lld ", (long long){question});\n' for question in asked)
    Path("ask.c").write_text(f"{includes}int main(void) {{\n{prints}}}\n")
    run(os.environ["CC"], f"-I{ROOT}/include", "ask.c", "-o", "in_c")
    return run("./in_c").split()


def answers_of_fortran(asked: list[str]) -> list[str]:
    lines = [
        "use weft_mpi" if WITH_MPI else "use weft",
        *(f"type({name}), target :: a_{name}" for name in structs()),
        *(f"print *, {question}" for question in asked),
        "contains",
        "integer(c_intptr_t) function place(address)",
        "type(c_ptr) :: address",
        "place = transfer(address, place)",
        "end function",
        "end",
    ]
    Path("ask.f90").write_text("\n".join(lines) + "\n")
    modules = [f"-I{folder}" for folder in BUILT.glob("*_modules")]
    run(os.environ["FC"], *modules, "ask.f90", "-o", "in_fortran")
    return run("./in_fortran").split()


def test_sizes_offsets_and_constants_agree(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    in_c, in_fortran = map(list, zip(*questions()))
    assert {"weft_solver_options%size", "weft_arg%as"} <= set(
        re.findall(r"a_(\w+%\w+)", " ".join(in_fortran))
    )
    expected = list(zip(in_fortran, answers_of_c(in_c), strict=True))
    assert list(zip(in_fortran, answers_of_fortran(in_fortran), strict=True)) == expected


def test_every_constant_and_struct_is_bound() -> None:
    includes = [f"--include=weft/{name}.h" for name in HEADERS]
    text = run(os.environ["CC"], "-E", "-P", f"-I{ROOT}/include", *includes, "-xc", os.devnull)
    constants = {name.rstrip("_") for name in re.findall(r"parameter :: (WEFT_\w+)", SOURCE)}
    macros = {"WEFT_MAX_DIMENSION", "WEFT_HOST_THREADS"}
    assert constants == set(re.findall(r"\bWEFT_\w+", text)) | macros
    intrinsic = {"weft_c128", "weft_c64"}  # Fortran has these as its own complex kinds
    assert structs().keys() | intrinsic == set(re.findall(r"struct (weft_\w+) \{", text))


def test_every_exported_call_is_bound() -> None:
    symbols = subprocess.check_output(["readelf", "--wide", "--symbols", *LIBRARIES], text=True)
    exported = set(re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (weft_\w+)", symbols))
    for header in ("include/weft/target.h", "src/private/communicator.h"):
        exported -= set(re.findall(r"WEFT_API[^;(]*?(\w+)\(", (ROOT / header).read_text()))
    exported.discard("weft_mpi_open")  # it takes C's communicator
    exported.discard("weft_fail")  # it is variadic, and Fortran's wraps weft_fail_message
    assert set(re.findall(r"name='(weft_\w+)'", SOURCE)) == exported
