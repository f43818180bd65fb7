libinternal_la_SOURCES += \
    src/report/checks.c \
    src/report/digits.c src/report/digits.h \
    src/report/document/csv.c \
    src/report/document/draft.c src/report/document/draft.h \
    src/report/document/draw.c src/report/document/draw.h \
    src/report/document/facts_json.c src/report/document/facts_json.h \
    src/report/document/formats.h \
    src/report/document/gnuplot.c \
    src/report/document/html.c \
    src/report/document/ledger.c src/report/document/ledger.h \
    src/report/document/save.c \
    src/report/document/summary.c \
    src/report/document/vtk.c \
    src/report/grid.c \
    src/report/json.c src/report/json.h \
    src/report/output.c src/report/output.h \
    src/report/plain.c \
    src/report/registries.c \
    src/report/result.c \
    src/report/result_json.c src/report/result_json.h \
    src/report/solution.c \
    src/report/text.c src/report/text.h
