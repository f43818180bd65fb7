/* The search for a y at which an affine system's matrix is singular. A witness is a point where the matrix is
 * singular to working precision, or where its determinant's sign or its definiteness has just changed. */
#ifndef SBIP_PROBLEMS_PROOF_WITNESS_H
#define SBIP_PROBLEMS_PROOF_WITNESS_H

#include "problems/operator/affine.h"

typedef struct {
    bool found; /* then solve.y is the witness, and further searches do nothing */
    sbip_solve solve;

    const sbip_affine *affine;
    double *direction;      /* parameters: a point of the box, which is scaled to [-1, 1] */
    double *slope, *scale;  /* entries: the change of A from the centre to that point, and A's magnitude */
    double *left, *right;   /* unknowns: guesses at the null vectors */
    double *image, *source; /* unknowns */
    double spent, effort;   /* nanoseconds in one search, by count of operations */
} sbip_hunt;

/* `affine` is what the system assembles. Close hunt->solve even after a failure. */
sbip_status sbip_hunt_open(const sbip_system *system, const sbip_affine *affine, double effort,
                           sbip_arena *arena, sbip_hunt *hunt, sbip_error *err);

/* At the centre. */
sbip_status sbip_hunt_centre(sbip_hunt *hunt, sbip_error *err);
/* Towards the corners at which the matrix weakens fastest. */
sbip_status sbip_hunt_downhill(sbip_hunt *hunt, sbip_error *err);
/* On the line through the centre and a point of the scaled box. */
sbip_status sbip_hunt_along(sbip_hunt *hunt, const double *point, sbip_error *err);
/* Towards every corner, or as many random ones as the effort allows. */
sbip_status sbip_hunt_corners(sbip_hunt *hunt, sbip_error *err);

#endif
