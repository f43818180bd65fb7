#include "problems/operator/series.h"

#include <stdlib.h>
#include <string.h>

#include "core/vector.h"
#include "problems/operator/pattern.h"

/* The sums of a band of rows stay in registers while all terms pass by. */
enum { BAND = 4 };

/* What one term adds to one band. */
typedef struct sbip_slice {
    size_t term;
    double value[BAND];
} slice;

SBIP_KERNEL static void add_whole(size_t count, double factor, const double *restrict term,
                                  double *restrict v) {
    for (size_t i = 0; i < count; i++) v[i] += factor * term[i];
}

void sbip_term_add(const sbip_term *term, double factor, double *v) {
    if (!term->index) add_whole(term->count, factor, term->value, v);
    for (size_t k = 0; term->index && k < term->count; k++) v[term->index[k]] += factor * term->value[k];
}

double sbip_term_at(const sbip_term *term, size_t index) {
    if (!term->index) return term->count ? term->value[index] : 0;
    const size_t *found = bsearch(&index, term->index, term->count, sizeof index, sbip_compare_indices);
    return found ? term->value[found - term->index] : 0;
}

sbip_status sbip_series_init(size_t size, size_t terms, sbip_arena *arena, sbip_series *series,
                             sbip_error *err) {
    *series = (sbip_series){.size = size, .terms = terms};
    SBIP_TAKE(arena, series->mean, size);
    SBIP_TAKE(arena, series->term, terms);
    return sbip_arena_check(arena, "the model's terms", err);
}

sbip_status sbip_series_set(sbip_series *series, size_t j, const double *values, sbip_arena *arena,
                            sbip_error *err) {
    size_t nonzeros = 0;
    for (size_t i = 0; i < series->size; i++) nonzeros += values[i] != 0;
    if (nonzeros == 0) return SBIP_OK;
    const bool whole = 2 * nonzeros >= series->size;
    sbip_term term = {.count = whole ? series->size : nonzeros};

    /* Each term is small enough to be granted, so only their sum shows that they cannot fit. */
    series->stored += term.count;
    const double bytes = (double)series->stored * sizeof(double);
    if (bytes > sbip_memory_size() / 2)
        return sbip_fail(err, SBIP_FAILED, "no memory for the modes: the first %zu of %zu take %.3g GiB",
                         j + 1, series->terms, bytes / 0x1p30);

    SBIP_TAKE(arena, term.value, term.count);
    if (!whole) SBIP_TAKE(arena, term.index, term.count);
    SBIP_TRY(sbip_arena_check(arena, "the modes", err));
    if (whole) memcpy(term.value, values, term.count * sizeof *values);
    for (size_t i = 0, k = 0; !whole && k < term.count; i++) {
        term.index[k] = i;
        term.value[k] = values[i];
        k += values[i] != 0;
    }
    series->term[j] = term;
    return SBIP_OK;
}

/* Advances cursor[band] once for each term that touches the band, and fills the slices if there are any. */
static void deal_terms(const sbip_series *series, size_t *cursor, slice *slices) {
    for (size_t j = 0; j < series->terms; j++) {
        const sbip_term *term = &series->term[j];
        for (size_t k = 0; k < term->count; k++) {
            const size_t row = sbip_term_index(term, k), band = row / BAND;
            if (k == 0 || sbip_term_index(term, k - 1) / BAND != band) cursor[band]++;
            if (!slices) continue;
            slices[cursor[band] - 1].term = j;
            slices[cursor[band] - 1].value[row % BAND] = term->value[k];
        }
    }
}

static size_t count_bands(const sbip_series *series) { return sbip_shares(series->size, BAND); }

sbip_status sbip_series_pack(sbip_series *series, sbip_arena *arena, sbip_error *err) {
    const size_t bands = count_bands(series);
    size_t *start = SBIP_TAKE(arena, series->band_start, bands + 2);
    SBIP_TRY(sbip_arena_check(arena, "the modes", err));
    deal_terms(series, start + 2, NULL);
    for (size_t band = 0; band < bands; band++) start[band + 2] += start[band + 1];
    SBIP_TAKE(arena, series->slice, start[bands + 1]);
    SBIP_TRY(sbip_arena_check(arena, "the modes", err));
    deal_terms(series, start + 1, series->slice);
    return SBIP_OK;
}

SBIP_KERNEL static void evaluate_lanes(const sbip_series *series, const double *restrict y,
                                       double *restrict v) {
    /* A truncated model's last parameters are zero. */
    size_t used = series->terms * SBIP_LANES;
    while (used > 0 && y[used - 1] == 0) used--;
    used = sbip_shares(used, SBIP_LANES);
    for (size_t band = 0; band < count_bands(series); band++) {
        const size_t first = band * BAND, rows = sbip_min(BAND, series->size - first);
        const slice *end = series->slice + series->band_start[band + 1];
        const slice *start = series->slice + series->band_start[band];
        while (end > start && end[-1].term >= used) end--;
        sbip_lanes sum[BAND];
        for (size_t r = 0; r < BAND; r++) {
            const double mean = r < rows ? series->mean[first + r] : 0;
            SBIP_EACH_LANE(lane) sum[r][lane] = mean;
        }
        for (const slice *s = start; s < end; s++)
            for (size_t r = 0; r < BAND; r++)
                SBIP_EACH_LANE(lane) sum[r][lane] += s->value[r] * y[s->term * SBIP_LANES + lane];
        for (size_t r = 0; r < BAND; r++)
            if (r < rows)
                SBIP_EACH_LANE(lane) v[(first + r) * SBIP_LANES + lane] = sum[r][lane];
    }
}

void sbip_series_evaluate(const sbip_series *series, size_t width, const double *y, double *v) {
    if (width > 1) {
        evaluate_lanes(series, y, v);
        return;
    }
    memcpy(v, series->mean, series->size * sizeof *v);
    /* Most coordinates of a sparse grid's node are zero. */
    for (size_t j = 0; j < series->terms; j++)
        if (y[j] != 0) sbip_term_add(&series->term[j], y[j], v);
}

void sbip_series_magnitude(const sbip_series *series, const double *y, double *v) {
    for (size_t i = 0; i < series->size; i++) v[i] = fabs(series->mean[i]);
    for (size_t j = 0; j < series->terms; j++) {
        const sbip_term *term = &series->term[j];
        for (size_t k = 0; k < term->count; k++) v[sbip_term_index(term, k)] += fabs(y[j] * term->value[k]);
    }
}

void sbip_series_get(const sbip_series *series, size_t j, double *v) {
    memset(v, 0, series->size * sizeof *v);
    sbip_term_add(&series->term[j], 1, v);
}

double sbip_series_cost(const sbip_series *series, size_t width) {
    const double size = (double)series->size, stored = (double)series->stored;
    return width > 1 ? 0.1 * size + 0.025 * stored : 0.3 * (size + stored);
}
