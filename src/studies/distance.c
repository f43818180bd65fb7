/* The Hellinger distance obeys 1 - d^2 = Z_midway / sqrt(Z_A Z_B). That holds however far apart A and B are,
 * but loses a small d in the evidences' errors. For a close pair it is the mean of the root of the density
 * ratio over its root mean square, both under A, which keeps d's relative accuracy. The evidences then serve
 * as a check: they see a part of B that lies where A has no points. */
#include "studies/distance.h"

#include <gsl/gsl_statistics_double.h>

#include "inference/stand_in/posterior_audit.h"
#include "studies/focus.h"
#include "studies/normal_distance.h"
#include "studies/pair.h"
#include "studies/testimony.h"

#define RELATIVE_ERROR 0.01
#define LEAST_ERROR 1e-7
/* The tolerance of a first look at the evidences. */
#define GLANCE 5e-3
#define KL_TOLERANCE 2e-3
#define LOOSEST_TOLERANCE 0.02
/* d^2 up to which a pair is close. */
#define CLOSE 0.1
#define FIRST_ACCURACY 1e-2

enum { PILOT = 8192, MOST_ROUNDS = 8 };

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
    double *pilot, *volumes; /* the pilot's points are of the first posterior */
    double offset[SBIP_MAX_LIST + 1], spread[SBIP_MAX_LIST + 1]; /* of Phi_0 - Phi_k there */
    double evidence_flaw;                                        /* of the first posterior */
    bool is_rounded[SBIP_MAX_LIST + 1];                          /* rounding errors rule its flaw */
    bool is_settled[SBIP_MAX_LIST + 1];                          /* no better interpolant is needed for it */
    double excess;                                               /* the worst flaw, over its share */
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

static sbip_status integrate(integral *one, double tolerance, sbip_error *err) {
    return sbip_integrate_pair(&one->survey, tolerance, &one->estimate, err);
}

static sbip_status draw(integral *one, size_t count, double *u, double *volumes, sbip_error *err) {
    SBIP_TRY(sbip_survey_fit(&one->survey, err));
    return sbip_draw_posterior_points(&one->survey, 1, count, u, volumes, err);
}

/* ---- Audits ---- */

/* An error e in the difference of the potentials moves d by sd(e) / sqrt(8), and one that both share moves it
 * in proportion. Since d is a metric, it also moves by no more than the two posteriors do, which says more of
 * a distant pair. `a` and `b` are from the witnesses of either posterior. */
static double flaw_in_distance(double d, const sbip_testimony *a, const sbip_testimony *b) {
    const double together =
        fmax(a->gap.spread / sqrt(8) + d * a->first.size, b->gap.spread / sqrt(8) + d * b->first.size);
    return fmin(together, (a->first.spread + b->other.spread) / sqrt(8));
}

static double flaw_in_evidence(double d, const sbip_testimony *a, const sbip_testimony *b) {
    const double together =
        fmax(a->gap.size + sqrt(8) * d * a->first.size, b->gap.size + sqrt(8) * d * b->first.size);
    return fmin(together, a->first.size + b->other.size);
}

static double allowed_error(double d) { return fmax(RELATIVE_ERROR * d, LEAST_ERROR); }

/* The flaw over its share, but for a part that only the models' rounding causes. */
static double weigh_flaw(comparing *c, size_t k, double d, sbip_testimony a, sbip_testimony b) {
    sbip_member *member = &c->family.members[k];
    const double share = SBIP_FLAW_SHARE * allowed_error(d), gap = fmax(a.gap.spread, b.gap.spread);
    member->is_sharp = gap / sqrt(8) <= share / 2;
    c->is_rounded[k] = !member->is_sharp && gap <= member->rounding;
    member->is_sharp |= c->is_rounded[k];
    if (c->is_rounded[k]) a.gap.spread = b.gap.spread = 0;
    return flaw_in_distance(d, &a, &b) / share;
}

static sbip_status audit(comparing *c, size_t k, sbip_distance *found, sbip_error *err) {
    sbip_testimony a, b;
    SBIP_TRY(sbip_hear_witnesses(&c->family, k, &c->first.survey, &a, err));
    SBIP_TRY(sbip_hear_witnesses(&c->family, k, &c->other.survey, &b, err));
    const double d = found->hellinger, excess = weigh_flaw(c, k, d, a, b);
    found->error += flaw_in_distance(d, &a, &b);
    found->log_evidence_error += flaw_in_evidence(d, &a, &b);
    c->is_settled[k] = excess <= 1 || found->error <= allowed_error(d);
    c->family.members[k].is_sharp |= c->is_settled[k];
    if (!c->is_settled[k]) c->excess = fmax(c->excess, excess);
    return SBIP_OK;
}

/* ---- Distances ---- */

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

/* For the density ratio, whose deviation gives d, and has up to three times this error. Without an
 * interpolant, it gets most of that one's share too. */
static double ratio_tolerance(const comparing *c, double d) {
    if (c->comparison->wants_kl) return KL_TOLERANCE;
    const double share = c->family.is_interpolated ? 1 - SBIP_FLAW_SHARE : 1 - SBIP_FLAW_SHARE / 3;
    return fmin(share * allowed_error(d) / d / 3, LOOSEST_TOLERANCE);
}

/* `found` comes with a rough distance. */
static sbip_status measure_by_ratio(comparing *c, size_t k, double offset, sbip_distance *found,
                                    sbip_error *err) {
    SBIP_TRY(begin(c, &c->ratio, c->comparison->wants_kl ? SBIP_ENTROPY : SBIP_RATIO, 0, k, offset, err));
    SBIP_TRY(integrate(&c->ratio, ratio_tolerance(c, found->hellinger), err));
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
    SBIP_TRY(integrate(&c->ratio, KL_TOLERANCE, err));
    found->kl = -c->ratio.estimate.mean[c->ratio.estimate.dimension];
    return SBIP_OK;
}

static sbip_status measure(comparing *c, size_t k, sbip_distance *found, sbip_error *err) {
    const double offset = c->offset[k];
    *found = (sbip_distance){.spread = c->spread[k], .kl = NAN};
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

/* Surveys the first posterior. Its witnesses foretell the flaws, before any integral is spent in vain. */
static sbip_status preview(comparing *c, sbip_error *err) {
    sbip_member *members = c->family.members;
    const double evidence_tolerance = c->comparison->evidence_tolerance;
    SBIP_TRY(begin(c, &c->first, SBIP_ALONE, 0, 0, 0, err));
    SBIP_TRY(draw(&c->first, PILOT, c->pilot, c->volumes, err));
    c->excess = c->evidence_flaw = 0;
    for (size_t k = 1; k < c->family.count; k++) {
        if (c->is_settled[k]) continue;
        double gaps[PILOT];
        SBIP_TRY(sbip_find_gaps(members->target, members[k].target, PILOT, c->pilot, gaps, NULL, err));
        c->offset[k] = gsl_stats_wmean(c->volumes, 1, gaps, 1, PILOT);
        c->spread[k] = gsl_stats_wsd_with_fixed_mean(c->volumes, 1, gaps, 1, PILOT, c->offset[k]);
        sbip_testimony heard;
        SBIP_TRY(sbip_hear_witnesses(&c->family, k, &c->first.survey, &heard, err));
        heard.other = heard.first; /* the other posterior is taken to be as well served */
        c->excess = fmax(c->excess, weigh_flaw(c, k, fmin(c->spread[k] / sqrt(8), 1), heard, heard));
        c->evidence_flaw = heard.first.size;
    }
    if (evidence_tolerance > 0) c->excess = fmax(c->excess, c->evidence_flaw / evidence_tolerance);
    return SBIP_OK;
}

static sbip_status measure_all(comparing *c, sbip_error *err) {
    sbip_comparison *comparison = c->comparison;
    if (comparison->point_count)
        SBIP_TRY(draw(&c->first, comparison->point_count, comparison->points, comparison->volumes, err));
    SBIP_TRY(integrate(&c->first,
                       comparison->evidence_tolerance > 0 ? comparison->evidence_tolerance : GLANCE, err));
    comparison->log_evidence =
        c->first.estimate.log_evidence - c->family.members->exact.problem->likelihood.scatter;
    comparison->log_evidence_error = c->first.estimate.log_evidence_error + c->evidence_flaw;
    c->excess = 0;
    for (size_t k = 1; k < c->family.count; k++) {
        if (c->is_settled[k]) continue;
        SBIP_TRY(measure(c, k, &comparison->distance[k - 1], err));
        SBIP_TRY(audit(c, k, &comparison->distance[k - 1], err));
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
    if (sbip_family_is_normal(&c->family) && !c->comparison->wants_kl)
        return sbip_compare_normals(&c->family, c->comparison, err);
    const size_t d = c->family.members->exact.target.dimension;
    SBIP_TAKE(&c->arena, c->pilot, PILOT * d);
    SBIP_TAKE(&c->arena, c->volumes, PILOT);
    SBIP_TRY(sbip_arena_check(&c->arena, "the study", err));
    SBIP_TRY(sbip_family_focus(&c->family, FIRST_ACCURACY, err));
    bool gained = true;
    double before = INFINITY;
    for (size_t round = 1;; round++) {
        SBIP_TRY(preview(c, err));
        const bool is_last = round == MOST_ROUNDS,
                   measures = c->excess <= 1 || is_last || !gained || sbip_family_room(&c->family) == 0;
        if (measures) SBIP_TRY(measure_round(c, err));
        if (c->excess <= 1 || is_last) return SBIP_OK;
        if (gained && sbip_family_room(&c->family) > 0)
            SBIP_TRY(sbip_family_mend(&c->family, c->excess, measures ? INFINITY : before, &gained, err));
        else if (!sbip_family_give_way(&c->family))
            return SBIP_OK;
        before = c->excess;
    }
}

static void judge(const comparing *c) {
    for (size_t k = 1; k < c->family.count; k++) {
        const sbip_distance *found = &c->comparison->distance[k - 1];
        if (found->error <= allowed_error(found->hellinger)) continue;
        sbip_fail(
            &c->family.studio->shortfall, SBIP_NOT_CONVERGED,
            "a distance of %.3g has an error of %.2g, which is over 1%%. %s", found->hellinger, found->error,
            c->is_rounded[k] ? "Rounding inside the models hides so small a difference: compare coarser ones"
                             : "More noise or a larger method.max_solves would help");
    }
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
    if (sbip_is_measured(comparison)) judge(&c);
    integral *all[] = {&c.first, &c.other, &c.midway, &c.ratio};
    for (size_t i = 0; i < SBIP_COUNT(all); i++) forget(all[i]);
    sbip_family_close(&c.family);
    sbip_arena_free(&c.arena);
    return status;
}
