"""The user's own functions on elements, from C text."""

import ctypes
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _abi
from ._errors import InvalidError
from ._functions import Size, zeros
from ._library import Handle, c_text, lib
from ._terms import broadcast, converted, perform
from ._types import DTYPES, DType
from ._vector import Operand, Term, Vector, context_of, terms_of

_DEFINITION = re.compile(r"\s*(\w+)\s+(\w+)\s*(\([^()]*\))\s*(\{.*\})\s*", re.DOTALL)
_C_TYPES = {f"{dtype}_t": dtype for dtype in DTYPES.values() if dtype.kind in "iu"} | {
    "double": DTYPES[_abi.Type.F64],
    "float": DTYPES[_abi.Type.F32],
    "weft_c128": DTYPES[_abi.Type.C128],
    "weft_c64": DTYPES[_abi.Type.C64],
    "int": DTYPES[_abi.Type.I32],
}


class _Parameter(NamedTuple):
    dtype: DType
    is_table: bool
    is_result: bool


def _read_parameter(text: str) -> _Parameter:
    words = re.findall(r"\w+", text)
    types = [_C_TYPES[word] for word in words if word in _C_TYPES]
    if len(types) != 1:
        raise InvalidError(f"the parameter {text.strip()!r} needs one of {', '.join(_C_TYPES)}")
    is_table = "WEFT_GLOBAL" in words
    return _Parameter(types[0], is_table, is_result="*" in text and not is_table)


def _array_of(handles: list[Handle]) -> Any:
    return (ctypes.c_void_p * len(handles))(*(handle.address for handle in handles))


class Function:
    """One function in portable C, which fuses with the operations round it.

    >>> relu = weft.Function("double relu(double x) { return x > 0 ? x : 0; }")
    >>> relu(2 * x).sum()

    `helpers` is source that goes before it. The first use on a device compiles it.
    """

    def __init__(self, source: str, *, helpers: str = "") -> None:
        definition = _DEFINITION.fullmatch(source)
        if not definition:
            raise InvalidError("the source must be one function: type name(parameters) { body }")
        returned, self.name, parameters, body = definition.groups()
        declared = [_read_parameter(text) for text in parameters[1:-1].split(",")]
        self._inputs = [parameter for parameter in declared if not parameter.is_result]
        self._outputs = [parameter.dtype for parameter in declared if parameter.is_result]
        self._op = _abi.Op(
            name=c_text(self.name),
            result=c_text(returned),
            parameters=c_text(parameters),
            body=c_text(body),
            helpers=c_text(helpers),
            line=source.count("\n", 0, definition.start(1)) + 1,
        )

    def __repr__(self) -> str:
        return f"<weft.Function {self.name}>"

    def __call__(self, *operands: Operand) -> Any:
        """The function on each element: a vector, or a tuple if it has several results."""
        if len(operands) != len(self._inputs):
            raise TypeError(f"{self.name} takes {len(self._inputs)} operands, not {len(operands)}")
        terms = terms_of(*operands)
        return perform(terms, lambda: self._map(terms))

    def reduce(self, a: Operand, identity: Operand, *, commutative: bool = False) -> Vector:
        """a[0] op a[1] op ..., for an associative function. A commutative one is much faster.

        The identity may be applied any number of times, so it must change nothing.
        """
        call = lib.weft_reduce_commutative if commutative else lib.weft_reduce
        return self._combine(call, a, identity, is_scalar=True)

    def accumulate(self, a: Operand, identity: Operand) -> Vector:
        """a[0] op ... op a[i], for an associative function."""
        return self._combine(lib.weft_scan, a, identity, is_scalar=False)

    def _map(self, terms: list[Term]) -> Vector | tuple[Vector, ...]:
        looped = [
            term
            for term, taken in zip(terms, self._inputs)
            if isinstance(term, Vector) and not term._is_scalar and not taken.is_table
        ]
        paired = dict(zip(map(id, looped), broadcast(looped)))
        handles = [
            converted(term if taken.is_table else paired.get(id(term), term), taken.dtype)
            for term, taken in zip(terms, self._inputs)
        ]
        operands, context = _array_of(handles), context_of(terms)
        is_2d = any(term.ndim == 2 for term in looped)
        if len(self._outputs) < 2:
            handle = lib.weft_map_list(self._op, operands, len(handles))
            return Vector(context, handle, is_scalar=not looped, is_2d=is_2d)
        size: Size = looped[0].size if looped else 1
        if is_2d:
            size = np.broadcast_shapes(*[term.shape for term in looped])
        made = [zeros(size, dtype, context=context) for dtype in self._outputs]
        results = made if looped else [vector._element(0) for vector in made]
        destinations = _array_of([vector._handle for vector in results])
        lib.weft_map_into_list(self._op, destinations, len(results), operands, len(handles))
        return tuple(results)

    def _combine(
        self, call: Callable[..., Handle], a: Operand, identity: Operand, is_scalar: bool
    ) -> Vector:
        if np.ndim(a) > 1:
            raise InvalidError("a function reduces or accumulates a vector, not a block")
        terms = terms_of(identity, a)
        dtype = self._inputs[0].dtype
        handle = perform(terms, lambda: call(self._op, *[converted(t, dtype) for t in terms]))
        return Vector(context_of(terms), handle, is_scalar=is_scalar)
