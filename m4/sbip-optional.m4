# SBIP_OPTIONAL(NAME, VARIABLE, MODULES, WHAT IS LOST): a library that is used if pkg-config knows one of the
# modules, or if VARIABLE_CFLAGS and VARIABLE_LIBS name it. Sets those, HAS_VARIABLE and SBIP_HAVE_VARIABLE.
AC_DEFUN([SBIP_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $4])])
sbip_found=no
m4_foreach_w([sbip_module], [$3], [
    AS_IF([test "$with_$1" != no && test $sbip_found = no],
        [PKG_CHECK_MODULES([$2], sbip_module, [sbip_found=yes], [:])])])
AS_IF([test "$with_$1$sbip_found" = yesno], [AC_MSG_ERROR([--with-$1 was given, and that library is missing])])
AS_IF([test $sbip_found = yes], [AC_DEFINE([SBIP_HAVE_$2], [1], [Define if the build has $1.])],
    [ABSENT_LIBRARIES="$ABSENT_LIBRARIES $1"])
AM_CONDITIONAL([HAS_$2], [test $sbip_found = yes])])

# SBIP_OPTIONAL_LIBRARIES: lists in ABSENT_LIBRARIES those that the build goes without.
AC_DEFUN([SBIP_OPTIONAL_LIBRARIES], [
AC_SUBST([ABSENT_LIBRARIES], [""])
SBIP_OPTIONAL([libcurl], [LIBCURL], [libcurl], [the umbridge model])
SBIP_OPTIONAL([sqlite], [SQLITE], [sqlite3], [--store])
SBIP_OPTIONAL([mpi], [MPI], [mpich ompi-c], [the program for mpiexec])
# libcurl is loaded at its first use, and only one program links MPI.
DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $LIBCURL_CFLAGS $SQLITE_CFLAGS"
DEPENDENCY_LIBS="$DEPENDENCY_LIBS $SQLITE_LIBS"])
