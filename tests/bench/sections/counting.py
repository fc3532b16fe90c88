"""Counting matrices beside Arb's dense solve, the reduction, and multiprecision sums."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import (
    Structure,
    byref,
    c_int32,
    c_size_t,
    c_uint32,
    c_void_p,
    create_string_buffer,
    sizeof,
)
from functools import partial

import numpy as np
from binding import Array, Floats, Kernel, check, context_for, kernel_handle, library, view
from flint import arb, arb_mat, ctx
from measure import Table, best_time

I64, MPFR = 3, 5
BEST, PAPER = 0, 1
BITS = 128
KERNELS = [Kernel("gaussian", 1), Kernel("student", 1, 2), Kernel("rational", 1, 2)]
DISTANCES = [64, 128, 256]
# For those distances: the least multiples of 64 bits at which Arb certifies tau.
ARB_BITS = {
    ("gaussian", "precond"): (768, 1472, 3072),
    ("gaussian", "lu"): (1216, 2560, 5568),
    ("student", "precond"): (512, 896, 1600),
    ("student", "lu"): (1088, 2304, 4928),
    ("rational", "precond"): (512, 832, 1536),
    ("rational", "lu"): (896, 1856, 3904),
}


class CountingOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("alpha", Array),
        ("offset", Array),
        ("nodes", c_int32),
        ("reserved", c_uint32),
    )


@contextmanager
def counting(kernel: Kernel, distance: int, nodes: int) -> Iterator[c_void_p]:
    handle = c_void_p()
    options = CountingOptions(size=sizeof(CountingOptions), nodes=nodes)
    inputs = (context_for(1), kernel_handle(kernel), c_size_t(distance), byref(options))
    check(library.kdelb_counting_new(*inputs, byref(handle)))
    try:
        yield handle
    finally:
        library.kdelb_counting_free(handle)


@contextmanager
def reals(rows: int, bits: int) -> Iterator[Array]:
    array = Array()
    check(library.kdelb_array_new(MPFR, c_size_t(rows), c_size_t(1), c_size_t(bits), byref(array)))
    try:
        yield array
    finally:
        library.kdelb_array_free(array)


def first_of(array: Array) -> str:
    text = create_string_buffer(1000)
    zero = c_size_t(0)
    check(library.kdelb_array_format(array, zero, zero, zero, text, c_size_t(len(text)), None))
    return text.value.decode()


def our_tau(kernel: Kernel, distance: int, nodes: int) -> str:
    """From nothing: the nodes are part of the time."""
    with counting(kernel, distance, nodes) as handle, reals(1, BITS) as out:
        check(library.kdelb_counting_tau(handle, out))
        return first_of(out)


def arb_matrix(kernel: Kernel, distance: int) -> arb_mat:
    """On the paper's nodes, at scale 1."""
    columns = range(distance + 1)
    shares = [arb(row) / distance for row in columns]
    if kernel.family == "gaussian":
        spread = -(arb(-1) / distance).expm1()
        return arb_mat([[(1 - spread * s) ** p for p in columns] for s in shares])
    if kernel.family == "student":
        return arb_mat(
            [[1 / (1 + (s * p / distance) ** kernel.shape) for p in columns] for s in shares]
        )
    return arb_mat([[(2 - s + s * p / distance) ** -kernel.shape for p in columns] for s in shares])


def arb_tau(matrix: arb_mat, algorithm: str) -> arb:
    signs = arb_mat([[(-1) ** row] for row in range(matrix.nrows())])
    solution = matrix.solve(signs, nonstop=True, algorithm=algorithm)
    return max((abs(entry) for entry in solution.entries()), key=lambda entry: entry.mid())


def time_arb(kernel: Kernel, distance: int, algorithm: str) -> tuple[float, arb]:
    """The solve alone, at the least precision that certifies the result."""
    ctx.prec = ARB_BITS[kernel.family, algorithm][DISTANCES.index(distance)]
    while True:
        seconds, tau = best_time(partial(arb_tau, arb_matrix(kernel, distance), algorithm), 0.3)
        if tau.is_finite() and tau.rel_accuracy_bits() >= BITS:
            return seconds, tau
        ctx.prec += 64


def log2_of(text: str) -> float:
    return float(arb(text).log()) / math.log(2)


def tau_row(table: Table, kernel: Kernel, distance: int) -> None:
    ours, text = best_time(partial(our_tau, kernel, distance, PAPER), 0.2)
    on_best, _ = best_time(partial(our_tau, kernel, distance, BEST), 0.2)
    comparison: tuple[object, ...] = ("",) * 4
    if distance in DISTANCES:
        preconditioned, _ = time_arb(kernel, distance, "precond")
        by_lu, tau = time_arb(kernel, distance, "lu")
        ratio = min(preconditioned, by_lu) / ours
        error = float(abs(arb(text) / tau.mid() - 1))
        comparison = (round(1e3 * preconditioned), round(1e3 * by_lu), ratio, error)
    table.row(kernel.family, distance, round(log2_of(text)), 1e3 * on_best, 1e3 * ours, *comparison)


def against_arb(kernel: Kernel) -> None:
    table = Table(
        f"tau to {BITS} bits in ms, beside Arb's dense solves",
        *("kernel", "D", "log2 tau", "best nodes", "paper's nodes"),
        *("Arb, preconditioned", "Arb, LU", "ratio to the faster", "difference"),
    )
    for distance in DISTANCES if kernel.family == "rational" else [*DISTANCES, 1024]:
        tau_row(table, kernel, distance)


def our_counts(kernel: Kernel, x: Floats, y: Floats, distance: int) -> Floats:
    counts = np.empty((len(x), distance + 1), dtype=np.int64)
    out = Array(counts.ctypes.data, *counts.shape, distance + 1, 1, I64)
    with counting(kernel, distance, BEST) as handle:
        check(library.kdelb_distance_counts(handle, None, None, view(x), view(y), out))
    return counts.astype(float)


def reduction() -> None:
    table = Table(
        "Distance counts through the library's oracle, on 0/1 points",
        *("kernel", "n", "D", "seconds", "ns a pair and query", "wrong counts"),
    )
    others = [Kernel("laplacian", 1), Kernel("matern", 1, 1.5)]
    cases = [(kernel, 1000, 32) for kernel in KERNELS + others]
    cases += [(Kernel("gaussian", 64), 10000, 8), (KERNELS[0], 10000, 16), (KERNELS[0], 300, 128)]
    for kernel, count, dim in cases:
        x, y = np.random.default_rng(1).integers(2, size=(2, count, dim)).astype(float)
        seconds, counts = best_time(partial(our_counts, kernel, x, y, dim), 0.3)
        direct = [np.bincount((y != point).sum(1), minlength=dim + 1) for point in x]
        each = 1e9 * seconds / (count**2 * (dim + 1))
        table.row(kernel.family, count, dim, seconds, each, int((counts != direct).sum()))


def our_sums(kernel: Kernel, points: Floats, bits: int) -> str:
    with reals(len(points), bits) as out:
        inputs = (context_for(1), kernel_handle(kernel), view(points), view(None), view(points))
        check(library.kdelb_kde_sum(*inputs, None, out, None))
        return first_of(out)


def multiprecision_sums() -> None:
    count = 300
    rng = np.random.default_rng(2)
    sets = {
        "normal, d = 2": rng.normal(size=(count, 2)),
        "normal, d = 32": rng.normal(size=(count, 32)) / 4,
        "0/1, d = 32": rng.integers(2, size=(count, 32)) / 3,
    }
    kernels = [*KERNELS, Kernel("rational", 1, 0.7), Kernel("matern", 1, 1.5)]
    table = Table(
        f"Multiprecision sums on {count} points, in ns a pair",
        *("points", "bits", *(f"{kernel.family} {kernel.shape or ''}" for kernel in kernels)),
    )
    for name, points in sets.items():
        for bits in (128, 1000):
            times = [best_time(partial(our_sums, k, points, bits), 0.1)[0] for k in kernels]
            table.row(name, bits, *(round(1e9 * seconds / count**2) for seconds in times))


SECTIONS: dict[str, Callable[[], None]] = {
    **{f"tau-{kernel.family}": partial(against_arb, kernel) for kernel in KERNELS},
    "reduction": reduction,
    "multiprecision": multiprecision_sums,
}
