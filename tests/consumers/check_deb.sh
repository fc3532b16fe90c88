#!/usr/bin/env bash
# The Debian packages that CPack builds, unpacked rather than installed.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

cpack --config "$build/CPackConfig.cmake" -B packages >log 2>&1 || fail "$(cat log)"
for needed in libmpfr libgmp libopenblas liblapacke; do
    [[ $(dpkg-deb --field packages/libkdelb_*.deb Depends) == *$needed* ]] || fail "no $needed in Depends"
done
[[ $(dpkg-deb --field packages/libkdelb_*.deb Depends) != *mpi* ]] || fail 'libkdelb depends on MPI'
for package in packages/*.deb; do
    dpkg-deb --extract "$package" root
done
rm -r "$prefix"
use_prefix "$work/root/usr"
with libkdelb gcc sum.c -o from_deb
sums_rightly ./from_deb
pkg-config --exists libkdelb_mpi
