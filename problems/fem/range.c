#include "problems/fem/range.h"

#include <float.h>
#include <stdio.h>

/* ---- The least value ---- */

static double rounding_of(const sbip_floor *floor) {
    return (double)(floor->sampler->field->terms + 2) * DBL_EPSILON;
}

sbip_status sbip_floor_start(sbip_floor *floor, sbip_arena *arena, sbip_error *err) {
    const double *mean = floor->sampler->values, rounding = rounding_of(floor);
    SBIP_TAKE(arena, floor->least, floor->sampler->places.count);
    SBIP_TRY(sbip_arena_check(arena, "a field's range", err));
    for (size_t q = 0; q < floor->sampler->places.count; q++)
        floor->least[q] = mean[q] - rounding * fabs(mean[q]);
    return SBIP_OK;
}

void sbip_floor_add_mode(const sbip_floor *floor, size_t j) {
    const double *mode = floor->sampler->values, centre = sbip_centre(floor->box, j);
    const double spread = sbip_half_width(floor->box, j) + rounding_of(floor) * sbip_reach(floor->box, j);
    const bool is_unbounded = sbip_is_unbounded(floor->box, j);
    for (size_t q = 0; q < floor->sampler->places.count; q++)
        floor->least[q] +=
            is_unbounded && mode[q] != 0 ? -INFINITY : centre * mode[q] - spread * fabs(mode[q]);
}

static sbip_status judge_unbounded(const sbip_sampler *sampler, size_t place, const char *name,
                                   sbip_posedness *posedness) {
    double x[SBIP_MAX_SPACE];
    sbip_place(sampler->places, place, x);
    *posedness = (sbip_posedness){.verdict = sampler->field->exponential ? SBIP_WELL_POSED : SBIP_ILL_POSED,
                                  .coercivity = NAN};
    if (sampler->field->exponential)
        snprintf(posedness->reason, sizeof posedness->reason,
                 "%s is an exponential, and so positive for every y", name);
    else
        snprintf(
            posedness->reason, sizeof posedness->reason,
            "%s must be positive, but it is affine in a normal parameter, which can make it negative at x = "
            "%.60s; use form: exp",
            name, sbip_phrase_point(sampler->places.dimension, x, 1).text);
    return SBIP_OK;
}

sbip_status sbip_floor_judge(const sbip_floor *floor, const char *name, sbip_arena *arena,
                             sbip_posedness *posedness, sbip_error *err) {
    const sbip_sampler *sampler = floor->sampler;
    const sbip_parameters *box = floor->box;
    size_t worst = 0;
    for (size_t q = 1; q < sampler->places.count; q++)
        if (floor->least[q] < floor->least[worst]) worst = q;
    const double least = sampler->field->exponential ? exp(floor->least[worst]) : floor->least[worst];
    if (isinf(floor->least[worst])) return judge_unbounded(sampler, worst, name, posedness);
    if (sampler->field->exponential || least > 0) {
        *posedness = (sbip_posedness){.verdict = SBIP_WELL_POSED, .coercivity = least};
        snprintf(posedness->reason, sizeof posedness->reason,
                 "%s is at least %.4g at every Gauss point, over the whole prior", name, least);
        return SBIP_OK;
    }
    double x[SBIP_MAX_SPACE], *y = sbip_take(arena, box->count, sizeof *y);
    SBIP_TRY(sbip_arena_check(arena, name, err));
    sbip_place(sampler->places, worst, x);
    for (size_t j = 0; j < box->count; j++) {
        const double mode = j < sampler->field->terms ? sbip_mode_at(sampler, j, x) : 0;
        y[j] = mode > 0 ? box->lower[j] : mode < 0 ? box->upper[j] : sbip_centre(box, j);
    }
    *posedness = (sbip_posedness){.verdict = SBIP_ILL_POSED, .coercivity = NAN};
    snprintf(posedness->reason, sizeof posedness->reason,
             "%s must be positive, but falls to %.4g at x = %.60s for y = %s", name, least,
             sbip_phrase_point(sampler->places.dimension, x, 1).text,
             sbip_phrase_point(box->count, y, 1).text);
    return SBIP_OK;
}

/* ---- Truncation: the kept modes and the dropped ones range independently ---- */

typedef struct {
    double centre, radius;
} interval;

typedef struct {
    const sbip_parameters *box;
    sbip_sampler sampler;
    interval *all, *dropped; /* at each place; `all` includes the mean */
} survey;

static void add_mode(const survey *s, size_t j, interval *sum) {
    const sbip_parameters *box = s->box;
    const double centre = sbip_centre(box, j), radius = sbip_half_width(box, j), *mode = s->sampler.values;
    for (size_t q = 0; q < s->sampler.places.count; q++) {
        sum[q].centre += centre * mode[q];
        sum[q].radius += radius * fabs(mode[q]);
    }
}

static double larger(double a, double b) { return a > b ? a : b; }

static sbip_extremes find_extremes(const survey *s) {
    sbip_extremes e = {.relative_least = INFINITY};
    for (size_t q = 0; q < s->sampler.places.count; q++) {
        const interval all = s->all[q], dropped = s->dropped[q];
        const double kept_radius = larger(all.radius - dropped.radius, 0);
        double c = all.centre, low = -dropped.centre - kept_radius, high = -dropped.centre + kept_radius;
        double change = fabs(dropped.centre) + dropped.radius;
        if (s->sampler.field->exponential) {
            c = exp(c);
            change = c * exp(high) *
                     larger(expm1(dropped.centre + dropped.radius), -expm1(dropped.centre - dropped.radius));
            low = c * expm1(low);
            high = c * expm1(high);
        }
        /* Now a' - c ranges from low to high. */
        e.change = larger(e.change, change);
        e.relative_change = larger(e.relative_change, change / c);
        e.relative_least = -larger(-e.relative_least, -(1 + low / c));
        e.relative_drift = larger(e.relative_drift, larger(-low, high) / c);
    }
    return e;
}

/* Adds |psi_j| for first <= j < end to the radii of `dropped`, and gives the largest that they add. */
static sbip_status add_later_modes(survey *s, size_t first, size_t end, double *largest, sbip_error *err) {
    const size_t points = s->sampler.places.count;
    for (size_t q = 0; q < points; q++) s->dropped[q].centre = 0;
    for (size_t j = first; j < end; j++) {
        SBIP_TRY(sbip_sample_mode(&s->sampler, j, err));
        for (size_t q = 0; q < points; q++) s->dropped[q].centre += fabs(s->sampler.values[q]);
    }
    *largest = 0;
    for (size_t q = 0; q < points; q++) {
        s->dropped[q].radius += s->dropped[q].centre;
        *largest = larger(*largest, s->dropped[q].centre);
    }
    return SBIP_OK;
}

/* Sums the modes from J to about 4 J, for parameters with the last one's range. If they decay as a power of
 * j, the sums over successive doublings of j fall geometrically, which gives the rest. NaN if the formula has
 * no finite value for some later j. */
static double estimate_beyond(survey *s) {
    const sbip_parameters *box = s->box;
    const size_t base = sbip_max(box->count, 8), ends[] = {box->count, base, 2 * base, 4 * base};
    double sums[3], beyond = 0;
    for (size_t q = 0; q < s->sampler.places.count; q++) s->dropped[q].radius = 0;
    for (size_t k = 0; k < 3; k++)
        if (add_later_modes(s, ends[k], ends[k + 1], &sums[k], NULL) != SBIP_OK) return NAN;
    if (sums[2] > 0 && sums[2] > 0.95 * sums[1]) return INFINITY;
    const double rest = sums[2] > 0 ? sums[2] * sums[2] / (sums[1] - sums[2]) : 0;
    for (size_t q = 0; q < s->sampler.places.count; q++) {
        double change = sbip_reach(box, box->count - 1) * (s->dropped[q].radius + rest);
        if (s->sampler.field->exponential) change = exp(s->all[q].centre + s->all[q].radius) * expm1(change);
        beyond = larger(beyond, change);
    }
    return beyond;
}

static sbip_status measure(survey *s, sbip_variation *variation, sbip_truncation *truncation,
                           sbip_error *err) {
    const sbip_field *field = s->sampler.field;
    SBIP_TRY(sbip_sample_mean(&s->sampler, err));
    for (size_t q = 0; q < s->sampler.places.count; q++) s->all[q].centre = s->sampler.values[q];
    for (size_t j = 0; j < field->terms; j++) {
        SBIP_TRY(sbip_sample_mode(&s->sampler, j, err));
        add_mode(s, j, s->all);
    }
    for (size_t q = 0; q < s->sampler.places.count; q++)
        variation->centre[q] = field->exponential ? exp(s->all[q].centre) : s->all[q].centre;
    variation->kept[s->box->count] = find_extremes(s);
    for (size_t j = s->box->count; j-- > 0;) {
        if (j < field->terms) {
            SBIP_TRY(sbip_sample_mode(&s->sampler, j, err));
            add_mode(s, j, s->dropped);
        }
        variation->kept[j] = j < field->terms ? find_extremes(s) : variation->kept[j + 1];
        truncation->operator_bound[j] = variation->kept[j].change;
    }
    if (field->endless) truncation->beyond = estimate_beyond(s);
    return SBIP_OK;
}

sbip_status sbip_variation_measure(const sbip_field *field, sbip_places places, const sbip_parameters *box,
                                   sbip_arena *arena, sbip_variation *variation, sbip_truncation *truncation,
                                   sbip_error *err) {
    survey s = {.box = box};
    SBIP_TAKE(arena, s.all, places.count);
    SBIP_TAKE(arena, s.dropped, places.count);
    SBIP_TAKE(arena, variation->kept, box->count + 1);
    SBIP_TAKE(arena, variation->centre, places.count);
    sbip_status status = sbip_sampler_open(field, places, arena, &s.sampler, err);
    if (status == SBIP_OK) status = measure(&s, variation, truncation, err);
    sbip_sampler_close(&s.sampler);
    return status;
}
