#!/bin/sh
# Run by `make check`: every example must converge, and so must every command in its comments.
set -eu
program=$PWD/smolyak-bip
examples=$(cd "${srcdir:-.}/doc/examples" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$examples"/* "$scratch"
chmod -R u+w "$scratch"
cd "$scratch"
for problem in *.yaml; do
    echo "$problem"
    "$program" "$problem"
    # The sanitizers would make these take many minutes.
    [ -n "${ASAN_OPTIONS:-}" ] || sed -n 's/^#  *smolyak-bip //p' "$problem" | xargs -r -t -L 1 "$program"
done
