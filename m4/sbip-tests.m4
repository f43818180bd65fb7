# SBIP_TEST_TOOLS: what only `make check` needs.
AC_DEFUN([SBIP_TEST_TOOLS], [
PKG_CHECK_MODULES([CMOCKA], [cmocka], [AC_DEFINE([SBIP_HAVE_CMOCKA], [1], [Define if the tests can be built.])],
    [AC_MSG_WARN([make check needs cmocka])])
AC_CHECK_PROGS([MPIEXEC], [mpiexec.mpich mpiexec], [mpiexec])
# The first python3 on the PATH is often not the system's, and lacks its modules.
AC_ARG_VAR([TEST_PYTHON], [a Python with jsonschema and yaml, for the tests])
AC_MSG_CHECKING([for a python3 with jsonschema and yaml])
AC_PATH_PROGS_FEATURE_CHECK([TEST_PYTHON], [python3],
    ["$ac_path_TEST_PYTHON" -c 'import jsonschema, yaml' 2>/dev/null &&
        ac_cv_path_TEST_PYTHON=$ac_path_TEST_PYTHON ac_path_TEST_PYTHON_found=:], [:])
AC_MSG_RESULT([${ac_cv_path_TEST_PYTHON:-none; make check needs one}])
TEST_PYTHON=${ac_cv_path_TEST_PYTHON:-python3}])
