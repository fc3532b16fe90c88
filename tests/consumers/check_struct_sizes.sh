#!/usr/bin/env bash
# Programs compiled against headers whose structs are shorter or longer than the library's.
# shellcheck source=tests/consumers/common.sh
source "$(dirname "$0")/common.sh"

header=$prefix/include/kdelb/kde.h
cp "$header" original.h

# gives WORDS SED_SCRIPT [COMPILER OPTION...]
gives() {
    sed -E "$2" original.h >"$header"
    with libkdelb gcc -std=c99 "$here/struct_sizes.c" "${@:3}" -o program
    [[ $(./program) == "$1"* ]] || fail "$(./program), not $1, after $2"
}

longer='s/^\} kdelb_kde_(options|info);/    uint64_t later;\n&/'
gives 'KDELB_OK 1.0 direct' ''
gives 'KDELB_OK 1.0 direct 77' "$longer" -DLATER=0
gives 'KDELB_ERROR_UNSUPPORTED options sets a field' "$longer" -DLATER=1
gives 'KDELB_ERROR_ARGUMENT options->size' '/^    uint64_t seed;$/d'
gives 'KDELB_ERROR_ARGUMENT info->size' 's/^    double eps, rel_eps; +\/\* what this run.*//'
