/* The studies. A new one is a file that defines an sbip_study_type, and a row in studies.c. */
#ifndef SBIP_STUDIES_STUDY_H
#define SBIP_STUDIES_STUDY_H

#include "document/document.h"
#include "inference/target/job.h"

/* What a study works with. All that it holds is freed when the study ends. */
typedef struct {
    sbip_job job; /* its evaluator only watches for an interrupt, and adds up the solves */
    sbip_arena arena;
    const sbip_settings *settings;
    sbip_node options; /* the value of `study` */
    const sbip_model *own_model;
    const sbip_problem *problem;
    sbip_document *document;
    size_t variant_count;
    sbip_problem **variants;
    size_t charged;       /* solves that count against method.max_solves */
    sbip_error shortfall; /* empty, or why the study did not reach its accuracy */
} sbip_studio;

typedef struct {
    sbip_entry entry;
    const char *const *keys; /* that it reads under `study`, and then NULL */
    sbip_status (*run)(sbip_studio *studio, sbip_error *err);
} sbip_study_type;

extern const sbip_study_type sbip_convergence_study, sbip_diffusion_limit_study, sbip_mesh_study,
    sbip_small_noise_study, sbip_multilevel_study, sbip_stability_study, sbip_truncation_study;

/* Builds the problem anew after `count` assignments such as "model.cells=8", and checks that it is well
 * posed. With `keeps_data` it shares the first problem's likelihood, so that synthetic data stay as they
 * were. */
sbip_status sbip_vary_problem(sbip_studio *studio, size_t count, const char *const *assignments,
                              bool keeps_data, const sbip_problem **variant, sbip_error *err);

/* Lets a study go on past a step that did not converge, by noting the step's message as its shortfall. An
 * interrupt and any other failure are passed on. `err` must not be NULL. */
sbip_status sbip_bear_shortfall(sbip_studio *studio, sbip_status status, sbip_error *err);

/* Refuses a problem without data. */
sbip_status sbip_require_data(const sbip_studio *studio, sbip_error *err);

/* `study.tolerance`, or else the method's. */
sbip_status sbip_read_study_tolerance(const sbip_studio *studio, double *tolerance, sbip_error *err);

enum { SBIP_MAX_LIST = 64 };

typedef struct {
    size_t count;
    double value[SBIP_MAX_LIST];
} sbip_list;

/* Reads a list under `study` of distinct numbers from `least` to `most`. If it is absent, `list` stays. */
sbip_status sbip_read_list(sbip_studio *studio, const char *key, double least, double most, bool is_whole,
                           sbip_list *list, sbip_error *err);

/* A power law y = factor x^slope. Both are NaN if there are fewer than two points to fit. */
typedef struct {
    double slope, factor;
} sbip_law;

/* A distance or a relative error must stand clear of its own error, and of 1, where it saturates. */
static inline bool sbip_tells_a_rate(double distance, double error) {
    return distance > 2 * error && distance < 0.5;
}

/* Fits in logarithms, to the positive points. With an `error`, y are distances, which must tell a rate. */
sbip_law sbip_fit_law(size_t count, const double *x, const double *y, const double *error);

/* A rate for a legend or a note, or "none". */
const char *sbip_say_rate(sbip_document *document, double rate);

#endif
