"""Timing, errors and tables."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from binding import BUILD, Floats, Kernel, Settings, kernel_sum

Result = TypeVar("Result")

ALL_CPUS = os.sched_getaffinity(0)


def pin_to_one_cpu() -> None:
    """Threads that a peer starts later inherit this, whatever its own settings say."""
    os.sched_setaffinity(0, {min(ALL_CPUS)})


@contextmanager
def all_cpus() -> Iterator[None]:
    os.sched_setaffinity(0, ALL_CPUS)
    try:
        yield
    finally:
        pin_to_one_cpu()


def program(name: str) -> str:
    """The path of the program that is built from NAME.c."""
    return str(BUILD / "tests" / "bench" / f"bench_{name}")


def best_time(call: Callable[[], Result], budget: float = 1.0) -> tuple[float, Result]:
    """The least of as many runs as fit in the budget, up to 200, and the result."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        if sum(times) > budget or len(times) == 200:
            return min(times), result


def gaussian_reference(kernel: Kernel, sources: Floats, targets: Floats) -> Floats:
    """The sums at every target within 1e-12, with a sample of them confirmed by NumPy."""
    eps = 1e-12
    sums, _ = kernel_sum(kernel, sources, targets, Settings(eps=eps))
    for row in range(0, len(targets), max(len(targets) // 20, 1)):
        plain = np.exp(-kernel.scale * ((sources - targets[row]) ** 2).sum(1)).sum()
        if abs(plain - sums[row]) > eps * len(sources):
            raise ArithmeticError(f"the reference is wrong at target {row}")
    return sums


def achieved(sums: Floats, reference: Floats, count: int) -> float:
    """The worst error over all targets, as a share of |u|_1 for `count` unit weights."""
    return float(np.max(np.abs(sums - reference))) / count


class Table:
    """Prints Markdown, a row at a time."""

    def __init__(self, title: str, *headings: str) -> None:
        print(f"\n### {title}\n")
        self.row(*headings)
        print("|---" * len(headings) + "|")

    def row(self, *cells: object) -> None:
        texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("| " + " | ".join(texts) + " |", flush=True)
