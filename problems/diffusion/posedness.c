/* The proofs, which are made as the model is read. */
#include "problems/diffusion/posedness.h"

#include <gsl/gsl_statistics_double.h>

#include "problems/diffusion/evolution.h"
#include "problems/diffusion/pieces.h"
#include "problems/diffusion/steady.h"
#include "problems/diffusion/tensor.h"
#include "problems/verdict.h"
#include "quadrature/measure.h"

static sbip_status find_least_reaction(const sbip_diffusion *model, double *least, sbip_error *err) {
    *least = 0;
    if (!model->parts[SBIP_REACTION].is_present) return SBIP_OK;
    sbip_arena arena = {0};
    double *floor = sbip_take(&arena, model->space.points, sizeof *floor);
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    sbip_field_extreme(&model->parts[SBIP_REACTION].sampled, &model->system.box, -1, floor);
    *least = gsl_stats_min(floor, 1, model->space.points);
    sbip_arena_free(&arena);
    return SBIP_OK;
}

/* An affine reaction can cancel the rest of a row, or its own mean. Each row gets the integral of the largest
 * |c| times its shape. */
static sbip_status find_cancelled(sbip_diffusion *model, sbip_arena *arena, double **cancelled,
                                  sbip_error *err) {
    const sbip_space *space = &model->space;
    const sbip_sampled *c = &model->parts[SBIP_REACTION].sampled;
    SBIP_TAKE(arena, *cancelled, space->rows);
    SBIP_TRY(sbip_arena_check(arena, "the checks", err));
    if (c->field.exponential) return SBIP_OK;
    double *size = sbip_take(&model->samples, 2 * space->points, sizeof *size);
    SBIP_TRY(sbip_arena_check(&model->samples, "the checks", err));
    sbip_field_extreme(c, &model->system.box, -1, size);
    sbip_field_extreme(c, &model->system.box, 1, size + space->points);
    for (size_t q = 0; q < space->points; q++) size[q] = fmax(-size[q], size[space->points + q]);
    sbip_add_load(space, 1, size, space->unknown, *cancelled);
    sbip_release(&model->samples, size);
    return SBIP_OK;
}

/* Below the first eigenvalue of -div grad, when all of the boundary is prescribed: that of the box around it.
 */
static double first_eigenvalue(const sbip_diffusion *model) {
    const sbip_mesh *mesh = &model->space.mesh;
    double sum = 0, low, high;
    for (size_t d = 0; d < mesh->dimension && !model->rim.count && model->space.element.order > 1; d++) {
        gsl_stats_minmax(&low, &high, mesh->position + d, mesh->dimension, mesh->vertices);
        sum += pow(M_PI / (high - low), 2);
    }
    return sum;
}

/* Whether a proof from the extremes of a and c stops where a normal prior is cut off. */
static bool stops_at_the_cut(const sbip_diffusion *model, double least) {
    const sbip_sampled *c = &model->parts[SBIP_REACTION].sampled;
    bool stops = !c->field.exponential && sbip_field_is_unbounded(c, &model->system.box);
    for (size_t p = 0; least < 0 && p < SBIP_REACTION; p++)
        stops |= sbip_field_is_unbounded(&model->parts[p].sampled, &model->system.box);
    return stops;
}

/* Every A(y) lies between two matrices, which are moved apart by their rounding. If those have as many
 * negative eigenvalues, none can pass through 0. Otherwise *negative is SIZE_MAX. */
static sbip_status compare_extremes(sbip_diffusion *model, const double *cancelled, size_t *negative,
                                    sbip_error *err) {
    const sbip_pattern *pattern = &model->system.pattern;
    double *entries = sbip_take(&model->samples, pattern->entries + pattern->size, sizeof *entries),
           spent = 0;
    SBIP_TRY(sbip_arena_check(&model->samples, "the checks", err));
    double *sizes = entries + pattern->entries;
    size_t counts[2] = {SIZE_MAX, 0};
    for (size_t end = 0; end < 2 && counts[0]; end++) {
        const double side = end ? 1 : -1;
        SBIP_TRY(sbip_steady_extreme(model, side, entries, err));
        sbip_pattern_row_sizes(pattern, 1, entries, cancelled, sizes);
        for (size_t i = 0; i < pattern->size; i++)
            entries[sbip_pattern_find(pattern, i, i)] += side * SBIP_ROW_ROUNDING * sizes[i];
        SBIP_TRY(sbip_count_negative(pattern, entries, SBIP_COUNT_CEILING, &counts[end], &spent, err));
    }
    sbip_release(&model->samples, entries);
    *negative = counts[0] == counts[1] ? counts[0] : SIZE_MAX;
    return SBIP_OK;
}

/* One Gauss point in a box misses the functions that alternate in two directions, whatever they do in a
 * third. Only prescribed sides that face in all directions but one rule them out. */
static sbip_status refuse_hourglass(const sbip_diffusion *model, sbip_node node, sbip_error *err) {
    const sbip_mesh *mesh = &model->space.mesh;
    if (model->space.element.is_simplex || model->space.element.order > 1) return SBIP_OK;
    const sbip_node flux = sbip_node_get(node, "flux");
    size_t open = 0;
    for (size_t d = 0; d < mesh->dimension; d++)
        open += sbip_node_exists(sbip_node_get(flux, mesh->group_names[2 * d])) &&
                sbip_node_exists(sbip_node_get(flux, mesh->group_names[2 * d + 1]));
    if (open < 2) return SBIP_OK;
    return sbip_node_fail(sbip_node_get(node, "gauss_points"), err,
                          "one point in a cell cannot see a checkerboard in u, and with these fluxes no "
                          "prescribed side rules it out, so the matrix is singular; use 2 or more");
}

static sbip_status refuse_long_steps(const sbip_diffusion *model, sbip_node node, double least,
                                     double softest, sbip_error *err) {
    const double growth = -softest * SBIP_IMPLICIT_SHARE * model->schedule.step;
    if (growth < 0.5) return SBIP_OK;
    char where[96] = "";
    if (sbip_field_is_unbounded(&model->parts[SBIP_REACTION].sampled, &model->system.box))
        sbip_print_to(where, sizeof where,
                      " at %g deviations, the furthest that a method goes in a normal prior",
                      SBIP_NORMAL_REACH);
    return sbip_node_fail(
        sbip_node_get(sbip_node_get(node, "time"), "steps"), err,
        "the reaction falls to %.4g%s, and the growth that it causes needs over %.3g steps%s", least, where,
        2 * growth * (double)model->schedule.steps,
        *where ? "; take those, or keep it positive by form: exp" : "");
}

static sbip_posedness refuse_loose(const sbip_mesh *mesh, const sbip_pieces *pieces) {
    if (pieces->count == 1)
        return sbip_verdict_with(
            SBIP_ILL_POSED, NAN,
            "all of the boundary has a flux and there is no reaction, so u is known only up to a constant");
    return sbip_verdict_with(
        SBIP_ILL_POSED, NAN,
        "the mesh is in %zu pieces, and the one at x = %.60s has a flux all round and no reaction, so u is "
        "known there only up to a constant",
        pieces->count,
        sbip_phrase_point(mesh->dimension, mesh->position + pieces->loose * mesh->dimension, 1).text);
}

/* For a steady problem with a sound coefficient. `softest` lies below the operator's eigenvalues. */
static sbip_status judge_steady(sbip_diffusion *model, double least, double softest, sbip_arena *arena,
                                sbip_error *err) {
    sbip_posedness *posedness = &model->posedness;
    sbip_pieces pieces;
    SBIP_TRY(sbip_pieces_survey(model, &pieces, err));
    if (pieces.loose != SIZE_MAX) {
        *posedness = refuse_loose(&model->space.mesh, &pieces);
        /* A single solve may be asked for without the check, so it is probed. */
        model->system.is_probed = true;
        return SBIP_OK;
    }
    const bool is_evident = softest > 0 || least >= 0;
    double *cancelled = NULL;
    size_t negative = is_evident ? 0 : SIZE_MAX;
    if (!is_evident || pieces.is_weak) SBIP_TRY(find_cancelled(model, arena, &cancelled, err));
    if (!is_evident && !sbip_mesh_moves(model)) SBIP_TRY(compare_extremes(model, cancelled, &negative, err));
    model->may_resonate = negative == SIZE_MAX;
    model->system.cancelled = cancelled;
    model->system.is_probed = model->may_resonate || pieces.is_weak;
    if (!model->may_resonate && stops_at_the_cut(model, least))
        sbip_verdict_add(posedness, SBIP_UNPROVEN,
                         "there is no resonance as far as %g deviations, where a normal prior is cut off, "
                         "but there may be beyond",
                         SBIP_NORMAL_REACH);
    else if (!model->may_resonate && !is_evident)
        sbip_verdict_add(posedness, SBIP_WELL_POSED,
                         "the operator has %zu negative eigenvalue%s throughout, and so no resonance",
                         negative, negative == 1 ? "" : "s");
    if (negative == 0) return SBIP_OK;
    posedness->coercivity = NAN;
    return sbip_scatter_new(&model->space, true, arena, &model->system.pattern, &model->scatter, err);
}

sbip_status sbip_diffusion_judge(sbip_diffusion *model, sbip_node node, sbip_arena *arena, sbip_error *err) {
    sbip_posedness *posedness = &model->posedness;
    sbip_system *system = &model->system;
    double least;
    SBIP_TRY(refuse_hourglass(model, node, err));
    SBIP_TRY(model->is_tensor ? sbip_judge_tensor(model, posedness, err)
                              : sbip_judge_positive(&model->parts->sampled, &system->box, "the coefficient",
                                                    posedness, err));
    SBIP_TRY(find_least_reaction(model, &least, err));
    SBIP_TRY(sbip_scatter_new(&model->space, false, arena, &system->pattern, &model->scatter, err));
    const double softest =
        sbip_mesh_moves(model) ? least : least + fmax(posedness->coercivity, 0) * first_eigenvalue(model);
    if (model->schedule.steps)
        SBIP_TRY(refuse_long_steps(model, node, least, softest, err));
    else if (posedness->verdict != SBIP_ILL_POSED)
        SBIP_TRY(judge_steady(model, least, softest, arena, err));
    system->always_regular = system->pattern.symmetric && posedness->verdict == SBIP_WELL_POSED &&
                             model->parts->sampled.field.exponential;
    return SBIP_OK;
}
