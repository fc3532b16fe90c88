#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# At B = 1 and D = 64, log2 tau is 572.0, and log2(3 n) adds 31.5. The rank allows degree 6. The best
# polynomials of degrees 5 and 6 are within 2^-21.2 and 2^-26.0 of exp(-u) on [0, 1].
succeeds hardness_map 1e9 64 gaussian 0 map.svg
within " *1  *64" 21.2 26
grep -qE '^ +1 +64 +[0-9.]+ +603\.5$' output || fail "the hard border is not at 603.5 bits"
says "hard: KDE solves closest pair" map.svg
says "</svg>" map.svg
for kernel in "student 2" "rational 1.5" "matern 2.5"; do
    succeeds hardness_map 1000 12 "${kernel% *}" "${kernel#* }" map.svg
    awk '$2 == 12 { rows++; bad += $3 >= $4 } END { exit bad || rows != 14 }' output ||
        fail "the regions of $kernel overlap"
done
refuses "usage" hardness_map
refuses "KERNEL is 'tophat'" hardness_map 1e9 64 tophat 0 map.svg
refuses "0.5, 1.5 or 2.5" hardness_map 1e9 64 matern 1 map.svg
refuses "missing/map.svg" hardness_map 1e9 4 gaussian 0 missing/map.svg
