bin_PROGRAMS += smolyak-bip
smolyak_bip_LDADD = libsmolyak-bip.la -lm
smolyak_bip_SOURCES = \
    src/cli/check.c \
    src/cli/cli.c src/cli/cli.h \
    src/cli/forward.c \
    src/cli/grid.c \
    src/cli/init.c \
    src/cli/list.c \
    src/cli/main.c \
    src/cli/options.c src/cli/options.h \
    src/cli/run.c \
    src/cli/study.c \
    src/cli/watch.c src/cli/watch.h
