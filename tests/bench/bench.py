"""Runs the benchmarks named on the command line, or all of them, and prints Markdown tables."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

import measure

measure.pin_to_one_cpu()

import binding

SECTIONS: dict[str, Callable[[], None]] = {}
for source in sorted(Path(__file__).parent.glob("sections/*.py")):
    SECTIONS |= importlib.import_module(f"sections.{source.stem}").SECTIONS


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"no benchmark {', '.join(unknown)}: choose from {', '.join(SECTIONS)}")
    print(f"CPU path: {binding.cpu_path()}")
    for name in names or SECTIONS:
        SECTIONS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
