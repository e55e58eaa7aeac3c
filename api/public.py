"""Reads the public headers. It knows the little of C that they use, and refuses the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from schema import Problem

# From the lowest layer up, so that a type comes before its uses.
ORDER = """base device memory stream kernel map recording query pipe builtin runtime vector space
    block random sorting csr matrix algebra complex linop solve lstsq dense eig channels weft
    host cuda opencl mpi""".split()
# One follows from the schema, and the other holds only inline arithmetic.
NOT_READ = {"target", "complex_math"}

COMMENT = r"/\*(?:[^*]|\*(?!/))*\*/"
BETWEEN_CODE = rf"(?P<blank>)\n|(?P<comment>{COMMENT})\n|(?P<directive>#(?:.*\\\n)*.*)\n"
PIECE = re.compile(BETWEEN_CODE + r"|(?P<code>\w.*\{\n(?:(?: .*)?\n)*\}.*|\w[^;]*;.*)\n")
CONDITIONAL_PIECE = re.compile(BETWEEN_CODE + r"|(?P<ignored>.*)\n")
ATTRIBUTE = r"\s*__attribute__\(\(.*\)\)"
INTEGER_MACROS = {"INT32_MAX": 2**31 - 1}


@dataclass
class Variable:
    """A parameter, a field or a result."""

    name: str
    type: str  # without const, struct and stars
    stars: int = 0
    const: bool = False
    length: str = ""  # of an array
    function: "Function | None" = None  # what a field points to
    members: "list[Variable]" = field(default_factory=list)  # of a union


@dataclass
class Function:
    name: str
    result: Variable
    parameters: list[Variable]
    variadic: bool
    exported: bool  # or else the type of a callback


@dataclass
class Struct:
    name: str
    fields: list[Variable]


@dataclass
class Handle:
    name: str


@dataclass
class Constants:
    name: str  # of the enum, if it has one
    values: dict[str, int | str]


Declaration = Function | Struct | Handle | Constants


@dataclass
class Entry:
    """Declarations with no blank line between them, and the comment that they share."""

    comment: str = ""
    code: list[str] = field(default_factory=list)


@dataclass
class Section:
    title: str
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Header:
    name: str
    introduction: str
    sections: list[Section] = field(default_factory=lambda: [Section("")])
    declarations: list[Declaration] = field(default_factory=list)


def match(pattern: str, text: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text.strip()):
        return found
    raise Problem(f"cannot read `{text.strip()}`")


def variable(text: str) -> Variable:
    found = match(r"(const )?(?:struct )?(\w+) ((?:\*|const )*)(\w+)(?:\[(\w+)\])?", text)
    const, kind, stars, name, length = found.groups("")
    return Variable(name, kind, stars.count("*"), bool(const), length)


def function(text: str, exported: bool) -> Function:
    """From `type name(parameters)` or `type (*name)(parameters)`."""
    result, pointer, name, listed = match(r"(.*?[ *])(?:\(\*(\w+)\)|(\w+))\((.*)\)", text).groups()
    words = listed.split(", ")
    parameters = [variable(word) for word in words if word not in ("void", "...")]
    name = name or pointer
    return Function(name, variable(result + name), parameters, "..." in words, exported)


def fields(body: str) -> Iterator[Variable]:
    for union, text in re.findall(r" ?(?:union \{([^}]*)\})?([^;]+);", body):
        if union:
            yield Variable(text.strip(), "union", members=list(fields(union)))
        elif "(" in text:
            callback = function(text, exported=False)
            yield Variable(callback.name, "function", function=callback)
        else:
            first, *others = text.split(",")
            kind = match(r"(.*?) \**\w+(?:\[\w+\])?", first)[1]
            yield from map(variable, [first, *(kind + other for other in others)])


def integer(text: str) -> int:
    number, shift = match(r"(-?\d+)(?: << (\d+))?", text).groups("0")
    return int(number) << int(shift)


def enumerators(body: str) -> Iterator[tuple[str, int]]:
    value = -1
    for text in body.strip(", ").split(","):
        name, given = match(r"(\w+)(?: = (.+))?", text).groups()
        value = integer(given) if given else value + 1
        yield name, value


def declaration(code: str) -> Declaration | None:
    """None for other libraries' tags."""
    text = " ".join(re.sub(COMMENT, "", code).split())
    if re.fullmatch(r"struct \w+;", text):
        return None
    if found := re.fullmatch(rf"WEFT_API (.*?)(?:{ATTRIBUTE})?;", text):
        return function(found[1], exported=True)
    if found := re.fullmatch(r"typedef struct (\w+) \1;", text):
        return Handle(found[1])
    if found := re.fullmatch(r"typedef struct (\w+) \{(.*)\} \1;", text):
        return Struct(found[1], list(fields(found[2])))
    if found := re.fullmatch(r"(?:typedef )?enum (\w*) ?\{(.*)\} ?\1;", text):
        return Constants(found[1], dict(enumerators(found[2])))
    return function(match(r"typedef (.*);", text)[1], exported=False)


def constant(name: str, value: str) -> Constants | None:
    """None for a macro that is no number and no string."""
    if found := re.fullmatch(r'"([^"\\]*)"', value):
        return Constants("", {name: found[1]})
    if value in INTEGER_MACROS or value.isdigit():
        return Constants("", {name: INTEGER_MACROS.get(value) or int(value)})
    return None


def uncommented(comment: str) -> str:
    return re.sub(r"\n \* ?", "\n", comment[2:-2].rstrip()).strip()


class Reader:
    """Within an #if, it keeps only the macros that their comment names."""

    def __init__(self, name: str, text: str) -> None:
        self.entry = Entry()
        self.conditions = -1  # the guard is none
        pieces = self.pieces(text)
        kind, introduction = next(pieces, ("", ""))
        if kind != "comment":
            raise Problem("it starts with no comment")
        self.header = Header(name, uncommented(introduction))
        for kind, piece in pieces:
            if kind == "blank":
                self.entry = Entry()
            elif kind == "comment":
                self.comment(uncommented(piece))
            elif kind == "directive":
                self.directive(piece)
            elif kind == "code" and (declared := declaration(piece)):
                self.add(piece, declared)

    def pieces(self, text: str) -> Iterator[tuple[str, str]]:
        """The kind and the text of each comment, directive, declaration and blank line."""
        at = 0
        while at < len(text):
            found = (CONDITIONAL_PIECE if self.conditions > 0 else PIECE).match(text, at)
            if not found or not found.lastgroup:
                raise Problem(f"cannot read `{text[at:].splitlines()[0]}`")
            yield found.lastgroup, found[found.lastgroup]
            at = found.end()

    def comment(self, text: str) -> None:
        title = re.fullmatch(r"---- (.*) ----", text, re.DOTALL)
        self.entry = Entry("" if title else text)
        if title:
            heading, _, more = " ".join(title[1].split()).partition(". ")
            self.header.sections.append(Section(heading, [Entry(more)] if more else []))

    def directive(self, text: str) -> None:
        self.conditions += text.startswith("#if") - text.startswith("#endif")
        if text.startswith("#ifndef") and text.split()[1] in self.entry.comment:
            self.header.sections[-1].entries.append(Entry(self.entry.comment))
        found = re.match(r"#define (\w+)(\([^)]*\))? *(.*)", text)
        if not found or (self.conditions and found[1] not in self.entry.comment):
            return
        name, parameters, value = found.groups("")
        if not parameters and (declared := constant(name, value)):
            self.add(text, declared)
        elif self.entry.comment:
            self.add(f"#define {name}{parameters}", None)

    def add(self, code: str, declared: Declaration | None) -> None:
        if not self.entry.code:
            self.header.sections[-1].entries.append(self.entry)
        if code not in self.entry.code:
            self.entry.code.append(code)
        if declared:
            self.header.declarations.append(declared)


def read(folder: Path) -> list[Header]:
    if unknown := {path.stem for path in folder.glob("*.h")} - {*ORDER, *NOT_READ}:
        raise Problem(f"weft/{min(unknown)}.h has no place in ORDER, in api/public.py")
    headers = []
    for name in ORDER:
        try:
            headers.append(Reader(name, (folder / f"{name}.h").read_text()).header)
        except Problem as problem:
            raise Problem(f"weft/{name}.h: {problem}") from None
    return headers
