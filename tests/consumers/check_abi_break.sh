#!/usr/bin/env bash
# The ABI check must fail when two fields of a public struct change places.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

mkdir broken
git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -cf - | tar -C broken -xf -
sed -i 's/double eps, rel_eps;/double rel_eps, eps;/' broken/include/kdelb/kde.h
cmake -S broken -B broken/build -G Ninja -DCMAKE_BUILD_TYPE=Debug -DBUILD_TESTING=OFF \
    -DKDELB_EXAMPLES=OFF -DKDELB_MPI=OFF >/dev/null
! cmake --build broken/build --target abi_check >log || fail 'the break passed'
grep -q "'double eps' offset changed" log || fail "$(cat log)"
