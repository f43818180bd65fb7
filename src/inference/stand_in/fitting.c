#include "inference/stand_in/fitting.h"

#include <gsl/gsl_cdf.h>

#include "inference/target/tails.h"

/* The limits of a search. */
#define POINTS_PER_TOLERANCE 4.0
#define MOST_SEARCHING 16384.0
/* A mismatch of this many forecasts shows a missing term. An analytic model's terms nearly always follow from
 * those before, so a search for one, which goes a solve at a time, waits until it is plainly needed. */
#define SURPRISE 2.0
#define ANALYTIC_SURPRISE 8.0
#define GROWTH 1.4
/* Slower than this, the error falls too slowly for the model to be smooth. */
#define SMOOTH_RATE 0.35
/* The share of the budget for scouts, if a model that may be rough fits the data poorly. */
#define MISFIT_SHARE 0.4

enum {
    MOST_NODES = 200000,
    LEAST_SCOUTS = 32,
    TAIL_SCOUTS = 64,
    MOST_CHEAP_SCOUTS = 16384,
    SPARE_PER_SCOUT = 8
};

size_t sbip_fitting_search(const sbip_fitting *f, double share) {
    const double tolerance = f->model->job->settings->tolerance;
    const double most =
        fmin(fmax(POINTS_PER_TOLERANCE / tolerance, (double)sbip_target_spare(f->model)), MOST_SEARCHING);
    return f->may_be_rough ? (size_t)fmin(share * (double)sbip_fitting_room(f), most) : 0;
}

sbip_status sbip_fitting_witness(sbip_fitting *f, size_t count, sbip_error *err) {
    sbip_adaptive *stage = sbip_surrogate_last(&f->surrogate);
    sbip_audit *audit = &f->audit;
    SBIP_RESERVE(&stage->sum.arena, audit->volume, audit->count + count);
    SBIP_TRY(sbip_audit_reserve(audit, &stage->sum, count, err));
    double *u = audit->y + audit->count * f->model->dimension, *volume = audit->volume + audit->count;
    if (f->survey.target) {
        SBIP_TRY(sbip_draw_posterior_points(&f->survey, ++f->batches, count, u, volume, err));
        for (size_t i = 0; i < count * f->model->dimension; i++)
            if (sbip_normal_precision(f->model, i % f->model->dimension) * u[i] * u[i] >
                SBIP_FAR_OUT * SBIP_FAR_OUT)
                return sbip_fail(
                    err, SBIP_NOT_CONVERGED,
                    "the interpolant fits the data far out in the prior, where it is not to be trusted");
    } else {
        sbip_prior_rows(f->model, &stage->sobol, sbip_stream(SBIP_AUDITS, 0), audit->count, count, u);
        for (size_t i = 0; i < count; i++) volume[i] = 1;
    }
    return sbip_audit_solve(audit, &stage->sum, count, err);
}

sbip_status sbip_fitting_compare(sbip_fitting *f, sbip_error *err) {
    const sbip_adaptive *stage = sbip_surrogate_last(&f->surrogate);
    sbip_findings found;
    SBIP_TRY(sbip_audit_compare(&f->audit, &stage->expansion, f->model->job->threads, &found, err));
    f->mismatch = stage->drift * found.rms;
    return SBIP_OK;
}

void sbip_fitting_watch(sbip_fitting *f, double error, double aim) {
    const double nodes = (double)sbip_fitting_sum(f)->solved, unused = (double)sbip_fitting_room(f);
    if (nodes >= MOST_NODES || (sbip_surrogate_cost(&f->surrogate) > 4 * f->model->cost && unused > 5e6))
        f->stalled = true;
    if (nodes < 8 * (double)(f->model->dimension + 8) || nodes < 4 * f->checkpoint_nodes) return;
    if (f->checkpoint_nodes > 0) {
        const double rate = log(f->checkpoint_error / error) / log(nodes / f->checkpoint_nodes);
        f->stalled |= !(rate > SMOOTH_RATE) ||
                      nodes * pow(error / aim, 1 / (rate + 0.5)) > 2 * fmin(nodes + unused, MOST_NODES);
    }
    f->checkpoint_nodes = nodes;
    f->checkpoint_error = error;
}

sbip_status sbip_fitting_improve(sbip_fitting *f, double fall, sbip_error *err) {
    sbip_adaptive *stage = sbip_surrogate_last(&f->surrogate);
    const size_t before = stage->sum.solved;
    f->lost_patience = f->is_finding && before > f->patience;
    if (f->lost_patience)
        return sbip_fail(err, SBIP_NOT_CONVERGED, "%zu nodes do not interpolate the model over the prior",
                         before);
    sbip_job_report(f->model->job, "interpolating the model", INFINITY);
    if (f->mismatch > (f->model->is_analytic ? ANALYTIC_SURPRISE : SURPRISE) * stage->error)
        SBIP_TRY(sbip_audit_repair(&f->audit, &stage->sum, &stage->expansion, stage->error / stage->drift,
                                   sbip_fitting_room(f), err));
    const size_t growth = (size_t)((GROWTH - 1) * (double)before) + f->model->dimension + 1;
    const size_t more = sbip_min(sbip_fitting_room(f), sbip_max(growth, stage->strategy.round));
    SBIP_TRY(sbip_adaptive_grow(stage, before ? fmin(fall, 0.8) * stage->error : 0,
                                stage->sum.evaluations + more, err));
    f->stalled |= stage->sum.solved == before || isinf(stage->error);
    return stage->sum.solved ? sbip_fitting_compare(f, err) : SBIP_OK;
}

sbip_status sbip_fitting_survey(sbip_fitting *f, double temperature, sbip_answer *answer, sbip_error *err) {
    sbip_survey_free(&f->survey);
    SBIP_TRY(sbip_surrogate_freeze(&f->surrogate, temperature, err));
    SBIP_TRY(sbip_survey_init(&f->survey, &f->surrogate.target, err));
    SBIP_TRY(sbip_survey_fit(&f->survey, err));
    SBIP_TRY(sbip_surrogate_lift(&f->surrogate, &f->survey.rough, &f->flaw, err));
    if (!(answer->estimate.error < 1) && temperature <= 1) sbip_estimate_copy(&answer->estimate, &f->flaw);
    return SBIP_OK;
}

sbip_status sbip_fitting_measure_flaw(sbip_fitting *f, sbip_error *err) {
    const sbip_witnesses witnesses = {f->audit.count, f->audit.y, f->audit.volume, f->audit.f};
    return sbip_measure_flaw(f->model, &f->surrogate.target, &f->surrogate.qoi, &witnesses, &f->flaw, err);
}

/* A poor fit may mean that the good one lies where the interpolant has not looked. */
static size_t scouts_for(const sbip_fitting *f) {
    const sbip_modes *modes = &f->survey.modes;
    const bool fits = gsl_cdf_chisq_Q(2 * modes->potential[modes->best], (double)f->model->residuals) > 1e-3;
    const size_t cheap =
        sbip_min(sbip_target_spare(f->model) / (fits ? SPARE_PER_SCOUT : 1), MOST_CHEAP_SCOUTS);
    const size_t least = f->model->bells ? TAIL_SCOUTS : sbip_min(LEAST_SCOUTS, sbip_fitting_room(f));
    return sbip_max(sbip_max(sbip_fitting_search(f, fits ? SBIP_ROUGH_SHARE / 2 : MISFIT_SHARE),
                             sbip_min(cheap, sbip_fitting_room(f))),
                    least);
}

sbip_status sbip_fitting_scout(sbip_fitting *f, sbip_scouting *found, sbip_error *err) {
    SBIP_TRY(sbip_scout_prior(f->model, &f->survey, &f->flaw, scouts_for(f), found, err));
    return sbip_scout_axes(f->model, &f->survey, &f->flaw, sbip_fitting_search(f, SBIP_ROUGH_SHARE), found,
                           err);
}
