#include "problems/diffusion/parts.h"

#include <string.h>

#include "core/names.h"

const char *const sbip_component_names[SBIP_MAX_COMPONENTS] = {"a11", "a12", "a22", "a13", "a23", "a33"};

sbip_status sbip_sampled_read(sbip_node node, sbip_places places, size_t parameters, sbip_arena *arena,
                              sbip_arena *samples, sbip_sampled *sampled, sbip_error *err) {
    sampled->places = places;
    SBIP_TRY(sbip_field_read(node, &places.space->mesh, parameters, arena, &sampled->field, err));
    return sbip_blame(
        node, sbip_sample_field(&sampled->field, places, parameters, samples, &sampled->series, err), err);
}

static sbip_status read_part(sbip_node node, sbip_places places, sbip_arena *arena, sbip_diffusion *model,
                             size_t index, sbip_error *err) {
    sbip_part *part = &model->parts[index];
    part->is_present = true;
    return sbip_sampled_read(node, places, model->system.box.count, arena, &model->samples, &part->sampled,
                             err);
}

static sbip_status read_coefficient(sbip_node node, sbip_arena *arena, sbip_diffusion *model,
                                    sbip_error *err) {
    const sbip_places places = sbip_gauss_places(&model->space);
    const char *keys[SBIP_MAX_COMPONENTS + 1] = {NULL};
    for (size_t c = 0; c < SBIP_MAX_COMPONENTS; c++)
        model->is_tensor |= sbip_node_exists(sbip_node_get(node, sbip_component_names[c]));
    if (!model->is_tensor) return read_part(node, places, arena, model, 0, err);
    memcpy(keys, sbip_component_names, model->space.element.components * sizeof *keys);
    SBIP_TRY(sbip_node_keys(node, keys, err));
    for (size_t i = 0; i < model->space.mesh.dimension; i++)
        for (size_t k = 0; k <= i; k++) {
            const sbip_node component = sbip_node_get(node, keys[sbip_component(i, k)]);
            if (i == k || sbip_node_exists(component))
                SBIP_TRY(read_part(component, places, arena, model, sbip_component(i, k), err));
        }
    return SBIP_OK;
}

/* A group goes by its name in the file, or by that in formulas. */
static sbip_status find_group(sbip_node flux, const sbip_mesh *mesh, sbip_arena *arena, size_t *group,
                              sbip_error *err) {
    const char **names = sbip_take(arena, 2 * mesh->groups + 1, sizeof *names), *key = sbip_node_key(flux);
    SBIP_TRY(sbip_arena_check(arena, "the boundary", err));
    if (mesh->groups == 0) return sbip_node_fail(flux, err, "the mesh has no physical groups");
    memcpy(names, mesh->variables + mesh->dimension, mesh->groups * sizeof *names);
    for (*group = 0; *group < mesh->groups; ++*group)
        if (strcmp(key, mesh->group_names[*group]) == 0) return SBIP_OK;
    if (sbip_find_name(key, names, group)) return SBIP_OK;
    return sbip_node_fail(flux, err, "is no part of the boundary; %s", sbip_suggest(key, names).text);
}

static sbip_status read_flux(sbip_node node, uint64_t *spared, sbip_arena *arena, sbip_diffusion *model,
                             size_t index, sbip_error *err) {
    const sbip_mesh *mesh = &model->space.mesh;
    const size_t first = model->parts[index].rim = model->rim.count, n = mesh->dimension;
    size_t group = 0;
    SBIP_TRY(find_group(node, mesh, &model->samples, &group, err));
    SBIP_TRY(sbip_rim_add(&model->space, group, arena, &model->rim, err));
    const size_t count = model->rim.count - first;
    if (count == 0) return sbip_node_fail(node, err, "this group has no part on the boundary");
    sbip_add_group(spared, group);
    double *x = sbip_take(&model->samples, count * n, sizeof *x);
    uint64_t *groups = sbip_take(&model->samples, count * mesh->words, sizeof *groups);
    SBIP_TRY(sbip_arena_check(&model->samples, "the boundary", err));
    for (size_t i = 0; i < count; i++) {
        const sbip_rim_point *point = &model->rim.points[first + i];
        memcpy(x + i * n, point->x, n * sizeof *x);
        sbip_join_groups(mesh, mesh->cell_groups, point->cell, groups + i * mesh->words);
        sbip_join_groups(mesh, mesh->facet_groups, point->facet, groups + i * mesh->words);
    }
    return read_part(node, (sbip_places){&model->space, count, 0, x, groups}, arena, model, index, err);
}

/* On a mesh that moves the integrals' weights vary, so every node needs a row there too. */
static sbip_status read_boundary(sbip_node node, const uint64_t *spared, sbip_arena *arena,
                                 sbip_diffusion *model, sbip_error *err) {
    sbip_space *space = &model->space;
    const bool holds = sbip_node_exists(sbip_node_get(node, "modes")) || sbip_mesh_moves(model);
    SBIP_TRY(sbip_space_prescribe(space, spared, holds, arena, err));
    if (space->unknowns == 0)
        return sbip_fail(err, SBIP_BAD_INPUT, "every vertex of the mesh is prescribed; refine it");
    if (!sbip_node_exists(node)) return SBIP_OK;
    if (space->unknowns == space->nodes)
        return sbip_node_fail(node, err, "has no effect, since all of the boundary has a flux");
    bool *chosen = sbip_take(&model->samples, space->nodes, sizeof *chosen);
    SBIP_TRY(sbip_arena_check(&model->samples, "the boundary", err));
    for (size_t v = 0; v < space->nodes; v++) chosen[v] = space->unknown[v] == SBIP_PRESCRIBED;
    sbip_places places;
    SBIP_TRY(sbip_node_places(space, chosen, &model->samples, &places, err));
    SBIP_TRY(read_part(node, places, arena, model, SBIP_HELD, err));
    if (holds) return SBIP_OK;
    sbip_part *part = &model->parts[SBIP_HELD];
    part->is_present = false;
    for (size_t v = 0, i = 0; v < space->nodes; v++)
        if (chosen[v])
            space->prescribed[v] = part->sampled.field.exponential ? exp(part->sampled.series.mean[i++])
                                                                   : part->sampled.series.mean[i++];
    return SBIP_OK;
}

sbip_status sbip_parts_read(sbip_node node, sbip_arena *arena, sbip_diffusion *model, sbip_error *err) {
    const sbip_node flux = sbip_node_get(node, "flux"), reaction = sbip_node_get(node, "reaction"),
                    source = sbip_node_get(node, "source"), boundary = sbip_node_get(node, "boundary");
    const sbip_places places = sbip_gauss_places(&model->space);
    if (sbip_node_exists(flux) && sbip_node_kind_of(flux) != SBIP_MAP)
        return sbip_node_expected(flux, "a map from parts of the boundary to fluxes, such as {left: 0}", err);
    model->part_count = SBIP_FLUXES + sbip_node_size(flux);
    SBIP_TAKE(arena, model->parts, model->part_count);
    uint64_t *spared = sbip_take(arena, model->space.mesh.words, sizeof *spared);
    SBIP_TRY(sbip_arena_check(arena, "the model", err));
    SBIP_TRY(read_coefficient(sbip_node_get(node, "coefficient"), arena, model, err));
    if (sbip_node_exists(reaction)) SBIP_TRY(read_part(reaction, places, arena, model, SBIP_REACTION, err));
    /* With nothing else to drive it, u = 0: the source is then reported as missing. */
    const bool is_driven =
        sbip_node_exists(boundary) || sbip_node_exists(flux) || sbip_node_exists(sbip_node_get(node, "time"));
    if (sbip_node_exists(source) || !is_driven)
        SBIP_TRY(read_part(source, places, arena, model, SBIP_SOURCE, err));
    for (size_t i = 0; i < sbip_node_size(flux); i++)
        SBIP_TRY(read_flux(sbip_node_item(flux, i), spared, arena, model, SBIP_FLUXES + i, err));
    return read_boundary(boundary, spared, arena, model, err);
}
