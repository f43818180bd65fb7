#include "problems/diffusion/domain.h"

#include <math.h>
#include <string.h>

#include "core/names.h"
#include "input/inputs.h"
#include "problems/fem/field.h"
#include "problems/fem/simplices.h"

enum { MAX_GAUSS_POINTS = 20, MOST_SUBDIVISION = 1024 };

static const char *const shapes[] = {"interval", "square", "cube", NULL};

/* A low estimate of the bytes that a mesh needs: its tables, two sampled fields, and a solver's matrices. */
static sbip_status check_memory(sbip_node node, size_t dimension, double cells, size_t gauss_points,
                                sbip_error *err) {
    const double points = pow((double)gauss_points, (double)dimension), solver = dimension == 1   ? 2
                                                                                 : dimension == 2 ? 40
                                                                                                  : 120;
    const double bytes = cells * sizeof(double) * (12 * exp2((double)dimension) + 2 * points + solver);
    char what[32];
    sbip_print_to(what, sizeof what, "%.3g cells", cells);
    return sbip_node_check_memory(node, what, bytes, err);
}

static sbip_status build_product(sbip_node model, size_t dimension, size_t gauss_points, sbip_arena *arena,
                                 sbip_mesh *mesh, sbip_error *err) {
    const sbip_node cells = sbip_node_get(model, "cells"), subdivide = sbip_node_get(model, "subdivide");
    if (sbip_node_exists(subdivide))
        return sbip_node_fail(subdivide, err, "is for a mesh from a file; raise cells instead");
    *mesh = (sbip_mesh){.dimension = dimension};
    SBIP_TRY(sbip_node_count(cells, 2, SIZE_MAX, &mesh->side, err));
    SBIP_TRY(check_memory(cells, dimension, pow((double)mesh->side, (double)dimension), gauss_points, err));
    return sbip_mesh_build(mesh, arena, err);
}

static sbip_status subdivide(sbip_node node, size_t gauss_points, sbip_arena *arena, sbip_gmsh *file,
                             sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    size_t parts, dimension = 1;
    SBIP_TRY(sbip_node_count(node, 1, MOST_SUBDIVISION, &parts, err));
    if (parts & (parts - 1)) return sbip_node_fail(node, err, "must be a power of 2, not %zu", parts);
    double cells = 0;
    for (const sbip_simplex *s = file->simplices; s < file->simplices + file->count; s++) {
        dimension = sbip_max(dimension, s->dimension);
        cells += pow((double)parts, s->dimension);
    }
    SBIP_TRY(check_memory(node, dimension, cells, gauss_points, err));
    for (; parts > 1; parts /= 2) SBIP_TRY(sbip_simplices_refine(file, arena, err));
    return SBIP_OK;
}

static sbip_status read_file(sbip_node model, const char *name, size_t gauss_points, sbip_arena *arena,
                             sbip_arena *scratch, sbip_mesh *mesh, sbip_error *err) {
    const sbip_node domain = sbip_node_get(model, "domain"), cells = sbip_node_get(model, "cells");
    const char *path;
    sbip_file bytes;
    sbip_gmsh file;
    SBIP_TRY(sbip_node_path(domain, name, scratch, &path, err));
    SBIP_TRY(sbip_blame(domain, sbip_file_read_bytes(path, SBIP_MAX_DATA_FILE, scratch, &bytes, err), err));
    if (sbip_node_exists(cells))
        return sbip_node_fail(cells, err,
                              "a mesh from a file has its own cells; remove this key, or use subdivide");
    SBIP_TRY(sbip_blame(domain, sbip_gmsh_parse(bytes, scratch, &file, err), err));
    SBIP_TRY(subdivide(sbip_node_get(model, "subdivide"), gauss_points, scratch, &file, err));
    sbip_error cause;
    const sbip_status status = sbip_mesh_of_simplices(&file, arena, mesh, &cause);
    return status == SBIP_OK ? status
                             : sbip_blame(domain, sbip_fail(err, status, "%s: %s", path, cause.message), err);
}

sbip_status sbip_domain_read(sbip_node model, sbip_arena *arena, sbip_space *space, sbip_error *err) {
    const sbip_node domain = sbip_node_get(model, "domain"), gauss = sbip_node_get(model, "gauss_points");
    size_t shape = 0, gauss_points = 2;
    const char *name;
    SBIP_TRY(sbip_node_text(domain, &name, err));
    if (sbip_node_exists(gauss)) SBIP_TRY(sbip_node_count(gauss, 1, MAX_GAUSS_POINTS, &gauss_points, err));
    if (strpbrk(name, "./")) {
        sbip_arena scratch = {0};
        const sbip_status status = read_file(model, name, gauss_points, arena, &scratch, &space->mesh, err);
        sbip_arena_free(&scratch);
        SBIP_TRY(status);
    } else if (sbip_find_name(name, shapes, &shape)) {
        SBIP_TRY(build_product(model, shape + 1, gauss_points, arena, &space->mesh, err));
    } else {
        return sbip_node_fail(domain, err, "unknown choice '%.80s', and no Gmsh file such as part.msh; %s",
                              name, sbip_suggest(name, shapes).text);
    }
    return sbip_space_init(space, 1, gauss_points, arena, err);
}
