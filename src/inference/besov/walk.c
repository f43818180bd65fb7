#include "inference/besov/walk.h"

#include "core/parallel.h"
#include "inference/chains/chains.h"

/* Fewer chains fill fewer threads, but each must be long enough for R-hat. */
enum { FEW_CHAINS = 8, MANY_CHAINS = 16, FEW_SAMPLES = 16000 };

typedef struct {
    double *z, *draw, *scratch;
} place;

typedef struct {
    sbip_besov_sampler sampler;
    sbip_chains chains;
    place *places;
} walk;

/* A rejected move leaves the draw as it was, and it counts again. */
static sbip_status take_steps(const walk *w, size_t chain, size_t steps, bool records, sbip_error *err) {
    const sbip_regression *regression = w->sampler.regression;
    const place *at = &w->places[chain];
    for (size_t step = 0; step < steps; step++) {
        bool moved = false;
        SBIP_TRY(sbip_evaluator_poll(&regression->job->evaluator, err));
        SBIP_TRY(w->sampler.step(w->sampler.state, chain, at->z, &moved, err));
        if (records ? moved : step + 1 == steps)
            sbip_regression_quantities(regression, at->z, at->draw, at->scratch);
        if (records) sbip_ledger_add(&w->chains.ledger, chain, at->draw, moved);
    }
    return SBIP_OK;
}

static sbip_status warm_up(void *state, size_t chain, sbip_error *err) {
    const walk *w = state;
    return take_steps(w, chain, w->sampler.warm_up, false, err);
}

static sbip_status advance(void *state, size_t chain, size_t steps, sbip_error *err) {
    return take_steps(state, chain, steps, true, err);
}

sbip_status sbip_besov_walk(const sbip_target *target, const sbip_regression *regression, const double *map,
                            sbip_besov_sampler_init *init, sbip_answer *answer, sbip_arena *arena,
                            sbip_error *err) {
    sbip_job *job = target->job;
    const size_t samples = job->settings->samples, most = job->settings->max_solves;
    const size_t count = samples && samples < FEW_SAMPLES ? FEW_CHAINS : MANY_CHAINS;
    job->lacks_budget = samples > most;
    if (job->lacks_budget)
        return sbip_fail(err, SBIP_BAD_INPUT, "%zu samples are more than method.max_solves (%zu) allows",
                         samples, most);
    walk w = {.sampler = {.regression = regression, .map = map, .chains = count, .use = SBIP_CHAINS},
              .chains = {.ledger = {.target = target, .teams = count, .team_size = 1},
                         .state = &w,
                         .advance = advance,
                         .most_draws = most,
                         .is_unimodal = true}};
    sbip_job_report(job, "preparing the chains", INFINITY);
    SBIP_TRY(init(&w.sampler, arena, err));
    w.chains.name = w.sampler.name;
    SBIP_TAKE(arena, w.places, count);
    for (place *at = w.places; at && at < w.places + count; at++) {
        SBIP_TAKE(arena, at->z, target->dimension);
        SBIP_TAKE(arena, at->draw, target->dimension + target->qois);
        SBIP_TAKE(arena, at->scratch, target->dimension);
    }
    SBIP_TRY(sbip_ledger_init(&w.chains.ledger, arena, err));
    sbip_regression_quantities(regression, map, w.chains.ledger.centre, w.places->scratch);
    SBIP_TRY(sbip_parallel(job->threads, count, warm_up, &w, err));

    const sbip_status status = sbip_run_chains(&w.chains, &answer->estimate, err);
    answer->estimate.log_evidence = answer->estimate.log_evidence_error = NAN;
    if (!sbip_has_result(status) || job->diagnostics.samples == 0) return status;
    SBIP_TRY(sbip_ledger_band(&w.chains.ledger, SBIP_BAND_MASS, answer->band, err));
    answer->has_band = true;
    return status;
}
