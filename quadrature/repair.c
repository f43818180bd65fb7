/* Finds the terms behind a failed audit. A failing point's coordinates are reset to the centre, in ever
 * smaller groups, as long as the mismatch stays. Those that remain are the support of a missing term. */
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "core/vector.h"
#include "quadrature/audit.h"

enum { LEAST_ATTEMPTS = 8, NODES_PER_ATTEMPT = 64 };

typedef struct {
    sbip_smolyak *sum;
    sbip_expansion *expansion;
    size_t limit; /* on sum->evaluations */
    double *y, *trial, *f, *predicted;
    size_t *suspects, suspect_count;
    size_t output;  /* the worst at the failing point, which alone is followed */
    double *column; /* its coefficients */
} inquiry;

static sbip_status mismatch_at(const inquiry *q, const double *y, const double *f, double *mismatch,
                               sbip_error *err) {
    SBIP_TRY(sbip_expansion_evaluate(q->expansion, 1, y, q->predicted, err));
    q->sum->work += SBIP_LANES * sbip_expansion_cost(q->expansion->terms, q->expansion->outputs);
    for (size_t o = 0; o < q->sum->integrand.outputs; o++)
        q->predicted[o] = (f[o] - q->predicted[o]) * q->sum->scale[o];
    *mismatch = sbip_smolyak_norm(q->sum, q->predicted);
    return SBIP_OK;
}

static sbip_status followed_mismatch(const inquiry *q, double *mismatch, sbip_error *err) {
    sbip_expansion view = *q->expansion;
    view.outputs = 1;
    view.coefficients = q->column;
    double predicted;
    SBIP_TRY(sbip_smolyak_evaluate(q->sum, 1, q->trial, q->f, err));
    SBIP_TRY(sbip_expansion_evaluate(&view, 1, q->trial, &predicted, err));
    q->sum->work += SBIP_LANES * sbip_expansion_cost(view.terms, 1);
    *mismatch = fabs(q->f[q->output] - predicted) * q->sum->scale[q->output];
    return SBIP_OK;
}

/* Needs the scaled residuals in `predicted`. A coordinate is cleared if `share` of the mismatch stays. */
static sbip_status narrow_suspects(inquiry *q, double share, sbip_error *err) {
    const size_t dimension = q->sum->integrand.dimension, outputs = q->sum->integrand.outputs;
    q->output = cblas_idamax((int)outputs, q->predicted, 1);
    cblas_dcopy((int)q->expansion->terms, q->expansion->coefficients + q->output, (int)outputs, q->column, 1);
    const double threshold = share * fabs(q->predicted[q->output]);
    for (size_t j = 0; j < dimension; j++) q->suspects[j] = j;
    q->suspect_count = dimension;
    for (size_t group = dimension; group > 1;) {
        group = (sbip_min(group, q->suspect_count) + 1) / 2;
        for (size_t first = 0; first < q->suspect_count && q->sum->evaluations < q->limit;) {
            const size_t count = sbip_min(group, q->suspect_count - first);
            if (count == q->suspect_count) break;
            memcpy(q->trial, q->y, dimension * sizeof *q->y);
            for (size_t i = first; i < first + count; i++)
                q->trial[q->suspects[i]] = sbip_smolyak_centre(q->sum, q->suspects[i]);
            double mismatch;
            SBIP_TRY(followed_mismatch(q, &mismatch, err));
            if (mismatch <= threshold) {
                first += count;
                continue;
            }
            memcpy(q->y, q->trial, dimension * sizeof *q->y);
            q->suspect_count -= count;
            memmove(q->suspects + first, q->suspects + first + count,
                    (q->suspect_count - first) * sizeof *q->suspects);
        }
        if (q->suspect_count > group * 2 * SBIP_MAX_ORDER) break; /* no term has that many */
    }
    return SBIP_OK;
}

static bool has_support(const sbip_key *index, const sbip_key *support) {
    if (index->order != support->order) return false;
    for (size_t a = 0; a < index->order; a++)
        if (sbip_pair_dimension(index->pair[a]) != sbip_pair_dimension(support->pair[a])) return false;
    return true;
}

/* The missing index of the lowest total level on the suspects. */
static sbip_key lowest_missing(const inquiry *q) {
    const sbip_keys *indices = &q->sum->indices;
    sbip_key support = {0};
    for (size_t i = 0; i < q->suspect_count; i++) sbip_key_raise(&support, q->suspects[i]);
    sbip_key best = support;
    unsigned lowest = UINT32_MAX;
    for (size_t i = 0; i < indices->count; i++) {
        sbip_key index;
        sbip_keys_get(indices, i, &index);
        if (!has_support(&index, &support)) continue;
        unsigned total = 0;
        for (size_t a = 0; a < index.order; a++) total += sbip_pair_value(index.pair[a]);
        for (size_t a = 0; a < index.order && total < lowest; a++) {
            sbip_key next = index;
            if (sbip_pair_value(next.pair[a]++) == q->sum->rule[q->suspects[a]]->max_level) continue;
            if (sbip_keys_find(indices, &next) != SBIP_NO_KEY) continue;
            best = next;
            lowest = total;
        }
    }
    return best;
}

static sbip_status repair(sbip_audit *audit, inquiry *q, double background, sbip_arena *arena,
                          sbip_error *err) {
    sbip_smolyak *sum = q->sum;
    const size_t dimension = sum->integrand.dimension, before = sum->evaluations;
    const size_t attempts = sbip_max(LEAST_ATTEMPTS, sum->solved / NODES_PER_ATTEMPT / dimension);
    for (size_t attempt = 0; attempt < attempts && 2 * (sum->evaluations - before) <= before; attempt++) {
        size_t worst = 0;
        for (size_t i = 1; i < audit->count; i++)
            worst = audit->mismatch[i] > audit->mismatch[worst] ? i : worst;
        const double recorded = audit->mismatch[worst];
        if (recorded <= background) break;
        audit->mismatch[worst] = 0;
        memcpy(q->y, audit->y + worst * dimension, dimension * sizeof *q->y);
        double mismatch;
        SBIP_TRY(mismatch_at(q, q->y, audit->f + worst * sum->integrand.outputs, &mismatch, err));
        if (mismatch < recorded / 2) continue; /* mended by an earlier attempt */

        SBIP_RESERVE(arena, q->column, q->expansion->terms);
        SBIP_TRY(sbip_arena_check(arena, "an audit", err));
        SBIP_TRY(narrow_suspects(q, fmax(1.0 / 64, fmin(sqrt(background / mismatch), 0.5)), err));
        if (q->suspect_count > SBIP_MAX_ORDER) break;
        const sbip_key missing = lowest_missing(q);
        bool planned;
        SBIP_TRY(sbip_smolyak_plan(sum, &missing, q->limit - sum->evaluations, &planned, err));
        if (!planned) continue;
        SBIP_TRY(sbip_smolyak_update(sum, err));
        SBIP_TRY(sbip_expansion_make(q->expansion, sum, err));
    }
    return SBIP_OK;
}

sbip_status sbip_audit_repair(sbip_audit *audit, sbip_smolyak *sum, sbip_expansion *expansion,
                              double background, size_t room, sbip_error *err) {
    sbip_arena arena = {0};
    inquiry q = {.sum = sum, .expansion = expansion, .limit = sum->evaluations + room};
    SBIP_TAKE(&arena, q.y, sum->integrand.dimension);
    SBIP_TAKE(&arena, q.trial, sum->integrand.dimension);
    SBIP_TAKE(&arena, q.suspects, sum->integrand.dimension);
    SBIP_TAKE(&arena, q.f, sum->integrand.outputs);
    SBIP_TAKE(&arena, q.predicted, sum->integrand.outputs);
    sbip_status status = sbip_arena_check(&arena, "an audit", err);
    if (status == SBIP_OK) status = repair(audit, &q, background, &arena, err);
    sbip_arena_free(&arena);
    return status;
}
