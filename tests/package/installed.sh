#!/usr/bin/env bash
# Installs a build, and then builds and runs the examples against it with g++.
# Usage: installed.sh SOURCE-FOLDER BUILD-FOLDER
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

cmake --install "$2" --prefix "$folder/prefix"
cmake -S "$1/examples" -B build -G Ninja -DCMAKE_CXX_COMPILER=g++ -DCMAKE_PREFIX_PATH="$folder/prefix" \
    -DCMAKE_CXX_FLAGS="-Wall -Wextra -Werror"
cmake --build build

build/welcome | grep -Fx '{"sent":true}'
prefix/bin/holdfast status --store jobs.db --json | grep -F '"completed":1'
