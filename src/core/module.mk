libinternal_la_SOURCES += \
    src/core/arena.c src/core/arena.h \
    src/core/batch.c src/core/batch.h \
    src/core/binned.h \
    src/core/normal.c src/core/normal.h \
    src/core/parallel.c src/core/parallel.h \
    src/core/print.c src/core/print.h \
    src/core/random.c src/core/random.h \
    src/core/status.c src/core/status.h \
    src/core/sum.h \
    src/core/vector.h
