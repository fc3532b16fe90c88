"""libkdelb's samplers through ctypes, and the targets that they are timed on."""

import ctypes
import time
from collections.abc import Callable
from ctypes import POINTER, byref, c_double, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from binding import Array, Floats, check, context_for, library, view

METHODS = ["auto", "hmc", "proximal", "dikin", "metropolis", "langevin", "underdamped", "rejection"]

Numbers = POINTER(c_double)
PotentialFunction = ctypes.CFUNCTYPE(
    ctypes.c_int, c_void_p, c_size_t, c_size_t, Numbers, Numbers, Numbers
)
library.kdelb_oracle_rounds.restype = c_uint64


class SamplerOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("seed", c_uint64),
        ("chains", c_size_t),
        ("window", c_size_t),
        ("step", c_double),
        ("start", Array),
        ("method", c_int32),
        ("skip_warmup", c_uint32),
    )


class SamplerInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("chains", c_uint64),
        ("draws", c_uint64),
        ("warmup_rounds", c_uint64),
        ("divergences", c_uint64),
        ("nonfinite", c_uint64),
        ("acceptance", c_double),
        ("step", c_double),
        ("method", c_int32),
        ("reserved", c_uint32),
    )


@dataclass(frozen=True)
class Target:
    name: str
    dim: int
    make: Callable[[object], int]  # stores a potential
    by_jax: Callable[[jax.Array], jax.Array]
    box: tuple[float, float] | None = None


@dataclass(frozen=True)
class Run:
    draws: Floats  # draw x chain x axis
    seconds: float  # of CPU
    rounds: int


def sample(target: Target, count: int, method: str = "auto", **settings: object) -> Run:
    """`count` draws a chain. The time covers the sampler's whole life."""
    potential, oracle, sampler = c_void_p(), c_void_p(), c_void_p()
    check(target.make(byref(potential)))
    if target.box:
        whole, sides = c_void_p(potential.value), np.array(target.box, np.float64)
        check(
            library.kdelb_potential_box(whole, view(sides[:1]), view(sides[1:]), byref(potential))
        )
        library.kdelb_potential_free(whole)
    check(library.kdelb_oracle_new(context_for(1), potential, None, byref(oracle)))
    options = SamplerOptions(
        size=ctypes.sizeof(SamplerOptions), method=METHODS.index(method), **settings
    )
    info = SamplerInfo(ctypes.sizeof(SamplerInfo))
    start = time.process_time()
    check(library.kdelb_sampler_new(oracle, byref(options), byref(sampler)))
    check(library.kdelb_sampler_report(sampler, byref(info)))
    draws = np.empty((count, info.chains, target.dim))
    check(library.kdelb_sampler_draw(sampler, view(draws.reshape(-1, target.dim))))
    library.kdelb_sampler_free(sampler)
    run = Run(draws, time.process_time() - start, library.kdelb_oracle_rounds(oracle))
    library.kdelb_oracle_free(oracle)
    library.kdelb_potential_free(potential)
    return run


def diagnose(draws: Floats) -> Floats:
    """Bulk ESS, tail ESS and R-hat, a row each."""
    results = np.empty((3, draws.shape[2]))
    rows = np.ascontiguousarray(draws).reshape(-1, draws.shape[2])
    chains = c_size_t(draws.shape[1])
    check(library.kdelb_diagnose(context_for(1), view(rows), chains, *map(view, results)))
    return results


def correlation(dim: int, neighbours: float) -> Floats:
    return np.asarray(neighbours ** np.abs(np.subtract.outer(np.arange(dim), np.arange(dim))))


def correlated_design(generator: np.random.Generator, rows: int, dim: int, ar: float) -> Floats:
    return generator.normal(size=(rows, dim)) @ np.linalg.cholesky(correlation(dim, ar)).T


def logistic(rows: int, dim: int) -> Target:
    generator = np.random.default_rng(dim)
    design = correlated_design(generator, rows, dim, 0.9)
    odds = design @ generator.normal(size=dim) / np.sqrt(dim)
    labels = (generator.logistic(size=rows) < odds).astype(np.float64)

    def make(out: object) -> int:
        return int(library.kdelb_potential_logistic(view(design), view(labels), c_double(1), out))

    def by_jax(x: jax.Array) -> jax.Array:
        z = jnp.asarray(design) @ x
        return (jax.nn.softplus(z) - labels * z).sum() + x @ x / 2

    return Target(f"logistic {rows} x {dim}", dim, make, by_jax)


def gaussian(name: str, precision: Floats, box: tuple[float, float] | None = None) -> Target:
    mean = np.zeros(len(precision))

    def make(out: object) -> int:
        return int(library.kdelb_potential_gaussian(view(mean), view(precision), out))

    return Target(name, len(mean), make, lambda x: x @ (jnp.asarray(precision) @ x) / 2, box)


def rotated_gaussian(dim: int, condition: float) -> Target:
    rotation, _ = np.linalg.qr(np.random.default_rng(3).normal(size=(dim, dim)))
    precision = rotation * np.geomspace(1, condition, dim) @ rotation.T
    return gaussian(f"Gaussian, d = {dim}, condition {condition:.0e}", precision)


def by_callback(
    name: str,
    dim: int,
    by_numpy: Callable[[Floats], tuple[Floats, Floats]],
    by_jax: Callable[[jax.Array], jax.Array],
) -> Target:
    """libkdelb calls back into NumPy, and the time that takes is counted."""

    def answer(_user: int, count: int, _dim: int, *arrays: "ctypes._Pointer[c_double]") -> int:
        with np.errstate(all="ignore"):
            values, gradients = by_numpy(np.ctypeslib.as_array(arrays[0], (count, dim)))
        np.ctypeslib.as_array(arrays[1], (count,))[:] = values
        if arrays[2]:
            np.ctypeslib.as_array(arrays[2], (count, dim))[:] = gradients
        return 0

    callback = PotentialFunction(answer)

    def make(out: object) -> int:
        return int(library.kdelb_potential_new(c_size_t(dim), callback, None, None, out))

    return Target(name, dim, make, by_jax)


def lasso_median_regression(rows: int, dim: int) -> Target:
    """Kinked: absolute residuals, and a Laplace prior on coefficients that are mostly zero."""
    generator = np.random.default_rng(4)
    design = correlated_design(generator, rows, dim, 0.7)
    responses = design[:, ::5].sum(1) + generator.laplace(size=rows)
    penalty = 5.0

    def by_numpy(x: Floats) -> tuple[Floats, Floats]:
        residuals = x @ design.T - responses
        values = np.abs(residuals).sum(1) + penalty * np.abs(x).sum(1)
        return values, np.sign(residuals) @ design + penalty * np.sign(x)

    def by_jax(x: jax.Array) -> jax.Array:
        return jnp.abs(jnp.asarray(design) @ x - responses).sum() + penalty * jnp.abs(x).sum()

    return by_callback(f"kinked: median lasso {rows} x {dim}", dim, by_numpy, by_jax)


def sparse_poisson_regression(groups: int, slopes: int) -> Target:
    """Skewed: many groups have no event, so only the wide prior bounds their rates from below."""
    generator = np.random.default_rng(5)
    indicators = np.repeat(np.eye(groups), 5, axis=0)
    design = np.hstack([indicators, correlated_design(generator, len(indicators), slopes, 0.7)])
    truth = np.concatenate([generator.normal(-1.5, 1.5, groups), generator.normal(0, 0.3, slopes)])
    counts = generator.poisson(np.exp(design @ truth)).astype(np.float64)
    variance = 100.0

    def by_numpy(x: Floats) -> tuple[Floats, Floats]:
        z = x @ design.T
        rates = np.exp(z)
        values = rates.sum(1) - z @ counts + (x**2).sum(1) / (2 * variance)
        return values, (rates - counts) @ design + x / variance

    def by_jax(x: jax.Array) -> jax.Array:
        z = jnp.asarray(design) @ x
        return (jnp.exp(z) - counts * z).sum() + x @ x / (2 * variance)

    name = f"skewed: Poisson {len(design)} x {groups + slopes}"
    return by_callback(name, groups + slopes, by_numpy, by_jax)
