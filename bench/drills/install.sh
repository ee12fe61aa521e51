#!/usr/bin/env bash
# Follows the README and docs/install.md in a clean Debian 12 root, from a fresh clone of HEAD. It needs root, and
# takes about 10 minutes. Usage: install.sh [STEP…]; HOLDFAST_DRILL_ROOT keeps the root in that folder between runs.
set -euo pipefail

root=$(dirname "$(readlink -f "$0")")/../..
# shellcheck source=scripts/setup.sh
source "$root/scripts/setup.sh"
need_packages drill

system=${HOLDFAST_DRILL_ROOT:-$(mktemp -d)}
[[ -n ${HOLDFAST_DRILL_ROOT:-} ]] || trap 'rm -rf --one-file-system "$system"' EXIT

# inside ROOT SCRIPT. The mounts end with their namespace.
inside() {
    # shellcheck disable=SC2016
    unshare --mount bash -c 'mount --bind "$0" "$0" && mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" &&
        exec chroot "$0" env -i HOME=/root LANG=C.UTF-8 PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
            NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt bash -euo pipefail -c "$1"' "$system/$1" "$2"
}

# Two roots: `builder` gets the checkout, and `user` only ever gets the packages.
step_debootstrap() {
    local mirror
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
    debootstrap --variant=minbase --include=ca-certificates bookworm "$system/user" "$mirror"
    # Whatever lets this machine reach its mirrors.
    cp -rL --parents --remove-destination /etc/apt/apt.conf.d /etc/apt/sources.list* /etc/hosts /etc/resolv.conf \
        /etc/ssl/certs/ca-certificates.crt /usr/local/share/ca-certificates "$system/user"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$system/user/usr/sbin/policy-rc.d"
    npm config get registry | sed 's/^/registry=/' >"$system/user/root/.npmrc"
    cp -a "$system/user" "$system/builder"
    inside builder 'apt-get update -qq; apt-get install --yes --no-install-recommends git'
}

step_readme_run() {
    if [[ -d $system/builder/holdfast ]]; then
        git -C "$system/builder/holdfast" fetch --quiet "$root" HEAD
        git -C "$system/builder/holdfast" reset --quiet --hard FETCH_HEAD
    else
        git clone --quiet "$root" "$system/builder/holdfast"
    fi
    inside builder 'cd /holdfast; git ls-files | ./dev holdfast run - -- sha256sum {} | sha256sum --check --quiet'
}

step_readme_test() {
    inside builder 'cd /holdfast; ./dev test'
}

step_package() {
    inside builder 'cd /holdfast; ./dev package'
    cp "$system"/builder/holdfast/{build/packages/*,examples/welcome.cpp,tests/package/consumer/*} "$system/user/opt"
}

main_job='seq 3 | holdfast run - --restart -- echo line {} | paste -s | grep -Px "line 1\tline 2\tline 3"'

step_tarball() {
    inside user "if ldconfig -p | grep -E 'lib(curl|fmt|pq|sqlite3|rdkafka|boost)'; then exit 1; fi
        chroot --userspec 65534:65534 / bash -euo pipefail -c '
            cd \"\$(mktemp -d \"/tmp/any folder.XXX\")\"; tar -xf /opt/*.tar.gz
            export HOME=\$PWD PATH=\$(echo \"\$PWD\"/*/bin):\$PATH
            $main_job'"
}

step_deb() {
    inside user "apt-get update -qq; apt-get install --yes --no-install-recommends /opt/holdfast_*.deb; cd; $main_job"
}

step_find_package() {
    inside user 'apt-get install --yes --no-install-recommends /opt/libholdfast-dev_*.deb g++ cmake make; cd /opt
        g++ -dumpversion | grep -x 12; cmake -B build; cmake --build build; build/welcome | grep sent'
}

step_pkg_config() {
    # shellcheck disable=SC2016
    inside user 'cd /opt; g++ -std=c++20 welcome.cpp $(pkg-config --cflags --libs holdfast); ./a.out | grep sent'
}

step_fetch_content() {
    # shellcheck disable=SC2016
    inside builder 'cd /opt; cp /holdfast/{examples/welcome.cpp,tests/package/consumer/*} .
        CXX=clang++-19 cmake -B build -G Ninja -DHOLDFAST_GIT_URL=file:///holdfast \
            -DHOLDFAST_GIT_TAG="$(git -C /holdfast rev-parse HEAD)"
        cmake --build build --parallel "$(nproc)"; build/welcome | grep sent'
}

# Each module finds all that it needs, when it is the only one asked for.
step_modules() {
    # shellcheck disable=SC2016
    inside builder 'for folder in /holdfast/include/holdfast/*/; do
        CXX=clang++-19 cmake -S /holdfast -B /tmp/alone -G Ninja -DHOLDFAST_MODULES="$(basename "$folder")"; done'
}

steps=("$@")
((${#steps[@]} > 0)) ||
    steps=(debootstrap readme_run readme_test package tarball deb find_package pkg_config fetch_content modules)
mkdir -p "$system"
for step in "${steps[@]}"; do
    started=$SECONDS
    # In the background, as a step that is tested by `if` would go on after an error.
    "step_$step" >"$system/$step.log" 2>&1 </dev/null &
    if ! wait $!; then
        tail -n 40 "$system/$step.log"
        printf '%-14s FAILED\n' "$step"
        exit 1
    fi
    printf '%-14s ok  %4d s\n' "$step" $((SECONDS - started))
done
