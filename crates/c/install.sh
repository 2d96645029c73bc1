#!/bin/sh
# Installs both C libraries with their headers, pkg-config and CMake files, which can be moved.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
prefix=${1:?usage: install.sh PREFIX [FOLDER OF THE BUILT LIBRARIES]}
built=${2:-${CARGO_TARGET_DIR:-$here/../../target}/release}
version=$(sed -n 's/^#define AXISWISE_VERSION "\(.*\)"$/\1/p' "$here/include/axiswise_enums.h")
case $(uname) in Darwin) shared=dylib ;; *) shared=so ;; esac

set -- "$built/libaxiswise_c.a" "$built/libaxiswise_c.$shared" \
    "$built/libaxiswise_hodu.a" "$built/libaxiswise_hodu.$shared"
for library; do
    [ -f "$library" ] && continue
    echo "$library is missing; run: cargo build --release -p axiswise-c -p axiswise-hodu" >&2
    exit 1
done

mkdir -p "$prefix/include" "$prefix/lib/pkgconfig" "$prefix/lib/cmake/axiswise"
install -m 644 "$@" "$prefix/lib"
install -m 644 "$here"/include/*.h "$here"/../hodu/include/*.h "$prefix/include"
install -m 644 "$here/package/axiswise-config.cmake" "$prefix/lib/cmake/axiswise"
sed "s/@VERSION@/$version/" "$here/package/axiswise-config-version.cmake.in" \
    >"$prefix/lib/cmake/axiswise/axiswise-config-version.cmake"

pkg_config_file() {
    sed "s/@NAME@/$1/; s/@LIBRARY@/$2/; s/@DESCRIPTION@/$3/; s/@VERSION@/$version/" \
        "$here/package/axiswise.pc.in" >"$prefix/lib/pkgconfig/$1.pc"
}
pkg_config_file axiswise axiswise_c "CPU tensor kernels over DLPack tensors"
pkg_config_file axiswise-hodu axiswise_hodu "The reduction symbols of hodu_cpu_kernels"
