/* Bounds on what the coefficient's last modes do. Let c be the coefficient at the prior's centre, and
 * |v| = (integral of c |grad v|^2)^(1/2). The solutions u and u' for two coefficients a and a' obey
 *     |u - u'| <= sup (|a - a'| / c) |u'| / inf (a / c),
 * as testing the difference of their equations with u - u' shows. With a' the truncated coefficient, one use
 * bounds |u'| by way of the centre's solution, and a second bounds |u - u'|. */
#include "problems/diffusion/diffusion.h"
#include "problems/fem/range.h"
#include "problems/proof/norms.h"

/* An affine problem has let go of its samples. */
static sbip_status measure_variation(const sbip_diffusion *model, sbip_arena *arena,
                                     sbip_variation *variation, sbip_truncation *truncation,
                                     sbip_error *err) {
    const sbip_parameters *box = &model->system.box;
    sbip_sampled a = model->parts->sampled;
    sbip_arena samples = {0};
    sbip_status status = model->affine.pattern
                             ? sbip_sample_field(&a.field, a.places, box->count, &samples, &a.series, err)
                             : SBIP_OK;
    if (status == SBIP_OK) status = sbip_variation_measure(&a, box, arena, variation, truncation, err);
    sbip_arena_free(&samples);
    return status;
}

static sbip_status bound(const sbip_diffusion *model, sbip_whiten *whiten, const void *noise,
                         sbip_truncation *truncation, sbip_arena *arena, sbip_solve *solve, sbip_error *err) {
    const size_t terms = model->system.box.count;
    sbip_variation variation;
    SBIP_TRY(measure_variation(model, arena, &variation, truncation, err));
    const sbip_extremes whole = variation.kept[terms];
    if (!whiten || !(whole.relative_least > 0)) return SBIP_OK;

    double scale = NAN;
    SBIP_TRY(sbip_solve_open(&model->system, 1, arena, solve, err));
    SBIP_TRY(sbip_solve_run(solve, err));
    SBIP_TRY(sbip_observation_gain(&model->system, solve, whiten, noise, &scale, err));
    scale *= sqrt(sbip_energy(&model->space, variation.centre, solve->assembly.rhs)) / whole.relative_least;
    truncation->radius = scale * whole.relative_drift;
    for (size_t j = 0; j < terms; j++) {
        const sbip_extremes e = variation.kept[j];
        /* If 0 lies outside a dropped range, a' need not be positive. */
        if (e.relative_least > 0)
            truncation->observations[j] =
                scale * e.relative_change * (1 + e.relative_drift / e.relative_least);
    }
    return SBIP_OK;
}

sbip_status sbip_diffusion_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                      const void *noise, sbip_truncation *truncation, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_solve solve = {0};
    const sbip_status status = bound(state, posedness->verdict == SBIP_WELL_POSED ? whiten : NULL, noise,
                                     truncation, &arena, &solve, err);
    sbip_solve_close(&solve);
    sbip_arena_free(&arena);
    return status;
}
