#!/usr/bin/env bash
# Every C block of the manual is a program that compiles cleanly and succeeds.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

for page in "$checkout"/docs/*.md; do
    snippets "$page"
done
for source in *-*.c; do
    if grep -q kdelb/mpi.h "$source"; then
        with libkdelb_mpi mpicc -std=c99 "$source" -o program
        bash "$checkout/tests/mpi/launch.sh" 2 ./program >log 2>&1 || fail "$source: $(cat log)"
    else
        with libkdelb gcc -std=c99 "$source" -lm -o program
        ./program >log 2>&1 || fail "$source: $(cat log)"
    fi
done
