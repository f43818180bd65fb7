/* The least eigenvalue is concave in the entries. So over ranges of them it is least at their ends, and for
 * affine entries at a corner of the prior. The search fixes one parameter after another, until the ranges
 * left are safe. */
#include "problems/diffusion/tensor.h"

#include "problems/diffusion/parts.h"
#include "problems/verdict.h"
#include "quadrature/measure.h"

enum { EFFORT = 20000000 };

typedef struct {
    double middle[SBIP_MAX_COMPONENTS], radius[SBIP_MAX_COMPONENTS];
} ranges;

typedef struct {
    const sbip_diffusion *model;
    size_t point, tried;
    double least, *y;
    bool has_witness, is_in_doubt;
} search;

/* Smith's formula, for the components in their order. */
static double least_eigenvalue(size_t n, const double *a) {
    if (n < 3) return n == 1 ? a[0] : (a[0] + a[2]) / 2 - hypot((a[0] - a[2]) / 2, a[1]);
    const double mean = (a[0] + a[2] + a[5]) / 3, d[] = {a[0] - mean, a[2] - mean, a[5] - mean};
    const double p =
        sqrt((d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 2 * (a[1] * a[1] + a[3] * a[3] + a[4] * a[4])) / 6);
    if (!(p > 0)) return mean;
    const double b[3][3] = {
        {d[0] / p, a[1] / p, a[3] / p}, {a[1] / p, d[1] / p, a[4] / p}, {a[3] / p, a[4] / p, d[2] / p}};
    const double half = sbip_adjugate(b, (double[3][3]){{0}}) / 2;
    return mean + 2 * p * cos((acos(fmax(-1, fmin(half, 1))) + 2 * M_PI) / 3);
}

/* Signs do not change definiteness and neither do scales, so the matrix is taken with 1 on its diagonal. */
static double least_over(const search *s, const ranges *r) {
    const size_t n = s->model->space.mesh.dimension, components = s->model->space.element.components;
    static const size_t row[] = {0, 0, 2, 0, 2, 5}, column[] = {0, 2, 2, 5, 5, 5},
                        sign_bit[] = {0, 1, 0, 2, 4, 0};
    double least = INFINITY;
    /* A sign for each entry off the diagonal: 1, 2 or 8 choices. */
    for (size_t signs = 0; signs < (n == 3 ? 8U : n); signs++) {
        double a[SBIP_MAX_COMPONENTS] = {0}, scaled[SBIP_MAX_COMPONENTS] = {0}, lowest = INFINITY;
        for (size_t c = 0; c < components; c++) {
            a[c] = r->middle[c] + (signs & sign_bit[c] ? 1 : -1) * r->radius[c];
            if (s->model->parts[c].sampled.field.exponential) a[c] = exp(a[c]);
            if (row[c] == column[c]) lowest = fmin(lowest, a[c]);
        }
        for (size_t c = 0; c < components; c++) scaled[c] = a[c] / sqrt(a[row[c]]) / sqrt(a[column[c]]);
        const double value = least_eigenvalue(n, scaled);
        least = fmin(least, isfinite(value) ? (value - 1e-12) * lowest : -INFINITY);
    }
    return least;
}

static double mode_of(const search *s, size_t c, size_t j) {
    const sbip_part *part = &s->model->parts[c];
    return part->is_present ? sbip_term_at(&part->sampled.series.term[j], s->point) : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each parameter that enters */
static void descend(search *s, size_t j, const ranges *r) {
    const sbip_parameters *box = &s->model->system.box;
    const double least = least_over(s, r);
    if (least > 0) s->least = fmin(s->least, least);
    if (least > 0 || s->has_witness) return;
    ranges ends[2] = {*r, *r};
    bool enters = false, is_curved = false;
    for (; j < box->count && !enters; j++)
        for (size_t c = 0; c < SBIP_MAX_COMPONENTS; c++) {
            const double change = sbip_half_width(box, j) * mode_of(s, c, j);
            enters |= change != 0;
            is_curved |= change != 0 && s->model->parts[c].sampled.field.exponential;
            for (size_t end = 0; end < 2; end++) {
                ends[end].middle[c] += end ? change : -change;
                ends[end].radius[c] = fmax(ends[end].radius[c] - fabs(change), 0);
            }
        }
    s->has_witness = !enters;
    s->is_in_doubt |= is_curved || ++s->tried > EFFORT;
    const size_t worse = least_over(s, &ends[1]) < least_over(s, &ends[0]);
    for (size_t turn = 0; turn < 2 && !s->has_witness && s->tried <= EFFORT; turn++) {
        s->y[j - 1] = worse ^ turn ? box->upper[j - 1] : box->lower[j - 1];
        descend(s, j, &ends[worse ^ turn]);
    }
}

static void search_at(search *s) {
    const sbip_parameters *box = &s->model->system.box;
    ranges r = {{0}, {0}};
    for (size_t c = 0; c < SBIP_MAX_COMPONENTS; c++) {
        const sbip_sampled *sampled = &s->model->parts[c].sampled;
        if (s->model->parts[c].is_present) r.middle[c] = sampled->series.mean[s->point];
        for (size_t j = sampled->field.first; j < sampled->field.first + sampled->field.terms; j++) {
            const double mode = mode_of(s, c, j);
            s->y[j] = sbip_centre(box, j);
            r.middle[c] += s->y[j] * mode;
            r.radius[c] += sbip_half_width(box, j) * fabs(mode);
        }
    }
    descend(s, 0, &r);
}

sbip_status sbip_judge_tensor(const sbip_diffusion *model, sbip_posedness *posedness, sbip_error *err) {
    const sbip_parameters *box = &model->system.box;
    for (size_t i = 0; i < model->space.mesh.dimension; i++) {
        const size_t c = sbip_component(i, i);
        SBIP_TRY(sbip_judge_positive(&model->parts[c].sampled, box, sbip_component_names[c], posedness, err));
        if (posedness->verdict != SBIP_WELL_POSED) return SBIP_OK;
    }
    bool is_unbounded = false, is_diagonal = true;
    for (size_t i = 0; i < model->space.mesh.dimension; i++)
        for (size_t k = 0; k <= i; k++) {
            const size_t c = sbip_component(i, k);
            const sbip_sampled *entry = &model->parts[c].sampled;
            is_diagonal &= i == k || !model->parts[c].is_present;
            if (!sbip_field_is_unbounded(entry, box)) continue;
            is_unbounded = true;
            if (entry->field.exponential) continue;
            /* Its square grows both ways along that parameter, and the diagonal's product in one at most. */
            *posedness = sbip_verdict_with(
                SBIP_ILL_POSED, NAN,
                "the tensor must be positive definite, but %s is affine in a normal parameter, which "
                "can make it outgrow the diagonal; give that parameter a range",
                sbip_component_names[c]);
            return SBIP_OK;
        }
    if (is_unbounded && is_diagonal) {
        *posedness = (sbip_posedness){SBIP_WELL_POSED, NAN,
                                      "the tensor is diagonal, and its entries are positive for every y"};
        return SBIP_OK;
    }
    sbip_arena arena = {0};
    search s = {.model = model, .least = INFINITY, .y = sbip_take(&arena, box->count, sizeof(double))};
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    for (size_t j = 0; j < box->count; j++) s.y[j] = sbip_centre(box, j);
    for (; s.point < model->space.points && !s.has_witness; s.point++) search_at(&s);
    double x[SBIP_MAX_SPACE];
    sbip_space_point(&model->space, s.point - 1, x);
    *posedness = (sbip_posedness){
        SBIP_UNPROVEN, NAN,
        "the tensor is definite at the corners of the prior that were tried, but that is no proof"};
    if (s.has_witness) {
        *posedness = sbip_verdict_with(SBIP_ILL_POSED, NAN,
                                       "the tensor is not positive definite at x = %.60s for y = %s",
                                       sbip_phrase_point(model->space.mesh.dimension, x, 1).text,
                                       sbip_phrase_point(box->count, s.y, 1).text);
    } else if (!s.is_in_doubt && is_unbounded) {
        *posedness = sbip_verdict_with(
            SBIP_UNPROVEN, NAN,
            "the tensor is definite as far as %g deviations, where a normal prior is cut off, but may "
            "not be beyond",
            SBIP_NORMAL_REACH);
    } else if (!s.is_in_doubt) {
        *posedness = sbip_verdict_with(
            SBIP_WELL_POSED, s.least,
            "the tensor's eigenvalues are at least %.4g at every Gauss point, over the whole prior", s.least);
    }
    sbip_arena_free(&arena);
    return SBIP_OK;
}
