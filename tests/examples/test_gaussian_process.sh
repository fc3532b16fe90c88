#!/usr/bin/env bash
# shellcheck source=tests/examples/checks.sh
source "$(dirname "$0")/checks.sh"

# The noise is 0.5, and predicting zero would be wrong by 0.8.
succeeds gaussian_process 3000
within iterations 10 150
within residual 0 1e-4
within 'prediction error' 0.01 0.2
refuses usage gaussian_process 2.5
