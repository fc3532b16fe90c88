# shellcheck shell=bash
# What the consumers' checks share. Each is run as `NAME.sh BUILD`, and works in a temporary folder,
# where the build is installed under $prefix and the README's program is sum.c.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

use_prefix() {
    prefix=$1
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name libkdelb.pc)")
    export PKG_CONFIG_PATH LD_LIBRARY_PATH=$PKG_CONFIG_PATH/..
}

# with PACKAGE COMPILER ARGUMENT... compiles strictly, with what pkg-config says of the package.
with() {
    local flags
    # shellcheck disable=SC2086 # the package may carry --static
    read -ra flags < <(pkg-config --cflags --libs $1)
    "${@:2}" -Wall -Wextra -pedantic-errors -Werror "${flags[@]}"
}

# snippets PAGE writes each C block of the page to PAGE-N.c.
snippets() {
    awk -v name="$(basename "$1" .md)" '/^```$/ { file = "" } file { print >file }
        /^```c$/ { file = name "-" ++count ".c" }' "$1"
}

# 1 + 2 exp(-1/2) + 3 exp(-2), and exp(-1) + 2 exp(-1/2) + 3 exp(-1).
sums_rightly() {
    [[ $("$@") == "2.619067 2.684579" ]] || fail "$* gives other sums"
}

cmake --install "$build" --prefix "$work/installed" >/dev/null
use_prefix "$work/installed"
snippets "$checkout/README.md"
mv README-1.c sum.c
