/* A built-in model made from YAML text, with one workspace open. */
#ifndef SBIP_TESTS_MODELS_FIXTURE_H
#define SBIP_TESTS_MODELS_FIXTURE_H

#include <stdio.h>

#include "core/random.h"
#include "problems/registry.h"
#include "tests/support.h"

typedef struct {
    sbip_arena arena;
    sbip_parameters box;
    sbip_model model;
    void *workspace;
    size_t outputs;
} fixture;

static inline double *take_doubles(sbip_arena *arena, size_t count) {
    double *values = sbip_take(arena, count, sizeof *values);
    assert_non_null(values);
    return values;
}

static inline double draw(sbip_random *random, double lower, double upper) {
    return lower + (upper - lower) * sbip_random_uniform(random);
}

/* `keys` is the inside of the model's map. All parameters have the same range. */
static inline sbip_status try_model_under(fixture *f, const char *keys, size_t parameters, double lower,
                                          double upper, const bool *is_normal, sbip_error *err) {
    *f = (fixture){0};
    const char **names = sbip_take(&f->arena, parameters, sizeof *names);
    double *ends = take_doubles(&f->arena, 2 * parameters);
    for (size_t j = 0; j < parameters; j++) {
        names[j] = sbip_print(&f->arena, "y%zu", j + 1);
        ends[j] = lower;
        ends[parameters + j] = upper;
    }
    f->box = (sbip_parameters){parameters, names, ends, ends + parameters, is_normal};
    sbip_settings *settings = NULL;
    sbip_status status = sbip_settings_parse(sbip_print(&f->arena, "model: {%s}", keys), &settings, err);
    if (status == SBIP_OK)
        status =
            sbip_model_read(sbip_node_get(sbip_settings_root(settings), "model"), &f->box, &f->model, err);
    sbip_settings_free(settings);
    if (status != SBIP_OK) {
        sbip_arena_free(&f->arena);
        return status;
    }
    f->outputs = f->model.observations + f->model.qois;
    return f->model.open(f->model.state, &f->workspace, err);
}

static inline sbip_status try_model(fixture *f, const char *keys, size_t parameters, double lower,
                                    double upper, sbip_error *err) {
    return try_model_under(f, keys, parameters, lower, upper, NULL, err);
}

static inline fixture open_model_on(const char *keys, size_t parameters, double lower, double upper) {
    fixture f;
    assert_ok(try_model(&f, keys, parameters, lower, upper, &err));
    return f;
}

static inline fixture open_model(const char *keys, size_t parameters) {
    return open_model_on(keys, parameters, -1, 1);
}

static inline void close_model(fixture *f) {
    f->model.close(f->workspace);
    f->model.destroy(f->model.state);
    sbip_arena_free(&f->arena);
}

static inline void assert_refused(const char *keys, size_t parameters, const char *part) {
    fixture f;
    assert_fails(try_model(&f, keys, parameters, -1, 1, &err), SBIP_BAD_INPUT, part);
}

/* The outputs live as long as the fixture. */
static inline const double *solve_at(fixture *f, const double *y) {
    double *outputs = take_doubles(&f->arena, f->outputs);
    assert_ok(f->model.solve(f->workspace, 1, y, outputs, &err));
    return outputs;
}

static inline sbip_posedness check_model(const fixture *f) {
    sbip_posedness posedness;
    assert_ok(f->model.check(f->model.state, &posedness, &err));
    return posedness;
}

/* Text that grows. */
typedef struct {
    sbip_arena arena;
    char *chars;
    size_t length;
} text;

__attribute__((format(printf, 2, 3))) static inline void append(text *t, const char *format, ...) {
    enum { LONGEST = 1024 };
    SBIP_RESERVE(&t->arena, t->chars, t->length + LONGEST);
    va_list arguments;
    va_start(arguments, format);
    const int added = vsnprintf(t->chars + t->length, LONGEST, format, arguments);
    va_end(arguments);
    assert_in_range(added, 0, LONGEST - 1);
    t->length += (size_t)added;
}

static inline void append_matrix(text *t, size_t n, const double *matrix) {
    for (size_t i = 0; i < n * n; i++) append(t, "%s%.17g", i == 0 ? "[[" : i % n ? ", " : "], [", matrix[i]);
    append(t, "]]");
}

/* The keys of a linear system whose mean and modes follow each other in `matrices`, with b_i = i + 1. */
static inline void append_system(text *t, size_t n, size_t terms, const double *matrices) {
    append(t, "type: linear-system, mean: ");
    for (size_t j = 0; j <= terms; j++) {
        append_matrix(t, n, matrices + j * n * n);
        append(t, "%s", j == 0 ? ", modes: [" : j < terms ? ", " : "], rhs: [1");
    }
    for (size_t i = 1; i < n; i++) append(t, ", %zu", i + 1);
    append(t, "]");
}

#endif
