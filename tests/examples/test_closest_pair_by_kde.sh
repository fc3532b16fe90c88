#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# The program itself compares the distance and the row with the direct answer.
succeeds closest_pair_by_kde 60 24
within "oracle calls" 25 25
within "through KDE" 1 6
succeeds closest_pair_by_kde 1 1
refuses "broke its promise" closest_pair_by_kde 60 24 12
refuses "usage" closest_pair_by_kde 60
refuses "N is 'many'" closest_pair_by_kde many 24
refuses "whole number" closest_pair_by_kde 60 2.5
refuses "from 1 to 80" closest_pair_by_kde 60 81
