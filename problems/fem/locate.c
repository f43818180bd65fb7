/* Finding the cell that holds a point. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "problems/fem/mesh.h"

/* A point counts as inside a simplex if it lies outside by no more than this share of its height. */
#define SLACK 1e-9

/* A grid over the mesh, and for each of its boxes the cells whose bounds meet it. */
typedef struct sbip_buckets {
    size_t side;
    double lower[SBIP_MAX_SPACE], upper[SBIP_MAX_SPACE];
    size_t *start, *cell;
} buckets;

static size_t bucket_along(const buckets *b, size_t d, double x) {
    return (size_t)fmax(
        0, fmin((x - b->lower[d]) / (b->upper[d] - b->lower[d]) * (double)b->side, (double)b->side - 1));
}

/* Advances the cursor of each bucket that a cell meets, and lists the cell there once there is a list. */
static void deal_cells(const sbip_mesh *mesh, const buckets *b, size_t *cursor) {
    for (size_t cell = 0; cell < mesh->cells; cell++) {
        size_t first[SBIP_MAX_SPACE] = {0}, last[SBIP_MAX_SPACE] = {0};
        for (size_t d = 0; d < mesh->dimension; d++) {
            double x[SBIP_MAX_CORNERS], low, high;
            for (size_t a = 0; a < mesh->corners; a++)
                x[a] = mesh->position[mesh->vertex[cell * mesh->corners + a] * mesh->dimension + d];
            gsl_stats_minmax(&low, &high, x, 1, mesh->corners);
            first[d] = bucket_along(b, d, low - 4 * SLACK * (high - low));
            last[d] = bucket_along(b, d, high + 4 * SLACK * (high - low));
        }
        for (size_t k = first[2]; k <= last[2]; k++)
            for (size_t j = first[1]; j <= last[1]; j++)
                for (size_t i = first[0]; i <= last[0]; i++) {
                    const size_t place = cursor[(k * b->side + j) * b->side + i]++;
                    if (b->cell) b->cell[place] = cell;
                }
    }
}

sbip_status sbip_mesh_sort(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err) {
    const size_t n = mesh->dimension, side = 1 + (size_t)pow((double)mesh->cells / 64, 1 / (double)n),
                 count = side * side * (n == 3 ? side : 1);
    buckets *b = sbip_take(arena, 1, sizeof *b);
    size_t *start = sbip_take(arena, count + 2, sizeof *start);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    *b = (buckets){.side = side, .start = start};
    for (size_t d = 0; d < n; d++)
        gsl_stats_minmax(b->lower + d, b->upper + d, mesh->position + d, n, mesh->vertices);
    deal_cells(mesh, b, start + 2);
    for (size_t i = 0; i < count; i++) start[i + 2] += start[i + 1];
    SBIP_TAKE(arena, b->cell, start[count + 1]);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    deal_cells(mesh, b, start + 1);
    mesh->buckets = b;
    return SBIP_OK;
}

/* Takes the cell in which the point lies deepest. */
static bool locate_among_simplices(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference) {
    const buckets *b = mesh->buckets;
    const size_t n = mesh->dimension;
    size_t bucket = 0;
    for (size_t d = n; d-- > 0;) bucket = bucket * b->side + bucket_along(b, d, x[d]);
    double deepest = -SLACK;
    for (size_t p = b->start[bucket]; p < b->start[bucket + 1]; p++) {
        const sbip_cell_map map = sbip_mesh_map(mesh, b->cell[p]);
        double place[SBIP_MAX_SPACE] = {0}, rest = 1, depth = 1;
        for (size_t k = 0; k < n; k++) {
            for (size_t d = 0; d < n; d++) place[k] += map.inverse[k][d] * (x[d] - map.origin[d]);
            rest -= place[k];
            depth = fmin(depth, place[k]);
        }
        if (!(fmin(depth, rest) > deepest)) continue;
        deepest = fmin(depth, rest);
        *cell = b->cell[p];
        memcpy(reference, place, n * sizeof *place);
    }
    return deepest > -SLACK;
}

bool sbip_mesh_locate(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference) {
    if (!mesh->side) return locate_among_simplices(mesh, x, cell, reference);
    *cell = 0;
    for (size_t d = mesh->dimension, stride = mesh->vertices; d-- > 0;) {
        if (!(x[d] >= 0 && x[d] <= 1)) return false;
        const double scaled = (mesh->is_graded ? acos(1 - 2 * x[d]) / M_PI : x[d]) * (double)mesh->side;
        const size_t step = sbip_min((size_t)scaled, mesh->side - 1);
        stride /= mesh->side + 1;
        const double *edge = mesh->position + step * stride * mesh->dimension + d;
        reference[d] = mesh->is_graded ? (x[d] - *edge) / (edge[stride * mesh->dimension] - *edge)
                                       : scaled - (double)step;
        *cell = *cell * mesh->side + step;
    }
    return true;
}
