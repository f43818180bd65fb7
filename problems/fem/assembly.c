#include "problems/fem/assembly.h"

#include <string.h>

#include "core/parallel.h"
#include "problems/operator/width.h"

/* The unknown at each corner of a cell. */
SBIP_INLINE void find_unknowns(const sbip_space *space, size_t cell, size_t *unknown) {
    const sbip_mesh *mesh = &space->mesh;
    for (size_t a = 0; a < mesh->corners; a++)
        unknown[a] = space->unknown[mesh->vertex[cell * mesh->corners + a]];
}

static void list_couplings(const void *source, sbip_pattern_builder *builder) {
    const sbip_space *space = source;
    size_t unknown[SBIP_MAX_CORNERS];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        find_unknowns(space, cell, unknown);
        for (size_t a = 0; a < space->mesh.corners; a++)
            for (size_t b = 0; b < a; b++)
                if (sbip_max(unknown[a], unknown[b]) != SBIP_PRESCRIBED)
                    sbip_pattern_note(builder, unknown[a], unknown[b]);
    }
}

sbip_status sbip_scatter_new(const sbip_space *space, sbip_arena *arena, sbip_pattern *pattern,
                             sbip_scatter *scatter, sbip_error *err) {
    SBIP_TRY(sbip_pattern_build(space->unknowns, true, list_couplings, space, arena, pattern, err));
    if (pattern->entries > UINT32_MAX)
        return sbip_fail(err, SBIP_BAD_INPUT, "the mesh has too many cells: its matrix passes 2^32 entries");
    *scatter = (sbip_scatter){.space = space, .pattern = pattern};
    uint32_t *entry = SBIP_TAKE(arena, scatter->entry, space->mesh.cells * space->element.pairs);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    size_t unknown[SBIP_MAX_CORNERS];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        find_unknowns(space, cell, unknown);
        for (size_t a = 0; a < space->mesh.corners; a++)
            for (size_t b = 0; b <= a; b++, entry++)
                if (sbip_max(unknown[a], unknown[b]) != SBIP_PRESCRIBED)
                    *entry = (uint32_t)sbip_pattern_find(pattern, unknown[a], unknown[b]);
    }
    return SBIP_OK;
}

/* One entry of a cell's stiffness matrix, from the coefficient on that cell. */
SBIP_INLINE void integrate_pair(size_t width, const sbip_element *element, size_t pair,
                                const double *restrict a, double *restrict sum) {
    const double *table = element->stiffness + pair;
    SBIP_ACROSS(lane, width) sum[lane] = 0;
    for (size_t q = 0; q < element->points; q++)
        SBIP_ACROSS(lane, width) sum[lane] += table[q * SBIP_MAX_PAIRS] * a[q * width + lane];
}

/* The same sums for all pairs of a lone point, which has no lanes to fill a vector with. */
SBIP_INLINE void integrate_pairs(size_t pairs, const sbip_element *element, const double *restrict a,
                                 double *restrict sum) {
    for (size_t pair = 0; pair < pairs; pair++) sum[pair] = 0;
    for (size_t q = 0; q < element->points; q++)
        SBIP_ACROSS(pair, pairs) sum[pair] += element->stiffness[q * SBIP_MAX_PAIRS + pair] * a[q];
}

/* Each thread owns some rows and visits every cell that touches them. So no two threads write to one place,
 * and every sum runs in the order of the cells, whatever the number of threads. */
typedef struct {
    const sbip_scatter *scatter;
    size_t threads;
    const double *a;
    const sbip_assembly *to;
} stiffness_job;

SBIP_INLINE void add_cell(size_t width, const stiffness_job *job, size_t cell, const size_t *unknown,
                          size_t first_row, size_t end_row) {
    const sbip_space *space = job->scatter->space;
    const size_t *vertex = space->mesh.vertex + cell * space->mesh.corners;
    const uint32_t *entry = job->scatter->entry + cell * space->element.pairs;
    const double *coefficient = job->a + cell * space->element.points * width;
    double alone[SBIP_MAX_PAIRS] = {0};
    if (width == 1) integrate_pairs(space->element.pairs, &space->element, coefficient, alone);
    for (size_t a = 0, pair = 0; a < space->mesh.corners; a++)
        for (size_t b = 0; b <= a; b++, pair++) {
            const size_t high = sbip_max(unknown[a], unknown[b]), low = sbip_min(unknown[a], unknown[b]);
            const bool lifted = high == SBIP_PRESCRIBED;
            const size_t row = lifted ? low : high;
            if (row < first_row || row >= end_row) continue;
            const double factor = lifted ? -(space->prescribed[vertex[a]] + space->prescribed[vertex[b]]) : 1;
            double *target = lifted ? job->to->rhs + row * width : job->to->entries + entry[pair] * width;
            sbip_lanes sum;
            if (width == 1)
                *sum = alone[pair];
            else
                integrate_pair(width, &space->element, pair, coefficient, sum);
            SBIP_ACROSS(lane, width) target[lane] += factor * sum[lane];
        }
}

SBIP_INLINE bool vanishes(size_t count, const double *values) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0) return false;
    return true;
}

SBIP_INLINE void add_rows_at(size_t width, const stiffness_job *job, size_t first_row, size_t end_row) {
    const sbip_space *space = job->scatter->space;
    const size_t values = space->element.points * width;
    size_t unknown[SBIP_MAX_CORNERS];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        find_unknowns(space, cell, unknown);
        bool touches = false;
        for (size_t a = 0; a < space->mesh.corners; a++)
            touches |= unknown[a] >= first_row && unknown[a] < end_row;
        if (touches && !vanishes(values, job->a + cell * values))
            add_cell(width, job, cell, unknown, first_row, end_row);
    }
}

SBIP_KERNEL static sbip_status add_share(void *context, size_t share, sbip_error *err) {
    (void)err;
    const stiffness_job *job = context;
    const size_t rows = job->scatter->pattern->size;
    SBIP_AT_WIDTH(job->to->width, add_rows_at, job, rows * share / job->threads,
                  rows * (share + 1) / job->threads);
    return SBIP_OK;
}

void sbip_assemble_stiffness(const sbip_scatter *scatter, size_t threads, const double *a, const double *load,
                             const sbip_assembly *to) {
    memset(to->entries, 0, scatter->pattern->entries * to->width * sizeof *to->entries);
    for (size_t i = 0; i < scatter->pattern->size; i++)
        for (size_t lane = 0; lane < to->width; lane++) to->rhs[i * to->width + lane] = load ? load[i] : 0;
    sbip_parallel(threads, threads, add_share, &(stiffness_job){scatter, threads, a, to}, NULL);
}

void sbip_assemble_load(const sbip_space *space, const double *f, double *load) {
    const sbip_mesh *mesh = &space->mesh;
    const sbip_element *element = &space->element;
    memset(load, 0, mesh->vertices * sizeof *load);
    for (size_t cell = 0; cell < mesh->cells; cell++, f += element->points)
        for (size_t a = 0; a < mesh->corners; a++) {
            double sum = 0;
            for (size_t q = 0; q < element->points; q++) sum += element->load[q * mesh->corners + a] * f[q];
            load[mesh->vertex[cell * mesh->corners + a]] += sum;
        }
}

/* A cell's matrix K has rows that add up to 0, so u^T K u = -sum_{a > b} K_ab (u_a - u_b)^2. That form loses
 * no digits when u is large and nearly constant. */
double sbip_energy(const sbip_space *space, const double *a, const double *x) {
    const sbip_mesh *mesh = &space->mesh;
    double energy = 0, u[SBIP_MAX_CORNERS];
    for (size_t cell = 0; cell < mesh->cells; cell++)
        for (size_t i = 0, pair = 0; i < mesh->corners; i++) {
            const size_t v = mesh->vertex[cell * mesh->corners + i];
            u[i] = space->unknown[v] == SBIP_PRESCRIBED ? space->prescribed[v] : x[space->unknown[v]];
            for (size_t k = 0; k <= i; k++, pair++) {
                double coupling;
                integrate_pair(1, &space->element, pair, a + cell * space->element.points, &coupling);
                energy -= coupling * (u[i] - u[k]) * (u[i] - u[k]);
            }
        }
    return fmax(energy, 0);
}
