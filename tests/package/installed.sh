#!/usr/bin/env bash
# Installs a build, and then uses it with g++: by find_package, by pkg-config, and from the shells.
# Usage: installed.sh SOURCE-FOLDER BUILD-FOLDER
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cmake --install "$2" --prefix "$folder/prefix" >/dev/null
cp "$1/tests/package/consumer/CMakeLists.txt" "$1/examples/welcome.cpp" .
cmake -B build -G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_PREFIX_PATH="$folder/prefix" \
    -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
cmake --build build
build/welcome | grep -Fx '{"sent":true}'
prefix/bin/holdfast status --store jobs.db --json | grep -F '"completed":1'

# Every blocking header compiles, and each module's flags link all of that module.
PKG_CONFIG_PATH=$(find "$folder/prefix" -name pkgconfig)
export PKG_CONFIG_PATH
find prefix/include -name '*.hpp' ! -name async.hpp -printf '#include <%P>\n' >all.cpp
echo 'int main() {}' >>all.cpp
read -ra flags < <(pkg-config --cflags holdfast)
g++ -std=c++20 -Wall -Wextra -Werror "${flags[@]}" -c all.cpp
for file in "$PKG_CONFIG_PATH"/*.pc; do
    read -ra flags < <(pkg-config --libs "$(basename "$file" .pc)")
    g++ all.o "${flags[0]}" -Wl,--whole-archive "${flags[1]}" -Wl,--no-whole-archive "${flags[@]:2}" -o all
done

mandoc -T lint -W error prefix/share/man/man1/holdfast.1
mandoc -T ascii prefix/share/man/man1/holdfast.1 | sed 's/.\x08//g' | grep -F -- '-j, --jobs N'
# shellcheck disable=SC2016
bash -c 'source prefix/share/bash-completion/completions/holdfast
    COMP_WORDS=(holdfast control breaker --t) COMP_CWORD=3; _holdfast holdfast --t; echo "${COMPREPLY[@]}"' |
    grep -Fx -- --tenant
# shellcheck disable=SC2016
zsh -c '_describe() { print -l -- "${(@P)2}"; }; words=(holdfast control b) CURRENT=3
    source prefix/share/zsh/vendor-completions/_holdfast' | grep '^breaker:Hold'
HOME=$folder PATH=$folder/prefix/bin:$PATH fish --no-config -c 'source prefix/share/fish/vendor_completions.d/holdfast.fish
    complete -C "holdfast work --unt"' | grep -F -- --until-empty
