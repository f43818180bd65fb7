/* An interpolant of the model while it is being fitted, and the steps that each phase of that takes. */
#ifndef SBIP_INFERENCE_FITTING_H
#define SBIP_INFERENCE_FITTING_H

#include "inference/stand_in/posterior_audit.h"
#include "inference/stand_in/scouts.h"
#include "inference/stand_in/surrogate.h"
#include "inference/target/answer.h"

/* The interpolant's share of the tolerance. */
#define SBIP_FLAW_SHARE 0.6
/* The share that mass which only the scouts find may take. */
#define SBIP_MISSED_SHARE 0.25
/* The most of the tolerance that the interpolant may take, when it can get no better. */
#define SBIP_LAST_RESORT_SHARE 0.9
/* The share of the budget that goes into searching a model that may be rough. */
#define SBIP_ROUGH_SHARE 0.1

enum { SBIP_COVER_POINTS = 24, SBIP_LEAST_WITNESSES = 48 };

typedef struct {
    sbip_arena arena;
    sbip_target *model;
    sbip_surrogate surrogate;
    sbip_survey survey;
    sbip_survey model_survey; /* if the surrogate is local */
    sbip_audit audit;         /* in the last stage's memory */
    size_t batches;
    size_t limit;    /* on model->spent, which leaves room for the MAP point */
    size_t patience; /* the nodes at which a stage gives up, if it is only finding the posterior */
    sbip_estimate flaw, lifted;
    double *mean, *std; /* of the marginals */
    double mismatch;    /* the audit's root mean square */
    double checkpoint_nodes, checkpoint_error;
    bool stalled, may_be_rough, is_finding, lost_patience;
    bool has_feature; /* the scouts have found a kink, a plateau or a mode beside a well fitted posterior */
    bool is_final;    /* no other polynomial would do better */
} sbip_fitting;

static inline size_t sbip_fitting_room(const sbip_fitting *f) {
    return f->limit - sbip_min(f->model->spent, f->limit);
}
static inline sbip_smolyak *sbip_fitting_sum(sbip_fitting *f) {
    return &sbip_surrogate_last(&f->surrogate)->sum;
}

/* A few points show how an analytic model differs from its interpolant nearly everywhere. Any other may have
 * a kink or a well on a small part of the box, which takes a share of the budget to find. */
size_t sbip_fitting_search(const sbip_fitting *f, double share);
/* Adds points of the surveyed posterior to the audit, or of the prior before there is a survey. */
sbip_status sbip_fitting_witness(sbip_fitting *f, size_t count, sbip_error *err);
/* Sets the mismatch. */
sbip_status sbip_fitting_compare(sbip_fitting *f, sbip_error *err);
/* Each time the nodes have quadrupled, projects how many the aim would take. */
void sbip_fitting_watch(sbip_fitting *f, double error, double aim);
/* One round of refinement, toward an error that is `fall` times the present one. */
sbip_status sbip_fitting_improve(sbip_fitting *f, double fall, sbip_error *err);
/* Surveys the surrogate as it is now, and offers the pilot's statistics in case the run is cut short. */
sbip_status sbip_fitting_survey(sbip_fitting *f, double temperature, sbip_answer *answer, sbip_error *err);

/* Sets the flaw's errors from the audit. */
sbip_status sbip_fitting_measure_flaw(sbip_fitting *f, sbip_error *err);
/* Looks for mass that the surveyed surrogate lacks: over the prior, and along the axes. */
sbip_status sbip_fitting_scout(sbip_fitting *f, sbip_scouting *found, sbip_error *err);

/* The two phases. The first ends with an untempered survey. The second leaves one of the final surrogate, and
 * its flaw. */
sbip_status sbip_zoom(sbip_fitting *f, sbip_answer *answer, sbip_error *err);
sbip_status sbip_sharpen(sbip_fitting *f, sbip_answer *answer, sbip_error *err);

/* A local surrogate has one phase in their place, if the budget and the dimension allow it. */
bool sbip_can_fit_locally(const sbip_target *model);
sbip_status sbip_fit_locally(sbip_fitting *f, sbip_answer *answer, sbip_error *err);

#endif
