#include "inference/routes/direct.h"

#include <string.h>

#include "inference/target/sketch.h"

/* A fall of the potential that moves the point by about 1e-9 posterior deviations. */
#define OPTIMAL 1e-18

enum { MOST_POLISHING_STEPS = 300 };

static sbip_status polish(sbip_target *target, const double *start, size_t evaluations, sbip_answer *answer,
                          sbip_arena *arena, sbip_error *err) {
    double *u = sbip_take(arena, target->dimension, sizeof *u),
           *row = sbip_take(arena, sbip_target_width(target), sizeof *row);
    SBIP_TRY(sbip_arena_check(arena, "the MAP point", err));
    sbip_job_report(target->job, "finding the MAP point", answer->estimate.error);
    memcpy(u, start, target->dimension * sizeof *u);
    SBIP_TRY(sbip_target_evaluate(target, 1, u, row, err));
    evaluations = sbip_min(MOST_POLISHING_STEPS * (1 + sbip_jacobian_cost(target)), evaluations - 1);
    SBIP_TRY(
        sbip_descend(target, &(sbip_descent){.enough = OPTIMAL, .evaluations = evaluations}, u, row, err));
    if (answer->has_map && sbip_height(target, answer->map, answer->map_row) <= sbip_height(target, u, row))
        return SBIP_OK;
    memcpy(answer->map, u, target->dimension * sizeof *u);
    memcpy(answer->map_row, row, sbip_target_width(target) * sizeof *row);
    answer->has_map = true;
    return SBIP_OK;
}

sbip_status sbip_polish_map(sbip_target *target, const double *u, size_t evaluations, sbip_answer *answer,
                            sbip_error *err) {
    if (evaluations == 0) return SBIP_OK;
    sbip_arena arena = {0};
    const sbip_status status = polish(target, u, evaluations, answer, &arena, err);
    sbip_arena_free(&arena);
    return status;
}

sbip_status sbip_sketch_posterior(sbip_survey *survey, sbip_error *err) {
    sbip_target *target = survey->target;
    sbip_sketch *sketch = target->job->sketch;
    if (!sketch) return SBIP_OK;
    sbip_pool pool = {0};
    sbip_status status = sbip_survey_fit(survey, err);
    const size_t affordable =
        sbip_min(sbip_target_spare(target), SBIP_SKETCH_VALUES / sbip_target_width(target)) /
        sbip_proposal_evaluations(&survey->proposal);
    const size_t points = sbip_min(sbip_sketch_capacity(target->dimension), affordable);
    if (status == SBIP_OK && points > survey->pilot.count)
        status = sbip_pool_draw(&pool, &survey->proposal, survey->samplers, SBIP_SKETCHES, 0, points, err);
    const sbip_pool *best = pool.count ? &pool : &survey->pilot;
    if (best->count) {
        sketch->points = 0;
        sbip_sketch_add_points(sketch, target->dimension, best->count, best->u, best->log_weight);
    }
    sbip_arena_free(&pool.arena);
    return status == SBIP_NOT_CONVERGED ? SBIP_OK : status;
}

static sbip_status integrate(sbip_survey *survey, const sbip_route *only, sbip_answer *answer,
                             sbip_error *err) {
    const sbip_modes *modes = &survey->modes;
    const size_t first_best = modes->best;
    if (modes->count)
        SBIP_TRY(sbip_polish_map(survey->target, sbip_mode(modes, modes->best),
                                 sbip_target_remaining(survey->target) / 4, answer, err));
    const sbip_status status =
        sbip_race(survey, only, survey->target->job->settings->tolerance, &answer->estimate, err);
    if (sbip_has_result(status) && modes->best != first_best)
        SBIP_TRY(sbip_polish_map(survey->target, sbip_mode(modes, modes->best),
                                 sbip_target_remaining(survey->target), answer, err));
    return status;
}

sbip_status sbip_integrate_directly(sbip_target *target, const sbip_route *only, sbip_answer *answer,
                                    sbip_error *err) {
    sbip_survey survey;
    sbip_status status = sbip_survey_init(&survey, target, err);
    if (status == SBIP_OK) status = integrate(&survey, only, answer, err);
    if (status == SBIP_OK) status = sbip_sketch_posterior(&survey, err);
    sbip_survey_free(&survey);
    return status;
}
