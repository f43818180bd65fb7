#include "studies/family.h"

#include <cblas.h>
#include <string.h>

#include "inference/stand_in/interpolation.h"
#include "studies/frozen.h"

/* A difference smaller than this, in units of the noise, is held to the accuracy of one of this size. */
#define LEAST_DIFFERENCE 1e-5

enum { MOST_NODES = 50000 };

static sbip_status solve_all(void *user, size_t count, const double *u, double *stack, sbip_error *err) {
    sbip_family *f = user;
    const size_t m = f->stack.residuals, outputs = sbip_target_width(&f->stack);
    sbip_job_report(&f->studio->job, "interpolating the models", INFINITY);
    for (size_t k = 0; k < f->count; k++) {
        sbip_target *source =
            f->basis.reduction ? &f->members[k].reduced.target : &f->members[k].exact.target;
        const size_t width = sbip_target_width(source), block = sbip_max(SBIP_LANES, (1U << 22) / width);
        SBIP_RESERVE(&f->arena, f->rows, sbip_min(count, block) * width);
        SBIP_TRY(sbip_arena_check(&f->arena, "a batch of solves", err));
        for (size_t i = 0; i < count; i++) {
            if (i % block == 0)
                SBIP_TRY(sbip_target_evaluate(source, sbip_min(block, count - i), u + i * source->dimension,
                                              f->rows, err));
            double *to = stack + i * outputs + sbip_family_place(f, k);
            memcpy(to, f->rows + i % block * width, (k ? m : m + f->qois) * sizeof *to);
            if (k) cblas_daxpy((int)m, -1, stack + i * outputs, 1, to, 1);
        }
    }
    return SBIP_OK;
}

double sbip_family_unit(const sbip_family *family, size_t member, const double *rms) {
    const double size = cblas_dnrm2((int)family->stack.residuals, rms + sbip_family_place(family, member), 1);
    const sbip_member *own = &family->members[member];
    if (member == 0) return 1;
    return own->slack * fmax(fmin(fmax(size, LEAST_DIFFERENCE), 1), own->rounding / family->accuracy);
}

static void scale_outputs(void *user, const double *integral, const double *rms, double *scale) {
    (void)integral;
    const sbip_family *f = ((const sbip_surrogate *)user)->model->user;
    const size_t m = f->stack.residuals;
    sbip_scale_row(&f->members->exact.target, f->qois, 1, 1, rms, scale);
    for (size_t k = 1; k < f->count; k++) {
        const double unit = sbip_family_unit(f, k, rms);
        for (size_t o = 0; o < m; o++) scale[sbip_family_place(f, k) + o] = sqrt((double)m) / unit;
    }
}

sbip_status sbip_family_add_stage(sbip_family *family, const double *mean, const double *std,
                                  sbip_error *err) {
    SBIP_TRY(sbip_surrogate_add_stage(&family->surrogate, mean, std, err));
    sbip_family_grid(family)->strategy.scaler = scale_outputs;
    return SBIP_OK;
}

static void stand_for_themselves(sbip_family *f) {
    f->is_interpolated = false;
    f->field = (sbip_subspace){.length = f->qois, .rank = f->qois};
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
    member->slack = 1;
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
    f->stack = f->members->exact.target;
    f->stack.qois = f->qois + (count - 1) * f->stack.residuals;
    f->stack.user = f;
    f->stack.evaluate = solve_all;
    f->surrogate.model = &f->stack;
    if (is_cheap) stand_for_themselves(f);
    return is_cheap ? SBIP_OK : sbip_family_add_stage(f, NULL, NULL, err);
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
        sbip_arena_free(&member->surrogate.frozen);
    }
    sbip_greedy_close(&family->basis);
    sbip_arena_free(&family->basis_memory.arena);
    sbip_surrogate_free(&family->surrogate);
    sbip_arena_free(&family->frozen);
    sbip_arena_free(&family->arena);
}

/* A node may cost one solve for each member that shares a model. A fifth of the budget is left for audits. */
size_t sbip_family_room(const sbip_family *family) {
    const sbip_family *f = family;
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

/* The nodes from which on the interpolant costs more than the models, if the budget lets them take over. */
static size_t break_even(const sbip_family *f) {
    const sbip_target *latest = f->members->target ? f->members->target : &f->stack;
    const double nodes =
        dearest_solve(f) /
        sbip_expansion_cost(1, latest->residuals + (f->members->target ? latest->qois : f->qois));
    return f->studio->job.settings->max_solves >= SBIP_AMPLE_BUDGET && nodes < MOST_NODES ? (size_t)nodes
                                                                                          : MOST_NODES;
}

bool sbip_family_give_way(sbip_family *family) {
    if (!family->is_interpolated || break_even(family) == MOST_NODES) return false;
    stand_for_themselves(family);
    return true;
}

sbip_status sbip_family_refine(sbip_family *family, double accuracy, size_t most_nodes, bool *grew,
                               sbip_error *err) {
    sbip_family *f = family;
    *grew = false;
    if (!f->is_interpolated) return SBIP_OK;
    sbip_adaptive *a = sbip_family_grid(f);
    const size_t nodes = a->sum.solved, most = sbip_min(most_nodes, break_even(f));
    f->accuracy = accuracy;
    for (size_t before = SIZE_MAX; a->sum.evaluations != before && !(a->error <= accuracy);) {
        before = a->sum.evaluations;
        SBIP_TRY(sbip_adaptive_refine(a, accuracy,
                                      sbip_min(before + sbip_family_room(f), sbip_max(most, before)), err));
    }
    const bool gives_way = !(a->error <= accuracy) && most < most_nodes && sbip_family_give_way(f);
    *grew = a->sum.solved > nodes || gives_way;
    if (gives_way) return SBIP_OK;
    if (isinf(a->error))
        return sbip_fail(err, SBIP_NOT_CONVERGED, "the budget is too small to interpolate the model");
    return sbip_family_freeze(f, 1, err);
}

size_t sbip_family_allowance(const sbip_family *family, const sbip_target *target) {
    return family->is_interpolated ? sbip_stand_in_allowance(target)
                                   : family->studio->job.settings->max_solves;
}
