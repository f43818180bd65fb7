/* A finite-element model's fields at the vertices of its mesh, for pictures. */
#ifndef SBIP_PROBLEMS_FEM_SCENE_H
#define SBIP_PROBLEMS_FEM_SCENE_H

#include <smolyak-bip/model.h>

#include "problems/fem/field.h"

enum { SBIP_MAX_SHOWN = 5 };

/* Writes the observations at y, and the solution at every vertex. Gets a workspace of the model. */
typedef sbip_status sbip_revealer(void *workspace, const double *y, double *observations, double *solution,
                                  sbip_error *err);

/* The scene shows the fields that the model is given, and then its solution. */
typedef struct {
    const sbip_model *model;
    const sbip_space *space;
    size_t count;
    const sbip_field *fields[SBIP_MAX_SHOWN];
    const char *names[SBIP_MAX_SHOWN + 1]; /* the last is the solution's */
    size_t qoi_field;
    sbip_revealer *reveal;
    double cost;        /* of that, in nanoseconds */
    sbip_sensor *sense; /* may be NULL */
} sbip_cast;

sbip_status sbip_scene_new(const sbip_cast *cast, sbip_scene **scene, sbip_error *err);

#endif
