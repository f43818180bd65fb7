#include "quadrature/audit.h"

#include <math.h>
#include <string.h>

/* A mean of independent residuals passes this many standard errors once in 10^4 to 10^5 audits. */
#define STANDARD_ERRORS 4.5

enum { CHUNK_VALUES = 1 << 18, LEAST_CHUNK = 64 };

sbip_status sbip_audit_reserve(sbip_audit *audit, sbip_smolyak *sum, size_t count, sbip_error *err) {
    SBIP_RESERVE(&sum->arena, audit->y, (audit->count + count) * sum->integrand.dimension);
    SBIP_RESERVE(&sum->arena, audit->f, (audit->count + count) * sum->integrand.outputs);
    SBIP_RESERVE(&sum->arena, audit->mismatch, audit->count + count);
    return sbip_arena_check(&sum->arena, "an audit", err);
}

sbip_status sbip_audit_solve(sbip_audit *audit, sbip_smolyak *sum, size_t count, sbip_error *err) {
    SBIP_TRY(sbip_smolyak_evaluate(sum, count, audit->y + audit->count * sum->integrand.dimension,
                                   audit->f + audit->count * sum->integrand.outputs, err));
    audit->count += count;
    return SBIP_OK;
}

/* Sums over the points of each residual and its square. A density's residual also counts times y_j, y_j^2. */
typedef struct {
    size_t columns;
    double *first, *second;
} tally;

static void count_residual(tally *t, size_t column, double residual) {
    t->first[column] += residual;
    t->second[column] += residual * residual;
}

static sbip_status tally_residuals(sbip_audit *audit, const sbip_expansion *expansion, size_t threads,
                                   tally *t, sbip_arena *arena, sbip_error *err) {
    const sbip_smolyak *sum = expansion->sum;
    const size_t dimension = sum->integrand.dimension, outputs = sum->integrand.outputs;
    const size_t chunk = sbip_min(audit->count, sbip_max(LEAST_CHUNK, CHUNK_VALUES / outputs));
    t->columns = outputs + (sum->integrand.has_density ? 2 * dimension : 0);
    double *predicted = sbip_take(arena, chunk * outputs, sizeof *predicted);
    SBIP_TAKE(arena, t->first, t->columns);
    SBIP_TAKE(arena, t->second, t->columns);
    SBIP_TRY(sbip_arena_check(arena, "an audit", err));
    for (size_t i = 0; i < audit->count; i++) {
        const double *y = audit->y + i * dimension;
        if (i % chunk == 0)
            SBIP_TRY(sbip_expansion_share(expansion, threads, sbip_min(chunk, audit->count - i), y, predicted,
                                          err));
        double *residual = predicted + i % chunk * outputs;
        const double volume = audit->volume ? audit->volume[i] : 1;
        for (size_t o = 0; o < outputs; o++) {
            residual[o] = (audit->f[i * outputs + o] - residual[o]) * sum->scale[o];
            count_residual(t, o, volume * residual[o]);
        }
        audit->mismatch[i] = sbip_smolyak_norm(sum, residual);
        for (size_t j = 0; sum->integrand.has_density && j < dimension; j++) {
            count_residual(t, outputs + 2 * j, volume * residual[0] * y[j]);
            count_residual(t, outputs + 2 * j + 1, volume * residual[0] * y[j] * y[j]);
        }
    }
    return SBIP_OK;
}

sbip_status sbip_audit_compare(sbip_audit *audit, const sbip_expansion *expansion, size_t threads,
                               sbip_findings *findings, sbip_error *err) {
    sbip_arena arena = {0};
    tally t = {0};
    const sbip_status status = tally_residuals(audit, expansion, threads, &t, &arena, err);
    *findings = (sbip_findings){0};
    if (status == SBIP_OK) {
        const double n = (double)audit->count;
        for (size_t c = 0; c < t.columns; c++) {
            const double mean = t.first[c] / n, square = t.second[c] / n;
            const double noise = STANDARD_ERRORS * sqrt(fmax(0, square - mean * mean) / (n - 1));
            findings->blind_spot = fmax(findings->blind_spot, fabs(mean) + noise);
            if (fabs(mean) > noise) findings->bias = fmax(findings->bias, fabs(mean));
            t.second[c] = sqrt(square);
        }
        findings->rms = sbip_smolyak_norm(expansion->sum, t.second);
        for (size_t i = 0; i < audit->count; i++) {
            const double mismatch = audit->mismatch[i] * (audit->volume ? audit->volume[i] : 1);
            findings->mean_absolute += mismatch / n;
            findings->largest = fmax(findings->largest, mismatch);
        }
    }
    sbip_arena_free(&arena);
    return status;
}
