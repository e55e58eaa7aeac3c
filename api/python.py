"""The ctypes declarations of the calls that the Python package makes, and of the types in them."""

import os
from collections.abc import Iterator

from manual import NOTICE
from public import Constants, Declaration, Function, Handle, Header, Struct, Variable
from schema import Problem

# The calls, by what the package does with the result, which a C type does not say.
CALLS = {
    # Taken as it is.
    "PLAIN": """error error_status version stream_is_recording keep vec_length vec_columns vec_type precond_name
        csr_names_generator space_release""",
    # Raises unless it is WEFT_OK.
    "STATUS": """sort_by_key top_k reduce_by_key unique_counts scatter scatter_add scatter_min
        scatter_max
        context_counters flush stream_wait event_record stream_after assign read acquire
        restore map_into_list matrix_update matrix_update_from matrix_describe linop_setup
        linop_describe solver_set_tolerances solver_set_start_from_x solver_describe matrix_pack
        matrix_add matrix_multiply matrix_galerkin matrix_transpose matrix_scale matrix_select
        csr_load_parts matrix_adjoint matrix_add_complex
        space_describe solver_get_iterate solver_get_result gram matmul assign_columns""",
    # The rest raise for NULL. These are not released.
    "BORROWED": "context_device current_stream matrix_real matrix_imag",
    # Released by the call for their type.
    "OWNED": """open event_create cuda_adopt_stream vec_zeros vec_from vec_wrap vec_copy vec_view
        vec_element csr_from_arrays matrix_to_csr matrix_create matrix_from_parts
        linop_create linop_preconditioner linop_from_solver solver_create solver_create_linop
        vec_slice vec_reshape vec_row matrix_ordering linop_amg linop_direct linop_schur vec_zeros_in
        block_zeros block_zeros_in""",
    # Kept, and then owned.
    "EXPRESSION": """sort argsort lower_bound upper_bound bincount histogram
        literal literal_int literal_uint index cast neg abs floor ceil sqrt exp log sin
        cos tan tanh erf not isfinite sum norm min max argmin argmax prefix_sum
        columns sum_across min_across max_across norm_across add sub mul div mod
        minimum maximum pow atan2 lt le gt ge eq ne and or dot gather filter fma select shift
        literal_complex complex conj real imag angle dotu
        map_list reduce reduce_commutative scan spmv spmv_transposed diagonal
        bit_and bit_or bit_xor bit_not left_shift right_shift popcount mean variance random_uniform
        random_normal random_integers""",
}
# Types that the package needs although none of those calls has them.
MORE_TYPES = ["weft_capability", "weft_csr", "weft_lstsq_options", "weft_solve_result"]
MORE_TYPES += ["weft_eig_options", "weft_eig_result"]

SCALARS = {
    **{name: f"ct.c_{name}" for name in ("bool", "char", "double", "float", "int", "size_t")},
    **{f"{u}int{bits}_t": f"ct.c_{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)},
}
ADDRESS = "ct.c_void_p"
COLUMNS = 100

PRELUDE = f'''# {NOTICE}
"""The enums, structs and prototypes that the package uses. api/python.py lists the calls."""

import ctypes as ct
from enum import IntEnum
from typing import Any


class Sized(ct.Structure):
    """A struct that can grow, and so starts with its own size."""

    def __init__(self, **values: Any) -> None:
        super().__init__(size=ct.sizeof(self), **values)'''


def class_name(c_name: str) -> str:
    return c_name.removeprefix("weft_").title().replace("_", "")


def enum(constants: Constants) -> str:
    stem = os.path.commonprefix(list(constants.values)).rpartition("_")[0] + "_"
    members = [f"    {name.removeprefix(stem)} = {n}" for name, n in constants.values.items()]
    return "\n".join([f"class {class_name(constants.name)}(IntEnum):", *members])


def row(name: str, items: list[str]) -> str:
    """A dictionary's entry, as ruff would lay it out."""
    line = f'    "{name}": [{", ".join(items)}],'
    if len(line) <= COLUMNS:
        return line
    return "\n".join([f'    "{name}": [', *(f"        {item}," for item in items), "    ],"])


class Writer:
    """Writes each enum and struct when it is first needed, and so before its uses."""

    def __init__(self, headers: list[Header]) -> None:
        self.declared: dict[str, Declaration] = {
            declaration.name: declaration
            for header in headers
            for declaration in header.declarations
        }
        self.classes: dict[str, str] = {}

    def function(self, name: str) -> Function:
        found = self.declared.get(name)
        if not isinstance(found, Function) or found.variadic:
            raise Problem(f"api/python.py names {name}, which is no call with fixed parameters")
        return found

    def release_of(self, c_type: str) -> str:
        return "weft_close" if c_type == "weft_context" else f"{c_type}_release"

    def define(self, c_name: str) -> str:
        declared = self.declared[c_name]
        if c_name not in self.classes:
            assert isinstance(declared, Constants | Struct)
            text = enum(declared) if isinstance(declared, Constants) else self.struct(declared)
            self.classes[c_name] = text
        return class_name(c_name)

    def struct(self, struct: Struct) -> str:
        base = "Sized" if struct.fields[0].name == "size" else "ct.Structure"
        fields = [f'        ("{field.name}", {self.field(field)}),' for field in struct.fields]
        first = f"class {class_name(struct.name)}({base}):"
        return "\n".join([first, "    _fields_ = [", *fields, "    ]"])

    def field(self, field: Variable) -> str:
        if field.type == "void" and field.name.endswith("user"):
            return "ct.py_object"  # a callable, which callbacks.c calls
        if field.stars and field.type not in SCALARS:
            return ADDRESS
        return self.ctype(field) + (f" * {self.length(field.length)}" if field.length else "")

    def length(self, text: str) -> str:
        if not text.isdigit():
            raise Problem(f"Python cannot declare an array of {text} elements")
        return text

    def ctype(self, variable: Variable) -> str:
        declared = self.declared.get(variable.type)
        if variable.stars > 1:
            return f"ct.POINTER({ADDRESS})"
        if variable.stars and variable.type == "char":
            return "ct.c_char_p"
        if variable.stars:
            is_object = isinstance(declared, Handle | None) and variable.type not in SCALARS
            if is_object or self.release_of(variable.type) in self.declared:
                return ADDRESS
            return f"ct.POINTER({self.ctype(Variable('', variable.type))})"
        if variable.function or isinstance(declared, Function):
            return ADDRESS
        if isinstance(declared, Constants | Struct):
            name = self.define(variable.type)
            return name if isinstance(declared, Struct) else SCALARS["int"]
        if variable.type not in (*SCALARS, "void"):
            raise Problem(f"Python cannot declare {variable.name}, of type {variable.type}")
        return SCALARS.get(variable.type, "None")

    def table(self, title: str, names: list[str]) -> str:
        functions = map(self.function, names)
        rows = [row(f.name, [self.ctype(v) for v in (f.result, *f.parameters)]) for f in functions]
        return "\n".join([f"{title}: dict[str, list[Any]] = {{", *rows, "}"])

    def tables(self) -> Iterator[str]:
        calls = {kind: [f"weft_{name}" for name in names.split()] for kind, names in CALLS.items()}
        releases = {
            name: self.release_of(self.function(name).result.type) for name in calls["OWNED"]
        }
        calls["PLAIN"] += dict.fromkeys(releases.values())
        yield "# Each prototype is the result's type, and then those of the parameters."
        yield from (self.table(f"{kind}_CALLS", names) for kind, names in calls.items())
        rows = [f'    "{name}": "{release}",' for name, release in releases.items()]
        yield "\n".join(["RELEASES = {", *rows, "}"])


def module(headers: list[Header]) -> str:
    writer = Writer(headers)
    tables = "\n\n".join(writer.tables())
    for name in MORE_TYPES:
        writer.define(name)
    return "\n\n\n".join([PRELUDE, *writer.classes.values(), tables]) + "\n"
