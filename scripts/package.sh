#!/usr/bin/env bash
# Makes the Debian packages and the tarball from a finished build.
# Usage: package.sh BUILD-FOLDER OUTPUT-FOLDER
set -euo pipefail
umask 022

scripts=$(dirname "$(readlink -f "$0")")
build=$(readlink -f "$1")
mkdir -p "$2"
output=$(readlink -f "$2")
version=$("$build/bin/holdfast" --version | cut -d ' ' -f 2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# stage COMPONENT PREFIX
stage() {
    cmake --install "$build" --component "$1" --prefix "$work/$2" --strip >/dev/null
}

# make_deb PACKAGE SECTION DEPENDS SUMMARY packs the folder PACKAGE.
make_deb() {
    mkdir -p "$1/DEBIAN"
    cat >"$1/DEBIAN/control" <<END
Package: $1
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The Holdfast project}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du --summarize --apparent-size --block-size=1K "$1/usr" | cut -f 1)
Depends: $3
Section: $2
Priority: optional
Description: $4
 Holdfast finishes work in spite of crashes, outages and throttling: durable
 jobs, resilience policies, resumable copies, and effects that happen once.
END
    dpkg-deb --root-owner-group --build "$1" "$output" >/dev/null
}

program_deb() {
    stage program holdfast/usr
    gzip -9n holdfast/usr/share/man/man1/holdfast.1
    install -D --mode 644 --target-directory holdfast/lib/systemd/system "$scripts"/../deploy/systemd/*.service
    install -D --mode 644 "$scripts/../deploy/systemd/holdfast.sysusers" holdfast/usr/lib/sysusers.d/holdfast.conf
    # The unit's user, where there is a systemd to run it.
    printf '#!/bin/sh\nset -e\nif command -v systemd-sysusers >/dev/null; then systemd-sysusers holdfast.conf; fi\n' |
        install -D /dev/stdin holdfast/DEBIAN/postinst
    # dpkg-shlibdeps runs only beside this file.
    install -D /dev/null debian/control
    local libraries
    libraries=$(dpkg-shlibdeps -O holdfast/usr/bin/holdfast 2> >(grep -v warning >&2))
    make_deb holdfast utils "${libraries#*=}, ca-certificates, tzdata" "durable jobs and resumable copies"
}

library_deb() {
    stage library libholdfast-dev/usr
    install -D --mode 644 "$scripts/../LICENSE" libholdfast-dev/usr/share/doc/libholdfast-dev/copyright
    local libraries
    libraries=$(awk '$1 == "build" { for (i = 2; i <= NF; i++) if ($i ~ /-dev$/ && $i !~ /cli11/) printf "%s, ", $i }' \
        "$scripts/packages.txt")
    make_deb libholdfast-dev libdevel "${libraries}pkg-config" "C++ library for durable jobs and resilient calls"
}

# The program with every library that it loads, but for glibc, and with their licences.
tarball() {
    local name library package
    name=holdfast-$version-linux-$(uname -m)
    stage program "$name"
    for library in $(ldd "$build/bin/holdfast" | awk '$2 == "=>" { print $3 }'); do
        # dpkg knows a library under either /lib or /usr/lib.
        package=$(dpkg-query --search "*$(readlink -f "$library" | sed 's|^/usr||')" | sed -n '1s/:.*//p')
        if [[ $package != libc6 ]]; then
            install -D --mode 644 --target-directory "$name/lib" "$library"
            install -D --mode 644 "/usr/share/doc/$package/copyright" "$name/share/doc/$package/copyright"
        fi
    done
    # Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
    # shellcheck disable=SC2016
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$name/bin/holdfast"
    tar --owner=0 --group=0 --create --gzip --file "$output/$name.tar.gz" "$name"
}

rm -f "$output"/holdfast[-_]* "$output"/libholdfast-dev_*
program_deb
library_deb
tarball
ls -1 "$output"/*holdfast*
