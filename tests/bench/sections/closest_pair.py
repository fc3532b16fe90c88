"""The direct closest pair, beside SciPy's tree, scikit-learn's products and a popcount loop."""

import subprocess
from ctypes import byref, c_size_t
from functools import partial

import numpy as np
from binding import Floats, check, context_for, library, view
from measure import Table, best_time, program
from scipy.spatial import cKDTree
from sklearn.metrics import pairwise_distances_argmin_min


def ours(x: Floats, y: Floats) -> float:
    i, j, distance = c_size_t(), c_size_t(), np.empty(1)
    inputs = (context_for(1), 0, view(x), view(y))
    check(library.kdelb_closest_pair(*inputs, byref(i), byref(j), view(distance)))
    return float(distance[0])


def by_tree(x: Floats, y: Floats) -> float:
    return float(cKDTree(y).query(x)[0].min()) ** 2


def by_bounded_tree(x: Floats, y: Floats) -> float:
    """SciPy as an expert would call it: a quick build, and a bound that falls between batches."""
    tree = cKDTree(y, balanced_tree=False, compact_nodes=False)
    least = np.inf
    for batch in np.array_split(x, min(len(x), 64)):
        least = min(least, tree.query(batch, distance_upper_bound=least)[0].min())
    return float(least) ** 2


def by_products(x: Floats, y: Floats) -> float:
    return float(pairwise_distances_argmin_min(x, y)[1].min()) ** 2


def points(kind: str, count: int, dim: int, side: int) -> Floats:
    rng = np.random.default_rng(side)
    if kind == "uniform":
        return rng.random((count, dim))
    if kind == "clusters":
        centres = np.random.default_rng(9).normal(size=(50, dim))
        return centres[rng.integers(50, size=count)] + 0.01 * rng.normal(size=(count, dim))
    if kind == "tied lattices":
        return 0.1 * (rng.integers(1000, size=(count, dim)).astype(np.float64) + side / 2)
    if kind == "sparse 0/1":
        return np.hstack([rng.random((count, dim - 1)) < 0.02, np.full((count, 1), float(side))])
    return rng.normal(size=(count, dim)) + (10 * side if kind == "apart" else 0)


CASES = [
    ("uniform", 10**6, 10**6, 2),
    ("uniform", 10**6, 10**6, 3),
    ("normal", 20000, 20000, 32),
    ("normal", 20000, 20000, 128),
    ("clusters", 10**6, 10**6, 3),
    ("tied lattices", 10**6, 10**6, 2),
    ("apart", 10**5, 10**5, 3),
    ("normal", 10**5, 10**5, 8),
    ("normal", 5, 10**6, 16),
    ("normal", 100, 100, 3),
    ("clusters", 20000, 20000, 64),
    ("sparse 0/1", 20000, 20000, 64),
    ("normal", 5000, 5000, 784),
]


def euclidean() -> None:
    table = Table(
        "Closest pair, one thread",
        *("points", "n", "m", "d", "peer", "peer s", "libkdelb s", "ratio", "peer's error"),
    )
    for kind, rows_x, rows_y, dim in CASES:
        x, y = points(kind, rows_x, dim, 0), points(kind, rows_y, dim, 1)
        seconds, distance = best_time(partial(ours, x, y))
        peers = {"cKDTree": by_tree, "bounded cKDTree": by_bounded_tree}
        if dim > 8:
            peers = {"scikit-learn": by_products}
        elif kind == "apart" or dim > 3:
            del peers["cKDTree"]
        for name, peer in peers.items():
            peer_seconds, found = best_time(partial(peer, x, y), 0.5)
            error = abs(found - distance) / distance
            table.row(
                kind,
                rows_x,
                rows_y,
                dim,
                name,
                peer_seconds,
                seconds,
                peer_seconds / seconds,
                error,
            )


def hamming() -> None:
    table = Table("Hamming closest pair, 1e9 pairs a second", "bits", "plain", "libkdelb", "ratio")
    for line in subprocess.check_output([program("popcount")], text=True).splitlines():
        bits, plain, seconds = map(float, line.split())
        table.row(int(bits), 1e-9 / plain, 1e-9 / seconds, plain / seconds)


SECTIONS = {"closest-pair": euclidean, "hamming": hamming}
