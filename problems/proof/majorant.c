#include "problems/proof/majorant.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

/* B is a diagonal matrix plus, for each edge (i, k), a multiple of w w^T with w = e_i +- e_k. Taking absolute
 * values of the diagonal and of the multiples gives M. The sign in w is that of C_ik, so that M is made of
 * the same parts as C. */
sbip_status sbip_majorant_by_edges(sbip_pencil *pencil, const double *c, const double *b, double *m,
                                   bool *found, sbip_error *err) {
    (void)err;
    const sbip_pattern *pattern = pencil->pattern;
    double *remainder = pencil->vectors, *edges = remainder + pattern->size;
    memset(remainder, 0, 2 * pattern->size * sizeof *remainder);
    for (size_t e = 0; e < pattern->entries; e++) {
        if (!sbip_pattern_mirrors(pattern, e)) continue;
        const double sign = c[e] > 0 ? 1 : -1;
        m[e] = sign * fabs(b[e]);
        remainder[pattern->row[e]] -= sign * b[e];
        remainder[pattern->column[e]] -= sign * b[e];
        edges[pattern->row[e]] += fabs(b[e]);
        edges[pattern->column[e]] += fabs(b[e]);
    }
    for (size_t i = 0; i < pattern->size; i++) {
        const size_t e = pattern->start[i + 1] - 1;
        m[e] = edges[i] + fabs(b[e] + remainder[i]);
    }
    *found = true;
    return SBIP_OK;
}

static sbip_status verify(sbip_pencil *pencil, const double *b, const double *m, bool *holds,
                          sbip_error *err) {
    SBIP_TRY(sbip_pencil_test(pencil, m, 1, b, holds, err));
    return *holds ? sbip_pencil_test(pencil, m, -1, b, holds, err) : SBIP_OK;
}

/* If the eigenvalues of C^-1 B lie between low < 0 and high > 0, then |x| lies below its chord p + q x there,
 * and M = p C + q B. The estimated ends fall short, so they are widened until M passes the test. */
sbip_status sbip_majorant_by_chord(sbip_pencil *pencil, const double *c, const double *b, double *m,
                                   bool *found, sbip_error *err) {
    static const double widenings[] = {0.003, 0.03, 0.3};
    double range[2];
    SBIP_TRY(sbip_pencil_test(pencil, c, 0, c, found, err));
    if (!*found) return SBIP_OK;
    SBIP_TRY(sbip_pencil_range(pencil, b, SBIP_MAX_LANCZOS, range, err));
    const double below = fmin(range[0], 0), above = fmax(range[1], 0);
    *found = false;
    for (size_t i = 0; i < SBIP_COUNT(widenings) && !*found; i++) {
        const double w = widenings[i], margin = w * w * (above - below);
        const double low = (1 + w) * below - margin, high = (1 + w) * above + margin;
        const double p = -2 * low * high / (high - low), q = (high + low) / (high - low);
        for (size_t e = 0; e < pencil->pattern->entries; e++) m[e] = p * c[e] + q * b[e];
        SBIP_TRY(verify(pencil, b, m, found, err));
    }
    return SBIP_OK;
}

/* With B X = C X diag(l) and X^T C X = I, B = (C X) diag(l) (C X)^T, and M has |l| in place of l. Each |l| is
 * raised a little, so that the test can pass. */
sbip_status sbip_majorant_by_spectrum(sbip_pencil *pencil, const double *c, const double *b, double *m,
                                      bool *found, sbip_error *err) {
    const sbip_pattern *pattern = pencil->pattern;
    const size_t n = pattern->size;
    sbip_arena arena = {0};
    double *x = sbip_take(&arena, 2 * n * n, sizeof *x), *l = pencil->vectors, *cx = l + n;
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    sbip_pattern_densify(pattern, b, x);
    sbip_pattern_densify(pattern, c, x + n * n);
    *found = !LAPACKE_dsygvd(LAPACK_COL_MAJOR, 1, 'V', 'L', (int)n, x, (int)n, x + n * n, (int)n, l);
    memset(m, 0, pattern->entries * sizeof *m);
    for (size_t k = 0; k < n && *found; k++) {
        const double size = fabs(l[k]) + 1e-7 * fmax(-l[0], l[n - 1]);
        memset(cx, 0, n * sizeof *cx);
        sbip_pattern_multiply(pattern, c, false, 1, x + k * n, cx);
        for (size_t e = 0; e < pattern->entries; e++)
            m[e] += size * cx[pattern->row[e]] * cx[pattern->column[e]];
    }
    sbip_arena_free(&arena);
    return *found ? verify(pencil, b, m, found, err) : SBIP_OK;
}
