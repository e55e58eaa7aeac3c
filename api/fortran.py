"""The public headers as Fortran modules. docs/fortran.md states the rules."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from manual import NOTICE
from public import Constants, Declaration, Function, Handle, Header, Struct, Variable
from schema import Problem

# The Fortran type, the bytes on the 64-bit systems that weft runs on, and the zero.
Form = tuple[str, int, str]
INT: Form = ("integer(c_int)", 4, "0")
ADDRESS: Form = ("type(c_ptr)", 8, "c_null_ptr")
CODE_ADDRESS: Form = ("type(c_funptr)", 8, "c_null_funptr")
SCALARS: dict[str, Form] = {
    "bool": ("logical(c_bool)", 1, ".false."),
    "char": ("character(kind=c_char)", 1, "c_null_char"),
    "double": ("real(c_double)", 8, "0"),
    "float": ("real(c_float)", 4, "0"),
    "weft_c128": ("complex(c_double_complex)", 16, "0"),
    "weft_c64": ("complex(c_float_complex)", 8, "0"),
    "int": INT,
    "MPI_Fint": INT,
    "size_t": ("integer(c_size_t)", 8, "0"),
    **{
        f"{sign}int{bits}_t": (f"integer(c_int{bits}_t)", bits // 8, "0")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}

# Pointers to numbers in memory that is no variable of the caller's.
ADDRESSES = {("weft_repeat", "count"), ("weft_numbers_release", "values")}
CONVERTERS = "text_from_c, text_to_c"


def indented(lines: list[str]) -> list[str]:
    return ["  " + line if line else "" for line in lines]


def block(first: str, body: list[str], last: str) -> list[str]:
    return [first, *indented(body), last]


def folded(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return " &\n".join(textwrap.wrap(line, 98, subsequent_indent=indent, break_long_words=False))


def module(name: str, purpose: str, body: list[str], procedures: list[str]) -> str:
    lines = [f"module {name}", *indented(body), "contains", *indented(procedures), "end module"]
    return "\n".join([f"! {NOTICE}", f"! {purpose}", *map(folded, lines)]) + "\n"


def procedure(
    name: str, dummies: list[Variable], result: str, body: list[str], suffix: str = ""
) -> list[str]:
    kind = "function" if result else "subroutine"
    first = f"{kind} {name}({', '.join(dummy.name for dummy in dummies)}) {suffix}"
    return block(first.strip(), body, f"end {kind}")


def is_text(variable: Variable) -> bool:
    return (variable.type, variable.stars, variable.const) == ("char", 1, True)


def is_array(function: Function, index: int) -> bool:
    """A pointer leads to an array when a count follows it, or when it is to constant numbers."""
    this, *later = function.parameters[index:]
    counted = any(after.name.endswith("count") and not after.stars for after in later[:1])
    return counted or (this.const and this.type in SCALARS)


@dataclass
class Binding:
    """Spells declarations. It knows those of all the headers, by their names in C."""

    declared: dict[str, Declaration]
    values: dict[str, int | str]

    def is_a(self, variable: Variable, kind: type) -> bool:
        return isinstance(self.declared.get(variable.type), kind)

    def constant_name(self, name: str) -> str:
        return name + "_" * (name.lower() in self.declared)

    def form(self, variable: Variable) -> Form:
        """Of a value: a field, a result, or what a parameter points to."""
        known = self.declared.get(variable.type)
        if isinstance(known, Handle) and variable.stars == 1:
            return f"type({known.name})", 8, f"{known.name}()"
        if variable.stars:
            return ADDRESS
        if variable.function or isinstance(known, Function):
            return CODE_ADDRESS
        if variable.members:
            return SCALARS[f"int{8 * max(self.form(m)[1] for m in variable.members)}_t"]
        if isinstance(known, Struct):
            return f"type({known.name})", self.bytes(known), f"{known.name}()"
        if isinstance(known, Constants):
            return INT
        if variable.type not in SCALARS:
            raise Problem(f"Fortran has no type for `{variable.type} {variable.name}`")
        return SCALARS[variable.type]

    def alignment(self, variable: Variable) -> int:
        known = self.declared.get(variable.type)
        if isinstance(known, Struct) and not variable.stars:
            return max(map(self.alignment, known.fields))
        return self.form(variable)[1]

    def bytes(self, struct: Struct) -> int:
        """A type's initialiser cannot ask the compiler for the type's own size."""
        end = 0
        for field in struct.fields:
            length = int(self.values.get(field.length, field.length or 1))
            end += -end % self.alignment(field) + self.form(field)[1] * length
        return end + -end % max(map(self.alignment, struct.fields))

    def constants(self, constants: Constants) -> Iterator[str]:
        for name, value in constants.values.items():
            kind = INT[0] if isinstance(value, int) else "character(*)"
            yield f"{kind}, parameter :: {self.constant_name(name)} = {value!r}"

    def derived_type(self, struct: Struct) -> list[str]:
        components = []
        for field in struct.fields:
            kind, _, zero = self.form(field)
            grows = field is struct.fields[0] and field.name == "size"
            shape = f"({self.constant_name(field.length)})" * bool(field.length)
            components.append(
                f"{kind} :: {field.name}{shape} = {self.bytes(struct) if grows else zero}"
            )
        return block(f"type, bind(c) :: {struct.name}", components, "end type")

    def dummy(self, function: Function, index: int) -> str:
        this = function.parameters[index]
        if self.is_a(this, Function):
            return f"procedure({this.type}), optional :: {this.name}"
        is_typed = this.type in SCALARS or self.is_a(this, Struct) or self.is_a(this, Constants)
        if this.stars <= (not is_typed) or (function.name, this.name) in ADDRESSES:
            return f"{self.form(this)[0]}, value :: {this.name}"
        kind = self.form(replace(this, stars=this.stars - 1))[0]
        intent = "intent(in)" if this.const else "intent(inout)"
        if this.stars > 1 and is_array(function, index):
            intent = "intent(in)"
        attributes = [kind, intent] + ["optional"] * function.exported
        if self.is_a(function.result, Struct) and not function.result.stars:
            attributes.append("target")  # the result keeps the address
        return f"{', '.join(attributes)} :: {this.name}" + "(*)" * is_array(function, index)

    def result(self, function: Function) -> str:
        is_void = function.result.type == "void" and not function.result.stars
        return "" if is_void else self.form(function.result)[0]

    def interface(self, function: Function, name: str) -> list[str]:
        result = self.result(function)
        body = ["import", *(self.dummy(function, i) for i in range(len(function.parameters)))]
        body += [f"{result} :: {name}"] * bool(result)
        label = f", name='{function.name}'" * function.exported
        return procedure(name, function.parameters, result, body, f"bind(c{label})")

    def gives_struct(self, function: Function) -> bool:
        return function.result.stars == 1 and self.is_a(function.result, Struct)

    def needs_wrapper(self, function: Function) -> bool:
        return self.gives_struct(function) or any(
            map(is_text, [function.result, *function.parameters])
        )

    def wrapped_result(self, function: Function) -> tuple[str, str]:
        """The wrapper's type, and the statement that makes the call, which stands for {}."""
        if is_text(function.result):
            return "character(:), allocatable", "call text_from_c({}, given)"
        if self.gives_struct(function):
            statements = "address = {}\ngiven => null()\nif (c_associated(address)) "
            return (
                f"type({function.result.type}), pointer",
                statements + "call c_f_pointer(address, given)",
            )
        result = self.result(function)
        return result, "given = {}" if result else "call {}"

    def wrapper(self, function: Function) -> list[str]:
        """The call with Fortran's strings, and with a Fortran pointer for a struct that it gives."""
        result, call = self.wrapped_result(function)
        texts = [this.name for this in function.parameters if is_text(this)]
        body = [
            f"character(*), intent(in), optional :: {this.name}"
            if is_text(this)
            else self.dummy(function, index)
            for index, this in enumerate(function.parameters)
        ]
        body += [f"{result} :: given"] * bool(result)
        body += ["type(c_ptr) :: address"] * self.gives_struct(function)
        body += [f"character(kind=c_char), allocatable :: {name}_in_c(:)" for name in texts]
        body += block("interface", self.interface(function, "in_c"), "end interface")
        body += [f"call text_to_c({name}, {name}_in_c)" for name in texts]
        actuals = ", ".join(this.name + "_in_c" * is_text(this) for this in function.parameters)
        body += call.format(f"in_c({actuals})").splitlines()
        return procedure(
            function.name, function.parameters, result, body, "result(given)" * bool(result)
        )

    def specification(self, declared: Declaration) -> list[str]:
        """A constant or a type, with the interfaces of the callbacks that it holds."""
        if isinstance(declared, Constants):
            return list(self.constants(declared))
        if isinstance(declared, Handle):
            return self.derived_type(Struct(declared.name, [Variable("address", "void", 1)]))
        if isinstance(declared, Function):
            return block(
                "abstract interface", self.interface(declared, declared.name), "end interface"
            )
        lines = self.derived_type(declared)
        for callback in filter(None, (field.function for field in declared.fields)):
            lines += self.specification(replace(callback, name=f"{declared.name}_{callback.name}"))
        return lines

    def module(self, name: str, headers: list[Header], use: str, access: str) -> str:
        body = [use, f"use weft_c_strings, only: {CONVERTERS}", "implicit none", access]
        procedures = []
        for header in headers:
            body += ["", f"! weft/{header.name}.h"] * bool(header.declarations)
            direct = []
            for declared in filter(can_be_bound, header.declarations):
                if not isinstance(declared, Function) or not declared.exported:
                    body += self.specification(declared)
                elif self.needs_wrapper(declared):
                    procedures += ["", *self.wrapper(declared)]
                else:
                    direct += self.interface(declared, declared.name)
            body += block("interface", direct, "end interface") * bool(direct)
        return module(
            name,
            "The declarations of the headers. docs/reference.md describes them.",
            body,
            procedures,
        )


def can_be_bound(declared: Declaration) -> bool:
    """The written modules stand in for the others."""
    if not isinstance(declared, Function):
        return declared.name not in SCALARS
    return not declared.variadic and all(p.type != "MPI_Comm" for p in declared.parameters)


def names(header: Header) -> Iterator[str]:
    for declared in filter(can_be_bound, header.declarations):
        yield from declared.values if isinstance(declared, Constants) else [declared.name]


def modules(headers: list[Header]) -> dict[str, str]:
    declarations = [declared for header in headers for declared in header.declarations]
    declarations = [declared for declared in declarations if declared.name not in SCALARS]
    enums = [declared for declared in declarations if isinstance(declared, Constants)]
    binding = Binding(
        {declared.name: declared for declared in declarations if declared.name},
        {name: value for enum in enums for name, value in enum.values.items()},
    )
    core = [header for header in headers if header.name != "mpi"]
    mpi = [header for header in headers if header.name == "mpi"]
    return {
        "weft_api": binding.module(
            "weft_api", core, "use, intrinsic :: iso_c_binding", f"private :: {CONVERTERS}"
        ),
        "weft_mpi_api": binding.module(
            "weft_mpi_api", mpi, "use weft_api", f"private; public :: {', '.join(names(mpi[0]))}"
        ),
    }
