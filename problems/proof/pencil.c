#include "problems/proof/pencil.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/random.h"

sbip_status sbip_pencil_open(const sbip_pattern *pattern, double ceiling, sbip_arena *arena,
                             sbip_pencil *pencil, sbip_error *err) {
    *pencil = (sbip_pencil){.pattern = pattern};
    SBIP_TAKE(arena, pencil->trial, pattern->entries);
    SBIP_TAKE(arena, pencil->vectors, 3 * pattern->size);
    SBIP_TRY(sbip_plan_direct(pattern, ceiling, arena, &pencil->plan, err));
    if (!pencil->plan.analysis) return sbip_arena_check(arena, "the checks", err);
    return sbip_factor_open(&pencil->plan, 1, arena, &pencil->factor, err);
}

void sbip_pencil_close(sbip_pencil *pencil) {
    sbip_factor_close(&pencil->factor);
    sbip_plan_free(&pencil->plan);
}

sbip_status sbip_pencil_test(sbip_pencil *pencil, const double *a, double factor, const double *b,
                             bool *definite, sbip_error *err) {
    bool finite = true;
    for (size_t e = 0; e < pencil->pattern->entries; e++) {
        pencil->trial[e] = a[e] + factor * b[e];
        finite &= isfinite(pencil->trial[e]) != 0;
    }
    pencil->spent += pencil->plan.alone.factorise + (double)pencil->pattern->entries + 50;
    SBIP_TRY(sbip_factorise(&pencil->factor, pencil->trial, err));
    *definite = finite && *pencil->factor.sign > 0;
    return SBIP_OK;
}

/* Lanczos in the inner product of P. It keeps each basis vector q along with P q, so it never multiplies by
 * P. */
sbip_status sbip_pencil_range(sbip_pencil *pencil, const double *b, size_t steps, double range[2],
                              sbip_error *err) {
    const size_t n = pencil->pattern->size;
    const int length = (int)n;
    double *q = pencil->vectors, *pq = q + n, *previous = pq + n;
    double diagonal[SBIP_MAX_LANCZOS] = {0}, beside[SBIP_MAX_LANCZOS] = {0}, scale = 0;
    sbip_random random = {0};
    for (size_t i = 0; i < n; i++) pq[i] = sbip_random_uniform(&random) - 0.25;
    memset(previous, 0, n * sizeof *previous);
    size_t k = 0;
    for (; k < sbip_min(steps, n); k++) {
        memcpy(q, pq, n * sizeof *q);
        SBIP_TRY(sbip_substitute(&pencil->factor, false, q, err));
        const double norm = sqrt(cblas_ddot(length, q, 1, pq, 1));
        if (!(norm > 1e-10 * scale)) break;
        beside[k] = k ? norm : 0;
        cblas_dscal(length, 1 / norm, q, 1);
        cblas_dscal(length, 1 / norm, pq, 1);
        /* The next P q is B q - beside * (the previous P q) - diagonal * (this P q). */
        cblas_dscal(length, -beside[k], previous, 1);
        sbip_pattern_multiply(pencil->pattern, b, false, 1, q, previous);
        diagonal[k] = cblas_ddot(length, q, 1, previous, 1);
        cblas_daxpy(length, -diagonal[k], pq, 1, previous, 1);
        cblas_dswap(length, pq, 1, previous, 1);
        scale = fmax(scale, fabs(diagonal[k]) + beside[k]);
        pencil->spent += pencil->plan.alone.substitute + 2 * (double)pencil->pattern->entries + 200;
    }
    const bool found = k > 0 && !LAPACKE_dsterf((int)k, diagonal, beside + 1);
    range[0] = found ? diagonal[0] : NAN;
    range[1] = found ? diagonal[k - 1] : NAN;
    return SBIP_OK;
}
