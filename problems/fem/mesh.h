/* A mesh: of the unit interval, square or cube by a tensor product of cells, or of any shape by simplices. */
#ifndef SBIP_PROBLEMS_FEM_MESH_H
#define SBIP_PROBLEMS_FEM_MESH_H

#include <stdint.h>

#include "core/arena.h"

enum { SBIP_MAX_SPACE = 3, SBIP_MAX_CORNERS = 8 };

/* A face on the boundary. Face 2 d + 1 of a box is its far end in direction d, and face 2 d the near one.
 * Face a of a simplex lies opposite corner a. */
typedef struct {
    size_t cell, face;
} sbip_facet;

/* In a product, vertices and cells are numbered with x1 running fastest, and bit d of a corner's number says
 * whether it lies at the cell's far end in direction d. */
typedef struct {
    size_t dimension, side; /* `side` cells in each direction; 0 for simplices */
    bool is_graded;         /* the cells' edges lie at (1 - cos(pi i / side)) / 2, and not evenly */
    size_t vertices, cells, corners, facet_count;
    double *position; /* vertices x dimension */
    size_t *vertex;   /* cells x corners */
    sbip_facet *facets;

    /* Named parts of the domain and of its boundary. A set of them is `words` words of bits. */
    size_t groups, words;
    const char *const *group_names;
    uint64_t *cell_groups; /* NULL if no cell is in one */
    uint64_t *facet_groups;
    const char **variables; /* of formulas: x1, x2, ..., one for each group, and j */

    const struct sbip_buckets *buckets; /* where simplices lie */
} sbip_mesh;

/* Completes a product whose dimension, side and grading are set. Its groups are its sides. */
sbip_status sbip_mesh_build(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err);
/* Sets `variables` from the groups' names. */
sbip_status sbip_mesh_name_variables(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err);

static inline bool sbip_has_group(const uint64_t *set, size_t group) {
    return set[group / 64] >> group % 64 & 1;
}
static inline void sbip_add_group(uint64_t *set, size_t group) {
    set[group / 64] |= (uint64_t)1 << group % 64;
}
/* Adds the groups of item `index` in `sets`, which may be NULL. */
static inline void sbip_join_groups(const sbip_mesh *mesh, const uint64_t *sets, size_t index,
                                    uint64_t *set) {
    for (size_t w = 0; sets && w < mesh->words; w++) set[w] |= sets[index * mesh->words + w];
}

/* Whether a shape of the element with this degree lies on a face. */
bool sbip_lies_on_face(const sbip_mesh *mesh, size_t degree, size_t shape, size_t face);

/* x = origin + jacobian reference, from [0, 1]^d or from the simplex on the origin and the unit vectors. */
typedef struct {
    const double *origin;
    double jacobian[SBIP_MAX_SPACE][SBIP_MAX_SPACE], inverse[SBIP_MAX_SPACE][SBIP_MAX_SPACE];
    double volume;
} sbip_cell_map;

sbip_cell_map sbip_mesh_map(const sbip_mesh *mesh, size_t cell);

/* Of entry (i, k) in a 3 x 3 matrix, whose entries may have a further `subscript`. */
#define SBIP_COFACTOR(a, i, k, subscript)                                                                    \
    ((a)[((i) + 1) % 3][((k) + 1) % 3] subscript * (a)[((i) + 2) % 3][((k) + 2) % 3] subscript -             \
     (a)[((i) + 1) % 3][((k) + 2) % 3] subscript * (a)[((i) + 2) % 3][((k) + 1) % 3] subscript)

/* The determinant of a matrix that is padded to 3 x 3 with the identity, and in `inverse` its inverse times
 * that. */
static inline double sbip_adjugate(const double a[3][3], double inverse[3][3]) {
    for (size_t i = 0; i < 3; i++)
        for (size_t k = 0; k < 3; k++) inverse[k][i] = SBIP_COFACTOR(a, i, k, );
    return a[0][0] * inverse[0][0] + a[0][1] * inverse[1][0] + a[0][2] * inverse[2][0];
}

static inline void sbip_map_point(const sbip_cell_map *map, size_t dimension, const double *reference,
                                  double *restrict x) {
    for (size_t d = 0; d < dimension; d++) {
        x[d] = map->origin[d];
        for (size_t k = 0; k < dimension; k++) x[d] += map->jacobian[d][k] * reference[k];
    }
}

/* Takes a gradient on the reference cell to the cell itself. */
static inline void sbip_map_gradient(const sbip_cell_map *map, size_t dimension, const double *reference,
                                     double *restrict gradient) {
    for (size_t d = 0; d < dimension; d++) {
        gradient[d] = 0;
        for (size_t k = 0; k < dimension; k++) gradient[d] += map->inverse[k][d] * reference[k];
    }
}

/* Sorts simplices by place, for sbip_mesh_locate. */
sbip_status sbip_mesh_sort(sbip_mesh *mesh, sbip_arena *arena, sbip_error *err);

/* Finds a cell that holds x, and x's place in the reference cell. False if x is outside the mesh. */
bool sbip_mesh_locate(const sbip_mesh *mesh, const double *x, size_t *cell, double *reference);

#endif
