/* The state of the `diffusion` model, du/dt - div(a grad u) + c u = f, which its files share. */
#ifndef SBIP_PROBLEMS_DIFFUSION_DIFFUSION_H
#define SBIP_PROBLEMS_DIFFUSION_DIFFUSION_H

#include "problems/fem/assembly.h"
#include "problems/fem/functionals.h"
#include "problems/fem/range.h"
#include "problems/fem/rim.h"
#include "problems/operator/affine.h"

/* The fields of the steady problem: a's components, or the first for a scalar; c; f; the held boundary
 * values; and then one flux for each group that has one. */
enum { SBIP_REACTION = SBIP_MAX_COMPONENTS, SBIP_SOURCE, SBIP_HELD, SBIP_FLUXES };

typedef struct {
    sbip_sampled sampled;
    bool is_present; /* a source or a flux that never changes is in `load` instead */
    size_t start;    /* of its values in the scratch, for one point */
    size_t rim;      /* a flux's first point */
} sbip_part;

/* An output time lies between steps, and takes a parabola through three of them. */
typedef struct {
    double time;
    size_t first;
    double weight[3];
} sbip_moment;

typedef struct {
    size_t steps; /* 0 for a steady problem */
    double step;
    size_t count;
    sbip_moment *moments;
    sbip_sampled initial; /* at the unknowns */
    double *mass;         /* entries; NULL if the mesh moves */
} sbip_schedule;

typedef struct {
    sbip_system system;
    sbip_space space;
    sbip_scatter scatter;
    sbip_rim rim; /* where a flux is given */

    sbip_arena samples; /* the parts' series, which an affine problem frees */
    bool is_tensor;
    size_t part_count, values; /* the latter: the scratch that the parts take */
    sbip_part *parts;
    double *load;      /* rows */
    double held_scale; /* on the rows that hold a boundary value */

    sbip_formulas displacement; /* of x and the parameters; none if the mesh stays */
    sbip_integrals integrals;   /* among the outputs, if it moves */
    sbip_schedule schedule;

    sbip_assembler steady;
    sbip_affine affine;
    sbip_posedness posedness;
    bool may_resonate; /* so that the check has to search */
    sbip_model served;
} sbip_diffusion;

static inline bool sbip_mesh_moves(const sbip_diffusion *model) { return model->displacement.count > 0; }
static inline bool sbip_part_varies(const sbip_part *part) { return part->sampled.series.stored > 0; }

/* As sbip_model has it. */
sbip_status sbip_diffusion_truncation(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                      const void *noise, sbip_truncation *truncation, sbip_error *err);

#endif
