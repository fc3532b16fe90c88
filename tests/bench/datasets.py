"""Seeded points and bandwidths."""

import numpy as np
from binding import Floats, Kernel

SHAPES = ["uniform", "clustered", "heavy-tailed", "curve", "duplicates", "outlier"]


def clustered(rng: np.random.Generator, count: int, dim: int) -> Floats:
    """Ten round clusters of uneven width and mass, scaled to unit variance on each axis."""
    clusters = 10
    centres = rng.normal(size=(clusters, dim))
    widths = np.exp(rng.uniform(np.log(0.1), np.log(0.5), clusters))
    labels = rng.choice(clusters, count, p=rng.dirichlet(np.full(clusters, 3)))
    points = centres[labels] + widths[labels, None] * rng.normal(size=(count, dim))
    return np.asarray((points - points.mean(0)) / points.std(0))


def shaped(rng: np.random.Generator, shape: str, count: int, dim: int) -> Floats:
    if shape == "clustered":
        return clustered(rng, count, dim)
    if shape == "uniform":
        return rng.uniform(-1.7, 1.7, (count, dim))
    if shape == "curve":
        waves = rng.uniform(1, 6, dim) * rng.uniform(size=(count, 1)) + rng.uniform(0, 6, dim)
        return np.asarray(1.4 * np.sin(waves))
    if shape == "duplicates":
        return np.tile(rng.normal(size=dim), (count, 1))
    points = rng.normal(size=(count, dim))
    if shape == "heavy-tailed":  # Student's t with two degrees of freedom
        points /= np.sqrt(rng.chisquare(2, (count, 1)) / 2)
    if shape == "outlier":
        points[[1, -1]] = [[1e9], [-1e9]]
    return points


def sources_and_targets(shape: str, count: int, dim: int, seed: int = 0) -> tuple[Floats, Floats]:
    points = shaped(np.random.default_rng([seed, dim]), shape, 2 * count, dim)
    return points[:count], points[count:]


def scott(count: int, dim: int) -> float:
    return float(count ** (-1 / (dim + 4)))


def wide(sources: Floats, targets: Floats) -> float:
    """The Gaussian bandwidth at which the median of (K 1) / n is 0.01."""
    x, y = targets[:500], sources[:5000]
    squares = (x**2).sum(1)[:, None] + (y**2).sum(1) - 2 * x @ y.T
    low, high = 1e-3, 1e3
    while high > 1.001 * low:
        middle = (low * high) ** 0.5
        if np.median(np.exp(-squares / (2 * middle**2)).mean(1)) < 0.01:
            low = middle
        else:
            high = middle
    return high


def gaussian(bandwidth: float) -> Kernel:
    return Kernel("gaussian", 1 / (2 * bandwidth**2))
