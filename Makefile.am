ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -DTEST_SOURCES='"$(abs_top_srcdir)/tests"' -include config.h -I$(srcdir)/include -I$(srcdir)/src -I$(srcdir) $(DEPENDENCY_CFLAGS)
# Nothing reads errno or the floating-point flags after arithmetic; saying so lets loops vectorise.
# clang would warn of each `omp simd` loop that it leaves scalar.
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wno-pass-failed -fno-math-errno -fno-trapping-math -fvisibility=hidden \
    -pthread $(OPENMP_CFLAGS)

# The tests link the internal archive. The installed library is the same code with only the public API visible.
noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES =
libinternal_la_LIBADD = $(DEPENDENCY_LIBS)

lib_LTLIBRARIES = libsmolyak-bip.la
libsmolyak_bip_la_SOURCES =
libsmolyak_bip_la_LIBADD = libinternal.la
# OpenMP's named locks ignore -fvisibility, so the pattern hides them.
libsmolyak_bip_la_LDFLAGS = -version-info 0:0:0 -no-undefined -export-symbols-regex '^sbip_'

pkgconfig_DATA = smolyak-bip.pc
pkginclude_HEADERS = \
    include/smolyak-bip/cluster.h \
    include/smolyak-bip/model.h \
    include/smolyak-bip/problem.h \
    include/smolyak-bip/quadrature.h \
    include/smolyak-bip/report.h \
    include/smolyak-bip/settings.h \
    include/smolyak-bip/smolyak-bip.h \
    include/smolyak-bip/status.h \
    include/smolyak-bip/study.h

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = quickstart tests/scratch.h
TESTS = $(dist_check_SCRIPTS) $(check_PROGRAMS)
LDADD = libinternal.la $(CMOCKA_LIBS)

include src/core/module.mk
include quadrature/module.mk
include src/input/module.mk
include problems/module.mk
include src/evaluate/module.mk
include src/problem/module.mk
include src/inference/module.mk
include src/document/module.mk
include src/studies/module.mk
include src/report/module.mk
include src/cli/module.mk
include share/module.mk
include tests/module.mk
include doc/module.mk
