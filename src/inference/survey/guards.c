#include "inference/survey/guards.h"

#include <cblas.h>
#include <string.h>

#include "inference/survey/gaps.h"
#include "inference/target/tails.h"

/* A chart covers a whole axis along which it has this share of the prior's variance. */
#define UNINFORMED 0.7
/* In deviations of the prior. */
#define SLOPE_STEP 1e-3
#define FIRST_SHIFT 3.0
#define LEAST_SHIFT 1.5
/* A chart's own points seldom reach this far above its mode's height. */
#define SELDOM 4.0
/* A plateau may have this many times the room of the mode. */
#define ROOM 100.0

enum { MOST_SCANS = 256, MOST_QOIS = 8, SHIFT_ROUNDS = 3 };

static sbip_status add_guard(sbip_survey *survey, sbip_guard guard, sbip_gap part, sbip_error *err) {
    const size_t d = survey->target->dimension;
    double *anchor = sbip_take(&survey->arena, d, sizeof *anchor);
    SBIP_RESERVE(&survey->arena, survey->guards, survey->guard_count + 1);
    SBIP_TRY(sbip_arena_check(&survey->arena, "a chart", err));
    guard.anchor = memcpy(anchor, guard.anchor, d * sizeof *anchor);
    guard.weight = part.variance / part.share;
    survey->guards[survey->guard_count++] = guard;
    survey->unmapped_share += part.share;
    return SBIP_OK;
}

/* ---- Tails and plateaus along the axes ---- */

/* The posterior's deviation along one step's axis, with the other coordinates held. */
static double held_deviation(const sbip_target *target, const sbip_chart *chart, size_t at) {
    const double length = cblas_dnrm2((int)chart->rank, chart->columns + at * chart->rank, 1);
    return 1 / sqrt(length * length + sbip_prior_precision(target, chart->steps[at].coordinate));
}

typedef struct {
    const double *origin;
    double height, log_heavy; /* there, and of a weight that is heavy beside its own */
} scanning;

/* Takes the posterior's mass along the line for that of its marginal. `moment` is the share times its place.
 */
static sbip_status scan_axis(sbip_survey *survey, const scanning *s, size_t j, double deviation,
                             sbip_gap *found, double *moment, sbip_error *err) {
    sbip_target *target = survey->target;
    const size_t d = target->dimension, width = sbip_target_width(target);
    const double end =
        sbip_normal_precision(target, j) > 0 ? sbip_tail_reach(target, s->height) / SBIP_NORMAL_REACH : 1;
    double *u = survey->samplers->u, *rows = survey->samplers->rows;
    SBIP_TRY(sbip_target_scan(target, (sbip_line){s->origin, j, SBIP_LANES, -end, end}, u, rows, err));
    sbip_lanes potential, log_weight;
    for (size_t i = 0; i < SBIP_LANES; i++) potential[i] = sbip_potential(target, rows + i * width);
    SBIP_TRY(sbip_heaviness(survey, SBIP_LANES, u, potential, log_weight, err));
    for (size_t i = 0; i < SBIP_LANES; i++) {
        if (log_weight[i] < s->log_heavy) continue;
        const double density = exp(fmin(s->height - sbip_height(target, u + i * d, rows + i * width), 0));
        const double leverage = sbip_survey_leverage(survey, u + i * d, rows + i * width);
        const double share = leverage * density * 2 * end / SBIP_LANES / deviation;
        *moment += share * u[i * d + j];
        found->share += share;
        found->variance += share * sbip_felt_weight(target, log_weight[i]);
    }
    return SBIP_OK;
}

static sbip_status scan_axes(sbip_survey *survey, const sbip_mixture_component *chief, sbip_error *err) {
    sbip_target *target = survey->target;
    const size_t cost = SBIP_LANES * sbip_proposal_evaluations(&survey->proposal);
    if (!sbip_affords(target, 2 * cost)) return SBIP_OK;
    double *row = survey->samplers->rows;
    SBIP_TRY(sbip_target_evaluate(target, 1, chief->anchor, row, err));
    sbip_lanes potential = {sbip_potential(target, row)}, log_weight;
    SBIP_TRY(sbip_heaviness(survey, 1, chief->anchor, potential, log_weight, err));
    const scanning s = {chief->anchor, sbip_height(target, chief->anchor, row),
                        log(SBIP_HEAVY) + fmax(*log_weight, 0)};
    for (size_t at = target->dimension, scans = 0; at-- > 0;) {
        const size_t j = chief->chart.steps[at].coordinate;
        const double deviation = held_deviation(target, &chief->chart, at);
        if (deviation * deviation * sbip_prior_precision(target, j) > UNINFORMED) continue;
        if (++scans > MOST_SCANS || !sbip_affords(target, scans * cost)) break;
        sbip_gap part = {0};
        double moment = 0;
        SBIP_TRY(scan_axis(survey, &s, j, deviation, &part, &moment, err));
        if (part.variance <= SBIP_WORTH_A_CHART) continue;
        double *middle = sbip_take(&survey->arena, target->dimension, sizeof *middle);
        SBIP_TRY(sbip_arena_check(&survey->arena, "a chart", err));
        middle[j] = moment / part.share;
        SBIP_TRY(
            add_guard(survey, (sbip_guard){.anchor = chief->anchor, .middle = middle, .axis = j}, part, err));
    }
    return SBIP_OK;
}

/* ---- The mass of a QoI's square ----
 * If log q^2 has the slope g, then q^2 times a standard normal prior is that prior moved to g. */

/* Moves the normal coordinates of `middle` to the slope there of log (q^2 + spread^2), at a distance between
 * `least` and `most` deviations. Leaves the slope's own length. */
static sbip_status shift_prior(sbip_survey *survey, size_t k, double spread, double least, double most,
                               double *middle, double *length, sbip_error *err) {
    sbip_target *target = survey->target;
    const size_t d = target->dimension;
    double *slope = survey->samplers->u, *row = survey->samplers->rows;
    SBIP_TRY(sbip_target_evaluate(target, 1, middle, row, err));
    const double size = hypot(row[target->residuals + k], spread);
    for (size_t j = 0; j < d; j++) {
        const double held = middle[j];
        slope[j] = 0;
        if (!(sbip_normal_precision(target, j) > 0)) continue;
        middle[j] += SLOPE_STEP / SBIP_NORMAL_REACH;
        SBIP_TRY(sbip_target_evaluate(target, 1, middle, row, err));
        middle[j] = held;
        slope[j] = 2 * log(hypot(row[target->residuals + k], spread) / size) / SLOPE_STEP;
    }
    *length = cblas_dnrm2((int)d, slope, 1);
    for (size_t j = 0; isnormal(*length) && j < d; j++)
        if (sbip_normal_precision(target, j) > 0)
            middle[j] = slope[j] * fmin(fmax(*length, least), most) / *length / SBIP_NORMAL_REACH;
    return SBIP_OK;
}

/* Descends under the prior that is moved to `middle`, and guards the end if the QoI matter there. */
static sbip_status guard_shift(sbip_survey *survey, const double *middle, sbip_error *err) {
    sbip_target *target = survey->target;
    sbip_modes *modes = &survey->modes;
    const double lowest = modes->height[modes->best], tolerance = target->job->settings->tolerance;
    double *row = survey->samplers->rows;
    SBIP_TRY(sbip_target_evaluate(target, 1, middle, row, err));
    SBIP_TRY(sbip_modes_follow(modes, &(sbip_starts){middle, row, 1, (size_t[]){0}, true}, err));
    const double *end = sbip_mode(modes, modes->count - 1), rise = modes->height[modes->count - 1] - lowest;
    SBIP_TRY(sbip_target_evaluate(target, 1, end, row, err));
    const double share = ROOM * exp(-rise) * sbip_survey_leverage(survey, end, row);
    if (rise < SELDOM || !(share > tolerance)) return SBIP_OK;
    const sbip_gap part = {share, share * sbip_felt_weight(target, rise)};
    return add_guard(survey, (sbip_guard){.anchor = end, .middle = middle, .axis = SBIP_NO_AXIS}, part, err);
}

/* That mass has a tail of its own, which a shift twice as far leads into. */
static sbip_status follow_qoi(sbip_survey *survey, size_t k, sbip_error *err) {
    const sbip_target *target = survey->target;
    const size_t d = target->dimension;
    const double reach = sbip_tail_reach(target, survey->modes.height[survey->modes.best]);
    double *middle = sbip_take(&survey->arena, 2 * d, sizeof *middle), length;
    SBIP_TRY(sbip_arena_check(&survey->arena, "a chart", err));
    memcpy(middle, sbip_mode(&survey->modes, survey->modes.best), d * sizeof *middle);
    /* At the mode, the spread can hide the slope. */
    for (size_t round = 0; round < SHIFT_ROUNDS; round++) {
        SBIP_TRY(shift_prior(survey, k, survey->rough.std[d + k], round ? 0 : FIRST_SHIFT, reach, middle,
                             &length, err));
        if (!isnormal(length) || (round && length < LEAST_SHIFT)) return SBIP_OK;
    }
    SBIP_TRY(guard_shift(survey, middle, err));
    if (length >= reach) return SBIP_OK;
    for (size_t j = 0; j < d; j++)
        middle[d + j] = middle[j] * (sbip_normal_precision(target, j) > 0 ? fmin(2, reach / length) : 1);
    return guard_shift(survey, middle + d, err);
}

sbip_status sbip_find_guards(sbip_survey *survey, const sbip_mixture_component *chief, sbip_error *err) {
    const sbip_target *target = survey->target;
    survey->log_mass = survey->pilot.log_mean;
    SBIP_TRY(scan_axes(survey, chief, err));
    if (!target->bells) return SBIP_OK;
    const bool has_few_qois = !target->qoi_is_field && !target->qoi_unit;
    const size_t affordable = has_few_qois ? sbip_min(sbip_modes_affordable(target), MOST_QOIS) : 0;
    for (size_t k = 0; k < sbip_min(target->qois, affordable); k++) SBIP_TRY(follow_qoi(survey, k, err));
    return SBIP_OK;
}
