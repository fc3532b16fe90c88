#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# Importance sampling about the mode puts these means at 0.149, 0.579, 3.886, -0.344 and 4.203.
succeeds logistic_regression "$data/penguins.csv" marginals.svg
within penguins 333 333
within intercept 0.14 0.16
within 'bill length' 0.565 0.595
within 'bill depth' 3.865 3.905
within 'flipper length' -0.365 -0.325
within 'body mass' 4.175 4.23
says 'The chains agree.'
says 'flipper length' marginals.svg
says '</svg>' marginals.svg
! grep -qiwE 'nan|inf' marginals.svg output || fail 'a number is not finite'

refuses usage logistic_regression "$data/penguins.csv"
sed '3s/female/unsure/' "$data/penguins.csv" >damaged.csv
refuses 'line 3' logistic_regression damaged.csv marginals.svg
head -n 1 "$data/penguins.csv" >header.csv
refuses 'no row' logistic_regression header.csv marginals.svg
head -n 2 "$data/penguins.csv" >one.csv
refuses 'does not vary' logistic_regression one.csv marginals.svg
