# shellcheck shell=bash
# What the tests of the examples share. Each is run as: test_NAME.sh PROGRAMS DATA
set -euo pipefail

programs=$(realpath "$1")
data=$(realpath "$2")
export data
read -ra emulator <<<"${EMULATOR:-}"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

fail() {
    echo "FAILED: $*" >&2
    cat output >&2
    exit 1
}

run() {
    "${emulator[@]}" "$programs/$1" "${@:2}" >output 2>&1
}

succeeds() {
    run "$@" || fail "$* exited with $?"
}

says() {
    grep -qF -- "$1" "${2:-output}" || fail "${2:-output} lacks: $1"
}

# refuses WORDS PROGRAM ARGUMENT...
refuses() {
    local status=0
    run "${@:2}" || status=$?
    ((status == 1)) || fail "${*:2} exited with $status, not with: $1"
    says "$1"
}

# within LABEL LOW HIGH: bounds the number that follows the label in the output.
within() {
    sed -n "s/^$1  *//p" output |
        awk -v low="$2" -v high="$3" '{ ok = $1 + 0 >= low && $1 + 0 <= high } END { exit !ok }' ||
        fail "$1 is not from $2 to $3"
}
