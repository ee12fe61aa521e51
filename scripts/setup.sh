# shellcheck shell=bash
# Installs packages and builds, for ./dev. Nothing here reads stdin or writes to stdout: both belong to the
# command that ./dev goes on to run.

: "${root:?is the checkout}"

install_packages() {
    local as_root=()
    if ((EUID != 0)); then
        as_root=(sudo --non-interactive)
    fi
    if ! "${as_root[@]}" apt-get --version >/dev/null 2>&1; then
        echo "dev: these packages are missing. As root, run: apt-get install $*"
        exit 1
    fi
    echo "dev: installing $*"
    # An install that was killed leaves dpkg in this state, and apt then refuses to work.
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive dpkg --configure --pending || true
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
} </dev/null >&2

# need_packages GROUP…: installs what is missing of those groups in packages.txt.
need_packages() {
    local wanted missing
    mapfile -t wanted < <(awk -v groups=" $* " 'index(groups, " " $1 " ") { for (i = 2; i <= NF; i++) print $i }' \
        "$root/scripts/packages.txt" | sort -u)
    mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") \
        <(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null |
            sed -n 's/^installed //p' | sort -u))
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

# Installs the Node programs that Holdfast is compared with, into build/node.
need_node_packages() {
    local folder=$root/build/node
    command -v npm >/dev/null || install_packages nodejs npm
    if ! cmp --silent "$root/scripts/package.json" "$folder/installed.json"; then
        mkdir -p "$folder"
        cp "$root/scripts/package.json" "$folder/"
        npm install --prefix "$folder" --no-package-lock --no-audit --no-fund --ignore-scripts
        cp "$root/scripts/package.json" "$folder/installed.json"
    fi
} </dev/null >&2

# need_program PROGRAM PACKAGE: puts PROGRAM in build/programs, from the PATH or else from conda-forge's PACKAGE.
# What needs a program that cannot be had is skipped.
need_program() {
    local link=$root/build/programs/$1 folder=$root/build/conda/$2
    mkdir -p "$root/build/programs"
    if [[ -x $link ]]; then
        return
    elif command -v "$1" >/dev/null; then
        ln -sf "$(command -v "$1")" "$link"
    elif command -v micromamba >/dev/null; then
        rm -rf "$folder"
        if micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$2"; then
            ln -sf "$folder/bin/$1" "$link"
        fi
    fi
} </dev/null >&2

# Runs a command, one at a time in this checkout, and shows its output only if it fails.
quietly() {
    local output
    mkdir -p "$root/build"
    if ! output=$(flock --close "$root/build/lock" "$@" 2>&1); then
        echo "$output"
        exit 1
    fi
} </dev/null >&2

# configure PRESET [OPTION]: makes sure that the preset is configured, with that CMake option on.
configure() {
    local folder=$root/build/$1 option=${2:-}
    if [[ ! -f $folder/build.ninja || $root/CMakePresets.json -nt $folder/build.ninja ]] ||
        { [[ -n $option ]] && ! grep -q "^$option:.*=ON$" "$folder/CMakeCache.txt"; }; then
        quietly cmake -S "$root" --preset "$1" ${option:+"-D$option=ON"}
    fi
}

# build PRESET TARGET [OPTION]
build() {
    configure "$1" "${3:-}"
    if [[ $(ninja -C "$root/build/$1" -n "$2" 2>&1) != *"no work to do"* ]]; then
        [[ ! -t 2 ]] || echo "dev: building $2 ($1)"
        quietly ninja -C "$root/build/$1" -j "$(nproc)" "$2"
    fi
} </dev/null >&2
