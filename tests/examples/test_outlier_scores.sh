#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# The scores are SciPy's, from gaussian_kde's covariance and multivariate_normal.
succeeds outlier_scores "$data/penguins.csv"
says '342 birds scored, 2 skipped'
[[ $(awk 'NR >= 4 && NR <= 6 { printf "%s %s %s,", $1, $2, $3 }' output) == \
    '295 Chinstrap -34.815,16 Adelie -20.513,187 Gentoo -19.347,' ]] || fail 'other scores'
sed '3s/39.5/39.5mm/' "$data/penguins.csv" >birds.csv
refuses 'line 3: field 3, "39.5mm", is not a number' outlier_scores birds.csv
head -n 5 "$data/penguins.csv" >birds.csv
refuses 'at least 5 measured birds, but there are 3' outlier_scores birds.csv
refuses 'no column named species' outlier_scores "$data/airports.csv"
