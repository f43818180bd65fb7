libinternal_la_SOURCES += \
    src/evaluate/cluster.c src/evaluate/cluster.h \
    src/evaluate/evaluator.c src/evaluate/evaluator.h \
    src/evaluate/memory.c src/evaluate/memory.h \
    src/evaluate/messages.c src/evaluate/messages.h \
    src/evaluate/store.h

if HAS_SQLITE
libinternal_la_SOURCES += src/evaluate/store.c
else
libinternal_la_SOURCES += src/evaluate/store_absent.c
endif
