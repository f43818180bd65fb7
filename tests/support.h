/* What every test needs: cmocka, and comparisons that fail on NaN. */
#ifndef SBIP_TESTS_SUPPORT_H
#define SBIP_TESTS_SUPPORT_H

#ifndef SBIP_HAVE_CMOCKA
#error "the tests need cmocka: install it, and run configure again"
#endif

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <smolyak-bip/smolyak-bip.h>

#define assert_near(got, want, within)                                                                       \
    do {                                                                                                     \
        const double got_ = (got), want_ = (want), within_ = (within);                                       \
        if (!(fabs(got_ - want_) <= within_))                                                                \
            fail_msg("%s = %.17g is not within %g of %.17g", #got, got_, within_, want_);                    \
    } while (0)

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part)) fail_msg("\"%s\" lacks \"%s\"", text, part);                                \
    } while (0)

/* The call must take `&err`, which this macro declares. */
#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        sbip_error err = {{0}};                                                                              \
        if ((call) != SBIP_OK) fail_msg("%s: %s", #call, err.message);                                       \
    } while (0)

/* As assert_ok, for a call that must fail with `status` and a message that holds `part`. */
#define assert_fails(call, status, part)                                                                     \
    do {                                                                                                     \
        sbip_error err = {{0}};                                                                              \
        assert_int_equal(call, status);                                                                      \
        assert_contains(err.message, part);                                                                  \
    } while (0)

/* Ends a test as skipped in a build without SQLite. */
static inline void need_a_store(void) {
#ifndef SBIP_HAVE_SQLITE
    skip();
#endif
}

/* These starters need a server or a build, which tests/external gives them. */
static inline bool needs_preparation(const char *type) {
    return strcmp(type, "umbridge") == 0 || strcmp(type, "plugin") == 0;
}

#endif
