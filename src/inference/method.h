/* The methods. A new one is a file that defines an sbip_method, a row in methods.c, and a name in
 * problem/methods.c. */
#ifndef SBIP_INFERENCE_METHOD_H
#define SBIP_INFERENCE_METHOD_H

#include "inference/target/answer.h"

typedef struct {
    sbip_method_function *run;
    bool samples;        /* it takes a number of samples, and no grid */
    bool approximates;   /* it has no grid, no samples, and no errors */
    bool lacks_evidence; /* its log Z means nothing */
} sbip_method;

extern const sbip_method sbip_auto_method, sbip_smolyak_method, sbip_mc_method, sbip_qmc_method,
    sbip_mcmc_method, sbip_laplace_method, sbip_linearised_method, sbip_rto_method, sbip_gibbs_method;

const sbip_method *sbip_method_at(size_t index);

/* A linear model under a normal prior has a normal posterior. */
bool sbip_has_closed_form(const sbip_full_model *full);
sbip_method_function sbip_run_closed_form;

/* The default under a Besov prior, and the refusal of settings that do not apply to one. */
sbip_method_function sbip_run_besov;
sbip_status sbip_check_besov_request(const sbip_method_settings *settings, sbip_error *err);

/* The quadrature of the settings' fixed grid. */
sbip_method_function sbip_run_fixed_grid;

#endif
