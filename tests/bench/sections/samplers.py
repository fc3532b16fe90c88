"""The samplers: effective draws a second against NumPyro's NUTS, and rounds saved by Picard."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import sampling
from measure import Table, best_time
from numpyro.diagnostics import effective_sample_size
from numpyro.infer.hmc import hmc
from sampling import Run, Target, diagnose, sample
from scipy.stats import norm, rankdata

jax.config.update("jax_enable_x64", True)

DRAWS = 1000
PEER_CHAINS = 4
PEER_WARMUP = 1000
SEEDS = 3


def box() -> Target:
    precision = np.asarray(np.linalg.inv(sampling.correlation(50, 0.9)), np.float64)
    return sampling.gaussian("AR(0.9) on [0, 2]^50", precision, (0, 2))


# Each target, and the ratio that is its goal.
TARGETS: dict[str, tuple[Callable[[], Target], str]] = {
    "logistic": (partial(sampling.logistic, 1000, 25), "4"),
    "large": (partial(sampling.logistic, 5000, 100), "4"),
    "gaussian": (partial(sampling.rotated_gaussian, 100, 1e4), "4"),
    "box": (box, "2"),
    "kinked": (partial(sampling.lasso_median_regression, 100, 20), ""),
    "skewed": (partial(sampling.sparse_poisson_regression, 25, 5), ""),
}


def by_nuts(target: Target, is_dense: bool) -> Run:
    """Chains from one warm-up, each a compiled loop. Neither that nor compilation is timed."""

    def constrain(y: jax.Array) -> jax.Array:
        return (
            target.box[0] + (target.box[1] - target.box[0]) * jax.nn.sigmoid(y) if target.box else y
        )

    def potential(y: jax.Array) -> jax.Array:
        jacobian = (jax.nn.softplus(y) + jax.nn.softplus(-y)).sum() if target.box else 0
        return target.by_jax(constrain(y)) + jacobian

    begin, transition = hmc(potential, algo="NUTS")

    def step(state: Any, _: None) -> tuple[Any, tuple[jax.Array, jax.Array]]:  # noqa: ANN401
        state = transition(state)
        return state, (constrain(state.z), state.num_steps)

    warm = begin(jnp.zeros(target.dim), PEER_WARMUP, dense_mass=is_dense, rng_key=jax.random.key(0))
    chain = jax.jit(lambda state: jax.lax.scan(step, state, length=DRAWS))
    for _ in range(PEER_WARMUP // DRAWS):
        warm, _ = jax.block_until_ready(chain(warm))
    chain = chain.lower(warm).compile()
    states = [warm._replace(rng_key=jax.random.key(1 + i)) for i in range(PEER_CHAINS)]
    start = time.process_time()
    results = [jax.block_until_ready(chain(state))[1] for state in states]
    seconds = time.process_time() - start
    draws = np.stack([np.asarray(points) for points, _ in results], axis=1)
    return Run(draws, seconds, sum(int(steps.sum()) for _, steps in results))


def rates(run: Run) -> tuple[float, float, float]:
    """The least bulk and tail ESS a second, and the least bulk ESS a round."""
    bulk, tail, _ = diagnose(run.draws).min(axis=1)
    return bulk / run.seconds, tail / run.seconds, bulk / run.rounds


def disagreement(first: Run, second: Run) -> float:
    """The greatest difference between two runs' means, in its standard errors."""
    variance = sum(run.draws.var((0, 1)) / diagnose(run.draws)[0] for run in (first, second))
    difference = first.draws.mean((0, 1)) - second.draws.mean((0, 1))
    return float(np.max(np.abs(difference) / np.sqrt(variance)))


def against_nuts(*names: str) -> None:
    table = Table(
        "Least ESS a CPU second: AUTO with its warm-up, and NumPyro's NUTS without",
        *("target", "bulk", "NUTS", "ratio", "goal", "tail", "NUTS", "ratio"),
        *("bulk a round", "NUTS", "NUTS metric", "R-hat", "means apart, in s.e."),
    )
    for name in names:
        make, goal = TARGETS[name]
        target = make()
        runs = [sample(target, DRAWS, seed=seed) for seed in range(SEEDS)]
        bulk, tail, per_round = np.median([rates(run) for run in runs], axis=0)
        peers = {"diagonal": by_nuts(target, False), "dense": by_nuts(target, True)}
        metric = max(peers, key=lambda key: rates(peers[key])[0])
        peer_bulk, peer_tail, peer_per_round = rates(peers[metric])
        table.row(
            target.name,
            *(round(bulk), round(peer_bulk), bulk / peer_bulk, goal),
            *(round(tail), round(peer_tail), tail / peer_tail, per_round, peer_per_round, metric),
            f"{max(diagnose(run.draws)[2].max() for run in runs):.4f}",
            disagreement(runs[0], peers[metric]),
        )


def picard() -> None:
    table = Table(
        "Picard methods on 60-dimensional Gaussians: 20,000 steps, window 128",
        *("method", "step", "target", "rounds", "fewer by", "goal", "greatest rms departure"),
    )
    dim, steps = 60, 20000
    cases = [("langevin", 0.01, "20"), ("underdamped", 0.01, ""), ("metropolis", 0.3, "8")]
    rotation, _ = np.linalg.qr(np.random.default_rng(6).normal(size=(dim, dim)))
    targets = [
        sampling.gaussian("standard", np.eye(dim)),
        sampling.gaussian(
            "rotated, curvature 0.2 to 2", rotation * np.linspace(0.2, 2, dim) @ rotation.T
        ),
    ]
    for method, step, goal in cases:
        for target in targets:
            alone, together = (
                sample(target, steps, method, step=step, chains=1, window=window, skip_warmup=1)
                for window in (1, 128)
            )
            departure = np.sqrt(((alone.draws - together.draws) ** 2).mean(2)).max()
            saving = alone.rounds / together.rounds
            table.row(method, step, target.name, together.rounds, saving, goal, departure)


def plain_bulk_ess(draws: np.typing.NDArray[np.float64]) -> np.typing.NDArray[np.float64]:
    """Split and rank-normalised by SciPy, then estimated by NumPyro."""
    halves = np.concatenate(np.split(draws, 2), axis=1)
    ranks = rankdata(halves.reshape(-1, draws.shape[2]), axis=0)
    scores = norm.ppf((ranks - 0.375) / (len(ranks) + 0.25)).reshape(halves.shape)
    return np.asarray(effective_sample_size(scores.transpose(1, 0, 2)))


def diagnostics() -> None:
    table = Table(
        "All three diagnostics, against the bulk ESS alone by SciPy and NumPyro",
        *("draws", "chains", "d", "ms", "peer ms", "ratio", "relative difference"),
    )
    for count, chains, dim, method in [
        (1000, 4, 2, "auto"),
        (1000, 32, 50, "auto"),
        (200000, 4, 2, "langevin"),
    ]:
        draws = sample(sampling.rotated_gaussian(dim, 10), count, method, chains=chains).draws
        seconds, results = best_time(partial(diagnose, draws), 0.3)
        peer_seconds, expected = best_time(partial(plain_bulk_ess, draws), 0.3)
        difference = np.abs(results[0] / expected - 1).max()
        table.row(
            count,
            chains,
            dim,
            seconds * 1e3,
            peer_seconds * 1e3,
            peer_seconds / seconds,
            difference,
        )


SECTIONS: dict[str, Callable[[], None]] = {
    "samplers": partial(against_nuts, *TARGETS),
    "picard": picard,
    "diagnostics": diagnostics,
}
