/* Inputs that nothing was tuned to, each at two sizes, through the C API and through the program. */
#include <math.h>
#include <smolyak-bip/smolyak-bip.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/measure.h"
#include "tests/bench/problem_run.h"
#include "tests/bench/table.h"

/* Writes a problem file, and any other files into the working folder. */
typedef void problem_writer(FILE *yaml, size_t size);

static void write_inversion(FILE *yaml, size_t parameters, double noise) {
    fprintf(yaml, "parameters: %zu\nnoise: {relative: %g}\ndata: {truth: [", parameters, noise);
    for (size_t j = 0; j < parameters; j++) fprintf(yaml, "%.3f,", 0.7 * sin((double)(3 * j + 1)));
    fputs("]}\n", yaml);
}

static void write_rod(FILE *yaml, size_t cells, size_t observations, size_t parameters) {
    write_inversion(yaml, parameters, 0.02);
    fprintf(yaml,
            "model:\n  type: diffusion\n  domain: interval\n  cells: %zu\n  source: 100*x1\n"
            "  coefficient: {mean: 1, modes: 0.5*sin(j*pi*x1)/j^2}\n  qoi: {integrals: [1]}\n  observe: "
            "{points: [",
            cells);
    for (size_t i = 1; i <= observations; i++) fprintf(yaml, "%.6f,", (double)i / (double)(observations + 1));
    fputs("]}\n", yaml);
}

static void many_observations(FILE *yaml, size_t size) { write_rod(yaml, 1024, size, 32); }
static void many_parameters(FILE *yaml, size_t size) { write_rod(yaml, 1024, 7, size); }

static void large_field(FILE *yaml, size_t size) {
    write_inversion(yaml, 3, 0.02);
    fprintf(yaml,
            "model:\n  type: diffusion\n  domain: square\n  cells: %.0f\n  source: 100*x1\n"
            "  coefficient: {mean: 1, modes: 0.5*sin(j*pi*x1)*cos(j*pi*x2)/j^2}\n"
            "  observe: {points: [[0.25, 0.25], [0.75, 0.25], [0.5, 0.75]]}\n",
            sqrt((double)size));
}

static void write_dense(FILE *yaml, size_t order, size_t term) {
    fputc('[', yaml);
    for (size_t i = 0; i < order; i++)
        for (size_t k = 0; k < order; k++) {
            const double distance = fabs((double)i - (double)k),
                         phase = (double)(term * (i + k)) / (double)order;
            const double entry = exp(-distance / 2) * (term ? 0.04 * cos(3 * phase) : 1);
            fprintf(yaml, "%s%.6g%s", k ? "" : "[", entry + 1e-4 / (1 + distance),
                    k + 1 < order ? "," : "],");
        }
    fputc(']', yaml);
}

static void dense_matrices(FILE *yaml, size_t size) {
    const size_t order = (size_t)sqrt((double)size), terms = 4;
    write_inversion(yaml, terms, 0.05);
    fputs("model:\n  type: linear-system\n  rhs: [", yaml);
    for (size_t i = 0; i < order; i++) fputs("1,", yaml);
    fputs("]\n  mean: ", yaml);
    for (size_t term = 0; term <= terms; term++) {
        write_dense(yaml, order, term);
        fputs(term ? "\n" : "\n  modes:\n", yaml);
        if (term < terms) fputs("  - ", yaml);
    }
}

static FILE *begin_market(const char *name, const char *symmetry, size_t rows, size_t columns,
                          size_t entries) {
    FILE *file = create_file(name);
    fprintf(file, "%%%%MatrixMarket matrix coordinate real %s\n%zu %zu %zu\n", symmetry, rows, columns,
            entries);
    return file;
}

/* A chain of springs on an elastic bed, whose stiffness is uncertain on each half. */
static void market_files(FILE *yaml, size_t size) {
    write_inversion(yaml, 2, 0.02);
    fputs("model: {type: linear-system, mean: A0.mtx, modes: 'A{j}.mtx', rhs: b.mtx, observe: W.mtx, qoi: "
          "W.mtx}\n",
          yaml);
    FILE *files[] = {begin_market("A0.mtx", "symmetric", size, size, 2 * size - 1),
                     begin_market("A1.mtx", "symmetric", size, size, size / 2),
                     begin_market("A2.mtx", "symmetric", size, size, size / 2),
                     begin_market("b.mtx", "general", size, 1, size),
                     begin_market("W.mtx", "general", 2, size, 2)};
    for (size_t i = 1; i <= size; i++) {
        fprintf(files[0], "%zu %zu 2.5\n", i, i);
        if (i > 1) fprintf(files[0], "%zu %zu -1\n", i, i - 1);
        fprintf(files[i <= size / 2 ? 1 : 2], "%zu %zu 0.2\n", i, i);
        fprintf(files[3], "%zu 1 1\n", i);
    }
    fprintf(files[4], "1 %zu 1\n2 %zu 1\n", size / 4, size - size / 4);
    for (size_t i = 0; i < LENGTH(files); i++) fclose(files[i]);
}

static void tiny_problem(FILE *yaml, size_t size) {
    fprintf(yaml, "model: {type: formula, qoi: exp(y1)}\nparameters: 1\nmethod: {level: %zu}\n", size);
}

/* Each operator has eight parameters and five observations on the square. */
static void write_operator(FILE *yaml, size_t cells, const char *keys) {
    write_inversion(yaml, 8, 0.03);
    fprintf(yaml,
            "model: {type: diffusion, source: 10*x1, qoi: {integrals: [1]}, %s,\n"
            "  observe: {points: [[0.25, 0.25], [0.75, 0.25], [0.5, 0.5], [0.3, 0.8], [0.8, 0.7]]},\n",
            keys);
    fprintf(yaml, cells ? "  domain: square, cells: %zu}\n" : "  domain: square.msh}\n", cells);
}

#define MODES "0.4*cos(j*pi*x1)*sin(j*x2)/j^2"
#define COEFFICIENT "coefficient: {mean: 1, modes: " MODES "}"

static void plain_operator(FILE *yaml, size_t size) { write_operator(yaml, size, COEFFICIENT); }
static void indefinite(FILE *yaml, size_t size) {
    write_operator(yaml, size, "coefficient: 1, reaction: {mean: -33, modes: 15*" MODES "}");
}
static void parabolic(FILE *yaml, size_t size) {
    write_operator(yaml, size, COEFFICIENT ", time: {initial: 0, steps: 40, at: [0.03, 0.1]}");
}
static void tensor(FILE *yaml, size_t size) {
    write_operator(yaml, size,
                   "coefficient: {a11: {mean: 2, modes: " MODES ", count: 4}, a12: {mean: 0.2, modes: " MODES
                   ", first: 5}, a22: 1}");
}
static void forcing(FILE *yaml, size_t size) {
    write_operator(yaml, size,
                   "coefficient: {mean: 1, modes: " MODES ", count: 4}, flux: {right: {mean: 1, modes: " MODES
                   ", first: 5}}");
}
static void moving(FILE *yaml, size_t size) {
    write_operator(yaml, size, COEFFICIENT ", displacement: [0.1*y7*x1, 0.1*y8*x2*sin(pi*x1)]");
}

static void triangles(FILE *yaml, size_t size) {
    write_operator(yaml, 0, COEFFICIENT);
    FILE *mesh = create_file("square.msh");
    const size_t row = size + 1;
    fprintf(mesh, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n%zu\n", row * row);
    for (size_t k = 0; k < row; k++)
        for (size_t i = 0; i < row; i++)
            fprintf(mesh, "%zu %.16g %.16g 0\n", k * row + i + 1, (double)i / (double)size,
                    (double)k / (double)size);
    fprintf(mesh, "$EndNodes\n$Elements\n%zu\n", 2 * size * size);
    for (size_t cell = 0; cell < 2 * size * size; cell++) {
        const size_t corner = cell / 2 + cell / 2 / size + 1;
        fprintf(mesh, "%zu 2 0 %zu %zu %zu\n", cell + 1, corner, corner + (cell % 2 ? 1 : row),
                corner + row + 1);
    }
    fputs("$EndElements\n", mesh);
    fclose(mesh);
}

typedef struct {
    const char *name;
    problem_writer *write;
    size_t sizes[2];
} input;

static const input operators[] = {
    {"a scalar coefficient", plain_operator, {16, 256}},
    {"indefinite", indefinite, {16, 256}},
    {"tensor", tensor, {16, 256}},
    {"uncertain flux", forcing, {16, 256}},
    {"Gmsh triangles", triangles, {16, 256}},
    {"40 steps in time", parabolic, {16, 128}},
    {"uncertain domain", moving, {16, 128}},
};

static const input inputs[] = {
    {"start-up: a grid's level", tiny_problem, {1}},
    {"observations", many_observations, {100, 1000}},
    {"parameters", many_parameters, {100, 1000}},
    {"entries of a dense inline matrix", dense_matrices, {10000, 100000}},
    {"unknowns from Matrix Market files", market_files, {100000, 1000000}},
    {"entries of a field QoI", large_field, {100000, 1000000}},
};

static bool time_input(const bench_setup *setup, const char *name, problem_writer *write, size_t size) {
    FILE *yaml = create_file("problem.yaml");
    write(yaml, size);
    fclose(yaml);
    const problem_run api = run_file("problem.yaml", &(problem_spec){0}, 0, wall_seconds);
    const measurement program = measure_program(setup, (const char *[]){"problem.yaml", "--json", NULL});
    put_text("%s", name);
    put_count((double)size);
    put_text("%s", api.status);
    put_seconds(api.seconds);
    put_seconds(program.seconds);
    put_mebibytes(program.mebibytes);
    end_row();
    return isfinite(api.seconds + program.seconds);
}

enum { GRID_DIMENSION = 20 };

static double print_grid(const void *level, void *nodes) {
    const double start = wall_seconds();
    sbip_grid *grid;
    sbip_error err;
    require(sbip_grid_new(NULL, GRID_DIMENSION, *(const unsigned *)level, NULL, &grid, &err), &err);
    require(sbip_grid_write(grid, GRID_DIMENSION, SBIP_TEXT, create_file("/dev/null"), &err), &err);
    *(size_t *)nodes = sbip_grid_size(grid);
    return wall_seconds() - start;
}

static bool time_grid(const bench_setup *setup, unsigned level) {
    size_t nodes;
    char options[2][32];
    snprintf(options[0], sizeof options[0], "--dimension=%d", GRID_DIMENSION);
    snprintf(options[1], sizeof options[1], "--level=%u", level);
    const measurement api = measure_best(print_grid, &level, NO_LIMIT, &nodes, sizeof nodes);
    const measurement program =
        measure_program(setup, (const char *[]){"grid", options[0], options[1], NULL});
    put_text("nodes of a printed grid");
    put_count((double)nodes);
    put_text("done");
    put_seconds(api.seconds);
    put_seconds(program.seconds);
    put_mebibytes(program.mebibytes);
    end_row();
    return isfinite(api.seconds + program.seconds);
}

static bool time_inputs(const bench_setup *setup, size_t count, const input *listed) {
    bool passed = true;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < LENGTH(listed->sizes) && listed[i].sizes[k]; k++)
            passed &= time_input(setup, listed[i].name, listed[i].write, listed[i].sizes[k]);
    return passed;
}

bool bench_sizes(const bench_setup *setup) {
    print_heading(
        "Sizes",
        "Wall time on all cores, from reading the files to the result. The program also writes JSON.");
    begin_table("Input | Size | Status | C API | Program | Memory", NULL);
    const bool passed = time_grid(setup, 4) && time_grid(setup, 5);
    return time_inputs(setup, LENGTH(inputs), inputs) && passed;
}

bool bench_operators(const bench_setup *setup) {
    print_heading("Operators", "A posterior with eight parameters on the square. Wall time on all cores.");
    begin_table("Operator | Cells a side | Status | C API | Program | Memory", NULL);
    return time_inputs(setup, LENGTH(operators), operators);
}
