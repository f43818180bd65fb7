/* Growth: snapshots in parallel, then the basis and its projection in the points' order. */
#include "problems/reduced/reduction.h"

#include "core/parallel.h"
#include "problems/reduced/galerkin.h"
#include "problems/reduced/snapshot.h"

/* Past this size a dense solve is no bargain. The long vectors may take 2 GiB, and the reduced matrices a
 * quarter of that. */
enum { MOST_VECTORS = 768, LONG_VALUES = 1 << 28, REDUCED_VALUES = 1 << 26 };

/* `reduce` gets only the system. The rest of what it needs follows the assembler's source. */
typedef struct {
    sbip_affine affine;
    sbip_model full;
} reducible;

typedef struct {
    sbip_projection projection;
    sbip_basis basis;
    sbip_recipe recipe;
    size_t snapshots;
    sbip_reduction reduction;
    sbip_arena arena;
} reduced_basis;

static size_t capacity_for(const sbip_system *system) {
    const size_t n = system->pattern.size;
    const size_t by_length = LONG_VALUES / (n + system->outputs.weights.rows);
    const size_t by_terms = (size_t)sqrt(REDUCED_VALUES / (double)(system->box.count + 1));
    return sbip_min(sbip_min(n, MOST_VECTORS), sbip_max(1, sbip_min(by_length, by_terms)));
}

static bool has_room(const reduced_basis *self) { return self->basis.size < self->basis.capacity; }

static double snapshot_cost(const reduced_basis *self) {
    if (!has_room(self)) return sbip_snapshot_cost(&self->recipe, 1);
    const size_t vectors = sbip_recipe_vectors(&self->recipe);
    return sbip_snapshot_cost(&self->recipe, vectors) + sbip_basis_cost(&self->basis, vectors) +
           sbip_projection_cost(&self->projection, vectors);
}

static void publish(reduced_basis *self) {
    self->reduction.size = self->projection.size;
    self->reduction.snapshot_cost = snapshot_cost(self);
    sbip_galerkin_serve(&self->reduction);
}

/* ---- Growth ---- */

/* As many snapshots as there are threads are in memory at once. None depends on the basis. */
typedef struct {
    reduced_basis *self;
    size_t threads;
    sbip_snapshot *snapshots;
} wave;

static sbip_status take_snapshot(void *context, size_t task, sbip_error *err) {
    const wave *w = context;
    return sbip_snapshot_take(&w->self->recipe, &w->snapshots[task], err);
}

static sbip_status run_wave(wave *w, size_t count, const double *y, double *f, sbip_error *err) {
    reduced_basis *self = w->self;
    const sbip_system *system = self->recipe.system;
    for (size_t i = 0; i < count; i++) {
        const size_t number = self->snapshots + i;
        w->snapshots[i] = (sbip_snapshot){.number = number,
                                          .y = y + i * system->box.count,
                                          .outputs = f + i * system->outputs.weights.rows,
                                          .probes = number == 0 ? self->basis.probes : NULL,
                                          .vectors = has_room(self) ? w->snapshots[i].vectors : NULL};
    }
    SBIP_TRY(sbip_parallel(w->threads, count, take_snapshot, w, err));
    self->snapshots += count;
    for (const sbip_snapshot *s = w->snapshots; s < w->snapshots + count; s++)
        SBIP_TRY(sbip_basis_extend(&self->basis, w->threads, s->count, s->vectors, err));
    return SBIP_OK;
}

static sbip_status learn(wave *w, size_t count, const double *y, double *f, sbip_arena *scratch,
                         sbip_error *err) {
    reduced_basis *self = w->self;
    const sbip_system *system = self->recipe.system;
    const size_t width = sbip_min(w->threads, count);
    if (!self->basis.vectors) {
        SBIP_TRY(sbip_projection_allocate(&self->projection, &self->arena, err));
        SBIP_TRY(sbip_basis_allocate(&self->basis, &self->arena, err));
    }
    SBIP_TAKE(scratch, w->snapshots, width);
    for (size_t i = 0; w->snapshots && i < width; i++)
        SBIP_TAKE(scratch, w->snapshots[i].vectors, sbip_recipe_vectors(&self->recipe) * self->basis.length);
    SBIP_TRY(sbip_arena_check(scratch, "the snapshots", err));
    for (size_t i = 0; i < count; i += width)
        SBIP_TRY(run_wave(w, sbip_min(width, count - i), y + i * system->box.count,
                          f + i * system->outputs.weights.rows, err));
    return SBIP_OK;
}

static sbip_status grow(void *state, size_t threads, size_t count, const double *y, double *f,
                        sbip_error *err) {
    reduced_basis *self = state;
    wave w = {.self = self, .threads = sbip_max(threads, 1)};
    sbip_arena scratch = {0};
    sbip_numerics_enter();
    sbip_status status = learn(&w, count, y, f, &scratch, err);
    sbip_arena_free(&scratch);
    if (status == SBIP_OK) status = sbip_projection_update(&self->projection, &self->basis, w.threads, err);
    sbip_numerics_leave();
    publish(self);
    return status;
}

/* ---- Life cycle ---- */

static void destroy(void *state) { sbip_arena_free(&((reduced_basis *)state)->arena); }

static sbip_status reduce(void *state, sbip_reduction **reduction, sbip_error *err) {
    const sbip_system *system = state;
    const reducible *source = system->assembler.source;
    const sbip_model *full = &source->full;
    const size_t capacity = capacity_for(system);
    sbip_arena arena = {0};
    reduced_basis *self = sbip_take(&arena, 1, sizeof *self);
    SBIP_TRY(sbip_arena_check(&arena, "the reduced basis", err));
    *self = (reduced_basis){
        .projection = {.affine = &source->affine, .outputs = &system->outputs, .capacity = capacity},
        .basis = {.length = system->pattern.size, .capacity = capacity},
        .recipe = sbip_recipe_for(system, &source->affine, full->qoi_is_field, capacity),
        .reduction.grow = grow,
        .arena = arena};
    self->reduction.model = (sbip_model){.version = SBIP_MODEL_VERSION,
                                         .parameters = full->parameters,
                                         .observations = full->observations,
                                         .qois = full->qois,
                                         .qoi_names = full->qoi_names,
                                         .qoi_is_field = full->qoi_is_field,
                                         .ignores = full->ignores,
                                         .state = self,
                                         .destroy = destroy};
    publish(self);
    *reduction = &self->reduction;
    return SBIP_OK;
}

sbip_status sbip_offer_reduction(sbip_model *model, sbip_arena *arena, sbip_error *err) {
    sbip_assembler *assembler = &((sbip_system *)model->state)->assembler;
    reducible *source = sbip_take(arena, 1, sizeof *source);
    SBIP_TRY(sbip_arena_check(arena, "the model", err));
    *source = (reducible){*(const sbip_affine *)assembler->source, *model};
    assembler->source = source;
    model->reduce = reduce;
    return SBIP_OK;
}
