/* One basis errs alike in all members of one model, so their differences keep their relative accuracy. The
 * difference of two models would need bases so fine that they cost more than they save. */
#include "studies/basis.h"

/* The basis' worst error lies this far below the accuracy, so that it serves a later refinement too. */
#define MARGIN 0.1

enum { LEAST_SOLVES = 32 };

/* Members that differ in their data alone share their solves. */
static double usual_solves(const sbip_family *f) {
    double truncated = 0;
    for (size_t k = 1; k < f->count; k++) truncated += f->members[k].exact.kept < f->members->exact.kept;
    return (1 + truncated) * sbip_usual_nodes(f->stack.dimension);
}

/* A basis need not pay if the budget is too small for the model. Half of that is left for the audits. */
static sbip_status grow(sbip_family *f, double aim, sbip_error *err) {
    sbip_target *model = &f->members->exact.target;
    const size_t allowance = model->allowance, remaining = sbip_evaluator_remaining(&f->members->evaluator);
    const double solves = usual_solves(f);
    const bool is_short = solves > (double)remaining;
    if (remaining < LEAST_SOLVES ||
        !(is_short || f->basis.reduction->size || sbip_greedy_pays(&f->basis, solves)))
        return SBIP_OK;
    f->basis.qois = f->qois;
    model->allowance = model->spent + remaining / 2;
    const sbip_status status =
        sbip_greedy_grow(&f->basis, aim, is_short ? INFINITY : solves * model->cost / 2, 0, err);
    model->allowance = allowance;
    return status;
}

static void hand_out(sbip_family *f) {
    sbip_arena_free(&f->basis_memory.arena);
    f->basis_memory = (sbip_memory){.evaluator = &f->basis.evaluator};
    for (sbip_member *member = f->members; member < f->members + f->count; member++) {
        sbip_full_model_replace(&member->reduced, &member->exact, &f->basis.evaluator);
        member->reduced.memory = &f->basis_memory;
    }
}

sbip_status sbip_family_reduce(sbip_family *family, double accuracy, sbip_error *err) {
    sbip_family *f = family;
    if (!f->is_interpolated || f->models > 1 || !f->members->evaluator.model->reduce) return SBIP_OK;
    if (f->basis.reduction) {
        sbip_surrogate_drop_stages(&f->surrogate, 0);
        SBIP_TRY(sbip_family_add_stage(f, NULL, NULL, err));
    } else {
        SBIP_TRY(sbip_greedy_open(&f->basis, &f->members->exact, err));
    }
    SBIP_TRY(grow(f, MARGIN * accuracy, err));
    if (f->basis.error <= accuracy)
        hand_out(f);
    else
        sbip_greedy_close(&f->basis);
    return SBIP_OK;
}
