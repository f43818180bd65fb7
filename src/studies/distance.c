/* The Hellinger distance obeys 1 - d^2 = Z_midway / sqrt(Z_A Z_B). That holds however far apart A and B are,
 * but loses a small d in the evidences' errors. For a close pair it is the mean of the root of the density
 * ratio over its root mean square, both under A, which keeps d's relative accuracy. The evidences then serve
 * as a check: they see a part of B that lies where A has no points. */
#include "studies/distance.h"

#include <gsl/gsl_statistics_double.h>

#include "inference/routes/route.h"
#include "inference/stand_in/posterior_audit.h"
#include "studies/pair.h"

#define RELATIVE_ERROR 0.01
#define LEAST_ERROR 1e-7
/* The tolerances of a first look at the evidences, and of the density ratio. */
#define GLANCE 5e-3
#define RATIO_TOLERANCE 2e-3
/* d^2 up to which a pair is close. */
#define CLOSE 0.1
#define FIRST_ACCURACY 3e-3

enum { WITNESSES = 16, PILOT = 8192, MOST_ROUNDS = 4 };

typedef struct {
    sbip_pair_target pair;
    sbip_survey survey;
    sbip_estimate estimate;
} integral;

typedef struct {
    sbip_family family;
    sbip_comparison *comparison;
    sbip_arena arena;
    integral first, other, midway, ratio;
    double *pilot, *volumes, *rows[2], *witnesses; /* the pilot's points are of the first posterior */
    double worst_flaw; /* the interpolant's share of an error, over the error that is allowed */
} comparing;

static void forget(integral *one) {
    sbip_survey_free(&one->survey);
    one->survey = (sbip_survey){0};
}

static sbip_status begin(const comparing *c, integral *one, sbip_pairing pairing, size_t a, size_t b,
                         double offset, sbip_error *err) {
    sbip_target *target = &one->pair.target;
    forget(one);
    sbip_pair_init(&one->pair, pairing, c->family.members[a].target, c->family.members[b].target, offset);
    target->allowance = sbip_family_allowance(&c->family, target);
    SBIP_TRY(sbip_survey_init(&one->survey, target, err));
    return sbip_estimate_init(&one->estimate, target, &one->survey.arena, err);
}

/* An integral that falls short of its tolerance shows that in its errors. */
static sbip_status integrate(integral *one, double tolerance, sbip_error *err) {
    if (one->estimate.error <= tolerance) return SBIP_OK;
    const sbip_status status = sbip_race(&one->survey, NULL, tolerance, &one->estimate, err);
    return status == SBIP_NOT_CONVERGED ? sbip_evaluator_poll(&one->pair.target.job->evaluator, err) : status;
}

static sbip_status draw(integral *one, size_t count, double *u, double *volumes, sbip_error *err) {
    SBIP_TRY(sbip_survey_fit(&one->survey, err));
    return sbip_draw_posterior_points(&one->survey, 1, count, u, volumes, err);
}

/* Adds sign * (Phi_0 - Phi_k) at some points, by the models themselves or by what stands for them. */
static sbip_status add_gaps(const comparing *c, size_t k, bool is_exact, size_t count, const double *u,
                            double sign, double *gaps, double *potentials, sbip_error *err) {
    sbip_member *members[] = {c->family.members, c->family.members + k};
    for (size_t first = 0; first < count; first += WITNESSES) {
        size_t width[2];
        for (size_t side = 0; side < 2; side++) {
            const sbip_target *target = is_exact ? &members[side]->exact.target : members[side]->target;
            width[side] = sbip_target_width(target);
            SBIP_TRY(
                target->evaluate(target->user, WITNESSES, u + first * target->dimension, c->rows[side], err));
        }
        for (size_t i = 0; i < WITNESSES; i++) {
            const double *row = c->rows[0] + i * width[0];
            gaps[first + i] +=
                sign * sbip_potential_gap(c->first.pair.target.residuals, row, c->rows[1] + i * width[1]);
            if (potentials) potentials[first + i] += sign * sbip_potential(&c->first.pair.target, row);
        }
    }
    return SBIP_OK;
}

static double root_mean_square(const double *values) {
    return hypot(gsl_stats_mean(values, 1, WITNESSES), gsl_stats_sd(values, 1, WITNESSES));
}

/* An error e in the difference of the potentials moves d by sd(e) / sqrt(8), and one that both share moves it
 * in proportion. Twice what the witnesses of either posterior show is counted. */
static sbip_status audit(comparing *c, size_t k, sbip_distance *found, sbip_error *err) {
    double flaw = 0, evidence_flaw = 0, volumes[WITNESSES];
    for (size_t side = 0; side < 2; side++) {
        double gaps[WITNESSES] = {0}, potentials[WITNESSES] = {0};
        SBIP_TRY(draw(side ? &c->other : &c->first, WITNESSES, c->witnesses, volumes, err));
        SBIP_TRY(add_gaps(c, k, true, WITNESSES, c->witnesses, 1, gaps, potentials, err));
        SBIP_TRY(add_gaps(c, k, false, WITNESSES, c->witnesses, -1, gaps, potentials, err));
        const double shared = root_mean_square(potentials);
        flaw = fmax(flaw, 2 * (gsl_stats_sd(gaps, 1, WITNESSES) / sqrt(8) + found->hellinger * shared));
        evidence_flaw =
            fmax(evidence_flaw, 2 * (root_mean_square(gaps) + sqrt(8) * found->hellinger * shared));
        if (side == 0 && k == 1) c->comparison->log_evidence_error += 2 * shared;
    }
    found->error += flaw;
    found->log_evidence_error += evidence_flaw;
    c->worst_flaw = fmax(c->worst_flaw, flaw / fmax(RELATIVE_ERROR * found->hellinger, LEAST_ERROR));
    return SBIP_OK;
}

static sbip_status measure_by_evidences(comparing *c, double tolerance, sbip_distance *found,
                                        sbip_error *err) {
    integral *all[] = {&c->first, &c->other, &c->midway};
    for (size_t i = 0; i < SBIP_COUNT(all); i++) SBIP_TRY(integrate(all[i], tolerance, err));
    const sbip_estimate *a = &c->first.estimate, *b = &c->other.estimate, *midway = &c->midway.estimate;
    const double log_overlap = fmin(midway->log_evidence - (a->log_evidence + b->log_evidence) / 2, 0);
    found->log_evidence = b->log_evidence - a->log_evidence;
    found->log_evidence_error = a->log_evidence_error + b->log_evidence_error;
    found->hellinger = sqrt(-expm1(log_overlap));
    const double slack = midway->log_evidence_error + found->log_evidence_error / 2;
    found->error = fmin(sbip_std_error(found->hellinger, exp(log_overlap) * expm1(slack)), 1);
    return SBIP_OK;
}

static sbip_status measure_by_ratio(comparing *c, size_t k, double offset, sbip_distance *found,
                                    sbip_error *err) {
    SBIP_TRY(begin(c, &c->ratio, c->comparison->wants_kl ? SBIP_ENTROPY : SBIP_RATIO, 0, k, offset, err));
    SBIP_TRY(integrate(&c->ratio, RATIO_TOLERANCE, err));
    const sbip_estimate *e = &c->ratio.estimate;
    const size_t q = e->dimension;
    const double mean = e->mean[q], t = e->std[q] / (1 + mean),
                 excess = mean * (2 + mean) + e->std[q] * e->std[q];
    found->hellinger = sbip_close_distance(e, 1 + mean, &found->error);
    found->log_evidence = offset + log1p(excess);
    found->log_evidence_error = 2 * (e->mean_error[q] + t * e->std_error[q]) / (1 + mean);
    if (c->comparison->wants_kl) found->kl = (e->mean[q + 1] + excess) / (1 + excess) - log1p(excess);
    return SBIP_OK;
}

/* KL(B | A) = E_B[Phi_A - Phi_B] - log(Z_B / Z_A). */
static sbip_status measure_far_kl(comparing *c, size_t k, sbip_distance *found, sbip_error *err) {
    SBIP_TRY(begin(c, &c->ratio, SBIP_GAP, k, 0, -found->log_evidence, err));
    SBIP_TRY(integrate(&c->ratio, RATIO_TOLERANCE, err));
    found->kl = -c->ratio.estimate.mean[c->ratio.estimate.dimension];
    return SBIP_OK;
}

static sbip_status measure(comparing *c, size_t k, sbip_distance *found, sbip_error *err) {
    double gaps[PILOT] = {0};
    SBIP_TRY(add_gaps(c, k, false, PILOT, c->pilot, 1, gaps, NULL, err));
    const double offset = gsl_stats_wmean(c->volumes, 1, gaps, 1, PILOT);
    *found = (sbip_distance){.spread = gsl_stats_wsd_with_fixed_mean(c->volumes, 1, gaps, 1, PILOT, offset),
                             .kl = NAN};
    SBIP_TRY(begin(c, &c->other, SBIP_ALONE, k, k, 0, err));
    SBIP_TRY(begin(c, &c->midway, SBIP_MIDWAY, 0, k, 0, err));
    SBIP_TRY(measure_by_evidences(c, GLANCE, found, err));
    const double square = found->hellinger * found->hellinger;
    if (square < CLOSE) {
        /* A difference at the level of rounding is too rough to integrate, and too small to matter. */
        const double rough = found->spread / sqrt(8);
        sbip_distance close = {rough, rough, found->spread, offset, found->spread, 4 * rough * rough};
        if (rough > LEAST_ERROR / 8) SBIP_TRY(measure_by_ratio(c, k, offset, &close, err));
        if (fabs(close.hellinger - found->hellinger) <= 2 * (close.error + found->error) &&
            close.error < found->error) {
            *found = close;
            return SBIP_OK;
        }
    }
    const double tolerance = RELATIVE_ERROR * 0.55 * square / fmax(1 - square, square);
    SBIP_TRY(measure_by_evidences(c, fmax(tolerance, 1e-5), found, err));
    return c->comparison->wants_kl ? measure_far_kl(c, k, found, err) : SBIP_OK;
}

static sbip_status measure_all(comparing *c, sbip_error *err) {
    sbip_comparison *comparison = c->comparison;
    SBIP_TRY(begin(c, &c->first, SBIP_ALONE, 0, 0, 0, err));
    SBIP_TRY(draw(&c->first, PILOT, c->pilot, c->volumes, err));
    if (comparison->point_count)
        SBIP_TRY(draw(&c->first, comparison->point_count, comparison->points, comparison->volumes, err));
    SBIP_TRY(integrate(&c->first,
                       comparison->evidence_tolerance > 0 ? comparison->evidence_tolerance : GLANCE, err));
    comparison->log_evidence =
        c->first.estimate.log_evidence - c->family.members->exact.problem->likelihood.scatter;
    comparison->log_evidence_error = c->first.estimate.log_evidence_error;
    c->worst_flaw = 0;
    for (size_t k = 1; k < c->family.count; k++) {
        SBIP_TRY(measure(c, k, &comparison->distance[k - 1], err));
        if (c->family.is_interpolated) SBIP_TRY(audit(c, k, &comparison->distance[k - 1], err));
    }
    return SBIP_OK;
}

/* A round that breaks off leaves what the one before has found. */
static sbip_status measure_round(comparing *c, sbip_error *err) {
    const sbip_comparison earlier = *c->comparison;
    const sbip_status status = measure_all(c, err);
    if (status != SBIP_OK) *c->comparison = earlier;
    return status;
}

static sbip_status compare(comparing *c, sbip_error *err) {
    const size_t d = c->family.members->exact.target.dimension;
    size_t width = 0;
    for (size_t k = 0; k < c->family.count; k++)
        width = sbip_max(width, sbip_target_width(&c->family.members[k].exact.target));
    SBIP_TAKE(&c->arena, c->pilot, PILOT * d);
    SBIP_TAKE(&c->arena, c->volumes, PILOT);
    SBIP_TAKE(&c->arena, c->witnesses, WITNESSES * d);
    for (size_t side = 0; side < 2; side++) SBIP_TAKE(&c->arena, c->rows[side], WITNESSES * width);
    SBIP_TRY(sbip_arena_check(&c->arena, "the study", err));
    /* The integrals take up to 0.6 of the error that is allowed, and the interpolant has the rest. */
    for (size_t round = 0; round == 0 || (round < MOST_ROUNDS && c->worst_flaw > 0.4); round++) {
        bool grew;
        const double accuracy =
            round ? sbip_family_error(&c->family) * fmax(0.2 / c->worst_flaw, 0.01) : FIRST_ACCURACY;
        SBIP_TRY(sbip_family_refine(&c->family, accuracy, &grew, err));
        if (round && !grew) break;
        SBIP_TRY(measure_round(c, err));
    }
    return SBIP_OK;
}

static void judge(sbip_studio *studio, size_t count, const sbip_distance *distances) {
    for (const sbip_distance *found = distances; found < distances + count; found++)
        if (!(found->error <= fmax(RELATIVE_ERROR * found->hellinger, LEAST_ERROR)))
            sbip_fail(&studio->shortfall, SBIP_NOT_CONVERGED,
                      "a distance of %.3g has an error of %.2g, which is over 1%%. More noise or a larger "
                      "method.max_solves would help",
                      found->hellinger, found->error);
}

sbip_status sbip_compare_posteriors(sbip_studio *studio, size_t count, const sbip_variant *variants,
                                    sbip_comparison *comparison, sbip_error *err) {
    comparing c = {.comparison = comparison};
    comparison->log_evidence = comparison->log_evidence_error = NAN;
    for (size_t k = 0; k + 1 < count; k++)
        comparison->distance[k] = (sbip_distance){NAN, NAN, NAN, NAN, NAN, NAN};
    sbip_status status = sbip_family_open(&c.family, studio, count, variants, false, err);
    if (status == SBIP_OK) status = compare(&c, err);
    status = sbip_bear_shortfall(studio, sbip_family_explain(&c.family, status, err), err);
    if (sbip_is_measured(comparison)) judge(studio, count - 1, comparison->distance);
    integral *all[] = {&c.first, &c.other, &c.midway, &c.ratio};
    for (size_t i = 0; i < SBIP_COUNT(all); i++) forget(all[i]);
    sbip_family_close(&c.family);
    sbip_arena_free(&c.arena);
    return status;
}
