#include "inference/chains/chains.h"

#include <math.h>
#include <stdio.h>

#include "core/parallel.h"

#define LEAST_ESS 100.0
/* One chain that is stuck apart from n others raises R-hat by about 1.5 / n. The limit stays well below. */
#define RHAT_ALLOWANCE 0.4
#define HIGHEST_RHAT 1.05
/* A round grows the chains by a factor between these. */
#define LEAST_GROWTH 1.2
#define MOST_GROWTH 4.0

/* A run is hopeless if it would take this many times the draws that it may. */
#define HOPELESS 4.0

enum { FIRST_DRAWS = 2048, FORECAST_DRAWS = 8192, LEAST_STEPS = 4 };

typedef struct {
    const sbip_chains *chains;
    size_t steps;
} leg;

static sbip_status advance_team(void *context, size_t team, sbip_error *err) {
    const leg *r = context;
    return r->chains->advance(r->chains->state, team, r->steps, err);
}

static sbip_status judge_mixing(const sbip_chains *chains, size_t count, sbip_error *err) {
    const sbip_diagnostics *found = &chains->ledger.target->job->diagnostics;
    const double limit = fmin(1 + RHAT_ALLOWANCE / (double)count, HIGHEST_RHAT);
    if (found->max_rhat <= limit && found->min_ess >= LEAST_ESS) return SBIP_OK;
    return sbip_fail(
        err, SBIP_NOT_CONVERGED,
        "the %zu chains have not mixed: R-hat is %.4g and may be %.4g, and %zu draws are worth %.3g where "
        "%.0f are needed%s",
        count, found->max_rhat, limit, found->samples, found->min_ess, LEAST_ESS,
        chains->is_unimodal ? "" : ". If more draws do not help, the posterior has separate modes");
}

static sbip_status run_rounds(const sbip_chains *chains, sbip_estimate *estimate, sbip_error *err) {
    const sbip_ledger *ledger = &chains->ledger;
    sbip_job *job = ledger->target->job;
    const size_t count = ledger->teams * ledger->team_size, samples = job->settings->samples;
    const size_t most =
        sbip_max(samples ? sbip_shares(samples, count) : chains->most_draws / count, LEAST_STEPS);
    const double tolerance = job->settings->tolerance;
    for (size_t length = 0, next = sbip_min(sbip_max(FIRST_DRAWS / count, LEAST_STEPS), most);;) {
        sbip_job_report(job, "running the chains", estimate->error);
        SBIP_TRY(
            sbip_parallel(job->threads, ledger->teams, advance_team, &(leg){chains, next - length}, err));
        job->evaluations += (next - length) * count;
        length = next;
        if (length < most) SBIP_TRY(sbip_ledger_summarise(ledger, false, estimate, err));
        snprintf(estimate->route, sizeof estimate->route, "%zu %s chains of %zu draws", count, chains->name,
                 length);
        const double needed = samples ? MOST_GROWTH : 1.05 * pow(estimate->error / tolerance, 2);
        const bool is_hopeless = chains->is_unimodal && !samples && length * count >= FORECAST_DRAWS &&
                                 needed * (double)length > HOPELESS * (double)most;
        const bool is_last = length == most || is_hopeless;
        if (is_last || (!samples && estimate->error <= tolerance)) {
            SBIP_TRY(sbip_ledger_summarise(ledger, true, estimate, err));
            const sbip_status mixing = judge_mixing(chains, count, err);
            if (mixing == SBIP_OK && (samples || estimate->error <= tolerance)) return SBIP_OK;
            if (is_last && mixing != SBIP_OK) return mixing;
            if (is_hopeless)
                return sbip_fail(err, SBIP_NOT_CONVERGED,
                                 "the error is %.2g after %zu draws, and the tolerance would take about %.1g",
                                 estimate->error, length * count, needed * (double)(length * count));
            if (length == most)
                return sbip_fail(err, SBIP_NOT_CONVERGED, "the error is %.2g after %zu draws",
                                 estimate->error, length * count);
        }
        next = sbip_min((size_t)ceil((double)length * fmin(fmax(needed, LEAST_GROWTH), MOST_GROWTH)), most);
    }
}

sbip_status sbip_run_chains(const sbip_chains *chains, sbip_estimate *estimate, sbip_error *err) {
    const sbip_status status = run_rounds(chains, estimate, err);
    SBIP_TRY(sbip_ledger_sketch(&chains->ledger, err));
    return status;
}
