/* Bernstein and von Mises: as the noise falls, a posterior whose parameters the data identify tends to its
 * Laplace approximation, at a Hellinger distance in proportion to the noise. */
#include <cblas.h>
#include <gsl/gsl_sort.h>
#include <lapacke.h>

#include "inference/routes/direct.h"
#include "inference/survey/laplace.h"
#include "studies/focus.h"
#include "studies/normal_distance.h"
#include "studies/pair.h"
#include "studies/testimony.h"

#define RELATIVE_ERROR 0.02
#define LEAST_ERROR 1e-5
#define FIRST_ACCURACY 1e-2
#define GLANCE 0.25
#define DEEPEST_FALL 0.1 /* of the tolerance, from one race to the next */
/* Is added to the QoI, whose error is relative to its size, and which may be no more than rounding error. */
#define LIFT (2 * LEAST_ERROR / RELATIVE_ERROR)
/* The distance and the spread fall as the noise where the theorem holds, and not at all where it does not. */
#define LEAST_RATE 0.5
/* Descents whose heights differ by less have found one mode, or two that are as good. */
#define SAME_HEIGHT 1e-6

enum { MOST_MENDS = 6, MOST_RACES = 5 };

/* The posterior at one noise, with the QoI q = sqrt(L / posterior) - 1 for densities that are 1 at the mode.
 */
typedef struct {
    sbip_arena arena;
    sbip_problem problem;
    sbip_family family;
    sbip_pair_target ratio;
    sbip_survey survey;
    sbip_answer answer;
    sbip_gaussian laplace; /* of the model itself */
    double lowest;         /* the height at its mode */
    bool is_inside;        /* the box does not cut it */
    double flaw;           /* what the interpolant adds to the distance's error */
} posterior;

typedef struct {
    double hellinger, error, spread;
    double inside; /* a bound on the approximation's mass within the prior's ranges */
    size_t widest; /* the parameter that the widest axis moves most */
} finding;

static sbip_status open_posterior(posterior *p, sbip_studio *studio, double scale, sbip_error *err) {
    p->problem = *studio->problem;
    SBIP_TRY(sbip_likelihood_rescale(&p->problem.likelihood, scale, &p->arena, err));
    studio->charged = 0; /* each scale has the whole budget */
    SBIP_TRY(sbip_family_open(&p->family, studio, 1, &(sbip_variant){&p->problem, 0}, false, err));
    sbip_full_model *exact = &p->family.members->exact;
    exact->memory = NULL; /* it would serve one thread at a time */
    exact->target.allowance = studio->job.settings->max_solves;
    SBIP_TAKE(&p->arena, p->answer.map, exact->target.dimension);
    SBIP_TAKE(&p->arena, p->answer.map_row, sbip_target_width(&exact->target));
    SBIP_TRY(sbip_arena_check(&p->arena, "the study", err));
    return sbip_require_solves(&exact->target, 2 * sbip_laplace_cost(&exact->target) + 1000, err);
}

static sbip_status survey(posterior *p, sbip_error *err) {
    sbip_target *target = &p->ratio.target;
    sbip_survey_free(&p->survey);
    sbip_pair_init(&p->ratio, SBIP_RATIO, p->family.members->target, NULL, 0);
    p->ratio.lift = LIFT;
    target->allowance = sbip_family_allowance(&p->family, target);
    SBIP_TRY(sbip_survey_init(&p->survey, target, err));
    return sbip_estimate_init(&p->answer.estimate, target, &p->arena, err);
}

/* The longest axis of the approximation, in deviations of the prior. */
static sbip_status find_spread(posterior *p, finding *found, sbip_error *err) {
    const sbip_target *model = &p->family.members->exact.target;
    const size_t d = model->dimension;
    double *axes = sbip_take(&p->arena, (d + 2) * d, sizeof *axes);
    SBIP_TRY(sbip_arena_check(&p->arena, "the study", err));
    double *length = axes + d * d, *scratch = length + d;
    sbip_gaussian_axes(&p->laplace, axes);
    found->inside = 1;
    for (size_t j = 0; j < d; j++) {
        if (!(sbip_normal_precision(model, j) > 0))
            found->inside = fmin(found->inside, sqrt(2 / M_PI) / cblas_dnrm2((int)d, axes + j, (int)d));
        cblas_dscal((int)d, sqrt(sbip_prior_precision(model, j)), axes + j, (int)d);
    }
    if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', (int)d, (int)d, axes, (int)d, length, NULL, 1, NULL, 1,
                       scratch))
        return sbip_fail(err, SBIP_FAILED, "the axes of the Laplace approximation were not found");
    sbip_prior_mix(&p->problem.prior, 1, axes, scratch);
    found->spread = fmin(*length, 1);
    found->widest = cblas_idamax((int)d, scratch, 1);
    return SBIP_OK;
}

/* The overlap is (1 + E q) sqrt(Z / Z_L). That checks the close distance, which is the more accurate. */
static void read_distance(const posterior *p, finding *found) {
    const sbip_estimate *e = &p->answer.estimate;
    const size_t q = e->dimension;
    const double root = exp((e->log_evidence - p->laplace.log_evidence) / 2),
                 mean = fmax(1 - LIFT + e->mean[q], 0), square = 1 - mean * root,
                 slack = root * (e->mean_error[q] + mean * e->log_evidence_error / 2);
    double close_error;
    const double close = sbip_close_distance(e, mean, &close_error);
    found->hellinger = sqrt(fmax(square, 0));
    found->error = sbip_std_error(found->hellinger, slack);
    if (!p->is_inside || !(fabs(close * close - square) <= 2 * (slack + 2 * close * close_error) &&
                           close_error < found->error))
        return;
    found->hellinger = close;
    found->error = close_error;
}

static double allowed_error(const finding *found) {
    return fmax(RELATIVE_ERROR * found->hellinger, LEAST_ERROR);
}

/* Descends on the model from `start`, and approximates anew if that ends lower. */
static sbip_status approximate(posterior *p, const double *start, finding *found, sbip_error *err) {
    sbip_target *model = &p->family.members->exact.target;
    sbip_tangent tangent;
    SBIP_TRY(sbip_polish_map(model, start, sbip_target_remaining(model) / 4, &p->answer, err));
    const double lowest = sbip_height(model, p->answer.map, p->answer.map_row);
    if (p->laplace.dimension && lowest > p->lowest - SAME_HEIGHT) return SBIP_OK;
    p->lowest = lowest;
    SBIP_TRY(sbip_tangent_at(&tangent, model, p->answer.map, &p->arena, err));
    const sbip_status fitted = sbip_laplace_fit(&p->laplace, model, &tangent, &p->arena, err);
    p->is_inside = fitted == SBIP_OK;
    return sbip_has_result(fitted) ? find_spread(p, found, err) : fitted;
}

/* By Cauchy and Schwarz, the overlap is at most the root of the mass that is inside. That decides the
 * distance where the data leave a uniform parameter free. */
static bool lies_outside(finding *found) {
    found->hellinger = 1;
    found->error = 1 - sqrt(1 - sqrt(found->inside));
    return found->error <= allowed_error(found);
}

static sbip_status integrate(posterior *p, double tolerance, finding *found, sbip_error *err) {
    p->ratio.normal = &p->laplace;
    p->ratio.offset = p->lowest;
    SBIP_TRY(sbip_integrate_pair(&p->survey, tolerance, &p->answer.estimate, err));
    read_distance(p, found);
    return SBIP_OK;
}

/* An error e in the potential moves the posterior, and so the distance, by sd(e) / sqrt(8). */
static sbip_status sharpen(posterior *p, finding *found, sbip_error *err) {
    bool gained = true;
    double before = INFINITY;
    for (size_t mends = 0;; mends++) {
        sbip_testimony heard;
        SBIP_TRY(survey(p, err));
        SBIP_TRY(approximate(p, sbip_mode(&p->survey.modes, p->survey.modes.best), found, err));
        p->flaw = 0;
        if (lies_outside(found)) return SBIP_OK;
        SBIP_TRY(integrate(p, GLANCE, found, err));
        SBIP_TRY(sbip_hear_witnesses(&p->family, 0, &p->survey, &heard, err));
        p->flaw = heard.first.spread / sqrt(8);
        const double excess = p->flaw / allowed_error(found) / SBIP_FLAW_SHARE;
        if (excess <= 1 || mends == MOST_MENDS) return SBIP_OK;
        if (gained)
            SBIP_TRY(sbip_family_mend(&p->family, excess, before, &gained, err));
        else if (!sbip_family_give_way(&p->family))
            return SBIP_OK;
        before = excess;
    }
}

static sbip_status measure(posterior *p, finding *found, sbip_error *err) {
    sbip_target *model = &p->family.members->exact.target;
    if (sbip_family_is_normal(&p->family)) {
        sbip_tangent tangent;
        SBIP_TRY(sbip_tangent_at(&tangent, model, NULL, &p->arena, err));
        SBIP_TRY(sbip_gaussian_fit(&p->laplace, model, &tangent, true, &p->arena, err));
        return find_spread(p, found, err);
    }
    /* With more uniform parameters than observations, any mode leaves one free. */
    if (model->dimension - sbip_normal_count(model) > model->residuals) {
        SBIP_TRY(approximate(p, p->answer.map, found, err));
        if (lies_outside(found)) return SBIP_OK;
    }
    SBIP_TRY(sbip_family_focus(&p->family, FIRST_ACCURACY, err));
    SBIP_TRY(sharpen(p, found, err));
    double tolerance = GLANCE;
    for (size_t round = 0; round < MOST_RACES && p->answer.estimate.error <= tolerance; round++) {
        const double allowed = fmax(allowed_error(found) - p->flaw, p->flaw);
        if (found->error <= allowed) break;
        tolerance = p->answer.estimate.error * fmax(allowed / found->error / 2, DEEPEST_FALL);
        SBIP_TRY(integrate(p, tolerance, found, err));
    }
    found->error += p->flaw;
    return SBIP_OK;
}

static sbip_status measure_at(sbip_studio *studio, double scale, finding *found, sbip_error *err) {
    posterior p = {0};
    sbip_status status = open_posterior(&p, studio, scale, err);
    if (status == SBIP_OK) status = sbip_family_explain(&p.family, measure(&p, found, err), err);
    if (status == SBIP_OK && !(found->error <= allowed_error(found)))
        sbip_fail(
            &studio->shortfall, SBIP_NOT_CONVERGED,
            "at the scale %g, the distance %.3g has an error of %.2g. A larger method.max_solves may help",
            scale, found->hellinger, found->error);
    sbip_survey_free(&p.survey);
    sbip_family_close(&p.family);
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
