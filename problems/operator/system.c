#include "problems/operator/system.h"

#include <cblas.h>
#include <string.h>

#include "core/random.h"
#include "core/vector.h"
#include "problems/operator/rounding.h"

/* ---- One tile ---- */

sbip_status sbip_solve_open(const sbip_system *system, size_t width, sbip_arena *arena, sbip_solve *solve,
                            sbip_error *err) {
    *solve = (sbip_solve){.system = system, .assembly.width = width};
    SBIP_TAKE(arena, solve->y, system->box.count * width);
    SBIP_TAKE(arena, solve->assembly.entries, system->pattern.entries * width);
    SBIP_TAKE(arena, solve->assembly.rhs, system->pattern.size * width);
    SBIP_TAKE(arena, solve->assembly.scratch, system->assembler.scratch * width);
    if (system->is_probed) {
        SBIP_TAKE(arena, solve->probe, system->pattern.size * width);
        SBIP_TAKE(arena, solve->row_sizes, system->pattern.size * width);
    }
    SBIP_TRY(sbip_factor_open(&system->plan, width, arena, &solve->factor, err));
    for (size_t i = 0; i < system->box.count * width; i++) solve->y[i] = sbip_centre(&system->box, i / width);
    const sbip_assembler *assembler = &system->assembler;
    return assembler->open ? assembler->open(assembler->source, arena, &solve->assembly.state, err) : SBIP_OK;
}

void sbip_solve_close(sbip_solve *solve) {
    sbip_factor_close(&solve->factor);
    if (solve->assembly.state) solve->system->assembler.close(solve->assembly.state);
    solve->assembly.state = NULL;
}

/* Takes x to D x, and gives the sum of D_i x_i^2 in each lane. */
static void weigh_probe(const sbip_solve *solve, double *squares) {
    const size_t width = solve->factor.width;
    memset(squares, 0, width * sizeof *squares);
    for (size_t i = 0; i < solve->system->pattern.size * width; i += width)
        for (size_t lane = 0; lane < width; lane++) {
            const double x = solve->probe[i + lane];
            solve->probe[i + lane] = solve->row_sizes[i + lane] * x;
            squares[lane] += solve->probe[i + lane] * x;
        }
}

/* With D the rows' sizes, x <- A^-1 D x can stretch x by 1 / r only if A x = lambda D x has a |lambda| <= r.
 * The first step turns x toward that eigenvector, and the second measures. Small pivots would not do: a
 * singular matrix need not have one. */
static sbip_status probe(sbip_solve *solve, sbip_error *err) {
    const sbip_pattern *pattern = &solve->system->pattern;
    const size_t width = solve->factor.width;
    double *sign = solve->factor.sign, squares[3][SBIP_LANES];
    sbip_pattern_row_sizes(pattern, width, solve->assembly.entries, solve->system->cancelled,
                           solve->row_sizes);
    sbip_random random = {0};
    for (size_t i = 0; i < pattern->size; i++) {
        const double drawn = sbip_random_uniform(&random);
        for (size_t lane = 0; lane < width; lane++) solve->probe[i * width + lane] = drawn;
    }
    weigh_probe(solve, squares[0]);
    for (size_t step = 1; step < 3; step++) {
        const sbip_status status = sbip_substitute(&solve->factor, false, solve->probe, err);
        if (status != SBIP_OK) return *sign == 0 ? SBIP_OK : status;
        weigh_probe(solve, squares[step]);
    }
    for (size_t lane = 0; lane < width; lane++)
        if (!(SBIP_ROW_ROUNDING * sqrt(squares[2][lane]) < sqrt(squares[1][lane]))) sign[lane] = 0;
    return SBIP_OK;
}

sbip_status sbip_solve_decompose(sbip_solve *solve, sbip_error *err) {
    SBIP_TRY(sbip_factorise(&solve->factor, solve->assembly.entries, err));
    return solve->probe && *solve->factor.sign != 0 ? probe(solve, err) : SBIP_OK;
}

sbip_status sbip_solve_factorise(sbip_solve *solve, sbip_error *err) {
    const sbip_assembler *assembler = &solve->system->assembler;
    SBIP_TRY(assembler->assemble(assembler->source, solve->y, &solve->assembly, err));
    return sbip_solve_decompose(solve, err);
}

static bool lies_in_box(const sbip_solve *solve, size_t lane) {
    const sbip_parameters *box = &solve->system->box;
    for (size_t j = 0; j < box->count; j++) {
        const double y = solve->y[j * solve->factor.width + lane];
        if (y < box->lower[j] || y > box->upper[j]) return false;
    }
    return true;
}

static sbip_status refuse_point(const sbip_solve *solve, size_t lane, sbip_error *err) {
    const sbip_system *system = solve->system;
    const sbip_phrase y = sbip_phrase_point(system->box.count, solve->y + lane, solve->factor.width);
    if (system->always_regular)
        return sbip_fail(err, SBIP_FAILED, "the matrix is too ill-conditioned to factorise at y = %s",
                         y.text);
    if (solve->factor.sign[lane] != 0)
        return sbip_fail(err, SBIP_BAD_INPUT,
                         "the problem is ill posed: the determinant changes sign, so the matrix is singular "
                         "between the prior's centre and y = %s",
                         y.text);
    if (system->is_probed)
        return sbip_fail(err, SBIP_BAD_INPUT, "the matrix is singular to within rounding at y = %s", y.text);
    return sbip_fail(err, SBIP_BAD_INPUT, "the problem is ill posed: the matrix is %s at y = %s",
                     system->pattern.symmetric ? "not definite" : "singular", y.text);
}

static sbip_status factorise_regular(sbip_solve *solve, sbip_error *err) {
    SBIP_TRY(sbip_solve_factorise(solve, err));
    for (size_t lane = 0; lane < solve->factor.width; lane++) {
        const double sign = solve->factor.sign[lane];
        if (sign == 0 || (sign == -solve->system->centre_sign && lies_in_box(solve, lane)))
            return refuse_point(solve, lane, err);
    }
    return SBIP_OK;
}

/* With f, the system concludes. */
static sbip_status run(sbip_solve *solve, size_t count, double *f, sbip_error *err) {
    SBIP_TRY(factorise_regular(solve, err));
    const sbip_status status = f ? solve->system->conclude(solve, count, f, err)
                                 : sbip_substitute(&solve->factor, false, solve->assembly.rhs, err);
    return *solve->factor.sign == 0 ? refuse_point(solve, 0, err) : status;
}

sbip_status sbip_solve_run(sbip_solve *solve, sbip_error *err) { return run(solve, 0, NULL, err); }

/* ---- The model ---- */

typedef struct {
    sbip_arena arena;
    sbip_solve single, tile; /* only a solver with lanes has a tile */
    bool is_solved;          /* `single` holds the factor and the solution for its y */
    double *concluded;       /* the outputs of `single`, if the system concludes */
    /* For linearise, from its first call. */
    sbip_assembly derivative;
    double *adjoints;
} workspace;

static size_t batch_width(const sbip_system *system) {
    return system->plan.solver->has_lanes ? SBIP_LANES : 1;
}

static size_t repeats_of(const sbip_system *system) { return system->conclude ? system->repeats : 1; }
static size_t count_outputs(const sbip_system *system) {
    return repeats_of(system) * system->outputs.weights.rows;
}

static void close_workspace(void *opened) {
    workspace *work = opened;
    sbip_solve_close(&work->tile);
    sbip_solve_close(&work->single);
    sbip_arena_free(&work->arena);
}

static sbip_status open_workspace(void *state, void **opened, sbip_error *err) {
    sbip_arena arena = {0};
    workspace *work = sbip_take(&arena, 1, sizeof *work);
    SBIP_TRY(sbip_arena_check(&arena, "the solver", err));
    work->arena = arena;
    const sbip_system *system = state;
    if (system->conclude) SBIP_TAKE(&work->arena, work->concluded, count_outputs(system));
    sbip_status status = sbip_solve_open(state, 1, &work->arena, &work->single, err);
    if (status == SBIP_OK && batch_width(state) > 1)
        status = sbip_solve_open(state, SBIP_LANES, &work->arena, &work->tile, err);
    if (status == SBIP_OK)
        *opened = work;
    else
        close_workspace(work);
    return status;
}

/* A descent asks for the Jacobian where it has just solved. */
static sbip_status solve_single(workspace *work, const double *y, sbip_error *err) {
    const size_t bytes = work->single.system->box.count * sizeof *y;
    if (work->is_solved && memcmp(work->single.y, y, bytes) == 0) return SBIP_OK;
    memcpy(work->single.y, y, bytes);
    const sbip_status status = run(&work->single, 1, work->concluded, err);
    work->is_solved = status == SBIP_OK;
    return status;
}

static sbip_status solve_batch(void *opened, size_t count, const double *y, double *f, sbip_error *err) {
    workspace *work = opened;
    const sbip_system *system = work->single.system;
    const size_t parameters = system->box.count;
    for (size_t first = 0; first < count;) {
        sbip_solve *solve = count - first >= system->least_tile ? &work->tile : &work->single;
        const size_t rows = sbip_min(solve->factor.width, count - first);
        if (solve == &work->tile)
            sbip_tile_load(rows, parameters, y + first * parameters, parameters, (sbip_lanes *)solve->y);
        double *to = f + first * count_outputs(system);
        SBIP_TRY(solve == &work->tile ? run(solve, rows, system->conclude ? to : NULL, err)
                                      : solve_single(work, y + first * parameters, err));
        if (!system->conclude)
            sbip_outputs_store(&system->outputs, solve->factor.width, solve->assembly.rhs, rows, to);
        else if (solve == &work->single)
            memcpy(to, work->concluded, count_outputs(system) * sizeof *to);
        first += rows;
    }
    return SBIP_OK;
}

sbip_status sbip_system_reveal(void *opened, const double *y, double *observations,
                               const sbip_system **system, const double **x, sbip_error *err) {
    workspace *work = opened;
    SBIP_TRY(solve_single(work, y, err));
    *system = work->single.system;
    *x = work->single.assembly.rhs;
    const sbip_outputs *outputs = &(*system)->outputs;
    for (size_t i = 0; i < repeats_of(*system) * outputs->observations; i++)
        observations[i] =
            work->concluded ? work->concluded[i] : outputs->offset[i] + sbip_output_of(outputs, i, *x);
    return SBIP_OK;
}

static sbip_status gauge_rounding(void *opened, const double *y, double *f, double *moves, sbip_error *err) {
    workspace *work = opened;
    SBIP_TRY(solve_single(work, y, err));
    const size_t outputs = count_outputs(work->single.system);
    if (work->concluded)
        memcpy(f, work->concluded, outputs * sizeof *f);
    else
        sbip_outputs_store(&work->single.system->outputs, 1, work->single.assembly.rhs, 1, f);
    return sbip_solve_gauge_rounding(&work->single, outputs, moves, err);
}

static bool prefers_adjoints(const sbip_system *system) {
    return system->outputs.observations < system->box.count;
}

static sbip_status prepare_derivatives(workspace *work, sbip_error *err) {
    const sbip_system *system = work->single.system;
    const size_t n = system->pattern.size;
    sbip_arena *arena = &work->arena;
    SBIP_TAKE(arena, work->adjoints, prefers_adjoints(system) ? system->outputs.observations * n : 0);
    sbip_assembly derivative = work->single.assembly;
    SBIP_TAKE(arena, derivative.entries, system->pattern.entries);
    SBIP_TAKE(arena, derivative.rhs, n);
    SBIP_TRY(sbip_arena_check(arena, "the model's derivatives", err));
    work->derivative = derivative;
    return SBIP_OK;
}

/* dG/dy_j = W A^-1 (db/dy_j - dA/dy_j x), with W the observations' weights. Bracketing it as (W A^-1) takes a
 * substitution for each observation, and otherwise it takes one for each parameter. */
static sbip_status linearise(void *opened, const double *y, double *g, double *jacobian, sbip_error *err) {
    workspace *work = opened;
    sbip_solve *solve = &work->single;
    if (!work->derivative.width) SBIP_TRY(prepare_derivatives(work, err));
    const sbip_system *system;
    const double *x;
    SBIP_TRY(sbip_system_reveal(work, y, g, &system, &x, err));
    const sbip_outputs *outputs = &system->outputs;
    const size_t n = system->pattern.size, parameters = system->box.count;
    const bool adjoint = prefers_adjoints(system);
    double *residual = work->derivative.rhs;

    for (size_t i = 0; adjoint && i < outputs->observations; i++) {
        sbip_output_weights(outputs, i, n, work->adjoints + i * n);
        SBIP_TRY(sbip_substitute(&solve->factor, true, work->adjoints + i * n, err));
    }
    for (size_t j = 0; j < parameters; j++) {
        system->assembler.differentiate(system->assembler.source, j, &work->derivative);
        sbip_pattern_multiply(&system->pattern, work->derivative.entries, false, -1, x, residual);
        if (!adjoint) SBIP_TRY(sbip_substitute(&solve->factor, false, residual, err));
        for (size_t i = 0; i < outputs->observations; i++)
            jacobian[i * parameters + j] = adjoint
                                               ? cblas_ddot((int)n, work->adjoints + i * n, 1, residual, 1)
                                               : sbip_output_of(outputs, i, residual);
    }
    return SBIP_OK;
}

sbip_status sbip_system_analyse(sbip_system *system, sbip_arena *arena, sbip_error *err) {
    const size_t other_values = system->box.count + system->pattern.size + system->assembler.scratch;
    return sbip_plan_new(&system->pattern, other_values, arena, &system->plan, err);
}

/* Conjugate gradients cannot shrink the residual along a direction of negative energy while all their steps
 * have positive energy. So converging on a random right-hand side leaves little doubt that the matrix is
 * definite, which is enough to choose a solver by. */
static sbip_status try_iterating(sbip_solve *solve, sbip_error *err) {
    sbip_random random = {0};
    for (size_t i = 0; i < solve->system->pattern.size; i++)
        solve->assembly.rhs[i] = sbip_random_uniform(&random) - 0.5;
    const sbip_status status = sbip_substitute(&solve->factor, false, solve->assembly.rhs, err);
    return *solve->factor.sign == 0 ? SBIP_OK : status;
}

sbip_status sbip_system_watch_sign(sbip_system *system, bool *fell_back, sbip_error *err) {
    sbip_arena scratch = {0};
    sbip_solve solve;
    sbip_status status = sbip_solve_open(system, 1, &scratch, &solve, err);
    if (status == SBIP_OK) status = sbip_solve_factorise(&solve, err);
    if (status == SBIP_OK && system->plan.solver->iterative) status = try_iterating(&solve, err);
    if (status == SBIP_OK) system->centre_sign = *solve.factor.sign;
    if (fell_back) *fell_back = solve.factor.fell_back;
    sbip_solve_close(&solve);
    sbip_arena_free(&scratch);
    return status;
}

/* Prepares the assembler for a width, and gives the nanoseconds that a point then takes. */
static sbip_status prepare_width(const sbip_system *system, size_t width, sbip_arena *arena, double *cost,
                                 sbip_error *err) {
    const sbip_sparse *weights = &system->outputs.weights;
    SBIP_TRY(system->assembler.prepare(system->assembler.source, width, arena, cost, err));
    const sbip_solver_cost solver = width == 1 ? system->plan.alone : system->plan.in_lanes;
    const double reading = weights->rows ? (double)weights->start[weights->rows] : 0;
    *cost += solver.factorise + (system->conclude ? system->conclusion_cost : 1) * solver.substitute +
             (width == 1 ? 1 : 0.1) * (double)repeats_of(system) * reading +
             0.4 * (double)(system->box.count + weights->rows);
    return SBIP_OK;
}

sbip_status sbip_system_serve(sbip_model *model, sbip_arena *arena, sbip_error *err) {
    sbip_system *system = model->state;
    const sbip_assembler *assembler = &system->assembler;
    const size_t width = batch_width(system);
    SBIP_TRY(prepare_width(system, 1, arena, &model->cost, err));
    system->lone_cost = model->cost;
    system->least_tile = SIZE_MAX;
    if (width > 1) {
        SBIP_TRY(prepare_width(system, width, arena, &model->cost, err));
        system->least_tile = (size_t)fmin(ceil(SBIP_LANES * model->cost / system->lone_cost), SBIP_LANES);
    }

    bool *ignores = sbip_take(arena, system->box.count, sizeof *ignores);
    SBIP_TRY(sbip_arena_check(arena, "the model", err));
    for (size_t j = 0; j < system->box.count; j++) ignores[j] = assembler->ignores(assembler->source, j);
    model->ignores = ignores;
    model->is_analytic = true;
    model->grain = width;
    model->observations = repeats_of(system) * system->outputs.observations;
    model->qois = count_outputs(system) - model->observations;
    model->open = open_workspace;
    model->close = close_workspace;
    model->solve = solve_batch;
    model->linearise = assembler->differentiate && !system->conclude ? linearise : NULL;
    model->gauge_rounding = gauge_rounding;
    return SBIP_OK;
}
