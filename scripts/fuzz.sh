#!/usr/bin/env bash
# fuzz.sh BUILD [NAME] [SECONDS] runs the targets of tests/fuzz. Each keeps its corpus, its log and the inputs that it
# failed on in BUILD/runs/NAME.
set -euo pipefail

build=$1
shift
mapfile -t names < <("$build/bin/fuzz")
if [[ ${1:-0} == *[!0-9]* ]]; then
    if [[ " ${names[*]} " != *" $1 "* ]]; then
        echo "dev: no fuzz target named '$1'. There are: ${names[*]}" >&2
        exit 2
    fi
    names=("$1")
    shift
fi

export UBSAN_OPTIONS=print_stacktrace=1
status=0
for name in "${names[@]}"; do
    run=$build/runs/$name
    mkdir -p "$run/corpus"
    if "$build/bin/fuzz" "--$name" "$run/corpus" -max_total_time="${1:-10}" -max_len=2048 -timeout=5 -rss_limit_mb=1024 \
        -print_funcs=0 -artifact_prefix="$run/" >"$run/log" 2>&1; then
        echo "$name: $(tail -n 1 "$run/log")"
    else
        echo "$name: FAILED; see $run/log"
        status=1
    fi
done
exit "$status"
