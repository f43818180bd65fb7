#!/usr/bin/env bash
# Builds the fuzzers of the readers with libFuzzer and the sanitizers, and runs each from its seeds.
#
#   run.sh SOURCE_FOLDER [LIBFUZZER_OPTION...]
#
# `make fuzz` calls it in the build folder. An input that fails is kept there as fuzz-NAME-crash-HASH.
set -euo pipefail
root=$1
shift
jobs=$(getconf _NPROCESSORS_ONLN)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export scratch root compiler=${FUZZ_CC:-clang}

readers=(table market gmsh settings)
sources=("$root"/src/input/*.c "$root"/src/core/{allowance,arena,cgroup,names,print,status}.c
    "$root"/problems/{fem/locate,fem/mesh,fem/simplices,parameters}.c)

compile() {
    local libraries
    read -ra libraries < <(pkg-config --cflags yaml-0.1 muparser gsl)
    "$compiler" -std=gnu11 -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
        -include config.h -I"$root/include" -I"$root/src" -I"$root" "${libraries[@]}" "$@"
}

fuzz() {
    local name=$1 libraries
    shift
    read -ra libraries < <(pkg-config --libs yaml-0.1 muparser gsl)
    mkdir "$scratch/$name"
    compile -fsanitize=fuzzer "$root/tests/fuzz/$name.c" "$scratch"/*.o "${libraries[@]}" -lcsv -lunistring -lm \
        -o "$scratch/fuzz-$name" || return
    if "$scratch/fuzz-$name" -seed=1 -runs=50000 -max_len=1500 -timeout=20 -artifact_prefix="fuzz-$name-" "$@" \
        "$scratch/$name" "$root/tests/fuzz/seeds/$name" >"$scratch/$name.log" 2>&1; then
        printf '%s: %s\n' "$name" "$(grep DONE "$scratch/$name.log")"
    else
        printf '%s FAILED\n%s\n' "$name" "$(grep -v '^#[0-9]' "$scratch/$name.log" | tail -n 60)"
        return 1
    fi
}

compile_shared() { compile -c "$1" -o "$scratch/$(basename "$1").o"; }

export -f compile compile_shared fuzz
printf '%s\0' "${sources[@]}" | xargs -0 -P "$jobs" -I {} bash -c 'compile_shared "$@"' - {}
printf '%s\0' "${readers[@]}" | xargs -0 -P "$jobs" -I {} bash -c 'fuzz "$@"' - {} "$@"
