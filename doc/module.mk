# The manual keeps its folders when it is installed, so that its links hold there too.
nobase_dist_doc_DATA = \
    CHANGELOG.md \
    COPYING \
    README.md \
    doc/architecture.md \
    doc/benchmarks.md \
    doc/besov.md \
    doc/c-api.md \
    doc/commands.md \
    doc/install.md \
    doc/methods.md \
    doc/models.md \
    doc/operators.md \
    doc/problem-file.md \
    doc/reliability.md \
    doc/store-and-clusters.md \
    doc/studies.md \
    doc/tomography.md \
    doc/tutorial.md \
    doc/your-model.md \
    doc/examples/bracket.geo \
    doc/examples/bracket.msh \
    doc/examples/bracket.yaml \
    doc/examples/cooling.csv \
    doc/examples/cooling.yaml \
    doc/examples/deconvolution.csv \
    doc/examples/deconvolution.yaml \
    doc/examples/dent.yaml \
    doc/examples/epidemic.yaml \
    doc/examples/integrate.c \
    doc/examples/invert.c \
    doc/examples/laminate.yaml \
    doc/examples/lognormal.yaml \
    doc/examples/own/command.yaml \
    doc/examples/own/decay.py \
    doc/examples/own/plugin.c \
    doc/examples/own/plugin.yaml \
    doc/examples/own/server.py \
    doc/examples/own/umbridge.yaml \
    doc/examples/plate.yaml \
    doc/examples/quench.yaml \
    doc/examples/rates.yaml \
    doc/examples/rod.yaml \
    doc/examples/springs.yaml \
    doc/examples/tomography.yaml \
    doc/examples/wave.yaml \
    doc/figures/cooling.svg \
    doc/figures/deconvolution-db4.svg \
    doc/figures/deconvolution-haar.svg \
    doc/figures/diffusion-limit.svg \
    doc/figures/rates.svg \
    quadrature/sobol/LICENSE \
    tests/bench/README.md

check_PROGRAMS += doc/examples/integrate doc/examples/invert
