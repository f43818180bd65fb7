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
    uint32_t *entry; /* cells x pairs; meaningful where both nodes are unknowns */
} sbip_scatter;

/* Builds the space's symmetric pattern, and the scatter into it. */
sbip_status sbip_scatter_new(const sbip_space *space, sbip_arena *arena, sbip_pattern *pattern,
                             sbip_scatter *scatter, sbip_error *err);

/* The integral of grad u . A grad v + c u v. Each array is points x width, and NULL stands for 0. */
typedef struct {
    const double *scalar; /* A is this times the identity; if it is NULL, A has the components below */
    const double *tensor[SBIP_MAX_COMPONENTS];
    const double *mass; /* c */
} sbip_form;

/* Sets the entries to the form's matrix. The prescribed values are lifted: their columns, times those values,
 * are subtracted from `load`, or from 0 if that is NULL, to give the right-hand side. `load` is one vector
 * for all lanes. If nothing is prescribed, to->rhs may be NULL. */
void sbip_assemble(const sbip_scatter *scatter, size_t threads, const sbip_form *form, const double *load,
                   const sbip_assembly *to);

/* The integral of f phi_v, for every node v. */
void sbip_assemble_load(const sbip_space *space, const double *f, double *load);

/* The integral of a |grad u|^2, for the u that has the unknowns x and the prescribed values. */
double sbip_energy(const sbip_space *space, const double *a, const double *x);

#endif
