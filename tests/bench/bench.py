"""Runs the benchmarks named on the command line, or all of them, and prints Markdown tables."""

import sys

import measure

measure.pin_to_one_cpu()

import binding
import direct
import headline
import scaling

SECTIONS = {
    "jax": direct.against_jax,
    "families": direct.families,
    "direct-threads": direct.threads,
    "small": direct.small_calls,
    "peers": headline.against_peers,
    "density": headline.default_density,
    "growth": scaling.growth,
    "planner": scaling.planner,
    "threads": scaling.threads,
    "handles": scaling.entry_points,
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"no benchmark {', '.join(unknown)}: choose from {', '.join(SECTIONS)}")
    print(f"CPU path: {binding.cpu_path()}")
    for name in names or SECTIONS:
        SECTIONS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
