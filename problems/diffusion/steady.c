/* A and b are linear in the fields' values, but for the product of a with the held boundary values. So one
 * routine gives both them and their derivatives, and the derivatives at y = 0 are the terms of an affine
 * problem. The scratch holds the parts, then as much again for their derivatives, then a right-hand side. */
#include "problems/diffusion/steady.h"

#include <string.h>

#include "core/parallel.h"
#include "problems/diffusion/displacement.h"

#define EVERY_TERM SIZE_MAX

enum { CELLS_PER_THREAD = 1 << 11 };

SBIP_KERNEL static void exponentiate(size_t vectors, sbip_lanes *values) {
    for (size_t i = 0; i < vectors; i++)
        SBIP_EACH_LANE(lane) values[i][lane] = exp(values[i][lane]);
}

void sbip_sampled_evaluate(const sbip_sampled *sampled, size_t width, const double *y, double *values) {
    const size_t count = sampled->series.size * width;
    sbip_series_evaluate(&sampled->series, width, y, values);
    if (!sampled->field.exponential) return;
    memset(values + count, 0, (sbip_padded(count) - count) * sizeof *values);
    exponentiate(sbip_shares(count, SBIP_LANES), (sbip_lanes *)values);
}

/* The parts' values, or their derivatives in one parameter. */
typedef struct {
    const sbip_diffusion *model;
    double *values;
    size_t width, term;
} view;

/* NULL stands for 0. */
static double *part_of(view v, size_t index) {
    const sbip_part *part = &v.model->parts[index];
    const bool enters =
        part->is_present && (v.term == EVERY_TERM || part->sampled.series.term[v.term].count > 0);
    return enters ? v.values + part->start * v.width : NULL;
}

static sbip_form form_of(view v, const double *held) {
    sbip_form form = {
        .scalar = v.model->is_tensor ? NULL : part_of(v, 0), .mass = part_of(v, SBIP_REACTION), .held = held};
    for (size_t c = 0; v.model->is_tensor && c < SBIP_MAX_COMPONENTS; c++) form.tensor[c] = part_of(v, c);
    return form;
}

static void add_flux(const sbip_diffusion *model, const sbip_part *part, size_t width, const double *flux,
                     double *rhs) {
    const sbip_space *space = &model->space;
    for (size_t i = 0; i < part->sampled.series.size; i++) {
        const sbip_rim_point *point = &model->rim.points[part->rim + i];
        for (size_t a = 0; a < space->element.shapes; a++) {
            const size_t row = space->unknown[space->node[point->cell * space->element.shapes + a]];
            for (size_t lane = 0; row != SBIP_PRESCRIBED && lane < width; lane++)
                rhs[row * width + lane] += point->weight * point->value[a] * flux[i * width + lane];
        }
    }
}

static void add_forcing(view v, double *rhs) {
    const sbip_diffusion *model = v.model;
    const sbip_space *space = &model->space;
    const double *source = part_of(v, SBIP_SOURCE), *held = part_of(v, SBIP_HELD);
    if (source) sbip_add_load(space, v.width, source, space->unknown, rhs);
    for (size_t p = SBIP_FLUXES; p < model->part_count; p++)
        if (part_of(v, p)) add_flux(model, &model->parts[p], v.width, part_of(v, p), rhs);
    for (size_t i = 0; held && i < (space->rows - space->unknowns) * v.width; i++)
        rhs[space->unknowns * v.width + i] = model->held_scale * held[i];
}

static void assemble_form(view v, size_t threads, const sbip_form *form, const sbip_assembly *to) {
    const sbip_diffusion *model = v.model;
    sbip_assemble(&model->scatter, threads, form, model->load, to);
    if (to->rhs) add_forcing(v, to->rhs);
    for (size_t e = model->system.pattern.start[model->space.unknowns] * v.width;
         e < model->system.pattern.entries * v.width; e++)
        to->entries[e] = model->held_scale;
}

static sbip_status assemble_on(const sbip_diffusion *model, size_t threads, const double *y,
                               const sbip_assembly *to, sbip_error *err) {
    const view v = {model, to->scratch, to->width, EVERY_TERM};
    for (size_t p = 0; p < model->part_count; p++)
        if (part_of(v, p)) sbip_sampled_evaluate(&model->parts[p].sampled, to->width, y, part_of(v, p));
    sbip_form form = form_of(v, part_of(v, SBIP_HELD));
    if (sbip_mesh_moves(model)) SBIP_TRY(sbip_pull_back(model, y, to, &form, err));
    assemble_form(v, threads, &form, to);
    return SBIP_OK;
}

static void differentiate_on(const sbip_diffusion *model, size_t threads, size_t j, const sbip_assembly *to) {
    const view values = {model, to->scratch, 1, EVERY_TERM},
               slopes = {model, to->scratch + model->values, 1, j};
    for (size_t p = 0; p < model->part_count; p++) {
        const sbip_sampled *sampled = &model->parts[p].sampled;
        double *slope = part_of(slopes, p);
        if (!slope) continue;
        const double *value = part_of(values, p);
        sbip_series_get(&sampled->series, j, slope);
        for (size_t q = 0; sampled->field.exponential && q < sampled->series.size; q++) slope[q] *= value[q];
    }
    double *lifted = part_of(slopes, SBIP_HELD) ? to->scratch + 2 * model->values : NULL;
    sbip_form form = form_of(values, part_of(slopes, SBIP_HELD));
    if (lifted)
        sbip_assemble(&model->scatter, threads, &form, NULL,
                      &(sbip_assembly){.width = 1, .entries = to->entries, .rhs = lifted});
    form = form_of(slopes, part_of(values, SBIP_HELD));
    sbip_assemble(&model->scatter, threads, &form, lifted, to);
    add_forcing(slopes, to->rhs);
}

/* ---- The assembler that samples ---- */

static sbip_status prepare(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err) {
    sbip_diffusion *model = source;
    const sbip_space *space = &model->space;
    const double points = (double)space->points,
                 is_full = model->is_tensor || sbip_mesh_moves(model) || !space->stiffness,
                 tables =
                     1 + is_full * (double)space->element.components + model->parts[SBIP_REACTION].is_present;
    *cost = (width == 1 ? 0.6 : 0.04) * (double)space->element.pairs *
            (tables * points + 2 * (double)space->mesh.cells);
    if (sbip_mesh_moves(model)) *cost += sbip_displacement_cost(model);
    for (sbip_part *part = model->parts; part < model->parts + model->part_count; part++) {
        if (!part->is_present) continue;
        *cost += sbip_series_cost(&part->sampled.series, width) + (double)part->sampled.series.size;
        if (width > 1) SBIP_TRY(sbip_series_pack(&part->sampled.series, arena, err));
    }
    return SBIP_OK;
}

static bool ignores(const void *source, size_t j) {
    const sbip_diffusion *model = source;
    for (const sbip_part *part = model->parts; part < model->parts + model->part_count; part++)
        if (part->is_present && part->sampled.series.term[j].count > 0) return false;
    return !sbip_mesh_moves(model) || !model->displacement.uses[model->space.mesh.dimension + j];
}

static sbip_status assemble(const void *source, const double *y, const sbip_assembly *to, sbip_error *err) {
    return assemble_on(source, 1, y, to, err);
}

static void differentiate(const void *source, size_t j, const sbip_assembly *to) {
    differentiate_on(source, 1, j, to);
}

/* ---- Setting up ---- */

static size_t scratch_of(const sbip_diffusion *model) {
    return 2 * model->values + sbip_padded(model->space.rows);
}
static size_t threads_for(const sbip_diffusion *model) {
    return sbip_min(sbip_thread_count(0), 1 + model->space.mesh.cells / CELLS_PER_THREAD);
}

sbip_status sbip_steady_start(sbip_diffusion *model, sbip_arena *arena, sbip_error *err) {
    SBIP_TAKE(arena, model->load, model->space.rows);
    double *y = sbip_take(&model->samples, model->system.box.count, sizeof *y);
    SBIP_TRY(sbip_arena_check(arena, "the source", err));
    for (size_t p = 0; p < model->part_count; p++) {
        sbip_part *part = &model->parts[p];
        if (part->is_present && (p == SBIP_SOURCE || p >= SBIP_FLUXES) && !sbip_part_varies(part) &&
            !sbip_mesh_moves(model)) {
            double *values = sbip_take(&model->samples, part->sampled.series.size, sizeof *values);
            SBIP_TRY(sbip_arena_check(&model->samples, "the source", err));
            sbip_field_evaluate(&part->sampled.field, &part->sampled.series, y, values);
            if (p == SBIP_SOURCE) sbip_add_load(&model->space, 1, values, model->space.unknown, model->load);
            if (p >= SBIP_FLUXES) add_flux(model, part, 1, values, model->load);
            sbip_release(&model->samples, values);
            part->is_present = false;
        }
        part->start = model->values;
        if (part->is_present) model->values += sbip_padded(part->sampled.series.size);
    }
    /* About the matrix's diagonal, so that an iteration weighs all rows alike. */
    const sbip_sampled *a = &model->parts->sampled;
    const sbip_cell_map map = sbip_mesh_map(&model->space.mesh, 0);
    double typical = a->series.mean[0];
    for (size_t j = 0; j < a->series.terms; j++)
        typical += sbip_centre(&model->system.box, j) * sbip_term_at(&a->series.term[j], 0);
    model->held_scale = (a->field.exponential ? exp(typical) : fabs(typical)) *
                        pow(map.volume, 1 - 2 / (double)model->space.mesh.dimension);
    return SBIP_OK;
}

/* A symmetric matrix within radii r_ik of its middle lies between that -+ diag(sum_k r_ik). */
static void widen_tensor(view v, double side, double *other) {
    const sbip_diffusion *model = v.model;
    for (size_t i = 0; i < model->space.mesh.dimension; i++)
        for (size_t k = 0; k < i; k++) {
            double *a = part_of(v, sbip_component(i, k));
            if (a)
                sbip_field_extreme(&model->parts[sbip_component(i, k)].sampled, &model->system.box, -side,
                                   other);
            for (size_t q = 0; a && q < model->space.points; q++) {
                part_of(v, sbip_component(i, i))[q] += (a[q] - other[q]) / 2;
                part_of(v, sbip_component(k, k))[q] += (a[q] - other[q]) / 2;
                a[q] = (a[q] + other[q]) / 2;
            }
        }
}

sbip_status sbip_steady_extreme(const sbip_diffusion *model, double side, double *entries, sbip_error *err) {
    sbip_arena arena = {0};
    const view v = {model, sbip_take(&arena, 2 * model->values, sizeof(double)), 1, EVERY_TERM};
    SBIP_TRY(sbip_arena_check(&arena, "the checks", err));
    for (size_t p = 0; p <= SBIP_REACTION; p++)
        if (part_of(v, p))
            sbip_field_extreme(&model->parts[p].sampled, &model->system.box, side, part_of(v, p));
    if (model->is_tensor) widen_tensor(v, side, v.values + model->values);
    const sbip_form form = form_of(v, NULL);
    assemble_form(v, threads_for(model), &form, &(sbip_assembly){.width = 1, .entries = entries});
    sbip_arena_free(&arena);
    return SBIP_OK;
}

static bool is_affine_in_y(const sbip_diffusion *model) {
    bool matrix_varies = false;
    for (size_t p = 0; p < model->part_count; p++) {
        if (!sbip_part_varies(&model->parts[p])) continue;
        if (model->parts[p].sampled.field.exponential || (p == SBIP_HELD && matrix_varies)) return false;
        matrix_varies |= p <= SBIP_REACTION;
    }
    return !sbip_mesh_moves(model);
}

static sbip_status add_terms(sbip_diffusion *model, sbip_arena *arena, sbip_error *err) {
    sbip_affine *affine = &model->affine;
    const size_t terms = model->system.box.count, threads = threads_for(model);
    sbip_assembly term = {.width = 1};
    const double *origin = sbip_take(&model->samples, terms, sizeof *origin);
    SBIP_TAKE(&model->samples, term.entries, model->system.pattern.entries);
    SBIP_TAKE(&model->samples, term.rhs, model->system.pattern.size);
    SBIP_TAKE(&model->samples, term.scratch, scratch_of(model));
    SBIP_TRY(sbip_arena_check(&model->samples, "the modes", err));
    SBIP_TRY(sbip_affine_init(&model->system.pattern, terms, arena, affine, err));
    SBIP_TRY(assemble_on(model, threads, origin,
                         &(sbip_assembly){1, affine->matrix.mean, affine->rhs.mean, term.scratch, NULL},
                         err));
    for (size_t j = 0; j < terms; j++) {
        if (ignores(model, j)) continue;
        differentiate_on(model, threads, j, &term);
        SBIP_TRY(sbip_series_set(&affine->matrix, j, term.entries, arena, err));
        SBIP_TRY(sbip_series_set(&affine->rhs, j, term.rhs, arena, err));
    }
    sbip_arena_free(&model->samples);
    model->steady = sbip_affine_assembler(affine);
    return SBIP_OK;
}

sbip_status sbip_steady_finish(sbip_diffusion *model, sbip_arena *arena, bool *is_affine, sbip_error *err) {
    if ((*is_affine = is_affine_in_y(model))) return add_terms(model, arena, err);
    model->steady = (sbip_assembler){.source = model,
                                     .scratch = scratch_of(model),
                                     .prepare = prepare,
                                     .ignores = ignores,
                                     .assemble = assemble,
                                     .differentiate = differentiate};
    if (!sbip_mesh_moves(model)) return SBIP_OK;
    model->steady.scratch = model->values + sbip_displacement_scratch(model);
    model->steady.differentiate = NULL;
    model->steady.open = sbip_displacement_open;
    model->steady.close = sbip_displacement_close;
    return SBIP_OK;
}
