/* The even parts u_m and their mean phi minimise the weighted sum over m of the integrals of
 * (v_m . grad u_m)^2 / sigma + sigma (u_m - phi)^2 / epsilon^2, and on the boundary |v_m . n| (u_m - xi)^2 /
 * epsilon. With phi as an unknown, directions do not couple to each other, and the matrix is sparser. */
#include "tests/bench/rte_direct.h"

#include <gsl/gsl_integration.h>
#include <math.h>
#include <omp.h>
#include <suitesparse/cholmod.h>

/* Of a cell: quadratic shapes and Gauss points, three in each direction. */
enum { SIDE = 3, SHAPES = SIDE * SIDE, PAIRS = SHAPES * SHAPES };

typedef struct {
    rte_job job;
    size_t directions, nodes, unknowns; /* the unknowns of each direction in turn, and then phi */
    cholmod_common common;
    cholmod_triplet *entries;
    cholmod_dense *loads;                 /* unknowns x traces */
    double unscattered[RTE_OBSERVATIONS]; /* the weighted boundary integrals of xi d */
} coupled;

static void need(const void *made) {
    if (!made) quit("the baseline has no memory");
}

/* ---- Assembly ---- */

/* The position of a line of nodes. */
static double line(const coupled *c, size_t i) {
    const size_t below = i / 2, above = (i + 1) / 2;
    const double step = M_PI / (double)c->job.cells;
    return (2 - cos(step * (double)below) - cos(step * (double)above)) / 4;
}

static double trace(const coupled *c, size_t which, size_t node) {
    const size_t lines = 2 * c->job.cells + 1;
    const double x = line(c, node % lines), y = line(c, node / lines);
    return (double[RTE_TRACES]){x, y, x * y, x * x - y * y}[which];
}

typedef struct {
    double x, weight, value[SIDE], slope[SIDE];
} gauss_point;

static gauss_point place(const coupled *c, size_t cell, size_t q) {
    const double start = line(c, 2 * cell), h = line(c, 2 * cell + 2) - start;
    const double t = 0.5 + ((double)q - 1) * sqrt(0.15);
    return (gauss_point){start + h * t,
                         h * (q == 1 ? 8 : 5) / 18,
                         {(1 - t) * (1 - 2 * t), 4 * t * (1 - t), t * (2 * t - 1)},
                         {(4 * t - 3) / h, (4 - 8 * t) / h, (4 * t - 1) / h}};
}

static void add(const coupled *c, size_t row, size_t column, double value) {
    cholmod_triplet *t = c->entries;
    if (row > column) return;
    ((int *)t->i)[t->nnz] = (int)row;
    ((int *)t->j)[t->nnz] = (int)column;
    ((double *)t->x)[t->nnz++] = value;
}

static void add_cell(const coupled *c, size_t m, double weight, const double *v, size_t i, size_t j) {
    double stream[PAIRS] = {0}, mass[PAIRS] = {0};
    for (size_t q = 0; q < SHAPES; q++) {
        const gauss_point x = place(c, i, q % SIDE), y = place(c, j, q / SIDE);
        const double sigma = exp(0.5 * sin(M_PI * x.x) * cos(2 * y.x)), w = weight * x.weight * y.weight;
        double value[SHAPES], along[SHAPES];
        for (size_t a = 0; a < SHAPES; a++) {
            value[a] = x.value[a % SIDE] * y.value[a / SIDE] / c->job.knudsen;
            along[a] =
                v[0] * x.slope[a % SIDE] * y.value[a / SIDE] + v[1] * x.value[a % SIDE] * y.slope[a / SIDE];
        }
        for (size_t p = 0; p < PAIRS; p++) {
            stream[p] += w / sigma * along[p / SHAPES] * along[p % SHAPES];
            mass[p] += w * sigma * value[p / SHAPES] * value[p % SHAPES];
        }
    }
    const size_t lines = 2 * c->job.cells + 1, u = m * c->nodes, phi = c->directions * c->nodes;
    size_t node[SHAPES];
    for (size_t a = 0; a < SHAPES; a++) node[a] = (2 * j + a / SIDE) * lines + 2 * i + a % SIDE;
    for (size_t p = 0; p < PAIRS; p++) {
        const size_t a = node[p / SHAPES], b = node[p % SHAPES];
        add(c, u + a, u + b, stream[p] + mass[p]);
        if (c->unknowns == phi) continue;
        add(c, u + a, phi + b, -mass[p]);
        add(c, phi + a, phi + b, mass[p]);
    }
}

/* One side of the square, whose nodes are first, first + stride, ... */
static void add_side(coupled *c, size_t m, double weight, size_t first, size_t stride) {
    for (size_t q = 0; q < SIDE * c->job.cells; q++) {
        const gauss_point x = place(c, q / SIDE, q % SIDE);
        const size_t start = first + q / SIDE * 2 * stride;
        for (size_t p = 0; p < SHAPES; p++) {
            const size_t a = start + p / SIDE * stride, b = start + p % SIDE * stride;
            const double value = weight * x.weight * x.value[p / SIDE] * x.value[p % SIDE] / c->job.knudsen;
            add(c, m * c->nodes + a, m * c->nodes + b, value);
            for (size_t s = 0; s < RTE_TRACES; s++) {
                const double load = value * trace(c, s, b);
                ((double *)c->loads->x)[s * c->unknowns + m * c->nodes + a] += load;
                for (size_t d = 0; d < RTE_TRACES; d++)
                    c->unscattered[s * RTE_TRACES + d] += load * trace(c, d, a);
            }
        }
    }
}

static cholmod_sparse *assemble(coupled *c, bool is_whole) {
    const size_t cells = c->job.cells, angles = c->job.angles, lines = 2 * cells + 1;
    c->directions = is_whole ? 2 * angles : 1;
    c->nodes = lines * lines;
    c->unknowns = (c->directions + is_whole) * c->nodes;
    const size_t room = c->directions * cells * (3 * cells + 4) * PAIRS;
    need(c->entries = cholmod_allocate_triplet(c->unknowns, c->unknowns, room, 1, CHOLMOD_REAL, &c->common));
    need(c->loads = cholmod_zeros(c->unknowns, RTE_TRACES, CHOLMOD_REAL, &c->common));
    gsl_integration_glfixed_table *rule = gsl_integration_glfixed_table_alloc(angles);
    need(rule);
    for (size_t m = 0; m < c->directions; m++) {
        const double start = m < angles ? 0 : M_PI_2;
        double angle, weight;
        gsl_integration_glfixed_point(start, start + M_PI_2, m < angles ? m : m - angles, &angle, &weight,
                                      rule);
        const double v[] = {cos(angle), sin(angle)};
        weight /= M_PI;
        for (size_t i = 0; i < cells; i++)
            for (size_t j = 0; j < cells; j++) add_cell(c, m, weight, v, i, j);
        for (size_t far = 0; far < 2; far++) {
            add_side(c, m, weight * fabs(v[0]), far * (lines - 1), lines);
            add_side(c, m, weight * v[1], far * (lines - 1) * lines, 1);
        }
    }
    gsl_integration_glfixed_table_free(rule);
    cholmod_sparse *matrix = cholmod_triplet_to_sparse(c->entries, 0, &c->common);
    need(matrix);
    cholmod_free_triplet(&c->entries, &c->common);
    return matrix;
}

/* ---- Solving. The measurement's process ends with the task, which frees everything. ---- */

/* Nested dissection of the nodes from low to high, along the cells' edges. A node's unknowns stay together.
 */
static int *dissect(const coupled *c, const size_t *low, const size_t *high, int *order) {
    const size_t d = high[1] - low[1] > high[0] - low[0], cut = (low[d] + high[d] + 2) / 4 * 2;
    if (cut <= low[d] || cut >= high[d]) {
        for (size_t first = 0; first < c->unknowns; first += c->nodes)
            for (size_t j = low[1]; j <= high[1]; j++)
                for (size_t i = low[0]; i <= high[0]; i++)
                    *order++ = (int)(first + j * (2 * c->job.cells + 1) + i);
        return order;
    }
    const size_t parts[][2] = {{low[d], cut - 1}, {cut + 1, high[d]}, {cut, cut}};
    for (size_t k = 0; k < LENGTH(parts); k++) {
        size_t from[] = {low[0], low[1]}, to[] = {high[0], high[1]};
        from[d] = parts[k][0];
        to[d] = parts[k][1];
        order = dissect(c, from, to, order);
    }
    return order;
}

/* CHOLMOD takes the best of that order, minimum degree and METIS. */
static cholmod_factor *factorise(coupled *c, bool is_whole, double *seconds) {
    cholmod_start(&c->common);
    /* Lets OpenMP refuse the threads that CHOLMOD asks for. */
    omp_set_dynamic(true);
    omp_set_num_threads(1);
    cholmod_sparse *matrix = assemble(c, is_whole);
    int *order = cholmod_malloc(c->unknowns, sizeof *order, &c->common);
    need(order);
    dissect(c, (size_t[]){0, 0}, (size_t[]){2 * c->job.cells, 2 * c->job.cells}, order);
    c->common.nmethods = 3;
    cholmod_factor *factor = cholmod_analyze_p(matrix, order, NULL, 0, &c->common);
    need(factor);
    const double start = processor_seconds();
    cholmod_factorize(matrix, factor, &c->common);
    *seconds = processor_seconds() - start;
    if (c->common.status != CHOLMOD_OK) quit("the baseline's factorisation failed");
    return factor;
}

double factorise_one_direction(const void *job, void *result) {
    (void)result;
    double seconds;
    factorise(&(coupled){.job = *(const rte_job *)job}, false, &seconds);
    return seconds;
}

/* The net current is the weighted boundary integral of (xi - u) d, over <v1^2> = 1/2. */
double solve_coupled(const void *job, void *result) {
    coupled c = {.job = *(const rte_job *)job};
    double seconds, *g = result;
    cholmod_factor *factor = factorise(&c, true, &seconds);
    const double start = processor_seconds();
    const cholmod_dense *solution = cholmod_solve(CHOLMOD_A, factor, c.loads, &c.common);
    seconds += processor_seconds() - start;
    need(solution);
    for (size_t o = 0; o < RTE_OBSERVATIONS; o++) {
        const double *u = (const double *)solution->x + o / RTE_TRACES * c.unknowns,
                     *detector = (const double *)c.loads->x + o % RTE_TRACES * c.unknowns;
        g[o] = 2 * c.unscattered[o];
        for (size_t i = 0; i < c.unknowns; i++) g[o] -= 2 * detector[i] * u[i];
    }
    return seconds;
}
