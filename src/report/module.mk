libinternal_la_SOURCES += \
    src/report/checks.c \
    src/report/digits.c src/report/digits.h \
    src/report/grid.c \
    src/report/json.c src/report/json.h \
    src/report/output.c src/report/output.h \
    src/report/plain.c \
    src/report/registries.c \
    src/report/result.c \
    src/report/result_json.c src/report/result_json.h \
    src/report/solution.c \
    src/report/text.c src/report/text.h
