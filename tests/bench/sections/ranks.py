"""A dense sum on two MPI ranks, against one."""

import subprocess
from pathlib import Path

from measure import Table, all_cpus, program

LAUNCH = Path(__file__).parents[2] / "mpi" / "launch.sh"


def run(ranks: int) -> list[float]:
    with all_cpus():
        text = subprocess.check_output(
            ["bash", LAUNCH, str(ranks), program("dense_sum")], text=True
        )
    return [float(word) for word in text.split()]


def two_against_one() -> None:
    table = Table("Dense sum over MPI", "1 rank s", "2 ranks s", "ratio", "relative difference")
    (one, first), (two, second) = run(1), run(2)
    table.row(one, two, one / two, abs(second / first - 1))


SECTIONS = {"mpi": two_against_one}
