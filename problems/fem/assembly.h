/* The matrices and vectors of a finite-element space, from fields at its Gauss points. */
#ifndef SBIP_PROBLEMS_FEM_ASSEMBLY_H
#define SBIP_PROBLEMS_FEM_ASSEMBLY_H

#include <stdint.h>

#include "problems/fem/space.h"
#include "problems/operator/system.h"

/* Where each cell's share goes in the matrix. */
typedef struct {
    const sbip_space *space;
    const sbip_pattern *pattern;
    uint32_t *entry;  /* cells x pairs; meaningful where both nodes are unknowns */
    uint32_t *mirror; /* entries: the same place in the lower triangle; NULL if there is no other */
} sbip_scatter;

/* Builds the space's pattern, and the scatter into it. The matrices are symmetric, but a solver for
 * indefinite ones needs both triangles. */
sbip_status sbip_scatter_new(const sbip_space *space, bool has_both_triangles, sbip_arena *arena,
                             sbip_pattern *pattern, sbip_scatter *scatter, sbip_error *err);

/* The integral of grad u . A grad v + c u v. Each array is points x width, and NULL stands for 0. */
typedef struct {
    const double *scalar; /* A is this times the identity; if it is NULL, A has the components below */
    const double *tensor[SBIP_MAX_COMPONENTS];
    const double *mass; /* c */
    const double *held; /* held rows x width: the values to lift, in a space that holds them */
} sbip_form;

/* Sets the entries to the form's matrix. The prescribed values are lifted: their columns, times those values,
 * are subtracted from `load`, or from 0 if that is NULL, to give the right-hand side. `load` is one vector
 * for all lanes. to->rhs may be NULL. Held rows are left 0. */
void sbip_assemble(const sbip_scatter *scatter, size_t threads, const sbip_form *form, const double *load,
                   const sbip_assembly *to);

/* Adds the integral of f phi_v, for f of points x width, to entry row[v] of `load` (rows x width). A NULL
 * `row` is v. */
void sbip_add_load(const sbip_space *space, size_t width, const double *f, const size_t *row, double *load);

/* The integral of f phi_v, for every node v. */
void sbip_assemble_load(const sbip_space *space, const double *f, double *load);

/* The integral of a |grad u|^2, for the u that has the unknowns x and the prescribed values. */
double sbip_energy(const sbip_space *space, const double *a, const double *x);

#endif
