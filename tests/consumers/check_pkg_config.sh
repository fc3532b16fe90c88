#!/usr/bin/env bash
# C and C++ through pkg-config, shared and static.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

with libkdelb gcc -std=c99 sum.c -o c_shared
with libkdelb g++ -std=c++11 "$here/sum.cpp" -o cpp_shared
with '--static libkdelb' gcc -std=c99 -static sum.c -o c_static
with '--static libkdelb' g++ -std=c++11 -static "$here/sum.cpp" -o cpp_static
sums_rightly ./c_shared
sums_rightly ./cpp_shared
rm -r "$prefix"
sums_rightly ./c_static
sums_rightly ./cpp_static
