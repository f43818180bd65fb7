# SBIP_VECTORS: function clones for each vector width, and glibc's vector mathematics.
AC_DEFUN([SBIP_VECTORS], [
AC_ARG_ENABLE([clones], [AS_HELP_STRING([--disable-clones],
    [build each kernel for the baseline processor only, as ThreadSanitizer needs])])
AS_IF([test "$enable_clones" != no], [
    AC_MSG_CHECKING([whether $CC clones functions for x86-64-v3 and v4])
    sbip_saved_cflags=$CFLAGS
    CFLAGS="$CFLAGS -Werror"
    AC_LINK_IFELSE([AC_LANG_SOURCE([[
        #ifdef __clang__
        #error "clang 14 makes the resolvers of static functions global, and those of two files then clash"
        #endif
        __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
        static int zero(void) { return 0; }
        int main(void) { return zero(); }]])], [enable_clones=yes], [enable_clones=no])
    CFLAGS=$sbip_saved_cflags
    AC_MSG_RESULT([$enable_clones])])
AS_IF([test "$enable_clones" = yes], [
    AC_DEFINE([SBIP_HAVE_CLONES], [1], [Define if kernels are cloned for each vector width.])
    AC_CHECK_LIB([mvec], [_ZGVdN4v_erfc], [
        AC_DEFINE([SBIP_HAVE_LIBMVEC], [1], [Define if libmvec has exp, log and erfc.])
        DEPENDENCY_LIBS="$DEPENDENCY_LIBS -lmvec"], [], [-lm])])])
