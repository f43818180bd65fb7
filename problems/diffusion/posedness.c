/* A symmetric matrix turns singular exactly where its number of negative eigenvalues changes. That number
 * also sees a double eigenvalue pass through 0, which leaves the determinant's sign as it was. */
#include "problems/diffusion/posedness.h"

#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <stdio.h>
#include <string.h>

#include "core/random.h"
#include "problems/diffusion/displacement.h"
#include "problems/diffusion/evolution.h"
#include "problems/diffusion/pieces.h"
#include "problems/diffusion/steady.h"
#include "problems/diffusion/tensor.h"
#include "quadrature/measure.h"

/* Nanoseconds: for one count of eigenvalues, and for a search among corners. */
#define CEILING 2e10
#define EFFORT 1e9

enum { CORNER_BITS = 10, BISECTIONS = 24, INVERSE_STEPS = 8 };

static void add_reason(sbip_posedness *posedness, sbip_verdict verdict, const char *reason) {
    const size_t length = strlen(posedness->reason);
    snprintf(posedness->reason + length, sizeof posedness->reason - length, "; %s", reason);
    if (verdict != SBIP_WELL_POSED) posedness->verdict = verdict;
}

/* ---- Proofs ---- */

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
        SBIP_TRY(sbip_count_negative(pattern, entries, CEILING, &counts[end], &spent, err));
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

static void refuse_loose(sbip_diffusion *model, const sbip_pieces *pieces) {
    const sbip_mesh *mesh = &model->space.mesh;
    sbip_posedness *posedness = &model->posedness;
    *posedness = (sbip_posedness){
        SBIP_ILL_POSED, NAN,
        "all of the boundary has a flux and there is no reaction, so u is known only up to a constant"};
    if (pieces->count > 1)
        snprintf(
            posedness->reason, sizeof posedness->reason,
            "the mesh is in %zu pieces, and the one at x = %.60s has a flux all round and no reaction, so u "
            "is known there only up to a constant",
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
        refuse_loose(model, &pieces);
        /* A single solve may be asked for without the check, so it is probed. */
        model->system.cancelled = sbip_take(arena, model->space.rows, sizeof(double));
        return sbip_arena_check(arena, "the checks", err);
    }
    const bool is_evident = softest > 0 || least >= 0;
    double *cancelled = NULL;
    size_t negative = is_evident ? 0 : SIZE_MAX;
    if (!is_evident || pieces.is_weak) SBIP_TRY(find_cancelled(model, arena, &cancelled, err));
    if (!is_evident && !sbip_mesh_moves(model)) SBIP_TRY(compare_extremes(model, cancelled, &negative, err));
    model->may_resonate = negative == SIZE_MAX;
    if (model->may_resonate || pieces.is_weak) model->system.cancelled = cancelled;
    char reason[160];
    if (!model->may_resonate && stops_at_the_cut(model, least)) {
        sbip_print_to(
            reason, sizeof reason,
            "there is no resonance as far as %g deviations, where a normal prior is cut off, but there "
            "may be beyond",
            SBIP_NORMAL_REACH);
        add_reason(posedness, SBIP_UNPROVEN, reason);
    } else if (!model->may_resonate && !is_evident) {
        snprintf(reason, sizeof reason,
                 "the operator has %zu negative eigenvalue%s throughout, and so no resonance", negative,
                 negative == 1 ? "" : "s");
        add_reason(posedness, SBIP_WELL_POSED, reason);
    }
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

/* ---- The search for a witness ---- */

typedef struct {
    const sbip_diffusion *model;
    sbip_arena arena;
    sbip_solve solve;
    double *corner; /* in the box scaled to [-1, 1] */
    double *centre,
        *doubt;           /* of det F at the Gauss points: its value at the centre, and how far it may fall */
    double *mode, *image; /* rows */
    size_t negative, tried; /* the former at the centre */
    double spent, cost;     /* the latter of an assembly */
    double tail;            /* the share of a normal parameter's range that is searched */
    sbip_posedness *posedness;
} hunt;

static bool is_over(const hunt *h) { return h->posedness->verdict == SBIP_ILL_POSED; }

/* Assembles at `share` of the way to the corner. An inverted cell ends the hunt, but where rounding is to
 * blame it retreats from the tails. */
static void assemble_at(hunt *h, double share) {
    const sbip_parameters *box = &h->model->system.box;
    const sbip_assembler *steady = &h->model->steady;
    sbip_error cause;
    sbip_status status = SBIP_FAILED;
    while (!is_over(h) && status == SBIP_FAILED) {
        for (size_t j = 0; j < box->count; j++)
            h->solve.y[j] = sbip_centre(box, j) + share * h->corner[j] * sbip_half_width(box, j) *
                                                      (sbip_is_unbounded(box, j) ? h->tail : 1);
        h->spent += h->cost;
        status = steady->assemble(steady->source, h->solve.y, &h->solve.assembly, &cause);
        if (status == SBIP_FAILED) h->tail /= 2;
    }
    h->tried++;
    if (is_over(h) || status == SBIP_OK) return;
    *h->posedness = (sbip_posedness){.verdict = SBIP_ILL_POSED, .coercivity = NAN};
    snprintf(h->posedness->reason, sizeof h->posedness->reason, "%.*s", (int)sizeof h->posedness->reason - 1,
             cause.message);
}

static sbip_status count_at(hunt *h, double share, size_t *negative, sbip_error *err) {
    assemble_at(h, share);
    *negative = h->negative;
    if (is_over(h) || !h->model->may_resonate) return SBIP_OK;
    return sbip_count_negative(&h->model->system.pattern, h->solve.assembly.entries, CEILING, negative,
                               &h->spent, err);
}

static void report_resonance(hunt *h, const char *how) {
    *h->posedness = (sbip_posedness){.verdict = SBIP_ILL_POSED, .coercivity = NAN};
    snprintf(h->posedness->reason, sizeof h->posedness->reason,
             "the prior holds a resonance: the operator is singular %s y = %s", how,
             sbip_phrase_point(h->model->system.box.count, h->solve.y, 1).text);
}

/* An eigenvalue that only touches 0, or stays there, changes no count. This looks at the point that was last
 * assembled. */
static sbip_status try_factorising(hunt *h, sbip_error *err) {
    const sbip_system *system = &h->model->system;
    if (is_over(h) || !h->model->may_resonate || sbip_is_far_out(&system->box, h->solve.y, 1)) return SBIP_OK;
    h->spent += sbip_solver_weight(system->plan.alone);
    SBIP_TRY(sbip_solve_decompose(&h->solve, err));
    if (*h->solve.factor.sign == 0) report_resonance(h, "to within rounding at");
    return SBIP_OK;
}

static sbip_status try_corner(hunt *h, double share, sbip_error *err) {
    size_t negative;
    SBIP_TRY(count_at(h, share, &negative, err));
    SBIP_TRY(try_factorising(h, err));
    if (is_over(h)) return SBIP_OK;
    if (negative == h->negative || negative == SIZE_MAX || h->negative == SIZE_MAX) return SBIP_OK;
    const double limit = h->spent + 4 * EFFORT;
    double sound = 0;
    for (size_t step = 0; step < BISECTIONS && h->spent < limit; step++) {
        const double middle = (sound + share) / 2;
        SBIP_TRY(count_at(h, middle, &negative, err));
        *(negative == h->negative ? &sound : &share) = middle;
    }
    if (!is_over(h)) report_resonance(h, "near");
    return SBIP_OK;
}

static double swelling_at_worst(hunt *h) {
    return sbip_swelling(h->model,
                         &h->solve.assembly)[gsl_stats_min_index(h->doubt, 1, h->model->space.points)];
}

static double energy_of_mode(hunt *h) {
    const sbip_pattern *pattern = &h->model->system.pattern;
    sbip_pattern_multiply(pattern, h->solve.assembly.entries, false, 1, h->mode,
                          memset(h->image, 0, pattern->size * sizeof *h->image));
    return cblas_ddot((int)pattern->size, h->mode, 1, h->image, 1);
}

/* Tries the two corners toward which `measure` falls and rises fastest. */
static sbip_status follow_slopes(hunt *h, double (*measure)(hunt *), sbip_error *err) {
    const size_t count = h->model->system.box.count;
    double *signs = sbip_take(&h->arena, count, sizeof *signs);
    SBIP_TRY(sbip_arena_check(&h->arena, "the checks", err));
    assemble_at(h, 0);
    const double at_centre = measure(h);
    for (size_t j = 0; j < count && !is_over(h); j++) {
        memset(h->corner, 0, count * sizeof *h->corner);
        h->corner[j] = 1;
        assemble_at(h, 1);
        signs[j] = measure(h) > at_centre ? -1 : 1;
    }
    memcpy(h->corner, signs, count * sizeof *signs);
    SBIP_TRY(try_corner(h, 1, err));
    return try_corner(h, -1, err);
}

/* To first order, det F can fall by the sum of its changes along the axes. */
static sbip_status aim_at_a_cell(hunt *h, sbip_error *err) {
    const size_t points = h->model->space.points, count = h->model->system.box.count;
    const double *swelling = sbip_swelling(h->model, &h->solve.assembly);
    memcpy(h->centre, swelling, points * sizeof *swelling);
    memcpy(h->doubt, swelling, points * sizeof *swelling);
    for (size_t j = 0; j < count && !is_over(h); j++) {
        memset(h->corner, 0, count * sizeof *h->corner);
        h->corner[j] = 1;
        assemble_at(h, 1);
        for (size_t q = 0; q < points; q++) h->doubt[q] -= fabs(swelling[q] - h->centre[q]);
    }
    return follow_slopes(h, swelling_at_worst, err);
}

/* Inverse iteration finds the eigenvector that is nearest to a resonance at the centre. */
static sbip_status aim_at_a_mode(hunt *h, sbip_error *err) {
    const int n = (int)h->model->system.pattern.size;
    assemble_at(h, 0);
    SBIP_TRY(sbip_factorise(&h->solve.factor, h->solve.assembly.entries, err));
    if (is_over(h) || *h->solve.factor.sign == 0) return SBIP_OK;
    sbip_random random = {0};
    for (size_t i = 0; i < h->model->space.unknowns; i++) h->mode[i] = sbip_random_normal(&random);
    for (size_t step = 0; step < INVERSE_STEPS; step++) {
        SBIP_TRY(sbip_substitute(&h->solve.factor, false, h->mode, err));
        cblas_dscal(n, 1 / cblas_dnrm2(n, h->mode, 1), h->mode, 1);
    }
    return follow_slopes(h, energy_of_mode, err);
}

/* Corners in turn, or at random if they are too many; a displacement need not be worst there, so points
 * inside too. */
static sbip_status search(hunt *h, sbip_error *err) {
    const sbip_diffusion *model = h->model;
    const size_t count = model->system.box.count, corners = (size_t)1 << sbip_min(count, CORNER_BITS);
    SBIP_TAKE(&h->arena, h->corner, count);
    SBIP_TAKE(&h->arena, h->centre, model->space.points);
    SBIP_TAKE(&h->arena, h->doubt, model->space.points);
    SBIP_TAKE(&h->arena, h->mode, model->space.rows);
    SBIP_TAKE(&h->arena, h->image, model->space.rows);
    SBIP_TRY(sbip_solve_open(&model->system, 1, &h->arena, &h->solve, err));
    SBIP_TRY(model->steady.prepare(model->steady.source, 1, &h->arena, &h->cost, err));
    SBIP_TRY(count_at(h, 0, &h->negative, err));
    SBIP_TRY(try_factorising(h, err));
    if (sbip_mesh_moves(model)) SBIP_TRY(aim_at_a_cell(h, err));
    if (model->may_resonate) SBIP_TRY(aim_at_a_mode(h, err));
    sbip_random random = {.seed = 1};
    h->spent = 0;
    for (size_t k = 0; k < corners + (sbip_mesh_moves(model) ? 64 : 0) && !is_over(h) && h->spent < EFFORT;
         k++) {
        for (size_t j = 0; j < count; j++) {
            const double drawn = 2 * sbip_random_uniform(&random) - 1;
            h->corner[j] = k >= corners          ? drawn
                           : count > CORNER_BITS ? copysign(1, drawn)
                           : k >> j & 1          ? 1
                                                 : -1;
        }
        SBIP_TRY(try_corner(h, 1, err));
    }
    char reason[160];
    snprintf(reason, sizeof reason,
             "%s shows at the %zu points of the prior that were tried, and each solve is watched",
             !model->may_resonate     ? "no inverted cell"
             : sbip_mesh_moves(model) ? "no inverted cell and no resonance"
                                      : "no resonance",
             h->tried);
    if (!is_over(h)) add_reason(h->posedness, SBIP_UNPROVEN, reason);
    h->posedness->coercivity = NAN;
    return SBIP_OK;
}

sbip_status sbip_diffusion_check(void *state, sbip_posedness *posedness, sbip_error *err) {
    hunt h = {.model = state, .tail = 1, .posedness = posedness};
    *posedness = h.model->posedness;
    if (is_over(&h) || !(h.model->may_resonate || sbip_mesh_moves(h.model))) return SBIP_OK;
    const sbip_status status = search(&h, err);
    sbip_solve_close(&h.solve);
    sbip_arena_free(&h.arena);
    return status;
}
