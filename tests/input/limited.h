/* Runs the real program under limits that the shell's ulimit sets. */
#ifndef SBIP_TESTS_INPUT_LIMITED_H
#define SBIP_TESTS_INPUT_LIMITED_H

#include "tests/cli/program.h"

/* `limit` is a literal such as "-v 300000". The limit on processor time ends a run that spins. */
#define LIMITED(limit, ...)                                                                                  \
    ((const char *const[]){"/bin/sh", "-c", ("ulimit -t 60 && ulimit " limit " && exec \"$0\" \"$@\""),      \
                           program, __VA_ARGS__, NULL})

#define assert_exits_under(limit, status, ...) expect_exit(start(LIMITED(limit, __VA_ARGS__), -1, -1), status)

#endif
