#include "studies/family.h"

#include <cblas.h>
#include <string.h>

#include "inference/stand_in/interpolation.h"

/* A difference smaller than this, in units of the noise, is held to the accuracy of one of this size. */
#define LEAST_DIFFERENCE 1e-5

enum { MOST_NODES = 50000 };

static size_t residuals_of(const sbip_family *f) { return f->members->exact.target.residuals; }

/* The grid's outputs are the first member's residuals and QoI, and then the differences. */
static size_t place_of(const sbip_family *f, size_t member) {
    return member ? member * residuals_of(f) + f->qois : 0;
}

static sbip_status solve_all(void *user, size_t count, const double *u, double *stack, sbip_error *err) {
    sbip_family *f = user;
    const size_t m = residuals_of(f), outputs = f->adaptive.sum.integrand.outputs;
    sbip_job_report(&f->studio->job, "interpolating the models", INFINITY);
    for (size_t k = 0; k < f->count; k++) {
        sbip_target *exact = &f->members[k].exact.target;
        const size_t width = sbip_target_width(exact), block = sbip_max(SBIP_LANES, (1U << 22) / width);
        SBIP_RESERVE(&f->arena, f->rows, sbip_min(count, block) * width);
        SBIP_TRY(sbip_arena_check(&f->arena, "a batch of solves", err));
        for (size_t i = 0; i < count; i++) {
            if (i % block == 0)
                SBIP_TRY(sbip_target_evaluate(exact, sbip_min(block, count - i), u + i * exact->dimension,
                                              f->rows, err));
            double *to = stack + i * outputs + place_of(f, k);
            memcpy(to, f->rows + i % block * width, (k ? m : m + f->qois) * sizeof *to);
            if (k) cblas_daxpy((int)m, -1, stack + i * outputs, 1, to, 1);
        }
    }
    return SBIP_OK;
}

static void scale_outputs(void *user, const double *integral, const double *rms, double *scale) {
    (void)integral;
    const sbip_family *f = user;
    const size_t m = residuals_of(f);
    sbip_scale_row(&f->members->exact.target, f->qois, 1, 1, rms, scale);
    for (size_t k = 1; k < f->count; k++) {
        const double size = fmin(fmax(cblas_dnrm2((int)m, rms + place_of(f, k), 1), LEAST_DIFFERENCE), 1);
        for (size_t o = 0; o < m; o++) scale[place_of(f, k) + o] = sqrt((double)m) / size;
    }
}

static void stand_for_themselves(sbip_family *f) {
    f->is_interpolated = false;
    for (sbip_member *member = f->members; member < f->members + f->count; member++) {
        member->exact.memory = NULL;
        member->evaluator.max_solves = SIZE_MAX;
        member->target = &member->exact.target;
    }
}

/* Equal shares of what is left of the budget, since every model is solved at the same nodes. */
static void share_budget(sbip_family *f) {
    const size_t budget = f->studio->job.settings->max_solves;
    for (size_t k = 0; k < f->count; k++)
        f->models += f->members[k].exact.evaluator == &f->members[k].evaluator;
    for (size_t k = 0; k < f->count; k++)
        f->members[k].evaluator.max_solves =
            (budget - sbip_min(budget, f->studio->charged)) / sbip_max(f->models, 1);
}

static sbip_status open_member(sbip_family *f, sbip_member *member, sbip_variant variant, sbip_error *err) {
    sbip_job *job = &f->studio->job;
    const sbip_model *model = &variant.problem->model;
    sbip_member *owner = f->members;
    while (owner < member && owner->exact.problem->model.state != model->state) owner++;
    if (owner == member)
        SBIP_TRY(sbip_evaluator_init(&member->evaluator, model, variant.problem->prior.names, job->threads,
                                     job->settings->max_solves, job->control->stop, err));
    SBIP_TRY(
        sbip_full_model_init(&member->exact, variant.problem, job, &owner->evaluator, false, &f->arena, err));
    sbip_full_model_drop(&member->exact, variant.dropped);
    member->exact.target.allowance = SIZE_MAX;
    member->memory.evaluator = &member->evaluator;
    member->exact.memory = &owner->memory;
    return SBIP_OK;
}

static double dearest_solve(const sbip_family *f) {
    double cost = 0;
    for (size_t k = 0; k < f->count; k++) cost = fmax(cost, f->members[k].exact.target.cost);
    return cost;
}

sbip_status sbip_family_open(sbip_family *family, sbip_studio *studio, size_t count,
                             const sbip_variant *variants, bool keeps_qoi, sbip_error *err) {
    sbip_family *f = family;
    *f = (sbip_family){
        .studio = studio, .qois = keeps_qoi ? variants->problem->model.qois : 0, .is_interpolated = true};
    SBIP_TAKE(&f->arena, f->members, count);
    SBIP_TRY(sbip_arena_check(&f->arena, "the study", err));
    bool is_cheap = true;
    while (f->count < count) {
        sbip_member *member = &f->members[f->count];
        SBIP_TRY(open_member(f, member, variants[f->count++], err));
        is_cheap &= sbip_stands_for_itself(&member->exact.target, studio->job.settings->max_solves);
    }
    share_budget(f);
    if (f->qois) SBIP_TRY(sbip_full_model_size_up(&f->members->exact, err));
    if (is_cheap) {
        stand_for_themselves(f);
        return SBIP_OK;
    }
    const sbip_target *first = &f->members->exact.target;
    const sbip_integrand stack = {
        .outputs = count * first->residuals + f->qois, .function = solve_all, .user = f};
    return sbip_interpolate_target(&f->adaptive, first, stack, scale_outputs, err);
}

sbip_status sbip_family_explain(const sbip_family *family, sbip_status status, sbip_error *err) {
    if (status != SBIP_NOT_CONVERGED || !family->is_interpolated) return status;
    SBIP_TRY(sbip_evaluator_poll(&family->studio->job.evaluator, err));
    const size_t budget = family->studio->job.settings->max_solves,
                 share = family->members->evaluator.max_solves;
    const sbip_error cause = *err;
    if (share == budget) return sbip_fail(err, status, "%s: raise method.max_solves", cause.message);
    return sbip_fail(err, status, "%s: raise method.max_solves, whose %zu solves leave %zu for %s",
                     cause.message, budget, share,
                     family->models > 1 ? "each model of the study" : "this step");
}

void sbip_family_close(sbip_family *family) {
    for (sbip_member *member = family->members; member && member < family->members + family->count;
         member++) {
        family->studio->job.evaluator.solves += member->evaluator.solves;
        if (family->is_interpolated) family->studio->charged += member->evaluator.solves;
        sbip_evaluator_free(&member->evaluator);
        sbip_arena_free(&member->memory.arena);
    }
    sbip_adaptive_free(&family->adaptive);
    sbip_arena_free(&family->frozen);
    sbip_arena_free(&family->arena);
}

static sbip_status interpolate(void *user, size_t count, const double *u, double *f, sbip_error *err) {
    const sbip_member *member = user;
    return sbip_expansion_share(&member->expansion, member->interpolated.job->threads, count, u, f, err);
}

static sbip_status differentiate(void *user, const double *u, double *jacobian, sbip_error *err) {
    const sbip_member *member = user;
    const sbip_target *target = &member->interpolated;
    memset(jacobian, 0, target->residuals * target->dimension * sizeof *jacobian);
    return sbip_expansion_differentiate(&member->expansion, u, target->residuals, jacobian, err);
}

static sbip_status freeze_member(sbip_family *f, size_t k, sbip_error *err) {
    sbip_member *member = &f->members[k];
    const sbip_expansion *all = &f->adaptive.expansion;
    const size_t m = residuals_of(f), width = k ? m : m + f->qois;
    double *coefficients = sbip_take(&f->frozen, all->terms * width, sizeof *coefficients);
    SBIP_TRY(sbip_arena_check(&f->frozen, "an interpolant", err));
    for (size_t t = 0; t < all->terms; t++) {
        const double *row = all->coefficients + t * all->outputs;
        for (size_t o = 0; o < width; o++)
            coefficients[t * width + o] = row[o] + (k ? row[place_of(f, k) + o] : 0);
    }
    member->expansion = *all;
    member->expansion.outputs = width;
    member->expansion.coefficients = coefficients;
    member->target = &member->interpolated;
    *member->target = member->exact.target;
    member->target->qois = width - m;
    member->target->cost =
        10 + 3 * (double)member->target->dimension + sbip_expansion_cost(all->terms, width);
    member->target->user = member;
    member->target->evaluate = interpolate;
    member->target->differentiate = differentiate;
    return SBIP_OK;
}

/* A node may cost one solve for each member that shares a model. A fifth of the budget is left for audits. */
static size_t affordable_nodes(const sbip_family *f) {
    size_t nodes = SIZE_MAX;
    for (const sbip_member *owner = f->members; owner < f->members + f->count; owner++) {
        const size_t remaining = sbip_evaluator_remaining(&owner->evaluator);
        size_t sharing = 0;
        for (size_t k = 0; k < f->count; k++) sharing += f->members[k].exact.evaluator == &owner->evaluator;
        if (sharing)
            nodes =
                sbip_min(nodes, (remaining - sbip_min(remaining, owner->evaluator.max_solves / 5)) / sharing);
    }
    return nodes;
}

sbip_status sbip_family_refine(sbip_family *family, double accuracy, bool *grew, sbip_error *err) {
    sbip_family *f = family;
    sbip_adaptive *a = &f->adaptive;
    *grew = false;
    if (!f->is_interpolated) return SBIP_OK;
    const size_t nodes = a->sum.solved;
    const double break_even = dearest_solve(f) / sbip_expansion_cost(1, residuals_of(f) + f->qois);
    const bool may_give_way =
        f->studio->job.settings->max_solves >= SBIP_AMPLE_BUDGET && break_even < MOST_NODES;
    const size_t most = may_give_way ? (size_t)break_even : MOST_NODES;
    for (size_t before = SIZE_MAX; a->sum.evaluations != before && !(a->error <= accuracy);) {
        before = a->sum.evaluations;
        SBIP_TRY(sbip_adaptive_refine(a, accuracy,
                                      sbip_min(before + affordable_nodes(f), sbip_max(most, before)), err));
    }
    *grew = a->sum.solved > nodes || (may_give_way && !(a->error <= accuracy));
    if (may_give_way && !(a->error <= accuracy)) {
        stand_for_themselves(f);
        return SBIP_OK;
    }
    if (isinf(a->error))
        return sbip_fail(err, SBIP_NOT_CONVERGED, "the budget is too small to interpolate the model");
    sbip_arena_free(&f->frozen);
    for (size_t k = 0; k < f->count; k++) SBIP_TRY(freeze_member(f, k, err));
    return SBIP_OK;
}

size_t sbip_family_allowance(const sbip_family *family, const sbip_target *target) {
    return family->is_interpolated ? sbip_stand_in_allowance(target)
                                   : family->studio->job.settings->max_solves;
}
