AC_PREREQ([2.69])
AC_INIT([smolyak-bip], [0.1.0])
AC_CONFIG_SRCDIR([include/smolyak-bip/smolyak-bip.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g}"
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
AS_CASE(["$prefix$exec_prefix$libdir"], [*' '*], [AC_MSG_ERROR(
    [libtool cannot install a library under a path with a space; install elsewhere, and then move that folder])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([the compiler lacks OpenMP])])
SBIP_LIBRARIES
SBIP_OPTIONAL_LIBRARIES
SBIP_VECTORS
SBIP_TEST_TOOLS

AC_CONFIG_FILES([Makefile smolyak-bip.pc])
AC_OUTPUT
AS_IF([test -n "$ABSENT_LIBRARIES"], [AC_MSG_NOTICE([building without:$ABSENT_LIBRARIES])])
