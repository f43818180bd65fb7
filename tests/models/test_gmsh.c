/* Gmsh's own files in every format, and damaged ones. */
#include "input/file.h"
#include "tests/models/fixture.h"
#include "tests/scratch.h"

static const char *const slabs[] = {"slab-41", "slab-22", "slab-41-parametric", "slab-41-binary",
                                    "slab-22-binary"};

static sbip_file load(const char *name, sbip_arena *arena) {
    sbip_file file;
    assert_ok(sbip_file_read_bytes(sbip_print(arena, TEST_SOURCES "/models/meshes/%s.msh", name), 1 << 20,
                                   arena, &file, &err));
    return file;
}

/* Two layers in series, of conductivity 4 and 1, put 0.8 of the fall in the second. Linear elements are
 * exact. */
#define LAYERS                                                                                               \
    "type: diffusion, domain: m.msh, coefficient: {mean: all, modes: [3*copper]}, boundary: hot_end, flux: " \
    "{bottom: 0, curve_9: 0},"                                                                               \
    "qoi: {points: [[0.5, 0.3], [0.75, 1]], integrals: [copper]}"

static void assert_layers(void) {
    fixture f = open_model_on(LAYERS, 1, 0, 1);
    const double *outputs = solve_at(&f, (double[]){1});
    for (size_t k = 0; k < 3; k++) assert_near(outputs[k], ((double[]){0.8, 0.4, 0.45}[k]), 1e-11);
    close_model(&f);
}

static void every_format_gives_the_groups_and_the_exact_solution(void **state) {
    (void)state;
    sbip_arena arena = {0};
    for (size_t i = 0; i < 5; i++) {
        const sbip_file file = load(slabs[i], &arena);
        write_bytes("m.msh", file.next, (size_t)(file.end - file.next));
        assert_layers();
        if (i > 2) continue;
        FILE *windows = fopen("m.msh", "w");
        assert_non_null(windows);
        fputs("\xEF\xBB\xBF", windows);
        for (const char *c = file.next; c < file.end; c++)
            fputs(*c == '\n' ? " \r\n" : (char[]){*c, 0}, windows);
        fputs("$NodeData\r\n1\r\n\"a view\"\r\n$EndNodeData\r\n\r\n", windows);
        fclose(windows);
        assert_layers();
    }
    sbip_arena_free(&arena);
}

static void a_file_that_is_cut_short_is_refused_and_a_changed_one_does_no_harm(void **state) {
    (void)state;
    sbip_arena arena = {0};
    sbip_random random = {.seed = 5};
    for (size_t i = 0; i < 5; i++) {
        const sbip_file file = load(slabs[i], &arena);
        const size_t size = (size_t)(file.end - file.next);
        for (size_t cut = 0; cut + 1 < size; cut += 13) {
            write_bytes("m.msh", file.next, cut);
            assert_refused(LAYERS, 1, "m.msh");
        }
        for (size_t trial = 0; trial < 300; trial++) {
            char *bytes = memcpy(sbip_take(&arena, size, 1), file.next, size);
            bytes[sbip_random_bits(&random) % size] = "0123456789-. \n$\xff"[sbip_random_bits(&random) % 17];
            write_bytes("m.msh", bytes, size);
            fixture f;
            const sbip_status status = try_model(&f, LAYERS, 1, 0, 1, NULL);
            assert_true(status == SBIP_OK || status == SBIP_BAD_INPUT);
            if (status == SBIP_OK) close_model(&f);
        }
    }
    sbip_arena_free(&arena);
}

static void what_is_not_supported_is_named(void **state) {
    (void)state;
#define NODES(last)                                                                                          \
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n4\n1 0 0 0\n2 1 0 0\n3 1 1 0\n" last                      \
    "\n$EndNodes\n$Elements\n"
    static const char *const faults[][2] = {
        {"Point(1) = {0, 0, 0};", "no Gmsh mesh"},
        {"$MeshFormat\n4 0 8\n$EndMeshFormat\n", "the format is 4;"},
        {NODES("4 0 1 0") "1\n1 3 0 1 2 3 4\n$EndElements", "m.msh:13: in $Elements, there are quadrangles"},
        {NODES("4 0 1 0") "1\n1 9 0 1 2 3 4 1 2\n$EndElements", "higher order"},
        {NODES("4 0 1 0") "1\n1 1 0 1 2\n$EndElements", "no triangles or tetrahedra"},
        {NODES("4 0 1 0") "1\n1 2 0 1 2 7\n$EndElements", "the node 7"},
        {NODES("4 0 1 0") "1\n1 2 0 1 2 3\n2 2 0 1 3 4\n$EndElements", "expected $EndElements"},
        {NODES("3 0 1 0") "0\n$EndElements", "two nodes have the tag 3"},
        {NODES("4 0 1 0.5") "2\n1 2 0 1 2 3\n2 2 0 1 3 4\n$EndElements", "one plane"},
        {NODES("4 2 0 0") "1\n1 2 0 1 2 4\n$EndElements", "a cell is flat"},
        {NODES("4 0 1,5 0") "0\n$EndElements", "expected a number, not '1,5'"},
        {NODES("4 0 1 0") "1\n1 2 0 1 2 3\n$EndElements", "every vertex of the mesh is prescribed"},
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        write_file("m.msh", faults[i][0]);
        assert_refused("type: diffusion, domain: m.msh, coefficient: 1, source: 1", 1, faults[i][1]);
    }
}

static void a_group_that_a_formula_never_meets_is_refused(void **state) {
    (void)state;
#define SLAB "type: diffusion, domain: '" TEST_SOURCES "/models/meshes/slab-41.msh', coefficient: 1, "
    assert_refused(SLAB "source: seam", 1, "'seam' would be 0 throughout");
    assert_refused(SLAB "source: {mean: 1, modes: [copper, bottom]}", 2, "'bottom' would be 0 throughout");
    assert_refused(SLAB "source: 1, qoi: {integrals: [hot_end]}", 1, "name a group of cells");
    assert_refused(SLAB "flux: {bottom: hot_end}", 1, "touches none of the places");
}

static void each_piece_of_a_mesh_needs_a_prescribed_vertex_or_a_reaction(void **state) {
    (void)state;
    write_file("m.msh", "$MeshFormat\n2.1 0 8\n$EndMeshFormat\n$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 0 1 0\n4 2 0 "
                        "0\n5 3 0 0\n6 2 1 0\n$EndNodes\n$Elements\n5\n1 1 2 1 1 4 5\n2 1 2 1 1 5 6\n3 1 2 1 "
                        "1 6 4\n4 2 2 2 1 1 2 3\n5 2 2 3 2 4 5 6\n$EndElements\n");
    static const char *const reactions[] = {"", "reaction: 0,", "reaction: surface_2,",
                                            "reaction: -surface_2,", "reaction: 4*surface_3,"};
    for (size_t i = 0; i < 5; i++) {
        char keys[300];
        snprintf(keys, sizeof keys,
                 "type: diffusion, domain: m.msh, subdivide: 4, coefficient: 3, source: 1, %s flux: "
                 "{curve_1: 0}, qoi: {points: [[2.2, 0.2]]}",
                 reactions[i]);
        fixture f = open_model(keys, 1);
        const sbip_posedness posedness = check_model(&f);
        assert_int_equal(posedness.verdict, i < 4 ? SBIP_ILL_POSED : SBIP_WELL_POSED);
        if (i < 4) assert_contains(posedness.reason, "2 pieces, and the one at x = (2");
        if (i < 4)
            assert_fails(f.model.solve(f.workspace, 1, (double[]){0}, (double[]){0}, &err), SBIP_BAD_INPUT,
                         "singular");
        if (i == 4) assert_near(*solve_at(&f, (double[]){0}), 0.25, 1e-12);
        close_model(&f);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_groups_and_the_exact_solution),
        cmocka_unit_test(a_file_that_is_cut_short_is_refused_and_a_changed_one_does_no_harm),
        cmocka_unit_test(what_is_not_supported_is_named),
        cmocka_unit_test(a_group_that_a_formula_never_meets_is_refused),
        cmocka_unit_test(each_piece_of_a_mesh_needs_a_prescribed_vertex_or_a_reaction),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
