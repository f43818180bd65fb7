#include "problems/reduced/snapshot.h"

#include <cblas.h>
#include <float.h>
#include <string.h>

#include "core/batch.h"
#include "core/random.h"
#include "problems/reduced/basis.h"

/* Derivatives and adjoints each get at most this many vectors, and a basis has room for several snapshots. */
enum { MOST_OF_A_KIND = 24, FEWEST_SNAPSHOTS = 4 };
enum { PROBE_SEED = 0x5EED01, DIRECTION_SEED = 0x5EED02 };

static bool varies(const sbip_system *system, size_t j) {
    return sbip_half_width(&system->box, j) > 0 && !system->assembler.ignores(system->assembler.source, j);
}

sbip_recipe sbip_recipe_for(const sbip_system *system, const sbip_affine *affine, bool qoi_is_field,
                            size_t capacity) {
    const size_t share = capacity < system->pattern.size ? capacity / FEWEST_SNAPSHOTS / 2 : capacity;
    const size_t most = sbip_min(MOST_OF_A_KIND, share);
    const size_t outputs = system->outputs.weights.rows, observations = system->outputs.observations;
    size_t parameters = 0;
    for (size_t j = 0; j < system->box.count; j++) parameters += varies(system, j);
    sbip_recipe recipe = {system, affine, sbip_min(parameters, most), parameters > most, 0};
    if (observations <= most) recipe.adjoints = observations;
    if (outputs <= most && !qoi_is_field) recipe.adjoints = outputs;
    return recipe;
}

typedef struct {
    const sbip_recipe *recipe;
    sbip_snapshot *snapshot;
    size_t n;
    sbip_solve solve;
    double *entries, *rhs; /* scratch for a matrix and a vector */
} harvest;

static double *next_vector(const harvest *h) { return h->snapshot->vectors + h->snapshot->count * h->n; }

/* Divides vectors that follow each other by the largest of their norms. */
static void scale_together(size_t count, size_t n, double *vectors) {
    double largest = DBL_MIN;
    for (size_t k = 0; k < count; k++) largest = fmax(largest, cblas_dnrm2((int)n, vectors + k * n, 1));
    for (size_t k = 0; k < count; k++) cblas_dscal((int)n, 1 / largest, vectors + k * n, 1);
}

/* ---- Derivatives ---- */

/* Adds step * (A_j, b_j) to the matrix in h->entries and the next vector. */
static void add_step(const harvest *h, size_t j, double step) {
    sbip_term_add(&h->recipe->affine->matrix.term[j], step, h->entries);
    sbip_term_add(&h->recipe->affine->rhs.term[j], step, next_vector(h));
}

/* Along a direction d, x' = A^-1 sum_j d_j (b_j - A_j x). Each d_j is a half-width of the box, so |x'| is how
 * far x moves. Random signs on all of them find the dominant derivatives of many parameters in few solves. */
static sbip_status add_derivatives(harvest *h, sbip_error *err) {
    const sbip_system *system = h->recipe->system;
    sbip_random random = {.seed = DIRECTION_SEED, .stream = h->snapshot->number};
    for (size_t k = 0, own = 0; k < h->recipe->derivatives; k++, h->snapshot->count++) {
        double *slope = next_vector(h);
        memset(slope, 0, h->n * sizeof *slope);
        memset(h->entries, 0, system->pattern.entries * sizeof *h->entries);
        if (h->recipe->mixes) {
            for (size_t j = 0; j < system->box.count; j++)
                add_step(h, j, copysign(sbip_half_width(&system->box, j), sbip_random_normal(&random)));
        } else {
            while (!varies(system, own)) own++;
            add_step(h, own, sbip_half_width(&system->box, own));
            own++;
        }
        sbip_pattern_multiply(&system->pattern, h->entries, false, -1, h->solve.assembly.rhs, slope);
        SBIP_TRY(sbip_substitute(&h->solve.factor, false, slope, err));
    }
    return SBIP_OK;
}

/* ---- Adjoints ---- */

/* With a symmetric matrix, weights that are a multiple of b have that multiple of x for their adjoint. */
static bool is_compliant(const harvest *h, const double *weights) {
    if (!h->recipe->system->pattern.symmetric) return false;
    const int n = (int)h->n;
    double *b = h->rhs;
    sbip_series_evaluate(&h->recipe->affine->rhs, 1, h->snapshot->y, b);
    const double multiple = cblas_ddot(n, b, 1, weights, 1) / cblas_ddot(n, b, 1, b, 1);
    for (size_t i = 0; i < h->n; i++) b[i] = weights[i] - multiple * b[i];
    return cblas_dasum(n, b, 1) <= 64 * DBL_EPSILON * cblas_dasum(n, weights, 1);
}

static sbip_status add_adjoints(harvest *h, sbip_error *err) {
    for (size_t i = 0; i < h->recipe->adjoints; i++) {
        double *adjoint = next_vector(h);
        sbip_output_weights(&h->recipe->system->outputs, i, h->n, adjoint);
        if (is_compliant(h, adjoint)) continue;
        SBIP_TRY(sbip_substitute(&h->solve.factor, true, adjoint, err));
        scale_together(1, h->n, adjoint);
        h->snapshot->count++;
    }
    return SBIP_OK;
}

/* ---- Probes ---- */

/* S = Z A^-1, where Z has random signs. For a residual r at a nearby matrix, S r is about Z times the error,
 * and the size of Z's entries makes |S r| an estimate of the error's root mean square. */
static sbip_status make_probes(harvest *h, sbip_error *err) {
    const double entry = 1 / sqrt((double)(SBIP_PROBE_ROWS * h->n));
    for (size_t k = 0; k < SBIP_PROBE_ROWS; k++) {
        sbip_random random = {.seed = PROBE_SEED, .stream = k};
        double *probe = h->snapshot->probes + k * h->n;
        for (size_t i = 0; i < h->n; i++) probe[i] = sbip_random_bits(&random) & 1 ? entry : -entry;
        SBIP_TRY(sbip_substitute(&h->solve.factor, true, probe, err));
    }
    return SBIP_OK;
}

/* ---- The whole ---- */

static sbip_status collect(harvest *h, sbip_arena *scratch, sbip_error *err) {
    const sbip_system *system = h->recipe->system;
    sbip_snapshot *snapshot = h->snapshot;
    SBIP_TAKE(scratch, h->entries, system->pattern.entries);
    SBIP_TAKE(scratch, h->rhs, h->n);
    SBIP_TRY(sbip_solve_open(system, 1, scratch, &h->solve, err));
    memcpy(h->solve.y, snapshot->y, system->box.count * sizeof *snapshot->y);
    SBIP_TRY(sbip_solve_run(&h->solve, err));
    const double *x = h->solve.assembly.rhs;
    for (size_t i = 0; i < system->outputs.weights.rows; i++)
        snapshot->outputs[i] = system->outputs.offset[i] + sbip_output_of(&system->outputs, i, x);
    if (snapshot->probes) SBIP_TRY(make_probes(h, err));
    if (!snapshot->vectors) return SBIP_OK;

    memcpy(snapshot->vectors, x, h->n * sizeof *x);
    snapshot->count = 1;
    SBIP_TRY(add_derivatives(h, err));
    scale_together(snapshot->count, h->n, snapshot->vectors);
    SBIP_TRY(add_adjoints(h, err));
    /* An overflow must not spread to the basis. */
    snapshot->count = sbip_first_non_finite(snapshot->count * h->n, snapshot->vectors) / h->n;
    return SBIP_OK;
}

sbip_status sbip_snapshot_take(const sbip_recipe *recipe, sbip_snapshot *snapshot, sbip_error *err) {
    harvest h = {.recipe = recipe, .snapshot = snapshot, .n = recipe->system->pattern.size};
    sbip_arena scratch = {0};
    const sbip_status status = collect(&h, &scratch, err);
    sbip_solve_close(&h.solve);
    sbip_arena_free(&scratch);
    return status;
}

double sbip_snapshot_cost(const sbip_recipe *recipe, size_t vectors) {
    const sbip_system *system = recipe->system;
    const double assembly = sbip_series_cost(&recipe->affine->matrix, 1);
    const double product = 2 * (double)system->pattern.entries + (recipe->mixes ? assembly : 0);
    return assembly + system->plan.alone.factorise +
           (double)vectors * (system->plan.alone.substitute + product);
}
