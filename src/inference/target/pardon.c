#include "inference/target/pardon.h"

#include <gsl/gsl_cdf.h>
#include <string.h>

#include "core/parallel.h"

/* The prior's mass where a solve may fail. */
#define FAR_MASS 1e-3
/* In deviations of the posterior, along some axis. */
#define CLEARANCE 7.0
/* The chance that the noise leaves so large a misfit. */
#define POOR_FIT 1e-6

typedef struct {
    sbip_pardons *pardons;
    const double *u;
    double *f;
    const size_t *far;
} batch;

static sbip_status record(sbip_pardons *p, const double *u, const char *message, sbip_error *err) {
    const size_t d = p->target->dimension;
    SBIP_RESERVE(&p->arena, p->u, (p->count + 1) * d);
    SBIP_RESERVE(&p->arena, p->causes, p->count + 1);
    const char *cause = sbip_print(&p->arena, "%s", message);
    SBIP_TRY(sbip_arena_check(&p->arena, "the failed solves", err));
    p->causes[p->count] = cause;
    memcpy(p->u + p->count++ * d, u, d * sizeof *u);
    return SBIP_OK;
}

static sbip_status solve_far_point(void *context, size_t task, sbip_error *err) {
    const batch *b = context;
    sbip_pardons *p = b->pardons;
    const size_t width = sbip_target_width(p->target);
    const double *u = b->u + b->far[task] * p->target->dimension;
    double *row = b->f + b->far[task] * width;
    sbip_error cause;
    sbip_status status = p->evaluate(p->user, 1, u, row, &cause);
    if (status != SBIP_FAILED)
        return status == SBIP_OK ? status : sbip_fail(err, status, "%s", cause.message);
    memset(row, 0, width * sizeof *row);
    *row = SBIP_VOID_RESIDUAL;
#pragma omp critical(sbip_record_pardon)
    status = record(p, u, cause.message, err);
    return status;
}

/* Each far point is a batch of its own, so that a failure stops no other solve. */
static sbip_status solve_apart(sbip_pardons *p, size_t count, const double *u, double *f, sbip_arena *arena,
                               sbip_error *err) {
    const size_t d = p->target->dimension, width = sbip_target_width(p->target);
    size_t *order = sbip_take(arena, count, sizeof *order), near = 0;
    SBIP_TRY(sbip_arena_check(arena, "a batch of solves", err));
    for (size_t i = 0, end = count; i < count; i++)
        order[sbip_prior_energy(p->target, u + i * d) < p->least_energy ? near++ : --end] = i;
    if (near == count) return p->evaluate(p->user, count, u, f, err);

    double *points = sbip_take(arena, near * (d + width), sizeof *points);
    SBIP_TRY(sbip_arena_check(arena, "a batch of solves", err));
    double *rows = points + near * d;
    for (size_t k = 0; k < near; k++) memcpy(points + k * d, u + order[k] * d, d * sizeof *u);
    if (near) SBIP_TRY(p->evaluate(p->user, near, points, rows, err));
    for (size_t k = 0; k < near; k++) memcpy(f + order[k] * width, rows + k * width, width * sizeof *f);
    return sbip_parallel(p->target->job->threads, count - near, solve_far_point,
                         &(batch){p, u, f, order + near}, err);
}

static sbip_status evaluate(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    sbip_arena arena = {0};
    const sbip_status status = solve_apart(user, count, u, f, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

void sbip_pardons_attach(sbip_pardons *pardons, sbip_target *target) {
    *pardons =
        (sbip_pardons){.target = target,
                       .evaluate = target->evaluate,
                       .user = target->user,
                       .least_energy = gsl_cdf_chisq_Qinv(FAR_MASS, (double)sbip_normal_count(target)) / 2};
    target->evaluate = evaluate;
    target->user = pardons;
}

static double deviations(const sbip_estimate *estimate, const double *u) {
    double most = 0;
    for (size_t j = 0; j < estimate->dimension; j++)
        most = fmax(most, fabs(u[j] - estimate->mean[j]) / estimate->std[j]);
    return most;
}

sbip_status sbip_pardons_review(const sbip_pardons *pardons, const sbip_estimate *estimate,
                                const double *best_row, sbip_error *err) {
    const sbip_target *target = pardons->target;
    const size_t d = target->dimension;
    const double *nearest = pardons->u;
    for (const double *u = nearest + d; u < pardons->u + pardons->count * d; u += d) {
        const double gain = deviations(estimate, nearest) - deviations(estimate, u);
        /* Ties must not go by the order of the threads. */
        if (gain > 0 || (!(gain < 0) && memcmp(u, nearest, d * sizeof *u) < 0)) nearest = u;
    }
    const bool fits_poorly = best_row && gsl_cdf_chisq_Q(2 * sbip_potential(target, best_row),
                                                         (double)target->residuals) < POOR_FIT;
    if (deviations(estimate, nearest) > CLEARANCE && !fits_poorly) return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED, "%s", pardons->causes[(size_t)(nearest - pardons->u) / d]);
}
