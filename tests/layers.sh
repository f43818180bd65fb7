#!/bin/sh
# Run by `make check`: a file may include only its own folder and those below it, as doc/architecture.md draws.
set -eu
cd "${srcdir:-.}"

# Each folder, and then those directly below it, which must stand on earlier lines.
layers='
core
quadrature core
quadrature/rules quadrature
input core
evaluate core
problems input quadrature
problems/external problems
problems/ode problems
problems/operator problems
problems/fem problems/operator
problems/linear problems/operator
problems/multigrid problems/operator
problems/proof problems/operator
problems/reduced problems/operator
problems/rte problems/fem
problems/linear_system problems/proof problems/reduced
problems/diffusion problems/fem problems/proof problems/reduced
problem problems evaluate
inference/target problem
inference/chains inference/target
inference/besov inference/chains
inference/survey inference/target
inference/blend inference/survey
inference/routes inference/blend
inference/stand_in inference/routes
inference inference/stand_in inference/besov
document core
studies/portrait inference document
studies studies/portrait
studies/convergence studies
studies/multilevel studies
report document input
report/document report
cli
'

grep -rn --include='*.[ch]' '^#include "' src quadrature problems | LAYERS=$layers awk -F '[:"]' '
function folder_of(path) {
    sub("^src/", "", path)
    sub("/[^/]*$", "", path)
    return path
}
BEGIN {
    lines = split(ENVIRON["LAYERS"], line, "\n")
    for (i = 1; i <= lines; i++) {
        count = split(line[i], name, " ")
        reach[name[1]] = " " name[1] " "
        for (k = 2; k <= count; k++) reach[name[1]] = reach[name[1]] reach[name[k]]
    }
}
!index(reach[folder_of($1)], " " folder_of($4) " ") {
    print $1 ":" $2 ": " folder_of($4) " does not lie below " folder_of($1)
    faults++
}
END { exit faults > 0 || NR == 0 }'
