"""Other libraries' Gaussian sums, each as a ladder of settings from loose to tight."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import finufft
import jax
import jax.numpy as jnp
import mlpack
import numpy as np
from binding import Floats
from KDEpy import FFTKDE

jax.config.update("jax_enable_x64", True)

JAX_BLOCK = 500
MOST_GRID_BYTES = 10e9


@dataclass(frozen=True)
class Problem:
    sources: Floats
    targets: Floats
    bandwidth: float


@dataclass(frozen=True)
class Rung:
    peer: str
    run: Callable[[], Floats]


Ladder = Iterator[Rung]


@jax.jit
def _jax_scan(sources: jax.Array, targets: jax.Array) -> jax.Array:
    """Two more coordinates turn the exponent into one matrix product."""

    def lifted(points: jax.Array, order: int) -> jax.Array:
        square = -(points**2).sum(1, keepdims=True) / 2
        return jnp.hstack([points, *[square, jnp.ones_like(square)][::order]])

    left = lifted(targets, 1)
    blocks = lifted(sources, -1).reshape(-1, JAX_BLOCK, left.shape[1])
    weights = jnp.ones(blocks.shape[:2], left.dtype)

    def step(total: jax.Array, block: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, None]:
        return total + (jnp.exp(left @ block[0].T) * block[1]).sum(1), None

    total: jax.Array = jax.lax.scan(step, jnp.zeros(len(left), left.dtype), (blocks, weights))[0]
    return total


def jax_rung(problem: Problem, dtype: str) -> Rung:
    """Conversion and compilation are not timed."""
    points = [jnp.asarray(x / problem.bandwidth, dtype) for x in (problem.sources, problem.targets)]
    compiled = _jax_scan.lower(*points).compile()
    return Rung(f"JAX {dtype}", lambda: np.asarray(compiled(*points), np.float64))


def jax_ladders(problem: Problem) -> list[Ladder]:
    return [(jax_rung(problem, dtype) for dtype in ("float32", "float64"))]


def _finufft_box(problem: Problem, tolerance: float) -> tuple[Floats, Floats, list[int]]:
    """The corner, the periods and the mode counts that leave out only `tolerance`."""
    points = (problem.sources, problem.targets)
    axes = range(problem.sources.shape[1])
    low = np.array([min(x[:, axis].min() for x in points) for axis in axes])
    high = np.array([max(x[:, axis].max() for x in points) for axis in axes])
    reach = np.sqrt(2 * np.log(1 / tolerance))
    periods = high - low + reach * problem.bandwidth
    return low, periods, [2 * int(p * reach / (2 * np.pi * problem.bandwidth) + 1) for p in periods]


def _finufft_sum(problem: Problem, tolerance: float, oversampling: float, real: str) -> Floats:
    low, periods, modes = _finufft_box(problem, tolerance)
    kind = np.result_type(real, np.complex64)

    def transform(number: int, points: Floats, values: Floats) -> Floats:
        options = {"eps": tolerance, "dtype": kind, "upsampfac": oversampling, "nthreads": 1}
        plan = finufft.Plan(number, tuple(modes), **options)
        scales = zip(points.T, low, 2 * np.pi / periods, strict=True)
        plan.setpts(*[((x - start) * scale).astype(real, copy=False) for x, start, scale in scales])
        return np.asarray(plan.execute(values))

    spectrum = transform(1, problem.sources, np.ones(len(problem.sources), kind))
    for axis, (count, period) in enumerate(zip(modes, periods, strict=True)):
        width = problem.bandwidth / period
        frequencies = 2 * np.pi * (np.arange(count) - count // 2)
        multiplier = np.sqrt(2 * np.pi) * width * np.exp(-((frequencies * width) ** 2) / 2)
        spectrum *= multiplier.astype(real).reshape(-1, *[1] * (len(modes) - axis - 1))
    return transform(2, problem.targets, spectrum).real


def finufft_ladders(problem: Problem) -> list[Ladder]:
    def ladder(oversampling: float, real: str, digits: int) -> Ladder:
        for tolerance in 10.0 ** -np.arange(1, digits + 1):
            modes = np.array(_finufft_box(problem, tolerance)[2])
            cells = np.prod(modes * oversampling) + np.prod(modes)
            if cells * 2 * np.dtype(real).itemsize < MOST_GRID_BYTES:
                yield Rung("FINUFFT", partial(_finufft_sum, problem, tolerance, oversampling, real))

    is_large = np.prod(_finufft_box(problem, 0.1)[2]) > 1e7
    factors = (1.25,) if is_large else (1.25, 2.0)
    return [ladder(f, *kind) for f in factors for kind in (("float32", 5), ("float64", 11))]


def kdepy_ladders(problem: Problem) -> list[Ladder]:
    def run(size: int) -> Floats:
        grid, values = FFTKDE(bw=problem.bandwidth).fit(problem.sources[:, 0]).evaluate(size)
        values *= len(problem.sources) * np.sqrt(2 * np.pi) * problem.bandwidth
        position = np.clip((problem.targets[:, 0] - grid[0]) / (grid[1] - grid[0]), 0, size - 1)
        cell = position.astype(np.intp)
        return np.asarray(values[cell] + (position - cell) * np.append(np.diff(values), 0)[cell])

    return [(Rung("KDEpy", partial(run, 2**power)) for power in range(8, 19))]


def mlpack_ladders(problem: Problem) -> list[Ladder]:
    def run(error: float) -> Floats:
        result = mlpack.kde(
            reference=problem.sources,
            query=problem.targets,
            bandwidth=problem.bandwidth,
            abs_error=error,
            rel_error=0.0,
            copy_all_inputs=True,
        )
        volume = (np.sqrt(2 * np.pi) * problem.bandwidth) ** problem.sources.shape[1]
        return np.asarray(result["predictions"] * len(problem.sources) * volume)

    return [(Rung("mlpack", partial(run, 10.0**-digits)) for digits in range(1, 12))]
