/* What a problem asks of its method. */
#ifndef SBIP_PROBLEM_METHOD_SETTINGS_H
#define SBIP_PROBLEM_METHOD_SETTINGS_H

#include <stdint.h>

#include "input/node.h"
#include "problem/methods.h"

#define SBIP_LEAST_TOLERANCE 1e-14

typedef struct {
    size_t type; /* one of methods.h */
    double tolerance;
    size_t max_solves;
    const char *rule; /* NULL: the method's own choice */
    bool has_level;
    unsigned level;
    double *weights; /* of a fixed grid, one per parameter; NULL if it is isotropic */
    size_t samples;  /* 0: as many as the tolerance takes */
    uint64_t seed;
} sbip_method_settings;

/* If the node is absent, *tolerance stays. */
sbip_status sbip_tolerance_read(sbip_node node, double *tolerance, sbip_error *err);

/* Reads the value of `method`, which may be absent. */
sbip_status sbip_method_settings_read(sbip_node node, size_t parameters, sbip_arena *arena,
                                      sbip_method_settings *method, sbip_error *err);

/* Supplies the default budget, which depends on the model. */
void sbip_method_settings_complete(sbip_method_settings *method, bool model_is_users);

#endif
