/* Among many parameters, the others drown what a scout says of one. So each axis through the best mode is
 * scanned on its own: over the prior, and again over a few of the posterior's deviations. */
#ifndef SBIP_INFERENCE_DIPS_H
#define SBIP_INFERENCE_DIPS_H

#include "inference/survey/descent.h"

/* The lowest points in and beside dips. The caller sets the capacity, and gives room for as many. */
typedef struct {
    size_t capacity, count;
    double *u, *rows, *height;
    sbip_leash *leashes; /* that keep a descent in its dip */
} sbip_dips;

/* Does nothing if the target cannot spare the points. */
sbip_status sbip_find_dips(sbip_target *target, const double *mode, const double *row, sbip_dips *dips,
                           sbip_error *err);

#endif
