/* Runs a chart over a tile of points. */
#include <string.h>

#include "inference/survey/chart.h"
#include "inference/survey/truncated_normal.h"

/* A secant step may lengthen a correction 8 times, or shorten it as much. */
#define LEAST_MIXING (-7.0)
#define MOST_MIXING 0.875
/* Corrections that diverge are held within this many deviations of a normal prior, lest the model overflow.
 */
#define LEASH 6.0

sbip_status sbip_chart_space_init(sbip_chart_space *space, const sbip_target *target, sbip_arena *arena,
                                  sbip_error *err) {
    const size_t d = target->dimension, rank = sbip_min(d, target->residuals);
    SBIP_TAKE(arena, space->residual, d);
    SBIP_TAKE(arena, space->point, d);
    SBIP_TAKE(arena, space->completed, rank);
    SBIP_TAKE(arena, space->defect, rank);
    SBIP_TAKE(arena, space->last_defect, rank);
    SBIP_TAKE(arena, space->last_residual, rank);
    SBIP_TAKE(arena, space->outputs, target->residuals);
    SBIP_TAKE(arena, space->u, SBIP_LANES * d);
    SBIP_TAKE(arena, space->rows, SBIP_LANES * sbip_target_width(target));
    return sbip_arena_check(arena, "mapping points", err);
}

SBIP_KERNEL static void find_tilt(const sbip_chart *chart, size_t at, const sbip_lanes *residual,
                                  double *tilt) {
    const double *gain = chart->gains + at * chart->rank;
    const sbip_step *step = &chart->steps[at];
    sbip_lanes sum;
    SBIP_EACH_LANE(lane) sum[lane] = (step->precision + step->prior) * step->site_mean;
    for (size_t i = 0; i < chart->rank; i++)
        SBIP_EACH_LANE(lane) sum[lane] -= gain[i] * residual[i][lane];
    SBIP_EACH_LANE(lane) tilt[lane] = sum[lane];
    if (!(step->prior > 0) || !chart->evaluations) return;
    const double precision = step->precision + step->prior,
                 middle = precision * chart->mean[step->coordinate],
                 reach = precision * LEASH / SBIP_NORMAL_REACH;
    SBIP_EACH_LANE(lane)
        tilt[lane] =
            fabs(sum[lane] - middle) < reach ? sum[lane] : middle + copysign(reach, sum[lane] - middle);
}

SBIP_KERNEL static void fix_coordinate(const sbip_chart *chart, size_t at, const double *u,
                                       sbip_lanes *residual) {
    sbip_lanes change;
    SBIP_EACH_LANE(lane) change[lane] = u[lane] - chart->steps[at].site_mean;
    for (size_t i = 0; i < chart->rank; i++) {
        const double entry = chart->columns[at * chart->rank + i];
        SBIP_EACH_LANE(lane) residual[i][lane] += entry * change[lane];
    }
}

/* Puts the coordinates from step `from` on at their likeliest values, and leaves the linear model's residual
 * there in `completed`. */
SBIP_KERNEL static void complete(const sbip_chart *chart, const sbip_chart_space *space, size_t from) {
    memcpy(space->completed, space->residual, chart->rank * sizeof *space->residual);
    for (size_t at = from; at < chart->dimension; at++) {
        double *u = space->point[chart->steps[at].coordinate];
        const double variance = 1 / (chart->steps[at].precision + fmax(chart->steps[at].prior, 1));
        find_tilt(chart, at, space->completed, u);
        SBIP_EACH_LANE(lane) u[lane] = sbip_inside(u[lane] * variance);
        fix_coordinate(chart, at, u, space->completed);
    }
}

/* Adds the defect, the true residual less the linear one, to the linear model. That is the chord method;
 * mixing in the step before (Anderson's way) makes it the secant method. */
SBIP_KERNEL static void absorb_defect(const sbip_chart *chart, const sbip_chart_space *space,
                                      size_t residuals, bool mixes) {
    sbip_lanes along = {0}, square = {0};
    for (size_t i = 0; i < chart->rank; i++) {
        double *defect = space->defect[i];
        SBIP_EACH_LANE(lane) defect[lane] = -space->completed[i][lane];
        for (size_t k = 0; k < residuals; k++)
            SBIP_EACH_LANE(lane) defect[lane] += chart->basis[i * residuals + k] * space->outputs[k][lane];
        SBIP_EACH_LANE(lane) {
            const double change = mixes ? defect[lane] - space->last_defect[i][lane] : 0;
            along[lane] += defect[lane] * change;
            square[lane] += change * change;
            space->last_defect[i][lane] = defect[lane];
        }
    }
    SBIP_EACH_LANE(lane) {
        const double mixing = along[lane] / (square[lane] + 1e-12);
        along[lane] = mixing > LEAST_MIXING ? (mixing < MOST_MIXING ? mixing : MOST_MIXING) : LEAST_MIXING;
    }
    for (size_t i = 0; i < chart->rank; i++) {
        SBIP_EACH_LANE(lane) {
            const double plain = space->residual[i][lane] + space->defect[i][lane];
            space->residual[i][lane] =
                mixes ? plain - along[lane] * (plain - space->last_residual[i][lane]) : plain;
            space->last_residual[i][lane] = plain;
        }
    }
}

static sbip_status correct(const sbip_chart *chart, sbip_target *target, const sbip_chart_space *space,
                           size_t at, const sbip_lanes *u, sbip_error *err) {
    for (size_t before = 0; before < at; before++)
        memcpy(space->point[chart->steps[before].coordinate], u[chart->steps[before].coordinate], sizeof *u);
    for (unsigned round = 0; round < chart->steps[at].corrections; round++) {
        complete(chart, space, at);
        sbip_tile_store(SBIP_LANES, chart->dimension, space->point, space->u, chart->dimension);
        SBIP_TRY(sbip_target_evaluate(target, SBIP_LANES, space->u, space->rows, err));
        sbip_tile_load(SBIP_LANES, target->residuals, space->rows, sbip_target_width(target), space->outputs);
        absorb_defect(chart, space, target->residuals, round > 0);
    }
    return SBIP_OK;
}

static void draw_normal(double precision, const double *tilt, const double *deviate, double *u) {
    const double root = sqrt(precision);
    SBIP_EACH_LANE(lane) u[lane] = sbip_inside((tilt[lane] + root * deviate[lane]) / precision);
}

SBIP_KERNEL static void divide_by_prior(const double *u, double *log_density) {
    SBIP_EACH_LANE(lane)
        log_density[lane] += SBIP_NORMAL_BELL.precision / 2 * u[lane] * u[lane] - SBIP_NORMAL_PEAK;
}

sbip_status sbip_chart_map(const sbip_chart *chart, sbip_target *target, const sbip_chart_space *space,
                           const sbip_lanes *uniform, sbip_lanes *u, double *log_density, sbip_error *err) {
    for (size_t i = 0; i < chart->rank; i++)
        SBIP_EACH_LANE(lane) space->residual[i][lane] = chart->start[i];
    memset(log_density, 0, sizeof(sbip_lanes));
    for (size_t at = 0; at < chart->dimension; at++) {
        const sbip_step *step = &chart->steps[at];
        if (step->corrections) SBIP_TRY(correct(chart, target, space, at, u, err));
        _Alignas(64) sbip_lanes tilt, t;
        find_tilt(chart, at, space->residual, tilt);
        SBIP_EACH_LANE(lane) tilt[lane] *= step->tempering;
        const double *source = uniform ? uniform[sbip_chart_input(chart, at)] : NULL;
        if (step->shape && source) {
            sbip_shape_draw(step->shape, source, t, log_density);
            source = t;
        }
        double *place = step->shape && !source ? t : NULL;
        const double precision = step->tempering * (step->precision + step->prior);
        if (step->takes_deviate && source) draw_normal(precision, tilt, source, u[step->coordinate]);
        if (step->takes_deviate) source = NULL;
        if (step->is_flat)
            sbip_tilted_uniform(tilt, source, u[step->coordinate], place, log_density);
        else
            sbip_truncated_normal(precision, tilt, source, u[step->coordinate], place, log_density);
        if (step->prior > 0) divide_by_prior(u[step->coordinate], log_density);
        if (place) sbip_shape_weigh(step->shape, place, log_density);
        fix_coordinate(chart, at, u[step->coordinate], space->residual);
    }
    return SBIP_OK;
}
