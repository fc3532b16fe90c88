#!/usr/bin/env bash
# CMake projects, through find_package and through FetchContent of the last commit.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

unset LD_LIBRARY_PATH
consume() {
    cmake -S "$here" -B "$1" -G Ninja -DSOURCE="$work/sum.c" "${@:2}" >log 2>&1 || fail "$(cat log)"
    cmake --build "$1" >log || fail "$(cat log)"
    for program in c_shared c_static cpp_shared; do
        sums_rightly "$1/$program"
    done
}

snippets "$checkout/docs/mpi.md"
consume found -DCMAKE_PREFIX_PATH="$prefix" -DMPI_SOURCE="$work/mpi-1.c"
bash "$checkout/tests/mpi/launch.sh" 2 found/over_mpi >/dev/null
rm -r "$prefix"
consume fetched -DURL="file://$checkout" -DCOMMIT="$(git -C "$checkout" rev-parse HEAD)"
