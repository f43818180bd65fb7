libinternal_la_SOURCES += \
    src/input/formula.c src/input/formula.h \
    problems/formula.c \
    problems/linear.c \
    problems/parameters.c problems/parameters.h \
    problems/registry.c problems/registry.h \
    problems/operator/expansion.c problems/operator/expansion.h \
    problems/operator/width.h
