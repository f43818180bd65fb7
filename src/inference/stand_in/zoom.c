/* Interpolates coarsely, finds the posterior under a noise inflated by the interpolant's error, so that no
 * mode is lost to that error, and starts again on that smaller region. */
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "core/batch.h"
#include "inference/routes/route.h"
#include "inference/stand_in/fitting.h"

/* Under a normal prior, polynomials may diverge. That shows in an error of this share of the spread, or in a
 * posterior far out. */
#define DIVERGENT 0.2
/* A new stage has to narrow the residuals' spread by this factor. */
#define NARROWING 2.0
/* In a corner, this many times the mismatch inside the box, for each root of the dimension, shows a layer. */
#define LAYER 32.0

enum { CORNERS = 8, ROUNDS_PER_SEARCH = 10, ROUND_PER_PARAMETER = 6, CAPPED_WEIGHTS = 64 };

/* The spread of the residuals under the last stage's measure, were each marginal narrowed to `std`. */
static double spread(sbip_fitting *f, const double *std) {
    const sbip_smolyak *sum = sbip_fitting_sum(f);
    double square = 0;
    for (size_t t = 1; t < sum->terms.count; t++) {
        double narrowing = 1;
        for (size_t a = 0; std && a < sbip_keys_order(&sum->terms, t); a++) {
            const size_t j = sbip_pair_dimension(sbip_keys_pairs(&sum->terms, t)[a]);
            narrowing *= fmin(1, std[j] / sum->rule[j]->measure.b[1]);
        }
        for (size_t k = 0; k < f->model->residuals; k++)
            square += pow(narrowing * sum->coefficients[t * sum->integrand.outputs + k], 2);
    }
    return sqrt(square);
}

/* The marginals' means and spreads, with the heaviest weights capped so that a few points cannot collapse
 * them, and widened to take in every chart. */
static sbip_status find_marginals(sbip_fitting *f, sbip_error *err) {
    const sbip_pool *pilot = &f->survey.pilot;
    const size_t d = f->model->dimension;
    double *weight = sbip_take(&f->survey.arena, pilot->count, sizeof *weight);
    SBIP_TRY(sbip_arena_check(&f->survey.arena, "the marginals", err));
    memcpy(weight, pilot->log_weight, pilot->count * sizeof *weight);
    const double cap =
        gsl_stats_select(weight, 1, pilot->count, pilot->count - sbip_min(CAPPED_WEIGHTS, pilot->count / 4));
    for (size_t i = 0; i < pilot->count; i++) weight[i] = exp(fmin(pilot->log_weight[i] - cap, 0));
    for (size_t j = 0; j < d; j++) {
        f->mean[j] = gsl_stats_wmean(weight, 1, pilot->u + j, d, pilot->count);
        f->std[j] =
            fmax(gsl_stats_wsd_with_fixed_mean(weight, 1, pilot->u + j, d, pilot->count, f->mean[j]), 1e-7);
        for (size_t c = 0; c < f->survey.proposal.count; c++)
            f->std[j] =
                fmax(f->std[j], fabs(f->survey.proposal.components[c].chart.mean[j] - f->mean[j]) / 3);
    }
    return SBIP_OK;
}

static bool deserves_stage(sbip_fitting *f) {
    if (f->surrogate.count == SBIP_MAX_STAGES ||
        sbip_fitting_room(f) < 2 * sbip_fitting_sum(f)->solved + SBIP_COVER_POINTS)
        return false;
    if (f->mismatch <= f->model->job->settings->tolerance) return false;
    /* In a small box, a stage that reaches everywhere saves few nodes, and extrapolates over most of it. */
    const size_t d = f->model->dimension;
    if (d <= SBIP_MAX_SUBDIVIDED && !f->model->bells &&
        sbip_stage_reach(f->model, gsl_stats_min(f->std, 1, d)) > 1)
        return false;
    const sbip_smolyak *sum = sbip_fitting_sum(f);
    for (size_t j = 0; j < d; j++)
        if (fabs(f->mean[j] - sbip_smolyak_centre(sum, j)) + f->std[j] > 4 * sum->rule[j]->measure.b[1])
            return true;
    return NARROWING * spread(f, f->std) < spread(f, NULL);
}

static sbip_status start_stage(sbip_fitting *f, const double *mean, sbip_error *err) {
    SBIP_TRY(sbip_surrogate_add_stage(&f->surrogate, mean, f->std, err));
    /* Beside the search for kinks, a few idle nodes cost little, and large batches keep many workers busy. */
    if (sbip_is_costly(f->model->cost))
        sbip_surrogate_last(&f->surrogate)->strategy.round =
            sbip_min(sbip_fitting_search(f, SBIP_ROUGH_SHARE) / ROUNDS_PER_SEARCH,
                     ROUND_PER_PARAMETER * f->model->dimension);
    f->audit = (sbip_audit){0};
    f->checkpoint_nodes = 0;
    f->mismatch = 0;
    f->stalled = false;
    SBIP_TRY(sbip_fitting_witness(f, SBIP_COVER_POINTS, err));
    return sbip_fitting_improve(f, 0, err);
}

/* An analytic function can still change within a thin layer, as exp(-k) does for k from 0 to 1,000. By the
 * maximum principle that shows best on the boundary, where there are no nodes. */
static sbip_status look_in_corners(sbip_fitting *f, sbip_error *err) {
    const sbip_target *model = f->model;
    const size_t d = model->dimension, count = sbip_min(sbip_min(2 * d, CORNERS), sbip_fitting_room(f));
    if (f->may_be_rough || sbip_normal_count(model) == d || count == 0) return SBIP_OK;
    sbip_adaptive *stage = sbip_surrogate_last(&f->surrogate);
    sbip_audit corners = {0};
    SBIP_TRY(sbip_audit_reserve(&corners, &stage->sum, count, err));
    /* Opposite corners come in pairs, so every face has its share. */
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < d; j++) {
            const bool is_upper = (i + (i / 2 ? j >> (i / 2 - 1) : 0)) % 2;
            corners.y[i * d + j] = sbip_normal_precision(model, j) > 0 ? 0
                                   : is_upper                          ? SBIP_EDGE
                                                                       : -SBIP_EDGE;
        }
    sbip_findings found;
    SBIP_TRY(sbip_audit_solve(&corners, &stage->sum, count, err));
    SBIP_TRY(sbip_audit_compare(&corners, &stage->expansion, model->job->threads, &found, err));
    f->may_be_rough = stage->drift * found.largest >
                      fmax(LAYER * sqrt((double)d) * f->mismatch, model->job->settings->tolerance);
    return SBIP_OK;
}

sbip_status sbip_zoom(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    SBIP_TRY(start_stage(f, NULL, err));
    bool has_seen_corners = false;
    for (double ceiling = INFINITY; !f->stalled;) {
        /* A smaller region is easier, so a stage that is slow to converge first tries to zoom in. */
        const size_t most = 2 * sbip_fitting_sum(f)->solved + 32 * (f->model->dimension + 8);
        for (;;) {
            const double aim = fmax(SBIP_UNTEMPERED, fmin(SBIP_COARSE * spread(f, NULL), ceiling));
            if (f->mismatch <= aim || f->stalled || sbip_fitting_sum(f)->solved >= most) break;
            SBIP_TRY(sbip_fitting_improve(f, aim / f->mismatch, err));
            sbip_fitting_watch(f, f->mismatch, aim);
        }
        if (!has_seen_corners) SBIP_TRY(look_in_corners(f, err));
        has_seen_corners = true;
        if (f->model->bells && f->mismatch > fmax(SBIP_UNTEMPERED, DIVERGENT * spread(f, NULL))) break;
        const double temperature = fmax(1, f->mismatch / SBIP_UNTEMPERED);
        SBIP_TRY(sbip_fitting_survey(f, temperature, answer, err));
        SBIP_TRY(find_marginals(f, err));
        ceiling = f->mismatch / 8;
        if (deserves_stage(f)) {
            ceiling = INFINITY;
            SBIP_TRY(start_stage(f, f->mean, err));
        } else if (temperature <= 1) {
            f->stalled = false;
            return SBIP_OK;
        }
    }
    return sbip_fail(err, SBIP_NOT_CONVERGED,
                     "the interpolant of the model is still wrong by %.2g times the noise", f->mismatch);
}
