/* A coarse interpolant shows where the posteriors lie, under a noise that is inflated by its error so that no
 * mode is lost. The next stage starts again on that region. */
#include "studies/focus.h"

#include <cblas.h>
#include <float.h>
#include <gsl/gsl_statistics_double.h>

#include "inference/stand_in/posterior_audit.h"
#include "studies/basis.h"
#include "studies/frozen.h"
#include "studies/pair.h"

/* A new stage has to narrow some parameter by this factor. */
#define NARROWING 2.0
/* A member whose potential differs from the first's by a deviation below this lies in the first's region. */
#define NEARBY 0.5
#define LEAST_SPREAD 1e-7
/* Interpolation magnifies the rounding errors of its nodes by up to this factor. */
#define MAGNIFICATION 8.0

/* A mend grows the grid by at most GROWTH, and should leave no more than this share of its error. */
#define LEAST_GAIN 0.7

enum { POINTS = 512, GROWTH = 4 };

typedef struct {
    sbip_family *family;
    sbip_arena arena;
    double *u, *volumes; /* points of one posterior */
    double *low, *high;  /* the hull of each member's means, give or take a deviation */
} region;

static sbip_status take_in(region *r, size_t k, sbip_error *err) {
    const sbip_member *member = &r->family->members[k];
    sbip_pair_target alone;
    sbip_pair_init(&alone, SBIP_ALONE, member->target, NULL, 0);
    sbip_survey survey;
    sbip_status status = sbip_survey_init(&survey, &alone.target, err);
    if (status == SBIP_OK) status = sbip_survey_fit(&survey, err);
    if (status == SBIP_OK) status = sbip_draw_posterior_points(&survey, 1, POINTS, r->u, r->volumes, err);
    sbip_survey_free(&survey);
    SBIP_TRY(status);
    const size_t d = alone.target.dimension;
    for (size_t j = 0; j < (k ? sbip_member_dimension(member) : d); j++) {
        const double mean = gsl_stats_mean(r->u + j, d, POINTS),
                     std = fmax(gsl_stats_sd_m(r->u + j, d, POINTS, mean), LEAST_SPREAD);
        r->low[j] = k ? fmin(r->low[j], mean - std) : mean - std;
        r->high[j] = k ? fmax(r->high[j], mean + std) : mean + std;
    }
    return SBIP_OK;
}

static sbip_status find_region(region *r, sbip_error *err) {
    const sbip_member *members = r->family->members;
    bool is_nearby[SBIP_MAX_LIST + 1] = {false};
    SBIP_TRY(take_in(r, 0, err));
    for (size_t k = 1; k < r->family->count; k++) {
        double gaps[POINTS];
        SBIP_TRY(sbip_find_gaps(members->target, members[k].target, POINTS, r->u, gaps, NULL, err));
        is_nearby[k] = gsl_stats_sd(gaps, 1, POINTS) < NEARBY;
    }
    for (size_t k = 1; k < r->family->count; k++)
        if (!is_nearby[k]) SBIP_TRY(take_in(r, k, err));
    return SBIP_OK;
}

static sbip_status zoom_in(region *r, bool *has_zoomed, sbip_error *err) {
    sbip_family *f = r->family;
    const sbip_smolyak *sum = &sbip_family_grid(f)->sum;
    double *mean = r->low, *std = r->high;
    *has_zoomed = false;
    SBIP_TRY(find_region(r, err));
    for (size_t j = 0; j < f->stack.dimension; j++) {
        std[j] = (r->high[j] - r->low[j]) / 2;
        mean[j] = r->low[j] + std[j];
        *has_zoomed |= NARROWING * std[j] < sum->rule[j]->measure.b[1];
    }
    return *has_zoomed ? sbip_family_add_stage(f, mean, std, err) : SBIP_OK;
}

static sbip_status narrow(region *r, double accuracy, sbip_error *err) {
    sbip_family *f = r->family;
    for (double aim = DBL_MAX; f->surrogate.count < SBIP_MAX_STAGES;) {
        bool grew, has_zoomed;
        SBIP_TRY(sbip_family_refine(f, aim, SIZE_MAX, &grew, err));
        const sbip_adaptive *grid = sbip_family_grid(f);
        const double error = sbip_family_error(f), temperature = fmax(1, error / SBIP_UNTEMPERED);
        if (error <= accuracy || error > aim || sbip_family_room(f) < 2 * grid->sum.evaluations) break;
        aim = fmax(SBIP_UNTEMPERED, SBIP_COARSE * cblas_dnrm2((int)f->stack.residuals, grid->rms, 1));
        if (error > aim) continue;
        if (temperature > 1) SBIP_TRY(sbip_family_freeze(f, temperature, err));
        const sbip_status status = zoom_in(r, &has_zoomed, err);
        if (status == SBIP_NOT_CONVERGED) return sbip_evaluator_poll(&f->studio->job.evaluator, err);
        SBIP_TRY(status);
        if (temperature <= 1) break;
        aim = has_zoomed ? DBL_MAX : fmax(SBIP_UNTEMPERED, error / 8);
    }
    return SBIP_OK;
}

/* One solve of each model shows how rough the differences are. */
static sbip_status gauge_rounding(sbip_family *f, sbip_arena *arena, sbip_error *err) {
    double first = 0;
    for (sbip_member *member = f->members; f->models > 1 && member < f->members + f->count; member++) {
        const sbip_problem *problem = member->exact.problem;
        const size_t width = problem->model.observations + problem->model.qois;
        if (!problem->model.gauge_rounding) continue;
        double *moves = sbip_take(arena, 2 * width, sizeof *moves);
        SBIP_TRY(sbip_arena_check(arena, "the rounding error", err));
        SBIP_TRY(sbip_evaluate_rounding(member->exact.evaluator, problem->prior.centre, moves + width, moves,
                                        err));
        sbip_likelihood_whiten(&problem->likelihood, 1, moves);
        const double own = cblas_dnrm2((int)f->stack.residuals, moves, 1);
        if (member == f->members) first = own;
        member->rounding = MAGNIFICATION * hypot(first, own);
    }
    return SBIP_OK;
}

sbip_status sbip_family_focus(sbip_family *family, double accuracy, sbip_error *err) {
    region r = {.family = family};
    const size_t d = family->stack.dimension;
    family->keeps_data = true;
    SBIP_TAKE(&r.arena, r.u, POINTS * d);
    SBIP_TAKE(&r.arena, r.volumes, POINTS);
    SBIP_TAKE(&r.arena, r.low, d);
    SBIP_TAKE(&r.arena, r.high, d);
    sbip_status status = sbip_arena_check(&r.arena, "the study", err);
    const bool has_region = family->is_interpolated && family->stack.residuals;
    if (status == SBIP_OK && has_region) status = gauge_rounding(family, &r.arena, err);
    if (status == SBIP_OK && has_region) status = sbip_family_reduce(family, accuracy, err);
    if (status == SBIP_OK && has_region) status = narrow(&r, accuracy, err);
    sbip_arena_free(&r.arena);
    bool grew;
    return status == SBIP_OK ? sbip_family_refine(family, accuracy, SIZE_MAX, &grew, err) : status;
}

sbip_status sbip_family_mend(sbip_family *family, double excess, double before, bool *gained,
                             sbip_error *err) {
    const double error = sbip_family_error(family), fall = fmax(0.5 / excess, 0.01);
    if (sbip_family_outgrows_basis(family, fall * error)) {
        *gained = true;
        return sbip_family_focus(family, fall * error, err);
    }
    if (family->surrogate.count > 1 && excess > sqrt(LEAST_GAIN) * before) {
        sbip_surrogate_drop_stages(&family->surrogate, 1);
        return sbip_family_refine(family, error, SIZE_MAX, gained, err);
    }
    for (sbip_member *member = family->members; member < family->members + family->count; member++)
        if (member->is_sharp) member->slack /= fall;
    SBIP_TRY(sbip_family_refine(family, fall * error, GROWTH * sbip_family_grid(family)->sum.evaluations,
                                gained, err));
    *gained &= sbip_family_error(family) <= LEAST_GAIN * error;
    return SBIP_OK;
}
