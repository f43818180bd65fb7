/* Bernstein and von Mises: as the noise falls, a posterior whose parameters the data identify tends to its
 * Laplace approximation, at a Hellinger distance in proportion to the noise. */
#include <cblas.h>
#include <gsl/gsl_sort.h>
#include <lapacke.h>

#include "inference/routes/direct.h"
#include "inference/survey/laplace.h"
#include "studies/pair.h"
#include "studies/study.h"

#define RELATIVE_ERROR 0.02
#define LEAST_ERROR 1e-5
#define FIRST_TOLERANCE 2e-3
/* Is added to the QoI, whose error is relative to its size, and which may be no more than rounding error. */
#define LIFT (LEAST_ERROR / FIRST_TOLERANCE / 4)
/* The distance and the spread fall as the noise where the theorem holds, and not at all where it does not. */
#define LEAST_RATE 0.5

/* The posterior at one noise, with the QoI q = sqrt(L / posterior) - 1 for densities that are 1 at the mode.
 */
typedef struct {
    sbip_arena arena;
    sbip_problem problem;
    sbip_evaluator evaluator;
    sbip_full_model full;
    sbip_pair_target ratio;
    sbip_survey survey;
    sbip_answer answer;
    sbip_gaussian laplace;
} posterior;

typedef struct {
    double hellinger, error, spread;
    size_t widest; /* the parameter that the widest axis moves most */
} finding;

static sbip_status open_posterior(posterior *p, sbip_studio *studio, double scale, sbip_error *err) {
    sbip_job *job = &studio->job;
    p->problem = *studio->problem;
    SBIP_TRY(sbip_likelihood_rescale(&p->problem.likelihood, scale, &p->arena, err));
    SBIP_TRY(sbip_evaluator_init(&p->evaluator, &p->problem.model, p->problem.prior.names, job->threads,
                                 job->settings->max_solves, job->control->stop, err));
    SBIP_TRY(sbip_full_model_init(&p->full, &p->problem, job, &p->evaluator, false, &p->arena, err));
    sbip_pair_init(&p->ratio, SBIP_RATIO, &p->full.target, NULL, 0);
    p->ratio.lift = LIFT;
    sbip_target *target = &p->ratio.target;
    SBIP_TAKE(&p->arena, p->answer.map, target->dimension);
    SBIP_TAKE(&p->arena, p->answer.map_row, sbip_target_width(target));
    SBIP_TRY(sbip_estimate_init(&p->answer.estimate, target, &p->arena, err));
    return sbip_require_solves(target, 2 * sbip_laplace_cost(target) + 1000, err);
}

/* The longest axis of the approximation, in deviations of the prior. */
static sbip_status find_spread(posterior *p, finding *found, sbip_error *err) {
    const size_t d = p->ratio.target.dimension;
    double *axes = sbip_take(&p->arena, (d + 2) * d, sizeof *axes);
    SBIP_TRY(sbip_arena_check(&p->arena, "the study", err));
    double *length = axes + d * d, *scratch = length + d;
    sbip_gaussian_axes(&p->laplace, axes);
    for (size_t j = 0; j < d; j++)
        cblas_dscal((int)d, sqrt(sbip_prior_precision(&p->ratio.target, j)), axes + j, (int)d);
    if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', (int)d, (int)d, axes, (int)d, length, NULL, 1, NULL, 1,
                       scratch))
        return sbip_fail(err, SBIP_FAILED, "the axes of the Laplace approximation were not found");
    sbip_prior_mix(&p->problem.prior, 1, axes, scratch);
    found->spread = fmin(*length, 1);
    found->widest = cblas_idamax((int)d, scratch, 1);
    return SBIP_OK;
}

/* The overlap is (1 + E q) sqrt(Z / Z_L). That checks the close distance, which is the more accurate. */
static void read_distance(const posterior *p, bool is_inside, finding *found) {
    const sbip_estimate *e = &p->answer.estimate;
    const size_t q = e->dimension;
    const double root = exp((e->log_evidence - p->laplace.log_evidence) / 2),
                 mean = fmax(1 - LIFT + e->mean[q], 0), square = 1 - mean * root,
                 slack = root * (e->mean_error[q] + mean * e->log_evidence_error / 2);
    double close_error;
    const double close = sbip_close_distance(e, mean, &close_error);
    found->hellinger = sqrt(fmax(square, 0));
    found->error = sbip_std_error(found->hellinger, slack);
    if (!is_inside || !(fabs(close * close - square) <= 2 * (slack + 2 * close * close_error) &&
                        close_error < found->error))
        return;
    found->hellinger = close;
    found->error = close_error;
}

static bool is_accurate(const finding *found) {
    return found->error <= fmax(RELATIVE_ERROR * found->hellinger, LEAST_ERROR);
}

static sbip_status measure(posterior *p, finding *found, sbip_error *err) {
    sbip_target *target = &p->ratio.target;
    sbip_tangent tangent;
    SBIP_TRY(sbip_survey_init(&p->survey, target, err));
    SBIP_TRY(sbip_polish_map(target, sbip_mode(&p->survey.modes, p->survey.modes.best),
                             sbip_target_remaining(target) / 4, &p->answer, err));
    SBIP_TRY(sbip_tangent_at(&tangent, target, p->answer.map, &p->arena, err));
    const sbip_status fitted = sbip_laplace_fit(&p->laplace, target, &tangent, &p->arena, err);
    if (!sbip_has_result(fitted)) return fitted;
    p->ratio.normal = &p->laplace;
    p->ratio.offset = sbip_height(target, tangent.u, tangent.row);
    SBIP_TRY(find_spread(p, found, err));
    double tolerance = FIRST_TOLERANCE;
    for (size_t round = 0; round < 3; round++) {
        const sbip_status status = sbip_race(&p->survey, NULL, tolerance, &p->answer.estimate, err);
        SBIP_TRY(status == SBIP_NOT_CONVERGED ? sbip_evaluator_poll(&p->evaluator, err) : status);
        read_distance(p, fitted == SBIP_OK, found);
        if (status != SBIP_OK || is_accurate(found)) break;
        tolerance = p->answer.estimate.error / 4;
    }
    return SBIP_OK;
}

static sbip_status measure_at(sbip_studio *studio, double scale, finding *found, sbip_error *err) {
    posterior p = {0};
    sbip_status status = open_posterior(&p, studio, scale, err);
    if (status == SBIP_OK) status = measure(&p, found, err);
    if (status == SBIP_OK && !is_accurate(found))
        sbip_fail(
            &studio->shortfall, SBIP_NOT_CONVERGED,
            "at the scale %g, the distance %.3g has an error of %.2g. A larger method.max_solves may help",
            scale, found->hellinger, found->error);
    studio->job.evaluator.solves += p.evaluator.solves;
    sbip_survey_free(&p.survey);
    sbip_evaluator_free(&p.evaluator);
    sbip_arena_free(&p.arena);
    return status;
}

/* It rests on the two smallest scales, whose ratio is `step`. */
static void give_verdict(sbip_studio *studio, const finding *last, const finding *before, double step,
                         double rate) {
    sbip_document *document = studio->document;
    const bool is_identified = last->spread < pow(step, LEAST_RATE) * before->spread,
               is_normal = last->hellinger <= 2 * LEAST_ERROR,
               approaches = is_normal || last->hellinger < pow(step, LEAST_RATE) * before->hellinger;
    sbip_add_value(document, SBIP_NUMBER, "rate", rate);
    sbip_add_value(document, SBIP_FLAG, "identified", is_identified);
    sbip_add_value(document, SBIP_FLAG, "approaches", approaches);
    sbip_add_text(document, SBIP_NOTE, "Rate",
                  sbip_say(document, "%s, as a power of the noise", sbip_say_rate(document, rate)));
    const char *verdict =
        is_normal    ? "the posterior is its Laplace approximation, within the errors"
        : approaches ? "the posterior approaches its Laplace approximation"
        : is_identified
            ? "the posterior does NOT approach its Laplace approximation at these scales. It may have "
              "several modes, or its mode may lie on the end of a range"
            : "the posterior does NOT approach its Laplace approximation at these scales";
    sbip_add_text(document, SBIP_NOTE, "Laplace", verdict);
    if (is_identified) return;
    sbip_add_text(
        document, SBIP_NOTE, "Identified",
        sbip_say(document,
                 "NO: one direction, mostly of %s, does not narrow with the noise, and keeps %.2g of "
                 "the prior's spread",
                 studio->problem->prior.names[last->widest], last->spread));
}

static sbip_status run(sbip_studio *studio, sbip_error *err) {
    sbip_document *document = studio->document;
    sbip_list scales = {5, {1, 0.3, 0.1, 0.03, 0.01}};
    SBIP_TRY(sbip_require_data(studio, err));
    SBIP_TRY(sbip_read_list(studio, "scales", 1e-12, 1e12, false, &scales, err));
    if (scales.count < 2)
        return sbip_node_fail(sbip_node_get(studio->options, "scales"), err, "expected at least two scales");
    double *scale, *hellinger, *error, *spread;
    SBIP_TRY(sbip_add_table(document, "small-noise", "The noise's deviation is multiplied by the scale",
                            scales.count,
                            (sbip_column_request[]){{"scale", &scale, "scales", SBIP_ROUGH},
                                                    {"Hellinger", &hellinger, "hellinger", SBIP_ROUGH},
                                                    {"error", &error, "error", SBIP_ROUGH},
                                                    {"spread", &spread, "spread", SBIP_ROUGH},
                                                    {0}},
                            NULL, err));
    finding found[SBIP_MAX_LIST] = {{0}};
    for (size_t k = 0; k < scales.count; k++) {
        SBIP_TRY(measure_at(studio, scale[k] = scales.value[k], &found[k], err));
        hellinger[k] = found[k].hellinger;
        error[k] = found[k].error;
        spread[k] = found[k].spread;
    }
    const double rate = sbip_fit_law(scales.count, scale, hellinger, error).slope;
    size_t last[2];
    gsl_sort_smallest_index(last, 2, scale, 1, scales.count);
    give_verdict(studio, &found[last[0]], &found[last[1]], scale[last[0]] / scale[last[1]], rate);
    sbip_panel *panel = sbip_add_log_panel(
        sbip_add_figure(
            document, "small-noise",
            "The Hellinger distance from the posterior to its Laplace approximation, and the largest "
            "deviation of that in any direction, as a share of the prior's."),
        NULL, "factor on the noise", "distance, and spread");
    sbip_add_curve(panel,
                   (sbip_curve){SBIP_MARKED_LINE, scale, hellinger, NULL,
                                sbip_say(document, "Hellinger, rate %s", sbip_say_rate(document, rate)), 1});
    sbip_add_curve(panel, (sbip_curve){SBIP_MARKED_LINE, scale, spread, NULL, "spread", 2});
    return SBIP_OK;
}

const sbip_study_type sbip_small_noise_study = {
    {"small-noise", "Whether the posterior tends to its Laplace approximation", NULL},
    (const char *const[]){"scales", NULL},
    run};
