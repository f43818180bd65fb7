#include "problems/fem/range.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "problems/verdict.h"

/* ---- The least value ---- */

void sbip_field_extreme(const sbip_sampled *sampled, const sbip_parameters *box, double side,
                        double *values) {
    const sbip_series *series = &sampled->series;
    const double rounding = (double)(sampled->field.terms + 2) * DBL_EPSILON;
    for (size_t q = 0; q < series->size; q++)
        values[q] = series->mean[q] + side * rounding * fabs(series->mean[q]);
    for (size_t j = 0; j < series->terms; j++) {
        const sbip_term *term = &series->term[j];
        const double centre = sbip_centre(box, j),
                     spread = side * (sbip_half_width(box, j) + rounding * sbip_reach(box, j));
        for (size_t k = 0; k < term->count; k++)
            values[sbip_term_index(term, k)] += centre * term->value[k] + spread * fabs(term->value[k]);
    }
    for (size_t q = 0; sampled->field.exponential && q < series->size; q++) values[q] = exp(values[q]);
}

/* A place where a normal parameter enters, or the number of places. */
static size_t find_unbounded(const sbip_series *series, const sbip_parameters *box) {
    for (size_t j = 0; j < series->terms; j++)
        for (size_t k = 0; sbip_is_unbounded(box, j) && k < series->term[j].count; k++)
            if (series->term[j].value[k] != 0) return sbip_term_index(&series->term[j], k);
    return series->size;
}

bool sbip_field_is_unbounded(const sbip_sampled *sampled, const sbip_parameters *box) {
    return find_unbounded(&sampled->series, box) < sampled->series.size;
}

static void judge(const sbip_sampled *sampled, const sbip_parameters *box, const char *name, double *floor,
                  sbip_posedness *posedness) {
    const sbip_series *series = &sampled->series;
    sbip_field_extreme(sampled, box, -1, floor);
    const size_t unbounded = find_unbounded(series, box), worst = gsl_stats_min_index(floor, 1, series->size);
    const bool is_unbounded = unbounded < series->size,
               holds = sampled->field.exponential || (!is_unbounded && floor[worst] > 0);
    double x[SBIP_MAX_SPACE], *y = floor + series->size;
    sbip_place(sampled->places, is_unbounded ? unbounded : worst, x);
    const sbip_phrase place = sbip_phrase_point(sampled->places.space->mesh.dimension, x, 1);
    for (size_t j = 0; j < box->count; j++) {
        const double mode = sbip_term_at(&series->term[j], worst);
        y[j] = mode > 0 ? box->lower[j] : mode < 0 ? box->upper[j] : sbip_centre(box, j);
    }
    if (holds && is_unbounded)
        *posedness = sbip_verdict_with(SBIP_WELL_POSED, NAN,
                                       "%s is an exponential, and so positive for every y", name);
    else if (holds)
        *posedness = sbip_verdict_with(SBIP_WELL_POSED, floor[worst],
                                       "%s is at least %.4g at every Gauss point, over the whole prior", name,
                                       floor[worst]);
    else if (is_unbounded)
        *posedness = sbip_verdict_with(
            SBIP_ILL_POSED, NAN,
            "%s must be positive, but it is affine in a normal parameter, which can make it negative at x = "
            "%.60s; use form: exp",
            name, place.text);
    else
        *posedness = sbip_verdict_with(SBIP_ILL_POSED, NAN,
                                       "%s must be positive, but falls to %.4g at x = %.60s for y = %s", name,
                                       floor[worst], place.text, sbip_phrase_point(box->count, y, 1).text);
}

sbip_status sbip_judge_positive(const sbip_sampled *sampled, const sbip_parameters *box, const char *name,
                                sbip_posedness *posedness, sbip_error *err) {
    sbip_arena arena = {0};
    double *floor = sbip_take(&arena, sampled->series.size + box->count, sizeof *floor);
    SBIP_TRY(sbip_arena_check(&arena, name, err));
    judge(sampled, box, name, floor, posedness);
    sbip_arena_free(&arena);
    return SBIP_OK;
}

/* ---- Truncation: the kept modes and the dropped ones range independently ---- */

typedef struct {
    double centre, radius;
} interval;

typedef struct {
    const sbip_sampled *sampled;
    const sbip_parameters *box;
    interval *all, *dropped; /* at each place; `all` includes the mean */
} survey;

static void add_mode(const survey *s, size_t j, interval *sum) {
    const sbip_term *mode = &s->sampled->series.term[j];
    const double centre = sbip_centre(s->box, j), radius = sbip_half_width(s->box, j);
    for (size_t k = 0; k < mode->count; k++) {
        sum[sbip_term_index(mode, k)].centre += centre * mode->value[k];
        sum[sbip_term_index(mode, k)].radius += radius * fabs(mode->value[k]);
    }
}

static double larger(double a, double b) { return a > b ? a : b; }

static sbip_extremes find_extremes(const survey *s) {
    sbip_extremes e = {.relative_least = INFINITY};
    for (size_t q = 0; q < s->sampled->places.count; q++) {
        const interval all = s->all[q], dropped = s->dropped[q];
        const double kept_radius = larger(all.radius - dropped.radius, 0);
        double c = all.centre, low = -dropped.centre - kept_radius, high = -dropped.centre + kept_radius;
        double change = fabs(dropped.centre) + dropped.radius;
        if (s->sampled->field.exponential) {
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

/* ---- The modes past the last, at a few places ---- */

enum { LEAST_PROBES = 1024, PLACES_PER_PROBE = 16 };

typedef struct {
    sbip_field_sampler sampler;
    size_t *place;
    double *sum, *total; /* of |psi_j|: over one doubling of j, and over all */
} probes;

/* Adds the modes with first <= j < end, and gives the largest that they add. */
static sbip_status add_later_modes(const probes *p, size_t first, size_t end, double *largest) {
    const sbip_field_sampler *sampler = &p->sampler;
    memset(p->sum, 0, sampler->places.count * sizeof *p->sum);
    for (size_t j = first; j < end; j++) {
        SBIP_TRY(sbip_sample_mode(sampler, j, NULL));
        for (size_t i = 0; i < sampler->places.count; i++) p->sum[i] += fabs(sampler->values[i]);
    }
    *largest = 0;
    for (size_t i = 0; i < sampler->places.count; i++) {
        p->total[i] += p->sum[i];
        *largest = larger(*largest, p->sum[i]);
    }
    return SBIP_OK;
}

/* Sums the modes from J to about 4 J, for parameters with the last one's range. If they decay as a power of
 * j, the sums over successive doublings of j fall geometrically, which gives the rest. NaN if the formula has
 * no finite value for some later j. */
static double extend_modes(const survey *s, const probes *p) {
    const sbip_parameters *box = s->box;
    const size_t base = sbip_max(box->count, 8), ends[] = {box->count, base, 2 * base, 4 * base};
    double sums[3], beyond = 0;
    for (size_t k = 0; k < 3; k++)
        if (add_later_modes(p, ends[k], ends[k + 1], &sums[k]) != SBIP_OK) return NAN;
    if (sums[2] > 0 && sums[2] > 0.95 * sums[1]) return INFINITY;
    const double rest = sums[2] > 0 ? sums[2] * sums[2] / (sums[1] - sums[2]) : 0;
    for (size_t i = 0; i < p->sampler.places.count; i++) {
        const interval all = s->all[p->place[i]];
        double change = sbip_reach(box, box->count - 1) * (p->total[i] + rest);
        if (s->sampled->field.exponential) change = exp(all.centre + all.radius) * expm1(change);
        beyond = larger(beyond, change);
    }
    return beyond;
}

/* Of many places, it takes `peak` and others in steps of the golden ratio, which no mesh's rows repeat. */
static sbip_status estimate_beyond(const survey *s, size_t peak, sbip_arena *arena, double *beyond,
                                   sbip_error *err) {
    const sbip_places places = s->sampled->places;
    const size_t count = sbip_min(places.count, sbip_max(LEAST_PROBES, places.count / PLACES_PER_PROBE));
    probes p;
    SBIP_TAKE(arena, p.place, count);
    SBIP_TAKE(arena, p.sum, count);
    SBIP_TAKE(arena, p.total, count);
    SBIP_TRY(sbip_arena_check(arena, "the truncation bounds", err));
    for (size_t i = 0; i < count; i++) {
        const double turn = fmod((double)i * (sqrt(5) - 1) / 2, 1);
        p.place[i] =
            count == places.count ? i : (peak + (size_t)(turn * (double)places.count)) % places.count;
    }
    sbip_status status = sbip_field_sampler_open(&s->sampled->field, places, arena, &p.sampler, err);
    if (status == SBIP_OK) status = sbip_pick_places(places, count, p.place, arena, &p.sampler.places, err);
    if (status == SBIP_OK) *beyond = extend_modes(s, &p);
    sbip_field_sampler_close(&p.sampler);
    return status;
}

sbip_status sbip_variation_measure(const sbip_sampled *sampled, const sbip_parameters *box, sbip_arena *arena,
                                   sbip_variation *variation, sbip_truncation *truncation, sbip_error *err) {
    const size_t count = sampled->places.count;
    survey s = {sampled, box, sbip_take(arena, count, sizeof *s.all),
                sbip_take(arena, count, sizeof *s.dropped)};
    SBIP_TAKE(arena, variation->kept, box->count + 1);
    SBIP_TAKE(arena, variation->centre, count);
    SBIP_TRY(sbip_arena_check(arena, "the truncation bounds", err));
    for (size_t q = 0; q < count; q++) s.all[q].centre = sampled->series.mean[q];
    for (size_t j = 0; j < box->count; j++) add_mode(&s, j, s.all);
    for (size_t q = 0; q < count; q++)
        variation->centre[q] = sampled->field.exponential ? exp(s.all[q].centre) : s.all[q].centre;
    variation->kept[box->count] = find_extremes(&s);
    size_t peak = 0; /* of the later half of the modes */
    for (size_t j = box->count; j-- > 0;) {
        add_mode(&s, j, s.dropped);
        variation->kept[j] = sampled->series.term[j].count ? find_extremes(&s) : variation->kept[j + 1];
        truncation->operator_bound[j] = variation->kept[j].change;
        if (j == box->count / 2) peak = gsl_stats_max_index(&s.dropped->radius, 2, count);
    }
    return sampled->field.endless ? estimate_beyond(&s, peak, arena, &truncation->beyond, err) : SBIP_OK;
}
