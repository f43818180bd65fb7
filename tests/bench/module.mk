EXTRA_PROGRAMS += tests/bench/bench
tests_bench_bench_SOURCES = \
    tests/bench/adaptive.c \
    tests/bench/arrival.c \
    tests/bench/arrival.h \
    tests/bench/bench.h \
    tests/bench/besov.c \
    tests/bench/command.c \
    tests/bench/cookies.c \
    tests/bench/dense_rto.c \
    tests/bench/dense_rto.h \
    tests/bench/evaluate.c \
    tests/bench/grids.c \
    tests/bench/main.c \
    tests/bench/measure.c \
    tests/bench/measure.h \
    tests/bench/ode.c \
    tests/bench/peer.c \
    tests/bench/peer.h \
    tests/bench/posteriors.c \
    tests/bench/problem_run.c \
    tests/bench/problem_run.h \
    tests/bench/python.c \
    tests/bench/python.h \
    tests/bench/reciprocal.c \
    tests/bench/reciprocal.h \
    tests/bench/rte.c \
    tests/bench/rte_direct.c \
    tests/bench/rte_direct.h \
    tests/bench/sizes.c \
    tests/bench/sleeper.h \
    tests/bench/store.c \
    tests/bench/strategies.c \
    tests/bench/strategies.h \
    tests/bench/studies.c \
    tests/bench/table.c \
    tests/bench/table.h \
    tests/bench/threads.c \
    tests/bench/workers.c
# A baseline's effective samples are counted as ours are. Flags of their own keep these objects apart.
tests_bench_bench_SOURCES += src/core/normal.c src/inference/chains/mixing.c
tests_bench_bench_CFLAGS = $(AM_CFLAGS)
tests_bench_bench_LDADD = libsmolyak-bip.la $(DEPENDENCY_LIBS) -ldl

EXTRA_PROGRAMS += tests/bench/sleeper
tests_bench_sleeper_LDADD = $(DEPENDENCY_LIBS)

if HAS_MPI
BENCH_LAUNCHER = -m '$(MPIEXEC)'
endif

EXTRA_DIST += \
    tests/bench/README.md \
    tests/bench/cookies_superlu.py \
    tests/bench/ode_scipy.py \
    tests/bench/problems/cookies.yaml \
    tests/bench/problems/plate.yaml \
    tests/bench/problems/ring.yaml \
    tests/bench/problems/rod-noise-0.001.yaml \
    tests/bench/problems/rod-noise-0.01.yaml \
    tests/bench/problems/rod-noise-0.1.yaml \
    tests/bench/problems/tomography.yaml \
    tests/bench/rod_dynesty.py

.PHONY: bench
bench: all
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) tests/bench/bench$(EXEEXT) tests/bench/sleeper$(EXEEXT)
	$(AM_V_at)scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && cd "$$scratch" && \
	    OPENBLAS_NUM_THREADS=1 '$(abs_builddir)/tests/bench/bench$(EXEEXT)' -f '$(abs_srcdir)/tests/bench' \
	    -s '$(abs_builddir)/tests/bench/sleeper$(EXEEXT)' $(BENCH_LAUNCHER) \
	    -x '$(abs_builddir)/.libs/smolyak-bip$(EXEEXT)' -t '$(TASMANIAN)' -p "$${PYTHON:-python3}" $(BENCH)
