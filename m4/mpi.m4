# SBIP_MPI: finds MPI, unless --without-mpi. MPI_CFLAGS and MPI_LIBS name one that pkg-config does not know.
AC_DEFUN([SBIP_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build no program for mpiexec])], [], [with_mpi=check])
sbip_has_mpi=no
AS_IF([test "$with_mpi" != no],
    [PKG_CHECK_MODULES([MPI], [mpich], [sbip_has_mpi=yes], [PKG_CHECK_MODULES([MPI], [ompi-c], [sbip_has_mpi=yes], [:])])])
AS_IF([test "$with_mpi$sbip_has_mpi" = yesno], [AC_MSG_ERROR([MPI was asked for, and is missing])])
AC_CHECK_PROGS([MPIEXEC], [mpiexec.mpich mpiexec], [mpiexec])
AM_CONDITIONAL([HAS_MPI], [test $sbip_has_mpi = yes])])
