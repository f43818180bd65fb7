#include "problems/fem/assembly.h"

#include <string.h>

#include "core/parallel.h"
#include "problems/operator/width.h"

/* The unknown at each node of a cell. */
SBIP_INLINE void find_unknowns(const sbip_space *space, size_t cell, size_t *unknown) {
    const size_t shapes = space->element.shapes;
    for (size_t a = 0; a < shapes; a++) unknown[a] = space->unknown[space->node[cell * shapes + a]];
}

typedef struct {
    const sbip_space *space;
    bool has_both_triangles;
} couplings;

static void list_couplings(const void *source, sbip_pattern_builder *builder) {
    const couplings *c = source;
    const sbip_space *space = c->space;
    size_t unknown[SBIP_MAX_SHAPES];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        find_unknowns(space, cell, unknown);
        for (size_t a = 0; a < space->element.shapes; a++)
            for (size_t b = 0; b < (c->has_both_triangles ? space->element.shapes : a); b++)
                if (sbip_max(unknown[a], unknown[b]) != SBIP_PRESCRIBED)
                    sbip_pattern_note(builder, unknown[a], unknown[b]);
    }
}

sbip_status sbip_scatter_new(const sbip_space *space, bool has_both_triangles, sbip_arena *arena,
                             sbip_pattern *pattern, sbip_scatter *scatter, sbip_error *err) {
    SBIP_TRY(sbip_pattern_build(space->rows, !has_both_triangles, list_couplings,
                                &(couplings){space, has_both_triangles}, arena, pattern, err));
    if (pattern->entries > UINT32_MAX)
        return sbip_fail(err, SBIP_BAD_INPUT, "the mesh has too many cells: its matrix passes 2^32 entries");
    *scatter = (sbip_scatter){.space = space, .pattern = pattern};
    uint32_t *entry = SBIP_TAKE(arena, scatter->entry, space->mesh.cells * space->element.pairs);
    if (has_both_triangles) SBIP_TAKE(arena, scatter->mirror, pattern->entries);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    for (size_t e = 0; has_both_triangles && e < pattern->entries; e++)
        scatter->mirror[e] =
            (uint32_t)sbip_pattern_find(pattern, sbip_max(pattern->row[e], pattern->column[e]),
                                        sbip_min(pattern->row[e], pattern->column[e]));
    size_t unknown[SBIP_MAX_SHAPES];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        find_unknowns(space, cell, unknown);
        for (size_t a = 0; a < space->element.shapes; a++)
            for (size_t b = 0; b <= a; b++, entry++)
                if (sbip_max(unknown[a], unknown[b]) != SBIP_PRESCRIBED)
                    *entry = (uint32_t)sbip_pattern_find(pattern, sbip_max(unknown[a], unknown[b]),
                                                         sbip_min(unknown[a], unknown[b]));
    }
    return SBIP_OK;
}

/* sum (pairs x width) += table (pairs) times a coefficient. A lone point has no lanes to fill a vector with,
 * and takes the pairs instead. */
SBIP_INLINE void add_products(size_t width, size_t pairs, const double *restrict table,
                              const double *restrict coefficient, double *restrict sum) {
    if (width == 1)
        SBIP_ACROSS(pair, pairs) sum[pair] += table[pair] * *coefficient;
    for (size_t pair = 0; width > 1 && pair < pairs; pair++)
        SBIP_ACROSS(lane, width) sum[pair * width + lane] += table[pair] * coefficient[lane];
}

/* Component (i, k) of the tensor that the reference cell sees at one Gauss point: volume J^-1 A J^-T. False
 * if it is zero. */
SBIP_INLINE bool pull_back(size_t width, const sbip_form *form, const sbip_cell_map *map, size_t n,
                           size_t point, size_t i, size_t k, double *restrict pulled) {
    bool is_present = false;
    SBIP_ACROSS(lane, width) pulled[lane] = 0;
    for (size_t r = 0; r < n; r++)
        for (size_t s = 0; s < n; s++) {
            const double factor = map->volume * map->inverse[i][r] * map->inverse[k][s];
            const double *a =
                form->scalar ? (r == s ? form->scalar : NULL) : form->tensor[sbip_component(r, s)];
            if (!a || factor == 0) continue;
            is_present = true;
            SBIP_ACROSS(lane, width) pulled[lane] += factor * a[point * width + lane];
        }
    return is_present;
}

/* A cell's matrix (pairs x width). */
SBIP_INLINE void integrate_cell(size_t width, const sbip_space *space, const sbip_form *form, size_t cell,
                                double *restrict sum) {
    const sbip_element *e = &space->element;
    const bool is_plain = form->scalar && space->stiffness;
    const size_t first = cell * e->points;
    memset(sum, 0, e->pairs * width * sizeof *sum);
    for (size_t q = 0; is_plain && q < e->points; q++)
        add_products(width, e->pairs, space->stiffness + q * e->pairs, form->scalar + (first + q) * width,
                     sum);
    if (is_plain && !form->mass) return;
    const sbip_cell_map map = sbip_mesh_map(&space->mesh, cell);
    sbip_lanes pulled;
    for (size_t q = 0; q < e->points; q++) {
        const double *products = e->products + q * (e->components + 1) * e->pairs;
        for (size_t i = 0; !is_plain && i < e->dimension; i++)
            for (size_t k = 0; k <= i; k++)
                if (pull_back(width, form, &map, e->dimension, first + q, i, k, pulled))
                    add_products(width, e->pairs, products + sbip_component(i, k) * e->pairs, pulled, sum);
        if (!form->mass) continue;
        SBIP_ACROSS(lane, width) pulled[lane] = map.volume * form->mass[(first + q) * width + lane];
        add_products(width, e->pairs, products + e->components * e->pairs, pulled, sum);
    }
}

/* Each thread owns some rows and visits every cell that touches them. So no two threads write to one place,
 * and every sum runs in the order of the cells, whatever the number of threads. */
typedef struct {
    const sbip_scatter *scatter;
    size_t threads;
    const sbip_form *form;
    const sbip_assembly *to;
} assembly_job;

SBIP_INLINE void add_cell(size_t width, const assembly_job *job, size_t cell, const size_t *unknown,
                          size_t first_row, size_t end_row) {
    const sbip_space *space = job->scatter->space;
    const size_t *node = space->node + cell * space->element.shapes;
    const uint32_t *entry = job->scatter->entry + cell * space->element.pairs;
    _Alignas(SBIP_CACHE_LINE) double sums[SBIP_MAX_PAIRS * SBIP_LANES];
    integrate_cell(width, space, job->form, cell, sums);
    for (size_t a = 0, pair = 0; a < space->element.shapes; a++)
        for (size_t b = 0; b <= a; b++, pair++) {
            const size_t high = sbip_max(unknown[a], unknown[b]), low = sbip_min(unknown[a], unknown[b]);
            const bool lifted = high == SBIP_PRESCRIBED;
            const size_t row = lifted ? low : high;
            if (row < first_row || row >= end_row || (lifted && !job->to->rhs)) continue;
            if (lifted && job->form->held) {
                const double *value =
                    job->form->held +
                    (space->row[node[unknown[a] == high ? a : b]] - space->unknowns) * width;
                SBIP_ACROSS(lane, width)
                    job->to->rhs[row * width + lane] -= value[lane] * sums[pair * width + lane];
                continue;
            }
            const double factor = lifted ? -(space->prescribed[node[a]] + space->prescribed[node[b]]) : 1;
            double *target = lifted ? job->to->rhs + row * width : job->to->entries + entry[pair] * width;
            SBIP_ACROSS(lane, width) target[lane] += factor * sums[pair * width + lane];
        }
}

SBIP_INLINE bool vanishes(size_t count, const double *values) {
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0) return false;
    return true;
}

SBIP_INLINE void add_rows_at(size_t width, const assembly_job *job, size_t first_row, size_t end_row) {
    const sbip_space *space = job->scatter->space;
    const sbip_form *form = job->form;
    const size_t values = space->element.points * width;
    size_t unknown[SBIP_MAX_SHAPES];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        find_unknowns(space, cell, unknown);
        bool touches = false;
        for (size_t a = 0; a < space->element.shapes; a++)
            touches |= unknown[a] >= first_row && unknown[a] < end_row;
        if (touches && (!form->scalar || form->mass || !vanishes(values, form->scalar + cell * values)))
            add_cell(width, job, cell, unknown, first_row, end_row);
    }
}

SBIP_KERNEL static sbip_status add_share(void *context, size_t share, sbip_error *err) {
    (void)err;
    const assembly_job *job = context;
    const size_t rows = job->scatter->pattern->size;
    SBIP_AT_WIDTH(job->to->width, add_rows_at, job, rows * share / job->threads,
                  rows * (share + 1) / job->threads);
    return SBIP_OK;
}

void sbip_assemble(const sbip_scatter *scatter, size_t threads, const sbip_form *form, const double *load,
                   const sbip_assembly *to) {
    memset(to->entries, 0, scatter->pattern->entries * to->width * sizeof *to->entries);
    for (size_t i = 0; to->rhs && i < scatter->pattern->size; i++)
        for (size_t lane = 0; lane < to->width; lane++) to->rhs[i * to->width + lane] = load ? load[i] : 0;
    sbip_parallel(threads, threads, add_share, &(assembly_job){scatter, threads, form, to}, NULL);
    for (size_t e = 0; scatter->mirror && e < scatter->pattern->entries; e++)
        memmove(to->entries + e * to->width, to->entries + scatter->mirror[e] * to->width,
                to->width * sizeof *to->entries);
}

SBIP_INLINE void add_load_at(size_t width, const sbip_space *space, const double *f, const size_t *row,
                             double *load) {
    const sbip_element *e = &space->element;
    for (size_t cell = 0; cell < space->mesh.cells; cell++, f += e->points * width) {
        const double volume = sbip_mesh_map(&space->mesh, cell).volume;
        for (size_t a = 0; a < e->shapes; a++) {
            const size_t node = space->node[cell * e->shapes + a], place = row ? row[node] : node;
            for (size_t q = 0; place != SBIP_PRESCRIBED && q < e->points; q++) {
                const double weight = volume * e->weight[q] * e->value[q * e->shapes + a];
                SBIP_ACROSS(lane, width) load[place * width + lane] += weight * f[q * width + lane];
            }
        }
    }
}

SBIP_KERNEL static void add_load(const sbip_space *space, size_t width, const double *f, const size_t *row,
                                 double *load) {
    SBIP_AT_WIDTH(width, add_load_at, space, f, row, load);
}

void sbip_add_load(const sbip_space *space, size_t width, const double *f, const size_t *row, double *load) {
    add_load(space, width, f, row, load);
}

void sbip_assemble_load(const sbip_space *space, const double *f, double *load) {
    add_load(space, 1, f, NULL, memset(load, 0, space->nodes * sizeof *load));
}

/* A cell's matrix K has rows that add up to 0, so u^T K u = -sum_{a > b} K_ab (u_a - u_b)^2. That form loses
 * no digits when u is large and nearly constant. */
double sbip_energy(const sbip_space *space, const double *a, const double *x) {
    const size_t shapes = space->element.shapes;
    double energy = 0, u[SBIP_MAX_SHAPES], coupling[SBIP_MAX_PAIRS];
    for (size_t cell = 0; cell < space->mesh.cells; cell++) {
        integrate_cell(1, space, &(sbip_form){.scalar = a}, cell, coupling);
        for (size_t i = 0, pair = 0; i < shapes; i++) {
            const size_t node = space->node[cell * shapes + i];
            u[i] =
                space->unknown[node] == SBIP_PRESCRIBED ? space->prescribed[node] : x[space->unknown[node]];
            for (size_t k = 0; k <= i; k++, pair++) energy -= coupling[pair] * (u[i] - u[k]) * (u[i] - u[k]);
        }
    }
    return fmax(energy, 0);
}
