"""Writes the peers' log densities that tests/density/test_peers.c compares with.

Run it with a Python that has SciPy and scikit-learn. Each file is a list of cases:

    dim count targets family shape rule factor variance
    `count` lines of a point and its weight
    `targets` lines of a point and its log density

Families and rules are numbered as in the public headers. A variance of zero asks for the rule.
"""

from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray
from scipy.stats import gaussian_kde
from sklearn.neighbors import KernelDensity

Array = NDArray[np.float64]

COUNT = 12
TARGETS = 4
SCIPY_RULES: list[tuple[str | float, int, float]] = [
    ("scott", 0, 0),
    ("silverman", 1, 0),
    (0.37, 0, 0.37),
]
SKLEARN_KERNELS = {
    "gaussian": (1, 0.0),
    "tophat": (5, 0.0),
    "epanechnikov": (5, 1.0),
    "exponential": (4, 0.5),
}


def make_sample(seed: int, dim: int, *, is_weighted: bool) -> tuple[Array, Array, Array]:
    """Correlated points, their weights, and targets near some of them."""
    random = np.random.default_rng(seed)
    # Triangular, so well conditioned: the rounding of H must not show in the comparison.
    mixing = np.eye(dim) + 0.4 * np.triu(random.normal(size=(dim, dim)), 1)
    points = np.round(random.normal(size=(COUNT, dim)) @ mixing, 2)
    weights = np.round(random.uniform(0.1, 3, COUNT), 1) if is_weighted else np.ones(COUNT)
    targets = np.round(points[:TARGETS] + 0.3 * random.normal(size=(TARGETS, dim)), 2)
    return points, weights, targets


def write_case(
    out: TextIO, settings: list[float], sample: tuple[Array, Array, Array], logs: Array
) -> None:
    points, weights, targets = sample
    print(points.shape[1], COUNT, TARGETS, *settings, file=out)
    for row in np.vstack([np.column_stack([points, weights]), np.column_stack([targets, logs])]):
        print(*row.tolist(), file=out)


def write_scipy(out: TextIO, dim: int, *, is_weighted: bool) -> None:
    for index, (method, rule, factor) in enumerate(SCIPY_RULES):
        points, weights, targets = sample = make_sample(index, dim, is_weighted=is_weighted)
        logs = gaussian_kde(points.T, method, weights).logpdf(targets.T)
        write_case(out, [1, 0, rule, factor, 0], sample, logs)


def write_sklearn(out: TextIO, dim: int, *, is_weighted: bool) -> None:
    bandwidth = 1.375
    for index, (kernel, (family, shape)) in enumerate(SKLEARN_KERNELS.items()):
        points, weights, targets = sample = make_sample(index, dim, is_weighted=is_weighted)
        peer = KernelDensity(kernel=kernel, bandwidth=bandwidth).fit(points, sample_weight=weights)
        write_case(out, [family, shape, 0, 0, bandwidth**2], sample, peer.score_samples(targets))


def main() -> None:
    for name, write in [("scipy", write_scipy), ("sklearn", write_sklearn)]:
        with (Path(__file__).parent / f"{name}_densities.txt").open("w") as out:
            for dim in range(1, 5):
                write(out, dim, is_weighted=False)
                write(out, dim, is_weighted=True)


if __name__ == "__main__":
    main()
