#include "problems/fem/simplices.h"

#include <gsl/gsl_sort_ulong.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>
#include <string.h>

#include "problems/parameters.h"

/* A cell is flat if its volume is below this share of the product of its edges. */
#define FLAT 1e-13

/* Simplices with sorted vertices compare equal when they are the same. Higher dimensions come first. */
static int compare_simplices(const void *left, const void *right) {
    const sbip_simplex *a = left, *b = right;
    if (a->dimension != b->dimension) return a->dimension > b->dimension ? -1 : 1;
    for (size_t i = 0; i <= a->dimension; i++)
        if (a->vertex[i] != b->vertex[i]) return a->vertex[i] < b->vertex[i] ? -1 : 1;
    return 0;
}

static void sort_simplices(sbip_simplex *simplices, size_t count) {
    if (count == 0) return;
    for (sbip_simplex *s = simplices; s < simplices + count; s++)
        gsl_sort_ulong(s->vertex, 1, s->dimension + 1);
    qsort(simplices, count, sizeof *simplices, compare_simplices);
}

/* ---- Refinement ---- */

/* Freudenthal's children, by dimension. The corner 0xAB is the middle between the parent's corners A and B.
 */
static const unsigned char children[3][8][4] = {
    {{0x00, 0x01}, {0x01, 0x11}},
    {{0x00, 0x01, 0x02}, {0x01, 0x11, 0x12}, {0x02, 0x12, 0x22}, {0x01, 0x02, 0x12}},
    {{0x00, 0x01, 0x02, 0x03},
     {0x01, 0x11, 0x12, 0x13},
     {0x02, 0x12, 0x22, 0x23},
     {0x03, 0x13, 0x23, 0x33},
     {0x01, 0x02, 0x03, 0x13},
     {0x01, 0x02, 0x12, 0x13},
     {0x02, 0x03, 0x13, 0x23},
     {0x02, 0x12, 0x13, 0x23}}};

static sbip_simplex edge_between(size_t a, size_t b) {
    return (sbip_simplex){.dimension = 1, .vertex = {sbip_min(a, b), sbip_max(a, b)}};
}

static size_t list_edges(const sbip_gmsh *file, sbip_simplex *edges) {
    size_t listed = 0, distinct = 0;
    for (const sbip_simplex *s = file->simplices; s < file->simplices + file->count; s++)
        for (size_t a = 0; a <= s->dimension; a++)
            for (size_t b = 0; b < a; b++) edges[listed++] = edge_between(s->vertex[a], s->vertex[b]);
    sort_simplices(edges, listed);
    for (size_t i = 0; i < listed; i++)
        if (i == 0 || compare_simplices(&edges[i], &edges[distinct - 1]) != 0) edges[distinct++] = edges[i];
    return distinct;
}

sbip_status sbip_simplices_refine(sbip_gmsh *file, sbip_arena *arena, sbip_error *err) {
    size_t pairs = 0, total = 0;
    for (const sbip_simplex *s = file->simplices; s < file->simplices + file->count; s++) {
        pairs += s->dimension * (s->dimension + 1) / 2;
        total += (size_t)1 << s->dimension;
    }
    sbip_simplex *edges = sbip_take(arena, pairs, sizeof *edges),
                 *fine = sbip_take(arena, total, sizeof *fine), *made = fine;
    SBIP_TRY(sbip_arena_check(arena, "the finer mesh", err));
    const size_t count = list_edges(file, edges);
    double(*position)[3] = sbip_take(arena, file->vertices + count, sizeof *position);
    SBIP_TRY(sbip_arena_check(arena, "the finer mesh", err));
    for (size_t i = 0; i < 3 * (file->vertices + count); i++) {
        const size_t v = i / 3,
                     *ends = v < file->vertices ? (size_t[]){v, v} : edges[v - file->vertices].vertex;
        position[v][i % 3] = file->position[ends[0]][i % 3] / 2 + file->position[ends[1]][i % 3] / 2;
    }
    for (const sbip_simplex *s = file->simplices; s < file->simplices + file->count; s++)
        for (size_t child = 0; child < (size_t)1 << s->dimension; child++, made++) {
            *made = *s;
            for (size_t a = 0; a <= s->dimension; a++) {
                /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the dimension is 1, 2 or 3 */
                const unsigned corner = children[s->dimension - 1][child][a];
                const sbip_simplex edge = edge_between(s->vertex[corner / 16], s->vertex[corner % 16]),
                                   *found = bsearch(&edge, edges, count, sizeof edge, compare_simplices);
                made->vertex[a] =
                    corner / 16 == corner % 16 ? *edge.vertex : file->vertices + (size_t)(found - edges);
            }
        }
    sbip_release(arena, edges);
    *file = (sbip_gmsh){file->vertices + count, total, file->groups, position, fine, file->group_names};
    return SBIP_OK;
}

/* ---- The mesh ---- */

static sbip_status refuse_at(const sbip_mesh *mesh, size_t cell, const char *cause, sbip_error *err) {
    const double *x = mesh->position + mesh->vertex[cell * mesh->corners] * mesh->dimension;
    return sbip_fail(err, SBIP_BAD_INPUT, "%s, at x = %s", cause,
                     sbip_phrase_point(mesh->dimension, x, 1).text);
}

/* `number` gets each of the file's vertices' number in the mesh. */
static sbip_status take_vertices(const sbip_gmsh *file, size_t *number, sbip_arena *arena, sbip_mesh *mesh,
                                 sbip_error *err) {
    for (const sbip_simplex *s = file->simplices;
         s < file->simplices + file->count && s->dimension == mesh->dimension; s++)
        for (size_t a = 0; a < mesh->corners; a++) number[s->vertex[a]] = 1;
    SBIP_TAKE(arena, mesh->position, file->vertices * mesh->dimension);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    double lowest = INFINITY, highest = -INFINITY, left, right;
    for (size_t v = 0; v < file->vertices; v++) {
        if (!number[v]) {
            number[v] = SIZE_MAX;
            continue;
        }
        number[v] = mesh->vertices++;
        memcpy(mesh->position + number[v] * mesh->dimension, file->position[v],
               mesh->dimension * sizeof(double));
        lowest = fmin(lowest, file->position[v][2]);
        highest = fmax(highest, file->position[v][2]);
    }
    gsl_stats_minmax(&left, &right, mesh->position, mesh->dimension, mesh->vertices);
    if (mesh->dimension == 3 || highest - lowest <= 1e-9 * (right - left)) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT,
                     "the triangles do not lie in one plane z = constant, and there are no "
                     "tetrahedra. For a solid, mesh it with gmsh -3, and put its volume in a physical group");
}

static bool is_flat(const sbip_mesh *mesh, size_t cell) {
    const sbip_cell_map map = sbip_mesh_map(mesh, cell);
    double edges = 1;
    for (size_t k = 0; k < mesh->dimension; k++)
        edges *= hypot(hypot(map.jacobian[0][k], map.jacobian[1][k]), map.jacobian[2][k]);
    return !(map.volume > FLAT * edges) || !isnormal(map.volume);
}

static sbip_status take_cells(const sbip_gmsh *file, const size_t *number, sbip_arena *arena, sbip_mesh *mesh,
                              sbip_error *err) {
    SBIP_TAKE(arena, mesh->vertex, file->count * mesh->corners);
    SBIP_TAKE(arena, mesh->cell_groups, file->count * mesh->words);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    for (const sbip_simplex *s = file->simplices;
         s < file->simplices + file->count && s->dimension == mesh->dimension; s++) {
        mesh->cells += s == file->simplices || compare_simplices(s, s - 1) != 0;
        const size_t cell = mesh->cells - 1;
        for (size_t a = 0; a < mesh->corners; a++)
            mesh->vertex[cell * mesh->corners + a] = number[s->vertex[a]];
        if (s->group != SBIP_NO_GROUP) sbip_add_group(mesh->cell_groups + cell * mesh->words, s->group);
        if (is_flat(mesh, cell)) return refuse_at(mesh, cell, "a cell is flat", err);
    }
    return SBIP_OK;
}

/* A face is a simplex that keeps its cell and its number there in its last, unused vertex. */
static sbip_status find_boundary(sbip_simplex *faces, sbip_arena *arena, sbip_mesh *mesh, sbip_error *err) {
    const size_t count = mesh->cells * mesh->corners;
    for (size_t i = 0; i < count; i++) {
        faces[i] = (sbip_simplex){.dimension = (uint32_t)mesh->dimension - 1, .vertex[3] = i};
        for (size_t a = 0; a < mesh->dimension; a++)
            faces[i].vertex[a] = mesh->vertex[i - i % mesh->corners + a + (a >= i % mesh->corners)];
    }
    sort_simplices(faces, count);
    for (size_t i = 0, run; i < count; i += run) {
        for (run = 1; i + run < count && compare_simplices(&faces[i], &faces[i + run]) == 0;) run++;
        if (run > 2)
            return refuse_at(mesh, faces[i].vertex[3] / mesh->corners, "more than two cells share a face",
                             err);
        if (run == 1) faces[mesh->facet_count++] = faces[i];
    }
    SBIP_TAKE(arena, mesh->facets, mesh->facet_count);
    SBIP_TAKE(arena, mesh->facet_groups, mesh->facet_count * mesh->words);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    for (size_t i = 0; i < mesh->facet_count; i++)
        mesh->facets[i] =
            (sbip_facet){faces[i].vertex[3] / mesh->corners, faces[i].vertex[3] % mesh->corners};
    return SBIP_OK;
}

static void group_facets(const sbip_gmsh *file, const size_t *number, const sbip_simplex *faces,
                         const sbip_mesh *mesh) {
    for (const sbip_simplex *s = file->simplices; s < file->simplices + file->count; s++) {
        if (s->dimension + 1 != mesh->dimension || s->group == SBIP_NO_GROUP) continue;
        sbip_simplex face = *s;
        for (size_t a = 0; a < mesh->dimension; a++) face.vertex[a] = number[s->vertex[a]];
        const sbip_simplex *found = bsearch(&face, faces, mesh->facet_count, sizeof face, compare_simplices);
        if (found) sbip_add_group(mesh->facet_groups + (size_t)(found - faces) * mesh->words, s->group);
    }
}

sbip_status sbip_mesh_of_simplices(sbip_gmsh *file, sbip_arena *arena, sbip_mesh *mesh, sbip_error *err) {
    sort_simplices(file->simplices, file->count);
    if (file->count == 0 || file->simplices->dimension < 2)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "there are no triangles or tetrahedra. Once any physical group exists, Gmsh "
                         "saves only the groups: put the surface or the volume in one");
    const size_t n = file->simplices->dimension;
    const char **names = sbip_take(arena, file->groups, sizeof *names);
    *mesh = (sbip_mesh){.dimension = n,
                        .corners = n + 1,
                        .groups = file->groups,
                        .words = sbip_shares(file->groups, 64),
                        .group_names = names};
    size_t *number = sbip_take(arena, file->vertices, sizeof *number);
    sbip_simplex *faces = sbip_take(arena, file->count * mesh->corners, sizeof *faces);
    for (size_t g = 0; names && g < file->groups; g++)
        names[g] = sbip_print(arena, "%s", file->group_names[g]);
    SBIP_TRY(sbip_arena_check(arena, "the mesh", err));
    SBIP_TRY(take_vertices(file, number, arena, mesh, err));
    SBIP_TRY(take_cells(file, number, arena, mesh, err));
    SBIP_TRY(find_boundary(faces, arena, mesh, err));
    group_facets(file, number, faces, mesh);
    sbip_release(arena, faces);
    sbip_release(arena, number);
    SBIP_TRY(sbip_mesh_name_variables(mesh, arena, err));
    return sbip_mesh_sort(mesh, arena, err);
}
