"""Each way in which a user gets weft into a program."""

import gzip
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import USER
from program import ROOT
from project import run

CHAIN = f"{sum(range(3, 193, 3))}.000 {sum(x > 100.5 for x in range(3, 193, 3))}"
CONTROL_FILES = {"control", "md5sums", "shlibs", "triggers"}
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-pedantic-errors", "-Werror"]
# In C++, -Wextra asks that an initialiser name every field.
CXX = ["-xc++", "-Wno-missing-field-initializers"]
LANGUAGES = {
    "c11": ["gcc", "-std=c11", *STRICT],
    "c11-clang": ["clang", "-std=c11", *STRICT],
    "c++17": ["g++", "-std=c++17", *STRICT, *CXX],
    "c++17-clang": ["clang++", "-std=c++17", *STRICT, *CXX],
    "c++20": ["g++", "-std=c++20", *STRICT, *CXX],
}


def library_folder(prefix):
    return next(prefix.rglob("weft.pc")).parents[1]


def pkg_config(prefix, *words):
    return shlex.split(
        run("pkg-config", *words, PKG_CONFIG_PATH=library_folder(prefix) / "pkgconfig")
    )


def on_two_ranks(program, **variables):
    return run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2, program, **variables)


def test_the_command_runs_from_a_moved_prefix(prefix):
    assert "converged" in run(prefix / "bin" / "weft", "solve", "poisson7:5")


def test_the_example_target_builds_where_it_is_installed(shared, tmp_path):
    source = shared.prefix / "share" / "weft" / "examples" / "target"
    run("cmake", "-S", source, "-B", tmp_path / "toy", f"-DCMAKE_PREFIX_PATH={shared.prefix}")
    run("cmake", "--build", tmp_path / "toy")
    words = ["check", "--device", "toy", "--only", "large.lengths"]
    assert " 0 failed" in run(
        shared.prefix / "bin" / "weft", *words, WEFT_TARGET_PATH=str(tmp_path / "toy")
    )


def test_the_command_finds_the_direct_method(prefix):
    assert "converged" in run(prefix / "bin" / "weft", "solve", "poisson7:5", "--method", "direct")


def test_the_kernels_come_with_the_library(prefix):
    words = ["solve", "poisson7:5", "--layout", "csr"]
    assert "converged" in run(prefix / "bin" / "weft", *words, WEFT_CC="none", WEFT_CACHE="off")


@pytest.mark.parametrize(
    "prefix, as_cxx", [("shared", True), ("static", False)], indirect=["prefix"]
)
def test_find_package(prefix, as_cxx):
    run("cmake", "-GNinja", "-S", USER, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DAS_CXX={as_cxx}")
    run("cmake", "--build", ".")
    assert run("./chain") == CHAIN
    assert on_two_ranks("./ranks") == "4950 4950"


def test_a_component_that_cannot_be_had_may_be_optional(shared):
    def configure(wanted, succeeds):
        Path("CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.21)\n"
            f"project(user NONE)\nfind_package(weft REQUIRED {wanted})\n"
        )
        return run("cmake", ".", f"-DCMAKE_PREFIX_PATH={shared.prefix}", succeeds=succeeds)

    configure("OPTIONAL_COMPONENTS mpi fortran", succeeds=True)
    assert "needs C among" in configure("COMPONENTS mpi", succeeds=False)


def test_fetch_content(static):
    assert run(static.folder / "chain") == CHAIN


def test_pkg_config(prefix):
    run("cc", USER / "chain.c", "-o", "chain", *pkg_config(prefix, "--cflags", "--libs", "weft"))
    run(
        "mpicc",
        USER / "ranks.c",
        "-o",
        "ranks",
        *pkg_config(prefix, "--cflags", "--libs", "weft-mpi"),
    )
    assert run("./chain", LD_LIBRARY_PATH=library_folder(prefix)) == CHAIN
    assert on_two_ranks("./ranks", LD_LIBRARY_PATH=library_folder(prefix)) == "4950 4950"


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_macros_work_in_each_language(shared, language):
    flags = pkg_config(shared.prefix, "--cflags", "--libs", "weft")
    run(*LANGUAGES[language], USER / "chain.c", "-o", "chain", *flags)
    assert run("./chain", LD_LIBRARY_PATH=library_folder(shared.prefix)) == CHAIN


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_no_other_pointer_passes_for_an_operand(shared, compiler):
    for operand in ["weft_vec *", "short", "const weft_vec *", "double *"]:
        Path("add.c").write_text(
            f"#include <weft/weft.h>\nvoid add(weft_vec *a, {operand} b) {{ weft_add(a, b); }}\n"
        )
        fits = operand in ["weft_vec *", "short"]
        run(compiler, f"-I{shared.prefix}/include", "-fsyntax-only", "add.c", succeeds=fits)


@pytest.mark.parametrize("language", ["c11", "c++17"])
def test_each_header_stands_alone(shared, language):
    headers = sorted((shared.prefix / "include" / "weft").iterdir())
    assert [path.name for path in headers] == sorted(
        path.name for path in (ROOT / "include" / "weft").iterdir()
    )
    # That one is also the text of kernels, which can include nothing. It comes through complex.h.
    for header in (header for header in headers if header.name != "complex_math.h"):
        Path(f"{header.stem}.c").write_text(f"#include <weft/{header.name}>\n" * 2)
    mpi = run("mpicc", "--showme:compile").replace("-I", "-isystem").split()
    run(
        *LANGUAGES[language],
        *mpi,
        f"-I{shared.prefix}/include",
        "-fsyntax-only",
        *Path().glob("*.c"),
    )


def test_the_libraries_are_versioned(shared):
    for name in ["libweft", "libweft_mpi"]:
        path = library_folder(shared.prefix) / f"{name}.so"
        assert f"Library soname: [{name}.so.0]" in run("readelf", "--dynamic", path)


def test_the_petsc_plugin_finds_its_libraries_in_a_moved_prefix(shared):
    if subprocess.run(["pkg-config", "PETSc"], check=False).returncode:
        pytest.skip("there is no PETSc")
    (plugin,) = shared.prefix.glob("lib*/**/libweft_petsc.so")
    found = run("ldd", plugin)
    assert "not found" not in found and f"=> {plugin.parent}/libweft_mpi.so" in found


def test_the_debian_package(shared):
    (package,) = shared.folder.glob("weft_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends")
    assert "c-compiler" in needs and "libhwloc" in needs
    assert "cuda" not in needs and "opencl" not in needs and "petsc" not in needs
    run("dpkg-deb", "--extract", package, "root")
    usr = Path("root/usr").resolve()
    assert run(usr / "bin" / "weft", "--version").endswith(
        run("dpkg-deb", "--field", package, "Version")
    )
    assert (usr / "share/doc/weft/copyright").read_text() == (ROOT / "LICENSE").read_text()
    assert "License: CeCILL-C" in (usr / "share/doc/weft/NOTICE").read_text()
    page = gzip.decompress((usr / "share/man/man1/weft.1.gz").read_bytes())
    assert page == (shared.prefix / "share/man/man1/weft.1").read_bytes()
    run("cc", USER / "chain.c", "-o", "chain", *pkg_config(usr, "--cflags", "--libs", "weft"))
    assert run("./chain", LD_LIBRARY_PATH=usr / "lib") == CHAIN
    assert "converged" in run(usr / "bin" / "weft", "solve", "poisson7:5", "--method", "direct")
    run("dpkg-deb", "--control", package, "control")
    assert {path.name for path in Path("control").iterdir()} == CONTROL_FILES


@pytest.mark.skipif(not os.environ.get("WEFT_TEST_LINTIAN"), reason="WEFT_TEST_LINTIAN is not set")
def test_lintian_finds_nothing(shared):
    run("lintian", "--allow-root", "--fail-on", "error,warning", *shared.folder.glob("weft_*.deb"))


def test_the_man_page_has_the_options_of_the_help(shared):
    weft = shared.prefix / "bin" / "weft"
    commands = re.findall(
        r"^  ([a-z]+) ", subprocess.check_output([weft, "--help"], text=True), re.M
    )
    helps = [run(weft, "--help"), *(run(weft, command, "--help") for command in commands)]
    page = (shared.prefix / "share" / "man" / "man1" / "weft.1").read_text().replace("\\-", "-")
    assert "solve" in commands and all(f"\n.B {command}\n" in page for command in commands)
    assert set(re.findall(r"--[a-z-]+", page)) == set(re.findall(r"--[a-z-]+", " ".join(helps)))
