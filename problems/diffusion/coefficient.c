/* From the coefficient's formulas to A(y) and b(y). One pass over the modes both discretises the operator and
 * finds the coefficient's least value. */
#include <string.h>

#include "core/vector.h"
#include "problems/diffusion/diffusion.h"
#include "problems/fem/range.h"

/* ---- An exponential coefficient is assembled anew at each point ---- */

/* The scratch holds a, padded to whole vectors. A single point has a psi_j after it, for derivatives. */
SBIP_KERNEL static void exponentiate(size_t vectors, sbip_lanes *values) {
    for (size_t i = 0; i < vectors; i++) SBIP_EACH_LANE(lane) values[i][lane] = exp(values[i][lane]);
}

static sbip_status prepare(void *source, size_t width, sbip_arena *arena, double *cost, sbip_error *err) {
    sbip_diffusion *model = source;
    const double points = (double)model->space.points, pairs = (double)model->space.element.pairs;
    const double products = pairs * (points + 2 * (double)model->space.mesh.cells);
    *cost = sbip_series_cost(&model->exponent, width) + points + (width == 1 ? 0.6 : 0.04) * products;
    return width == 1 ? SBIP_OK : sbip_series_pack(&model->exponent, arena, err);
}

static bool ignores(const void *source, size_t j) {
    return ((const sbip_diffusion *)source)->exponent.term[j].count == 0;
}

static void assemble(const void *source, const double *y, const sbip_assembly *to) {
    const sbip_diffusion *model = source;
    const size_t values = model->space.points * to->width, vectors = sbip_shares(values, SBIP_LANES);
    sbip_series_evaluate(&model->exponent, to->width, y, to->scratch);
    memset(to->scratch + values, 0, (vectors * SBIP_LANES - values) * sizeof *to->scratch);
    exponentiate(vectors, (sbip_lanes *)to->scratch);
    sbip_assemble(&model->scatter, 1, &(sbip_form){.scalar = to->scratch}, model->load, to);
}

static void differentiate(const void *source, size_t j, const sbip_assembly *to) {
    const sbip_diffusion *model = source;
    const double *a = to->scratch;
    double *slope = to->scratch + model->space.points;
    sbip_series_get(&model->exponent, j, slope);
    for (size_t q = 0; q < model->space.points; q++) slope[q] *= a[q];
    sbip_assemble(&model->scatter, 1, &(sbip_form){.scalar = slope}, NULL, to);
}

/* ---- The pass over the modes ---- */

typedef struct {
    sbip_diffusion *model;
    sbip_arena *arena, scratch;
    sbip_sampler sampler;
    sbip_assembly term;
    sbip_floor floor;
} pass;

static sbip_status take_mean(pass *p, sbip_error *err) {
    sbip_diffusion *model = p->model;
    const size_t points = model->space.points, terms = model->system.box.count;
    const double *mean = p->sampler.values;
    SBIP_TRY(sbip_sample_mean(&p->sampler, err));
    SBIP_TRY(sbip_floor_start(&p->floor, &p->scratch, err));
    if (model->coefficient.exponential) {
        SBIP_TRY(sbip_series_init(points, terms, p->arena, &model->exponent, err));
        memcpy(model->exponent.mean, mean, points * sizeof *mean);
        model->system.assembler =
            (sbip_assembler){model, 2 * points + SBIP_LANES, prepare, ignores, assemble, differentiate};
        return SBIP_OK;
    }
    SBIP_TRY(sbip_affine_init(&model->system.pattern, terms, p->arena, &model->affine, err));
    const sbip_assembly to = {1, model->affine.matrix.mean, model->affine.rhs.mean, NULL};
    sbip_assemble(&model->scatter, p->sampler.threads, &(sbip_form){.scalar = mean}, model->load, &to);
    model->system.assembler = sbip_affine_assembler(&model->affine);
    return SBIP_OK;
}

static sbip_status take_mode(pass *p, size_t j, sbip_error *err) {
    sbip_diffusion *model = p->model;
    const double *mode = p->sampler.values;
    SBIP_TRY(sbip_sample_mode(&p->sampler, j, err));
    sbip_floor_add_mode(&p->floor, j);
    if (model->coefficient.exponential) return sbip_series_set(&model->exponent, j, mode, p->arena, err);
    sbip_assemble(&model->scatter, p->sampler.threads, &(sbip_form){.scalar = mode}, NULL, &p->term);
    SBIP_TRY(sbip_series_set(&model->affine.matrix, j, p->term.entries, p->arena, err));
    return sbip_series_set(&model->affine.rhs, j, p->term.rhs, p->arena, err);
}

static sbip_status run_pass(pass *p, sbip_error *err) {
    const sbip_diffusion *model = p->model;
    SBIP_TAKE(&p->scratch, p->term.entries, model->system.pattern.entries);
    SBIP_TAKE(&p->scratch, p->term.rhs, model->system.pattern.size);
    SBIP_TRY(sbip_sampler_open(&model->coefficient, sbip_gauss_places(&model->space), &p->scratch,
                               &p->sampler, err));
    SBIP_TRY(take_mean(p, err));
    for (size_t j = 0; j < model->coefficient.terms; j++) SBIP_TRY(take_mode(p, j, err));
    return sbip_floor_judge(&p->floor, "the coefficient", &p->scratch, &p->model->posedness, err);
}

sbip_status sbip_diffusion_discretise(sbip_diffusion *model, sbip_arena *arena, sbip_error *err) {
    pass p = {.model = model, .arena = arena, .term.width = 1};
    p.floor = (sbip_floor){.sampler = &p.sampler, .box = &model->system.box};
    const sbip_status status = run_pass(&p, err);
    sbip_sampler_close(&p.sampler);
    sbip_arena_free(&p.scratch);
    return status;
}
