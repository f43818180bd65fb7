/* How far the posterior moves when the last parameters are dropped from the model, and how many it needs. */
#include <gsl/gsl_statistics_double.h>

#include "core/random.h"
#include "studies/distance.h"
#include "studies/pair.h"

enum { POINTS = 64, FURTHEST_PROJECTION = 100 };

typedef struct {
    sbip_studio *studio;
    sbip_checks *checks;
    sbip_list terms;
    sbip_comparison comparison;
    double *kept, *hellinger, *error, *bound, *estimate;
    sbip_law law;
} truncating;

/* The model with twice the terms. The new parameters are like the last one. */
static sbip_status widen(sbip_studio *studio, const sbip_problem **wider, sbip_error *err) {
    const char *assignment = sbip_prior_doubled(&studio->problem->prior, &studio->arena);
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    const char *assignments[] = {assignment, "method.weights=null"};
    return sbip_vary_problem(studio, SBIP_COUNT(assignments), assignments, true, wider, err);
}

/* The estimate for dropping the terms J + 1 ... 2 J, at points of the posterior with those drawn from the
 * prior. */
static sbip_status estimate_next_terms(const truncating *t, const sbip_problem *wider, double *estimate,
                                       sbip_error *err) {
    sbip_studio *studio = t->studio;
    const size_t d = studio->problem->prior.count;
    sbip_family family;
    sbip_status status =
        sbip_family_open(&family, studio, 2, (sbip_variant[]){{wider, 0}, {wider, d}}, false, err);
    double *u = sbip_take(&studio->arena, POINTS * 2 * d, sizeof *u), gaps[POINTS];
    if (status == SBIP_OK) status = sbip_arena_check(&studio->arena, "the study", err);
    sbip_random random = {.seed = studio->job.settings->seed, .stream = sbip_stream(SBIP_MEASUREMENTS, 0)};
    for (size_t i = 0; status == SBIP_OK && i < POINTS; i++)
        for (size_t j = 0; j < 2 * d; j++)
            u[i * 2 * d + j] = j < d ? t->comparison.points[i * d + j]
                                     : sbip_prior_quantile(&family.members->exact.target, j,
                                                           2 * sbip_random_uniform(&random) - 1);
    if (status == SBIP_OK)
        status = sbip_find_gaps(&family.members->exact.target, &family.members[1].exact.target, POINTS, u,
                                gaps, NULL, err);
    status = sbip_family_explain(&family, status, err);
    sbip_family_close(&family);
    SBIP_TRY(status);
    *estimate = gsl_stats_wsd(t->comparison.volumes, 1, gaps, 1, POINTS) / sqrt(8);
    return SBIP_OK;
}

/* The q of terms^-q from about J / 2 terms to J, which lie at `beyond` from all. The fitted one serves if it
 * is higher; it is often too low, since the distances of the first few terms saturate. */
static double latest_rate(const truncating *t, double beyond) {
    const double all = (double)t->checks->terms;
    double last = 0, distance = NAN;
    for (size_t k = 0; k < t->terms.count; k++) {
        if (t->kept[k] <= last || 2 * t->kept[k] > all + 1) continue;
        last = t->kept[k];
        distance = hypot(t->hellinger[k], beyond);
    }
    return fmax(log(distance / beyond) / log(all / last), -t->law.slope);
}

/* The distance to the posterior with all terms. The squares of successive doublings fall by 4^-q. */
static sbip_status estimate_beyond(const truncating *t, double *beyond, sbip_error *err) {
    const sbip_problem *wider;
    *beyond = NAN;
    if (!sbip_is_measured(&t->comparison) || isnan(t->checks->truncation.beyond) ||
        2 * t->checks->terms > SBIP_MAX_DIMENSION || t->studio->problem->prior.mixing)
        return SBIP_OK;
    const sbip_status status = widen(t->studio, &wider, err);
    if (status == SBIP_BAD_INPUT) *beyond = 1; /* more terms make the problem ill posed */
    if (status != SBIP_OK) return status == SBIP_BAD_INPUT ? SBIP_OK : status;
    SBIP_TRY(estimate_next_terms(t, wider, beyond, err));
    *beyond = fmin(*beyond / sqrt(1 - pow(4, -fmax(latest_rate(t, *beyond), 0.5))), 1);
    return SBIP_OK;
}

/* The fewest listed terms from which on every distance fits the tolerance. */
static double measured_need(const truncating *t, double tolerance) {
    double failing = -1, need = (double)t->checks->terms;
    for (size_t k = 0; k < t->terms.count; k++)
        if (!(t->hellinger[k] + t->error[k] <= tolerance)) failing = fmax(failing, t->kept[k]);
    for (size_t k = 0; k < t->terms.count; k++)
        if (t->kept[k] > failing) need = fmin(need, t->kept[k]);
    return need;
}

static double projected_need(const truncating *t, double beyond, double tolerance) {
    const double all = (double)t->checks->terms, rate = latest_rate(t, beyond),
                 factor = pow(beyond / tolerance, 1 / rate);
    return rate > 0 && factor > 1 && factor <= FURTHEST_PROJECTION && beyond < 1 ? ceil(all * factor) : NAN;
}

static sbip_status say_what_is_needed(const truncating *t, double tolerance, sbip_error *err) {
    sbip_document *document = t->studio->document;
    const size_t all = t->checks->terms;
    size_t proven = all;
    while (proven > 0 && t->checks->hellinger[proven - 1] <= tolerance) proven--;
    double beyond;
    SBIP_TRY(sbip_bear_shortfall(t->studio, estimate_beyond(t, &beyond, err), err));
    const double measured = measured_need(t, tolerance);
    const double projected = projected_need(t, beyond, tolerance);
    sbip_add_value(document, SBIP_NUMBER, "tolerance", tolerance);
    sbip_add_value(document, SBIP_COUNTED, "needed.measured", measured);
    sbip_add_value(document, SBIP_COUNTED, "needed.proven", (double)proven);
    sbip_add_value(document, SBIP_COUNTED, "needed.projected", projected);
    sbip_add_value(document, SBIP_NUMBER, "beyond", beyond);
    sbip_add_value(document, SBIP_FLAG, "enough", isnan(beyond) ? NAN : (double)(beyond <= tolerance));
    sbip_add_text(document, SBIP_NOTE, "Needed",
                  sbip_say(document,
                           "to stay within %g of the posterior with %zu terms: %.0f of those measured, and "
                           "%zu by the bound",
                           tolerance, all, measured, proven));
    const char *verdict =
        sbip_say(document, "%s: the terms past %zu would move the posterior by an estimated %.2g",
                 beyond <= tolerance ? "yes" : "NO", all, beyond);
    if (isfinite(projected))
        verdict = sbip_say(document, "%s. At this rate, about %.0f are needed", verdict, projected);
    if (beyond >= 1)
        verdict = "NO: twice as many terms give an ill-posed problem or a wholly different posterior";
    if (isnan(beyond))
        verdict = *t->studio->shortfall.message
                      ? "unknown"
                      : "unknown: the model and the prior do not say what further terms would be";
    sbip_add_text(document, SBIP_NOTE, "J enough", verdict);
    return SBIP_OK;
}

static sbip_status tabulate(truncating *t, sbip_error *err) {
    sbip_document *document = t->studio->document;
    SBIP_TRY(sbip_add_table(document, "truncation", "Against the posterior with all terms", t->terms.count,
                            (sbip_column_request[]){{"terms", &t->kept, "terms", SBIP_WHOLE},
                                                    {"Hellinger", &t->hellinger, "hellinger", SBIP_ROUGH},
                                                    {"error", &t->error, "error", SBIP_ROUGH},
                                                    {"estimate", &t->estimate, "estimate", SBIP_ROUGH},
                                                    {"bound", &t->bound, "bound", SBIP_ROUGH},
                                                    {0}},
                            NULL, err));
    for (size_t k = 0; k < t->terms.count; k++) {
        t->kept[k] = t->terms.value[k];
        t->hellinger[k] = t->comparison.distance[k].hellinger;
        t->error[k] = t->comparison.distance[k].error;
        t->estimate[k] = t->comparison.distance[k].spread / sqrt(8);
        t->bound[k] = t->checks->hellinger[(size_t)t->kept[k]];
    }
    t->law = sbip_fit_law(t->terms.count, t->kept, t->hellinger, t->error);
    const char *rate = sbip_say_rate(document, -t->law.slope);
    sbip_add_value(document, SBIP_NUMBER, "rate", -t->law.slope);
    sbip_add_text(document, SBIP_NOTE, "Rate", sbip_say(document, "%s, the q of terms^-q", rate));
    sbip_panel *panel =
        sbip_add_log_panel(sbip_add_figure(document, "truncation",
                                           "The Hellinger distance to the posterior with all terms, its "
                                           "estimate from that posterior alone, and its proven bound."),
                           NULL, "terms kept", "Hellinger distance");
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, t->kept, t->hellinger, NULL,
                                       sbip_say(document, "measured, rate %s", rate), 1});
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKS, t->kept, t->estimate, NULL, "estimate", 2});
    sbip_add_curve(panel, (sbip_curve){SBIP_DASHES, t->kept, t->bound, NULL, "proven bound", 0});
    return SBIP_OK;
}

static sbip_status explain(const truncating *t, sbip_status status, const sbip_error *cause,
                           sbip_error *err) {
    const sbip_prior *prior = &t->studio->problem->prior;
    for (size_t j = (size_t)gsl_stats_min(t->terms.value, 1, t->terms.count); j < prior->count; j++)
        if (status != SBIP_NOT_CONVERGED && (prior->lower[j] > 0 || prior->upper[j] < 0))
            return sbip_fail(
                err, SBIP_BAD_INPUT,
                "this study drops a term by setting its parameter to 0, which is outside the range of "
                "%s, and the model fails there: %s",
                prior->names[j], cause->message);
    return sbip_fail(err, status, "%s", cause->message);
}

static sbip_status measure(truncating *t, sbip_error *err) {
    sbip_studio *studio = t->studio;
    const size_t all = studio->problem->prior.count;
    double tolerance;
    for (size_t kept = all > 1; kept < all; kept = sbip_max(2 * kept, 1))
        t->terms.value[t->terms.count++] = (double)kept;
    SBIP_TRY(sbip_require_data(studio, err));
    SBIP_TRY(sbip_read_list(studio, "terms", 0, (double)all - 1, true, &t->terms, err));
    SBIP_TRY(sbip_read_study_tolerance(studio, &tolerance, err));
    SBIP_TRY(sbip_check(studio->problem, &t->checks, err));
    sbip_variant variants[SBIP_MAX_LIST + 1] = {{.problem = studio->problem}};
    for (size_t k = 0; k < t->terms.count; k++)
        variants[k + 1] = (sbip_variant){studio->problem, all - (size_t)t->terms.value[k]};
    t->comparison.point_count = POINTS;
    SBIP_TAKE(&studio->arena, t->comparison.points, POINTS * all);
    SBIP_TAKE(&studio->arena, t->comparison.volumes, POINTS);
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    sbip_error cause;
    const sbip_status status =
        sbip_compare_posteriors(studio, t->terms.count + 1, variants, &t->comparison, &cause);
    if (status != SBIP_OK) return explain(t, status, &cause, err);
    SBIP_TRY(tabulate(t, err));
    return say_what_is_needed(t, tolerance, err);
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    truncating t = {.studio = studio};
    const sbip_status status = measure(&t, err);
    sbip_checks_free(t.checks);
    return status;
}

const sbip_study_type sbip_truncation_study = {
    {"truncation", "How many terms of the model the posterior needs", NULL},
    (const char *const[]){"terms", "tolerance", NULL},
    run};
