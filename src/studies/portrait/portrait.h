/* The pictures of a run. Each part adds its tables and figures, or nothing if the run did not leave what it
 * needs. */
#ifndef SBIP_STUDIES_PORTRAIT_H
#define SBIP_STUDIES_PORTRAIT_H

#include "document/document.h"
#include "inference/run.h"
#include "inference/target/sketch.h"

typedef struct {
    sbip_inquiry inquiry;
    sbip_sketch sketch;
    const sbip_result *result;
    sbip_document *document;
    double *x;        /* the sketch's points, mixed as sbip_prior says */
    double *weight;   /* of the sketch's points; they add up to 1 */
    double effective; /* their effective number */
} sbip_portrait;

typedef sbip_status sbip_portrait_part(sbip_portrait *portrait, sbip_error *err);

/* The weighted points, the marginals and the pairs. It sets the weights, so it goes first. */
sbip_portrait_part sbip_portray_densities;
/* The fit to the data, and the fields. */
sbip_portrait_part sbip_portray_predictions;
/* Polynomial-chaos coefficients, Sobol indices, and what the grid refined. */
sbip_portrait_part sbip_portray_chaos;
/* All that is shown under a Besov prior: the signal, and its fit to the data. */
sbip_portrait_part sbip_portray_signal;

/* Solves that the pictures may make: those that take about `seconds`, but from `least` to `most`, within the
 * budget. */
size_t sbip_portrait_solves(const sbip_portrait *portrait, double seconds, size_t least, size_t most);

#endif
