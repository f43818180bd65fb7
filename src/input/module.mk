libinternal_la_SOURCES += \
    src/input/assignment.c \
    src/input/calculator.c \
    src/input/cells.c src/input/cells.h \
    src/input/file.c src/input/file.h \
    src/input/formula.c src/input/formula.h \
    src/input/gmsh.c src/input/gmsh.h \
    src/input/headings.c src/input/headings.h \
    src/input/inputs.c src/input/inputs.h \
    src/input/labels.c src/input/labels.h \
    src/input/lookalike.c src/input/lookalike.h \
    src/input/market.c src/input/market.h \
    src/input/marks.c src/input/marks.h \
    src/input/matrix.c src/input/matrix.h \
    src/input/memo.h \
    src/input/node.c src/input/node.h \
    src/input/number.c src/input/number.h \
    src/input/piece.h \
    src/input/scanner.c src/input/scanner.h \
    src/input/settings.c \
    src/input/storage.c src/input/storage.h \
    src/input/strays.c src/input/strays.h \
    src/input/sums.c src/input/sums.h \
    src/input/table.c src/input/table.h \
    src/input/tree.c src/input/tree.h \
    src/input/writer.c src/input/writer.h \
    src/input/yaml.c
