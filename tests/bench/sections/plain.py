"""Every public operation, beside the obvious plain implementation in C, and past its limits."""

import subprocess
from pathlib import Path

from measure import Table, program


def against_plain() -> None:
    table = Table("Against plain C, one thread", "operation", "libkdelb us", "plain us", "ratio")
    for source in sorted(Path(__file__).parents[1].glob("plain_*.c")):
        for line in subprocess.check_output([program(source.stem)], text=True).splitlines():
            name, ours, plain = line.split("|")
            table.row(name, 1e6 * float(ours), 1e6 * float(plain), float(plain) / float(ours))


def refusals() -> None:
    table = Table("Past each limit", "limit", "milliseconds to the refusal")
    for line in subprocess.check_output([program("refusals")], text=True).splitlines():
        name, seconds = line.split("|")
        table.row(name, 1e3 * float(seconds))


SECTIONS = {"plain": against_plain, "refusals": refusals}
