/* Compares the digits of two runs, whatever their solves came from. */
#ifndef SBIP_TESTS_CLI_DIGITS_H
#define SBIP_TESTS_CLI_DIGITS_H

#include <sys/stat.h>
#include <time.h>

#include "tests/cli/program.h"

/* The exponential coefficient has no reduced basis, so a store changes nothing in a run of this. */
static const char PLATE[] = "model:\n"
                            "  {type: diffusion, domain: square, cells: 24, source: 10,\n"
                            "   coefficient: {form: exp, mean: 0, modes: 0.3*sin(j*(x1+2*x2))/j^2},\n"
                            "   observe: {points: [[0.3, 0.5], [0.7, 0.5]]}, qoi: {integrals: [1]}}\n"
                            "parameters: 4\n"
                            "data: [0.62, 0.66]\n"
                            "noise: {std: 0.2}\n"
                            "method: {level: 4}\n";

/* The last result, with the solves that were made and reused counted as one. The caller frees it. */
static inline char *digits(void) {
    json_t *copy = json_deep_copy(last.json), *work = json_object_get(copy, "work");
    json_object_set_new(work, "solves", json_real(number_at("work.solves") + number_at("work.reused")));
    json_object_del(work, "reused");
    char *text = json_dumps(copy, JSON_REAL_PRECISION(17));
    assert_non_null(text);
    json_decref(copy);
    return text;
}

static inline void assert_digits(const char *want) {
    char *got = digits();
    assert_string_equal(got, want);
    free(got);
}

static inline void nap(void) { nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); }

static inline bool has_ended(pid_t child) {
    siginfo_t about = {0};
    assert_int_equal(waitid(P_PID, (id_t)child, &about, WEXITED | WNOHANG | WNOWAIT), 0);
    return about.si_pid != 0;
}

/* Waits until the run has logged some dozens of solves in its store, or has ended. */
static inline void await_solves(pid_t child, const char *log) {
    for (struct stat about; (stat(log, &about) != 0 || about.st_size < 200000) && !has_ended(child);) nap();
}

#endif
