#include "inference/target/moments.h"

#include <cblas.h>
#include <string.h>

#include "core/sum.h"
#include "core/vector.h"

/* A weight this far below the largest is zero, which spares all later arithmetic from subnormal numbers. */
#define LEAST_LOG_WEIGHT (-400.0)

sbip_status sbip_layout_init(sbip_layout *layout, const sbip_target *target, const double *u,
                             const double *row, sbip_arena *arena, sbip_error *err) {
    const size_t parameters = target->residuals ? target->dimension : 0, count = parameters + target->qois;
    *layout =
        (sbip_layout){.target = target, .parameters = parameters, .count = count, .size = 1 + 2 * count};
    if (parameters > 1 && sbip_has_covariance(target)) {
        layout->covariance = layout->size;
        layout->size += parameters * parameters;
    }
    if (target->qoi_unit) {
        layout->qoi_products = layout->size;
        layout->size += target->qois * target->qois;
    }
    SBIP_TAKE(arena, layout->centre, count);
    SBIP_TRY(sbip_arena_check(arena, "the moments", err));
    memcpy(layout->centre, u, parameters * sizeof *u);
    memcpy(layout->centre + parameters, row + target->residuals, target->qois * sizeof *row);
    return SBIP_OK;
}

sbip_status sbip_moments_init(sbip_moments *moments, const sbip_layout *layout, sbip_arena *arena,
                              sbip_error *err) {
    moments->shift = -INFINITY;
    SBIP_TAKE(arena, moments->sums, layout->size);
    SBIP_TAKE(arena, moments->lost, 1 + 2 * layout->count);
    SBIP_TAKE(arena, moments->peak, 1 + 2 * layout->count);
    return sbip_arena_check(arena, "the moments", err);
}

static void multiply(sbip_moments *moments, const sbip_layout *layout, double factor) {
    for (size_t i = 0; i < layout->size; i++) moments->sums[i] *= factor;
    for (size_t i = 0; moments->lost && i <= 2 * layout->count; i++) moments->lost[i] *= factor;
    for (size_t i = 0; moments->peak && i <= 2 * layout->count; i++) moments->peak[i] *= factor;
}

void sbip_moments_clear(sbip_moments *moments, const sbip_layout *layout) {
    multiply(moments, layout, 0);
    moments->shift = -INFINITY;
}

static void raise_shift(sbip_moments *moments, const sbip_layout *layout, double shift) {
    if (shift <= moments->shift) return;
    if (isfinite(moments->shift)) multiply(moments, layout, exp(moments->shift - shift));
    moments->shift = shift;
}

/* Adds to w, w x and w x^2, and folds the rounding errors back in. */
static void add_diagonal(sbip_moments *moments, const sbip_layout *layout, const double *terms,
                         double factor) {
    for (size_t i = 0; i <= 2 * layout->count; i++) {
        sbip_sum sum = {moments->sums[i], 0};
        sbip_sum_add(&sum, factor * terms[i] + (moments->lost ? moments->lost[i] : 0));
        moments->sums[i] = sum.rounded;
        if (moments->lost) moments->lost[i] = sum.lost;
    }
}

static size_t whole_tiles(size_t count) { return sbip_shares(count, SBIP_LANES) * SBIP_LANES; }

SBIP_KERNEL static void exponentiate(size_t count, const double *log_weight, double shift, double *weight) {
    for (size_t first = 0; first < count; first += SBIP_LANES) {
        SBIP_EACH_LANE(lane) {
            const double exponent = log_weight[first + lane] - shift;
            const double power = exp(exponent > LEAST_LOG_WEIGHT ? exponent : LEAST_LOG_WEIGHT);
            weight[first + lane] = exponent > LEAST_LOG_WEIGHT ? power : 0;
        }
    }
}

void sbip_exponentiate(size_t count, const double *log_weight, double shift, double *weight) {
    exponentiate(count, log_weight, shift, weight);
}

size_t sbip_moments_scratch(const sbip_layout *layout, size_t count) {
    const size_t kept = layout->covariance || layout->qoi_products ? count : 1;
    return whole_tiles(count) + 1 + (2 + kept) * layout->count;
}

/* Sums the points' terms, and leaves sqrt |w| x in the rows of `scaled`, which are `stride` apart. */
SBIP_KERNEL static void sum_terms(const sbip_layout *layout, const sbip_points *points, const double *weight,
                                  double *restrict terms, double *restrict peak, double *restrict scaled,
                                  size_t stride) {
    const sbip_target *target = layout->target;
    const size_t n = layout->count, parameters = layout->parameters;
    const double *restrict centre = layout->centre;
    for (size_t i = 0; i < points->count; i++, scaled += stride) {
        const double *u = points->u + i * target->dimension;
        const double *qoi = points->rows + i * sbip_target_width(target) + target->residuals;
        const double w = weight[i], root = sqrt(fabs(w));
        for (size_t c = 0; c < parameters; c++) scaled[c] = u[c] - centre[c];
        for (size_t c = parameters; c < n; c++) scaled[c] = qoi[c - parameters] - centre[c];
        for (size_t c = parameters; peak && c < n; c++) {
            const double first = fabs(w * scaled[c]), second = first * fabs(scaled[c]);
            peak[1 + c] = first > peak[1 + c] ? first : peak[1 + c];
            peak[1 + n + c] = second > peak[1 + n + c] ? second : peak[1 + n + c];
        }
        if (peak && w > peak[0]) peak[0] = w;
        terms[0] += w;
        for (size_t c = 0; c < n; c++) {
            terms[1 + c] += w * scaled[c];
            terms[1 + n + c] += w * scaled[c] * scaled[c];
            scaled[c] *= root;
        }
    }
}

static void add_products(size_t count, const double *signs, size_t width, const double *scaled, size_t stride,
                         double *products) {
    if (!signs) {
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)width, (int)count, 1, scaled, (int)stride, 1,
                    products, (int)width);
        return;
    }
    /* Signed weights come from sparse grids, whose nodes are mostly zero. */
    for (const double *x = scaled; x < scaled + count * stride; x += stride, signs++)
        for (size_t a = 0; a < width; a++)
            for (size_t b = fabs(x[a]) > 0 ? a : width; b < width; b++)
                products[a * width + b] += copysign(1, *signs) * x[a] * x[b];
}

void sbip_moments_add(sbip_moments *moments, const sbip_layout *layout, const sbip_points *points,
                      double *scratch) {
    const size_t count = points->count, n = layout->count;
    double *weight = scratch, *terms = weight + whole_tiles(count), *scaled = terms + 1 + 2 * n,
           highest = -INFINITY;
    for (size_t i = 0; i < whole_tiles(count); i++) {
        weight[i] = points->log_weight[i < count ? i : 0];
        highest = weight[i] > highest ? weight[i] : highest;
    }
    raise_shift(moments, layout, highest);
    exponentiate(count, weight, moments->shift, weight);
    bool is_signed = false;
    for (size_t i = 0; points->factor && i < count; i++) {
        weight[i] *= points->factor[i];
        is_signed |= weight[i] < 0;
    }
    memset(terms, 0, (1 + 2 * n) * sizeof *terms);
    sum_terms(layout, points, weight, terms, moments->peak, scaled,
              layout->covariance || layout->qoi_products ? n : 0);
    add_diagonal(moments, layout, terms, 1);
    const double *signs = is_signed ? weight : NULL;
    if (layout->covariance)
        add_products(count, signs, layout->parameters, scaled, n, moments->sums + layout->covariance);
    if (layout->qoi_products && n > layout->parameters)
        add_products(count, signs, n - layout->parameters, scaled + layout->parameters, n,
                     moments->sums + layout->qoi_products);
}

void sbip_moments_merge(sbip_moments *moments, const sbip_layout *layout, const sbip_moments *other,
                        double factor) {
    raise_shift(moments, layout, other->shift);
    if (!(other->shift - moments->shift > LEAST_LOG_WEIGHT)) return;
    factor *= exp(other->shift - moments->shift);
    add_diagonal(moments, layout, other->sums, factor);
    for (size_t i = 1 + 2 * layout->count; i < layout->size; i++) moments->sums[i] += factor * other->sums[i];
    for (size_t i = 0; moments->peak && other->peak && i <= 2 * layout->count; i++)
        moments->peak[i] = fmax(moments->peak[i], factor * other->peak[i]);
}
