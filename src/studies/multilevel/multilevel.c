/* The expectation of the posterior mean over the noise, or its average over given measurements. */
#include <cblas.h>

#include "input/matrix.h"
#include "studies/basis.h"
#include "studies/multilevel/levels.h"

#define FLAW_SHARE 0.2
/* Deviations of the widened posterior. */
#define COVERED 2.0

/* The tolerance is halved from stage to stage, which traces the error against the work. */
enum { STAGES = 6, FITTED_STAGES = 3, MOST_ROUNDS = 4 };

typedef struct {
    sbip_studio *studio;
    const sbip_problem *problem;
    double tolerance;
    sbip_family family;
    sbip_shared_rule rule;
    sbip_levels levels;
    const double *truth; /* NULL if the rows of data are the measurements */
    double *centre;
    double widening;
    double furthest; /* of the rows from their mean, in units of the noise */
    size_t furthest_row;
} averaging;

/* Without data, those of the truth serve to read the noise. */
static sbip_status read_truth(averaging *a, sbip_error *err) {
    sbip_studio *studio = a->studio;
    const sbip_node truth = sbip_node_get(studio->options, "truth");
    const size_t parameters = studio->problem->prior.count;
    a->problem = studio->problem;
    a->truth = a->problem->truth;
    if (!sbip_node_exists(truth))
        return a->problem->likelihood.observations
                   ? SBIP_OK
                   : sbip_fail(
                         err, SBIP_BAD_INPUT,
                         "this study needs study.truth, the parameters to measure at, or else rows of data");
    size_t count;
    double *given;
    SBIP_TRY(sbip_node_vector(truth, &studio->arena, &count, &given, err));
    a->truth = given;
    if (count != parameters)
        return sbip_node_fail(truth, err, "expected one value per parameter (%zu), not %zu", parameters,
                              count);
    if (a->problem->likelihood.observations) return SBIP_OK;
    const char *assignment =
        sbip_print(&studio->arena, "data={truth: %s}", sbip_print_numbers(&studio->arena, count, a->truth));
    SBIP_TRY(sbip_arena_check(&studio->arena, "the study", err));
    return sbip_vary_problem(studio, 1, &assignment, false, &a->problem, err);
}

/* Given rows may scatter more than the noise, perhaps all in one direction. The furthest must be covered too.
 */
static double variance_of_rows(averaging *a) {
    const sbip_likelihood *likelihood = &a->problem->likelihood;
    const size_t m = likelihood->observations;
    for (size_t i = 0; i < likelihood->rows; i++) {
        const double distance = cblas_dnrm2((int)m, likelihood->deviations + i * m, 1);
        if (distance <= a->furthest) continue;
        a->furthest = distance;
        a->furthest_row = i;
    }
    return fmax(fmax(1, (a->furthest * a->furthest - (double)m) / (COVERED * COVERED)),
                2 * likelihood->scatter / (double)likelihood->rows - (double)(m - 1));
}

/* Drawn measurements double the noise's variance. */
static sbip_status place_measurements(averaging *a, sbip_error *err) {
    const sbip_likelihood *likelihood = &a->problem->likelihood;
    const size_t m = likelihood->observations;
    SBIP_TAKE(&a->studio->arena, a->centre, m + a->problem->model.qois);
    SBIP_TRY(sbip_arena_check(&a->studio->arena, "the study", err));
    a->widening = sqrt(1 + (a->truth ? 1 : variance_of_rows(a)));
    if (!a->truth) return SBIP_OK;
    SBIP_TRY(sbip_evaluate(&a->family.members->evaluator, 1, a->truth, a->centre, err));
    sbip_likelihood_residuals(likelihood, 1, a->centre, m);
    cblas_dscal((int)m, 1 / sqrt((double)likelihood->rows), a->centre, 1);
    return SBIP_OK;
}

static sbip_status build_rule(averaging *a, sbip_error *err) {
    const double allowed = FLAW_SHARE * a->tolerance;
    for (size_t round = 0; round == 0 || (round < MOST_ROUNDS && a->rule.flaw > allowed); round++) {
        bool grew;
        const double accuracy = round
                                    ? sbip_family_error(&a->family) * fmax(0.5 * allowed / a->rule.flaw, 0.01)
                                    : 10 * a->tolerance;
        if (round == 0 || sbip_family_outgrows_basis(&a->family, accuracy))
            SBIP_TRY(sbip_family_reduce(&a->family, accuracy, err));
        SBIP_TRY(sbip_family_refine(&a->family, accuracy, SIZE_MAX, &grew, err));
        if (round && !grew) break;
        sbip_shared_rule_free(&a->rule);
        a->rule = (sbip_shared_rule){.family = &a->family, .centre = a->centre, .widening = a->widening};
        SBIP_TRY(sbip_shared_rule_init(&a->rule, a->tolerance, err));
    }
    return SBIP_OK;
}

static sbip_status trace_work(averaging *a, sbip_error *err) {
    sbip_document *document = a->studio->document;
    double *error, *points, *single;
    SBIP_TRY(
        sbip_add_table(document, "work", "The error against the integrand's points", STAGES,
                       (sbip_column_request[]){{"error", &error, "work.error", SBIP_ROUGH},
                                               {"multilevel", &points, "work.multilevel", SBIP_WHOLE},
                                               {"single level", &single, "work.single_level", SBIP_WHOLE},
                                               {0}},
                       NULL, err));
    for (size_t stage = 0; stage < STAGES; stage++) {
        SBIP_TRY(sbip_levels_refine(&a->levels, ldexp(a->tolerance, (int)(STAGES - 1 - stage)), err));
        error[stage] = sbip_levels_error(&a->levels);
        points[stage] = a->levels.points;
        single[stage] = round(sbip_single_level_points(&a->levels, error[stage]));
    }
    const size_t first = STAGES - FITTED_STAGES;
    const double rate = -sbip_fit_law(FITTED_STAGES, points + first, error + first, NULL).slope;
    const double single_rate = -sbip_fit_law(FITTED_STAGES, single + first, error + first, NULL).slope;
    sbip_add_value(document, SBIP_NUMBER, "rate", rate);
    sbip_add_value(document, SBIP_NUMBER, "single_level_rate", single_rate);
    const char *multilevel = sbip_say(document, "multilevel, rate %s", sbip_say_rate(document, rate));
    const char *alone = sbip_say(document, "single level, rate %s", sbip_say_rate(document, single_rate));
    sbip_add_text(document, SBIP_NOTE, "Rates", sbip_say(document, "%s; %s", multilevel, alone));
    sbip_panel *panel = sbip_add_log_panel(
        sbip_add_figure(document, "work",
                        "The estimated error against the work. That of a single level is reckoned from the "
                        "measured variance and the finest level's cost."),
        NULL, "points of the integrand", "relative error");
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, points, error, NULL, multilevel, 1});
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, single, error, NULL, alone, 2});
    return SBIP_OK;
}

static sbip_status tabulate_levels(const averaging *a, sbip_error *err) {
    sbip_document *document = a->studio->document;
    double *level, *tolerance, *samples, *mean, *deviation, *cost;
    SBIP_TRY(sbip_add_table(
        document, "levels", "The levels; a correction is relative, as the tolerance is", a->levels.count,
        (sbip_column_request[]){{"level", &level, NULL, SBIP_WHOLE},
                                {"tolerance", &tolerance, "levels.*.tolerance", SBIP_ROUGH},
                                {"samples", &samples, "levels.*.samples", SBIP_WHOLE},
                                {"correction", &mean, "levels.*.correction", SBIP_ROUGH},
                                {"deviation", &deviation, "levels.*.deviation", SBIP_ROUGH},
                                {"points each", &cost, "levels.*.points", SBIP_WHOLE},
                                {0}},
        NULL, err));
    for (size_t l = 0; l < a->levels.count; l++) {
        const sbip_tier *tier = &a->levels.level[l];
        level[l] = (double)l;
        tolerance[l] = tier->tolerance;
        samples[l] = (double)tier->samples;
        mean[l] = l ? sbip_level_mean(&a->levels, l) : NAN;
        deviation[l] = sbip_level_deviation(&a->levels, l);
        cost[l] = round(tier->points / samples[l]);
    }
    return SBIP_OK;
}

static sbip_status tabulate_means(const averaging *a, sbip_error *err) {
    sbip_document *document = a->studio->document;
    const sbip_full_model *full = &a->family.members->exact;
    const sbip_model *model = &a->problem->model;
    const sbip_prior *prior = &a->problem->prior;
    const size_t count = a->rule.quantities.length;
    const double relative = sbip_levels_error(&a->levels);
    double *mean, *error;
    sbip_table *table;
    SBIP_TRY(sbip_add_table(document, "means", "The expected posterior means", count,
                            (sbip_column_request[]){{"mean", &mean, "qoi.mean", SBIP_FINE},
                                                    {"error", &error, "qoi.error", SBIP_ROUGH},
                                                    {0}},
                            &table, err));
    sbip_label_rows(document, table, "qoi.names", model->qois ? model->qoi_names : prior->names);
    sbip_levels_estimate(&a->levels, model->qois ? mean : error);
    if (!model->qois) sbip_prior_mix(prior, 1, error, mean);
    for (size_t k = 0; k < count; k++) {
        const double unit = model->qois ? 1 / full->qoi_factor[k] : prior->half_width[k];
        mean[k] = (model->qois ? 0 : prior->centre[k]) + unit * mean[k];
        error[k] = relative * (model->qois ? unit * a->rule.unit[k] : sbip_prior_unit(prior, k));
    }
    sbip_add_value(document, SBIP_NUMBER, "error", relative);
    sbip_add_value(document, SBIP_NUMBER, "tolerance", a->tolerance);
    sbip_add_text(document, SBIP_NOTE, "Error",
                  sbip_say(document, "%.1e, for a tolerance of %g: the bias and three standard errors",
                           relative, a->tolerance));
    if (!(relative <= a->tolerance) && a->widening > 2 * COVERED)
        sbip_fail(
            &a->studio->shortfall, SBIP_NOT_CONVERGED,
            "the error is %.2g, since the rows lie too far apart to share one quadrature: row %zu is %.3g "
            "deviations of the noise from their mean. Run such rows on their own",
            relative, a->furthest_row + 1, a->furthest);
    else if (!(relative <= a->tolerance))
        sbip_fail(
            &a->studio->shortfall, SBIP_NOT_CONVERGED,
            "the error is %.2g, and a smaller one would take too long or more solves: raise study.tolerance",
            relative);
    return SBIP_OK;
}

static sbip_status average(averaging *a, sbip_error *err) {
    SBIP_TRY(sbip_read_study_tolerance(a->studio, &a->tolerance, err));
    SBIP_TRY(read_truth(a, err));
    SBIP_TRY(sbip_family_open(&a->family, a->studio, 1, &(sbip_variant){a->problem, 0}, true, err));
    SBIP_TRY(place_measurements(a, err));
    SBIP_TRY(build_rule(a, err));
    const sbip_likelihood *likelihood = &a->problem->likelihood;
    a->levels = (sbip_levels){
        .rule = &a->rule, .rows = a->truth ? 0 : likelihood->rows, .eta = likelihood->deviations};
    SBIP_TRY(trace_work(a, err));
    a->studio->job.evaluations += (size_t)a->levels.points;
    SBIP_TRY(tabulate_levels(a, err));
    return tabulate_means(a, err);
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    averaging a = {.studio = studio};
    const sbip_status status = sbip_family_explain(&a.family, average(&a, err), err);
    sbip_shared_rule_free(&a.rule);
    sbip_family_close(&a.family);
    return status;
}

const sbip_study_type sbip_multilevel_study = {
    {"multilevel", "The posterior mean, averaged over measurements", NULL},
    (const char *const[]){"tolerance", "truth", NULL},
    run};
