"""Schur polynomials beside python-flint, and their counts beside lrcalc and Symmetrica."""

import ctypes
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_int32, c_int64, c_size_t, c_void_p
from fractions import Fraction
from functools import partial
from typing import Any

import flint
import numpy as np
from binding import F64, Array, Floats, check, context_for, library, view
from measure import Table, best_time, program

Shape = tuple[int, ...]

MPFR, MPQ = 5, 6
BUDGET = 0.15

# A name, the shape, the variables, and the rows of a batch in doubles.
CASES: list[tuple[str, Shape, int, int]] = [
    ("(5,3,2,1), 6", (5, 3, 2, 1), 6, 20000),
    ("(10,8,5,3,1), 10", (10, 8, 5, 3, 1), 10, 10000),
    ("(30,25,...,5), 30", (30, 25, 20, 15, 10, 5), 30, 1000),
    ("(99,...,1), 100", tuple(range(99, 0, -1)), 100, 16),
]


@contextmanager
def owned(kind: int, rows: int, cols: int, bits: int = 0) -> Iterator[Array]:
    array = Array()
    sizes = (c_size_t(rows), c_size_t(cols), c_size_t(bits))
    check(library.kdelb_array_new(c_int32(kind), *sizes, byref(array)))
    try:
        yield array
    finally:
        library.kdelb_array_free(array)


def first_of(array: Array) -> flint.fmpq:
    """The first element, exactly."""
    needed = c_size_t()
    with owned(MPQ, array.rows, 1) as exact:
        check(library.kdelb_array_copy(array, exact))
        element = (exact, c_size_t(0), c_size_t(0), c_size_t(0))
        check(library.kdelb_array_format(*element, None, c_size_t(0), byref(needed)))
        text = ctypes.create_string_buffer(needed.value)
        check(library.kdelb_array_format(*element, text, needed, None))
    return flint.fmpq(text.value.decode())


def ours(shape: Shape, x: Array, kind: int, bits: int = 0) -> tuple[float, flint.fmpq]:
    """Seconds for each row, and the first row's value."""
    handle = c_void_p()
    parts = (c_int64 * len(shape))(*shape)
    check(library.kdelb_schur_new(context_for(1), parts, c_size_t(len(shape)), byref(handle)))
    try:
        with owned(kind, x.rows, 1, bits) as out:
            seconds, _ = best_time(
                lambda: check(library.kdelb_schur_eval(handle, 0, x, out)), BUDGET
            )
            return seconds / x.rows, first_of(out)
    finally:
        library.kdelb_schur_free(handle)


def jacobi_trudi(shape: Shape, complete: list[Any]) -> list[list[Any]]:
    """From the series of the product of 1 / (1 - x z), which is quickest formed inside FLINT."""
    return [
        [complete[part - i + j] if part + j >= i else 0 for j in range(len(shape))]
        for i, part in enumerate(shape)
    ]


def integer_matrix(shape: Shape, x: list[int]) -> flint.fmpz_mat:
    flint.ctx.cap = terms = shape[0] + len(shape)
    product = flint.fmpz_poly([1])
    for value in x:
        product *= flint.fmpz_poly([1, -value])
    complete = (1 / flint.fmpz_series(product, prec=terms)).coeffs()
    return flint.fmpz_mat(jacobi_trudi(shape, complete))


def ball_jacobi_trudi(shape: Shape, x: list[float]) -> flint.arb_mat:
    flint.ctx.cap = terms = shape[0] + len(shape)
    product = flint.arb_poly.from_roots(x).coeffs()[::-1]
    complete = (1 / flint.arb_series(product, prec=terms)).coeffs()
    return flint.arb_mat(jacobi_trudi(shape, complete))


def ball_bialternant(shape: Shape, x: list[float]) -> flint.arb_mat:
    """The numerator, with each row divided by its share of the denominator."""
    balls = [flint.arb(value) for value in x]
    parts = [*shape, *[0] * (len(x) - len(shape))]
    rows = []
    for i, ball in enumerate(balls):
        share = flint.arb(1)
        for other in balls[i + 1 :]:
            share *= ball - other
        rows.append([ball ** (part + len(x) - 1 - j) / share for j, part in enumerate(parts)])
    return flint.arb_mat(rows)


def certified(shape: Shape, x: list[float], bits: int) -> tuple[float, float]:
    """Arb's seconds for a value, and for its determinant alone, by the better of two formulas. It
    is given for free the least precision, in steps of a quarter, that certifies `bits`."""
    times = []
    for matrix in (ball_jacobi_trudi, ball_bialternant):
        flint.ctx.prec = 64 * (bits // 64 + 1)
        while matrix(shape, x).det().rel_accuracy_bits() < bits:
            flint.ctx.prec += 64 * (flint.ctx.prec // 256 + 1)
        build: Callable[[], flint.arb_mat] = partial(matrix, shape, x)
        building, built = best_time(build, BUDGET)
        determinant, _ = best_time(built.det, BUDGET)
        times.append((building + determinant, determinant))
    return min(times)


def batch(variables: int, rows: int, is_mixed: bool) -> Floats:
    """The first row is k / m, and the others are each within 1 / m of it."""
    generator = np.random.default_rng(1)
    shifts = generator.uniform(size=(rows, variables))
    shifts[0] = 0
    x = (np.arange(1, variables + 1) - shifts) / variables
    return x * (-1) ** np.arange(variables) if is_mixed else x


def error_of(value: flint.fmpq, shape: Shape, row: Floats) -> str:
    """Against an Arb determinant with thousands of bits to spare."""
    flint.ctx.prec = 4096
    truth = ball_jacobi_trudi(shape, row.tolist()).det()
    return f"{float(abs(flint.arb(value) / truth - 1).upper()):.1g}"


def rounded(title: str, bits: int, is_mixed: bool) -> None:
    table = Table(title, "shape, variables", "us", "error", "Arb us", "ratio", "Arb's det alone us")
    for name, shape, variables, rows in CASES:
        is_quick = bits == 53 and not (is_mixed and variables == 100)
        x = batch(variables, rows if is_quick else rows // 16, is_mixed)
        # A value beyond the range of F64 is brought into it by scaling the variables.
        x *= 1 if variables < 100 else scale_into_range(x[0])
        seconds, value = ours(shape, view(x), F64 if bits == 53 else MPFR, bits)
        peer, determinant = certified(shape, x[0].tolist(), bits)
        error = error_of(value, shape, x[0])
        table.row(name, 1e6 * seconds, error, 1e6 * peer, peer / seconds, 1e6 * determinant)


def scale_into_range(row: Floats) -> float:
    """The factor that makes the staircase, the product of all x_i + x_j, about 1."""
    sums = np.abs(np.add.outer(row, row))[np.triu_indices(len(row), 1)]
    return float(np.exp(-np.log(sums).mean()))


def exact() -> None:
    headings = ("us", "FLINT us", "ratio", "FLINT's det alone us", "equal")
    table = Table("Exact Schur values at x = k / m", "shape, variables", *headings)
    for name, shape, variables, rows in CASES:
        with owned(MPQ, rows // 16, variables) as x:
            for row in range(x.rows):
                for col in range(variables):
                    text = str(Fraction((row + col) % variables + 1, variables)).encode()
                    check(library.kdelb_array_parse(x, c_size_t(row), c_size_t(col), text))
            seconds, value = ours(shape, x, MPQ)
        whole = list(range(1, variables + 1))
        building, matrix = best_time(partial(integer_matrix, shape, whole), BUDGET)
        determinant, truth = best_time(matrix.det, BUDGET)
        peer = building + determinant
        is_equal = value * variables ** sum(shape) == truth
        table.row(name, 1e6 * seconds, 1e6 * peer, peer / seconds, 1e6 * determinant, is_equal)


def beside_peer(kind: str, title: str, cases: list[tuple[Shape, Shape]]) -> None:
    table = Table(title, "shape", "with", "count", "ms", "peer ms", "ratio", "equal")
    for shape, content in cases:
        lists = [",".join(map(str, numbers)) for numbers in (shape, content)]
        output = subprocess.check_output([program("schur_counts"), kind, *lists], text=True)
        seconds, count, *peer = map(float, output.split())
        against = (1e3 * peer[0], peer[0] / seconds, peer[1] == count) if peer else ("absent",) * 3
        table.row(*lists, int(count), 1e3 * seconds, *against)


def counts() -> None:
    tableaux: list[tuple[Shape, Shape]] = [
        ((5, 3, 2, 1), (10,)),
        ((10, 8, 5, 3, 1), (6,)),
        ((4, 4, 4, 4), (10,)),
        ((12,), (14,)),
        ((2, 2, 2, 1, 1, 1, 1), (15,)),
    ]
    beside_peer("tableaux", "Tableaux in so many variables, beside lrcalc", tableaux)
    kostka: list[tuple[Shape, Shape]] = [
        ((5, 3, 2, 1), (2, 2, 2, 2, 2, 1)),
        ((10, 8, 5, 3, 1), (3,) * 7 + (2,) * 3),
        ((8, 8, 8, 8), (2,) * 16),
        ((30, 20, 10, 5), (13,) * 5),
    ]
    beside_peer("kostka", "Kostka numbers of a content, beside Symmetrica", kostka)


SECTIONS: dict[str, Callable[[], None]] = {
    "schur": partial(rounded, "Schur values in F64", 53, False),
    "schur-mixed": partial(rounded, "Schur values in F64, alternating signs", 53, True),
    "schur-mpfr": partial(rounded, "Schur values to 256 bits", 256, False),
    "schur-exact": exact,
    "schur-counts": counts,
}
