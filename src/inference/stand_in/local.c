/* A model that oscillates or grows over the prior, as most ODEs do, has no interpolant there that a budget
 * buys. The model itself is then searched for modes, as a cheap one is, and a regression of rising degree
 * stands in for it around them. */
#include <gsl/gsl_statistics_double.h>

#include "inference/stand_in/fitting.h"
#include "inference/survey/walkers.h"

/* The share of the budget that the search for modes may take. */
#define SEARCH_SHARE 0.5
/* The points follow the posterior at the temperature 1 + HEAT / sqrt(dimension + 4). */
#define HEAT 6.0
/* The remoteness up to which the walkers may go, and the integral. */
#define EXPLORING_TRUST 4.0
#define FINAL_TRUST 1.7
/* Of the terms, from one fit to the next. */
#define GROWTH 1.5
#define POINTS_PER_TERM 4.0
/* An audit's flaw, over the root mean square of the density's errors at one witness. */
#define FLAW_PER_ERROR 5.0
/* If the last audit costs several fits, it waits for an error this much smaller while that falls fast. */
#define CAUTION 3.0

/* The polynomial is given up when this many fits in a row have not halved its error. */
enum { MOST_IDLE_FITS = 5 };
enum { TRIAL_POINTS = 96, LEAST_DEGREE = 3, MOST_DEGREE = 40, MOST_TERMS = 1500, MOST_VALUES = 1 << 22 };

static bool can_fit(const sbip_target *model, size_t degree) {
    const double terms = sbip_regression_terms(model->dimension, degree);
    return degree <= MOST_DEGREE && terms <= MOST_TERMS &&
           terms * (double)sbip_target_width(model) <= MOST_VALUES;
}

bool sbip_can_fit_locally(const sbip_target *model) {
    return can_fit(model, LEAST_DEGREE) && (double)sbip_modes_cost(model, SBIP_THOROUGH_DESCENTS) <=
                                               SEARCH_SHARE * (double)sbip_target_remaining(model);
}

static sbip_status search(sbip_survey *survey, sbip_target *model, sbip_error *err) {
    SBIP_TRY(sbip_survey_init(survey, model, err));
    for (bool goes_on = true; goes_on && survey->modes.from_prior < SBIP_THOROUGH_DESCENTS;)
        SBIP_TRY(sbip_modes_canvass(&survey->modes, &goes_on, err));
    survey->is_cursory = true;
    SBIP_TRY(sbip_survey_fit(survey, err));
    SBIP_TRY(sbip_survey_leave_landmarks(survey, err));
    if (survey->modes.from_prior >= SBIP_THOROUGH_DESCENTS && !(survey->missed_weight > 0)) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "the search for modes did not come to an end");
}

static sbip_status survey_model(sbip_fitting *f, sbip_error *err) {
    const sbip_pool *pilot = &f->model_survey.pilot;
    f->model->least_spare = sbip_modes_cost(f->model, SBIP_THOROUGH_DESCENTS);
    const sbip_status status = search(&f->model_survey, f->model, err);
    f->model->least_spare = 0;
    SBIP_TRY(status);
    return sbip_regression_add(&f->surrogate.regression, pilot->count, pilot->u, pilot->rows, err);
}

/* Empties the audit, for so many new points. */
static sbip_status make_room(sbip_fitting *f, size_t count, sbip_error *err) {
    f->audit.count = 0;
    if (count + SBIP_LEAST_WITNESSES <= sbip_fitting_room(f)) return SBIP_OK;
    return sbip_fail(err, SBIP_NOT_CONVERGED, "the budget is too small for a regression on the model");
}

/* The next fit uses them too. */
static sbip_status keep_audit(sbip_fitting *f, sbip_error *err) {
    return sbip_regression_add(&f->surrogate.regression, f->audit.count, f->audit.y, f->audit.f, err);
}

/* Sets the mismatch to the root mean square of the density's relative error, and `missed` to the mass where
 * that is large, or where the polynomial will not be trusted. */
static sbip_status compare(sbip_fitting *f, double temperature, double *missed, sbip_error *err) {
    const sbip_target *model = f->model;
    const sbip_audit *audit = &f->audit;
    sbip_target *stand_in = &f->surrogate.target;
    const size_t count = audit->count, d = model->dimension, width = sbip_target_width(stand_in);
    double *rows = sbip_take(&f->surrogate.frozen, count * (width + 3 + d), sizeof *rows);
    SBIP_TRY(sbip_arena_check(&f->surrogate.frozen, "an audit", err));
    double *gap = rows + count * width, *weight = gap + count, *remoteness = weight + count,
           *z = remoteness + count;
    SBIP_TRY(sbip_target_evaluate(stand_in, count, audit->y, rows, err));
    SBIP_TRY(sbip_hull_place(&f->surrogate.regression.hull, count, audit->y, z, remoteness, err));
    for (size_t i = 0; i < count; i++) {
        const double own = sbip_height(stand_in, audit->y + i * d, rows + i * width),
                     exact = sbip_height(model, audit->y + i * d, audit->f + i * sbip_target_width(model));
        const bool is_trusted = remoteness[i] <= FINAL_TRUST;
        gap[i] = is_trusted ? fabs(own - exact) : INFINITY;
        weight[i] = own / temperature - (is_trusted ? fmin(own, exact) : exact);
    }
    const double highest = gsl_stats_max(weight, 1, count);
    double total = 0, square = 0;
    for (size_t i = 0; i < count; i++) total += weight[i] = exp(weight[i] - highest);
    *missed = 0;
    for (size_t i = 0; i < count; i++) {
        square += weight[i] / total * pow(expm1(-gap[i]), 2);
        const sbip_comparison c = {model,
                                   stand_in,
                                   &f->model_survey.rough,
                                   audit->y + i * d,
                                   audit->f + i * sbip_target_width(model),
                                   rows + i * width};
        *missed += weight[i] / total *
                   (isinf(gap[i]) ? sbip_estimate_leverage(c.rough, model, c.u, c.exact)
                                  : sbip_misjudgement(&c, true));
    }
    f->mismatch = sqrt(square);
    return SBIP_OK;
}

/* Audits the polynomial at walkers, which reach further into the tails than the posterior's own points. */
static sbip_status try_out(sbip_fitting *f, size_t count, double *missed, sbip_error *err) {
    sbip_regression *regression = &f->surrogate.regression;
    const double temperature = 1 + HEAT / sqrt((double)f->model->dimension + 4);
    SBIP_TRY(make_room(f, count, err));
    SBIP_TRY(sbip_audit_reserve(&f->audit, sbip_fitting_sum(f), count, err));
    regression->trust = EXPLORING_TRUST;
    SBIP_TRY(sbip_surrogate_freeze(&f->surrogate, 1, err));
    SBIP_TRY(sbip_walk_out(&f->surrogate.target,
                           (sbip_cloud){regression->count, regression->u, regression->emphasis},
                           (sbip_outing){count, temperature, regression->count}, f->audit.y, err));
    SBIP_TRY(sbip_audit_solve(&f->audit, sbip_fitting_sum(f), count, err));
    SBIP_TRY(compare(f, temperature, missed, err));
    regression->trust = FINAL_TRUST;
    return keep_audit(f, err);
}

/* The last audit. If that passes, updates the mass that the scouts find missing. */
static sbip_status certify(sbip_fitting *f, size_t witnesses, double *lacking, sbip_answer *answer,
                           sbip_error *err) {
    const double tolerance = f->model->job->settings->tolerance;
    SBIP_TRY(sbip_fitting_survey(f, 1, answer, err));
    SBIP_TRY(make_room(f, witnesses, err));
    SBIP_TRY(sbip_fitting_witness(f, witnesses, err));
    SBIP_TRY(keep_audit(f, err));
    SBIP_TRY(sbip_fitting_measure_flaw(f, err));
    if (!(f->flaw.error <= SBIP_FLAW_SHARE * tolerance)) return SBIP_OK;
    sbip_scouting found;
    SBIP_TRY(sbip_fitting_scout(f, &found, err));
    SBIP_TRY(sbip_scout_pilot(&f->model_survey, &f->survey, &f->flaw, &found, err));
    const bool is_falling = found.missed < *lacking / 2 || found.missed <= SBIP_MISSED_SHARE * tolerance;
    *lacking = found.missed;
    return is_falling ? SBIP_OK
                      : sbip_fail(err, SBIP_NOT_CONVERGED, "the polynomial lacks a part of the posterior");
}

/* The first degree with GROWTH times the present terms. */
static size_t next_degree(const sbip_regression *regression) {
    const size_t d = regression->model->dimension;
    const double enough = GROWTH * sbip_regression_terms(d, regression->degree);
    size_t degree = sbip_max(regression->degree, LEAST_DEGREE);
    while (sbip_regression_terms(d, degree) < enough && can_fit(regression->model, degree + 1)) degree++;
    return degree;
}

/* That, or as high a degree as the points support. */
static size_t supported_degree(const sbip_regression *regression) {
    const double most = (double)sbip_regression_informative(regression) / (POINTS_PER_TERM - 1);
    size_t degree = next_degree(regression);
    while (degree > sbip_max(regression->degree, 1) &&
           sbip_regression_terms(regression->model->dimension, degree) > most)
        degree--;
    return degree;
}

/* More than the least make the fit steadier in the tails, and are taken if they are cheap. */
static size_t points_wanted(const sbip_regression *regression) {
    const double terms = sbip_regression_terms(regression->model->dimension, next_degree(regression)),
                 lacking = POINTS_PER_TERM * terms - (double)sbip_regression_informative(regression),
                 cheap = fmin(2 * POINTS_PER_TERM * terms, (double)sbip_target_spare(regression->model));
    return (size_t)fmax(fmax(lacking, cheap), TRIAL_POINTS);
}

sbip_status sbip_fit_locally(sbip_fitting *f, sbip_answer *answer, sbip_error *err) {
    const sbip_regression *regression = &f->surrogate.regression;
    const double tolerance = f->model->job->settings->tolerance;
    SBIP_TRY(survey_model(f, err));
    SBIP_TRY(sbip_surrogate_add_stage(&f->surrogate, NULL, NULL, err));
    double record = INFINITY, lacking = INFINITY;
    for (size_t idle = 0; idle < MOST_IDLE_FITS; idle++) {
        sbip_job_report(f->model->job, "fitting a polynomial to the model", INFINITY);
        SBIP_TRY(sbip_surrogate_regress(&f->surrogate, supported_degree(regression), err));
        double missed;
        SBIP_TRY(try_out(f, points_wanted(regression), &missed, err));
        const size_t witnesses = sbip_max(sbip_fitting_search(f, SBIP_ROUGH_SHARE), TRIAL_POINTS);
        if (f->mismatch < record / 2) record = f->mismatch, idle = 0;
        const bool can_wait = idle == 0 && witnesses >= 2 * points_wanted(regression);
        const double aim = tolerance / (can_wait ? CAUTION : 1);
        if (missed <= SBIP_MISSED_SHARE * aim &&
            FLAW_PER_ERROR * f->mismatch <= SBIP_FLAW_SHARE * aim * sqrt((double)witnesses))
            SBIP_TRY(certify(f, witnesses, &lacking, answer, err));
        if (lacking <= SBIP_MISSED_SHARE * tolerance) return SBIP_OK;
    }
    return sbip_fail(err, SBIP_NOT_CONVERGED, "no polynomial follows the model around the posterior");
}
