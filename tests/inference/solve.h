/* Runs a problem from YAML text. */
#ifndef SBIP_TESTS_INFERENCE_SOLVE_H
#define SBIP_TESTS_INFERENCE_SOLVE_H

#include <stdio.h>

#include "tests/support.h"

typedef struct {
    sbip_problem *problem;
    sbip_result *result;
    sbip_status status;
    sbip_error error;
} run;

static inline run try_run(const char *yaml, const sbip_model *model, const sbip_control *control) {
    run r = {0};
    sbip_settings *settings = NULL;
    assert_ok(sbip_settings_parse(yaml, &settings, &err));
    assert_ok(sbip_problem_new(settings, model, &r.problem, &err));
    sbip_settings_free(settings);
    r.status = sbip_run(r.problem, control, &r.result, &r.error);
    return r;
}

/* The run must converge, or be of a fixed level. */
__attribute__((format(printf, 1, 2))) static inline run solve(const char *format, ...) {
    char yaml[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(yaml, sizeof yaml, format, arguments);
    va_end(arguments);
    const run r = try_run(yaml, NULL, NULL);
    if (r.status != SBIP_OK) fail_msg("%s\n%s", yaml, r.error.message);
    return r;
}

static inline void finish(run r) {
    sbip_result_free(r.result);
    sbip_problem_free(r.problem);
}

#endif
