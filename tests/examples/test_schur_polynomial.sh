#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# (2,1) in three variables is (x + y)(x + z)(y + z).
succeeds schur_polynomial 2,1 1/2 1/3 2
within tableaux 8 8
says 175/36
for label in value "by Littlewood's sum" "by Cauchy's ratio" 'to 50 digits' 'in plain doubles'; do
    within "$label" 4.8611111111 4.8611111112
done
within logarithm 1.5812670 1.5812671

# Between 22050 and 22050 * 1.0005^11, where plain doubles keep no digit.
succeeds schur_polynomial 5,3,2,1 1 1.0001 1.0002 1.0003 1.0004 1.0005
within value 22050 22172
(within 'in plain doubles' 0 1e300 && within 'in plain doubles' 20000 24000) 2>/dev/null &&
    fail 'plain doubles were right'

succeeds schur_polynomial 10,8,5,3,1 1 2 3 4 5 6 7 8 9 10
says '4.9e+12 tableaux'
refuses 'parts[1] is -1' schur_polynomial 2,-1 1 2
refuses 'must descend' schur_polynomial 1,2 1 2
refuses 'is not a list' schur_polynomial 2,x 1 2
refuses usage schur_polynomial 2,1
