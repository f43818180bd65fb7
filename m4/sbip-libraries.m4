# SBIP_NEED_MODULE(NAME): a library that pkg-config knows.
AC_DEFUN([SBIP_NEED_MODULE], [
AC_MSG_CHECKING([for $1])
PKG_CHECK_EXISTS([$1], [
    AC_MSG_RESULT([yes])
    DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $($PKG_CONFIG --cflags $1)"
    DEPENDENCY_LIBS="$DEPENDENCY_LIBS $($PKG_CONFIG --define-variable=GSL_CBLAS_LIB= --libs $1)"
], [AC_MSG_RESULT([no]); sbip_missing="$sbip_missing $1"])])

# SBIP_NEED_LIBRARY(NAME, HEADER, FUNCTION): a library that may lack a .pc file.
AC_DEFUN([SBIP_NEED_LIBRARY], [
sbip_found=no
AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$1], [$3], [sbip_found=yes])])
AS_IF([test $sbip_found = yes], [DEPENDENCY_LIBS="$DEPENDENCY_LIBS -l$1"], [sbip_missing="$sbip_missing $1"])])

# SBIP_LIBRARIES: sets DEPENDENCY_CFLAGS and DEPENDENCY_LIBS, or names all that is missing at once.
# OpenBLAS comes first, so that GSL's calls bind to it and not to gslcblas.
AC_DEFUN([SBIP_LIBRARIES], [
sbip_missing=
SBIP_NEED_MODULE([openblas])
SBIP_NEED_MODULE([lapacke])
SBIP_NEED_MODULE([gsl])
SBIP_NEED_MODULE([mpfr])
SBIP_NEED_MODULE([yaml-0.1])
SBIP_NEED_MODULE([muparser])
SBIP_NEED_MODULE([jansson])
SBIP_NEED_MODULE([libxxhash])
SBIP_NEED_LIBRARY([umfpack], [suitesparse/umfpack.h], [umfpack_dl_symbolic])
SBIP_NEED_LIBRARY([klu], [suitesparse/klu.h], [klu_z_factor])
SBIP_NEED_LIBRARY([cholmod], [suitesparse/cholmod.h], [cholmod_l_start])
SBIP_NEED_LIBRARY([csv], [csv.h], [csv_init])
SBIP_NEED_LIBRARY([unistring], [unistr.h], [u8_strmbtouc])
SBIP_NEED_LIBRARY([dl], [dlfcn.h], [dlopen])
AC_CHECK_FUNCS([_Fork])
AC_CHECK_HEADER([Random123/philox.h], [], [sbip_missing="$sbip_missing Random123"])
AS_IF([test -n "$sbip_missing"], [AC_MSG_ERROR([these libraries are missing:$sbip_missing])])
AC_SUBST([DEPENDENCY_CFLAGS])
AC_SUBST([DEPENDENCY_LIBS])])
