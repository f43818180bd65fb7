#!/bin/sh
# Run by `make check`: every example must converge.
set -eu
for problem in "${srcdir:-.}"/doc/examples/*.yaml; do
    echo "$problem"
    ./smolyak-bip "$problem"
done
