dist_doc_DATA = \
    README.md \
    doc/architecture.md \
    doc/benchmarks.md \
    doc/besov.md \
    doc/c-api.md \
    doc/commands.md \
    doc/methods.md \
    doc/models.md \
    doc/operators.md \
    doc/problem-file.md \
    doc/reliability.md \
    doc/store-and-clusters.md \
    doc/studies.md \
    doc/tomography.md \
    doc/tutorial.md \
    doc/your-model.md

figuresdir = $(docdir)/figures
dist_figures_DATA = doc/figures/deconvolution-db4.svg doc/figures/deconvolution-haar.svg \
    doc/figures/diffusion-limit.svg doc/figures/rates.svg

examplesdir = $(docdir)/examples
dist_examples_DATA = \
    doc/examples/bracket.geo \
    doc/examples/bracket.msh \
    doc/examples/bracket.yaml \
    doc/examples/cooling.csv \
    doc/examples/cooling.yaml \
    doc/examples/deconvolution.csv \
    doc/examples/deconvolution.yaml \
    doc/examples/dent.yaml \
    doc/examples/epidemic.yaml \
    doc/examples/invert.c \
    doc/examples/integrate.c \
    doc/examples/laminate.yaml \
    doc/examples/lognormal.yaml \
    doc/examples/plate.yaml \
    doc/examples/quench.yaml \
    doc/examples/rates.yaml \
    doc/examples/rod.yaml \
    doc/examples/springs.yaml \
    doc/examples/tomography.yaml \
    doc/examples/wave.yaml

ownexamplesdir = $(examplesdir)/own
dist_ownexamples_DATA = \
    doc/examples/own/command.yaml \
    doc/examples/own/decay.py \
    doc/examples/own/plugin.c \
    doc/examples/own/plugin.yaml \
    doc/examples/own/server.py \
    doc/examples/own/umbridge.yaml

check_PROGRAMS += doc/examples/integrate doc/examples/invert
