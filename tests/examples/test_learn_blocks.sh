#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# Round l asks about every coordinate that is still unplaced, and one more point.
succeeds learn_blocks blocks.svg 1000
says 'blocks of 330'
[[ $(awk '/^ +[0-9]/ { printf "%s %s %s %s,", $1, $2, $3, $4 }' output) == \
    '1 1001 1 0,2 1672 2 0,' ]] || fail 'another table'
says 'with 0 leaks'
within acceptance 0.8 1
says 'blocks learnt' blocks.svg
refuses 'block_size of 166 or less would do' learn_blocks blocks.svg 500
refuses usage learn_blocks blocks.svg 1e9
refuses usage learn_blocks
