/* No descent ends in a long tail, or where a QoI's square outgrows the posterior's fall. These get charts
 * that only guard them: each has a small share of the points, and no grid goes through it. */
#ifndef SBIP_INFERENCE_GUARDS_H
#define SBIP_INFERENCE_GUARDS_H

#include "inference/survey/survey.h"

/* Lists the survey's guards. `chief` is the component with the most mass. */
sbip_status sbip_find_guards(sbip_survey *survey, const sbip_mixture_component *chief, sbip_error *err);

#endif
