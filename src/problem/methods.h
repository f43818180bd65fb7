/* The methods that a problem may ask for. sbip_method_entry names them, and inference/methods.c runs them. */
#ifndef SBIP_PROBLEM_METHODS_H
#define SBIP_PROBLEM_METHODS_H

/* The first is the default. */
enum {
    SBIP_AUTO,
    SBIP_SMOLYAK,
    SBIP_MC,
    SBIP_QMC,
    SBIP_MCMC,
    SBIP_LAPLACE,
    SBIP_LINEARISED,
    SBIP_RTO,
    SBIP_GIBBS,
    SBIP_METHODS
};

#endif
