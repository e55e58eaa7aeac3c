"""The Fortran procedures that differ only in a type or an operator, for which it has no templates."""

from collections.abc import Iterator
from itertools import product

from fortran import block, module

OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "**": "pow"}
ELEMENTS = {
    "f64": "real(c_double)",
    "f32": "real(c_float)",
    "c128": "complex(c_double_complex)",
    "c64": "complex(c_float_complex)",
    "i64": "integer(c_int64_t)",
    "i32": "integer(c_int32_t)",
}
VEC = "type(weft_vec)"
STATUS = "integer(c_int)"

# A generic name, the name of one of its functions, and that function.
Specific = tuple[str, str, list[str]]

OPTIONS = "type(weft_matrix_options), intent(in), optional"
OPTIONAL_INTEGER = "integer, intent(in), optional"


def specific(generic: str, name: str, result: str, dummies: dict[str, str], value: str) -> Specific:
    """`dummies` has the type of each, under its name and shape."""
    names = ", ".join(dummy.partition("(")[0] for dummy in dummies)
    body = [f"{kind} :: {dummy}" for dummy, kind in dummies.items()] + [f"{name} = {value}"]
    return generic, name, block(f"{result} function {name}({names})", body, "end function")


def operands(**kinds: str) -> dict[str, str]:
    return {name: f"{kind}, intent(in)" for name, kind in kinds.items()}


def vector_forms() -> Iterator[Specific]:
    yield specific("operator(+)", "plus_vec", VEC, operands(a=VEC), "a")
    yield specific("operator(-)", "neg_vec", VEC, operands(a=VEC), "weft_neg(a)")
    for sign, call in OPERATORS.items():
        yield specific(
            f"operator({sign})", f"{call}_vecs", VEC, operands(a=VEC, b=VEC), f"weft_{call}(a, b)"
        )


def number_forms(tag: str, kind: str) -> Iterator[Specific]:
    made = "c_literal(real(value, c_double))"
    if kind.startswith("integer"):
        made = "weft_literal_int(int(value, c_int64_t))"
    if kind.startswith("complex"):
        made = "weft_literal_complex(real(value, c_double), real(aimag(value), c_double))"
    yield specific("weft_literal", f"literal_{tag}", VEC, operands(value=kind), made)
    assigned = "c_assign(destination, weft_literal(value))"
    yield specific(
        "weft_assign", f"assign_{tag}", STATUS, operands(destination=VEC, value=kind), assigned
    )
    for sign, call in OPERATORS.items():
        generic = f"operator({sign})"
        yield specific(
            generic,
            f"{call}_vec_{tag}",
            VEC,
            operands(a=VEC, b=kind),
            f"weft_{call}(a, weft_literal(b))",
        )
        yield specific(
            generic,
            f"{call}_{tag}_vec",
            VEC,
            operands(a=kind, b=VEC),
            f"weft_{call}(weft_literal(a), b)",
        )


def exact_forms(tag: str, kind: str) -> Iterator[Specific]:
    """The calls that C declares with doubles, for integers and complex numbers."""
    made = {"context": "type(weft_context)", "type": "integer(c_int)"}
    place = ELEMENTS["i64"]
    for call, result, before, numbers in (
        ("vec_full", VEC, made | {"length": place}, ["value"]),
        ("scalar", VEC, made, ["value"]),
        ("constant", VEC, made | {"length": place}, ["value"]),
        ("fill_sequence", STATUS, {"vector": VEC}, ["first", "step"]),
        ("set", STATUS, {"vector": VEC, "index": place}, ["value"]),
    ):
        actuals = ", ".join([*before, *(f"weft_literal({number})" for number in numbers)])
        dummies = operands(**before, **dict.fromkeys(numbers, kind))
        yield specific(
            f"weft_{call}", f"{call}_{tag}", result, dummies, f"weft_{call}_literal({actuals})"
        )
    if getter := {"i64": "weft_get_int", "c128": "weft_get_complex"}.get(tag):
        dummies = operands(vector=VEC, index=place) | {"value": f"{kind}, intent(inout)"}
        yield specific("weft_get", f"get_{tag}", STATUS, dummies, f"{getter}(vector, index, value)")


def array_forms(tag: str, kind: str) -> Iterator[Specific]:
    source = {"host(..)": f"{kind}, intent(in), contiguous, target"}
    sink = {"host(..)": f"{kind}, intent(inout), contiguous, target"}
    element, vector = f"WEFT_{tag.upper()}", operands(vector=VEC)
    made = f"c_vec_from(context, {element}, size(host, kind=c_int64_t), address_of(host))"
    yield specific(
        "weft_vec_from",
        f"vec_from_{tag}",
        VEC,
        operands(context="type(weft_context)") | source,
        made,
    )
    table = operands(context="type(weft_context)") | {"host(:, :)": source["host(..)"]}
    made = f"block_of_array(context, {element}, host)"
    yield specific("weft_block_from", f"block_from_{tag}", VEC, table, made)
    for call, host in (("read", sink), ("write", source)):
        copied = f"checked_copy(c_{call}, 'weft_{call}', vector, {element}, host)"
        yield specific(f"weft_{call}", f"{call}_{tag}", STATUS, vector | host, copied)


def csr_forms(
    generic: str, before: dict[str, str], after: dict[str, str], maker: str
) -> Iterator[Specific]:
    """Polymorphic arrays would need one form, but gfortran 12 gets their strides wrong."""
    names = ("row_start", "col", "values")
    after = after | {"options": OPTIONS}
    for tags in product(("i32", "i64"), ("i32", "i64"), ("f64", "f32", "c128", "c64")):
        arrays = {
            f"{name}(:)": f"{ELEMENTS[tag]}, intent(in), contiguous, target"
            for name, tag in zip(names, tags)
        }
        types = ", ".join(f"WEFT_{tag.upper()}" for tag in tags)
        actuals = [*before, f"csr_arrays([{types}], {', '.join(names)})", *after]
        made = f"{maker}({', '.join(actuals)})"
        yield specific(
            generic, f"csr_{'_'.join(tags)}", "type(weft_matrix)", before | arrays | after, made
        )


def generic_module(
    name: str, purpose: str, api: str, uses: list[str], specifics: list[Specific]
) -> str:
    """A generic with the name of one of the calls in `api` takes that call in, as c_NAME."""
    generics: dict[str, list[str]] = {}
    for generic, member, _ in specifics:
        generics.setdefault(generic, []).append(member)
    extended = {call: call.replace("weft", "c") for call in generics if call.startswith("weft")}
    renamed = ", ".join(f"{raw} => {call}" for call, raw in extended.items())
    body = [f"use {used}" for used in [f"{api}, {renamed}", *uses]]
    body += ["implicit none", "private", f"public :: {', '.join(generics)}"]
    for generic, members in generics.items():
        # The forms of weft_literal include C's own.
        raw = [extended[generic]] if generic in extended and generic != "weft_literal" else []
        listed = [f"procedure {', '.join(raw + members)}"]
        body += ["", *block(f"interface {generic}", listed, "end interface")]
    return module(name, purpose, body, [line for *_, lines in specifics for line in ["", *lines]])


def modules() -> dict[str, str]:
    core = list(vector_forms())
    for tag, kind in ELEMENTS.items():
        core += [*number_forms(tag, kind), *array_forms(tag, kind)]
        if not kind.startswith("real"):
            core += exact_forms(tag, kind)
    context, cols = (
        operands(context="type(weft_context)"),
        {"cols": OPTIONAL_INTEGER, "options": OPTIONS, "triangle": OPTIONAL_INTEGER},
    )
    core += csr_forms("weft_matrix_from_csr", context, cols, "csr_matrix")
    spaces = operands(rows="type(weft_space)", cols="type(weft_space)")
    mpi = list(csr_forms("weft_mpi_matrix", spaces, {}, "distributed_csr_matrix"))
    uses = ["weft_host_arrays"]
    return {
        "weft_generics": generic_module(
            "weft_generics", "Operators, numbers as operands, and arrays.", "weft_api", uses, core
        ),
        "weft_mpi_generics": generic_module(
            "weft_mpi_generics",
            "A rank's rows as CSR arrays.",
            "weft_mpi_api",
            ["weft_api", *uses, "weft_mpi_arrays"],
            mpi,
        ),
    }
