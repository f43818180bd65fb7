libinternal_la_SOURCES += \
    src/evaluate/evaluator.c src/evaluate/evaluator.h
