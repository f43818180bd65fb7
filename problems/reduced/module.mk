libinternal_la_SOURCES += \
    problems/reduced/basis.c problems/reduced/basis.h \
    problems/reduced/cholesky.c problems/reduced/cholesky.h \
    problems/reduced/galerkin.c problems/reduced/galerkin.h \
    problems/reduced/projection.c problems/reduced/projection.h \
    problems/reduced/reduction.c problems/reduced/reduction.h \
    problems/reduced/snapshot.c problems/reduced/snapshot.h

check_PROGRAMS += tests/models/test_reduced
