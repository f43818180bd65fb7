/* Refines the last stage until an audit at posterior points meets its share of the tolerance, and scouts over
 * the prior find nothing more. */
#include "inference/routes/route.h"
#include "inference/stand_in/fitting.h"

/* So many tolerances of it are too much for a narrow stage to mend. */
#define PLATEAU 16.0
#define NEARLY 0.999

enum { NODES_PER_WITNESS = 5, MOST_WITNESSES = 4096 };

static sbip_status refine_until_audited(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    const double aim = SBIP_FLAW_SHARE * f->model->job->settings->tolerance;
    const double misfit = 2 * f->survey.modes.potential[f->survey.modes.best] / (double)f->model->residuals;
    f->surrogate.residual_scale = sqrt(fmax(1, misfit));
    f->surrogate.qoi_scale = 1;
    f->audit.count = 0;
    f->checkpoint_nodes = 0;
    const size_t suspicious = sbip_fitting_search(f, SBIP_ROUGH_SHARE);
    for (bool is_last = false, is_stale = false;;) {
        const size_t wanted = sbip_min(
            sbip_max(SBIP_LEAST_WITNESSES, sbip_fitting_sum(f)->solved / NODES_PER_WITNESS), MOST_WITNESSES);
        /* A refined polynomial may put mass where the earlier ones had no witness. */
        if (is_last && is_stale) f->audit.count = 0;
        is_stale &= !is_last;
        const size_t due = is_last ? sbip_max(wanted, suspicious) : wanted;
        const size_t more = sbip_min(due - sbip_min(due, f->audit.count), sbip_fitting_room(f));
        if (more) SBIP_TRY(sbip_fitting_witness(f, more, err));
        SBIP_TRY(sbip_fitting_measure_flaw(f, err));
        sbip_job_report(f->model->job, "auditing the interpolant", f->flaw.error);
        const bool could_end = f->flaw.error <= aim || f->stalled;
        if (could_end && (is_last || f->flaw.error > SBIP_LAST_RESORT_SHARE / SBIP_FLAW_SHARE * aim))
            return SBIP_OK;
        is_last |= could_end;
        if (could_end) continue;
        SBIP_TRY(sbip_adaptive_grow(sbip_surrogate_last(&f->surrogate), INFINITY, 0, err));
        SBIP_TRY(sbip_fitting_compare(f, err));
        /* The audit's mismatch follows the flaw, and costs no survey. */
        const double enough = fmax(f->mismatch * aim / f->flaw.error, f->mismatch / 16);
        const size_t before = sbip_fitting_sum(f)->solved;
        while (f->mismatch > enough && !f->stalled && sbip_fitting_sum(f)->solved < 3 * before) {
            const double per_mismatch = f->flaw.error / f->mismatch;
            SBIP_TRY(sbip_fitting_improve(f, enough / f->mismatch, err));
            f->flaw.error = per_mismatch * f->mismatch;
            sbip_fitting_watch(f, f->flaw.error, aim);
        }
        f->stalled |= sbip_fitting_sum(f)->solved == before;
        SBIP_TRY(sbip_fitting_survey(f, 1, answer, err));
        is_stale = true;
        is_last = false;
    }
}

/* A narrow stage is wildest in the corners of its reach, on too little room for a scout. In a few dimensions,
 * subdivision would still find a false mode there. */
static sbip_status scout_corners(sbip_fitting *f, sbip_scouting *found, sbip_error *err) {
    const size_t d = f->model->dimension, width = sbip_target_width(f->model);
    if (d > SBIP_MAX_SUBDIVIDED || f->model->bells || f->surrogate.count == 1) return SBIP_OK;
    const size_t count = sbip_min((size_t)1 << d, sbip_fitting_room(f));
    const double *reach = f->surrogate.stages[f->surrogate.count - 1].reach;
    double *u =
        sbip_take(&f->survey.arena, count * (d + width + sbip_target_width(&f->surrogate.target)), sizeof *u);
    SBIP_TRY(sbip_arena_check(&f->survey.arena, "an audit", err));
    for (size_t i = 0; i < count * d; i++) {
        const double side = i / d >> i % d & 1 ? NEARLY : -NEARLY;
        u[i] = fmax(-NEARLY,
                    fmin(sbip_smolyak_centre(sbip_fitting_sum(f), i % d) + side * reach[i % d], NEARLY));
    }
    sbip_target *stand_in = &f->surrogate.target;
    double *exact = u + count * d, *predicted = exact + count * width;
    if (count) SBIP_TRY(sbip_target_evaluate(f->model, count, u, exact, err));
    if (count) SBIP_TRY(sbip_target_evaluate(stand_in, count, u, predicted, err));
    for (size_t i = 0; i < count; i++)
        found->is_wild |= sbip_is_wild(sbip_potential(f->model, exact + i * width),
                                       sbip_potential(stand_in, predicted + i * sbip_target_width(stand_in)));
    return SBIP_OK;
}

static sbip_status zoom_out(sbip_fitting *f, sbip_error *err) {
    sbip_survey_free(&f->survey);
    f->survey = (sbip_survey){0};
    sbip_surrogate_drop_stages(&f->surrogate, 1);
    f->audit = (sbip_audit){0};
    f->stalled = false;
    return sbip_fitting_witness(f, sbip_min(SBIP_COVER_POINTS, sbip_fitting_room(f)), err);
}

/* The witnesses come from the interpolant's posterior, so they cannot show mass that it lacks. In the tails
 * of a normal prior every polynomial lacks some, and less as its degree grows. In a box, such mass is a
 * plateau of the likelihood, which only the stage that covers the whole prior can follow. */
sbip_status sbip_sharpen(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    sbip_target *model = f->model;
    const double tolerance = model->job->settings->tolerance;
    for (double before = INFINITY;;) {
        SBIP_TRY(refine_until_audited(f, answer, err));
        sbip_scouting found;
        SBIP_TRY(sbip_fitting_scout(f, &found, err));
        SBIP_TRY(scout_corners(f, &found, err));
        const bool is_whole = found.missed <= SBIP_MISSED_SHARE * tolerance,
                   is_falling = found.missed < before / 2;
        const bool is_too_narrow =
            found.is_wild || (!is_whole && (!is_falling || found.missed > PLATEAU * tolerance));
        const bool zooms_out = is_too_narrow && !model->bells && f->surrogate.count > 1;
        if (is_whole && !zooms_out) return SBIP_OK;
        f->has_feature = !is_whole && f->flaw.error <= tolerance;
        if (zooms_out ? sbip_fitting_room(f) < 2 * SBIP_LEAST_WITNESSES || (f->stalled && !model->is_analytic)
                      : f->stalled || !is_falling)
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "the model and its interpolant fit the data in different places");
        before = zooms_out ? INFINITY : found.missed;
        if (zooms_out) f->is_finding = is_whole;
        if (zooms_out) SBIP_TRY(zoom_out(f, err));
        for (const size_t most = 2 * sbip_fitting_sum(f)->solved;
             !f->stalled && sbip_fitting_sum(f)->solved < most;)
            SBIP_TRY(sbip_fitting_improve(f, 0, err));
        SBIP_TRY(sbip_fitting_survey(f, 1, answer, err));
    }
}
