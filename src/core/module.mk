libinternal_la_SOURCES += \
    src/core/allowance.c src/core/allowance.h \
    src/core/arena.c src/core/arena.h \
    src/core/batch.c src/core/batch.h \
    src/core/binned.h \
    src/core/cgroup.c src/core/cgroup.h \
    src/core/clock.h \
    src/core/digest.c src/core/digest.h \
    src/core/names.c src/core/names.h \
    src/core/normal.c src/core/normal.h \
    src/core/numerics.c src/core/numerics.h \
    src/core/parallel.c src/core/parallel.h \
    src/core/print.c src/core/print.h \
    src/core/random.c src/core/random.h \
    src/core/status.c src/core/status.h \
    src/core/suitesparse.c src/core/suitesparse.h \
    src/core/sum.h \
    src/core/utf8.h \
    src/core/vector.h
libinternal_la_LIBADD += -lsuitesparseconfig
