/* A parametric model y -> (observations G, quantities of interest), and the registry of model types. */
#ifndef SMOLYAK_BIP_MODEL_H
#define SMOLYAK_BIP_MODEL_H

#include <smolyak-bip/status.h>

#define SBIP_MODEL_VERSION 1

typedef enum { SBIP_UNPROVEN, SBIP_WELL_POSED, SBIP_ILL_POSED } sbip_verdict;

/* What a model can prove over the whole prior. NaN stands for "no bound". */
typedef struct {
    sbip_verdict verdict;
    double coercivity; /* a lower bound on the coefficient, or on A's smallest eigenvalue or singular value */
    char reason[1024]; /* the proof in a sentence, or the y or the place that breaks the problem */
} sbip_posedness;

/* Bounds on dropping the terms past J', for J' = 0 ... J - 1. The caller fills all with NaN beforehand. */
typedef struct {
    double *operator_bound; /* J: on sup |a - a^J'| or |A - A^J'|_2 */
    double *observations;   /* J: on |G - G^J'|_Gamma */
    double radius;          /* on |G(y) - G(the prior's centre)|_Gamma */
    double beyond;          /* an estimate of operator_bound for the terms past J */
} sbip_truncation;

/* Maps each row v of `rows` (count x observations), in place, to one whose Euclidean norm is |v|_Gamma. */
typedef void sbip_whiten(const void *noise, size_t count, double *rows);

typedef struct sbip_reduction sbip_reduction;
typedef struct sbip_scene sbip_scene;

/* Only the version, the sizes and `solve` are required; leave the rest zero. */
typedef struct {
    unsigned version; /* SBIP_MODEL_VERSION */
    size_t parameters, observations, qois;
    const char *const *qoi_names; /* qois; NULL for q1, q2, ... */
    bool qoi_is_field;            /* the QoI are entries of one field, and share one error scale */
    bool is_analytic;             /* in y, over the whole prior: a stand-in then needs a far smaller audit */
    bool is_linear;               /* in y, up to a constant: under a normal prior it gets its closed form */
    const bool *ignores;          /* parameters: true where no output depends on the parameter */
    double cost;                  /* nanoseconds per solve, roughly, from a count of operations; 0: costly */
    size_t grain;                 /* the points that `solve` takes at once for the price of one; 0 is 1 */
    /* For a store of solves: text that changes whenever the outputs would. Without it, a store is refused. */
    const char *identity;
    struct sbip_supply *supply; /* the library's own; leave it NULL */
    void *state;

    /* Each thread opens one workspace, one thread at a time. Without `open`, all of them share `state`. */
    sbip_status (*open)(void *state, void **workspace, sbip_error *err);
    void (*close)(void *workspace);
    /* Gets a workspace. Each row of its result is the observations, then the QoI. */
    sbip_function *solve;
    /* One solve that gives G(y) (observations) and dG/dy (observations x parameters). */
    sbip_status (*linearise)(void *workspace, const double *y, double *g, double *jacobian, sbip_error *err);

    sbip_status (*check)(void *state, sbip_posedness *posedness, sbip_error *err);
    /* `whiten` is NULL when the problem has no noise. */
    sbip_status (*bound_truncation)(void *state, const sbip_posedness *posedness, sbip_whiten *whiten,
                                    const void *noise, sbip_truncation *truncation, sbip_error *err);
    /* Starts a cheap approximation of the model, such as a reduced basis, with nothing in it yet. */
    sbip_status (*reduce)(void *state, sbip_reduction **reduction, sbip_error *err);
    /* Makes the fields that pictures show. */
    sbip_status (*stage)(void *state, sbip_scene **scene, sbip_error *err);
    void (*destroy)(void *state);
    /* Writes the outputs at y, and in `moves` how far rounding may have moved each, with its sign. */
    sbip_status (*gauge_rounding)(void *workspace, const double *y, double *f, double *moves,
                                  sbip_error *err);
    /* Without `linearise`: a solve that fails far out in a normal prior's tails need not end a run. */
    bool may_fail_far_out;
} sbip_model;

/* A plugin defines this table; the library does not. */
SBIP_API sbip_model sbip_plugin;

/* The caller audits a reduction against the full model, so it need not be accurate, only repeatable. */
struct sbip_reduction {
    /* Has the full model's sizes. It is usable after the first `grow`, and each `grow` needs its workspaces
     * closed and changes its cost. Its `destroy` frees the whole reduction. */
    sbip_model model;
    size_t size;          /* of the basis */
    double snapshot_cost; /* nanoseconds that the next `grow` takes for each point */
    /* Solves the full model at each of `count` points, writes its rows to f, and learns from them. Gets
     * model.state. Its result does not depend on `threads`. */
    sbip_status (*grow)(void *state, size_t threads, size_t count, const double *y, double *f,
                        sbip_error *err);
    /* One number for each point, which is large where the error is. Gets a workspace. */
    sbip_function *indicate;
};

/* Segments, triangles or tetrahedra; or boxes, where bit d of a corner's number marks the far end in
 * direction d. */
typedef struct {
    size_t dimension, count, corners;
    const size_t *vertex; /* count x corners */
} sbip_mesh_cells;

#define SBIP_MAX_SHAPES 9

/* Writes each observation's kernel k at y (observations x vertices): a change s of the logarithm of a scene's
 * first field changes the observation by the integral of k s. Gets a workspace of the full model, and counts
 * as one solve. */
typedef sbip_status sbip_sensor(void *workspace, const double *y, double *kernels, sbip_error *err);

/* Fields at the vertices of a mesh. In one dimension, the vertices are in order. */
struct sbip_scene {
    /* Has the full model's observations, and for its QoI each field in turn. Its `destroy` frees the scene.
     */
    sbip_model model;
    size_t vertices, fields;
    size_t qoi_field; /* the one that is the full model's QoI, if that is a field; otherwise `fields` */
    const char *const *names; /* fields: letters and digits */
    const double *position;   /* vertices x dimension */
    sbip_mesh_cells cells;
    /* Writes up to SBIP_MAX_SHAPES vertices whose weighted values give a field at x, and returns their
     * number: 0 outside the mesh. Gets model.state. */
    size_t (*locate)(void *state, const double *x, size_t *vertex, double *weight);
    sbip_sensor *sense; /* may be NULL */
};

/* A row of a registry. */
typedef struct {
    const char *name, *summary;
    const char *starter; /* model types only: a commented problem file to start from */
} sbip_entry;

/* Gives the rows from index 0, and NULL past the last. */
typedef const sbip_entry *sbip_registry(size_t index);

/* Finds a row by its name, in any letter case. Otherwise the message calls it a `kind`, and suggests names.
 */
SBIP_API sbip_status sbip_entry_find(sbip_registry *registry, const char *kind, const char *name,
                                     size_t *index, sbip_error *err);

/* The registry of the built-in model types. */
SBIP_API const sbip_entry *sbip_model_entry(size_t index);

#endif
