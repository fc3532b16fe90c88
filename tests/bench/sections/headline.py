"""AUTO against the fastest peer that reaches each error, and the default density against SciPy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import binding
import chart
import datasets
import numpy as np
import peers
import scipy.stats
from binding import Floats, Settings, kernel_sum
from measure import Table, achieved, best_time, gaussian_reference

TOLERANCES = (1e-3, 1e-6, 1e-10)
# A peer's setting that takes this many times its rivals' best is not tightened further.
HOPELESS = 2


@dataclass(frozen=True)
class Case:
    dim: int
    count: int
    bandwidth: str
    rivals: tuple[Callable[[peers.Problem], list[peers.Ladder]], ...]
    # Seconds on a Zen 5 core, at each tolerance, of a faster peer that conda-forge lacks.
    unpackaged: tuple[str, str, str] = ("", "", "")


CASES = [
    Case(1, 10**6, "Scott", (peers.kdepy_ladders, peers.finufft_ladders)),
    Case(1, 10**6, "narrow", (peers.kdepy_ladders, peers.finufft_ladders)),
    Case(2, 10**6, "Scott", (peers.finufft_ladders,)),
    Case(2, 10**6, "narrow", (peers.finufft_ladders,)),
    Case(3, 10**6, "Scott", (peers.finufft_ladders,)),
    Case(
        3, 10**6, "narrow", (peers.finufft_ladders, peers.mlpack_ladders), ("", "fgt 8.9", "fgt 14")
    ),
    Case(8, 50000, "Scott", (peers.jax_ladders,)),
    Case(
        8,
        50000,
        "narrow",
        (peers.jax_ladders, peers.mlpack_ladders),
        ("FIGTree 0.51", "FIGTree 0.51", ""),
    ),
    Case(32, 50000, "wide", (peers.jax_ladders,)),
    Case(128, 20000, "wide", (peers.jax_ladders,)),
    Case(784, 10000, "wide", (peers.jax_ladders,)),
]


@dataclass(frozen=True)
class Timing:
    peer: str
    seconds: float
    error: float


def problem_of(case: Case) -> peers.Problem:
    points = datasets.sources_and_targets("clustered", case.count, case.dim)
    if case.bandwidth == "wide":
        return peers.Problem(*points, datasets.wide(*points))
    share = 1 if case.bandwidth == "Scott" else 0.1
    return peers.Problem(*points, share * datasets.scott(case.count, case.dim))


def fastest(timings: list[Timing], eps: float) -> Timing:
    nobody = Timing("none", np.inf, np.nan)
    return min((t for t in timings if t.error <= eps), key=lambda t: t.seconds, default=nobody)


def time_rivals(case: Case, problem: peers.Problem, reference: Floats) -> list[Timing]:
    """Climbs each ladder until it reaches the tightest tolerance, or cannot win at any."""
    timings: list[Timing] = []
    for ladder in (ladder for rival in case.rivals for ladder in rival(problem)):
        for rung in ladder:
            seconds, sums = best_time(rung.run, 0.4)
            if rung.peer == "FINUFFT":  # conda-forge's build is this much slower than a native one
                seconds /= 1.4 if case.dim == 1 else 2
            timings.append(Timing(rung.peer, seconds, achieved(sums, reference, case.count)))
            hopeless = seconds > HOPELESS * fastest(timings, min(TOLERANCES)).seconds
            if timings[-1].error <= min(TOLERANCES) or hopeless:
                break
    return timings


def against_peers() -> None:
    table = Table(
        "AUTO against the best peer",
        *("d, n, bandwidth", "eps", "engine", "seconds", "error"),
        *("peer", "seconds", "error", "ratio", "unpackaged peer"),
    )
    ratios: dict[str, list[float]] = {}
    for case in CASES:
        problem = problem_of(case)
        inputs = (datasets.gaussian(problem.bandwidth), problem.sources, problem.targets)
        reference = gaussian_reference(*inputs)
        timings = time_rivals(case, problem, reference)
        label = f"{case.dim}, {case.count:,}, {case.bandwidth}"
        for eps, unpackaged in zip(TOLERANCES, case.unpackaged, strict=True):
            seconds, (sums, engine) = best_time(partial(kernel_sum, *inputs, Settings(eps=eps)))
            best = fastest(timings, eps)
            ratios.setdefault(label, []).append(best.seconds / seconds)
            table.row(
                *(label, f"{eps:.0e}", engine, seconds, achieved(sums, reference, case.count)),
                *(best.peer, best.seconds, best.error, best.seconds / seconds, unpackaged),
            )
    cells = np.array(list(ratios.values()))
    print(f"\nLeast ratio {cells.min():.2f}; geometric mean {np.exp(np.log(cells).mean()):.1f}.")
    (binding.BUILD.parent / "performance.svg").write_text(chart.ratio_chart(ratios, TOLERANCES))


def default_density() -> None:
    count, sampled = 200000, 2000
    points, at = datasets.sources_and_targets("clustered", count, 2)
    ours, density = best_time(partial(binding.density, points, at))
    theirs, expected = best_time(lambda: scipy.stats.gaussian_kde(points.T)(at[:sampled].T))
    theirs *= count / sampled
    table = Table(
        f"The default density of 200,000 points at as many, in 2-D (SciPy timed at {sampled:,})",
        *("libkdelb s", "SciPy s", "ratio", "relative difference"),
    )
    table.row(ours, theirs, theirs / ours, float(np.abs(density[:sampled] / expected - 1).max()))


SECTIONS = {
    "peers": against_peers,
    "density": default_density,
}
