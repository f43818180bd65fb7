/* Three phases. Zoom: interpolate coarsely, find the posterior under a noise inflated by the interpolant's
 * error, so that no mode is lost to that error, and start again on that smaller region. Sharpen: refine the
 * last stage until an audit at posterior points meets its share of the tolerance. Then integrate. */
#include "inference/stand_in/interpolated.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <stdio.h>
#include <string.h>

#include "inference/routes/constants.h"
#include "inference/routes/direct.h"
#include "inference/routes/route.h"
#include "inference/stand_in/posterior_audit.h"
#include "inference/stand_in/surrogate.h"
#include "inference/target/sketch.h"
#include "inference/target/tails.h"

/* An error of this many noise deviations needs no tempering. */
#define UNTEMPERED 0.3
/* A stage is first refined to this share of the residuals' spread. */
#define COARSE 3e-3
/* Under a normal prior, polynomials may diverge. That shows in an error of this share of the spread, or in a
 * posterior far out. */
#define DIVERGENT 0.2
/* A new stage has to narrow the residuals' spread by this factor. */
#define NARROWING 2.0
/* The interpolant's share of the tolerance, and the most that it may take when it can get no better. */
#define FLAW_SHARE 0.6
#define LAST_RESORT_SHARE 0.9
/* The share that mass which only the scouts find may take. */
#define MISSED_SHARE 0.25
/* So many tolerances of it are too much for a narrow stage to mend. */
#define PLATEAU 16.0
/* For a model that may be rough: the shares of the budget that go into searching for a flaw, and their
 * limits. */
#define ROUGH_SHARE 0.1
#define MISFIT_SHARE 0.4
#define POINTS_PER_TOLERANCE 4.0
#define MOST_SEARCHING 16384.0
/* A mismatch of this many forecasts shows a missing term. An analytic model's terms nearly always follow from
 * those before, so a search for one, which goes a solve at a time, waits until it is plainly needed. */
#define SURPRISE 2.0
#define ANALYTIC_SURPRISE 8.0
/* In a corner, this many times the mismatch inside the box, for each root of the dimension, shows a layer. */
#define LAYER 32.0
#define NEARLY 0.999
#define GROWTH 1.4
/* Slower than this, the error falls too slowly for the model to be smooth. */
#define SMOOTH_RATE 0.35

enum {
    COVER_POINTS = 24,
    LEAST_WITNESSES = 48,
    CORNERS = 8,
    LEAST_SCOUTS = 32,
    TAIL_SCOUTS = 64,
    MOST_CHEAP_SCOUTS = 16384,
    SPARE_PER_SCOUT = 8,
    ROUNDS_PER_SEARCH = 10,
    ROUND_PER_PARAMETER = 6,
    NODES_PER_WITNESS = 5,
    MOST_WITNESSES = 4096,
    MOST_NODES = 200000,
    CAPPED_WEIGHTS = 64
};

typedef struct {
    sbip_arena arena;
    sbip_target *model;
    sbip_surrogate surrogate;
    sbip_survey survey;
    sbip_audit audit; /* in the last stage's memory */
    size_t batches;
    size_t limit; /* on model->spent, which leaves room for the MAP point */
    sbip_estimate flaw, lifted;
    double *mean, *std; /* of the marginals */
    double mismatch;    /* the audit's root mean square */
    double checkpoint_nodes, checkpoint_error;
    bool stalled, may_be_rough;
} fitting;

static size_t room(const fitting *f) { return f->limit - sbip_min(f->model->spent, f->limit); }
static sbip_smolyak *last_sum(fitting *f) { return &sbip_surrogate_last(&f->surrogate)->sum; }

/* A few points show how an analytic model differs from its interpolant nearly everywhere. Any other may have
 * a kink or a well on a small part of the box, which takes a share of the budget to find. */
static size_t searching_points(const fitting *f, double share) {
    const double tolerance = f->model->job->settings->tolerance;
    const double most =
        fmin(fmax(POINTS_PER_TOLERANCE / tolerance, (double)sbip_target_spare(f->model)), MOST_SEARCHING);
    return f->may_be_rough ? (size_t)fmin(share * (double)room(f), most) : 0;
}

/* Adds points of the surveyed posterior to the audit, or of the prior before there is a survey. */
static sbip_status add_witnesses(fitting *f, size_t count, sbip_error *err) {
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

static sbip_status compare(fitting *f, sbip_error *err) {
    const sbip_adaptive *stage = sbip_surrogate_last(&f->surrogate);
    sbip_findings found;
    SBIP_TRY(sbip_audit_compare(&f->audit, &stage->expansion, f->model->job->threads, &found, err));
    f->mismatch = stage->drift * found.rms;
    return SBIP_OK;
}

/* Each time the nodes have quadrupled, projects how many the aim would take. */
static void watch_progress(fitting *f, double error, double aim) {
    const double nodes = (double)last_sum(f)->solved, unused = (double)room(f);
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

/* One round of refinement, toward an error that is `fall` times the present one. */
static sbip_status improve(fitting *f, double fall, sbip_error *err) {
    sbip_adaptive *stage = sbip_surrogate_last(&f->surrogate);
    const size_t before = stage->sum.solved;
    sbip_job_report(f->model->job, "interpolating the model", INFINITY);
    if (f->mismatch > (f->model->is_analytic ? ANALYTIC_SURPRISE : SURPRISE) * stage->error)
        SBIP_TRY(sbip_audit_repair(&f->audit, &stage->sum, &stage->expansion, stage->error / stage->drift,
                                   room(f), err));
    const size_t growth = (size_t)((GROWTH - 1) * (double)before) + f->model->dimension + 1;
    const size_t more = sbip_min(room(f), sbip_max(growth, stage->strategy.round));
    SBIP_TRY(sbip_adaptive_grow(stage, before ? fmin(fall, 0.8) * stage->error : 0,
                                stage->sum.evaluations + more, err));
    f->stalled |= stage->sum.solved == before || isinf(stage->error);
    return stage->sum.solved ? compare(f, err) : SBIP_OK;
}

/* The spread of the residuals under the last stage's measure, were each marginal narrowed to `std`. */
static double spread(fitting *f, const double *std) {
    const sbip_smolyak *sum = last_sum(f);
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

/* Surveys the surrogate as it is now, and offers the pilot's statistics in case the run is cut short. */
static sbip_status survey_surrogate(fitting *f, double temperature, sbip_answer *answer, sbip_error *err) {
    sbip_survey_free(&f->survey);
    SBIP_TRY(sbip_surrogate_freeze(&f->surrogate, temperature, err));
    SBIP_TRY(sbip_survey_init(&f->survey, &f->surrogate.target, err));
    SBIP_TRY(sbip_survey_fit(&f->survey, err));
    sbip_estimate rough;
    SBIP_TRY(sbip_estimate_init(&rough, &f->surrogate.target, &f->survey.arena, err));
    SBIP_TRY(sbip_survey_estimate(&f->survey, &rough, err));
    SBIP_TRY(sbip_surrogate_lift(&f->surrogate, &rough, &f->flaw, err));
    if (!(answer->estimate.error < 1) && temperature <= 1) sbip_estimate_copy(&answer->estimate, &f->flaw);
    return SBIP_OK;
}

/* The marginals' means and spreads, with the heaviest weights capped so that a few points cannot collapse
 * them, and widened to take in every chart. */
static sbip_status find_marginals(fitting *f, sbip_error *err) {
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

static bool deserves_stage(fitting *f) {
    if (f->surrogate.count == SBIP_MAX_STAGES || room(f) < 2 * last_sum(f)->solved + COVER_POINTS)
        return false;
    if (f->mismatch <= f->model->job->settings->tolerance) return false;
    /* In a small box, a stage that reaches everywhere saves few nodes, and extrapolates over most of it. */
    const size_t d = f->model->dimension;
    if (d <= SBIP_MAX_SUBDIVIDED && !f->model->bells &&
        sbip_stage_reach(f->model, gsl_stats_min(f->std, 1, d)) > 1)
        return false;
    const sbip_smolyak *sum = last_sum(f);
    for (size_t j = 0; j < d; j++)
        if (fabs(f->mean[j] - sbip_smolyak_centre(sum, j)) + f->std[j] > 4 * sum->rule[j]->measure.b[1])
            return true;
    return NARROWING * spread(f, f->std) < spread(f, NULL);
}

static sbip_status start_stage(fitting *f, const double *mean, sbip_error *err) {
    SBIP_TRY(sbip_surrogate_add_stage(&f->surrogate, mean, f->std, err));
    /* Beside the search for kinks, a few idle nodes cost little, and large batches keep many workers busy. */
    if (sbip_is_costly(f->model->cost))
        sbip_surrogate_last(&f->surrogate)->strategy.round = sbip_min(
            searching_points(f, ROUGH_SHARE) / ROUNDS_PER_SEARCH, ROUND_PER_PARAMETER * f->model->dimension);
    f->audit = (sbip_audit){0};
    f->checkpoint_nodes = 0;
    f->mismatch = 0;
    f->stalled = false;
    SBIP_TRY(add_witnesses(f, COVER_POINTS, err));
    return improve(f, 0, err);
}

/* An analytic function can still change within a thin layer, as exp(-k) does for k from 0 to 1,000. By the
 * maximum principle that shows best on the boundary, where there are no nodes. */
static sbip_status look_in_corners(fitting *f, sbip_error *err) {
    const sbip_target *model = f->model;
    const size_t d = model->dimension, count = sbip_min(sbip_min(2 * d, CORNERS), room(f));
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

/* Ends with an untempered survey, unless the interpolant stalls. */
static sbip_status zoom(fitting *f, sbip_answer *answer, sbip_error *err) {
    SBIP_TRY(start_stage(f, NULL, err));
    bool has_seen_corners = false;
    for (double ceiling = INFINITY; !f->stalled;) {
        /* A smaller region is easier, so a stage that is slow to converge first tries to zoom in. */
        const size_t most = 2 * last_sum(f)->solved + 32 * (f->model->dimension + 8);
        for (;;) {
            const double aim = fmax(UNTEMPERED, fmin(COARSE * spread(f, NULL), ceiling));
            if (f->mismatch <= aim || f->stalled || last_sum(f)->solved >= most) break;
            SBIP_TRY(improve(f, aim / f->mismatch, err));
            watch_progress(f, f->mismatch, aim);
        }
        if (!has_seen_corners) SBIP_TRY(look_in_corners(f, err));
        has_seen_corners = true;
        if (f->model->bells && f->mismatch > fmax(UNTEMPERED, DIVERGENT * spread(f, NULL))) break;
        const double temperature = fmax(1, f->mismatch / UNTEMPERED);
        SBIP_TRY(survey_surrogate(f, temperature, answer, err));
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

static sbip_status measure_flaw(fitting *f, sbip_error *err) {
    const sbip_witnesses witnesses = {f->audit.count, f->audit.y, f->audit.volume, f->audit.f};
    return sbip_measure_flaw(f->model, &f->surrogate.target, &f->surrogate.qoi, &witnesses, &f->flaw, err);
}

/* Leaves a survey of the final surrogate, and its flaw. */
static sbip_status sharpen(fitting *f, sbip_answer *answer, sbip_error *err) {
    const double aim = FLAW_SHARE * f->model->job->settings->tolerance;
    const double misfit = 2 * f->survey.modes.potential[f->survey.modes.best] / (double)f->model->residuals;
    f->surrogate.residual_scale = sqrt(fmax(1, misfit));
    f->surrogate.qoi_scale = 1;
    f->audit.count = 0;
    f->checkpoint_nodes = 0;
    const size_t suspicious = searching_points(f, ROUGH_SHARE);
    for (bool is_last = false, is_stale = false;;) {
        const size_t wanted =
            sbip_min(sbip_max(LEAST_WITNESSES, last_sum(f)->solved / NODES_PER_WITNESS), MOST_WITNESSES);
        /* A refined polynomial may put mass where the earlier ones had no witness. */
        if (is_last && is_stale) f->audit.count = 0;
        is_stale &= !is_last;
        const size_t due = is_last ? sbip_max(wanted, suspicious) : wanted;
        const size_t more = sbip_min(due - sbip_min(due, f->audit.count), room(f));
        if (more) SBIP_TRY(add_witnesses(f, more, err));
        SBIP_TRY(measure_flaw(f, err));
        sbip_job_report(f->model->job, "auditing the interpolant", f->flaw.error);
        const bool could_end = f->flaw.error <= aim || f->stalled;
        if (could_end && (is_last || f->flaw.error > LAST_RESORT_SHARE / FLAW_SHARE * aim)) return SBIP_OK;
        is_last |= could_end;
        if (could_end) continue;
        SBIP_TRY(sbip_adaptive_grow(sbip_surrogate_last(&f->surrogate), INFINITY, 0, err));
        SBIP_TRY(compare(f, err));
        /* The audit's mismatch follows the flaw, and costs no survey. */
        const double enough = fmax(f->mismatch * aim / f->flaw.error, f->mismatch / 16);
        const size_t before = last_sum(f)->solved;
        while (f->mismatch > enough && !f->stalled && last_sum(f)->solved < 3 * before) {
            const double per_mismatch = f->flaw.error / f->mismatch;
            SBIP_TRY(improve(f, enough / f->mismatch, err));
            f->flaw.error = per_mismatch * f->mismatch;
            watch_progress(f, f->flaw.error, aim);
        }
        f->stalled |= last_sum(f)->solved == before;
        SBIP_TRY(survey_surrogate(f, 1, answer, err));
        is_stale = true;
        is_last = false;
    }
}

/* A poor fit may mean that the good one lies where the interpolant has not looked. */
static size_t scouts_for(const fitting *f) {
    const sbip_modes *modes = &f->survey.modes;
    const bool fits = gsl_cdf_chisq_Q(2 * modes->potential[modes->best], (double)f->model->residuals) > 1e-3;
    const size_t cheap =
        sbip_min(sbip_target_spare(f->model) / (fits ? SPARE_PER_SCOUT : 1), MOST_CHEAP_SCOUTS);
    const size_t least = f->model->bells ? TAIL_SCOUTS : sbip_min(LEAST_SCOUTS, room(f));
    return sbip_max(
        sbip_max(searching_points(f, fits ? ROUGH_SHARE / 2 : MISFIT_SHARE), sbip_min(cheap, room(f))),
        least);
}

/* A narrow stage is wildest in the corners of its reach, on too little room for a scout. In a few dimensions,
 * subdivision would still find a false mode there. */
static sbip_status scout_corners(fitting *f, sbip_scouting *found, sbip_error *err) {
    const size_t d = f->model->dimension, width = sbip_target_width(f->model);
    if (d > SBIP_MAX_SUBDIVIDED || f->model->bells || f->surrogate.count == 1) return SBIP_OK;
    const size_t count = sbip_min((size_t)1 << d, room(f));
    const double *reach = f->surrogate.stages[f->surrogate.count - 1].reach;
    double *u = sbip_take(&f->survey.arena, count * (d + 2 * width), sizeof *u);
    SBIP_TRY(sbip_arena_check(&f->survey.arena, "an audit", err));
    for (size_t i = 0; i < count * d; i++) {
        const double side = i / d >> i % d & 1 ? NEARLY : -NEARLY;
        u[i] = fmax(-NEARLY, fmin(sbip_smolyak_centre(last_sum(f), i % d) + side * reach[i % d], NEARLY));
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

static sbip_status zoom_out(fitting *f, sbip_error *err) {
    sbip_survey_free(&f->survey);
    f->survey = (sbip_survey){0};
    sbip_surrogate_drop_stages(&f->surrogate, 1);
    f->audit = (sbip_audit){0};
    f->stalled = false;
    return add_witnesses(f, sbip_min(COVER_POINTS, room(f)), err);
}

/* The witnesses come from the interpolant's posterior, so they cannot show mass that it lacks. In the tails
 * of a normal prior every polynomial lacks some, and less as its degree grows. In a box, such mass is a
 * plateau of the likelihood, which only the stage that covers the whole prior can follow. */
static sbip_status sharpen_and_scout(fitting *f, sbip_answer *answer, sbip_error *err) {
    sbip_target *model = f->model;
    const double tolerance = model->job->settings->tolerance;
    for (double before = INFINITY;;) {
        SBIP_TRY(sharpen(f, answer, err));
        sbip_scouting found;
        SBIP_TRY(sbip_scout_prior(model, &f->survey, &f->flaw, scouts_for(f), &found, err));
        SBIP_TRY(scout_corners(f, &found, err));
        const bool is_whole = found.missed <= MISSED_SHARE * tolerance,
                   is_falling = found.missed < before / 2;
        const bool is_too_narrow =
            found.is_wild || (!is_whole && (!is_falling || found.missed > PLATEAU * tolerance));
        const bool zooms_out = is_too_narrow && !model->bells && f->surrogate.count > 1;
        if (is_whole && !zooms_out) return SBIP_OK;
        if (zooms_out ? room(f) < 2 * LEAST_WITNESSES || (f->stalled && !model->is_analytic)
                      : f->stalled || !is_falling)
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "the model and its interpolant fit the data in different places");
        before = zooms_out ? INFINITY : found.missed;
        if (zooms_out) SBIP_TRY(zoom_out(f, err));
        for (const size_t most = 2 * last_sum(f)->solved; !f->stalled && last_sum(f)->solved < most;)
            SBIP_TRY(improve(f, 0, err));
        SBIP_TRY(survey_surrogate(f, 1, answer, err));
    }
}

static sbip_status integrate(fitting *f, sbip_answer *answer, sbip_error *err) {
    const double tolerance = f->model->job->settings->tolerance;
    const bool can_converge = f->flaw.error <= LAST_RESORT_SHARE * tolerance;
    sbip_estimate reduced;
    SBIP_TRY(sbip_estimate_init(&reduced, &f->surrogate.target, &f->arena, err));
    double share = can_converge ? tolerance - f->flaw.error : fmin(f->flaw.error, 0.1);
    for (;;) {
        const sbip_status status = sbip_race(&f->survey, NULL, share, &reduced, err);
        if (!sbip_has_result(status)) return status;
        SBIP_TRY(sbip_surrogate_lift(&f->surrogate, &reduced, &f->lifted, err));
        sbip_add_flaw(&f->lifted, &f->flaw);
        snprintf(f->lifted.route, sizeof f->lifted.route, "%.120s, on an interpolant with %zu nodes",
                 reduced.route, last_sum(f)->solved);
        SBIP_TRY(sbip_doubt_constant_tails(f->model, &f->lifted, err));
        if (isinf(f->lifted.error) && can_converge && status == SBIP_OK)
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "a QoI varies in the prior's tails, where its interpolant is constant");
        sbip_estimate_offer(&answer->estimate, &f->lifted);
        if (f->lifted.error <= tolerance) return SBIP_OK;
        if (!can_converge)
            return sbip_fail(err, SBIP_NOT_CONVERGED,
                             "the interpolant of the model still causes an error of %.2g", f->flaw.error);
        SBIP_TRY(status);
        /* A field's size is known only roughly beforehand, so its share of the tolerance proved too large. */
        share = reduced.error / 2;
    }
}

static sbip_status run(fitting *f, sbip_answer *answer, sbip_error *err) {
    sbip_target *model = f->model;
    if (room(f) < 2 * (model->dimension + 1) + COVER_POINTS + LEAST_WITNESSES)
        return sbip_fail(err, SBIP_NOT_CONVERGED,
                         "the budget of %zu solves is too small to interpolate the model",
                         model->job->settings->max_solves);
    SBIP_TAKE(&f->arena, f->mean, model->dimension);
    SBIP_TAKE(&f->arena, f->std, model->dimension);
    SBIP_TRY(sbip_estimate_init(&f->flaw, model, &f->arena, err));
    SBIP_TRY(sbip_estimate_init(&f->lifted, model, &f->arena, err));
    f->limit -= LEAST_WITNESSES;
    SBIP_TRY(zoom(f, answer, err));
    f->limit += LEAST_WITNESSES;
    SBIP_TRY(sharpen_and_scout(f, answer, err));

    /* The surrogate's own optimum is free, and leaves the model's few steps. */
    const sbip_modes *modes = &f->survey.modes;
    memcpy(f->mean, sbip_mode(modes, modes->best), model->dimension * sizeof *f->mean);
    SBIP_TRY(sbip_descend(&f->surrogate.target, f->mean, modes->best_row, 1e-10,
                          sbip_target_spare(&f->surrogate.target), err));
    SBIP_TRY(
        sbip_polish_map(model, f->mean, sbip_target_remaining(model) / (f->stalled ? 4 : 1), answer, err));
    return integrate(f, answer, err);
}

sbip_status sbip_integrate_interpolated(sbip_target *model, sbip_answer *answer, sbip_error *err) {
    const size_t for_map = sbip_min(sbip_target_remaining(model) / 8, 24 * (sbip_jacobian_cost(model) + 1));
    fitting f = {.model = model,
                 .surrogate = {.model = model, .residual_scale = 1},
                 .may_be_rough = !model->is_analytic,
                 .limit = model->allowance - for_map};
    sbip_status status = run(&f, answer, err);
    if (status == SBIP_OK) {
        sbip_sketch_set_grid(model->job->sketch, last_sum(&f), NULL);
        sbip_sketch_set_chaos(model->job->sketch, &f.surrogate.stages->adaptive.sum);
        status = sbip_sketch_posterior(&f.survey, err);
    }
    sbip_survey_free(&f.survey);
    sbip_surrogate_free(&f.surrogate);
    sbip_arena_free(&f.arena);
    return status;
}
