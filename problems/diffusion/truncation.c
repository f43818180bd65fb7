/* Bounds on what the coefficient's last modes do. Let c be the coefficient at the prior's centre, and
 * |v| = (integral of c |grad v|^2)^(1/2). The solutions u and u' for two coefficients a and a' obey
 *     |u - u'| <= sup (|a - a'| / c) |u'| / inf (a / c),
 * as testing the difference of their equations with u - u' shows. With a' the truncated coefficient, one use
 * bounds |u'| by way of the centre's solution, and a second bounds |u - u'|. At a Gauss point, the kept modes
 * and the dropped ones each range over an interval, independently, so all these extremes are exact. */
#include "problems/diffusion/diffusion.h"
#include "problems/proof/norms.h"

/* The range of a sum of modes at a Gauss point. */
typedef struct {
    double centre, radius;
} interval;

typedef struct {
    const sbip_diffusion *model;
    sbip_arena arena;
    sbip_sampler sampler;
    sbip_solve solve;
    interval *all, *dropped; /* at each Gauss point; `all` includes the mean */
} survey;

/* Extremes over the prior and the Gauss points. */
typedef struct {
    double change;          /* sup |a - a'| */
    double relative_change; /* sup |a - a'| / c */
    double relative_least;  /* inf a' / c */
    double relative_drift;  /* sup |a' - c| / c */
} extremes;

static void add_mode(const survey *s, size_t j, interval *sum) {
    const sbip_parameters *box = &s->model->system.box;
    const double centre = sbip_centre(box, j), radius = sbip_half_width(box, j), *mode = s->sampler.values;
    for (size_t q = 0; q < s->model->space.points; q++) {
        sum[q].centre += centre * mode[q];
        sum[q].radius += radius * fabs(mode[q]);
    }
}

static double larger(double a, double b) { return a > b ? a : b; }

static extremes find_extremes(const survey *s) {
    extremes e = {.relative_least = INFINITY};
    for (size_t q = 0; q < s->model->space.points; q++) {
        const interval all = s->all[q], dropped = s->dropped[q];
        const double kept_radius = larger(all.radius - dropped.radius, 0);
        double c = all.centre, low = -dropped.centre - kept_radius, high = -dropped.centre + kept_radius;
        double change = fabs(dropped.centre) + dropped.radius;
        if (s->model->coefficient.exponential) {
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

/* |G(u) - G(u')|_Gamma / |u - u'| at most, times |u| at the centre. */
static sbip_status measure_scale(survey *s, sbip_whiten *whiten, const void *noise, double *scale,
                                 sbip_error *err) {
    const sbip_diffusion *model = s->model;
    SBIP_TRY(sbip_solve_open(&model->system, 1, &s->arena, &s->solve, err));
    SBIP_TRY(sbip_solve_run(&s->solve, err));
    double *c = s->sampler.values;
    for (size_t q = 0; q < model->space.points; q++)
        c[q] = model->coefficient.exponential ? exp(s->all[q].centre) : s->all[q].centre;
    SBIP_TRY(sbip_observation_gain(&model->system, &s->solve, whiten, noise, scale, err));
    *scale *= sqrt(sbip_energy(&model->space, c, s->solve.assembly.rhs));
    return SBIP_OK;
}

/* Adds |psi_j| for first <= j < end to the radii of `dropped`, and gives the largest that they add. */
static sbip_status add_later_modes(survey *s, size_t first, size_t end, double *largest, sbip_error *err) {
    const size_t points = s->model->space.points;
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
    const sbip_parameters *box = &s->model->system.box;
    const size_t base = sbip_max(box->count, 8), ends[] = {box->count, base, 2 * base, 4 * base};
    double sums[3], beyond = 0;
    for (size_t q = 0; q < s->model->space.points; q++) s->dropped[q].radius = 0;
    for (size_t k = 0; k < 3; k++)
        if (add_later_modes(s, ends[k], ends[k + 1], &sums[k], NULL) != SBIP_OK) return NAN;
    if (sums[2] > 0 && sums[2] > 0.95 * sums[1]) return INFINITY;
    const double rest = sums[2] > 0 ? sums[2] * sums[2] / (sums[1] - sums[2]) : 0;
    for (size_t q = 0; q < s->model->space.points; q++) {
        double change = sbip_reach(box, box->count - 1) * (s->dropped[q].radius + rest);
        if (s->model->coefficient.exponential)
            change = exp(s->all[q].centre + s->all[q].radius) * expm1(change);
        beyond = larger(beyond, change);
    }
    return beyond;
}

static sbip_status survey_all(survey *s, sbip_error *err) {
    const sbip_diffusion *model = s->model;
    SBIP_TAKE(&s->arena, s->all, model->space.points);
    SBIP_TAKE(&s->arena, s->dropped, model->space.points);
    SBIP_TRY(sbip_sampler_open(&model->coefficient, &model->space, &s->arena, &s->sampler, err));
    SBIP_TRY(sbip_sample_mean(&s->sampler, err));
    for (size_t q = 0; q < model->space.points; q++) s->all[q].centre = s->sampler.values[q];
    for (size_t j = 0; j < model->coefficient.terms; j++) {
        SBIP_TRY(sbip_sample_mode(&s->sampler, j, err));
        add_mode(s, j, s->all);
    }
    return SBIP_OK;
}

static sbip_status bound(survey *s, sbip_whiten *whiten, const void *noise, sbip_truncation *truncation,
                         sbip_error *err) {
    const sbip_diffusion *model = s->model;
    SBIP_TRY(survey_all(s, err));
    double scale = NAN;
    if (whiten) SBIP_TRY(measure_scale(s, whiten, noise, &scale, err));
    const extremes whole = find_extremes(s);
    scale = whole.relative_least > 0 ? scale / whole.relative_least : NAN;
    truncation->radius = scale * whole.relative_drift;

    extremes e = whole;
    for (size_t j = model->system.box.count; j-- > 0;) {
        if (j < model->coefficient.terms) {
            SBIP_TRY(sbip_sample_mode(&s->sampler, j, err));
            add_mode(s, j, s->dropped);
            e = find_extremes(s);
        }
        truncation->operator_bound[j] = e.change;
        /* If 0 lies outside a dropped range, a' need not be positive. */
        if (e.relative_least > 0)
            truncation->observations[j] =
                scale * e.relative_change * (1 + e.relative_drift / e.relative_least);
    }
    if (model->coefficient.endless) truncation->beyond = estimate_beyond(s);
    return SBIP_OK;
}

sbip_status sbip_diffusion_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                      const void *noise, sbip_truncation *truncation, sbip_error *err) {
    survey s = {.model = state};
    const sbip_status status =
        bound(&s, posedness->verdict == SBIP_WELL_POSED ? whiten : NULL, noise, truncation, err);
    sbip_factor_close(&s.solve.factor);
    sbip_sampler_close(&s.sampler);
    sbip_arena_free(&s.arena);
    return status;
}
