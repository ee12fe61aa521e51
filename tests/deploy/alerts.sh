#!/usr/bin/env bash
# Runs Prometheus' own checks on its configuration, and the alerts' unit tests.
set -euo pipefail

if [[ ! -x build/programs/promtool && ${CI:-} != true ]]; then
    echo "The alerts' tests did not run: put promtool or micromamba on the PATH"
    exit 77
fi
build/programs/promtool check config deploy/prometheus/prometheus.yml
build/programs/promtool test rules deploy/prometheus/alerts_test.yml
