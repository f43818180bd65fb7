/* From the coefficient's formulas to A(y) and b(y). One pass over the modes both discretises the operator and
 * finds the coefficient's least value. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "core/vector.h"
#include "problems/diffusion/diffusion.h"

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
    sbip_assemble_stiffness(&model->scatter, 1, to->scratch, model->load, to);
}

static void differentiate(const void *source, size_t j, const sbip_assembly *to) {
    const sbip_diffusion *model = source;
    const double *a = to->scratch;
    double *slope = to->scratch + model->space.points;
    sbip_series_get(&model->exponent, j, slope);
    for (size_t q = 0; q < model->space.points; q++) slope[q] *= a[q];
    sbip_assemble_stiffness(&model->scatter, 1, slope, NULL, to);
}

/* ---- The pass over the modes ---- */

typedef struct {
    sbip_diffusion *model;
    sbip_arena *arena, scratch;
    sbip_sampler sampler;
    sbip_assembly term;
    /* At each Gauss point, the least that mean + sum_j y_j psi_j can be, less an allowance for rounding. */
    double *least, rounding;
} pass;

static sbip_status take_mean(pass *p, sbip_error *err) {
    sbip_diffusion *model = p->model;
    const size_t points = model->space.points, terms = model->system.box.count;
    const double *mean = p->sampler.values;
    SBIP_TRY(sbip_sample_mean(&p->sampler, err));
    for (size_t q = 0; q < points; q++) p->least[q] = mean[q] - p->rounding * fabs(mean[q]);
    if (model->coefficient.exponential) {
        SBIP_TRY(sbip_series_init(points, terms, p->arena, &model->exponent, err));
        memcpy(model->exponent.mean, mean, points * sizeof *mean);
        model->system.assembler =
            (sbip_assembler){model, 2 * points + SBIP_LANES, prepare, ignores, assemble, differentiate};
        return SBIP_OK;
    }
    SBIP_TRY(sbip_affine_init(&model->system.pattern, terms, p->arena, &model->affine, err));
    const sbip_assembly to = {1, model->affine.matrix.mean, model->affine.rhs.mean, NULL};
    sbip_assemble_stiffness(&model->scatter, p->sampler.threads, mean, model->load, &to);
    model->system.assembler = sbip_affine_assembler(&model->affine);
    return SBIP_OK;
}

static sbip_status take_mode(pass *p, size_t j, sbip_error *err) {
    sbip_diffusion *model = p->model;
    const sbip_parameters *box = &model->system.box;
    const double *mode = p->sampler.values, centre = sbip_centre(box, j);
    const double spread = sbip_half_width(box, j) + p->rounding * sbip_reach(box, j);
    SBIP_TRY(sbip_sample_mode(&p->sampler, j, err));
    for (size_t q = 0; q < model->space.points; q++) p->least[q] += centre * mode[q] - spread * fabs(mode[q]);
    if (model->coefficient.exponential) return sbip_series_set(&model->exponent, j, mode, p->arena, err);
    sbip_assemble_stiffness(&model->scatter, p->sampler.threads, mode, NULL, &p->term);
    SBIP_TRY(sbip_series_set(&model->affine.matrix, j, p->term.entries, p->arena, err));
    return sbip_series_set(&model->affine.rhs, j, p->term.rhs, p->arena, err);
}

/* Names the place, and the corner of the box that makes the coefficient least there. */
static sbip_status describe_witness(pass *p, size_t point, sbip_error *err) {
    sbip_diffusion *model = p->model;
    const sbip_parameters *box = &model->system.box;
    double x[SBIP_MAX_SPACE], *y = sbip_take(&p->scratch, box->count, sizeof *y);
    SBIP_TRY(sbip_arena_check(&p->scratch, "the coefficient", err));
    sbip_space_point(&model->space, point, x);
    for (size_t j = 0; j < box->count; j++) {
        const double mode = j < model->coefficient.terms ? sbip_mode_at(&p->sampler, j, x) : 0;
        y[j] = mode > 0 ? box->lower[j] : mode < 0 ? box->upper[j] : sbip_centre(box, j);
    }
    model->posedness = (sbip_posedness){.verdict = SBIP_ILL_POSED, .coercivity = NAN};
    snprintf(model->posedness.reason, sizeof model->posedness.reason,
             "the coefficient must be positive, but falls to %.4g at x = %.60s for y = %s", p->least[point],
             sbip_phrase_point(model->space.mesh.dimension, x, 1).text,
             sbip_phrase_point(box->count, y, 1).text);
    return SBIP_OK;
}

static sbip_status judge(pass *p, sbip_error *err) {
    sbip_diffusion *model = p->model;
    size_t worst = 0;
    for (size_t q = 1; q < model->space.points; q++)
        if (p->least[q] < p->least[worst]) worst = q;
    const double least = model->coefficient.exponential ? exp(p->least[worst]) : p->least[worst];
    if (!model->coefficient.exponential && !(least > 0)) return describe_witness(p, worst, err);
    model->posedness = (sbip_posedness){.verdict = SBIP_WELL_POSED, .coercivity = least};
    snprintf(model->posedness.reason, sizeof model->posedness.reason,
             "the coefficient is at least %.4g at every Gauss point, over the whole prior", least);
    return SBIP_OK;
}

static sbip_status run_pass(pass *p, sbip_error *err) {
    const sbip_diffusion *model = p->model;
    SBIP_TAKE(&p->scratch, p->least, model->space.points);
    SBIP_TAKE(&p->scratch, p->term.entries, model->system.pattern.entries);
    SBIP_TAKE(&p->scratch, p->term.rhs, model->system.pattern.size);
    SBIP_TRY(sbip_sampler_open(&model->coefficient, &model->space, &p->scratch, &p->sampler, err));
    SBIP_TRY(take_mean(p, err));
    for (size_t j = 0; j < model->coefficient.terms; j++) SBIP_TRY(take_mode(p, j, err));
    return judge(p, err);
}

sbip_status sbip_diffusion_discretise(sbip_diffusion *model, sbip_arena *arena, sbip_error *err) {
    pass p = {.model = model,
              .arena = arena,
              .term.width = 1,
              .rounding = (double)(model->coefficient.terms + 2) * DBL_EPSILON};
    const sbip_status status = run_pass(&p, err);
    sbip_sampler_close(&p.sampler);
    sbip_arena_free(&p.scratch);
    return status;
}
