/* Alexander's two-stage method for M u' + A u = b. It has order 2 and is L-stable. With g = 1 - 1/sqrt(2),
 * both stages of a step from u to w have one matrix:
 *     (M + g h A) v = M u + g h b,
 *     (M + g h A) w = M (u + (1 - g) / g (v - u)) + g h b. */
#include "problems/diffusion/evolution.h"

#include <string.h>

#include "problems/diffusion/displacement.h"
#include "problems/diffusion/parts.h"
#include "problems/diffusion/steady.h"
#include "problems/operator/rounding.h"
#include "problems/operator/width.h"

enum { MOST_STEPS = 10000000, MOST_TIMES = 10000 };

/* ---- The schedule ---- */

static sbip_moment place_moment(const sbip_schedule *schedule, double time) {
    const double place = time / schedule->step, nearest = round(place);
    if (fabs(place - nearest) < 1e-9) return (sbip_moment){time, (size_t)nearest, {1, 0, 0}};
    if (schedule->steps == 1) return (sbip_moment){time, 0, {1 - place, place, 0}};
    const double middle = fmax(1, fmin(nearest, (double)schedule->steps - 1)), t = place - middle;
    return (sbip_moment){time, (size_t)middle - 1, {t * (t - 1) / 2, 1 - t * t, t * (t + 1) / 2}};
}

static sbip_status read_initial(sbip_node node, sbip_arena *arena, sbip_diffusion *model, sbip_error *err) {
    const sbip_space *space = &model->space;
    bool *chosen = sbip_take(&model->samples, space->nodes, sizeof *chosen);
    SBIP_TRY(sbip_arena_check(&model->samples, "the initial values", err));
    for (size_t v = 0; v < space->nodes; v++) chosen[v] = space->unknown[v] != SBIP_PRESCRIBED;
    sbip_places places;
    SBIP_TRY(sbip_node_places(space, chosen, &model->samples, &places, err));
    return sbip_sampled_read(node, places, model->system.box.count, arena, arena, &model->schedule.initial,
                             err);
}

sbip_status sbip_schedule_read(sbip_node node, sbip_arena *arena, sbip_diffusion *model, sbip_error *err) {
    if (!sbip_node_exists(node)) return SBIP_OK;
    sbip_schedule *schedule = &model->schedule;
    const sbip_node at = sbip_node_get(node, "at");
    double *times, last = 0;
    SBIP_TRY(sbip_node_keys(node, (const char *const[]){"initial", "steps", "at", NULL}, err));
    SBIP_TRY(sbip_node_count(sbip_node_get(node, "steps"), 1, MOST_STEPS, &schedule->steps, err));
    SBIP_TRY(sbip_node_vector(at, arena, &schedule->count, &times, err));
    if (schedule->count > MOST_TIMES)
        return sbip_node_fail(at, err, "expected at most %d times, not %zu", MOST_TIMES, schedule->count);
    for (size_t i = 0; i < schedule->count; i++) {
        if (times[i] < 0) return sbip_node_fail(at, err, "time starts at 0, so %g is too early", times[i]);
        last = fmax(last, times[i]);
    }
    schedule->step = last / (double)schedule->steps;
    if (!isnormal(schedule->step)) return sbip_node_fail(at, err, "the last time must be positive");
    SBIP_TAKE(arena, schedule->moments, schedule->count);
    SBIP_TRY(sbip_arena_check(arena, "the output times", err));
    for (size_t i = 0; i < schedule->count; i++) schedule->moments[i] = place_moment(schedule, times[i]);
    return read_initial(sbip_node_get(node, "initial"), arena, model, err);
}

/* ---- The scratch, after the steady assembler's ---- */

typedef struct {
    double *state, *forcing; /* rows */
    double *mass;            /* entries, if the mesh moves */
    double *weights;         /* rows, for each integral over a mesh that moves */
    double *density;         /* Gauss points, likewise */
    size_t size;
} room;

static room room_in(const sbip_diffusion *model, const sbip_assembly *to) {
    const size_t rows = sbip_padded(model->space.rows), moves = sbip_mesh_moves(model);
    const size_t sizes[] = {rows, rows, moves * model->system.pattern.entries, model->integrals.count * rows,
                            moves * model->space.points};
    room r = {.size = model->steady.scratch};
    double **arrays[] = {&r.state, &r.forcing, &r.mass, &r.weights, &r.density};
    for (size_t i = 0; i < SBIP_COUNT(sizes); r.size += sizes[i++])
        if (to) *arrays[i] = to->scratch + r.size * to->width;
    return r;
}

/* ---- The assembler of a step ---- */

static sbip_status prepare(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err) {
    sbip_diffusion *model = source;
    SBIP_TRY(model->steady.prepare(model->steady.source, width, arena, cost, err));
    if (!model->schedule.steps) return SBIP_OK;
    *cost += (width == 1 ? 3 : 0.4) *
             (double)(model->schedule.steps * (model->system.pattern.entries + model->space.rows));
    return width == 1 ? SBIP_OK : sbip_series_pack(&model->schedule.initial.series, arena, err);
}

static bool ignores(const void *source, size_t j) {
    const sbip_diffusion *model = source;
    return model->steady.ignores(model->steady.source, j) &&
           (!model->schedule.steps || model->schedule.initial.series.term[j].count == 0);
}

static sbip_status assemble(const void *source, const double *y, const sbip_assembly *to, sbip_error *err) {
    const sbip_diffusion *model = source;
    const sbip_schedule *schedule = &model->schedule;
    SBIP_TRY(model->steady.assemble(model->steady.source, y, to, err));
    if (!schedule->steps) return SBIP_OK;
    const room r = room_in(model, to);
    const size_t width = to->width, held = model->space.unknowns * width;
    const double implicit = SBIP_IMPLICIT_SHARE * schedule->step;
    if (!schedule->mass)
        sbip_assemble(&model->scatter, 1, &(sbip_form){.mass = sbip_swelling(model, to)}, NULL,
                      &(sbip_assembly){.width = width, .entries = r.mass});
    for (size_t e = 0; e < model->system.pattern.entries; e++)
        for (size_t i = e * width; i < (e + 1) * width; i++)
            to->entries[i] = implicit * to->entries[i] + (schedule->mass ? schedule->mass[e] : r.mass[i]);
    sbip_sampled_evaluate(&schedule->initial, width, y, r.state);
    for (size_t i = 0; i < model->space.rows * width; i++) {
        if (i >= held) r.state[i] = to->rhs[i] / model->held_scale;
        r.forcing[i] = implicit * to->rhs[i];
    }
    return SBIP_OK;
}

/* ---- Steps ---- */

/* b = forcing + M x, for an M that all lanes share, or that has `width` values for each entry. */
SBIP_INLINE void weigh_at(size_t width, bool is_shared, const sbip_pattern *pattern, const double *mass,
                          const double *restrict x, const double *restrict forcing, double *restrict b) {
    for (size_t i = 0; i < pattern->size; i++) {
        sbip_lanes sum;
        SBIP_ACROSS(lane, width) sum[lane] = forcing[i * width + lane];
        const size_t diagonal = pattern->start[i + 1] - 1;
        for (size_t e = pattern->start[i]; e < diagonal; e++) {
            const size_t k = pattern->column[e];
            SBIP_ACROSS(lane, width) {
                const double entry = mass[is_shared ? e : e * width + lane];
                sum[lane] += entry * x[k * width + lane];
                b[k * width + lane] += entry * x[i * width + lane];
            }
        }
        SBIP_ACROSS(lane, width)
            b[i * width + lane] =
                sum[lane] + mass[is_shared ? diagonal : diagonal * width + lane] * x[i * width + lane];
    }
}

SBIP_KERNEL static void weigh(const sbip_diffusion *model, size_t width, const room *r, double *b) {
    if (model->schedule.mass)
        SBIP_AT_WIDTH(width, weigh_at, true, &model->system.pattern, model->schedule.mass, r->state,
                      r->forcing, b);
    else
        SBIP_AT_WIDTH(width, weigh_at, false, &model->system.pattern, r->mass, r->state, r->forcing, b);
}

SBIP_KERNEL static void extrapolate(size_t count, const double *restrict stage, double *restrict state) {
    for (size_t i = 0; i < count; i++)
        state[i] += (1 - SBIP_IMPLICIT_SHARE) / SBIP_IMPLICIT_SHARE * (stage[i] - state[i]);
}

static sbip_status advance(sbip_solve *solve, const room *r, sbip_error *err) {
    const sbip_diffusion *model = (const sbip_diffusion *)solve->system;
    const size_t width = solve->assembly.width, count = model->space.rows * width;
    double *x = solve->assembly.rhs;
    for (size_t stage = 0; stage < 2; stage++) {
        if (stage) extrapolate(count, x, r->state);
        weigh(model, width, r, x);
        SBIP_TRY(sbip_substitute(&solve->factor, false, x, err));
    }
    memcpy(r->state, x, count * sizeof *x);
    return SBIP_OK;
}

/* ---- Outputs ---- */

static void weigh_integrals(const sbip_diffusion *model, const sbip_assembly *at, const room *r) {
    const size_t width = at->width, size = sbip_padded(model->space.rows) * width;
    for (size_t k = 0; k < model->integrals.count; k++) {
        const double *swelling = sbip_swelling(model, at);
        for (size_t i = 0; i < model->space.points * width; i++)
            r->density[i] = model->integrals.each[k].weight[i / width] * swelling[i];
        sbip_add_load(&model->space, width, r->density, model->space.row,
                      memset(r->weights + k * size, 0, size * sizeof(double)));
    }
}

/* Adds `weight` times the outputs of x to those of one time, in `count` rows. A change of x has width 1, and
 * no offsets. */
static void add_outputs(const sbip_diffusion *model, size_t width, const room *r, const double *x,
                        bool is_change, size_t time, double weight, size_t count, double *f) {
    const sbip_outputs *outputs = &model->system.outputs;
    const size_t m = outputs->observations, all = outputs->weights.rows, times = model->system.repeats;
    for (size_t k = 0, integral = 0; k < all; k++) {
        sbip_lanes value = {0};
        if (integral < model->integrals.count && model->integrals.each[integral].output == k) {
            const double *weights = r->weights + integral++ * sbip_padded(model->space.rows) * width;
            for (size_t i = 0; i < model->space.rows * width; i++) value[i % width] += weights[i] * x[i];
        } else if (is_change) {
            value[0] = sbip_output_of(outputs, k, x);
        } else {
            sbip_output_lanes(outputs, k, width, x, value);
        }
        const size_t place = k < m ? time * m + k : times * m + time * (all - m) + k - m;
        for (size_t lane = 0; lane < count; lane++) f[lane * times * all + place] += weight * value[lane];
    }
}

/* Adds x, after that many steps, to the outputs of the times that draw on it. */
static void add_moments(const sbip_diffusion *model, size_t width, const room *r, const double *x,
                        bool is_change, size_t step, size_t count, double *f) {
    const sbip_schedule *schedule = &model->schedule;
    for (const sbip_moment *at = schedule->moments; at < schedule->moments + schedule->count; at++)
        if (step >= at->first && step < at->first + 3 && at->weight[step - at->first] != 0)
            add_outputs(model, width, r, x, is_change, (size_t)(at - schedule->moments),
                        at->weight[step - at->first], count, f);
}

static sbip_status conclude(sbip_solve *solve, size_t count, double *f, sbip_error *err) {
    const sbip_diffusion *model = (const sbip_diffusion *)solve->system;
    const sbip_schedule *schedule = &model->schedule;
    const room r = room_in(model, &solve->assembly);
    const size_t width = solve->assembly.width;
    memset(f, 0, count * model->system.repeats * model->system.outputs.weights.rows * sizeof *f);
    weigh_integrals(model, &solve->assembly, &r);
    if (!schedule->steps) {
        SBIP_TRY(sbip_substitute(&solve->factor, false, solve->assembly.rhs, err));
        add_outputs(model, width, &r, solve->assembly.rhs, false, 0, 1, count, f);
    }
    for (size_t step = 0; schedule->steps && step <= schedule->steps; step++) {
        if (step) SBIP_TRY(advance(solve, &r, err));
        add_moments(model, width, &r, r.state, false, step, count, f);
    }
    return SBIP_OK;
}

/* ---- Rounding ---- */

/* A change of u takes the same step, with the rows' errors for its forcing. `zeros` and `x` have a value for
 * each row. */
static sbip_status advance_change(const sbip_gauge *gauge, size_t pattern, room r, double *zeros, double *x,
                                  sbip_error *err) {
    const sbip_diffusion *model = (const sbip_diffusion *)gauge->solve->system;
    const size_t rows = model->space.rows;
    r.state = gauge->changes + pattern * rows;
    r.forcing = zeros;
    for (size_t stage = 0; stage < 2; stage++) {
        if (stage) extrapolate(rows, x, r.state);
        weigh(model, 1, &r, x);
        SBIP_TRY(sbip_gauge_substitute(gauge, pattern, x, err));
    }
    memcpy(r.state, x, rows * sizeof *x);
    return SBIP_OK;
}

/* All steps share one rounded matrix, so the errors keep their signs and add up. */
static sbip_status retrace_steps(const sbip_gauge *gauge, sbip_arena *arena, sbip_error *err) {
    sbip_solve *solve = gauge->solve;
    const sbip_diffusion *model = (const sbip_diffusion *)solve->system;
    const size_t rows = model->space.rows;
    const room r = room_in(model, &solve->assembly);
    double *zeros = sbip_take(arena, rows, sizeof *zeros), *x = sbip_take(arena, rows, sizeof *x);
    SBIP_TRY(sbip_arena_check(arena, "the rounding error", err));
    SBIP_TRY(assemble(model, solve->y, &solve->assembly, err));
    for (size_t step = 1; step <= model->schedule.steps; step++) {
        SBIP_TRY(advance(solve, &r, err));
        sbip_gauge_measure(gauge, r.state);
        for (size_t pattern = 0; pattern < SBIP_SIGN_PATTERNS; pattern++) {
            SBIP_TRY(advance_change(gauge, pattern, r, zeros, x, err));
            add_moments(model, 1, &r, x, true, step, 1, gauge->moves + pattern * gauge->outputs);
        }
    }
    return SBIP_OK;
}

static sbip_status retrace_steady(const sbip_gauge *gauge, sbip_error *err) {
    const sbip_diffusion *model = (const sbip_diffusion *)gauge->solve->system;
    const room r = room_in(model, &gauge->solve->assembly);
    SBIP_TRY(sbip_gauge_find_changes(gauge, err));
    for (size_t pattern = 0; pattern < SBIP_SIGN_PATTERNS; pattern++)
        add_outputs(model, 1, &r, gauge->changes + pattern * model->space.rows, true, 0, 1, 1,
                    gauge->moves + pattern * gauge->outputs);
    return SBIP_OK;
}

static sbip_status retrace(const sbip_gauge *gauge, sbip_error *err) {
    if (!((const sbip_diffusion *)gauge->solve->system)->schedule.steps) return retrace_steady(gauge, err);
    sbip_arena arena = {0};
    const sbip_status status = retrace_steps(gauge, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

/* ---- Starting ---- */

static sbip_status find_mass(sbip_diffusion *model, sbip_arena *arena, sbip_error *err) {
    double *ones = sbip_take(arena, model->space.points, sizeof *ones);
    SBIP_TAKE(arena, model->schedule.mass, model->system.pattern.entries);
    SBIP_TRY(sbip_arena_check(arena, "the mass matrix", err));
    for (size_t q = 0; q < model->space.points; q++) ones[q] = 1;
    sbip_assemble(&model->scatter, 1, &(sbip_form){.mass = ones}, NULL,
                  &(sbip_assembly){.width = 1, .entries = model->schedule.mass});
    sbip_release(arena, ones);
    return SBIP_OK;
}

sbip_status sbip_evolution_start(sbip_diffusion *model, sbip_arena *arena, sbip_error *err) {
    sbip_system *system = &model->system;
    const sbip_schedule *schedule = &model->schedule;
    system->assembler = model->steady;
    if (!schedule->steps && !model->integrals.count) return SBIP_OK;
    system->assembler = (sbip_assembler){.source = model,
                                         .scratch = room_in(model, NULL).size,
                                         .prepare = prepare,
                                         .ignores = ignores,
                                         .assemble = assemble,
                                         .open = model->steady.open,
                                         .close = model->steady.close};
    system->conclude = conclude;
    system->retrace = retrace;
    system->repeats = sbip_max(schedule->count, 1);
    system->conclusion_cost = fmax(2 * (double)schedule->steps, 1);
    return schedule->steps && !sbip_mesh_moves(model) ? find_mass(model, arena, err) : SBIP_OK;
}
