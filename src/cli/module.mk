noinst_LTLIBRARIES += libcli.la
libcli_la_SOURCES = \
    src/cli/check.c \
    src/cli/cli.c src/cli/cli.h \
    src/cli/forward.c \
    src/cli/grid.c \
    src/cli/init.c \
    src/cli/list.c \
    src/cli/main.c \
    src/cli/options.c src/cli/options.h \
    src/cli/ranks.h \
    src/cli/restart.c src/cli/restart.h \
    src/cli/run.c \
    src/cli/study.c \
    src/cli/watch.c src/cli/watch.h

bin_PROGRAMS += smolyak-bip
smolyak_bip_SOURCES = src/cli/ranks_absent.c
smolyak_bip_LDADD = libcli.la libsmolyak-bip.la -lm
# The installed program then needs no ldconfig, and its prefix may be moved.
smolyak_bip_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../lib'

if HAS_MPI
bin_PROGRAMS += smolyak-bip-mpi
smolyak_bip_mpi_SOURCES = src/cli/ranks_mpi.c
smolyak_bip_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
smolyak_bip_mpi_LDADD = $(smolyak_bip_LDADD) $(MPI_LIBS)
smolyak_bip_mpi_LDFLAGS = $(smolyak_bip_LDFLAGS)
endif
