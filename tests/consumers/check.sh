#!/usr/bin/env bash
# Installs a build, and builds the README's example against it as other projects would.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work" >/dev/null
PKG_CONFIG_PATH=$(dirname "$(find "$work" -name libkdelb.pc)")
export PKG_CONFIG_PATH LD_LIBRARY_PATH=$PKG_CONFIG_PATH/..
read -ra flags < <(pkg-config --cflags --libs libkdelb)

for header in "$work"/include/kdelb/*.h; do
    gcc -std=c99 -Wall -Wextra -pedantic-errors -Werror -fsyntax-only "${flags[0]}" -x c "$header"
    g++ -std=c++11 -Wall -Wextra -pedantic-errors -Werror -fsyntax-only "${flags[0]}" -x c++ "$header"
done

# The exports are the headers' functions and no others, all in one version.
diff <(grep -ohE '^[a-z_ ]+ \*?kdelb_[a-z0-9_]+\(' "$work"/include/kdelb/*.h |
    sed -E 's/.*(kdelb_[a-z0-9_]+)\(/\1@@KDELB_1.0/' | sort) \
    <(nm -D --defined-only "$LD_LIBRARY_PATH/libkdelb.so.1" | awk '$2 != "A" { print $3 }' | sort)

awk '/^```$/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$here/../../README.md" >"$work/example.c"
gcc -std=c99 -Wall -Werror "$work/example.c" "${flags[@]}" -o "$work/by_pkg_config"
cmake -S "$here" -B "$work/cmake" -G Ninja -DCMAKE_PREFIX_PATH="$work" -DSOURCE="$work/example.c" >/dev/null
cmake --build "$work/cmake" >/dev/null
# 1 + 2 exp(-1/2) + 3 exp(-2), and exp(-1) + 2 exp(-1/2) + 3 exp(-1).
for program in "$work/by_pkg_config" "$work/cmake/consumer"; do
    [[ $("$program") == "2.619067 2.684579" ]]
done
echo "The installed library serves pkg-config and CMake."
