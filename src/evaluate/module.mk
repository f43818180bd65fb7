libinternal_la_SOURCES += \
    src/evaluate/evaluator.c src/evaluate/evaluator.h \
    src/evaluate/memory.c src/evaluate/memory.h
