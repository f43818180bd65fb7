/* A Gmsh file refers only to vertices and groups that it has, and becomes a mesh or is refused. */
#include "problems/fem/simplices.h"
#include "tests/fuzz/fuzz.h"

static void check_references(const sbip_gmsh *file) {
    for (size_t v = 0; v < file->vertices; v++)
        for (size_t d = 0; d < 3; d++) REQUIRE(isfinite(file->position[v][d]));
    for (size_t i = 0; i < file->count; i++) {
        const sbip_simplex *simplex = &file->simplices[i];
        REQUIRE(simplex->dimension >= 1 && simplex->dimension <= 3);
        REQUIRE(simplex->group == SBIP_NO_GROUP || simplex->group < file->groups);
        for (size_t a = 0; a <= simplex->dimension; a++) REQUIRE(simplex->vertex[a] < file->vertices);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *memory = NULL;
    sbip_arena arena = {0};
    sbip_error err = {""};
    sbip_gmsh file;
    sbip_mesh mesh;
    if (is_accepted(sbip_gmsh_parse(file_of(bytes, size, false, &memory), &arena, &file, &err), &err)) {
        if (size % 2) REQUIRE(sbip_simplices_refine(&file, &arena, &err) == SBIP_OK);
        check_references(&file);
        if (is_accepted(sbip_mesh_of_simplices(&file, &arena, &mesh, &err), &err))
            REQUIRE(mesh.cells > 0 && mesh.dimension >= 2);
    }
    sbip_arena_free(&arena);
    free(memory);
    return 0;
}
