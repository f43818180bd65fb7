/* One thread's solver. It factorises once for each sigma, and then serves any number of sources. */
#ifndef SBIP_PROBLEMS_RTE_TRANSPORT_H
#define SBIP_PROBLEMS_RTE_TRANSPORT_H

#include "problems/rte/sweep.h"

/* u_m = rho + phi + delta_m, where rho solves the diffusion problem and <delta> = 0. Each part is smaller
 * than the last as epsilon falls, so no step subtracts large numbers. For epsilon = 0 there is only rho. */
typedef struct {
    double *rho, *phi; /* nodes */
    double *delta;     /* angular */
    double *current;   /* nodes: an observation is its product with the detector's trace */
    size_t iterations;
} sbip_light;

typedef struct {
    sbip_arena arena;
    const sbip_rte *model;
    double *y;
    bool is_factorised;      /* at y */
    double *sigma, *inverse; /* at the model's places */
    double *part[SBIP_RTE_PARTS], *mass, *stiffness, *entries, *bundle_entries;
    sbip_factor dirichlet, mean, *bundles; /* of K on the inner nodes, of <T>, and of each T_m + M */
    double *product[SBIP_RTE_PARTS], *vector[2];
    /* Up to SBIP_MOST_SIDES traces are solved in step, and share each pass over the factors. */
    struct sbip_iteration *iterations;
    sbip_light lights[SBIP_MOST_SIDES]; /* as many as there are sources */
    struct sbip_adjoints *adjoints;     /* from the first call for kernels */
} sbip_transport;

/* These are the model's `open` and `close`. */
sbip_status sbip_transport_open(void *state, void **workspace, sbip_error *err);
void sbip_transport_close(void *workspace);

void sbip_light_take(const sbip_rte *model, sbip_arena *arena, sbip_light *light);

sbip_status sbip_transport_factorise(sbip_transport *transport, const double *y, sbip_error *err);
/* Solves for the model's traces first ... first + count - 1. A detector's inflow is isotropic. */
sbip_status sbip_transport_shine(sbip_transport *transport, size_t first, size_t count, sbip_light *lights,
                                 sbip_error *err);
/* Writes one source's observations. */
void sbip_transport_observe(const sbip_transport *transport, const sbip_light *light, double *observations);

/* x <- K^-1 x on the inner nodes, and 0 on the boundary. */
sbip_status sbip_transport_diffuse(sbip_transport *transport, double *x, sbip_error *err);
/* to = <K_m x_m>, for an angular vector. */
void sbip_transport_stream(sbip_transport *transport, const double *x, double *to);

/* The gradient of nodal values at a point of the rim. */
void sbip_rim_gradient(const sbip_space *space, const sbip_rim_point *point, const double *values,
                       double *gradient);

#endif
