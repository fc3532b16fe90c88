"""The direct engine: against JAX, by family, on two threads, and on small calls."""

import subprocess
from functools import cache, partial

import datasets
import numpy as np
import peers
from binding import Kernel, Settings, kernel_sum
from measure import Table, achieved, all_cpus, best_time, gaussian_reference, program

# Dimension, points a side, and the ratio to JAX that is the goal.
CASES = [(2, 20000, 2), (8, 20000, 2), (32, 20000, 1.5), (128, 10000, 1), (784, 5000, 1)]
KERNELS = [
    ("gaussian", 0),
    ("rational", 1),
    ("rational", 0.7),
    ("student", 2),
    ("student", 1.3),
    ("matern", 0.5),
    ("matern", 2.5),
    ("polyweight", 0),
    ("polyweight", 1),
    ("laplacian", 0),
    ("exp_dot", 0),
]


@cache
def micro_figures() -> dict[str, float]:
    text = subprocess.check_output([program("micro")], text=True)
    return {name: float(value) for name, value in map(str.split, text.splitlines())}


def against_jax() -> None:
    table = Table(
        "Direct Gaussian sum against JAX",
        *("d", "n", "eps", "libkdelb s", "error", "JAX s", "error", "ratio", "goal"),
        "share of peak",
    )
    for dim, count, goal in CASES:
        sources, targets = datasets.sources_and_targets("normal", count, dim)
        problem = peers.Problem(sources, targets, datasets.wide(sources, targets))
        kernel = datasets.gaussian(problem.bandwidth)
        reference = gaussian_reference(kernel, sources, targets)
        for eps, dtype in ((1e-4, "float32"), (1e-10, "float64")):
            settings = Settings(eps=eps, method="direct")
            ours, (sums, _) = best_time(partial(kernel_sum, kernel, sources, targets, settings))
            theirs, their_sums = best_time(peers.jax_rung(problem, dtype).run, 2)
            peak = micro_figures()["peak"] * 8 / np.dtype(dtype).itemsize
            table.row(
                *(dim, count, eps, ours, achieved(sums, reference, count)),
                *(theirs, achieved(their_sums, reference, count), theirs / ours, goal),
                f"{2 * dim * count**2 / ours / peak:.0%}",
            )
    print(f"\nThe core's peak is {micro_figures()['peak'] / 1e9:.0f} GFLOP/s in double.")


def families() -> None:
    count = 8000
    table = Table(
        "Direct sum by family, in 1e9 pairs a second",
        *("family", "shape", "d = 2, eps 1e-4", "d = 2, 1e-10", "d = 32, 1e-4", "d = 32, 1e-10"),
    )
    for family, shape in KERNELS:
        rates = []
        for dim in (2, 32):
            points = datasets.sources_and_targets("normal", count, dim)
            kernel = Kernel(family, 0.5 / dim, shape)
            for eps in (1e-4, 1e-10):
                run = partial(kernel_sum, kernel, *points, Settings(eps=eps, method="direct"))
                rates.append(count**2 / best_time(run, 0.3)[0] / 1e9)
        table.row(family, shape, *rates)


def threads() -> None:
    table = Table("Direct sum on two threads", "d", "n", "one s", "two s", "ratio")
    for dim, count, _ in CASES:
        points = datasets.sources_and_targets("normal", count, dim)
        run = partial(kernel_sum, datasets.gaussian(datasets.wide(*points)), *points)
        with all_cpus():
            one, two = (
                best_time(partial(run, Settings(eps=1e-10, method="direct", threads=n)))[0]
                for n in (1, 2)
            )
        table.row(dim, count, one, two, one / two)


def small_calls() -> None:
    table = Table("Small calls from C, at the default tolerance", "call", "median microseconds")
    table.row("100 by 100 sum in 2-D", micro_figures()["small_sum"] * 1e6)
    table.row("one target, handle of 1e5 sources in 2-D", micro_figures()["single_query"] * 1e6)


SECTIONS = {
    "jax": against_jax,
    "families": families,
    "direct-threads": threads,
    "small": small_calls,
}
