/* A problem as its file states it: prior, model, likelihood and what is asked of the method. */
#ifndef SBIP_PROBLEM_PROBLEM_H
#define SBIP_PROBLEM_PROBLEM_H

#include <smolyak-bip/problem.h>

#include "evaluate/store.h"
#include "problem/likelihood.h"
#include "problem/method_settings.h"
#include "problem/prior.h"

struct sbip_problem {
    sbip_arena arena;
    sbip_prior prior;
    sbip_model model;
    bool owns_model;
    sbip_likelihood likelihood;
    sbip_method_settings method;
    size_t setup_solves, setup_reused; /* for synthetic data and sizes, and those of them that a store had */
    const double *truth;               /* the parameters behind synthetic data; otherwise NULL */
};

/* The prior and the model that another rank has read and found these sizes for. `stored` is NULL if it keeps
 * no store. */
sbip_status sbip_problem_rebuild(const char *folder, const char *yaml, size_t observations, size_t qois,
                                 const sbip_digest *stored, sbip_problem **problem, sbip_error *err);

/* The model's verdict, or SBIP_UNPROVEN with a reason if it has no check. An ill-posed problem gives
 * SBIP_BAD_INPUT, with the reason in err too. */
sbip_status sbip_problem_posedness(const sbip_problem *problem, sbip_posedness *posedness, sbip_error *err);

#endif
