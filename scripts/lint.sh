#!/usr/bin/env bash
# Checks the format of all code and runs the linters. ./dev lint has configured build/lint.
set -euo pipefail
cd "$(dirname "$0")/.."

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@" | xargs -0 -r ls --zero 2>/dev/null || true
}

if [[ ${1:-} == --fix ]]; then
    files '*.cpp' '*.hpp' | xargs -0 clang-format-19 -i
    exit
fi

echo "lint: clang-format"
files '*.cpp' '*.hpp' | xargs -0 clang-format-19 --dry-run --Werror

echo "lint: shellcheck"
files dev .ci/run '*.sh' | xargs -0 shellcheck --external-sources

echo "lint: luacheck"
files '*.lua' | xargs -0 luacheck --quiet --std lua51 --read-globals redis cjson cmsgpack KEYS ARGV --

echo "lint: eslint"
files '*.mjs' | xargs -0 build/node/node_modules/.bin/eslint --config scripts/eslint.config.mjs --max-warnings 0

# The lint preset joins each target's sources into one unit, so that their headers are parsed once. The static
# analyzer looks into included sources only if the unit's name holds "UnifiedSource".
echo "lint: clang-tidy"
units=build/lint/tidy
mkdir -p "$units"
sed 's/unity_0_cxx\.cxx/UnifiedSource.cxx/g' build/lint/compile_commands.json >"$units/compile_commands.json"
find build/lint -name unity_0_cxx.cxx -execdir cp {} UnifiedSource.cxx \;
sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$units/compile_commands.json" | grep -E -e "${1:-.}" |
    xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy-19 -p "$units" --config-file .clang-tidy --quiet 2> >(grep -v 'warnings generated' >&2)
