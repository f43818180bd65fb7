/* Recognises formulas that are analytic over a box of parameters. A model that is made of such has no kink
 * to search for. */
#ifndef SBIP_PROBLEMS_ANALYTIC_H
#define SBIP_PROBLEMS_ANALYTIC_H

#include "problems/parameters.h"

/* The variables that a formula has to be analytic in. Any other is held fixed, as a mesh's nodes are. */
typedef struct {
    const sbip_parameters *box;
    size_t states;
    const char *const *state_names;
    const char *time; /* its name, or NULL */
} sbip_unknowns;

/* A formula names none of those; or it is analytic in them, and free of the states, affine in them, or
 * neither. */
typedef enum {
    SBIP_CONSTANT,
    SBIP_STATELESS,
    SBIP_AFFINE_IN_STATES,
    SBIP_ANALYTIC,
    SBIP_MAYBE_ROUGH
} sbip_smoothness;

/* The last of those kinds that one of the valid formulas is of. It goes by their text alone, so it may miss
 * an earlier kind. */
sbip_smoothness sbip_smoothness_of(const sbip_unknowns *unknowns, size_t count, const char *const *formulas);

#endif
