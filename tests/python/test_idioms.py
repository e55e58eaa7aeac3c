"""Seeded random idioms, each of which gives the installed NumPy's answer or raises.

WEFT_TEST_IDIOMS=100 runs that many rounds in place of four.
"""

import os
import random
import warnings

import numpy as np
import pytest
import weft

DTYPES = [np.dtype(name) for name in "f8 f4 i1 i2 i4 i8 u1 u2 u4 u8 ? i8 u8 ?".split()]
LENGTH, IDIOMS_A_ROUND = 8, 80
REFUSALS = (TypeError, ValueError, IndexError, OverflowError)
INTEGERS = [0, 1, 2, 3, 7, 39, 127, 200, 300, 2**31 - 1, 2**53, 2**53 + 1, 2**63 - 1, 2**63 + 1]
INTEGERS += [-1, -2, -7, -128, -(2**31), -(2**63), 2**64 - 1]
FLOATS = [0.0, -0.0, 0.1, 1.0, -1.0, 2.0, -2.5, 7.0, 1e10, 2.0**53, np.inf, np.nan]

OPERATORS = "+ - * / // % ** & | ^ << >>".split()
COMPARISONS = "< <= > >= == !=".split()
UFUNCS = "add multiply power minimum maximum fmod arctan2 less equal remainder".split()
ON_BOTH_SIDES = [f"r = {{}} {sign} {{}}" for sign in OPERATORS + COMPARISONS]
ON_BOTH_SIDES += [f"r = np.{name}({{}}, {{}})" for name in UFUNCS] + ["r = where(m, {}, {})"]
IDIOMS = [
    *(text.format(*order) for text in ON_BOTH_SIDES for order in ("xy", "yx", "sy", "ys")),
    *(f"x {sign}= y; r = x" for sign in OPERATORS),
    *(f"r = {name}(x)" for name in "- + ~ abs np.floor np.ceil np.sqrt np.isfinite".split()),
    *(f"r = x.{name}()" for name in "sum min max argmin argmax any all".split()),
    *(f"x[{key}] = y; r = x" for key in [":", "m", "3", "-1", "True", "False", "2:4", "..."] * 2),
    *(f"r = x[{key}]" for key in ["y", "y", "y", "m", "True", "np.False_", "None", "-9:5", "5:2"]),
    *["r = x[::-1]", "r = x[6:0:-2]", "x[::-1] = y; r = x", "x[::2] *= x[::-2]; r = x"],
    *["r = x @ y", "r = x.dot(x)", "r = cumsum(x)", "r = x.astype(bool)", "r = x.astype('f4')"],
    *["r = x * x.max()", "r = x - x[2]", "r = x[1:] > x[:-1]", "x[1:] += x[:-1]; r = x"],
]


def elements(rng, dtype):
    if dtype.kind == "f":
        pool = FLOATS + ([1e300, 1e-60] if dtype == "f8" else [])
    elif dtype.kind == "b":
        pool = [False, True]
    else:
        pool = [n for n in INTEGERS if np.iinfo(dtype).min <= n <= np.iinfo(dtype).max]
    return np.array(rng.choices(pool[: rng.choice([6, None])], k=LENGTH), dtype)


def operand(rng):
    """A value, and whether weft gets it on the device."""
    array = elements(rng, rng.choice(DTYPES))
    on_device = [array, array, array, array[0]]
    on_host = [array, array.tolist(), array[0], array[0], np.array(array[0]), array[0].item()]
    on_host += [rng.choice(INTEGERS), rng.choice([np.float16(3), range(LENGTH), 1j])]
    choice = rng.randrange(len(on_device) + len(on_host))
    return (on_device + on_host)[choice], choice < len(on_device)


def run(idiom, library, names):
    scope = {"np": np, "where": library.where, "cumsum": library.cumsum, **names}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(idiom, scope)
    return scope["r"]


def has_reference(idiom, y):
    """A NumPy scalar times a list repeats the list."""
    return not (idiom in ("r = s * y", "r = y * s") and isinstance(y, list | range))


def numpys_answers(idiom, names, on_device):
    """NumPy 1 promotes a scalar by its value. One on the device may count as an array does."""
    whole = {name: np.full(LENGTH, names[name]) for name in on_device}
    for variant in (names, names | whole):
        try:
            yield np.asarray(run(idiom, np, variant | {"x": names["x"].copy()}))
        except REFUSALS:
            return


def same(got, wanted):
    """Floats may be wider than NumPy's, and differ by its rounding."""
    if got.shape != wanted.shape:
        return False
    if wanted.dtype.kind != "f":
        return got.dtype.kind != "f" and got.tolist() == wanted.tolist()
    if got.dtype.kind != "f" or got.itemsize < wanted.itemsize:
        return False
    with np.errstate(all="ignore"):
        rounded, tolerance = got.astype(wanted.dtype), 8 * np.finfo(wanted.dtype).eps
        return np.allclose(rounded, wanted, tolerance, 0, equal_nan=True)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_TEST_IDIOMS", 4))))
def test_numpys_answer_or_an_error(seed):
    rng, cases, possible = random.Random(seed), [], 0
    for idiom in rng.choices(IDIOMS, k=IDIOMS_A_ROUND):
        x, (y, y_on_device) = elements(rng, rng.choice(DTYPES)), operand(rng)
        names = {"x": x, "y": y, "s": x[0], "m": elements(rng, np.dtype(bool))}
        on_device = "xsmy" if y_on_device else "xsm"
        answers = list(numpys_answers(idiom, names, on_device)) if has_reference(idiom, y) else []
        possible += bool(answers)
        if answers:
            vectors = {name: weft.asvector(names[name]) for name in on_device}
            if idiom == "r = x[y]" and y_on_device and np.any((y < 0) | (y >= LENGTH)):
                continue  # which fails the next read, of any result
            try:
                cases.append((idiom, names, answers, run(idiom, weft, names | vectors)))
            except REFUSALS:
                continue
    # No result is read before all are made, so that they share kernels.
    wrong = [
        f"{idiom} with {names} gives {np.asarray(got)!r}, not {answers[0]!r}"
        for idiom, names, answers, got in cases
        if answers[0].dtype != "f2" and not any(same(np.asarray(got), each) for each in answers)
    ]
    assert not wrong, "\n".join(wrong)
    assert len(cases) > 0.6 * possible
