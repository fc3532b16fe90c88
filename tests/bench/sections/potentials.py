"""Potentials behind the oracle: against JAX and NumPy, and the hard instances."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_double, c_void_p
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from binding import Floats, check, context_for, library, view
from measure import Table, best_time, program

jax.config.update("jax_enable_x64", True)

Answers = tuple[Floats, Floats]

# Observations, dimension, points, and the ratio to JAX that is the goal.
LOGISTIC_CASES = [
    (1000, 25, 32, "2"),
    (5000, 100, 32, "1"),
    (1000, 25, 1, ""),
    (100, 3, 32, ""),
    (100000, 10, 7, ""),
    (300, 2000, 32, ""),
    (20000, 500, 256, ""),
]
# Dimension and points.
GAUSSIAN_CASES = [(10, 32), (50, 32), (100, 32), (100, 1), (1000, 32), (3000, 500)]


@contextmanager
def asking(make: Callable[[object], int], points: Floats) -> Iterator[Callable[[], Answers]]:
    """A call that gives the values and gradients at the points, through an oracle."""
    potential, oracle = c_void_p(), c_void_p()
    check(make(byref(potential)))
    check(library.kdelb_oracle_new(context_for(1), potential, None, byref(oracle)))
    library.kdelb_potential_free(potential)
    answers = np.empty(len(points)), np.empty_like(points)
    arrays = [view(array) for array in (points, *answers)]

    def ask() -> Answers:
        check(library.kdelb_oracle_query(oracle, *arrays))
        return answers

    try:
        yield ask
    finally:
        library.kdelb_oracle_free(oracle)


def batched(f: Callable[..., jax.Array], points: Floats, *data: Floats) -> Callable[[], object]:
    """JAX's vmapped value and gradient. Conversion and compilation are not timed."""
    arguments = [jnp.asarray(array) for array in (points, *data)]
    both = jax.vmap(jax.value_and_grad(f), in_axes=(0, *[None] * len(data)))
    compiled = jax.jit(both).lower(*arguments).compile()
    return lambda: jax.block_until_ready(compiled(*arguments))


def compare(
    ours: Callable[[], Answers], by_jax: Callable[[], object], by_numpy: Callable[[], Answers]
) -> list[float]:
    """Microseconds for each, our ratio to each peer, and our greatest departure from NumPy."""
    seconds, answers = best_time(ours, 0.3)
    jax_seconds, _ = best_time(by_jax, 0.3)
    numpy_seconds, expected = best_time(by_numpy, 0.3)
    error = max(
        float(np.abs(got - wanted).max() / np.abs(wanted).max())
        for got, wanted in zip(answers, expected, strict=True)
    )
    ratios = [jax_seconds / seconds, numpy_seconds / seconds]
    return [seconds * 1e6, jax_seconds * 1e6, numpy_seconds * 1e6, *ratios, error]


HEADINGS = ("libkdelb us", "JAX us", "NumPy us", "ratio to JAX", "to NumPy", "difference")


def jax_logistic(x: jax.Array, design: jax.Array, labels: jax.Array) -> jax.Array:
    z = design @ x
    return (jax.nn.softplus(z) - labels * z).sum() + x @ x / 2


def numpy_logistic(points: Floats, design: Floats, labels: Floats) -> Answers:
    z = points @ design.T
    decay = np.exp(-np.abs(z))
    values = (np.maximum(z, 0) + np.log1p(decay)).sum(1) - z @ labels + (points**2).sum(1) / 2
    return values, (np.where(z > 0, 1, decay) / (1 + decay) - labels) @ design + points


def logistic() -> None:
    table = Table("Logistic value and gradient", "n", "d", "points", *HEADINGS, "goal")
    generator = np.random.default_rng(1)
    for rows, dim, count, goal in LOGISTIC_CASES:
        design = generator.normal(size=(rows, dim))
        labels = (generator.random(rows) < 0.5).astype(np.float64)
        points = generator.normal(size=(count, dim)) / np.sqrt(dim)
        make = partial(library.kdelb_potential_logistic, view(design), view(labels), c_double(1))
        with asking(make, points) as ours:
            data = (points, design, labels)
            figures = compare(ours, batched(jax_logistic, *data), partial(numpy_logistic, *data))
        table.row(rows, dim, count, *figures, goal)


def jax_gaussian(x: jax.Array, mean: jax.Array, precision: jax.Array) -> jax.Array:
    return (x - mean) @ precision @ (x - mean) / 2


def numpy_gaussian(points: Floats, mean: Floats, precision: Floats) -> Answers:
    offsets = points - mean
    gradients = offsets @ precision
    return np.einsum("ij,ij->i", offsets, gradients) / 2, gradients


def gaussian() -> None:
    table = Table("Gaussian value and gradient", "d", "points", *HEADINGS)
    generator = np.random.default_rng(2)
    for dim, count in GAUSSIAN_CASES:
        mean, points = generator.normal(size=dim), generator.normal(size=(count, dim))
        precision = 0.9 ** np.abs(np.subtract.outer(np.arange(dim), np.arange(dim)))
        make = partial(library.kdelb_potential_gaussian, view(mean), view(precision))
        with asking(make, points) as ours:
            data = (points, mean, precision)
            figures = compare(ours, batched(jax_gaussian, *data), partial(numpy_gaussian, *data))
        table.row(dim, count, *figures)


def potentials() -> None:
    logistic()
    gaussian()


def oracle_and_hard_instances() -> None:
    print(subprocess.check_output([program("oracle")], text=True), end="")


SECTIONS = {"potentials": potentials, "oracle": oracle_and_hard_instances}
