/* The function that is 1 on a floating piece has no gradient, so its energy is the integral of c there. */
#include "problems/diffusion/pieces.h"

#include "problems/diffusion/steady.h"

typedef struct {
    size_t parent; /* the rest holds at a root only */
    bool is_held, reacts;
    double energy, size; /* the least integral of c, and the greatest sum of the entries' sizes */
} piece;

static piece *root_of(piece *forest, size_t vertex) {
    while (forest[vertex].parent != vertex)
        vertex = forest[vertex].parent = forest[forest[vertex].parent].parent;
    return &forest[vertex];
}

static void join_vertices(const sbip_space *space, piece *forest) {
    const sbip_mesh *mesh = &space->mesh;
    for (size_t v = 0; v < mesh->vertices; v++) forest[v].parent = v;
    for (size_t i = 0; i < mesh->cells * mesh->corners; i++) {
        const size_t first = root_of(forest, mesh->vertex[i - i % mesh->corners])->parent;
        root_of(forest, mesh->vertex[i])->parent = first;
    }
    for (size_t v = 0; v < mesh->vertices; v++)
        if (space->unknown[v] == SBIP_PRESCRIBED) root_of(forest, v)->is_held = true;
}

static sbip_status weigh_reaction(const sbip_diffusion *model, piece *forest, sbip_arena *arena,
                                  sbip_error *err) {
    const sbip_space *space = &model->space;
    const sbip_pattern *pattern = &model->system.pattern;
    const sbip_sampled *c = &model->parts[SBIP_REACTION].sampled;
    double *floor = sbip_take(arena, space->points, sizeof *floor);
    double *ceiling = sbip_take(arena, space->points, sizeof *ceiling);
    double *load = sbip_take(arena, space->nodes, sizeof *load);
    double *entries = sbip_take(arena, pattern->entries, sizeof *entries);
    double *sizes = sbip_take(arena, pattern->size, sizeof *sizes);
    SBIP_TRY(sbip_arena_check(arena, "the checks", err));
    sbip_field_extreme(c, &model->system.box, -1, floor);
    sbip_field_extreme(c, &model->system.box, 1, ceiling);
    for (size_t q = 0; q < space->points; q++)
        if (floor[q] != 0 || ceiling[q] != 0)
            root_of(forest, space->node[q / space->element.points * space->element.shapes])->reacts = true;
    if (sbip_mesh_moves(model)) return SBIP_OK;
    sbip_assemble_load(space, floor, load);
    SBIP_TRY(sbip_steady_extreme(model, 1, entries, err));
    sbip_pattern_row_sizes(pattern, 1, entries, NULL, sizes);
    for (size_t v = 0; v < space->nodes; v++) {
        piece *root = root_of(forest, v);
        if (root->is_held) continue;
        root->energy += load[v];
        root->size += sizes[space->unknown[v]];
    }
    return SBIP_OK;
}

sbip_status sbip_pieces_survey(const sbip_diffusion *model, sbip_pieces *pieces, sbip_error *err) {
    const size_t vertices = model->space.mesh.vertices;
    sbip_arena arena = {0};
    piece *forest = sbip_take(&arena, vertices, sizeof *forest);
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    join_vertices(&model->space, forest);
    bool floats = false;
    for (size_t v = 0; v < vertices; v++) floats |= !root_of(forest, v)->is_held;
    const sbip_status status = floats && model->parts[SBIP_REACTION].is_present
                                   ? weigh_reaction(model, forest, &arena, err)
                                   : SBIP_OK;
    *pieces = (sbip_pieces){.loose = SIZE_MAX};
    for (size_t v = 0; v < vertices; v++) {
        if (forest[v].parent != v) continue;
        pieces->count++;
        if (forest[v].is_held) continue;
        if (!forest[v].reacts) pieces->loose = v;
        pieces->is_weak |= !(forest[v].energy > SBIP_ROW_ROUNDING * forest[v].size);
    }
    sbip_arena_free(&arena);
    return status;
}
