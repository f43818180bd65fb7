/* The `rte` model, v . grad f = (sigma / epsilon) (<f> - f), which its files share. It solves for the even
 * part u_m of f in each direction v_m, with continuous quadratic elements:
 *     T_m u_m + M (u_m - <u>) = the inflow,   T_m = K_m + B_m / epsilon.
 * K_m is the integral of (v_m . grad a) (v_m . grad b) / sigma, B_m that of |v_m . n| a b over the boundary,
 * and M that of sigma a b / epsilon^2. The system is definite, and tends to the diffusion problem on any mesh
 * as epsilon falls. */
#ifndef SBIP_PROBLEMS_RTE_RTE_H
#define SBIP_PROBLEMS_RTE_RTE_H

#include "problems/fem/assembly.h"
#include "problems/fem/field.h"
#include "problems/fem/rim.h"

/* T_m combines these matrices: the components of K, and then B for a normal along each axis. */
enum { SBIP_RTE_SPACE = 2, SBIP_RTE_COMPONENTS = 3, SBIP_RTE_PARTS = SBIP_RTE_COMPONENTS + SBIP_RTE_SPACE };

typedef struct {
    sbip_parameters box;
    sbip_space space;
    sbip_pattern pattern;
    sbip_scatter scatter;
    sbip_rim rim;
    sbip_plan plan;

    sbip_field scattering;
    sbip_places places; /* of sigma: the Gauss points, the rim's, the vertices, and those of the QoI */
    sbip_series sigma;
    sbip_outputs qoi; /* of sigma at the places */
    sbip_posedness posedness;

    double knudsen;
    bool is_corrected;
    size_t sources, detectors;
    double *traces;                     /* (sources + detectors) x nodes, and 0 inside */
    double *rim_matrix[SBIP_RTE_SPACE]; /* entries */

    /* Directions are solved in bundles, one to a lane. Spare lanes repeat the first, with weight 0. */
    size_t directions, bundles;
    double *weight, *velocity[SBIP_RTE_SPACE]; /* bundles x SBIP_BUNDLE */
    double *factor[SBIP_RTE_PARTS];            /* likewise: on each part of T_m */
    double isotropy;                           /* C, with <v v^T> = C I */
    sbip_model served;
} sbip_rte;

static inline size_t sbip_rte_lanes(const sbip_rte *model) { return model->bundles * SBIP_BUNDLE; }

/* Completes a model whose space and Knudsen number are set: the directions, the boundary's matrices and the
 * solver. */
sbip_status sbip_rte_discretise(sbip_rte *model, size_t angles, sbip_arena *arena, sbip_error *err);
/* Nanoseconds for a solve. */
double sbip_rte_cost(const sbip_rte *model);

/* As sbip_model has it. */
sbip_status sbip_rte_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                const void *noise, sbip_truncation *truncation, sbip_error *err);

#endif
