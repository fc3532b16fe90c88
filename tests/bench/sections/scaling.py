"""The fast engines: growth with n, memory, the planner's choices, handles and threads."""

import itertools
import re
from functools import partial
from pathlib import Path

import binding
import datasets
import numpy as np
from binding import Floats, KdelbError, Kernel, Settings, kernel_sum, view
from measure import Table, achieved, all_cpus, best_time

KERNELS = {
    "Gaussian": ("gaussian", 0),
    "Cauchy": ("rational", 1),
    "Matern 1.5": ("matern", 1.5),
    "Student 2": ("student", 2),
}


def kernel_of(name: str, bandwidth: float) -> Kernel:
    family, shape = KERNELS[name]
    return Kernel(family, (0.5 if family == "gaussian" else 1) / bandwidth**2, shape)


def resident_megabytes(field: str) -> float:
    match = re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(match[1]) / 1024 if match else np.nan


def sampled_error(kernel: Kernel, sources: Floats, targets: Floats, sums: Floats) -> float:
    exact, _ = kernel_sum(kernel, sources, targets[:200], Settings(eps=1e-13, method="direct"))
    return achieved(sums[:200], exact, len(sources))


def growth() -> None:
    counts = (50000, 500000, 5000000)
    table = Table(
        "Heavy-tailed data at eps 1e-6 and Scott's bandwidth for 5e4 points",
        *("kernel", "d", "engine", "5e4 s", "5e5 s", "5e6 s", "ratio", "ratio"),
        *("error at 200 targets", "MB at 5e6", "MB allowed"),
    )
    for dim, name in itertools.product((2, 3), KERNELS):
        kernel = kernel_of(name, datasets.scott(counts[0], dim))
        times = []
        for count in counts:
            points = datasets.sources_and_targets("heavy-tailed", count, dim)
            Path("/proc/self/clear_refs").write_text("5")  # resets the peak
            before = resident_megabytes("VmRSS")
            seconds, (sums, engine) = best_time(
                partial(kernel_sum, kernel, *points, Settings(eps=1e-6)), 6
            )
            times.append(seconds)
        used = resident_megabytes("VmHWM") - before
        allowed = 4 * 2 * points[0].nbytes / 2**20 + 256
        table.row(
            *(name, dim, engine, *times, times[1] / times[0], times[2] / times[1]),
            *(sampled_error(kernel, *points, sums), round(used), round(allowed)),
        )


def planner_case(rng: np.random.Generator) -> tuple[str, Kernel, Floats, Floats, float]:
    shape, name = str(rng.choice(datasets.SHAPES)), str(rng.choice(list(KERNELS)))
    dim = int(rng.choice([1, 2, 3, 6, 24]))
    most_digits = 6 if dim < 3 or (dim == 3 and name == "Gaussian") else 4.4
    count = round(10 ** rng.uniform(1, most_digits))
    bandwidth = 10 ** rng.uniform(-2, 0.7) * dim**0.5
    eps = 10.0 ** -int(rng.integers(2, 12))
    points = datasets.sources_and_targets(shape, count, dim, int(rng.integers(1 << 30)))
    label = f"{name}, {shape}, d {dim}, n {count}, h {bandwidth:.2g}, eps {eps:.0e}"
    return label, kernel_of(name, bandwidth), *points, eps


def planner(seed: int = 7, cases: int = 200) -> None:
    """A forced engine is cancelled once it has taken twice AUTO's time."""
    rng = np.random.default_rng(seed)
    table = Table(
        "Cases in which AUTO takes over 1.3 times the best forced engine",
        *("case", "AUTO", "seconds", "best", "seconds", "ratio"),
    )
    ratios = []
    for _ in range(cases):
        label, kernel, sources, targets, eps = planner_case(rng)
        run = partial(kernel_sum, kernel, sources, targets)
        auto, (_, chosen) = best_time(partial(run, Settings(eps=eps)), 0.05)
        times = {}
        for method in binding.METHODS[1:]:
            settings = Settings(eps=eps, method=method)
            try:
                with binding.deadline(2 * auto + 0.05) as limited:
                    run(settings, context=limited)
                times[method] = best_time(partial(run, settings), 0.05)[0]
            except KdelbError:
                continue
        best = min(times, key=times.__getitem__, default=chosen)
        auto = min(auto, best_time(partial(run, Settings(eps=eps)), 0.05)[0])
        ratios.append(auto / times.get(best, auto))
        if ratios[-1] > 1.3:
            table.row(label, chosen, auto, best, times[best], ratios[-1])
    within = sum(ratio <= 1.3 for ratio in ratios)
    spread = f"median {np.median(ratios):.2f}, worst {max(ratios):.2f}"
    print(f"\n{within} of {cases} are within 1.3; {spread}.")


def threads() -> None:
    table = Table(
        "Fast engines on two threads, at eps 1e-6", "case", "engine", "one s", "two s", "ratio"
    )
    cases = [
        ("Gaussian", 1, 10**7),
        ("Gaussian", 2, 4 * 10**6),
        ("Gaussian", 3, 4 * 10**6),
        ("Gaussian", 8, 10**5),
        ("Cauchy", 2, 10**6),
        ("Matern 1.5", 3, 10**5),
    ]
    for name, dim, count in cases:
        points = datasets.sources_and_targets("clustered", count, dim)
        run = partial(kernel_sum, kernel_of(name, datasets.scott(count, dim)), *points)
        with all_cpus():
            (one, (_, engine)), (two, _) = (
                best_time(partial(run, Settings(eps=1e-6, threads=n)), 2) for n in (1, 2)
            )
        table.row(f"{name}, d {dim}, n {count:,}", engine, one, two, one / two)


def entry_points() -> None:
    count = 200000
    table = Table(
        "Seconds through a handle of 200,000 clustered points, at eps 1e-8",
        *("kernel, d", "new", "eval", "one target", "apply", "leave one out", "gradient"),
    )
    library = binding.library
    for name, dim in (("Gaussian", 2), ("Gaussian", 3), ("Cauchy", 2), ("Matern 1.5", 1)):
        sources, targets = datasets.sources_and_targets("clustered", count, dim)
        inputs = (kernel_of(name, datasets.scott(count, dim)), sources, Settings(eps=1e-8))
        weights = np.random.default_rng(0).normal(size=count)
        out, slopes = np.empty(count), np.empty((count, dim))

        def make_and_free(inputs: tuple[Kernel, Floats, Settings] = inputs) -> None:
            with binding.prepared(*inputs):
                pass

        with binding.prepared(*inputs) as kde:
            calls = (
                (library.kdelb_kde_eval, view(targets), view(out)),
                (library.kdelb_kde_eval, view(targets[:1]), view(out[:1])),
                (library.kdelb_kde_apply, view(weights), view(None), view(out)),
                (library.kdelb_kde_leave_one_out, view(out)),
                (library.kdelb_kde_gradient, view(targets), view(slopes)),
            )
            results = [best_time(partial(call, kde, *arrays, None), 0.3) for call, *arrays in calls]
        for _, status in results:
            binding.check(status)
        table.row(f"{name}, {dim}", best_time(make_and_free, 0.3)[0], *(t for t, _ in results))


SECTIONS = {
    "growth": growth,
    "planner": planner,
    "threads": threads,
    "handles": entry_points,
}
