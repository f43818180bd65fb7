/* The search for a y with a resonance or an inverted cell, where no proof has ruled those out.
 *
 * A symmetric matrix turns singular exactly where its number of negative eigenvalues changes. That number
 * also sees a double eigenvalue pass through 0, which leaves the determinant's sign as it was. */
#include <cblas.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "core/random.h"
#include "problems/diffusion/displacement.h"
#include "problems/diffusion/posedness.h"
#include "problems/verdict.h"

/* Nanoseconds for the search among corners. */
#define EFFORT 1e9

enum { CORNER_BITS = 10, INNER_POINTS = 64, BISECTIONS = 24, INVERSE_STEPS = 8 };

typedef struct {
    const sbip_diffusion *model;
    sbip_arena arena;
    sbip_solve solve;
    double *corner;       /* in the box scaled to [-1, 1] */
    double *centre;       /* det F at the Gauss points, at the prior's centre */
    double *doubt;        /* how far that may fall */
    double *mode, *image; /* rows */
    size_t negative;      /* eigenvalues at the centre */
    size_t tried;         /* points */
    double spent, cost;   /* nanoseconds so far, and for one assembly */
    double tail;          /* the share of a normal parameter's range that is searched */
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
    *h->posedness = sbip_verdict_with(SBIP_ILL_POSED, NAN, "%s", cause.message);
}

static sbip_status count_at(hunt *h, double share, size_t *negative, sbip_error *err) {
    assemble_at(h, share);
    *negative = h->negative;
    if (is_over(h) || !h->model->may_resonate) return SBIP_OK;
    return sbip_count_negative(&h->model->system.pattern, h->solve.assembly.entries, SBIP_COUNT_CEILING,
                               negative, &h->spent, err);
}

static void report_resonance(hunt *h, const char *how) {
    *h->posedness = sbip_verdict_with(SBIP_ILL_POSED, NAN,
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
    for (size_t k = 0;
         k < corners + (sbip_mesh_moves(model) ? INNER_POINTS : 0) && !is_over(h) && h->spent < EFFORT; k++) {
        for (size_t j = 0; j < count; j++) {
            const double drawn = 2 * sbip_random_uniform(&random) - 1;
            h->corner[j] = k >= corners          ? drawn
                           : count > CORNER_BITS ? copysign(1, drawn)
                           : k >> j & 1          ? 1
                                                 : -1;
        }
        SBIP_TRY(try_corner(h, 1, err));
    }
    if (is_over(h)) return SBIP_OK;
    sbip_verdict_add(h->posedness, SBIP_UNPROVEN,
                     "%s shows at the %zu points of the prior that were tried, and each solve is watched",
                     !model->may_resonate     ? "no inverted cell"
                     : sbip_mesh_moves(model) ? "no inverted cell and no resonance"
                                              : "no resonance",
                     h->tried);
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
