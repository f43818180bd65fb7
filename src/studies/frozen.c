#include "studies/frozen.h"

#include <cblas.h>
#include <string.h>

/* The share of the interpolant's own error that dropping directions may add. */
#define COMPRESSION 0.1

enum { LONGEST_UNCOMPRESSED = 12 };

/* One basis for the first member's residuals and for all differences, so that members can still be compared
 * entry by entry. Its vectors are the coefficients, by stage, member and term. */
static sbip_status compress_residuals(sbip_family *f, sbip_subspace *span, sbip_error *err) {
    const sbip_stage *stages = f->surrogate.stages;
    for (size_t s = 0; s < f->surrogate.count; s++)
        span->count += f->count * stages[s].adaptive.sum.terms.count;
    for (size_t s = 0; s < f->surrogate.count; s++) {
        const sbip_adaptive *grid = &stages[s].adaptive;
        for (size_t k = 0; k < f->count; k++)
            SBIP_TRY(sbip_subspace_take(
                span, grid->sum.terms.count, grid->sum.coefficients + sbip_family_place(f, k),
                sbip_target_width(&f->stack), COMPRESSION * grid->error * sbip_family_unit(f, k, grid->rms),
                false, &f->frozen, err));
    }
    return SBIP_OK;
}

/* Its vectors are the coefficients, by stage and term. */
static sbip_status compress_field(sbip_family *f, sbip_error *err) {
    const sbip_stage *stages = f->surrogate.stages;
    const size_t m = f->stack.residuals;
    for (size_t s = 0; s < f->surrogate.count; s++) f->field.count += stages[s].adaptive.sum.terms.count;
    for (size_t s = 0; s < f->surrogate.count; s++) {
        const sbip_adaptive *grid = &stages[s].adaptive;
        const double size = grid->rms[m + cblas_idamax((int)f->qois, grid->rms + m, 1)];
        SBIP_TRY(sbip_subspace_take(&f->field, grid->sum.terms.count, grid->sum.coefficients + m,
                                    sbip_target_width(&f->stack), COMPRESSION * grid->error * size, true,
                                    &f->frozen, err));
    }
    return SBIP_OK;
}

/* Coordinate o of a subspace's vector number `index`, whose own entries are `vector`. */
static double coordinate(const sbip_subspace *span, size_t index, const double *vector, size_t o) {
    return span->basis ? span->coordinates[o * span->count + index] : vector[o];
}

static bool is_within(const sbip_keys *terms, size_t t, size_t dimension) {
    for (size_t a = 0; a < sbip_keys_order(terms, t); a++)
        if (sbip_pair_dimension(sbip_keys_pairs(terms, t)[a]) >= dimension) return false;
    return true;
}

/* Member k's coefficients in one stage, which follows `earlier` terms. A term in a parameter that
 * it drops is only rounding error, and stays 0. */
static void add_up(const sbip_family *f, size_t k, const sbip_smolyak *sum, const sbip_subspace *span,
                   size_t earlier, double temperature, double *to) {
    const size_t terms = sum->terms.count, qois = k ? 0 : f->field.rank, first = f->count * earlier;
    for (size_t t = 0; t < terms; t++, to += span->rank + qois) {
        if (!is_within(&sum->terms, t, sbip_member_dimension(&f->members[k]))) continue;
        const double *row = sum->coefficients + t * sum->integrand.outputs;
        for (size_t o = 0; o < span->rank; o++) {
            const double difference =
                k ? coordinate(span, first + k * terms + t, row + sbip_family_place(f, k), o) : 0;
            to[o] = (coordinate(span, first + t, row, o) + difference) / temperature;
        }
        for (size_t o = 0; o < qois; o++)
            to[span->rank + o] = coordinate(&f->field, earlier + t, row + span->length, o);
    }
}

/* The member's surrogate borrows the family's grids. It is told that all outputs are plain QoI, so that it
 * leaves their coordinates alone. */
static sbip_status freeze_member(sbip_family *f, size_t k, const sbip_subspace *span, double temperature,
                                 sbip_error *err) {
    sbip_member *member = &f->members[k];
    sbip_surrogate *own = &member->surrogate;
    const sbip_target *exact = &member->exact.target;
    const size_t width = span->rank + (k ? 0 : f->field.rank), kept = sbip_member_dimension(member);
    sbip_arena_free(&own->frozen);
    *own = (sbip_surrogate){.count = f->surrogate.count,
                            .model = &(sbip_target){.job = exact->job,
                                                    .dimension = exact->dimension,
                                                    .qois = width,
                                                    .bells = exact->bells,
                                                    .coupling = exact->coupling}};
    for (size_t s = 0, earlier = 0; s < own->count; s++) {
        const sbip_stage *shared = &f->surrogate.stages[s];
        sbip_stage *stage = &own->stages[s];
        *stage = *shared;
        const size_t terms = shared->adaptive.sum.terms.count;
        SBIP_TAKE(&f->frozen, stage->adaptive.sum.coefficients, terms * width);
        SBIP_TAKE(&f->frozen, stage->reach, exact->dimension);
        SBIP_TRY(sbip_arena_check(&f->frozen, "an interpolant", err));
        add_up(f, k, &shared->adaptive.sum, span, earlier, temperature, stage->adaptive.sum.coefficients);
        for (size_t j = 0; j < exact->dimension; j++)
            stage->reach[j] = j < kept ? shared->reach[j] : INFINITY;
        earlier += terms;
    }
    const sbip_status status = sbip_surrogate_freeze(own, 1, err);
    own->model = NULL;
    for (size_t s = 0; s < own->count; s++)
        sbip_release(&f->frozen, own->stages[s].adaptive.sum.coefficients);
    member->target = &own->target;
    own->target.residuals = span->rank;
    own->target.qois = width - span->rank;
    own->target.qoi_is_field = exact->qoi_is_field;
    own->target.is_analytic = exact->is_analytic;
    return status;
}

sbip_status sbip_family_freeze(sbip_family *family, double temperature, sbip_error *err) {
    sbip_subspace span = {.length = family->stack.residuals};
    sbip_arena_free(&family->frozen);
    if (family->keeps_data && span.length > LONGEST_UNCOMPRESSED)
        SBIP_TRY(compress_residuals(family, &span, err));
    else
        span.rank = span.length;
    family->field = (sbip_subspace){.length = family->qois};
    if (family->stack.qoi_is_field && family->qois > LONGEST_UNCOMPRESSED)
        SBIP_TRY(compress_field(family, err));
    else
        family->field.rank = family->qois;
    for (size_t k = 0; k < family->count; k++) SBIP_TRY(freeze_member(family, k, &span, temperature, err));
    return SBIP_OK;
}

sbip_status sbip_family_evaluate(const sbip_family *family, size_t count, const double *u, double *rows,
                                 sbip_error *err) {
    const sbip_target *target = family->members->target;
    if (!family->field.basis) return target->evaluate(target->user, count, u, rows, err);
    const size_t m = target->residuals, width = sbip_target_width(target);
    sbip_arena arena = {0};
    double *brief = sbip_reserve(&arena, NULL, count * width, sizeof *brief);
    sbip_status status = sbip_arena_check(&arena, "evaluating an interpolant", err);
    if (status == SBIP_OK) status = target->evaluate(target->user, count, u, brief, err);
    for (size_t i = 0; status == SBIP_OK && i < count; i++, rows += m + family->qois) {
        memcpy(rows, brief + i * width, m * sizeof *rows);
        sbip_subspace_lift(&family->field, brief + i * width + m, rows + m);
    }
    sbip_arena_free(&arena);
    return status;
}
