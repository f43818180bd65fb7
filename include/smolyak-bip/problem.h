/* A Bayesian inverse problem, and what can be computed from it. NaN stands for a value that is not known. */
#ifndef SMOLYAK_BIP_PROBLEM_H
#define SMOLYAK_BIP_PROBLEM_H

#include <signal.h>
#include <smolyak-bip/model.h>
#include <smolyak-bip/settings.h>

/* Past this many parameters, a result has no covariance matrix. */
#define SBIP_MAX_COVARIANCE 1024
/* The posterior mass of each parameter within its credible band. */
#define SBIP_BAND_MASS 0.95

typedef struct sbip_problem sbip_problem;

/* Builds the prior, the model, the likelihood and the method's settings. With a NULL `model`, the settings
 * name a built-in one. Otherwise they have no `model` key, and the caller keeps the model's state alive.
 * The problem keeps no pointer into the settings. */
SBIP_API sbip_status sbip_problem_new(const sbip_settings *settings, const sbip_model *model,
                                      sbip_problem **problem, sbip_error *err);
SBIP_API void sbip_problem_free(sbip_problem *problem);

/* The methods, from index 0; NULL past the last. */
SBIP_API const sbip_entry *sbip_method_entry(size_t index);

/* ---- The posterior ---- */

typedef struct {
    const char *stage; /* what is being done, in a few words */
    size_t solves, evaluations;
    double error, tolerance; /* the best error so far, on the tolerance's scale; NaN before the first */
} sbip_progress;

/* How a run is carried out. None of it changes a finished result. All zero is the default. */
typedef struct {
    size_t threads;                    /* 0: one for each core */
    const volatile sig_atomic_t *stop; /* once non-zero, the run ends with the best result so far */
    void (*progress)(void *user, const sbip_progress *progress); /* called on the caller's thread */
    void *user;
} sbip_control;

typedef enum { SBIP_CONVERGED, SBIP_UNCONVERGED, SBIP_FIXED } sbip_outcome;

/* Posterior moments of `count` quantities, in their own units. */
typedef struct {
    size_t count;
    const char *const *names; /* NULL for numbered ones: y1, y2, ... or q1, q2, ... */
    double *mean, *std;
    double *error, *std_error; /* estimated absolute errors of the mean and of std */
} sbip_summary;

/* What a sampling method says of its draws. With no samples, it is of another method. */
typedef struct {
    size_t samples;
    double min_ess; /* effective samples: of the weights, or the least over a chain's quantities */
    double acceptance_rate, max_rhat; /* of Markov chains */
    double coverage;                  /* the result's errors are this many standard errors */
} sbip_diagnostics;

/* Names point into the problem, so free the result first. */
typedef struct {
    sbip_outcome outcome;
    bool is_approximation; /* the method gives a normal distribution in place of the posterior, and no errors
                            */
    const char *method;    /* as the problem names it */
    char route[256];       /* how the method got there */
    char advice[1024];     /* when not converged: why, and what would help */
    double tolerance;
    double error; /* the largest of the errors that the tolerance bounds, on its scale */

    bool has_data;
    double log_evidence, log_evidence_error, log_marginal_likelihood;
    sbip_summary parameters, qoi;
    bool qoi_is_field;
    double *covariance; /* parameters x parameters, or NULL */
    double *map;        /* parameters, or NULL */
    double *prior_std;  /* parameters */
    double *band;       /* under a Besov prior, 2 x parameters: the lower ends, then the upper; or NULL */

    sbip_posedness posedness;
    /* The least chi^2 = |data - G|^2_Gamma that was found, over all rows of data; the number of values in
     * the data; and the chance that noise alone gives a larger chi^2 with that many degrees of freedom. */
    double misfit, misfit_expected, misfit_probability;

    sbip_diagnostics diagnostics;
    size_t solves, reused, evaluations;
} sbip_result;

/* With SBIP_OK or SBIP_NOT_CONVERGED the caller owns *result; otherwise it is NULL. `control` may be NULL. */
SBIP_API sbip_status sbip_run(const sbip_problem *problem, const sbip_control *control, sbip_result **result,
                              sbip_error *err);
SBIP_API void sbip_result_free(sbip_result *result);

/* ---- One solve ---- */

typedef struct {
    size_t parameters, observations, qois;
    const char *const *parameter_names, *const *qoi_names; /* as in sbip_summary */
    double *y, *g, *qoi;
    double potential; /* 0 without data */
} sbip_solution;

/* Solves at y (count values), or at the prior's centre when y is NULL. */
SBIP_API sbip_status sbip_forward(const sbip_problem *problem, size_t count, const double *y,
                                  sbip_solution **solution, sbip_error *err);
SBIP_API void sbip_solution_free(sbip_solution *solution);

/* ---- Well-posedness and truncation ---- */

typedef struct {
    sbip_posedness posedness;
    size_t terms; /* J */
    sbip_truncation truncation;
    double *hellinger; /* J: bounds on the distance between the posteriors with J' and J terms */
} sbip_checks;

/* An ill-posed problem gives SBIP_BAD_INPUT and the checks too; after any other failure *checks is NULL. */
SBIP_API sbip_status sbip_check(const sbip_problem *problem, sbip_checks **checks, sbip_error *err);
SBIP_API void sbip_checks_free(sbip_checks *checks);

#endif
