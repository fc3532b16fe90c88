#!/usr/bin/env bash
# Each header stands alone, and its functions are all that is exported, and all are tested.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

read -ra mpi_flags < <(pkg-config --cflags mpi-c)
for header in "$prefix"/include/kdelb/*.h; do
    with libkdelb gcc -std=c99 -fsyntax-only "${mpi_flags[@]/#-I/-isystem}" -x c "$header"
    with libkdelb g++ -std=c++11 -fsyntax-only "${mpi_flags[@]/#-I/-isystem}" -x c++ "$header"
done

cat "$prefix"/include/kdelb/*.h | grep -oE '^[a-z][a-z0-9_ ]+ \*?kdelb_[a-z0-9_]+\(' |
    sed -E 's/.*(kdelb_[a-z0-9_]+)\(/\1/' | sort >declared
nm -D --defined-only "$LD_LIBRARY_PATH"/libkdelb{,_mpi}.so.1 | awk 'NF == 3 && $2 != "A" { print $3 }' |
    sort | diff <(sed 's/$/@@KDELB_1.0/' declared | sort) - || fail 'the shared libraries export other names'
nm -g --defined-only "$LD_LIBRARY_PATH/libkdelb.a" | awk 'NF == 3 { print $3 }' |
    sort | diff <(grep -v kdelb_mpi_ declared) - || fail 'the static library defines other names'

find "$build/tests" -name '*.o' -not -path '*bench*' -exec nm -u {} + | awk '{ print $2 }' | sort -u >called
! comm -23 declared called | grep . || fail 'no test calls those'
