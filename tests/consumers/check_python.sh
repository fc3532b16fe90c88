#!/usr/bin/env bash
# The model binding. PYTHON names an interpreter that has NumPy.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

PYTHONPATH=$checkout/examples/python "${PYTHON:-python3}" -B "$here/test_binding.py"
"${PYTHON:-python3}" -B "$checkout/examples/python/demo.py" >log || fail "$(cat log)"
